//! Group commit: all that queued during one commit goes into the next.
//!
//! Commands are decided on the state in memory, and the log takes them if that state is still its last.
//! A stream that it declines is locked and decided again in a task of its own, so it delays no other.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, MutexGuard, PoisonError};

use datum_core::Projection;
use datum_core::api::{BATCH, Receipt};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};
use tokio::task::JoinSet;

use super::order::Staged;
use super::replay::Projected;
use super::{BusError, HotStream, Order};
use crate::storage::{Storage, StorageError};

const STREAMS_PER_COMMIT: usize = 256;
/// A second commit keeps the processors busy while the first waits for the disk.
const COMMITS_AT_ONCE: usize = 2;
/// Fewer streams than this are not worth the cost of that second commit.
const STREAMS_TO_OVERLAP: usize = 16;
/// A commit takes no further stream once its events pass this size.
const BYTES_PER_COMMIT: usize = 16 << 20;

struct Request<P: Projection> {
    orders: Vec<Order<P>>,
    reply: oneshot::Sender<Result<Vec<Receipt>, BusError>>,
    _place: OwnedSemaphorePermit,
}

/// One stream's requests that wait for a turn.
#[derive(Default)]
pub(super) struct Queue<P: Projection> {
    waiting: VecDeque<Request<P>>,
    has_turn: bool,
}

fn queue<P: Projection>(stream: &HotStream<P>) -> MutexGuard<'_, Queue<P>> {
    stream.queue.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) struct Committer<P: Projection> {
    /// Holds each stream at most once, so `places` bounds it.
    turns: mpsc::UnboundedSender<Turn<P>>,
    places: Arc<Semaphore>,
    places_per_stream: usize,
}

impl<P: Projection> Committer<P> {
    /// Its task ends when it is dropped.
    pub fn start(storage: Arc<dyn Storage>, places: usize) -> Self {
        let (turns, due) = mpsc::unbounded_channel();
        tokio::spawn(commit_in_groups(storage, due));
        Self { turns, places: Arc::new(Semaphore::new(places)), places_per_stream: places.div_ceil(4) }
    }

    pub async fn submit(&self, stream: Arc<HotStream<P>>, orders: Vec<Order<P>>) -> Result<Vec<Receipt>, BusError> {
        let _place = self.places.clone().try_acquire_owned().map_err(|_| BusError::Overloaded)?;
        let (reply, answer) = oneshot::channel();
        let had_turn = {
            let mut queue = queue(&stream);
            if queue.waiting.len() >= self.places_per_stream {
                return Err(BusError::Overloaded);
            }
            queue.waiting.push_back(Request { orders, reply, _place });
            std::mem::replace(&mut queue.has_turn, true)
        };
        if !had_turn {
            Turn::line_up(stream, &self.turns);
        }
        answer.await.map_err(|_| abandoned())?
    }
}

fn abandoned() -> BusError {
    StorageError::from("the commit was abandoned").into()
}

/// The right to commit a stream's requests. A stream has one at a time: dropping it lines up the next.
struct Turn<P: Projection> {
    stream: Arc<HotStream<P>>,
    requests: Vec<Request<P>>,
    /// `None` for a turn that could not line up, and has no successor.
    line: Option<mpsc::UnboundedSender<Self>>,
}

impl<P: Projection> Turn<P> {
    fn line_up(stream: Arc<HotStream<P>>, line: &mpsc::UnboundedSender<Self>) {
        if let Err(mut unsent) = line.send(Self { stream, requests: Vec::new(), line: Some(line.clone()) }) {
            unsent.0.line = None;
        }
    }

    /// Takes waiting requests, up to about one full batch of orders.
    fn fill(&mut self) {
        let mut orders = self.orders().count();
        let mut queue = queue(&self.stream);
        while orders < BATCH
            && let Some(request) = queue.waiting.pop_front()
        {
            orders += request.orders.len();
            self.requests.push(request);
        }
    }

    fn orders(&self) -> impl Iterator<Item = &Order<P>> {
        self.requests.iter().flat_map(|request| &request.orders)
    }

    /// A bug that one command trips fails only its stream's turn.
    fn decide(&self, base: Projected<P>, earlier: &[Receipt]) -> Result<Staged<P>, BusError> {
        self.stream.check()?;
        let decide = AssertUnwindSafe(|| Staged::decide(&self.stream.key, base, self.orders(), earlier));
        catch_unwind(decide).map_err(|_| abandoned())?
    }

    async fn commit_under_lock(mut self) {
        match self.try_under_lock().await {
            Ok(staged) => self.succeed(staged),
            Err(error) => self.fail(error),
        }
    }

    async fn try_under_lock(&mut self) -> Result<Staged<P>, BusError> {
        let mut lock = self.stream.storage.lock(&self.stream.key).await?;
        self.fill();
        let base = self.stream.catch_up_under(&mut *lock).await?;
        let ids: Vec<_> = self.orders().map(|order| &order.id).collect();
        let earlier = lock.receipts(&ids).await?;
        let staged = self.decide(base, &earlier)?;
        lock.commit(&staged.append).await?;
        Ok(staged)
    }

    /// Publishes before it replies, so that a client reads what it wrote.
    fn succeed(self, Staged { next, append, answers }: Staged<P>) {
        if self.stream.publish(next, append.events.into_iter().map(|event| event.stored)) {
            return self.reply(answers);
        }
        tokio::spawn(async move {
            drop(self.stream.refresh().await);
            self.reply(answers);
        });
    }

    fn reply(mut self, answers: Vec<Receipt>) {
        let mut answers = answers.into_iter();
        for request in self.requests.drain(..) {
            // A client that has left is not told.
            drop(request.reply.send(Ok(answers.by_ref().take(request.orders.len()).collect())));
        }
    }

    fn fail(mut self, error: BusError) {
        // The commit may have happened after all, and then followers are owed its events.
        let stream = self.stream.clone();
        tokio::spawn(async move { stream.refresh().await });
        self.requests.drain(..).for_each(|request| drop(request.reply.send(Err(error.clone()))));
    }
}

impl<P: Projection> Drop for Turn<P> {
    fn drop(&mut self) {
        let mut queue = queue(&self.stream);
        match self.line.take() {
            Some(line) if !queue.waiting.is_empty() => {
                drop(queue);
                Self::line_up(self.stream.clone(), &line);
            }
            _ => *queue = Queue::default(),
        }
    }
}

async fn commit_in_groups<P: Projection>(storage: Arc<dyn Storage>, mut due: mpsc::UnboundedReceiver<Turn<P>>) {
    let (mut group, mut commits) = (Vec::new(), JoinSet::new());
    loop {
        let room = STREAMS_PER_COMMIT - group.len();
        tokio::select! {
            biased;
            received = due.recv_many(&mut group, room), if room > 0 => if received == 0 {
                return;
            },
            Some(ended) = commits.join_next() => if ended.is_err_and(|error| error.is_panic()) {
                tracing::error!("a commit panicked");
            },
        }
        let enough = if commits.is_empty() { 1 } else { STREAMS_TO_OVERLAP };
        if group.len() >= enough && commits.len() < COMMITS_AT_ONCE {
            commits.spawn(commit_group(storage.clone(), std::mem::take(&mut group)));
        }
    }
}

async fn commit_group<P: Projection>(storage: Arc<dyn Storage>, turns: Vec<Turn<P>>) {
    let (mut group, mut bytes) = (Vec::with_capacity(turns.len()), 0);
    for mut turn in turns {
        if bytes > BYTES_PER_COMMIT {
            break;
        }
        turn.fill();
        match turn.decide(turn.stream.projected(), &[]) {
            Ok(staged) => {
                bytes += staged.append.events.iter().map(|event| event.stored.json.len()).sum::<usize>();
                group.push((turn, staged));
            }
            Err(error) => turn.fail(error),
        }
    }

    if group.is_empty() {
        return;
    }
    let appends: Vec<_> = group.iter().map(|(_, staged)| &staged.append).collect();
    match storage.append(&appends).await.map_err(BusError::from) {
        Ok(taken) => {
            for ((turn, staged), was_taken) in group.into_iter().zip(taken) {
                if was_taken {
                    turn.succeed(staged);
                } else {
                    tokio::spawn(turn.commit_under_lock());
                }
            }
        }
        Err(error) => group.into_iter().for_each(|(turn, _)| turn.fail(error.clone())),
    }
}
