//! Every route in the OpenAPI document, against a table of who may use it.

use std::collections::BTreeSet;

use datum_core::api::{NewToken, Role, TokenKind};
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::*;
use crate::team::*;

/// Among the members of the organisation.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Who {
    /// With no token at all.
    Strangers,
    /// Whatever the token's scope.
    AnyToken,
    Everyone,
    Writers,
    People,
    Admins,
    Owners,
}

const TABLE: &[(&str, Who)] = &[
    ("GET /healthz", Who::Strangers),
    ("GET /readyz", Who::Strangers),
    ("GET /join/{code}", Who::Strangers),
    ("POST /v1/invites/redeem", Who::Strangers),
    ("POST /sign-in/start", Who::Strangers),
    ("GET /sign-in/callback", Who::Strangers),
    ("POST /sign-in/finish", Who::Strangers),
    ("GET /v1/whoami", Who::AnyToken),
    ("POST ORG/login", Who::AnyToken),
    ("POST ORG/renew", Who::AnyToken),
    ("GET ORG", Who::Everyone),
    ("DELETE ORG", Who::Owners),
    ("GET ORG/members", Who::Everyone),
    ("PUT ORG/members/{email}", Who::Admins),
    ("DELETE ORG/members/{email}", Who::Admins),
    ("GET ORG/invites", Who::People),
    ("POST ORG/invites", Who::Admins),
    ("DELETE ORG/invites/{invite}", Who::People),
    ("GET ORG/tokens", Who::People),
    ("POST ORG/tokens", Who::People),
    ("DELETE ORG/tokens/{token_id}", Who::People),
    ("GET ORG/events", Who::Admins),
    ("GET ORG/audit", Who::Admins),
    ("POST ORG/rebuild", Who::Admins),
    ("GET ORG/workspaces", Who::Everyone),
    ("GET WORKSPACE", Who::Everyone),
    ("DELETE WORKSPACE", Who::Owners),
    ("POST WORKSPACE/commands", Who::Writers),
    ("GET WORKSPACE/state", Who::Everyone),
    ("GET WORKSPACE/head", Who::Everyone),
    ("GET WORKSPACE/stream", Who::Everyone),
    ("GET WORKSPACE/events", Who::Everyone),
    ("GET WORKSPACE/sessions", Who::Everyone),
    ("DELETE WORKSPACE/sessions/{session}", Who::Admins),
    ("GET WORKSPACE/claims", Who::Everyone),
    ("GET WORKSPACE/contracts", Who::Everyone),
    ("GET WORKSPACE/contracts/{contract}", Who::Everyone),
    ("GET WORKSPACE/contracts/{contract}/versions", Who::Everyone),
    ("GET WORKSPACE/decisions", Who::Everyone),
    ("GET WORKSPACE/audit", Who::Admins),
    ("POST WORKSPACE/rebuild", Who::Admins),
    // Last, since it ends the token.
    ("POST ORG/logout", Who::AnyToken),
];

/// What a route answers to someone who may use it, where that is not a success: the request names something that
/// does not exist, or does not confirm an erasure.
fn expected_failure(route: &str) -> Option<u16> {
    match route {
        "DELETE ORG" | "DELETE WORKSPACE" => Some(400),
        "POST /v1/invites/redeem" | "GET WORKSPACE/contracts/{contract}" => Some(404),
        _ => (route.starts_with("DELETE") || route.contains("/sign-in/")).then_some(404),
    }
}

#[derive(Debug, Clone, Copy)]
struct Holder {
    role: Role,
    kind: TokenKind,
    scope: Option<&'static str>,
}

impl Holder {
    fn may(self, route: &str, who: Who) -> bool {
        let Self { role, kind, scope } = self;
        let is_in_scope = scope.is_none_or(|scope| scope == "shop" && route.contains("WORKSPACE"));
        let is_person = kind == TokenKind::Person;
        match who {
            Who::Strangers | Who::AnyToken => true,
            Who::Everyone => is_in_scope,
            Who::Writers => is_in_scope && role != Role::Viewer,
            Who::People => is_in_scope && is_person,
            Who::Admins => is_in_scope && is_person && matches!(role, Role::Admin | Role::Owner),
            Who::Owners => is_in_scope && is_person && role == Role::Owner,
        }
    }
}

fn expanded(route: &str) -> String {
    route.replace("WORKSPACE", "ORG/workspaces/{workspace}").replace("ORG", "/v1/orgs/{org}")
}

async fn status(node: &TestBus, route: &str, token: Option<&str>) -> u16 {
    let mut line = expanded(route);
    let email = if route.starts_with("PUT") { "new@example.com" } else { "nobody@example.com" };
    for (name, value) in [("{org}", "acme"), ("{workspace}", "shop"), ("{email}", email), ("{contract}", "db.users")] {
        line = line.replace(name, value);
    }
    let line = line.replace(['{', '}'], "");
    let (method, path) = line.split_once(' ').unwrap();
    let body = match route {
        "POST /v1/invites/redeem" => json!({"code": "acme_0"}),
        "POST /sign-in/start" => json!({"port": 1024, "challenge": ""}),
        "POST /sign-in/finish" => json!({"state": "", "code": "", "verifier": "", "label": ""}),
        "POST ORG/login" | "POST ORG/tokens" => json!({"label": "laptop"}),
        "PUT ORG/members/{email}" => json!({"role": "viewer"}),
        "POST WORKSPACE/commands" => json!(decisions(1..=1)),
        _ => json!({}),
    };
    let request = node.http.request(method.parse::<Method>().unwrap(), format!("{}{path}", node.url));
    let request = if matches!(method, "POST" | "PUT") { request.json(&body) } else { request };
    let request = token.into_iter().fold(request, |request, token| request.bearer_auth(token));
    request.send().await.unwrap().status().as_u16()
}

#[tokio::test]
async fn the_table_has_exactly_the_documented_routes() {
    let log = Log::new();
    let bus = log.serve().await;
    let document: Value = success(bus.http.get(format!("{}/openapi.json", bus.url))).await;
    let documented = document["paths"].as_object().unwrap().iter().flat_map(|(path, item)| {
        item.as_object().unwrap().keys().map(move |method| format!("{} {path}", method.to_uppercase()))
    });
    assert_eq!(documented.collect::<BTreeSet<_>>(), TABLE.iter().map(|(route, _)| expanded(route)).collect());
}

#[tokio::test]
async fn each_role_kind_and_scope_may_do_what_the_table_says() {
    let team = Team::start().await;
    team.member("founder", Role::Owner).await.submit(&shop(), &decisions(1..=1)).await.unwrap();
    let mut holders = Vec::new();
    for (role, kind) in Role::ALL.into_iter().flat_map(|role| [(role, TokenKind::Agent), (role, TokenKind::Person)]) {
        match (role, kind) {
            (Role::Agent, TokenKind::Person) => {}
            (Role::Agent, _) => holders.push(Holder { role, kind, scope: None }),
            _ => holders.extend([None, Some("shop"), Some("elsewhere")].map(|scope| Holder { role, kind, scope })),
        }
    }

    for holder in holders {
        let member = team.member(holder.role.as_str(), holder.role).await;
        let login = member.login("laptop").await.unwrap();
        let token = match (holder.scope, holder.kind) {
            (Some(scope), kind) => {
                member.create_token(&NewToken { kind: Some(kind), ..scoped_to(scope) }).await.unwrap()
            }
            (None, TokenKind::Person) => login.person.unwrap(),
            (None, TokenKind::Agent) => login.agent,
        };
        for &(route, who) in TABLE {
            let status = status(&team.node, route, Some(&token.token)).await;
            let has_fixed_life = route == "POST ORG/renew" && holder.scope.is_some();
            let failure = if holder.may(route, who) && !has_fixed_life { expected_failure(route) } else { Some(403) };
            assert_eq!((status >= 300).then_some(status), failure, "{route} as {holder:?}");
        }
    }
}

#[tokio::test]
async fn no_token_is_401_and_another_tenants_is_404() {
    let team = Team::start().await;
    team.member("founder", Role::Owner).await.submit(&shop(), &decisions(1..=1)).await.unwrap();
    let rival = team.token_in("rival", "founder", Role::Owner).await;
    for &(route, who) in TABLE {
        let anonymous = status(&team.node, route, None).await;
        if who == Who::Strangers {
            assert_eq!(anonymous, expected_failure(route).unwrap_or(200), "{route}");
        } else {
            assert_eq!(anonymous, 401, "{route}");
            let expected = if route == "GET /v1/whoami" { 200 } else { 404 };
            assert_eq!(status(&team.node, route, Some(&rival)).await, expected, "{route}");
        }
    }
}
