//! The bus's state, and the reports that it does not reflect yet.
//!
//! A report leaves the overlay in the same step in which the confirmed state gains it, so the view
//! holds it exactly once throughout.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::sync::Arc;

use datum_core::api::{BATCH, Submission};
use datum_core::{Caller, CommandId, LogId, Timestamp, Workspace};

use super::outbox::{Entry, Report, Ticket};

/// A batch stays under this, unless one report alone is larger.
const BATCH_BYTES: usize = 512 << 10;

#[derive(Default)]
pub(super) struct Mirror {
    /// The log that `confirmed` can be resumed from.
    pub log: Option<LogId>,
    /// The last report that `confirmed` reflects.
    pub settled: Option<(Ticket, CommandId)>,
    /// The latest event that the bus has spoken of on this connection.
    pub known_head: u64,
    /// Grows whenever there is something new to save.
    pub revision: u64,
    confirmed: Workspace,
    view: Arc<Workspace>,
    pending: VecDeque<Pending>,
    answered: Ticket,
    /// The latest refusals, each with its cause.
    refused: BTreeMap<Ticket, String>,
}

struct Pending {
    entry: Entry,
    /// From its receipt on this connection: the state at this sequence number reflects it.
    reflected_at: Option<u64>,
}

/// What the bus made of one report.
pub(super) struct Answer {
    pub ticket: Ticket,
    pub seq: u64,
    pub refusal: Option<String>,
}

impl Mirror {
    /// `settled` is the last report that `confirmed` reflects. If the outbox lacks it, it was cut off.
    pub fn restore(log: Option<LogId>, confirmed: Workspace, settled: Option<CommandId>, outbox: Vec<Entry>) -> Self {
        let pending = outbox.into_iter().map(|entry| Pending { entry, reflected_at: None }).collect();
        let mut mirror = Self { log, pending, ..Self::default() };
        mirror.confirm(confirmed, &settled.into_iter().collect());
        mirror.forget_receipts();
        Self { revision: 0, ..mirror }
    }

    pub fn confirmed(&self) -> &Workspace {
        &self.confirmed
    }

    pub fn view(&self) -> &Arc<Workspace> {
        &self.view
    }

    pub fn push(&mut self, entry: Entry) {
        overlay(Arc::make_mut(&mut self.view), &entry.report);
        self.pending.push_back(Pending { entry, reflected_at: None });
    }

    /// Takes a later state of the bus, which is known to reflect the commands `seen`.
    pub fn confirm(&mut self, state: Workspace, seen: &HashSet<CommandId>) {
        self.confirmed = state;
        self.revision += 1;
        // Reports arrive in order, so one that was seen vouches for all before it.
        let last_seen = self.pending.iter().rposition(|it| seen.contains(&it.entry.report.submission.id));
        self.settle_first(last_seen.map_or(0, |index| index + 1));
        self.settle_receipts();
        self.rebuild_view();
    }

    pub fn record(&mut self, answers: impl IntoIterator<Item = Answer>) {
        for Answer { ticket, seq, refusal } in answers {
            self.answered = self.answered.max(ticket);
            self.known_head = self.known_head.max(seq);
            self.refused.extend(refusal.map(|cause| (ticket, cause)));
            if self.refused.len() > 2 * BATCH {
                self.refused.pop_first();
            }
            if let Ok(index) = self.pending.binary_search_by_key(&ticket, |it| it.entry.ticket) {
                self.pending[index].reflected_at = Some(seq);
            }
        }
    }

    /// Drops the reports that caused no event, or whose events came before their receipts.
    pub fn settle(&mut self) {
        if self.settle_receipts() {
            self.rebuild_view();
        }
    }

    /// The next connection may be to another log. So all that is pending is sent again, which is harmless.
    pub fn forget_receipts(&mut self) {
        self.known_head = 0;
        self.pending.iter_mut().for_each(|it| it.reflected_at = None);
        self.answered = self.answered.max(self.last_settled());
    }

    /// The next reports to send, none later than `through`.
    pub fn batch(&self, through: Ticket) -> (Vec<Ticket>, Vec<Submission>) {
        let unsent = self.pending.iter().skip_while(|it| it.reflected_at.is_some()).map(|it| &it.entry);
        let mut bytes = 0;
        let fitting = unsent.take(BATCH).take_while(|entry| {
            let is_first = bytes == 0;
            bytes += entry.bytes;
            entry.ticket <= through && (is_first || bytes <= BATCH_BYTES)
        });
        fitting.map(|entry| (entry.ticket, entry.report.submission.clone())).unzip()
    }

    pub fn last_ticket(&self) -> Ticket {
        self.pending.back().map_or(self.last_settled(), |it| it.entry.ticket)
    }

    pub fn is_answered(&self, ticket: Ticket) -> bool {
        ticket <= self.answered
    }

    /// `None` until the bus has answered.
    pub fn was_accepted(&self, ticket: Ticket) -> Option<bool> {
        self.is_answered(ticket).then(|| !self.refused.contains_key(&ticket))
    }

    pub fn refusal(&self, ticket: Ticket) -> Option<String> {
        self.refused.get(&ticket).cloned()
    }

    pub fn unanswered(&self) -> usize {
        self.pending.len() - self.pending.partition_point(|it| self.is_answered(it.entry.ticket))
    }

    pub fn oldest_unanswered(&self) -> Option<Timestamp> {
        self.pending.get(self.pending.len() - self.unanswered()).map(|it| it.entry.report.at)
    }

    pub fn is_settled(&self) -> bool {
        self.pending.is_empty()
    }

    fn last_settled(&self) -> Ticket {
        self.settled.as_ref().map_or(Ticket::default(), |(ticket, _)| *ticket)
    }

    fn settle_receipts(&mut self) -> bool {
        let is_reflected = |it: &&Pending| it.reflected_at.is_some_and(|seq| seq <= self.confirmed.seq);
        let count = self.pending.iter().take_while(is_reflected).count();
        self.settle_first(count);
        count > 0
    }

    fn settle_first(&mut self, count: usize) {
        if let Some(Pending { entry, .. }) = self.pending.drain(..count).next_back() {
            self.settled = Some((entry.ticket, entry.report.submission.id));
            self.revision += 1;
        }
    }

    fn rebuild_view(&mut self) {
        let mut view = self.confirmed.clone();
        for it in self.pending.iter().filter(|it| !self.refused.contains_key(&it.entry.ticket)) {
            overlay(&mut view, &it.entry.report);
        }
        view.share_equal_parts(&self.view);
        // Or the next rebuild would have to compare those parts in full again.
        self.confirmed.share_equal_parts(&view);
        self.view = Arc::new(view);
    }
}

fn overlay(view: &mut Workspace, Report { at, submission }: &Report) {
    let confirmed = (view.seq, view.stamp.clone());
    // Whether the author may do this is for the bus to say.
    let caller = Caller { author: submission.author.clone(), is_admin: true };
    // What would be refused changes nothing, here or on the bus.
    let _ = view.execute(&submission.id, &submission.command, &caller, *at);
    (view.seq, view.stamp) = confirmed;
}
