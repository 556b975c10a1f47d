//! Turns a database URL into where to connect, and how safely.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;
use url::form_urlencoded;

use crate::storage::Result;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Finds a server that vanished without a word, which a listening connection would never notice.
const KEEPALIVE: Duration = Duration::from_secs(15);
/// The driver's own message could quote part of a password that was not encoded.
const MALFORMED: &str = "the database URL is malformed or has an unknown parameter: write \
    postgres://USER:PASSWORD@HOST:PORT/DATABASE, and percent-encode special characters";

/// A connection is either plain, or encrypted to a verified host. It never falls from one to the other.
pub struct Target {
    pub config: Config,
    pub tls: MakeRustlsConnect,
}

impl Target {
    pub fn parse(url: &str) -> Result<Self> {
        let (base, query) = split_query(url);
        let (mut mode, mut root_file, mut others) = (None, None, Vec::new());
        for parameter in query.split('&') {
            match form_urlencoded::parse(parameter.as_bytes()).next() {
                Some((name, value)) if name == "sslmode" => mode = Some(value),
                Some((name, value)) if name == "sslrootcert" => root_file = Some(value),
                Some(_) => others.push(parameter),
                None => {}
            }
        }
        let mut config: Config = format!("{base}?{}", others.join("&")).parse().map_err(|_| MALFORMED)?;

        let is_encrypted = match mode.as_deref() {
            Some("disable") => false,
            None | Some("allow" | "prefer") => root_file.is_some() || !is_local(&config),
            Some("require" | "verify-ca" | "verify-full") => true,
            Some(_) => return Err("the database URL has an unknown sslmode: use verify-full or disable".into()),
        };
        config.ssl_mode(if is_encrypted { SslMode::Require } else { SslMode::Disable });
        config.keepalives_idle(config.get_keepalives_idle().min(KEEPALIVE));
        config.keepalives_interval(config.get_keepalives_interval().unwrap_or(KEEPALIVE));
        config.connect_timeout(config.get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT));
        if config.get_application_name().is_none() {
            config.application_name("datum");
        }

        let roots = if is_encrypted { roots(root_file.as_deref())? } else { RootCertStore::empty() };
        let mut tls = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_no_client_auth();
        tls.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok(Self { config, tls: MakeRustlsConnect::new(tls) })
    }
}

/// As the driver does, it takes a `?` before the first `@` for part of the password.
fn split_query(url: &str) -> (&str, &str) {
    let host = url.find('@').unwrap_or(0);
    url[host..].find('?').map_or((url, ""), |mark| (&url[..host + mark], &url[host + mark + 1..]))
}

fn is_local(config: &Config) -> bool {
    let is_local_host = |host: &Host| match host {
        Host::Tcp(name) => name == "localhost" || name.parse().is_ok_and(|address: IpAddr| address.is_loopback()),
        Host::Unix(_) => true,
    };
    config.get_hosts().iter().all(is_local_host) && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

/// As in libpq, a file replaces the system's roots.
fn roots(file: Option<&str>) -> Result<RootCertStore> {
    let certificates = match file {
        None | Some("system") => rustls_native_certs::load_native_certs().certs,
        Some(file) => CertificateDer::pem_file_iter(file)
            .and_then(Iterator::collect)
            .map_err(|error| format!("cannot read the sslrootcert {file}: {error}"))?,
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    if roots.is_empty() {
        return Err("found no root certificate to verify the database with: name a PEM file in sslrootcert".into());
    }
    Ok(roots)
}
