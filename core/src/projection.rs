//! What the bus needs from the state of a stream, whichever kind of stream it is.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Author, Caller, Command, CommandId, ContractId, Envelope, Event, FORMAT, Refusal, Timestamp, Workspace};

/// A fold of one stream's events. The bus clones it for each commit, so large parts belong behind an `Arc`.
pub trait Projection: Clone + Default + Serialize + DeserializeOwned + Send + Sync + 'static {
    type Command: Send + Sync + 'static;
    type Event: Serialize + DeserializeOwned + Send + Sync + 'static;
    type Caller: Send + Sync + 'static;

    /// The last event applied.
    fn seq(&self) -> u64;

    /// Never fails, and always advances `seq`.
    fn apply(&mut self, envelope: &Envelope<Self::Event>);

    /// Decides a command and applies its events. A refusal changes nothing.
    fn execute(
        &mut self,
        id: &CommandId,
        command: &Self::Command,
        caller: &Self::Caller,
        now: Timestamp,
    ) -> Result<Vec<Envelope<Self::Event>>, Refusal>;

    /// The first moment at which [`Projection::expiry`] has something to end.
    fn next_expiry(&self) -> Option<Timestamp>;

    /// What the bus sends itself to end leases, and as whom.
    fn expiry() -> (Self::Command, Self::Caller);

    /// The bus refuses such a command from a client.
    fn is_expiry(command: &Self::Command) -> bool;

    /// The `kind` that the event is stored with.
    fn kind(event: &Self::Event) -> &'static str;

    /// The contract in whose history the event belongs.
    fn contract(_event: &Self::Event) -> Option<&ContractId> {
        None
    }

    /// Whether a later release wrote it.
    fn is_unknown(event: &Self::Event) -> bool;

    /// Numbers the events that the command `id` caused, and applies them.
    fn append(
        &mut self,
        events: Vec<Self::Event>,
        id: &CommandId,
        author: &Author,
        at: Timestamp,
    ) -> Vec<Envelope<Self::Event>> {
        let enveloped = events.into_iter().map(|event| {
            let (author, command) = (author.clone(), id.clone());
            let envelope = Envelope { seq: self.seq() + 1, at, format: FORMAT, author, command, event };
            self.apply(&envelope);
            envelope
        });
        enveloped.collect()
    }
}

impl Projection for Workspace {
    type Command = Command;
    type Event = Event;
    type Caller = Caller;

    fn seq(&self) -> u64 {
        self.seq
    }

    fn apply(&mut self, envelope: &Envelope) {
        Self::apply(self, envelope);
    }

    fn execute(
        &mut self,
        id: &CommandId,
        command: &Command,
        caller: &Caller,
        now: Timestamp,
    ) -> Result<Vec<Envelope>, Refusal> {
        Self::execute(self, id, command, caller, now)
    }

    fn next_expiry(&self) -> Option<Timestamp> {
        Self::next_expiry(self)
    }

    fn expiry() -> (Command, Caller) {
        (Command::Expire, Caller { author: Author::bus(), is_admin: true })
    }

    fn is_expiry(command: &Command) -> bool {
        matches!(command, Command::Expire)
    }

    fn kind(event: &Event) -> &'static str {
        event.kind()
    }

    fn contract(event: &Event) -> Option<&ContractId> {
        event.contract()
    }

    fn is_unknown(event: &Event) -> bool {
        matches!(event, Event::Unknown)
    }
}
