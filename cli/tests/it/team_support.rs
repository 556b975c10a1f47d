//! A team's server on a Postgres database of its own, and machines that are logged in to it.

use anyhow::Context;
use datum_testdb::TestDatabase;
use serde_json::Value;

use crate::support::*;

/// The organisation of [`Team::machine`].
pub const ORG: &str = "acme";

/// One `datum serve` process.
pub struct Node {
    pub url: String,
    /// What it printed on starting.
    pub banner: Value,
    pub process: Background,
}

impl Node {
    /// Runs `datum serve ARGS` on `host`, at a free port unless `args` name one, and returns once it listens.
    pub fn start(host: &Machine, args: &[&str]) -> Result<Self> {
        let mut serve = host.command(&host.root, "datum");
        serve.args(["serve", "--json"]).args(args);
        if !args.contains(&"--port") {
            serve.args(["--port", "0"]);
        }
        Self::spawn(&mut serve)
    }

    /// `serve` is a `datum serve --json`.
    pub fn spawn(serve: &mut std::process::Command) -> Result<Self> {
        let process = Background::spawn(serve)?;
        let banner: Value = serde_json::from_str(&process.read_until("}")?)?;
        let url = banner["url"].as_str().with_context(|| format!("the server did not start: {banner}"))?.to_owned();
        Ok(Self { url, banner, process })
    }

    pub fn port(&self) -> &str {
        self.url.rsplit(':').next().unwrap_or_default()
    }

    /// A fresh machine whose bus is this node, with no login.
    pub fn stranger(&self) -> Result<Machine> {
        let mut machine = machine()?;
        machine.env.insert("DATUM_BUS_URL", self.url.clone().into());
        Ok(machine)
    }

    /// A fresh machine that has logged in to this node with `token`.
    pub fn logged_in(&self, token: &str) -> Result<Machine> {
        let machine = self.stranger()?;
        machine.datum(&machine.root, &["login", "--token", token])?;
        Ok(machine)
    }
}

pub struct Team {
    pub node: Node,
    /// The operator's machine, with `DATUM_DATABASE_URL` set. The node runs on it.
    pub host: Machine,
    pub database: TestDatabase,
}

impl Team {
    pub fn start() -> Result<Self> {
        Self::start_with(&[])
    }

    /// With further arguments for `datum serve`.
    pub fn start_with(args: &[&str]) -> Result<Self> {
        let database = TestDatabase::create();
        let host = operator(&database)?;
        Ok(Self { node: Node::start(&host, args)?, host, database })
    }

    /// A token for `HUMAN@example.com`, who is made a member of `org` if need be.
    pub fn token(&self, org: &str, human: &str, role: &str) -> Result<String> {
        bootstrap(&self.host, org, human, role)
    }

    /// A fresh machine on which `human` has logged in to [`ORG`].
    pub fn machine(&self, human: &str, role: &str) -> Result<Machine> {
        self.node.logged_in(&self.token(ORG, human, role)?)
    }
}

/// A machine whose `DATUM_DATABASE_URL` is `database`.
pub fn operator(database: &TestDatabase) -> Result<Machine> {
    let mut host = machine()?;
    host.env.insert("DATUM_DATABASE_URL", database.url.clone().into());
    Ok(host)
}

/// What `datum admin token` prints on the operator's machine.
pub fn bootstrap(host: &Machine, org: &str, human: &str, role: &str) -> Result<String> {
    let args = ["admin", "token", "--org", org, "--email", &format!("{human}@example.com"), "--role", role];
    Ok(host.datum(&host.root, &args)?.trim().to_owned())
}
