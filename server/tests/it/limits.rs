//! Rates, quotas, sizes, slow clients and what is logged.

use std::time::Duration;

use datum_client::{ClientError, redeem, split_invite_link};
use datum_core::api::{EventQuery, NewInvite, NewToken, Problem, Quotas, Role};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::samples::*;
use crate::support::*;
use crate::team::*;

async fn first_error<T>(mut request: impl AsyncFnMut() -> Result<T, ClientError>) -> ClientError {
    patiently(async {
        loop {
            if let Err(error) = request().await {
                return error;
            }
        }
    })
    .await
}

#[tokio::test]
async fn one_tenants_rate_limit_leaves_another_alone() {
    let team = Team::start().await;
    let (asha, rival) = (team.member("asha", Role::Owner).await, team.token_in("rival", "rita", Role::Owner).await);
    team.operator.set_quotas(&acme(), Quotas { requests_per_second: Some(1), ..Quotas::default() }).await.unwrap();

    let error = first_error(async || asha.state(&shop()).await).await;
    assert!(matches!(&error, ClientError::Throttled { problem, .. } if problem.kind == Problem::RATE_LIMITED));
    assert_eq!(error.retry_after(), Some(Duration::from_secs(1)));
    for _ in 0..5 {
        datum_client::whoami(&team.node.url, &rival).await.unwrap();
    }
    eventually(async || asha.state(&shop()).await.is_ok()).await;
}

#[tokio::test]
async fn guessing_invites_is_throttled_but_health_checks_are_not() {
    let team = Team::with(|options| options.limits.anonymous_requests_per_second = Some(1)).await;
    let guess = async || redeem(&team.node.url, "acme_0", &person("ben")).await.unwrap_err().status();
    eventually(async || guess().await == Some(429)).await;
    for route in ["healthz", "readyz"] {
        assert_eq!(team.node.http.get(format!("{}/{route}", team.node.url)).send().await.unwrap().status(), 200);
    }
}

#[tokio::test]
async fn quotas_hold_until_the_operator_raises_them() {
    let quotas = Quotas { workspaces: Some(1), streams: Some(1), ..Quotas::default() };
    let team = Team::with(|options| options.limits.quotas = quotas).await;
    let asha = team.member("asha", Role::Owner).await;
    asha.submit(&shop(), &decisions(1..=1)).await.unwrap();
    let error = asha.submit(&id("blog"), &decisions(1..=1)).await.unwrap_err();
    assert!(
        error.to_string().contains("quota of workspaces is 1") && error.retry_after() == Some(Duration::from_mins(1))
    );
    team.operator.set_quotas(&acme(), Quotas { workspaces: Some(2), ..Quotas::default() }).await.unwrap();
    assert_eq!(asha.submit(&id("blog"), &decisions(1..=1)).await.unwrap()[0].seq, 1);

    let stream = asha.follow(&shop(), 0).await.unwrap();
    assert_refused(asha.follow(&shop(), 0).await, 429, "open streams");
    drop(stream);
    eventually(async || asha.follow(&shop(), 0).await.is_ok()).await;
}

#[tokio::test]
async fn bad_input_to_the_admin_routes_names_its_cause_and_appends_nothing() {
    let team = Team::start().await;
    let token = team.token("asha", Role::Owner).await;
    let history = async || client(&team.node, &token).org_events(&EventQuery::default()).await.unwrap();
    let before = history().await;
    for (method, path, body, status, cause) in [
        ("POST", "tokens", json!({"label": "a\0"}), 422, "NUL"),
        ("POST", "tokens", json!({"label": "a".repeat(20_000)}), 413, "over the limit"),
        ("POST", "tokens", json!({"label": "ci", "workpsace": "shop"}), 422, "workpsace"),
        ("POST", "tokens", json!({"label": "ci", "expires_in_seconds": u64::MAX}), 422, "lifetime"),
        ("POST", "invites", json!({"role": "king"}), 422, "king"),
        ("POST", "invites", json!({"email": "a\0@example.com"}), 422, "invalid email"),
        ("PUT", "members/ben", json!({"role": "member"}), 400, "invalid email"),
        ("PUT", "members/b%00@example.com", json!({"role": "member"}), 400, "NUL"),
        ("PUT", "members/asha@example.com", json!({"role": "admin"}), 409, "last owner"),
        ("POST", "workspaces/new/commands", json!([submission("a", decision(""))]), 422, "is empty"),
    ] {
        let request = team.node.http.request(method.parse().unwrap(), format!("{}/v1/orgs/acme/{path}", team.node.url));
        let problem = problem(request.bearer_auth(&token).json(&body)).await;
        assert!(problem.status == status && problem.detail.contains(cause), "{problem:?}");
    }
    assert_eq!(history().await, before);
}

#[tokio::test]
async fn a_client_that_stalls_is_cut_off() {
    let team = Team::with(|options| options.limits.client_timeout = Duration::from_millis(500)).await;
    let answer_to = async |start: &str| {
        let mut socket = TcpStream::connect(team.node.url.trim_start_matches("http://")).await.unwrap();
        socket.write_all(start.as_bytes()).await.unwrap();
        let mut answer = String::new();
        patiently(socket.read_to_string(&mut answer)).await.unwrap();
        answer
    };
    let head =
        "POST /v1/invites/redeem HTTP/1.1\r\nhost: bus\r\ncontent-type: application/json\r\ncontent-length: 9\r\n";
    assert_eq!(answer_to(head).await, "");
    let answer = answer_to(&format!("{head}\r\n{{")).await;
    assert!(answer.starts_with("HTTP/1.1 408") && answer.contains("did not arrive in time"), "{answer}");
}

#[tokio::test]
async fn a_reader_that_stops_reading_is_dropped() {
    let mut team = Team::start().await;
    let token = team.token("asha", Role::Owner).await;
    // More than the sockets' buffers hold.
    for batch in 0..3 {
        let large = (0..1000).map(|index| submission(&format!("{batch}-{index}"), decision(&"x".repeat(4000))));
        client(&team.node, &token).submit(&shop(), &large.collect::<Vec<_>>()).await.unwrap();
    }
    team.options.limits.client_timeout = Duration::from_millis(500);
    team.options.limits.quotas.streams = Some(1);
    let impatient = team.another_node().await;

    let _unread = client(&impatient, &token).follow(&shop(), 0).await.unwrap();
    eventually(async || client(&impatient, &token).follow(&shop(), 3000).await.is_ok()).await;
}

/// Tracing's state is shared by a process's threads, so the test runs again in a process of its own.
#[tokio::test]
async fn requests_are_logged_by_id_and_without_secrets() {
    const ALONE: &str = "DATUM_TEST_ALONE";
    if std::env::var_os(ALONE).is_none() {
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        let output = again.args(["--exact", std::thread::current().name().unwrap()]).env(ALONE, "1").output().unwrap();
        let output = String::from_utf8_lossy(&output.stdout);
        return assert!(output.contains("1 passed"), "{output}");
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE).with_writer(file.reopen().unwrap()).init();

    let team = Team::start().await;
    let token = team.token("asha", Role::Owner).await;
    let made = client(&team.node, &token).create_token(&NewToken::default()).await.unwrap().token;
    let link = client(&team.node, &token).invite(&NewInvite::default()).await.unwrap().link;
    let (url, code) = split_invite_link(&link).unwrap();
    let page = team.node.http.get(&link).send().await.unwrap();
    redeem(url, code, &person("ben")).await.unwrap();

    let log = std::fs::read_to_string(&file).unwrap();
    assert!(log.contains(page.headers()["x-request-id"].to_str().unwrap()), "{log}");
    assert!([&token, &made, code].iter().all(|secret| !log.contains(secret)), "{log}");
}
