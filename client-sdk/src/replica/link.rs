//! Whether the bus is there.

use serde::{Deserialize, Serialize};

use crate::Client;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LinkStatus {
    pub connected: bool,
    /// Why the last connection or attempt ended. `None` while connected, and during the first attempt.
    pub problem: Option<String>,
    /// The last event that the bus has confirmed to this replica.
    pub seq: u64,
    /// Reports that the bus has not answered.
    pub outbox: usize,
}

#[derive(Default)]
pub(super) struct Link {
    pub phase: Phase,
    pub problem: Option<String>,
}

#[derive(Default)]
pub(super) enum Phase {
    /// An attempt is under way that is worth waiting for.
    #[default]
    Connecting,
    Connected(Client),
    /// Attempts go on in the background.
    Away {
        /// Finding out again would cost a waiting caller little.
        failed_fast: bool,
    },
    Closed,
}

impl Link {
    pub fn client(&self) -> Option<&Client> {
        match &self.phase {
            Phase::Connected(client) => Some(client),
            _ => None,
        }
    }

    pub fn is_closed(&self) -> bool {
        matches!(self.phase, Phase::Closed)
    }
}
