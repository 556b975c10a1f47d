//! The bodies that the bus and its clients exchange over HTTP.

use serde::{Deserialize, Serialize};

use crate::{Author, Command, CommandId, Refusal};

/// A command with the id that makes sending it again harmless.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Submission {
    pub id: CommandId,
    /// The checkout's git identity. Only the solo bus believes it.
    pub author: Author,
    pub command: Command,
}

/// What became of one submission.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    pub id: CommandId,
    /// A replica that has reached this sequence number reflects the command.
    pub seq: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refusal: Option<Refusal>,
}
