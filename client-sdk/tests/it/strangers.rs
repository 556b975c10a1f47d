//! Servers that are not a bus, or are one from a later release.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use axum::body::Body;
use axum::extract::Path;
use axum::http::{HeaderMap, Method};
use axum::response::Redirect;
use axum::routing::get;
use axum::{Json, Router};
use datum_client::{BusKind, Client, ClientError, probe};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use crate::samples::person;
use crate::support::*;

fn envelope(seq: u64, format: u32, event: Value) -> Value {
    json!({"seq": seq, "at": 0, "format": format, "author": person("asha"), "command": "c", "event": event, "new": 1})
}

fn decided(text: &str) -> Value {
    json!({"kind": "decision_recorded", "decision": {"text": text}, "version": 1})
}

/// A bus with these events, whose state has a shape that this release cannot read.
fn later_bus(events: &[Value]) -> Router {
    let head = json!({"seq": events.len()});
    let data: String = events.iter().map(|event| format!("data: {event}\n\n")).collect();
    let sse = format!(": hello\n\nevent: gossip\ndata: ?\n\n{data}event: caught_up\ndata: {}\n\n", events.len());
    let answer = async move |Path(route): Path<String>| {
        let body = match route.as_str() {
            "stream" => Body::from_stream(stream::iter([Ok::<_, Infallible>(sse)]).chain(stream::pending())),
            _ => Body::from(head.to_string()),
        };
        ([("datum-log", "log_later")], body)
    };
    Router::new().route("/v1/orgs/local/workspaces/shop/{route}", get(answer))
}

#[test]
fn a_replica_skips_events_that_it_does_not_know() {
    let rig = Rig::without_bus();
    let events = [
        envelope(1, 1, json!({"kind": "lane_started", "lane": 7})),
        envelope(2, 1, json!({"kind": "change_proposed", "change": {"kind": "split"}})),
        envelope(3, 2, decided("in a later format")),
        envelope(4, 1, decided("known")),
    ];
    rig.point_at(endpoint(&rig.serve(later_bus(&events))));
    let replica = rig.open_synced("asha");
    assert_eq!((shown(&replica), replica.link().seq), (vec!["known".to_owned()], 4));
}

#[test]
fn a_gap_in_the_stream_is_an_error() {
    let rig = Rig::without_bus();
    let client = Client::new(endpoint(&rig.serve(later_bus(&[envelope(2, 1, decided("two"))])))).unwrap();
    let next = rig.runtime.block_on(async { client.follow(&shop(), 0).await.unwrap().next().await });
    assert!(matches!(next, Some(Err(ClientError::Malformed(_)))));
}

#[test]
fn a_probe_sends_no_token_and_believes_only_datum() {
    let rig = Rig::without_bus();
    for (service, kind) in [("datum", Some(BusKind::Team)), ("otel", None)] {
        let health = async move |headers: HeaderMap| {
            assert!(!headers.contains_key("authorization"));
            Json(json!({"service": service, "mode": "team", "version": "9"}))
        };
        assert_eq!(rig.runtime.block_on(probe(&rig.serve(Router::new().route("/healthz", get(health))))), kind);
    }
}

#[test]
fn a_redirect_is_not_followed() {
    let rig = Rig::new();
    let target = format!("{}/healthz", rig.bus_url());
    let url = rig.serve(Router::new().fallback(async move || Redirect::temporary(&target)));
    assert_eq!(rig.runtime.block_on(probe(&url)), None);
    let error = rig.runtime.block_on(Client::new(endpoint(&url)).unwrap().state(&shop())).unwrap_err();
    assert_eq!(error.to_string(), "the bus answered 307: Temporary Redirect");
}

#[test]
fn a_server_that_agrees_to_everything_gets_no_report() {
    let (rig, posts) = (Rig::without_bus(), Arc::new(AtomicUsize::new(0)));
    let counted = posts.clone();
    let agree = async move |method: Method| {
        counted.fetch_add(usize::from(method == Method::POST), SeqCst);
        Json(json!({"seq": 0}))
    };
    rig.point_at(endpoint(&rig.serve(Router::new().fallback(agree))));
    let replica = rig.open("asha");
    assert!(!replica.wait_acknowledged(&decide(&replica, "one"), FOREVER));
    assert_eq!((posts.load(SeqCst), replica.link().outbox), (0, 1));
}
