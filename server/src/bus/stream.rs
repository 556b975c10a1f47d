//! One stream in memory: its projection and its latest events, all committed.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use datum_core::api::Head;
use datum_core::{Projection, StreamKey, Workspace};
use futures_util::{Stream, stream};
use tokio::sync::{OnceCell, watch};

use super::BusError;
use super::commit::Queue;
use super::replay::{Projected, Source};
use crate::storage::{Lock, Snapshot, Storage, StoredEvent};

const BUILD: &str = env!("CARGO_PKG_VERSION");
/// Followers that are further behind than this read from the log.
const RECENT_BYTES: usize = 64 << 10;

pub struct HotStream<P: Projection = Workspace> {
    pub key: StreamKey,
    pub(super) storage: Arc<dyn Storage>,
    pub(super) loaded: OnceCell<()>,
    pub(super) hot: watch::Sender<Hot<P>>,
    pub(super) queue: Mutex<Queue<P>>,
    snapshot_seq: AtomicU64,
    used: AtomicBool,
}

#[derive(Default)]
pub(super) struct Hot<P> {
    pub current: Projected<P>,
    /// Why it is no longer served. It never resumes: the bus loads a successor.
    pub ended: Option<BusError>,
    /// Consecutive, and ending with the last event of `current`.
    recent: VecDeque<StoredEvent>,
    recent_bytes: usize,
}

impl<P: Projection> Hot<P> {
    pub fn seq(&self) -> u64 {
        self.current.state.seq()
    }

    /// Every event after `seq`, if all are still in memory.
    pub fn events_after(&self, seq: u64) -> Option<Vec<StoredEvent>> {
        let missed = usize::try_from(self.seq().saturating_sub(seq)).ok()?;
        Some(self.recent.range(self.recent.len().checked_sub(missed)?..).cloned().collect())
    }

    /// `events` are the last of `next`.
    fn advance(&mut self, next: Projected<P>, events: impl IntoIterator<Item = StoredEvent>) {
        let known = self.seq();
        let mut events = events.into_iter().skip_while(|event| event.seq <= known).peekable();
        if events.peek().is_none_or(|first| first.seq != known + 1) {
            self.recent.clear();
            self.recent_bytes = 0;
        }
        self.current = next;
        events.for_each(|event| self.remember(event));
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

impl<P: Projection> HotStream<P> {
    pub(super) fn new(key: StreamKey, storage: Arc<dyn Storage>) -> Self {
        let (loaded, hot, queue, snapshot_seq, used) = Default::default();
        Self { key, storage, loaded, hot, queue, snapshot_seq, used }
    }

    pub fn state(&self) -> Arc<P> {
        self.hot.borrow().current.state.clone()
    }

    /// Fails once the stream has ended, and its state is not to be trusted.
    pub fn check(&self) -> Result<(), BusError> {
        self.hot.borrow().ended.clone().map_or(Ok(()), Err)
    }

    /// The state now, and then the latest after each commit. It ends when the stream does.
    pub fn watch(self: Arc<Self>) -> impl Stream<Item = Arc<P>> + Send + 'static {
        let mut commits = self.hot.subscribe();
        commits.mark_changed();
        stream::unfold((self, commits), |(stream, mut commits)| async {
            commits.changed().await.ok()?;
            stream.check().ok()?;
            Some((stream.state(), (stream, commits)))
        })
    }

    /// Takes in whatever another process has committed, and returns the last sequence number.
    pub async fn refresh(&self) -> Result<u64, BusError> {
        loop {
            let known = self.projected();
            let head = self.storage.head(&self.key).await?;
            if self.catch_up(known, &head, Source::Log(&*self.storage)).await?.is_some() {
                return Ok(head.seq);
            }
        }
    }

    pub(super) async fn load(&self) -> Result<(), BusError> {
        let snapshot = self.storage.snapshot(&self.key).await?.filter(|snapshot| snapshot.build == BUILD);
        let head = self.storage.head(&self.key).await?;
        if let Some(Snapshot { stamp, json, .. }) = snapshot
            && let Ok(state) = serde_json::from_str::<Arc<P>>(&json)
        {
            let snapshot_seq = state.seq();
            let mut resumed = Projected { state, stamp, rebuilds: 0 };
            if let Ok(events) = resumed.replay(&self.key, &head, Source::Log(&*self.storage)).await {
                self.snapshot_seq.store(snapshot_seq, Relaxed);
                self.publish(resumed, events);
                return Ok(());
            }
        }
        self.catch_up(Projected::default(), &head, Source::Log(&*self.storage)).await.map(drop)
    }

    pub(super) async fn rebuild(&self) -> Result<Head, BusError> {
        let mut fresh = Projected::<P>::default();
        let head = self.storage.head(&self.key).await?;
        fresh.replay(&self.key, &head, Source::Log(&*self.storage)).await?;

        // Writers wait only for what they added during the replay.
        let mut lock = self.storage.lock(&self.key).await?;
        self.catch_up_under(&mut *lock).await?;
        let head = lock.head().clone();
        fresh.replay(&self.key, &head, Source::Locked(&mut *lock)).await?;
        self.hot.send_modify(|hot| hot.current = Projected { rebuilds: hot.current.rebuilds + 1, ..fresh.clone() });
        drop(lock);

        self.save_snapshot(&fresh).await?;
        Ok(head)
    }

    /// Replays the log onto `state` up to `head`, which was read after `state` was, and shows the result.
    /// `None` if a rebuild came in between.
    pub(super) async fn catch_up(
        &self,
        mut state: Projected<P>,
        head: &Head,
        source: Source<'_>,
    ) -> Result<Option<Projected<P>>, BusError> {
        self.check()?;
        match state.replay(&self.key, head, source).await {
            Ok(events) => Ok(self.publish(state.clone(), events).then_some(state)),
            Err(error @ BusError::Storage(_)) => Err(error),
            Err(error) => {
                tracing::warn!(stream = %self.key, "{error}");
                self.end(error.clone());
                Err(error)
            }
        }
    }

    pub(super) async fn catch_up_under(&self, lock: &mut dyn Lock) -> Result<Projected<P>, BusError> {
        let head = lock.head().clone();
        loop {
            if let Some(state) = self.catch_up(self.projected(), &head, Source::Locked(lock)).await? {
                return Ok(state);
            }
        }
    }

    /// Shows a committed state, whose last events are `events`, unless a later one is shown already.
    /// False if it is news but descends from a state that a rebuild has replaced.
    pub(super) fn publish(&self, next: Projected<P>, events: impl IntoIterator<Item = StoredEvent>) -> bool {
        let mut is_outdated = false;
        self.hot.send_if_modified(|hot| {
            let is_news = next.state.seq() > hot.seq() && hot.ended.is_none();
            is_outdated = is_news && next.rebuilds != hot.current.rebuilds;
            (is_news && !is_outdated).then(|| hot.advance(next, events)).is_some()
        });
        !is_outdated
    }

    /// False if it failed. That costs only a longer replay, so the cause is logged and not returned.
    pub(super) async fn snapshot_if_behind_by(&self, events: u64) -> bool {
        let current = self.projected();
        if current.state.seq().saturating_sub(self.snapshot_seq.load(Relaxed)) < events.max(1) || self.check().is_err()
        {
            return true;
        }
        let saved = self.save_snapshot(&current).await;
        saved.inspect_err(|error| tracing::warn!(stream = %self.key, %error, "cannot save a snapshot")).is_ok()
    }

    async fn save_snapshot(&self, Projected { state, stamp, .. }: &Projected<P>) -> crate::storage::Result<()> {
        let snapshot = Snapshot { build: BUILD.to_owned(), stamp: stamp.clone(), json: serde_json::to_string(state)? };
        self.storage.save_snapshot(&self.key, &snapshot).await?;
        self.snapshot_seq.store(state.seq(), Relaxed);
        Ok(())
    }

    pub(super) fn projected(&self) -> Projected<P> {
        self.hot.borrow().current.clone()
    }

    pub(super) fn has_events(&self) -> bool {
        let hot = self.hot.borrow();
        hot.seq() > 0 && hot.ended.is_none()
    }

    pub(super) fn mark_used(&self) {
        self.used.store(true, Relaxed);
    }

    /// Whether anyone has asked for the stream since the last call.
    pub(super) fn take_used(&self) -> bool {
        self.used.swap(false, Relaxed)
    }

    pub(super) fn end(&self, why: BusError) {
        self.hot.send_modify(|hot| hot.ended = Some(why));
    }
}
