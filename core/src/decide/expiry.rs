//! Ends leases. Time passes for a projection only through the events made here.

use std::collections::BTreeSet;

use super::Draft;
use crate::{ChangeState, Event, Holder, WithdrawalCause, limits};

impl Draft<'_> {
    pub(super) fn expire(&mut self) {
        let (state, now) = (self.state, self.now);

        for (id, session) in state.sessions.iter() {
            if now.since(session.last_seen) >= limits::SESSION_LEASE {
                self.emit(Event::SessionEnded { session: id.clone(), lapsed: true });
            }
        }

        let lease = |holder: &Holder| holder.clone_id().map_or(limits::PUSHED_LEASE, |_| limits::CLONE_LEASE);
        let silent = state.holders.iter().filter(|(holder, it)| now.since(it.last_seen) >= lease(holder));
        // A holder with only settled changes fences nobody, and keeping it stops them coming back.
        let silent = silent.filter(|(_, it)| !it.holds.is_empty() || now.since(it.last_seen) >= limits::LANDED_LIFE);
        let (lapsed, held): (BTreeSet<_>, Vec<_>) = silent.map(|(holder, it)| (holder, &it.holds)).unzip();
        let keys: BTreeSet<_> = held.into_iter().flatten().collect();
        for tracked in keys.into_iter().filter_map(|key| state.proposed(key)) {
            self.let_go(tracked, |holder| lapsed.contains(holder), WithdrawalCause::Lapsed);
        }
        for holder in lapsed {
            self.emit(Event::HolderReleased { holder: holder.clone() });
        }

        let aged = state.changes.values().filter(|tracked| match tracked.state {
            ChangeState::Proposed { .. } => false,
            ChangeState::Landed { .. } => now.since(tracked.state_at) >= limits::LANDED_LIFE,
            ChangeState::Withdrawn { .. } => now.since(tracked.state_at) >= limits::WITHDRAWN_LIFE,
        });
        let ids: Vec<_> = aged.map(|tracked| tracked.id.clone()).collect();
        if !ids.is_empty() {
            self.emit(Event::ChangesForgotten { ids });
        }

        for (clone, _) in state.pauses.iter().filter(|(_, pause)| pause.until <= now) {
            self.emit(Event::FenceResumed { clone: clone.clone() });
        }
    }
}
