//! A workspace with a clock and a log.

use std::time::Duration;

use datum_core::{
    Caller, Change, ChangeState, Command, CommandId, Envelope, Refusal, Timestamp, TrackedChange, Workspace,
};

use crate::samples::*;

pub const NOTHING: [&str; 0] = [];

#[derive(Default)]
pub struct World {
    pub state: Workspace,
    pub log: Vec<Envelope>,
    pub now: Timestamp,
}

impl World {
    /// The trunk is at `c1`, where `users` has `id` and `email`.
    pub fn with_trunk() -> Self {
        let mut world = Self::default();
        world.run("asha", advance(None, "c1", users_with(&["id", "email"]), &[]));
        world
    }

    /// The kinds of the events that it causes. Only `root` is an admin.
    pub fn attempt(&mut self, who: &str, command: Command) -> Result<Vec<&'static str>, Refusal> {
        let caller = Caller { author: person(who), is_admin: who == "root" };
        let id = CommandId::from_random(self.state.seq.into());
        let envelopes = self.state.execute(&id, &command, &caller, self.now)?;
        let kinds = envelopes.iter().map(|envelope| envelope.event.kind()).collect();
        self.log.extend(envelopes);
        Ok(kinds)
    }

    pub fn run(&mut self, who: &str, command: Command) -> Vec<&'static str> {
        self.attempt(who, command).unwrap()
    }

    /// Publishes the set of a branch that left the trunk at `c1`.
    pub fn hold(&mut self, who: &str, changes: &[Change]) -> Vec<&'static str> {
        self.run(who, publish(branch_of(who), "c1", changes))
    }

    /// Lets time pass, and ends what has outlived it.
    pub fn pass(&mut self, time: Duration) -> Vec<&'static str> {
        self.now = self.now + time;
        self.run("bus", Command::Expire)
    }

    pub fn tracked(&self, change: &Change) -> &TrackedChange {
        &self.state.changes[&change.key()]
    }

    pub fn withdrawal(&self, change: &Change) -> Option<datum_core::WithdrawalCause> {
        match self.tracked(change).state {
            ChangeState::Withdrawn { cause, .. } => Some(cause),
            _ => None,
        }
    }
}
