//! A `datum serve` process with a home of its own.

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use datum_client::{Endpoint, probe};
use tempfile::TempDir;

pub struct Node {
    datum: PathBuf,
    database_url: String,
    url: String,
    process: Child,
    home: TempDir,
}

impl Node {
    pub async fn start(datum: &Path, database_url: &str) -> Result<Self> {
        let (home, port) = (TempDir::new()?, TcpListener::bind("127.0.0.1:0")?.local_addr()?.port());
        let mut serve = sealed(datum, &home);
        serve.args(["serve", "--database-url", database_url, "--port", &port.to_string()]).stdout(Stdio::null());
        let process = serve.spawn().with_context(|| format!("cannot run {}", datum.display()))?;
        let url = format!("http://127.0.0.1:{port}");
        let mut node = Self { datum: datum.to_owned(), database_url: database_url.to_owned(), url, process, home };
        while probe(&node.url).await.is_none() {
            ensure!(node.process.try_wait()?.is_none(), "the bus did not start");
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        Ok(node)
    }

    /// Creates the organisation, and a member of it.
    pub fn member_of(&self, org: &str) -> Result<Endpoint> {
        let who = ["--org", org, "--email", "load@example.com", "--role", "member"];
        let mut admin = sealed(&self.datum, &self.home);
        admin.args(["admin", "token", "--database-url", &self.database_url]).args(who);
        let token = crate::printed_by(&mut admin)?.trim().to_owned();
        Ok(Endpoint { url: self.url.clone(), org: org.parse()?, token })
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        drop(self.process.kill());
        drop(self.process.wait());
    }
}

fn sealed(datum: &Path, home: &TempDir) -> Command {
    let mut command = Command::new(datum);
    command.env_clear().env("DATUM_HOME", home.path());
    command
}
