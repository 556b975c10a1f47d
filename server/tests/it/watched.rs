//! Wraps a real storage, to count what the bus asks of it and to make it fail.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use async_trait::async_trait;
use datum_core::api::{EventPage, EventQuery, Receipt};
use datum_core::{CommandId, LogId, StreamKey};
use datum_server::storage::{NewEvent, Result, Snapshot, Sqlite, Storage, StoredEvent, Transaction};

#[derive(Default)]
pub struct Watch {
    pub commits: AtomicUsize,
    pub loads: AtomicUsize,
    pub events_read: AtomicUsize,
    pub snapshots_saved: AtomicUsize,
    /// Commits fail, and store nothing.
    pub disk_is_full: AtomicBool,
    /// Commits succeed, but say that they failed.
    pub answers_are_lost: AtomicBool,
    /// No transaction begins while a test holds this.
    pub gate: tokio::sync::Mutex<()>,
}

pub struct Watched<T> {
    inner: T,
    pub watch: Arc<Watch>,
}

impl Watched<Sqlite> {
    pub fn new(inner: Sqlite) -> Self {
        Self { inner, watch: Arc::default() }
    }
}

#[async_trait]
impl Storage for Watched<Sqlite> {
    fn log_id(&self) -> &LogId {
        self.inner.log_id()
    }

    async fn begin(&self) -> Result<Box<dyn Transaction>> {
        drop(self.watch.gate.lock().await);
        Ok(Box::new(Watched { inner: self.inner.begin().await?, watch: self.watch.clone() }))
    }

    async fn head(&self, stream: &StreamKey) -> Result<u64> {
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

    async fn close(&self) {
        self.inner.close().await;
    }
}

#[async_trait]
impl Transaction for Watched<Box<dyn Transaction>> {
    async fn lock(&mut self, stream: &StreamKey) -> Result<u64> {
        self.inner.lock(stream).await
    }

    async fn receipts(&mut self, stream: &StreamKey, commands: &[&CommandId]) -> Result<Vec<Receipt>> {
        self.inner.receipts(stream, commands).await
    }

    async fn append(&mut self, stream: &StreamKey, events: &[NewEvent], receipts: &[Receipt]) -> Result<()> {
        self.inner.append(stream, events, receipts).await
    }

    async fn commit(self: Box<Self>) -> Result<()> {
        if self.watch.disk_is_full.load(SeqCst) {
            return Err("the disk is full".into());
        }
        self.inner.commit().await?;
        self.watch.commits.fetch_add(1, SeqCst);
        if self.watch.answers_are_lost.load(SeqCst) { Err("the connection broke".into()) } else { Ok(()) }
    }
}
