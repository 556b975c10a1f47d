//! A copy of one workspace that follows the bus, and an outbox that outlives the process.

mod connection;
mod disk;
mod link;
mod mirror;
mod outbox;
mod shared;

use std::path::Path;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant, SystemTime};

use datum_core::api::{BODY_BYTES, Receipt, Submission};
use datum_core::{Author, Command, CommandId, Refusal, Workspace, WorkspaceId};
use tokio::runtime::Handle;
use tokio::task::AbortHandle;

use crate::{Client, ClientError, Endpoint, ReplicaError};
pub use link::LinkStatus;
use outbox::Report;
pub use outbox::Ticket;
use shared::Shared;

/// Finds the bus. Called before each attempt to connect, on a thread where it may block.
/// An error becomes the link's problem, and nothing is sent.
pub type Locate = Arc<dyn Fn() -> Result<Endpoint, String> + Send + Sync>;

/// Its methods block, so call them from plain threads and not from the runtime.
///
/// Waits end early when the bus is away. If the last attempt to connect failed quickly, a wait first
/// makes one more, and so finds a bus that has just come back.
pub struct Replica {
    shared: Arc<Shared>,
    runtime: Handle,
    tasks: [AbortHandle; 2],
}

impl Replica {
    /// Loads what `dir` holds, which only this replica may use, and starts to follow the bus on `runtime`.
    pub fn open(dir: &Path, workspace: WorkspaceId, locate: Locate, runtime: Handle) -> Result<Self, ReplicaError> {
        let shared = Arc::new(Shared::load(dir, workspace)?);
        let connection = runtime.spawn(connection::stay_connected(shared.clone(), locate));
        let saving = runtime.spawn(disk::keep_saving(shared.clone()));
        Ok(Self { shared, runtime, tasks: [connection.abort_handle(), saving.abort_handle()] })
    }

    /// The confirmed state with this replica's own reports on top. Its `seq` is the confirmed one.
    /// Takes no lock. A part that has not changed is the same `Arc` as before.
    pub fn view(&self) -> Arc<Workspace> {
        self.shared.view.load_full()
    }

    /// Puts the command in the outbox, where it survives the death of this process, and in the view.
    pub fn report(&self, author: &Author, command: Command) -> Result<Ticket, ReplicaError> {
        let report = Report { at: SystemTime::now().into(), submission: submission(author, command)? };
        let line = report.to_line().map_err(|error| Refusal::Invalid(error.to_string()))?;
        if line.len() > BODY_BYTES {
            let excess = format!("the report has {} bytes, over the limit of {BODY_BYTES}", line.len());
            return Err(Refusal::Invalid(excess).into());
        }
        self.shared.enqueue(report, &line)
    }

    /// Sends the report now, if it still waits. True once the bus has committed it; false if it refused it.
    pub fn wait_acknowledged(&self, ticket: &Ticket, limit: Duration) -> bool {
        self.shared.hurry(*ticket);
        self.shared.wait(deadline(limit), |inner| inner.mirror.was_accepted(*ticket)).unwrap_or(false)
    }

    /// Why the bus refused a recent report, if it did.
    pub fn refusal(&self, ticket: &Ticket) -> Option<String> {
        self.shared.lock().mirror.refusal(*ticket)
    }

    /// Sends the command after all earlier reports, and returns once the view reflects it.
    /// It is never kept for later. If the bus refuses it, the receipt says why.
    pub fn request(&self, author: &Author, command: Command, limit: Duration) -> Result<Receipt, ReplicaError> {
        let deadline = deadline(limit);
        let submission = submission(author, command)?;
        let client = self.client_after_outbox(deadline)?;
        let workspace = self.shared.workspace.clone();
        let mut receipts = self.run(deadline, async move { client.submit(&workspace, &[submission]).await })?;
        let receipt = receipts.pop().filter(|receipt| self.wait_for_seq(receipt.seq, deadline));
        receipt.ok_or(ReplicaError::Unconfirmed)
    }

    /// True once earlier reports are delivered and the view holds all that the bus had at the call.
    pub fn wait_synced(&self, limit: Duration) -> bool {
        let deadline = deadline(limit);
        let workspace = self.shared.workspace.clone();
        self.client_after_outbox(deadline)
            .and_then(|client| self.run(deadline, async move { client.head(&workspace).await }))
            .is_ok_and(|head| self.wait_for_seq(head, deadline))
    }

    /// Drops the connection, if there is one, and locates the bus afresh.
    pub fn reconnect(&self) {
        self.shared.restart(&mut self.shared.lock());
    }

    /// Calls `connected` after each later connection, when the view may have lost what the bus has lost.
    /// It must not block. Only the first one given is kept.
    pub fn on_connect(&self, connected: impl Fn() + Send + Sync + 'static) {
        let _ = self.shared.on_connect.set(Box::new(connected));
    }

    pub fn link(&self) -> LinkStatus {
        let inner = self.shared.lock();
        LinkStatus {
            connected: inner.link.client().is_some(),
            problem: inner.link.problem.clone(),
            seq: inner.mirror.confirmed().seq,
            outbox: inner.mirror.unanswered(),
            waiting_since: inner.mirror.oldest_unanswered(),
            lag: inner.mirror.known_head.saturating_sub(inner.mirror.confirmed().seq),
            lost_at: inner.link.lost_at,
            refused_with: inner.link.refused_with,
            is_read_only: inner.link.is_read_only,
        }
    }

    /// Delivers what it can within `limit`, saves, and frees the folder. The rest stays in the outbox.
    pub fn close(&self, limit: Duration) {
        self.shared.flush();
        let _ = self.shared.wait(deadline(limit), |inner| inner.mirror.is_settled().then_some(()));
        self.shared.save();
        self.stop();
    }

    fn stop(&self) {
        self.tasks.iter().for_each(AbortHandle::abort);
        self.shared.release();
    }

    fn client_after_outbox(&self, deadline: Instant) -> Result<Client, ReplicaError> {
        let last = self.shared.flush();
        self.shared.wait(deadline, |inner| inner.link.client().filter(|_| inner.mirror.is_answered(last)).cloned())
    }

    fn wait_for_seq(&self, seq: u64, deadline: Instant) -> bool {
        self.shared.update(|inner| inner.mirror.known_head = inner.mirror.known_head.max(seq));
        self.shared.wait(deadline, |inner| (inner.mirror.confirmed().seq >= seq).then_some(())).is_ok()
    }

    fn run<T: Send + 'static>(
        &self,
        deadline: Instant,
        call: impl Future<Output = Result<T, ClientError>> + Send + 'static,
    ) -> Result<T, ReplicaError> {
        let (sender, receiver) = mpsc::channel();
        let task = self.runtime.spawn(async move { drop(sender.send(call.await)) });
        let outcome = receiver.recv_timeout(deadline.saturating_duration_since(Instant::now()));
        task.abort();
        Ok(outcome.map_err(|_| ReplicaError::Unconfirmed)??)
    }
}

/// Loses nothing that was reported, but neither delivers nor saves.
impl Drop for Replica {
    fn drop(&mut self) {
        self.stop();
    }
}

fn submission(author: &Author, command: Command) -> Result<Submission, Refusal> {
    author.validate()?;
    command.validate()?;
    // Ids that grow with time land together in the bus's index.
    Ok(Submission { id: CommandId::from_random(uuid::Uuid::now_v7().as_u128()), author: author.clone(), command })
}

fn deadline(limit: Duration) -> Instant {
    const LONGEST: Duration = Duration::from_hours(24 * 365);
    Instant::now() + limit.min(LONGEST)
}
