//! Finds the bus for a URL, which in solo mode means serving it.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use datum_client::{BusKind, Endpoint};
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use url::Url;

use super::lock;
use crate::Home;
use crate::api::Failure;
use crate::solo::{self, Host, Hosting, Lease};

pub(super) struct SoloBus {
    home: Home,
    host: Host,
    runtime: Handle,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    hosted: Option<Hosted>,
    /// Until then the log is left for another process to take.
    yielded_until: Option<Instant>,
}

struct Hosted {
    endpoint: Endpoint,
    stop: oneshot::Sender<()>,
    task: JoinHandle<Result<(), String>>,
    _lease: Lease,
}

impl SoloBus {
    pub fn new(home: Home, host: Host, runtime: Handle) -> Self {
        Self { home, host, runtime, state: Mutex::default() }
    }

    /// Where to send events for a checkout whose bus is `url`. It blocks.
    pub fn locate(&self, url: &Url) -> Result<Endpoint, Failure> {
        let origin = url.origin().ascii_serialization();
        let needs_login = || {
            Failure::new(format!(
                "{origin} is a team bus and this machine has no login for it, so nothing is sent there"
            ))
        };
        let address = solo::address(url).ok_or_else(needs_login)?;
        let mut state = lock(&self.state);
        if let Some(failed) = state.hosted.take_if(|hosted| hosted.task.is_finished()) {
            return Err(Failure::new(format!("the solo bus stopped: {}", self.stop(failed).err().unwrap_or_default())));
        }
        let hosted = state.hosted.as_ref().map(|hosted| hosted.endpoint.clone());
        if let Some(endpoint) = hosted.as_ref().filter(|endpoint| endpoint.url == format!("http://{address}")) {
            return Ok(endpoint.clone());
        }

        // A port that can be bound has no team bus, which saves asking.
        let listener = TcpListener::bind(address).ok();
        if listener.is_none() && self.runtime.block_on(datum_client::probe(&origin)) == Some(BusKind::Team) {
            return Err(needs_login());
        }
        if let Some(endpoint) = hosted {
            return Ok(endpoint);
        }
        let moving = || Failure::new("the solo bus is moving to another process");
        if state.yielded_until.is_some_and(|until| Instant::now() < until) {
            return Err(moving());
        }
        match Lease::try_take(&self.home)? {
            Some(lease) => Ok(state.hosted.insert(self.start(lease, listener)?).endpoint.clone()),
            None => solo::announced(&self.home).ok_or_else(moving),
        }
    }

    /// Stops serving the log, and leaves it alone for `time`.
    pub fn step_aside(&self, time: Duration) {
        let mut state = lock(&self.state);
        state.yielded_until = Some(Instant::now() + time);
        if let Some(Err(cause)) = state.hosted.take().map(|hosted| self.stop(hosted)) {
            tracing::warn!("the solo bus stopped: {cause}");
        }
    }

    pub fn resume(&self) {
        lock(&self.state).yielded_until = None;
    }

    /// Without a listener on the configured port, which something else has, any free one will do.
    fn start(&self, lease: Lease, listener: Option<TcpListener>) -> Result<Hosted, Failure> {
        let _inside = self.runtime.enter();
        let listen = || {
            let listener = listener.map_or_else(|| TcpListener::bind((Ipv4Addr::LOCALHOST, 0)), Ok)?;
            listener.set_nonblocking(true)?;
            std::io::Result::Ok((listener.local_addr()?, tokio::net::TcpListener::from_std(listener)?))
        };
        let (address, listener) =
            listen().map_err(|error| Failure::new(format!("the solo bus has no port: {error}")))?;
        let endpoint = lease.record(address)?;
        let (stop, stopped) = oneshot::channel();
        let shutdown = Box::pin(async move { stopped.await.unwrap_or_default() });
        let hosting = Hosting { log: lease.log.clone(), token: lease.token.clone(), listener, shutdown };
        Ok(Hosted { endpoint, stop, task: self.runtime.spawn((self.host)(hosting)), _lease: lease })
    }

    /// Returns once the log is closed, and only then lets go of the lease.
    fn stop(&self, hosted: Hosted) -> Result<(), String> {
        let _ = hosted.stop.send(());
        self.runtime.block_on(hosted.task).map_err(|error| error.to_string())?
    }
}
