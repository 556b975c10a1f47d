//! A real bus that a test can stop and start, and replicas that find it.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use datum_client::{Client, Endpoint, Locate, Replica, ReplicaError, Ticket};
use datum_core::api::EventQuery;
use datum_core::{Event, OrgId, Workspace, WorkspaceId};
use datum_server::{Server, SoloOptions};
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use crate::samples::{decision, id, person};

pub const TOKEN: &str = "the-solo-token";
pub const NO_BUS: &str = "no bus is running";
/// Only turns a hang into a failure.
pub const PATIENCE: Duration = Duration::from_secs(60);
/// For waits that must end by themselves.
pub const FOREVER: Duration = Duration::MAX;

pub struct Rig {
    pub runtime: Runtime,
    /// What replicas are told when they ask where the bus is.
    located: Arc<Mutex<Result<Endpoint, String>>>,
    running: Option<Running>,
    folder: TempDir,
}

struct Running {
    url: String,
    stop: oneshot::Sender<()>,
    serving: JoinHandle<std::io::Result<()>>,
}

impl Rig {
    pub fn without_bus() -> Self {
        let located = Arc::new(Mutex::new(Err(NO_BUS.to_owned())));
        Self { runtime: Runtime::new().unwrap(), located, running: None, folder: TempDir::new().unwrap() }
    }

    pub fn new() -> Self {
        let mut rig = Self::without_bus();
        rig.start_bus();
        rig
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn listen(&self) -> (TcpListener, String) {
        let listener = self.runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        (listener, url)
    }

    /// Serves `log.db`, on a new port each time.
    pub fn start_bus(&mut self) {
        let options = SoloOptions { log: self.path("log.db"), token: TOKEN.to_owned() };
        let server = self.runtime.block_on(Server::solo(options)).unwrap();
        let ((listener, url), (stop, stopped)) = (self.listen(), oneshot::channel());
        let serving = self.runtime.spawn(server.serve(listener, async { drop(stopped.await) }));
        self.point_at(endpoint(&url));
        self.running = Some(Running { url, stop, serving });
    }

    pub fn stop_bus(&mut self) {
        *self.located.lock().unwrap() = Err(NO_BUS.to_owned());
        let Running { stop, serving, .. } = self.running.take().unwrap();
        stop.send(()).unwrap();
        self.runtime.block_on(serving).unwrap().unwrap();
    }

    /// Serves something that is not the bus, and returns its URL.
    pub fn serve(&self, router: axum::Router) -> String {
        let (listener, url) = self.listen();
        self.runtime.spawn(async { axum::serve(listener, router).await });
        url
    }

    pub fn bus_url(&self) -> &str {
        &self.running.as_ref().unwrap().url
    }

    pub fn point_at(&self, endpoint: Endpoint) {
        *self.located.lock().unwrap() = Ok(endpoint);
    }

    pub fn try_open(&self, name: &str) -> Result<Replica, ReplicaError> {
        let located = self.located.clone();
        let locate: Locate = Arc::new(move || located.lock().unwrap().clone());
        Replica::open(&self.path(name), shop(), locate, self.runtime.handle().clone())
    }

    pub fn open(&self, name: &str) -> Replica {
        self.try_open(name).unwrap()
    }

    pub fn open_synced(&self, name: &str) -> Replica {
        let replica = self.open(name);
        assert!(replica.wait_synced(PATIENCE), "{:?}", replica.link());
        replica
    }

    pub fn client(&self) -> Client {
        Client::new(endpoint(self.bus_url())).unwrap()
    }

    pub fn bus_state(&self) -> Workspace {
        self.runtime.block_on(self.client().state(&shop())).unwrap()
    }

    /// The text of every decision in the bus's log.
    pub fn logged(&self) -> Vec<String> {
        let (mut texts, mut seq) = (Vec::new(), 0);
        loop {
            let page = self.runtime.block_on(self.client().events(&shop(), &EventQuery::following(seq))).unwrap();
            for envelope in page.events {
                seq = envelope.seq;
                if let Event::DecisionRecorded { decision, .. } = envelope.event {
                    texts.push(decision.text);
                }
            }
            if !page.more {
                return texts;
            }
        }
    }
}

pub fn shop() -> WorkspaceId {
    id("shop")
}

pub fn endpoint(url: &str) -> Endpoint {
    Endpoint { url: url.to_owned(), org: OrgId::local(), token: TOKEN.to_owned() }
}

pub fn decide(replica: &Replica, text: &str) -> Ticket {
    replica.report(&person("asha"), decision(text)).unwrap()
}

/// The text of each recent decision in the replica's view.
pub fn shown(replica: &Replica) -> Vec<String> {
    replica.view().decisions.iter().map(|decision| decision.what.text.clone()).collect()
}

pub fn eventually(holds: impl Fn() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}
