//! `up`, `down` and `serve`.

use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;

use serde_json::Value;

use crate::support::*;

/// A bus in the foreground on a free port, and its URL.
fn serve(machine: &Machine) -> Result<(Background, Value)> {
    let server = Background::spawn(machine.command(&machine.root, "datum").args(["serve", "--port", "0", "--json"]))?;
    let banner: Value = serde_json::from_str(&server.read_until("url")?)?;
    Ok((server, banner["url"].clone()))
}

fn await_bus(machine: &Machine, checkout: &Path, is_expected: impl Fn(&Value) -> bool) -> Result {
    eventually("the station has reached the bus", || {
        let bus = &json(machine, checkout, &["status"])?["bus"];
        Ok(bus["connected"] == true && is_expected(&bus["url"]))
    })
}

#[test]
fn up_and_down_say_whether_they_had_anything_to_do() -> Result {
    let machine = machine()?;
    let first = json(&machine, &machine.root, &["up"])?;
    assert_eq!(first["started"], true);
    let process = format!("process {}", first["station"]["pid"]);
    assert_mentions(&machine.datum(&machine.root, &["up"])?, &["already running", &process]);
    assert_eq!(json(&machine, &machine.root, &["down"])?["stopped"], true);
    assert_eq!(machine.datum(&machine.root, &["down"])?, "No station is running.\n");
    Ok(())
}

#[test]
fn serve_takes_the_log_over_and_hands_it_back() -> Result {
    let machine = machine()?;
    let (asha, ben) = after_rename(&machine)?;
    let (server, url) = serve(&machine)?;
    await_bus(&machine, &ben.checkout, |in_use| *in_use == url)?;
    assert_mentions(&ben.datum(&["log"])?, &["contact_email"]);
    assert_eq!(json(&machine, &asha.checkout, &["decide", "Made while served"])?["delivered"], true);

    assert_eq!(server.signal("TERM")?, Some(0));
    await_bus(&machine, &ben.checkout, |in_use| *in_use != url)?;
    assert_mentions(&ben.datum(&["log"])?, &["contact_email", "Made while served"]);
    Ok(())
}

#[test]
fn serve_can_have_the_port_that_the_station_held() -> Result {
    let machine = machine()?;
    let checkout = machine.checkout(&shop(&machine)?, "asha")?;
    let status = json(&machine, &checkout, &["status"])?;
    let url = status["bus"]["url"].as_str().unwrap();
    let (_, port) = url.rsplit_once(':').unwrap();
    let server = Background::spawn(machine.command(&checkout, "datum").args(["serve", "--port", port]))?;
    assert_mentions(&server.read_until("Serving")?, &[url]);
    assert_eq!(server.signal("INT")?, Some(0));
    Ok(())
}

#[test]
fn one_log_has_one_server() -> Result {
    let machine = machine()?;
    let _first = serve(&machine)?;
    assert_mentions(&failure(&machine, &machine.root, &["serve", "--port", "0"])?, &["error: ", "serve"]);
    Ok(())
}

#[test]
fn a_port_in_use_is_named_with_a_way_out() -> Result {
    let machine = machine()?;
    let taken = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let port = taken.local_addr()?.port().to_string();
    let error = failure(&machine, &machine.root, &["serve", "--host", "localhost", "--port", &port])?;
    assert_mentions(&error, &[&format!("cannot listen on 127.0.0.1:{port}"), "--port 0"]);
    Ok(())
}
