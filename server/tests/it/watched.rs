//! Wraps a real storage, to count what the bus asks of it and to make it fail.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use async_trait::async_trait;
use datum_core::api::{EventPage, EventQuery, Head};
use datum_core::{LogId, OrgId, StreamKey};
use datum_server::storage::{Append, Lock, Result, SigningKey, Snapshot, Sqlite, Storage, StoredEvent};

#[derive(Default)]
pub struct Watch {
    pub commits: AtomicUsize,
    pub polls: AtomicUsize,
    pub loads: AtomicUsize,
    pub events_read: AtomicUsize,
    pub snapshots_saved: AtomicUsize,
    /// Commits fail, and store nothing.
    pub disk_is_full: AtomicBool,
    /// Commits succeed, but say that they failed.
    pub answers_are_lost: AtomicBool,
    /// No group commit begins while a test holds this.
    pub gate: tokio::sync::Mutex<()>,
}

pub struct Watched {
    inner: Sqlite,
    pub watch: Arc<Watch>,
}

impl Watched {
    pub fn new(inner: Sqlite) -> Self {
        Self { inner, watch: Arc::default() }
    }

    fn check_disk(&self) -> Result<()> {
        if self.watch.disk_is_full.load(SeqCst) { Err("the disk is full".into()) } else { Ok(()) }
    }
}

#[async_trait]
impl Storage for Watched {
    fn log_id(&self) -> LogId {
        self.inner.log_id()
    }

    async fn append(&self, appends: &[&Append]) -> Result<Vec<bool>> {
        drop(self.watch.gate.lock().await);
        self.check_disk()?;
        let taken = self.inner.append(appends).await?;
        self.watch.commits.fetch_add(1, SeqCst);
        if self.watch.answers_are_lost.load(SeqCst) { Err("the connection broke".into()) } else { Ok(taken) }
    }

    async fn lock(&self, stream: &StreamKey) -> Result<Box<dyn Lock>> {
        self.inner.lock(stream).await
    }

    async fn heads(&self, streams: &[&StreamKey]) -> Result<Vec<Head>> {
        self.watch.polls.fetch_add(1, SeqCst);
        self.inner.heads(streams).await
    }

    async fn head(&self, stream: &StreamKey) -> Result<Head> {
        self.inner.head(stream).await
    }

    async fn read(&self, stream: &StreamKey, query: &EventQuery) -> Result<EventPage<StoredEvent>> {
        let page = self.inner.read(stream, query).await?;
        self.watch.events_read.fetch_add(page.events.len(), SeqCst);
        Ok(page)
    }

    async fn snapshot(&self, stream: &StreamKey) -> Result<Option<Snapshot>> {
        let snapshot = self.inner.snapshot(stream).await;
        self.watch.loads.fetch_add(1, SeqCst);
        snapshot
    }

    async fn save_snapshot(&self, stream: &StreamKey, snapshot: &Snapshot) -> Result<()> {
        self.inner.save_snapshot(stream, snapshot).await?;
        self.watch.snapshots_saved.fetch_add(1, SeqCst);
        Ok(())
    }

    async fn erase(&self, stream: &StreamKey) -> Result<()> {
        self.inner.erase(stream).await
    }

    async fn organisations(&self) -> Result<Vec<OrgId>> {
        self.inner.organisations().await
    }

    async fn claim_identity(&self, identity: &str, org: &OrgId) -> Result<()> {
        self.inner.claim_identity(identity, org).await
    }

    async fn identities(&self, identity: &str) -> Result<Vec<OrgId>> {
        self.inner.identities(identity).await
    }

    async fn signing_keys(&self) -> Result<Vec<SigningKey>> {
        self.inner.signing_keys().await
    }

    async fn add_signing_key(&self, key: &SigningKey) -> Result<()> {
        self.inner.add_signing_key(key).await
    }

    async fn add_first_signing_key(&self, key: &SigningKey) -> Result<()> {
        self.inner.add_first_signing_key(key).await
    }

    async fn remove_signing_key(&self, id: &str) -> Result<bool> {
        self.inner.remove_signing_key(id).await
    }

    async fn check_writable(&self) -> Result<()> {
        self.check_disk()?;
        self.inner.check_writable().await
    }

    async fn close(&self) {
        self.inner.close().await;
    }
}
