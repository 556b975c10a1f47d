//! Brings a projection up to the end of its stream, or finds that the log no longer leads to it.

use std::sync::Arc;

use datum_core::api::{EventPage, EventQuery, Head};
use datum_core::{Envelope, FORMAT, Projection, Stamp, StreamKey};

use super::BusError;
use crate::storage::{Lock, Storage, StorageError, StoredEvent};

#[derive(Clone, Default)]
pub(super) struct Projected<P> {
    pub state: Arc<P>,
    pub stamp: Stamp,
    /// Rebuilds so far. What was derived from the state before one must not replace its result.
    pub rebuilds: u32,
}

pub(super) enum Source<'a> {
    Log(&'a dyn Storage),
    Locked(&'a mut dyn Lock),
}

impl Source<'_> {
    async fn read(&mut self, stream: &StreamKey, query: &EventQuery) -> Result<EventPage<StoredEvent>, StorageError> {
        match self {
            Self::Log(storage) => storage.read(stream, query).await,
            Self::Locked(lock) => lock.read(query).await,
        }
    }
}

impl<P: Projection> Projected<P> {
    pub fn head(&self) -> Head {
        Head { seq: self.state.seq(), stamp: self.stamp.clone() }
    }

    /// Applies the events up to `head`, which was read after this state was. Returns the last page of them.
    pub async fn replay(
        &mut self,
        stream: &StreamKey,
        head: &Head,
        mut source: Source<'_>,
    ) -> Result<Vec<StoredEvent>, BusError> {
        let halted = |why: String| BusError::Halted(format!("this bus cannot serve {stream}: {why}"));
        let mut applied = Vec::new();
        while self.state.seq() < head.seq {
            // Each page starts with the last event applied, which shows that it continues the same history.
            let last = self.state.seq();
            let query = EventQuery { before: Some(head.seq + 1), ..EventQuery::following(last.saturating_sub(1)) };
            applied = source.read(stream, &query).await?.events;
            if last > 0 {
                let known = applied.first().and_then(|first| decode::<P>(first, last).ok());
                if known.is_none_or(|known| known.stamp() != self.stamp) {
                    return Err(BusError::Gone);
                }
                applied.remove(0);
            }
            if applied.is_empty() {
                applied = source.read(stream, &EventQuery { after: Some(last), ..query }).await?.events;
            }
            if applied.is_empty() {
                return Err(halted(format!("event {} is missing from the log", last + 1)));
            }
            let state = Arc::make_mut(&mut self.state);
            for stored in &applied {
                let envelope = decode::<P>(stored, state.seq() + 1).map_err(halted)?;
                state.apply(&envelope);
                self.stamp = envelope.stamp();
            }
        }
        if self.head() == *head { Ok(applied) } else { Err(BusError::Gone) }
    }
}

fn decode<P: Projection>(stored: &StoredEvent, seq: u64) -> Result<Envelope<P::Event>, String> {
    if stored.seq != seq {
        return Err(format!("event {seq} is missing from the log"));
    }
    match serde_json::from_str::<Envelope<P::Event>>(&stored.json) {
        Ok(envelope) if envelope.format > FORMAT || P::is_unknown(&envelope.event) => {
            Err(format!("event {seq} was written by a later release. Upgrade datum"))
        }
        Ok(envelope) if envelope.seq != seq => Err(format!("event {seq} is numbered {}", envelope.seq)),
        Ok(envelope) => Ok(envelope),
        Err(error) => Err(format!("event {seq} is damaged or was written by a later release ({error})")),
    }
}
