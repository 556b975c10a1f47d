//! What the bus needs from a database. A backend stores events without understanding them.

mod sqlite;

use std::sync::Arc;

use async_trait::async_trait;
use datum_core::api::{EventPage, EventQuery, Receipt};
use datum_core::{CommandId, ContractId, LogId, StreamKey};

pub use sqlite::Sqlite;

pub type StorageError = Box<dyn std::error::Error + Send + Sync>;
pub type Result<T> = std::result::Result<T, StorageError>;

/// A page ends with the event that takes it past this size.
pub const PAGE_BYTES: usize = 4 << 20;

#[async_trait]
pub trait Storage: Send + Sync {
    fn log_id(&self) -> &LogId;

    async fn begin(&self) -> Result<Box<dyn Transaction>>;

    /// The last committed sequence number. Zero for a stream that was never written.
    async fn head(&self, stream: &StreamKey) -> Result<u64>;

    /// Committed events only. Must not wait for an open transaction.
    async fn read(&self, stream: &StreamKey, query: &EventQuery) -> Result<EventPage<StoredEvent>>;

    async fn snapshot(&self, stream: &StreamKey) -> Result<Option<Snapshot>>;

    /// Replaces the stream's snapshot.
    async fn save_snapshot(&self, stream: &StreamKey, snapshot: &Snapshot) -> Result<()>;

    /// Waits for work in progress. Later calls fail.
    async fn close(&self);
}

/// Dropped without a commit, it leaves no trace.
#[async_trait]
pub trait Transaction: Send {
    /// Creates the stream if need be, keeps other writers from it and returns its head.
    /// It comes before any other use of the stream, and streams are locked in key order.
    async fn lock(&mut self, stream: &StreamKey) -> Result<u64>;

    /// The receipts of those of `commands` that the stream has already answered.
    async fn receipts(&mut self, stream: &StreamKey, commands: &[&CommandId]) -> Result<Vec<Receipt>>;

    /// Fails unless `events`, which are consecutive, start right after the head.
    async fn append(&mut self, stream: &StreamKey, events: &[NewEvent], receipts: &[Receipt]) -> Result<()>;

    /// Returns once all of it would survive a power cut. After an error, it may or may not be stored.
    async fn commit(self: Box<Self>) -> Result<()>;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StoredEvent {
    pub seq: u64,
    /// The envelope, exactly as it was written.
    pub json: Arc<str>,
}

/// An event with what queries find it by.
#[derive(Debug, Clone)]
pub struct NewEvent {
    pub kind: &'static str,
    pub contract: Option<ContractId>,
    pub stored: StoredEvent,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Snapshot {
    /// The release that made it. Another may project the same events differently.
    pub build: String,
    pub json: String,
}
