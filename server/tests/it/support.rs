//! A real bus on a port of its own, spoken to in plain HTTP.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use datum_core::api::{CAUGHT_UP, EventPage, Problem, Receipt, Submission};
use datum_core::{Command, Envelope, Workspace};
use datum_server::storage::Sqlite;
use datum_server::{Server, SoloOptions, Tuning};
use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use reqwest::{Method, RequestBuilder};
use serde::de::DeserializeOwned;
use sqlx::{Connection, SqliteConnection};
use sse_stream::{Sse, SseStream};
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use crate::samples::{decision, id, person};
use crate::watched::{Watch, Watched};

pub const TOKEN: &str = "the-solo-token";
/// Only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Log(TempDir);

impl Log {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self) -> PathBuf {
        self.0.path().join("a folder?/journal é.db")
    }

    pub async fn open(&self) -> Result<Server, datum_server::StartError> {
        Server::solo(SoloOptions { log: self.path(), token: TOKEN.to_owned() }).await
    }

    pub async fn serve(&self) -> TestBus {
        TestBus::start(self.open().await.unwrap()).await
    }

    pub async fn serve_watched(&self, tuning: Tuning) -> (TestBus, Arc<Watch>) {
        let storage = Watched::new(Sqlite::open(&self.path()).await.unwrap());
        let watch = storage.watch.clone();
        (TestBus::start(Server::solo_on(Arc::new(storage), TOKEN.to_owned(), tuning).unwrap()).await, watch)
    }

    /// Runs SQL behind the bus's back, and returns how many rows it changed.
    pub async fn run(&self, sql: &'static str) -> sqlx::Result<u64> {
        let options = sqlx::sqlite::SqliteConnectOptions::new().filename(self.path());
        let mut connection = SqliteConnection::connect_with(&options).await?;
        let outcome = sqlx::raw_sql(sql).execute(&mut connection).await;
        connection.close().await?;
        Ok(outcome?.rows_affected())
    }
}

/// Its shorthands use the workspace `shop`.
pub struct TestBus {
    pub url: String,
    pub http: reqwest::Client,
    stop: oneshot::Sender<()>,
    serving: JoinHandle<std::io::Result<()>>,
}

impl TestBus {
    pub async fn start(server: Server) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (stop, stopped) = oneshot::channel();
        let serving = tokio::spawn(server.serve(listener, async { drop(stopped.await) }));
        Self { url, http: reqwest::Client::builder().no_proxy().build().unwrap(), stop, serving }
    }

    pub async fn stop(self) {
        self.stop.send(()).unwrap();
        patiently(self.serving).await.unwrap().unwrap();
    }

    /// Stops it with no snapshot and no closing of the log.
    pub async fn crash(self) {
        self.serving.abort();
        assert!(self.serving.await.unwrap_err().is_cancelled());
    }

    /// `route` starts with the workspace.
    pub fn request(&self, method: Method, route: &str) -> RequestBuilder {
        self.http.request(method, format!("{}/v1/orgs/local/workspaces/{route}", self.url)).bearer_auth(TOKEN)
    }

    pub fn get(&self, route: &str) -> RequestBuilder {
        self.request(Method::GET, route)
    }

    pub fn post(&self, workspace: &str) -> RequestBuilder {
        self.request(Method::POST, &format!("{workspace}/commands"))
    }

    pub async fn submit(&self, batch: &[Submission]) -> Vec<Receipt> {
        success(self.post("shop").json(batch)).await
    }

    pub async fn state(&self) -> Workspace {
        success(self.get("shop/state")).await
    }

    pub async fn events(&self, query: &str) -> EventPage {
        success(self.get(&format!("shop/events?{query}"))).await
    }

    pub async fn follow(&self, after: u64) -> Feed {
        Feed::open(self.get(&format!("shop/stream?after={after}"))).await
    }
}

pub struct Feed(BoxStream<'static, Sse>);

impl Feed {
    pub async fn open(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap().error_for_status().unwrap();
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        Self(SseStream::from_bytes_stream(response.bytes_stream()).map(Result::unwrap).boxed())
    }

    /// The events before the next `caught_up`.
    pub async fn burst(&mut self) -> Vec<Envelope> {
        let mut events = Vec::new();
        loop {
            let sse = patiently(self.0.next()).await.expect("the stream ended");
            if sse.event.as_deref() == Some(CAUGHT_UP) {
                return events;
            }
            let envelope: Envelope = serde_json::from_str(&sse.data.unwrap()).unwrap();
            assert_eq!(sse.id, Some(envelope.seq.to_string()));
            events.push(envelope);
        }
    }

    pub async fn has_ended(&mut self) -> bool {
        patiently(self.0.next()).await.is_none()
    }
}

pub fn submission(name: &str, command: Command) -> Submission {
    Submission { id: id(name), author: person("asha"), command }
}

/// One event each, named by the numbers.
pub fn decisions(numbers: impl IntoIterator<Item = u64>) -> Vec<Submission> {
    numbers.into_iter().map(|number| submission(&number.to_string(), decision(&number.to_string()))).collect()
}

pub fn seqs(events: &[Envelope]) -> Vec<u64> {
    events.iter().map(|envelope| envelope.seq).collect()
}

pub async fn success<T: DeserializeOwned>(request: RequestBuilder) -> T {
    request.send().await.unwrap().error_for_status().unwrap().json().await.unwrap()
}

pub async fn problem(request: RequestBuilder) -> Problem {
    let response = request.send().await.unwrap();
    let status = response.status().as_u16();
    assert_eq!(response.headers()["content-type"], "application/problem+json", "status {status}");
    let problem: Problem = response.json().await.unwrap();
    assert_eq!(problem.status, status);
    problem
}

pub async fn patiently<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, future).await.expect("it never happened")
}

pub async fn eventually(mut holds: impl AsyncFnMut() -> bool) {
    patiently(async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    })
    .await;
}
