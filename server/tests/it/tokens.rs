//! Tokens from issue to revocation, across nodes.

use std::time::Duration;

use datum_client::{Follow, whoami};
use datum_core::api::{Membership, NewToken, Role, TokenKind};
use datum_server::{Operator, Server, StartError, TeamOptions};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde_json::Value;

use crate::samples::*;
use crate::support::*;
use crate::team::*;

const SECRETS: [&str; 2] = ["an old secret of thirty-two bytes", "a new secret of thirty-two bytes!"];

/// A stream that has been seen to deliver.
async fn live_stream(team: &Team, node: &TestBus, token: &str) -> Follow {
    team.member("writer", Role::Member).await.submit(&shop(), &decisions(1..=1)).await.unwrap();
    let mut stream = client(node, token).follow(&shop(), 0).await.unwrap();
    assert_eq!(patiently(stream.next()).await.unwrap().unwrap().seq, 1);
    stream
}

async fn assert_closes(mut stream: Follow) {
    assert!(patiently(stream.next()).await.is_none());
}

#[tokio::test]
async fn an_events_author_is_the_tokens_subject_and_tenants_share_nothing() {
    let team = Team::start().await;
    for (org, name) in [("acme", "ben"), ("rival", "rita")] {
        let token = team.token_in(org, name, Role::Member).await;
        let endpoint = datum_client::Endpoint { url: team.node.url.clone(), org: id(org), token };
        let client = datum_client::Client::new(endpoint).unwrap();
        assert_eq!(client.submit(&shop(), &decisions(1..=1)).await.unwrap()[0].seq, 1);
        assert_eq!(client.state(&shop()).await.unwrap().decisions[0].by, person(name));
    }
}

#[tokio::test]
async fn a_new_token_works_at_once_on_a_node_that_has_heard_nothing() {
    let team = Team::with(|options| (options.listen_url, options.tuning.poll) = (Some("off".to_owned()), None)).await;
    let (asha, other) = (team.member("asha", Role::Owner).await, team.another_node().await);
    for _ in 0..3 {
        let token = asha.create_token(&NewToken::default()).await.unwrap();
        assert_eq!(whoami(&other.url, &token.token).await.unwrap().token_id, token.id);
        team.operator.rotate_key().await.unwrap();
    }
}

#[tokio::test]
async fn revoking_on_one_node_closes_streams_on_another() {
    let team = Team::start().await;
    let (asha, other) = (team.member("asha", Role::Owner).await, team.another_node().await);
    let leaked = asha.create_token(&NewToken::default()).await.unwrap();
    let derived = client(&other, &leaked.token).login("a thief's laptop").await.unwrap().agent;
    let streams = [live_stream(&team, &other, &leaked.token).await, live_stream(&team, &other, &derived.token).await];

    asha.revoke_token(&leaked.id).await.unwrap();
    for (stream, token) in streams.into_iter().zip([leaked, derived]) {
        assert_closes(stream).await;
        assert_refused(whoami(&other.url, &token.token).await, 401, "revoked");
    }
}

#[tokio::test]
async fn demotion_and_removal_reach_another_node() {
    let team = Team::start().await;
    let (asha, other) = (team.member("asha", Role::Owner).await, team.another_node().await);
    let (token, email) = (team.token("ben", Role::Member).await, id("Ben@Example.com"));

    let stream = live_stream(&team, &other, &token).await;
    asha.set_member(&email, &Membership { role: Role::Viewer, name: None }).await.unwrap();
    assert_closes(stream).await;
    assert_refused(client(&other, &token).submit(&shop(), &decisions(2..=2)).await, 403, "viewer");

    let stream = live_stream(&team, &other, &token).await;
    asha.remove_member(&email).await.unwrap();
    assert_closes(stream).await;
    team.token("ben", Role::Member).await;
    assert_refused(whoami(&other.url, &token).await, 401, "revoked");
}

#[tokio::test]
async fn expiry_closes_a_stream() {
    let team = Team::start().await;
    let token = team.operator.token(&acme(), &id("ben@example.com"), Role::Member, Duration::from_secs(2)).await;
    let token = token.unwrap().token;
    // On a slow machine the token may have run out already.
    if let Ok(stream) = client(&team.node, &token).follow(&shop(), 0).await {
        assert_closes(stream).await;
    }
    assert_refused(whoami(&team.node.url, &token).await, 401, "expired");
}

#[tokio::test]
async fn a_login_is_renewed_under_a_new_key_and_ends_as_a_pair() {
    let team = Team::start().await;
    let login = team.member("asha", Role::Admin).await.login("laptop").await.unwrap();
    let stream = live_stream(&team, &team.node, &login.agent.token).await;
    let old_key = team.operator.keys().await.unwrap().remove(0);
    assert!(team.operator.retire_key(&old_key.id).await.unwrap_err().to_string().contains("rotate first"));

    team.operator.rotate_key().await.unwrap();
    let agent = client(&team.node, &login.agent.token).renew().await.unwrap();
    let person = client(&team.node, &login.person.unwrap().token).renew().await.unwrap();
    assert!(agent.id == login.agent.id && agent.expires_at > login.agent.expires_at);
    team.operator.retire_key(&old_key.id).await.unwrap();
    assert_closes(stream).await;
    assert_refused(whoami(&team.node.url, &login.agent.token).await, 401, "retired key");

    let identity = whoami(&team.node.url, &person.token).await.unwrap();
    assert_eq!((identity.role, identity.kind, identity.renewable), (Role::Admin, TokenKind::Person, true));
    client(&team.node, &agent.token).logout().await.unwrap();
    assert_refused(whoami(&team.node.url, &person.token).await, 401, "revoked");
}

#[tokio::test]
async fn given_keys_rotate_by_their_order_and_stay_out_of_the_database() {
    let team = Team::with(|options| options.signing_keys = vec![SECRETS[0].to_owned()]).await;
    let old = team.token("asha", Role::Owner).await;
    let signing_keys = vec![SECRETS[1].to_owned(), SECRETS[0].to_owned()];
    let node = TestBus::start(Server::team(TeamOptions { signing_keys, ..team.options.clone() }).await.unwrap()).await;
    let new = client(&node, &old).login("laptop").await.unwrap().agent.token;
    assert!(whoami(&node.url, &new).await.is_ok());
    assert_refused(whoami(&team.node.url, &new).await, 401, "another bus's");

    assert!(team.operator.rotate_key().await.unwrap_err().to_string().contains("given as options"));
    assert_eq!(team.database.run("SELECT count(*) FROM signing_keys").unwrap(), "0");
    let short = Operator::open(&team.database.url, &["secret".to_owned()]).await;
    assert!(matches!(short, Err(StartError::ShortKey(6))));
}

#[tokio::test]
async fn a_token_that_the_bus_did_not_sign_as_it_stands_is_refused() {
    let team = Team::with(|options| options.signing_keys = vec![SECRETS[0].to_owned()]).await;
    let (real, owners) = (team.token("ben", Role::Member).await, team.token("asha", Role::Owner).await);
    let decoded = jsonwebtoken::dangerous::insecure_decode::<Value>(&real).unwrap();
    let sign = |alg, claims: &Value, secret: &str| {
        let header = Header { alg, ..decoded.header.clone() };
        jsonwebtoken::encode(&header, claims, &EncodingKey::from_secret(secret.as_bytes()).unwrap()).unwrap()
    };
    let mut expired = decoded.claims.clone();
    expired["exp"] = expired["iat"].clone();
    let part = |token: &str, index| token.split('.').nth(index).unwrap().to_owned();
    // {"alg":"none"}
    let unsigned = "eyJhbGciOiJub25lIn0";

    for (token, cause) in [
        ("nonsense".to_owned(), "not a JWT"),
        (format!("{unsigned}.{}.", part(&real, 1)), "HS256"),
        (format!("{}.{}.", part(&real, 0), part(&real, 1)), "signature"),
        (format!("{}.{}.{}", part(&real, 0), part(&owners, 1), part(&real, 2)), "signature"),
        (sign(Algorithm::HS256, &decoded.claims, SECRETS[1]), "signature"),
        (sign(Algorithm::HS512, &decoded.claims, &SECRETS[0].repeat(2)), "HS256"),
        (sign(Algorithm::HS256, &expired, SECRETS[0]), "expired"),
    ] {
        assert_refused(client(&team.node, &token).submit(&shop(), &decisions(1..=1)).await, 401, cause);
    }
    assert_eq!(client(&team.node, &real).head(&shop()).await.unwrap(), 0);
}
