//! A team's bus on a database of its own, with an operator to let people in.

use datum_client::{Client, ClientError, Endpoint};
use datum_core::api::{NewToken, Role};
use datum_core::{OrgId, WorkspaceId};
use datum_server::{BOOTSTRAP_LIFE, Limits, Operator, Server, TeamOptions};
use datum_testdb::TestDatabase;

use crate::samples::id;
use crate::support::TestBus;

pub struct Team {
    pub operator: Operator,
    pub node: TestBus,
    pub options: TeamOptions,
    pub database: TestDatabase,
}

impl Team {
    pub async fn start() -> Self {
        Self::with(|_| {}).await
    }

    /// No limit applies, unless `adjust` sets one.
    pub async fn with(adjust: impl FnOnce(&mut TeamOptions)) -> Self {
        let database = TestDatabase::create();
        let mut options = TeamOptions { limits: Limits::off(), ..TeamOptions::new(&database.url) };
        adjust(&mut options);
        let node = TestBus::start(Server::team(options.clone()).await.unwrap()).await;
        let operator = Operator::open(&options.database_url, &options.signing_keys).await.unwrap();
        Self { operator, node, options, database }
    }

    pub async fn another_node(&self) -> TestBus {
        TestBus::start(Server::team(self.options.clone()).await.unwrap()).await
    }

    pub async fn token_in(&self, org: &str, name: &str, role: Role) -> String {
        self.operator.token(&id(org), &id(&format!("{name}@example.com")), role, BOOTSTRAP_LIFE).await.unwrap().token
    }

    pub async fn token(&self, name: &str, role: Role) -> String {
        self.token_in("acme", name, role).await
    }

    pub async fn member(&self, name: &str, role: Role) -> Client {
        client(&self.node, &self.token(name, role).await)
    }
}

pub fn acme() -> OrgId {
    id("acme")
}

pub fn shop() -> WorkspaceId {
    id("shop")
}

pub fn client(node: &TestBus, token: &str) -> Client {
    Client::new(Endpoint { url: node.url.clone(), org: acme(), token: token.to_owned() }).unwrap()
}

pub fn scoped_to(workspace: &str) -> NewToken {
    NewToken { workspace: Some(id(workspace)), ..NewToken::default() }
}

#[track_caller]
pub fn assert_refused<T>(outcome: Result<T, ClientError>, status: u16, cause: &str) {
    let error = outcome.err().expect("it was allowed");
    assert!(error.status() == Some(status) && error.to_string().contains(cause), "{error}");
}
