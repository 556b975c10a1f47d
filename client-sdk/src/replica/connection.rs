//! The background task that finds the bus, delivers the outbox and follows the stream.

use std::collections::HashSet;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBuilder};
use datum_core::api::Submission;
use datum_core::{LogId, Workspace};
use futures_util::StreamExt;
use tokio::sync::watch;
use tokio::time::timeout;

use super::Locate;
use super::link::{Link, Phase};
use super::mirror::Answer;
use super::outbox::Ticket;
use super::shared::Shared;
use crate::follow::Message;
use crate::{Client, ClientError, Follow};

/// Lets the hook that reported finish first, and its neighbours share a request.
const LINGER: Duration = Duration::from_millis(25);
const FIRST_RETRY: Duration = Duration::from_millis(50);
/// Jitter adds up to as much again.
const SLOWEST_RETRY: Duration = Duration::from_secs(2);
/// An attempt that fails within this was refused, not ignored.
const FAST_FAILURE: Duration = Duration::from_millis(250);

pub(super) async fn stay_connected(shared: Arc<Shared>, locate: Locate) {
    let backoff = ExponentialBuilder::new()
        .with_min_delay(FIRST_RETRY)
        .with_max_delay(SLOWEST_RETRY)
        .with_jitter()
        .without_max_times();
    let mut delays = backoff.build();
    let mut restarts = shared.restarts.subscribe();
    loop {
        restarts.mark_unchanged();
        let began = Instant::now();
        // Not raced against a restart, so that `locate` never runs twice at once.
        let problem = match find(locate.clone()).await {
            Err(problem) => problem,
            Ok(client) => {
                let connection = Connection { shared: &shared, client, restarts: restarts.clone() };
                tokio::select! {
                    biased;
                    _ = restarts.changed() => continue,
                    Err(problem) = connection.run() => problem.to_string(),
                }
            }
        };

        let was_connected = shared.lock().link.client().is_some();
        if was_connected && began.elapsed() > SLOWEST_RETRY {
            delays = backoff.build();
        }
        let failed_fast = was_connected || began.elapsed() < FAST_FAILURE;
        set_link(&shared, &restarts, Link { phase: Phase::Away { failed_fast }, problem: Some(problem) });
        let _ = timeout(delays.next().unwrap_or(SLOWEST_RETRY), restarts.changed()).await;
    }
}

async fn find(locate: Locate) -> Result<Client, String> {
    let located = tokio::task::spawn_blocking(move || locate()).await;
    Client::new(located.map_err(|error| format!("cannot locate the bus: {error}"))??).map_err(|error| error.to_string())
}

/// Does nothing if a restart was asked for meanwhile: whoever asked waits for the next attempt's outcome.
fn set_link(shared: &Shared, restarts: &watch::Receiver<()>, link: Link) {
    shared.update(|inner| {
        if !inner.link.is_closed() && matches!(restarts.has_changed(), Ok(false)) {
            inner.link = link;
        }
    });
}

#[derive(Debug, thiserror::Error)]
enum Disconnect {
    #[error(transparent)]
    Failed(#[from] ClientError),
    #[error("the bus closed the stream")]
    Closed,
}

struct Connection<'a> {
    shared: &'a Shared,
    client: Client,
    restarts: watch::Receiver<()>,
}

impl Connection<'_> {
    async fn run(mut self) -> Result<Infallible, Disconnect> {
        let workspace = &self.shared.workspace;
        let backlog = self.shared.update(|inner| {
            inner.mirror.forget_receipts();
            inner.mirror.last_ticket()
        });
        let log = self.client.pin_log(workspace).await?;
        // First, since only receipts tell which reports the bus's state already holds.
        while self.deliver_batch(backlog).await? {}
        let seq = self.align(log).await?;

        let stream = self.client.follow(workspace, seq).await?;
        set_link(self.shared, &self.restarts, Link { phase: Phase::Connected(self.client.clone()), problem: None });
        tokio::select! {
            ended = self.apply_events(stream) => ended,
            ended = self.deliver_reports() => ended,
        }
    }

    /// Makes the confirmed state the bus's, and returns its sequence number.
    ///
    /// A replica that is behind takes the whole state. That costs the same however long it was away,
    /// and is right even if the log was restored from a backup and has grown again since.
    async fn align(&self, log: LogId) -> Result<u64, ClientError> {
        let head = self.client.head(&self.shared.workspace).await?;
        let own = {
            let mirror = &self.shared.lock().mirror;
            (mirror.log.as_ref() == Some(&log)).then(|| mirror.confirmed().clone())
        };
        let state = match own {
            Some(own) if own.seq == head => own,
            own => match self.client.state(&self.shared.workspace).await {
                // A later release's state may be unreadable as a whole, while its events can be skipped singly.
                Err(ClientError::Malformed(_)) => own.filter(|own| own.seq < head).unwrap_or_default(),
                state => state?,
            },
        };
        let seq = state.seq;
        self.shared.update(|inner| {
            inner.mirror.log = Some(log);
            inner.mirror.confirm(state, &HashSet::new());
        });
        Ok(seq)
    }

    /// Shows events only in whole commands: a change must not seem gone between its withdrawal and its successor.
    async fn apply_events(&self, mut stream: Follow) -> Result<Infallible, Disconnect> {
        let mut staged: Option<Workspace> = None;
        let mut commands = HashSet::new();
        loop {
            match stream.messages.next().await.ok_or(Disconnect::Closed)?? {
                Message::Event(envelope) => {
                    staged.get_or_insert_with(|| self.shared.lock().mirror.confirmed().clone()).apply(&envelope);
                    commands.insert(envelope.command);
                }
                Message::CaughtUp => {
                    if let Some(state) = staged.take() {
                        let seen = std::mem::take(&mut commands);
                        self.shared.update(|inner| inner.mirror.confirm(state, &seen));
                    }
                }
            }
        }
    }

    async fn deliver_reports(&self) -> Result<Infallible, Disconnect> {
        let mut urgent = self.shared.urgent.subscribe();
        let mut delivered = Ticket::default();
        loop {
            let _ = timeout(LINGER, urgent.wait_for(|urgent| *urgent > delivered)).await;
            delivered = self.shared.lock().mirror.last_ticket();
            while self.deliver_batch(delivered).await? {
                self.shared.update(|inner| inner.mirror.settle());
            }
            while self.shared.lock().mirror.last_ticket() == delivered {
                self.shared.reported.notified().await;
            }
        }
    }

    /// False if nothing up to `through` is left to send.
    async fn deliver_batch(&self, through: Ticket) -> Result<bool, ClientError> {
        let (tickets, batch) = self.shared.lock().mirror.batch(through);
        if batch.is_empty() {
            return Ok(false);
        }
        // The bus rejects a body as a whole. Halving finds the culprit and keeps the others in order.
        let mut parts = vec![(tickets.as_slice(), batch.as_slice())];
        while let Some((tickets, batch)) = parts.pop() {
            match self.submit(tickets, batch).await {
                Err(error) if error.blames_the_body() && batch.len() > 1 => {
                    let half = batch.len() / 2;
                    parts.extend([(&tickets[half..], &batch[half..]), (&tickets[..half], &batch[..half])]);
                }
                Err(error) if error.blames_the_body() => {
                    tracing::warn!(command = %batch[0].id, %error, "dropping a report that the bus cannot read");
                    let answer = Answer { ticket: tickets[0], seq: 0, refused: true };
                    self.shared.update(|inner| inner.mirror.record([answer]));
                }
                outcome => outcome?,
            }
        }
        Ok(true)
    }

    async fn submit(&self, tickets: &[Ticket], batch: &[Submission]) -> Result<(), ClientError> {
        let receipts = self.client.submit(&self.shared.workspace, batch).await?;
        let answers = tickets.iter().zip(receipts).map(|(&ticket, receipt)| {
            if let Some(refusal) = &receipt.refusal {
                tracing::warn!(command = %receipt.id, %refusal, "the bus refused a report");
            }
            Answer { ticket, seq: receipt.seq, refused: receipt.refusal.is_some() }
        });
        let answers: Vec<_> = answers.collect();
        self.shared.update(|inner| inner.mirror.record(answers));
        Ok(())
    }
}
