//! Two nodes that take turns behind one URL, their identity provider, and a scripted browser.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, ChildStderr, Stdio};

use anyhow::Context;
use datum_testdb::TestDatabase;
use reqwest::header::{CONTENT_TYPE, LOCATION};
use reqwest::{RequestBuilder, Url, redirect};
use serde_json::Value;
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;

use super::provider::{CLIENT_ID, CLIENT_SECRET, Provider};
use crate::support::*;
use crate::team_support::{Node, operator};

pub struct Hosted {
    pub url: String,
    pub provider: Provider,
    pub nodes: [Node; 2],
    pub host: Machine,
    http: reqwest::Client,
    runtime: Runtime,
    _database: TestDatabase,
}

#[derive(Debug)]
pub struct Page {
    pub status: u16,
    pub kind: String,
    pub location: Option<String>,
    pub text: String,
}

/// A `datum login` that waits for its browser.
pub struct Waiting {
    pub url: String,
    child: Child,
    stderr: BufReader<ChildStderr>,
}

impl Hosted {
    pub fn start(args: &[&str]) -> Result<Self> {
        Self::start_with(args, |_| {})
    }

    /// `prepare` runs before the nodes start.
    pub fn start_with(args: &[&str], prepare: impl FnOnce(&Provider)) -> Result<Self> {
        let (runtime, database) = (Runtime::new()?, TestDatabase::create());
        let (provider, front) =
            (runtime.block_on(Provider::start())?, runtime.block_on(TcpListener::bind("127.0.0.1:0"))?);
        prepare(&provider);
        let (url, mut host) = (format!("http://{}", front.local_addr()?), operator(&database)?);
        host.env.insert("DATUM_OIDC_CLIENT_SECRET", CLIENT_SECRET.into());
        let sign_in = ["--public-url", &url, "--oidc-issuer", &provider.issuer, "--oidc-client-id", CLIENT_ID];
        let args = [&sign_in, args].concat();
        let nodes = [Node::start(&host, &args)?, Node::start(&host, &args)?];
        runtime.spawn(take_turns(front, nodes.each_ref().map(|node| format!("127.0.0.1:{}", node.port()))));
        let http = reqwest::Client::builder().redirect(redirect::Policy::none()).pool_max_idle_per_host(0);
        let http = http.no_proxy().tls_certs_only([]).build()?;
        Ok(Self { url, provider, nodes, host, http, runtime, _database: database })
    }

    pub fn stranger(&self) -> Result<Machine> {
        let mut machine = machine()?;
        machine.env.insert("DATUM_BUS_URL", self.url.clone().into());
        Ok(machine)
    }

    pub fn get(&self, url: &str) -> Result<Page> {
        self.runtime.block_on(send(self.http.get(url)))
    }

    pub fn post(&self, node: usize, path: &str, body: &Value) -> Result<Page> {
        self.runtime.block_on(send(self.http.post(format!("{}{path}", self.nodes[node].url)).json(body)))
    }

    pub fn post_at_once(&self, path: &str, bodies: &[Value]) -> Result<Vec<Page>> {
        let post = |body| self.runtime.spawn(send(self.http.post(format!("{}{path}", self.url)).json(body)));
        let racers: Vec<_> = bodies.iter().map(post).collect();
        racers.into_iter().map(|racer| self.runtime.block_on(racer)?).collect()
    }

    /// Where `url` redirects to.
    pub fn hop(&self, url: &str) -> Result<String> {
        let page = self.get(url)?;
        page.location.clone().with_context(|| format!("no redirect: {page:?}"))
    }

    /// Signs in at the provider's `url`, and gives the loopback URL that the browser is then sent to.
    pub fn authorize(&self, url: &str, human: &str) -> Result<String> {
        self.hop(&self.hop(&format!("{url}&human={human}"))?)
    }

    /// A whole `datum login ARGS` on `machine`. It gives the result, or the error's message.
    pub fn sign_in_on(&self, machine: &Machine, human: &str, args: &[&str]) -> Result<Result<Value>> {
        let waiting = Waiting::start(machine, args)?;
        self.get(&self.authorize(&waiting.url, human)?)?;
        Ok(waiting.outcome())
    }

    pub fn sign_in(&self, human: &str, args: &[&str]) -> Result<Value> {
        self.sign_in_on(&self.stranger()?, human, args)?
    }

    pub fn refusal(&self, human: &str, args: &[&str]) -> Result<String> {
        Ok(self.sign_in_on(&self.stranger()?, human, args)?.err().context("the sign-in succeeded")?.to_string())
    }
}

async fn send(request: RequestBuilder) -> Result<Page> {
    let response = request.send().await?;
    let header = |name| Some(response.headers().get(name)?.to_str().ok()?.to_owned());
    let (kind, location) = (header(CONTENT_TYPE).unwrap_or_default(), header(LOCATION));
    Ok(Page { status: response.status().as_u16(), kind, location, text: response.text().await? })
}

async fn take_turns(front: TcpListener, nodes: [String; 2]) -> Result {
    for node in nodes.iter().cycle() {
        let (mut client, mut node) = (front.accept().await?.0, TcpStream::connect(node).await?);
        tokio::spawn(async move { tokio::io::copy_bidirectional(&mut client, &mut node).await });
    }
    Ok(())
}

impl Waiting {
    pub fn start(machine: &Machine, args: &[&str]) -> Result<Self> {
        let mut login = machine.command(&machine.root, "datum");
        let mut child =
            login.args(["login", "--json"]).args(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let stderr = BufReader::new(child.stderr.take().context("no standard error")?);
        let mut waiting = Self { url: String::new(), child, stderr };
        let url = (&mut waiting.stderr).lines().map_while(|line| line.ok()).find(|line| line.contains("http://"));
        let Some(url) = url else { anyhow::bail!("it printed no URL: {:?}", waiting.outcome()) };
        waiting.url = url.trim().to_owned();
        Ok(waiting)
    }

    pub fn outcome(mut self) -> Result<Value> {
        let mut printed = String::new();
        self.child.stdout.take().context("no standard output")?.read_to_string(&mut printed)?;
        anyhow::ensure!(self.child.wait()?.success(), "{printed}");
        Ok(serde_json::from_str(&printed)?)
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn parameter(url: &str, name: &str) -> Result<String> {
    let found = Url::parse(url)?.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned());
    found.with_context(|| format!("no {name} in {url}"))
}

pub fn with_parameter(url: &str, name: &str, value: &str) -> Result<String> {
    let (old, mut new) = (Url::parse(url)?, Url::parse(url)?);
    let others = old.query_pairs().filter(|(key, _)| key != name);
    new.query_pairs_mut().clear().extend_pairs(others).append_pair(name, value);
    Ok(new.into())
}
