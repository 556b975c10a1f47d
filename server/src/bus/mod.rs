//! Keeps streams in memory while they are in use, and runs commands against them.

mod commit;
mod follow;
mod keeper;
mod order;
mod peers;
mod replay;
mod stream;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use datum_core::api::{Head, Receipt};
use datum_core::{Projection, StreamKey, Workspace};
use tokio_util::sync::CancellationToken;

use crate::now;
use crate::storage::{Storage, StorageError};
use commit::Committer;
pub use follow::Message;
pub use order::Order;
pub use stream::HotStream;

#[derive(Debug, Clone, Copy)]
pub struct Tuning {
    /// A stream that nobody follows leaves memory after one to two such periods without a request.
    pub idle: Duration,
    /// Events between snapshots, and so about the most that a load replays.
    pub snapshot_every: u64,
    /// How often to look for what other processes have committed. Without it, an idle bus never wakes.
    pub poll: Option<Duration>,
    /// Requests that may wait for a commit. One stream may have a quarter of them.
    pub queue: usize,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { idle: Duration::from_secs(300), snapshot_every: 1000, poll: None, queue: 4096 }
    }
}

impl Tuning {
    /// For a log that other processes write too.
    pub fn team() -> Self {
        Self { poll: Some(Duration::from_millis(200)), ..Self::default() }
    }
}

#[derive(Debug, Clone, thiserror::Error)]
pub enum BusError {
    /// The cause is for the operator, not for clients.
    #[error("the log is unavailable: {0}")]
    Storage(Arc<dyn std::error::Error + Send + Sync>),
    /// This build cannot project the stream, so any decision that it made could be wrong.
    #[error("{0}")]
    Halted(String),
    /// Nothing was appended.
    #[error("too many commands are waiting for the log")]
    Overloaded,
    /// The log no longer has what was in memory. Asking the bus for the stream again loads it afresh.
    #[error("the stream was erased or restored")]
    Gone,
}

impl From<StorageError> for BusError {
    fn from(error: StorageError) -> Self {
        Self::Storage(error.into())
    }
}

pub struct Bus<P: Projection = Workspace> {
    pub storage: Arc<dyn Storage>,
    pub stopping: CancellationToken,
    tuning: Tuning,
    committer: Committer<P>,
    streams: Mutex<HashMap<StreamKey, Arc<HotStream<P>>>>,
    /// However many ask whether the log is writable, they take one connection.
    probing: tokio::sync::Mutex<()>,
}

impl<P: Projection> Bus<P> {
    /// Its tasks run until `stopping` is cancelled.
    pub fn start(storage: Arc<dyn Storage>, tuning: Tuning) -> Arc<Self> {
        let committer = Committer::start(storage.clone(), tuning.queue);
        let (stopping, streams, probing) = Default::default();
        let bus = Arc::new(Self { storage, stopping, tuning, committer, streams, probing });
        tokio::spawn(peers::keep_up(bus.clone()));
        bus
    }

    /// The stream, loaded. It stays in memory for as long as it is held.
    pub async fn stream(self: &Arc<Self>, key: &StreamKey) -> Result<Arc<HotStream<P>>, BusError> {
        let stream = self.hold(key);
        stream.mark_used();
        stream.check()?;
        if !stream.loaded.initialized() {
            let load = || async {
                stream.load().await?;
                // Leases ran out while nobody looked, and the first reader should not see them.
                keeper::expire_if_due(self, &stream).await;
                Ok::<_, BusError>(())
            };
            // Boxed, or every request's future would be as large as a load's.
            Box::pin(stream.loaded.get_or_try_init(load)).await?;
        }
        Ok(stream)
    }

    /// `None` if the stream has no event, and then nothing is kept in memory for it.
    pub async fn stream_if_exists(self: &Arc<Self>, key: &StreamKey) -> Result<Option<Arc<HotStream<P>>>, BusError> {
        let is_known = self.streams().get(key).is_some_and(|stream| stream.has_events());
        if !is_known && self.storage.head(key).await?.seq == 0 {
            return Ok(None);
        }
        let stream = self.stream(key).await?;
        if !stream.has_events() {
            Box::pin(stream.refresh()).await?;
        }
        Ok(Some(stream))
    }

    /// As [`Bus::stream_if_exists`], with all that any node has committed, erased or restored.
    pub async fn fresh_stream(self: &Arc<Self>, key: &StreamKey) -> Result<Option<Arc<HotStream<P>>>, BusError> {
        let Some(stream) = self.stream_if_exists(key).await? else { return Ok(None) };
        match stream.refresh().await {
            Err(BusError::Gone) => self.stream_if_exists(key).await,
            refreshed => refreshed.map(|_| Some(stream)),
        }
    }

    /// Runs `orders` one after another, and returns once they are committed.
    pub async fn submit(&self, stream: Arc<HotStream<P>>, orders: Vec<Order<P>>) -> Result<Vec<Receipt>, BusError> {
        self.committer.submit(stream, orders).await
    }

    /// Replays the stream from its first event, and makes the result this node's state and the snapshot.
    pub async fn rebuild(self: &Arc<Self>, key: &StreamKey) -> Result<Head, BusError> {
        self.stream(key).await?.rebuild().await
    }

    /// Erases a workspace or, given an organisation's stream, the organisation with all its workspaces.
    pub async fn erase(&self, key: &StreamKey) -> Result<(), BusError> {
        self.storage.erase(key).await?;
        self.forget(key);
        Ok(())
    }

    /// Ends the streams that an erasure of `key` took. Other buses would otherwise notice at their next poll.
    pub fn forget(&self, key: &StreamKey) {
        let was_taken = |other: &StreamKey| other == key || (key.workspace.is_none() && other.org == key.org);
        for (_, stream) in self.streams().extract_if(|other, _| was_taken(other)) {
            stream.end(BusError::Gone);
        }
    }

    pub async fn check_writable(&self) -> Result<(), BusError> {
        let _turn = self.probing.lock().await;
        Ok(self.storage.check_writable().await?)
    }

    /// Saves the snapshots that are behind. Another bus on the same storage does this before one closes it.
    pub async fn save_snapshots(&self) {
        let streams: Vec<_> = self.streams().values().cloned().collect();
        for stream in streams {
            if !stream.snapshot_if_behind_by(1).await {
                break;
            }
        }
    }

    pub async fn close(&self) {
        self.stopping.cancel();
        self.save_snapshots().await;
        self.storage.close().await;
    }

    fn hold(self: &Arc<Self>, key: &StreamKey) -> Arc<HotStream<P>> {
        let mut streams = self.streams();
        if let Some(stream) = streams.get(key).filter(|stream| !matches!(stream.check(), Err(BusError::Gone))) {
            return stream.clone();
        }
        let stream = Arc::new(HotStream::new(key.clone(), self.storage.clone()));
        tokio::spawn(keeper::keep(self.clone(), stream.clone()));
        streams.insert(key.clone(), stream.clone());
        stream
    }

    /// Called by the stream's keeper. Under the lock, nobody can take a new hold on the stream.
    fn evict_if_unheld_or_ended(&self, stream: &Arc<HotStream<P>>) -> bool {
        const MAP_AND_KEEPER: usize = 2;
        let mut streams = self.streams();
        let may_go = Arc::strong_count(stream) == MAP_AND_KEEPER || stream.check().is_err();
        let is_listed = streams.get(&stream.key).is_some_and(|listed| Arc::ptr_eq(listed, stream));
        may_go && is_listed && streams.remove(&stream.key).is_some()
    }

    fn streams(&self) -> MutexGuard<'_, HashMap<StreamKey, Arc<HotStream<P>>>> {
        self.streams.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
