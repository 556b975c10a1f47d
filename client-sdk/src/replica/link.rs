//! Whether the bus is there.

use datum_core::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Client;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LinkStatus {
    pub connected: bool,
    /// Why the last connection or attempt ended, or why a connected bus takes no reports.
    pub problem: Option<String>,
    /// The last event that the bus has confirmed to this replica.
    pub seq: u64,
    /// Reports that the bus has not answered.
    pub outbox: usize,
    /// When the oldest of them was made.
    pub waiting_since: Option<Timestamp>,
    /// Events that the bus is known to have and this replica has not applied.
    pub lag: u64,
    /// While the bus is away: when the replica last followed it, if it has since it was opened.
    pub lost_at: Option<Timestamp>,
    /// If the bus is there but turns the replica away: 401, 403, 404 or 429.
    pub refused_with: Option<u16>,
    /// On this connection, the bus has refused reports because the token may only read.
    pub is_read_only: bool,
}

#[derive(Default)]
pub(super) struct Link {
    pub phase: Phase,
    pub problem: Option<String>,
    pub lost_at: Option<Timestamp>,
    pub refused_with: Option<u16>,
    pub is_read_only: bool,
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
