//! The background task that finds the bus, delivers the outbox and follows the stream.

use std::collections::HashSet;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use backon::{BackoffBuilder, ConstantBuilder, ExponentialBuilder};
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
/// A bus that refuses the token will go on doing so until someone acts.
const REFUSED_RETRY: Duration = Duration::from_secs(30);
const THROTTLED_TRIES: usize = 10;
/// A limit may be lifted sooner than the bus said.
const LONGEST_HOLD: Duration = Duration::from_secs(60);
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
        let ended = match find(locate.clone()).await {
            Err(problem) => Disconnect::NotFound(problem),
            Ok(client) => {
                let connection = Connection { shared: &shared, client, restarts: restarts.clone() };
                tokio::select! {
                    biased;
                    _ = restarts.changed() => continue,
                    Err(ended) = connection.run() => ended,
                }
            }
        };

        let (was_connected, lost_at) = {
            let link = &shared.lock().link;
            (link.client().is_some(), link.lost_at)
        };
        if was_connected && began.elapsed() > SLOWEST_RETRY {
            delays = backoff.build();
        }
        let error = if let Disconnect::Failed(error) = &ended { Some(error) } else { None };
        let (status, asked_for) = (error.and_then(ClientError::status), error.and_then(ClientError::retry_after));
        let link = Link {
            phase: Phase::Away {
                failed_fast: asked_for.is_none() && (was_connected || began.elapsed() < FAST_FAILURE),
            },
            problem: Some(ended.to_string()),
            lost_at: if was_connected { Some(SystemTime::now().into()) } else { lost_at },
            refused_with: status.filter(|status| matches!(status, 401 | 403 | 404 | 429)),
            is_read_only: false,
        };
        set_link(&shared, &restarts, link);
        let least = if matches!(status, Some(401 | 403 | 404)) { REFUSED_RETRY } else { asked_for.unwrap_or_default() };
        let delay = least.min(LONGEST_HOLD) + delays.next().unwrap_or(SLOWEST_RETRY);
        let _ = timeout(delay, restarts.changed()).await;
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
    #[error("{0}")]
    NotFound(String),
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
        let log = {
            let pinned = || async {
                let mut client = self.client.clone();
                client.pin_log(workspace).await.map(|log| (client, log))
            };
            let (client, log) = self.patiently(pinned).await?;
            self.client = client;
            log
        };
        // First, since only receipts tell which reports the bus's state already holds.
        // A bus that takes no reports for now can still be followed.
        let held = loop {
            match self.deliver_batch(backlog).await {
                Ok(true) => {}
                Ok(false) => break None,
                Err(error) if error.retry_after().is_some() => break Some(error),
                Err(error) => return Err(error.into()),
            }
        };
        let seq = self.align(log).await?;

        let stream = self.patiently(|| self.client.follow(workspace, seq)).await?;
        let is_read_only = self.shared.lock().link.is_read_only;
        set_link(
            self.shared,
            &self.restarts,
            Link { phase: Phase::Connected(self.client.clone()), is_read_only, ..Link::default() },
        );
        self.shared.on_connect.get().inspect(|connected| connected());
        tokio::select! {
            ended = self.apply_events(stream) => ended,
            ended = self.deliver_reports(held) => ended,
        }
    }

    /// Makes the confirmed state the bus's, and returns its sequence number.
    ///
    /// A replica that is behind takes the whole state. That costs the same however long it was away,
    /// and is right even if the log was restored from a backup and has grown again since.
    async fn align(&self, log: LogId) -> Result<u64, ClientError> {
        let head = self.patiently(|| self.client.stamped_head(&self.shared.workspace)).await?;
        let own = {
            let mirror = &self.shared.lock().mirror;
            (mirror.log.as_ref() == Some(&log)).then(|| mirror.confirmed().clone())
        };
        let state = match own {
            Some(own) if own.seq == head.seq && own.stamp == head.stamp => own,
            own => match self.patiently(|| self.client.state(&self.shared.workspace)).await {
                // A later release's state may be unreadable as a whole, while its events can be skipped singly.
                Err(ClientError::Malformed(_)) => own.filter(|own| own.seq < head.seq).unwrap_or_default(),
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

    async fn deliver_reports(&self, held: Option<ClientError>) -> Result<Infallible, Disconnect> {
        if let Some(error) = held {
            self.hold_back(error).await?;
        }
        let mut urgent = self.shared.urgent.subscribe();
        let mut delivered = Ticket::default();
        loop {
            let _ = timeout(LINGER, urgent.wait_for(|urgent| *urgent > delivered)).await;
            delivered = self.shared.lock().mirror.last_ticket();
            loop {
                match self.deliver_batch(delivered).await {
                    Ok(true) => self.shared.update(|inner| inner.mirror.settle()),
                    Ok(false) => break,
                    Err(error) => self.hold_back(error).await?,
                }
            }
            while self.shared.lock().mirror.last_ticket() == delivered {
                self.shared.reported.notified().await;
            }
        }
    }

    /// Repeats only the step that was throttled. Starting over could use up a small quota every time.
    async fn patiently<T, F>(&self, step: impl Fn() -> F) -> Result<T, ClientError>
    where
        F: Future<Output = Result<T, ClientError>>,
    {
        for _ in 0..THROTTLED_TRIES {
            match step().await {
                Err(error) if error.retry_after().is_some_and(|delay| delay <= SLOWEST_RETRY) => {
                    self.hold_back(error).await?;
                }
                outcome => return outcome,
            }
        }
        step().await
    }

    /// Waits as long as a bus asks that is past a limit. Any other error ends the connection.
    async fn hold_back(&self, error: ClientError) -> Result<(), ClientError> {
        let Some(delay) = error.retry_after() else { return Err(error) };
        self.shared.update(|inner| inner.link.problem = Some(error.to_string()));
        let jittered = ConstantBuilder::new().with_delay(delay.clamp(FIRST_RETRY, LONGEST_HOLD)).with_jitter();
        tokio::time::sleep(jittered.build().next().unwrap_or(delay)).await;
        self.shared.update(|inner| inner.link.problem = None);
        Ok(())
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
                    let answer = Answer { ticket: tickets[0], seq: 0, refusal: Some(error.to_string()) };
                    self.shared.update(|inner| inner.mirror.record([answer]));
                }
                // A viewer's reports can never be taken, and would pile up for ever.
                Err(error) if error.status() == Some(403) => {
                    tracing::debug!(%error, "dropping reports that this token may not make");
                    self.shared.lock().link.is_read_only = true;
                    let answers =
                        tickets.iter().map(|&ticket| Answer { ticket, seq: 0, refusal: Some(error.to_string()) });
                    self.shared.update(|inner| inner.mirror.record(answers));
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
            Answer { ticket, seq: receipt.seq, refusal: receipt.refusal.map(|refusal| refusal.to_string()) }
        });
        let answers: Vec<_> = answers.collect();
        self.shared.update(|inner| inner.mirror.record(answers));
        Ok(())
    }
}
