//! The solo bus's token, and bad requests.

use datum_core::api::{BODY_BYTES, Problem};
use datum_core::{Command, Refusal};
use datum_server::{Server, SoloOptions, StartError};
use reqwest::Method;
use serde_json::{Value, json};

use crate::samples::*;
use crate::support::*;

const ROUTES: [&str; 6] = ["commands", "state", "head", "events", "stream", "no-such-route"];

#[tokio::test]
async fn the_token_is_checked_first_and_the_organisation_next() {
    let log = Log::new();
    let bus = log.serve().await;
    for (route, method) in ROUTES.iter().flat_map(|route| [(route, Method::GET), (route, Method::POST)]) {
        let request = |org| bus.http.request(method.clone(), format!("{}/v1/orgs/{org}/workspaces/-/{route}", bus.url));
        for org in ["local", "rival"] {
            assert_eq!(problem(request(org)).await.status, 401);
            assert_eq!(problem(request(org).basic_auth("x", Some(TOKEN))).await.status, 401);
            for wrong in ["", &TOKEN[..5], &TOKEN.to_uppercase(), &format!("{TOKEN}x")] {
                assert_eq!(problem(request(org).bearer_auth(wrong)).await.status, 401);
            }
        }
        assert_eq!(problem(request("rival").bearer_auth(TOKEN)).await.status, 404);
    }
    let refused = bus.http.get(format!("{}/v1/orgs/local", bus.url)).send().await.unwrap();
    assert_eq!(refused.headers()["www-authenticate"], "Bearer");
    assert!(!refused.headers().contains_key("datum-log"));
}

#[tokio::test]
async fn a_bus_does_not_start_with_a_blank_token() {
    let started = Server::solo(SoloOptions { log: Log::new().path(), token: " ".to_owned() }).await;
    assert!(matches!(started, Err(StartError::EmptyToken)));
}

#[tokio::test]
async fn health_and_readiness_need_no_token() {
    let log = Log::new();
    let bus = log.serve().await;
    let health: Value = success(bus.http.get(format!("{}/healthz", bus.url))).await;
    assert_eq!(health, json!({"service": "datum", "mode": "solo", "version": env!("CARGO_PKG_VERSION")}));
    assert_eq!(bus.http.get(format!("{}/readyz", bus.url)).send().await.unwrap().status(), 200);
}

#[tokio::test]
async fn a_bad_request_names_its_cause_and_appends_nothing() {
    let log = Log::new();
    let bus = log.serve().await;
    let post = |body: String| bus.post("shop").header("content-type", "application/json").body(body);
    let half_good = json!([decisions(1..=1)[0], {"id": "b", "author": person("asha"), "command": {"kind": "dance"}}]);
    let with_nul = [submission("a", decision("fine")), submission("b", decision("nul\0"))];
    let cases = [
        (post("[{".to_owned()), 400, "EOF"),
        (post(half_good.to_string()), 422, "dance"),
        (post(" ".repeat(BODY_BYTES + 1)), 413, "over the limit"),
        (bus.post("shop").json(&decisions(1..=1001)), 413, "1001 commands"),
        (bus.post("shop").body("[]"), 415, "application/json"),
        (bus.post("shop").json(&with_nul), 422, "command b at index 1 is invalid: the decision holds a NUL"),
        (bus.get("shop/contracts/db.a%00b/versions"), 400, "NUL"),
        (bus.get("shop/events?kinds=a%00"), 400, "NUL"),
        (bus.get("shop/commands"), 405, "method"),
        (bus.get("a%2Fb/state"), 400, "invalid workspace"),
        (bus.get("shop/events?after=-1"), 400, "after"),
        (bus.get("shop/events?contract=users"), 400, "db.NAME"),
        (bus.get("shop/stream").header("last-event-id", "x"), 400, "Last-Event-ID"),
        (bus.get("shop/stream?after=1"), 409, "ends at 0"),
    ];
    for (request, status, cause) in cases {
        let problem = problem(request).await;
        assert!(problem.status == status && problem.detail.contains(cause), "{problem:?}");
    }
    assert_eq!(problem(post(half_good.to_string())).await.kind, Problem::INVALID_BODY);
    assert_eq!(problem(bus.post("shop").json(&with_nul)).await.kind, Problem::INVALID_BODY);
    assert_eq!(bus.state().await.seq, 0);
}

#[tokio::test]
async fn a_refused_command_does_not_stop_its_batch() {
    let log = Log::new();
    let batch = [submission("b", Command::Expire), submission("c", decision("fine"))];
    let outcomes: Vec<_> = log.serve().await.submit(&batch).await.into_iter().map(|it| (it.seq, it.refusal)).collect();
    assert!(matches!(outcomes[..], [(0, Some(Refusal::Forbidden(_))), (1, None)]));
}

#[tokio::test]
async fn a_solo_bus_has_workspaces_but_no_members() {
    let log = Log::new();
    let bus = log.serve().await;
    bus.submit(&decisions(1..=2)).await;
    assert_eq!(success::<Value>(bus.get("shop/decisions")).await["items"][1]["by"]["name"], "asha");
    for path in ["whoami", "orgs/local/members"] {
        let problem = problem(bus.http.get(format!("{}/v1/{path}", bus.url)).bearer_auth(TOKEN)).await;
        assert!(problem.status == 404 && problem.detail.contains("solo bus"), "{problem:?}");
    }
}
