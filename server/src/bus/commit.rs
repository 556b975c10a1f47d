//! Group commit: all that queued during one transaction goes into the next.

use std::collections::{BTreeMap, HashMap};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use datum_core::api::Receipt;
use datum_core::{Author, Caller, Command, CommandId, Envelope, Refusal, StreamKey, Workspace};
use futures_util::FutureExt;
use tokio::sync::{mpsc, oneshot};

use super::{BusError, HotStream, now};
use crate::storage::{NewEvent, Storage, StorageError, StoredEvent, Transaction};

/// Requests that may wait for a commit. Further ones wait to join the queue.
const QUEUE: usize = 1024;
const REQUESTS_PER_COMMIT: usize = 256;

/// A command from an established caller.
pub struct Order {
    id: CommandId,
    caller: Caller,
    command: Command,
    /// The bus never retries under the same id, so its own orders need no receipt.
    from_client: bool,
}

impl Order {
    pub fn new(id: CommandId, caller: Caller, command: Command) -> Self {
        Self { id, caller, command, from_client: true }
    }

    pub(super) fn expire() -> Self {
        let id = CommandId::from_random(uuid::Uuid::now_v7().as_u128());
        let caller = Caller { author: Author::bus(), is_admin: true };
        Self { id, caller, command: Command::Expire, from_client: false }
    }

    fn execute(&self, state: &mut Workspace) -> Result<Vec<Envelope>, Refusal> {
        if self.from_client && self.command == Command::Expire {
            return Err(Refusal::Forbidden("only the bus ends leases".to_owned()));
        }
        state.execute(&self.id, &self.command, &self.caller, now())
    }
}

struct Request {
    stream: Arc<HotStream>,
    orders: Vec<Order>,
    reply: oneshot::Sender<Result<Vec<Receipt>, BusError>>,
}

/// One stream's part of a transaction. Nobody sees it before the commit.
struct Staged {
    state: Arc<Workspace>,
    events: Vec<NewEvent>,
    /// One list for each request.
    answers: Vec<Vec<Receipt>>,
}

pub(super) struct Committer(mpsc::Sender<Request>);

impl Committer {
    /// Its task ends when it is dropped.
    pub fn start(storage: Arc<dyn Storage>) -> Self {
        let (sender, mut queue) = mpsc::channel(QUEUE);
        tokio::spawn(async move {
            let mut requests = Vec::new();
            while queue.recv_many(&mut requests, REQUESTS_PER_COMMIT).await > 0 {
                // A bug that one command trips must not end every later commit.
                let group = AssertUnwindSafe(commit_group(&*storage, std::mem::take(&mut requests)));
                if group.catch_unwind().await.is_err() {
                    tracing::error!("a commit panicked");
                }
            }
        });
        Self(sender)
    }

    pub async fn submit(&self, stream: Arc<HotStream>, orders: Vec<Order>) -> Result<Vec<Receipt>, BusError> {
        let abandoned = || BusError::from(StorageError::from("the commit was abandoned"));
        let (reply, answer) = oneshot::channel();
        self.0.send(Request { stream, orders, reply }).await.map_err(|_| abandoned())?;
        answer.await.map_err(|_| abandoned())?
    }
}

async fn commit_group(storage: &dyn Storage, requests: Vec<Request>) {
    // Sorted, so that two nodes lock heads in the same order.
    let mut by_stream = BTreeMap::<StreamKey, Vec<Request>>::new();
    for request in requests {
        by_stream.entry(request.stream.key.clone()).or_default().push(request);
    }
    let by_stream: Vec<_> = by_stream.into_values().collect();

    match transact(storage, &by_stream).await {
        Ok(outcomes) => by_stream.into_iter().zip(outcomes).for_each(|(requests, outcome)| answer(requests, outcome)),
        Err(error) => {
            for requests in by_stream {
                // The commit may have happened after all, and then followers are owed its events.
                let stream = requests[0].stream.clone();
                tokio::spawn(async move { stream.refresh().await });
                answer(requests, Err(error.clone()));
            }
        }
    }
}

async fn transact(
    storage: &dyn Storage,
    by_stream: &[Vec<Request>],
) -> Result<Vec<Result<Staged, BusError>>, BusError> {
    let mut transaction = storage.begin().await?;
    let mut outcomes = Vec::with_capacity(by_stream.len());
    for requests in by_stream {
        match stage(&mut *transaction, requests).await {
            Err(error @ BusError::Storage(_)) => return Err(error),
            // A halted stream has written nothing, so the others can go ahead.
            outcome => outcomes.push(outcome),
        }
    }
    transaction.commit().await?;
    Ok(outcomes)
}

async fn stage(transaction: &mut dyn Transaction, requests: &[Request]) -> Result<Staged, BusError> {
    let stream = &requests[0].stream;
    let known = stream.state();
    let head = transaction.lock(&stream.key).await?;
    let mut state = stream.catch_up(known, head).await?;

    let ids: Vec<_> = requests.iter().flat_map(|request| &request.orders).map(|order| &order.id).collect();
    let earlier = transaction.receipts(&stream.key, &ids).await?;
    let mut answered: HashMap<_, _> = earlier.into_iter().map(|receipt| (receipt.id.clone(), receipt)).collect();

    let (mut envelopes, mut receipts) = (Vec::new(), Vec::new());
    let mut run = |order: &Order| {
        let receipt = answered.entry(order.id.clone()).or_insert_with(|| {
            let refusal = order.execute(Arc::make_mut(&mut state)).map(|caused| envelopes.extend(caused)).err();
            let receipt = Receipt { id: order.id.clone(), seq: state.seq, refusal };
            receipts.extend(order.from_client.then(|| receipt.clone()));
            receipt
        });
        receipt.clone()
    };
    let answers = requests.iter().map(|request| request.orders.iter().map(&mut run).collect()).collect();

    let events = envelopes.iter().map(encode).collect::<Result<Vec<_>, _>>()?;
    transaction.append(&stream.key, &events, &receipts).await?;
    Ok(Staged { state, events, answers })
}

fn encode(envelope: &Envelope) -> Result<NewEvent, StorageError> {
    let stored = StoredEvent { seq: envelope.seq, json: serde_json::to_string(envelope)?.into() };
    Ok(NewEvent { kind: envelope.event.kind(), contract: envelope.event.contract().cloned(), stored })
}

/// Publishes before it replies, so that a client reads what it wrote. A client that has left is not told.
fn answer(requests: Vec<Request>, outcome: Result<Staged, BusError>) {
    match outcome {
        Ok(Staged { state, events, answers }) => {
            requests[0].stream.publish(state, events.into_iter().map(|event| event.stored).collect());
            requests.into_iter().zip(answers).for_each(|(request, receipts)| drop(request.reply.send(Ok(receipts))));
        }
        Err(error) => requests.into_iter().for_each(|request| drop(request.reply.send(Err(error.clone())))),
    }
}
