//! Reaching a team's bus through a proxy, and over TLS that the system's store vouches for.

use std::sync::Arc;

use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;

use crate::support::*;
use crate::team_support::*;

/// Passes each connection on to `node`, after ending its TLS if there is an acceptor. Gives its port.
fn relay(runtime: &Runtime, node: &Node, tls: Option<TlsAcceptor>) -> Result<u16> {
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0"))?;
    let (port, target) = (listener.local_addr()?.port(), format!("127.0.0.1:{}", node.port()));
    runtime.spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            let (target, tls) = (target.clone(), tls.clone());
            tokio::spawn(async move {
                let mut server = TcpStream::connect(target).await?;
                match tls {
                    Some(tls) => tokio::io::copy_bidirectional(&mut tls.accept(client).await?, &mut server).await,
                    None => tokio::io::copy_bidirectional(&mut client, &mut server).await,
                }
            });
        }
    });
    Ok(port)
}

fn assert_station_delivers(machine: &Machine, token: &str) -> Result {
    let checkout = machine.repository("shop", "asha")?;
    machine.datum(&checkout, &["login", "--token", token])?;
    assert_eq!(json(machine, &checkout, &["decide", "Money is cents"])?["delivered"], true);
    Ok(())
}

#[test]
fn the_station_honours_proxy_variables() -> Result {
    let (team, runtime) = (Team::start()?, Runtime::new()?);
    let mut machine = machine()?;
    // A reserved name that never resolves, so only the proxy can reach it.
    machine.env.insert("DATUM_BUS_URL", "http://bus.invalid".into());
    machine.env.insert("http_proxy", format!("http://127.0.0.1:{}", relay(&runtime, &team.node, None)?).into());
    assert_station_delivers(&machine, &team.token(ORG, "asha", "member")?)
}

#[test]
fn the_station_trusts_the_systems_certificates_and_no_others() -> Result {
    let (team, runtime) = (Team::start()?, Runtime::new()?);
    let rcgen::CertifiedKey { cert, signing_key } = rcgen::generate_simple_self_signed(["localhost".to_owned()])?;
    let key = PrivateKeyDer::Pkcs8(signing_key.serialize_der().into());
    let builder = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into());
    let config = builder
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(vec![cert.der().clone()], key)?;
    let port = relay(&runtime, &team.node, Some(Arc::new(config).into()))?;

    let (mut machine, token) = (machine()?, team.token(ORG, "asha", "member")?);
    machine.env.insert("DATUM_BUS_URL", format!("https://localhost:{port}").into());
    assert_mentions(&failure(&machine, &machine.root, &["login", "--token", &token])?, &["certificate"]);
    put(&machine.root, &[("company.pem", &cert.pem())])?;
    machine.env.insert("SSL_CERT_FILE", machine.root.join("company.pem").into());
    assert_station_delivers(&machine, &token)
}

#[test]
fn a_login_is_never_sent_to_another_url() -> Result {
    let team = Team::start()?;
    let mut machine = team.machine("asha", "member")?;
    machine.env.remove("DATUM_BUS_URL");
    machine.env.insert("DATUM_TOKEN", team.token(ORG, "asha", "member")?.into());
    // The same server under another URL, which would take either token if it were sent.
    let runtime = Runtime::new()?;
    let other = format!("http://127.0.0.1:{}", relay(&runtime, &team.node, None)?);
    let checkout = machine.repository("shop", "asha")?;
    machine.datum(&checkout, &["init", "--bus-url", &other])?;
    assert_eq!(json(&machine, &checkout, &["decide", "Money is cents"])?["delivered"], false);
    assert_mentions(&failure(&machine, &checkout, &["whoami"])?, &["not logged in"]);
    Ok(())
}
