//! Commands, and what they would add to a stream.

use std::collections::HashMap;
use std::sync::Arc;

use datum_core::api::Receipt;
use datum_core::{CommandId, Envelope, Projection, Refusal, StreamKey, Workspace};

use super::replay::Projected;
use super::{BusError, now};
use crate::storage::{Append, NewEvent, StorageError, StoredEvent};

/// A command from an established caller.
pub struct Order<P: Projection = Workspace> {
    pub(super) id: CommandId,
    caller: P::Caller,
    command: P::Command,
    /// The bus never retries under the same id, so its own orders need no receipt.
    from_client: bool,
}

impl<P: Projection> Order<P> {
    pub fn new(id: CommandId, caller: P::Caller, command: P::Command) -> Self {
        Self { id, caller, command, from_client: true }
    }

    pub(super) fn expire() -> Self {
        let (command, caller) = P::expiry();
        Self { id: CommandId::from_random(uuid::Uuid::now_v7().as_u128()), caller, command, from_client: false }
    }

    fn execute(&self, state: &mut P) -> Result<Vec<Envelope<P::Event>>, Refusal> {
        if self.from_client && P::is_expiry(&self.command) {
            return Err(Refusal::Forbidden("only the bus ends leases".to_owned()));
        }
        state.execute(&self.id, &self.command, &self.caller, now())
    }
}

/// The outcome of some orders. Nobody sees it before the commit.
pub(super) struct Staged<P> {
    pub next: Projected<P>,
    pub append: Append,
    /// One for each order.
    pub answers: Vec<Receipt>,
}

impl<P: Projection> Staged<P> {
    /// Runs `orders` on `base`, except those that have an `earlier` receipt.
    pub fn decide<'a>(
        stream: &StreamKey,
        base: Projected<P>,
        orders: impl Iterator<Item = &'a Order<P>>,
        earlier: &'a [Receipt],
    ) -> Result<Self, BusError> {
        let (after, mut next) = (base.head(), base);
        let mut answered: HashMap<_, _> = earlier.iter().map(|it| (&it.id, (it.seq, it.refusal.clone()))).collect();
        let (mut envelopes, mut receipts, mut answers) = (Vec::new(), Vec::new(), Vec::new());
        for order in orders {
            let is_new = !answered.contains_key(&order.id);
            let (seq, refusal) = answered.entry(&order.id).or_insert_with(|| {
                let state = Arc::make_mut(&mut next.state);
                let refusal = order.execute(state).map(|caused| envelopes.extend(caused)).err();
                (state.seq(), refusal)
            });
            let receipt = Receipt { id: order.id.clone(), seq: *seq, refusal: refusal.clone() };
            receipts.extend((is_new && order.from_client).then(|| receipt.clone()));
            answers.push(receipt);
        }
        if let Some(last) = envelopes.last() {
            next.stamp = last.stamp();
        }
        let events = envelopes.iter().map(encode::<P>).collect::<Result<_, _>>()?;
        let append = Append { stream: stream.clone(), after, events, stamp: next.stamp.clone(), receipts };
        Ok(Self { next, append, answers })
    }
}

fn encode<P: Projection>(envelope: &Envelope<P::Event>) -> Result<NewEvent, StorageError> {
    let stored = StoredEvent { seq: envelope.seq, json: serde_json::to_string(envelope)?.into() };
    Ok(NewEvent { kind: P::kind(&envelope.event), contract: P::contract(&envelope.event).cloned(), stored })
}
