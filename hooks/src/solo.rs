//! The solo log of a home, and the right to serve it. The station holds that right until `datum serve` asks.

use std::fs::{self, File};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::pin::Pin;
use std::sync::Arc;

use datum_client::Endpoint;
use datum_core::OrgId;
use url::Url;
use uuid::Uuid;

use crate::api::Failure;
use crate::home::{is_locked, replace, try_lock};
use crate::protocol::Request;
use crate::{Control, Home};

const FOLDER: &str = "solo";
const LOCK: &str = "log.lock";
const ENDPOINT: &str = "endpoint.json";

/// Serves a solo bus until it is told to shut down. The command line supplies it.
pub type Host = Arc<dyn Fn(Hosting) -> Pin<Box<dyn Future<Output = Result<(), String>> + Send>> + Send + Sync>;

pub struct Hosting {
    pub log: PathBuf,
    pub token: String,
    pub listener: tokio::net::TcpListener,
    pub shutdown: Pin<Box<dyn Future<Output = ()> + Send>>,
}

/// While this lives, no other process serves the log.
pub struct Lease {
    pub log: PathBuf,
    pub token: String,
    home: Home,
    _lock: File,
}

impl Lease {
    /// Takes the log from the station, if that has it.
    pub fn take_over(home: &Home) -> Result<Self, Failure> {
        // With no station running there is nobody to ask.
        let _ = Control::new(home.clone()).send::<()>(&Request::YieldLog);
        Self::try_take(home)?.ok_or_else(|| {
            let place = served(home).map(|endpoint| format!(" at {}", endpoint.url)).unwrap_or_default();
            Failure::new(format!("another `datum serve` already serves this home's log{place}"))
                .with_hint("stop it, or set another DATUM_HOME")
        })
    }

    /// Says where the bus listens, and has the station follow it there.
    pub fn announce(&self, address: SocketAddr) -> Result<(), Failure> {
        self.record(address)?;
        Control::new(self.home.clone()).reconnect();
        Ok(())
    }

    /// `None` if another process has it.
    pub(crate) fn try_take(home: &Home) -> Result<Option<Self>, Failure> {
        let folder = home.folder(FOLDER)?;
        let Some(lock) = try_lock(&folder.join(LOCK))? else { return Ok(None) };
        // The last server's port may be anyone's by now, and must not be sent the token.
        let _ = fs::remove_file(folder.join(ENDPOINT));
        let token_file = folder.join("token");
        let mut token = fs::read_to_string(&token_file).unwrap_or_default().trim().to_owned();
        if token.is_empty() {
            token = format!("dtm_{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple());
            replace(&token_file, token.as_bytes())?;
        }
        Ok(Some(Self { log: folder.join("log.sqlite"), token, home: home.clone(), _lock: lock }))
    }

    pub(crate) fn record(&self, mut address: SocketAddr) -> Result<Endpoint, Failure> {
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
        }
        let endpoint = Endpoint { url: format!("http://{address}"), org: OrgId::local(), token: self.token.clone() };
        replace(&self.log.with_file_name(ENDPOINT), &serde_json::to_vec(&endpoint).map_err(Failure::new)?)?;
        Ok(endpoint)
    }
}

/// The address that a URL names on this machine, if it could be a solo bus's.
pub fn address(url: &Url) -> Option<SocketAddr> {
    let ip = match url.host()? {
        url::Host::Domain("localhost") => Ipv4Addr::LOCALHOST.into(),
        url::Host::Domain(_) => return None,
        url::Host::Ipv4(ip) => ip.into(),
        url::Host::Ipv6(ip) => ip.into(),
    };
    let address = SocketAddr::new(ip, url.port_or_known_default()?);
    (address.ip().is_loopback() && url.scheme() == "http").then_some(address)
}

/// Where the holder of the lease serves the log, once it has said and for as long as it lives.
pub fn served(home: &Home) -> Option<Endpoint> {
    let folder = home.path().join(FOLDER);
    let endpoint = serde_json::from_slice(&fs::read(folder.join(ENDPOINT)).ok()?).ok();
    endpoint.filter(|_| is_locked(&folder.join(LOCK)))
}
