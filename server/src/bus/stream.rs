//! One stream in memory: its projection and its latest events, all committed.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use datum_core::api::EventQuery;
use datum_core::{Envelope, Event, FORMAT, StreamKey, Workspace};
use tokio::sync::{OnceCell, watch};

use super::BusError;
use crate::storage::{Snapshot, Storage, StoredEvent};

const BUILD: &str = env!("CARGO_PKG_VERSION");
/// Followers that are further behind than this read from the log.
const RECENT_BYTES: usize = 64 << 10;

pub struct HotStream {
    pub key: StreamKey,
    pub(super) storage: Arc<dyn Storage>,
    pub(super) loaded: OnceCell<()>,
    pub(super) hot: watch::Sender<Hot>,
    snapshot_seq: AtomicU64,
    used: AtomicBool,
}

#[derive(Default)]
pub(super) struct Hot {
    pub state: Arc<Workspace>,
    pub halted: Option<BusError>,
    /// Consecutive, and ending at `state.seq`.
    recent: VecDeque<StoredEvent>,
    recent_bytes: usize,
}

impl Hot {
    /// Every event after `seq`, if all are still in memory.
    pub fn events_after(&self, seq: u64) -> Option<Vec<StoredEvent>> {
        let missed = usize::try_from(self.state.seq.saturating_sub(seq)).ok()?;
        Some(self.recent.range(self.recent.len().checked_sub(missed)?..).cloned().collect())
    }

    fn remember(&mut self, event: StoredEvent) {
        self.recent_bytes += event.json.len();
        self.recent.push_back(event);
        while self.recent_bytes > RECENT_BYTES
            && let Some(oldest) = self.recent.pop_front()
        {
            self.recent_bytes -= oldest.json.len();
        }
    }
}

impl HotStream {
    pub(super) fn new(key: StreamKey, storage: Arc<dyn Storage>) -> Self {
        let hot = watch::Sender::default();
        Self { key, storage, loaded: OnceCell::new(), hot, snapshot_seq: 0.into(), used: false.into() }
    }

    pub fn state(&self) -> Arc<Workspace> {
        self.hot.borrow().state.clone()
    }

    /// Takes in whatever another process has committed, and returns the head.
    pub async fn refresh(&self) -> Result<u64, BusError> {
        let state = self.state();
        let head = self.storage.head(&self.key).await?;
        Ok(self.catch_up(state, head).await?.seq)
    }

    pub(super) async fn load(&self) -> Result<(), BusError> {
        let snapshot = self.storage.snapshot(&self.key).await?;
        let head = self.storage.head(&self.key).await?;
        let state = snapshot
            .filter(|snapshot| snapshot.build == BUILD)
            .and_then(|snapshot| serde_json::from_str::<Workspace>(&snapshot.json).ok())
            .filter(|state| state.seq <= head)
            .unwrap_or_default();
        self.snapshot_seq.store(state.seq, Relaxed);
        let state = self.catch_up(Arc::new(state), head).await?;
        self.publish(state, Vec::new());
        Ok(())
    }

    /// Replays the log onto `state` up to `head`, which was read after `state` was.
    pub(super) async fn catch_up(&self, mut state: Arc<Workspace>, head: u64) -> Result<Arc<Workspace>, BusError> {
        self.check()?;
        if state.seq == head {
            return Ok(state);
        }
        if state.seq > head {
            return Err(self.halt(format!("its log went back from event {} to {head}. Restart the bus", state.seq)));
        }
        while state.seq < head {
            let query = EventQuery { before: Some(head + 1), ..EventQuery::following(state.seq) };
            let page = self.storage.read(&self.key, &query).await?;
            let state = Arc::make_mut(&mut state);
            if page.events.is_empty() {
                return Err(self.halt(format!("event {} is missing from the log", state.seq + 1)));
            }
            for stored in &page.events {
                state.apply(&decode(stored, state.seq + 1).map_err(|why| self.halt(why))?);
            }
        }
        self.publish(state.clone(), Vec::new());
        Ok(state)
    }

    /// Shows a committed `state`, whose last events are `events`, unless a later one is shown already.
    pub(super) fn publish(&self, state: Arc<Workspace>, events: Vec<StoredEvent>) {
        self.hot.send_if_modified(|hot| {
            if state.seq <= hot.state.seq {
                return false;
            }
            if events.first().is_none_or(|first| first.seq != hot.state.seq + 1) {
                hot.recent.clear();
                hot.recent_bytes = 0;
            }
            hot.state = state;
            events.into_iter().for_each(|event| hot.remember(event));
            true
        });
    }

    /// A failure costs only a longer replay, so it is logged and not returned.
    pub(super) async fn snapshot_if_behind_by(&self, events: u64) {
        let state = self.state();
        if state.seq.saturating_sub(self.snapshot_seq.load(Relaxed)) < events.max(1) {
            return;
        }
        let save = async {
            let snapshot = Snapshot { build: BUILD.to_owned(), json: serde_json::to_string(&state)? };
            self.storage.save_snapshot(&self.key, &snapshot).await
        };
        match save.await {
            Ok(()) => self.snapshot_seq.store(state.seq, Relaxed),
            Err(error) => tracing::warn!(stream = %self.key, %error, "cannot save a snapshot"),
        }
    }

    pub(super) fn check(&self) -> Result<(), BusError> {
        self.hot.borrow().halted.clone().map_or(Ok(()), Err)
    }

    pub(super) fn mark_used(&self) {
        self.used.store(true, Relaxed);
    }

    /// Whether anyone has asked for the stream since the last call.
    pub(super) fn take_used(&self) -> bool {
        self.used.swap(false, Relaxed)
    }

    fn halt(&self, why: String) -> BusError {
        let error = BusError::Halted(format!("this bus cannot serve {}: {why}", self.key));
        tracing::error!("{error}");
        self.hot.send_modify(|hot| hot.halted = Some(error.clone()));
        error
    }
}

fn decode(stored: &StoredEvent, seq: u64) -> Result<Envelope, String> {
    if stored.seq != seq {
        return Err(format!("event {seq} is missing from the log"));
    }
    match serde_json::from_str::<Envelope>(&stored.json) {
        Ok(envelope) if envelope.format > FORMAT || envelope.event == Event::Unknown => {
            Err(format!("event {seq} was written by a later release. Upgrade datum"))
        }
        Ok(envelope) if envelope.seq != seq => Err(format!("event {seq} is numbered {}", envelope.seq)),
        Ok(envelope) => Ok(envelope),
        Err(error) => Err(format!("event {seq} is damaged or was written by a later release ({error})")),
    }
}
