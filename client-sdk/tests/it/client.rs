//! The typed client against a real bus.

use datum_client::{BusKind, Client, ClientError, Endpoint, probe};
use datum_core::api::{EventQuery, Submission};
use datum_core::{Change, ContractId};

use crate::samples::*;
use crate::support::*;

#[test]
fn what_is_submitted_can_be_read_queried_and_followed() {
    let mut rig = Rig::new();
    let client = Client::new(endpoint(&format!("{}/", rig.bus_url()))).unwrap();
    let contract: ContractId = id("api.GET /carts/{id}?a=b&c+d");
    let change = Change { contract: contract.clone(), ..rename("total", "sum") };
    let commands = [("a", decision("one\ntwo")), ("b", publish(branch_of("asha"), "c1", &[change]))];
    let batch = commands.map(|(name, command)| Submission { id: id(name), author: person("asha"), command });

    let mut events = rig.runtime.block_on(async {
        let mut events = client.follow(&shop(), 0).await.unwrap();
        assert_eq!(client.submit(&shop(), &batch).await.unwrap()[1].seq, 3);
        assert_eq!(client.head(&shop()).await.unwrap(), 3);
        assert_eq!(client.state(&shop()).await.unwrap().changes.len(), 1);
        let page = client.events(&shop(), &EventQuery::default()).await.unwrap();
        for envelope in &page.events {
            assert_eq!(&events.next().await.unwrap().unwrap(), envelope);
        }

        let kinds = vec!["decision_recorded".to_owned(), "change_proposed".to_owned()];
        let query = EventQuery { kinds, contract: Some(contract), newest_first: true, ..EventQuery::default() };
        assert_eq!(client.events(&shop(), &query).await.unwrap().events, page.events[1..2]);
        events
    });
    rig.stop_bus();
    assert!(rig.runtime.block_on(events.next()).is_none());
}

#[test]
fn a_wrong_token_is_reported_in_the_words_of_the_bus() {
    let rig = Rig::new();
    let client = Client::new(Endpoint { token: "wrong".to_owned(), ..endpoint(rig.bus_url()) }).unwrap();
    let error = rig.runtime.block_on(client.state(&shop())).unwrap_err();
    assert_eq!(error.to_string(), "the bus answered 401: the bearer token is missing or not valid on this bus");
}

#[test]
fn a_probe_finds_a_bus() {
    let rig = Rig::new();
    assert_eq!(rig.runtime.block_on(probe(rig.bus_url())), Some(BusKind::Solo));
    assert_eq!(rig.runtime.block_on(probe("not a URL")), None);
}

#[test]
fn a_url_must_be_http() {
    for url in ["", "127.0.0.1:4317", "localhost:4317", "file:///tmp/bus"] {
        assert!(matches!(Client::new(endpoint(url)), Err(ClientError::BadUrl { .. })), "{url}");
    }
}

#[test]
fn debug_output_hides_the_token() {
    let shown = format!("{:?}", Client::new(endpoint("http://localhost")).unwrap());
    assert!(shown.contains("localhost") && !shown.contains(TOKEN), "{shown}");
}

/// A process's environment is shared by its threads, so this runs another test in a process of its own.
#[test]
fn a_loopback_bus_is_reached_past_a_proxy() {
    let rig = Rig::without_bus();
    let proxy = rig.serve(axum::Router::new());
    let child = std::process::Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "client::a_probe_finds_a_bus"])
        .env_clear()
        .envs(["http_proxy", "HTTP_PROXY", "ALL_PROXY"].map(|name| (name, &proxy)))
        .output()
        .unwrap();
    let output = String::from_utf8_lossy(&child.stdout);
    assert!(output.contains("1 passed"), "{output}");
}
