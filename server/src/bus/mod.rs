//! Keeps streams in memory while they are in use, and runs commands against them.

mod commit;
mod follow;
mod keeper;
mod stream;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use datum_core::api::Receipt;
use datum_core::{StreamKey, Timestamp};
use tokio_util::sync::CancellationToken;

use crate::storage::{Storage, StorageError};
use commit::Committer;
pub use commit::Order;
pub use follow::Message;
pub use stream::HotStream;

#[derive(Debug, Clone, Copy)]
pub struct Tuning {
    /// A stream that nobody follows leaves memory after one to two such periods without a request.
    pub idle: Duration,
    /// Events between snapshots, and so about the most that a load replays.
    pub snapshot_every: u64,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { idle: Duration::from_secs(300), snapshot_every: 1000 }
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
}

impl From<StorageError> for BusError {
    fn from(error: StorageError) -> Self {
        Self::Storage(error.into())
    }
}

pub struct Bus {
    pub storage: Arc<dyn Storage>,
    pub stopping: CancellationToken,
    tuning: Tuning,
    committer: Committer,
    streams: Mutex<HashMap<StreamKey, Arc<HotStream>>>,
}

impl Bus {
    pub fn start(storage: Arc<dyn Storage>, tuning: Tuning) -> Arc<Self> {
        let committer = Committer::start(storage.clone());
        Arc::new(Self { storage, stopping: CancellationToken::new(), tuning, committer, streams: Mutex::default() })
    }

    /// The stream, loaded. It stays in memory for as long as it is held.
    pub async fn stream(self: &Arc<Self>, key: &StreamKey) -> Result<Arc<HotStream>, BusError> {
        let stream = Arc::clone(self.streams().entry(key.clone()).or_insert_with(|| {
            let stream = Arc::new(HotStream::new(key.clone(), self.storage.clone()));
            tokio::spawn(keeper::keep(self.clone(), stream.clone()));
            stream
        }));
        stream.mark_used();
        stream.check()?;
        let load = || async {
            stream.load().await?;
            // Leases ran out while nobody looked, and the first reader should not see them.
            keeper::expire_if_due(self, &stream).await;
            Ok::<_, BusError>(())
        };
        stream.loaded.get_or_try_init(load).await?;
        Ok(stream)
    }

    /// Runs `orders` one after another, and returns once they are committed.
    pub async fn submit(&self, stream: Arc<HotStream>, orders: Vec<Order>) -> Result<Vec<Receipt>, BusError> {
        self.committer.submit(stream, orders).await
    }

    pub async fn check_writable(&self) -> Result<(), BusError> {
        Ok(self.storage.begin().await?.commit().await?)
    }

    pub async fn close(&self) {
        let streams: Vec<_> = self.streams().values().cloned().collect();
        for stream in streams {
            stream.snapshot_if_behind_by(1).await;
        }
        self.storage.close().await;
    }

    /// Called by the stream's keeper. Under the lock, nobody can take a new hold on the stream.
    fn evict_if_unheld(&self, stream: &Arc<HotStream>) -> bool {
        const MAP_AND_KEEPER: usize = 2;
        let mut streams = self.streams();
        Arc::strong_count(stream) == MAP_AND_KEEPER && streams.remove(&stream.key).is_some()
    }

    fn streams(&self) -> MutexGuard<'_, HashMap<StreamKey, Arc<HotStream>>> {
        self.streams.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn now() -> Timestamp {
    SystemTime::now().into()
}
