//! The bodies that the bus and its clients exchange over HTTP.

mod admin;
mod login;
mod sign_in;
mod views;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

pub use crate::org::{Email, InviteId, Quotas, Role, TokenId, TokenKind, TokenOrigin};
use crate::{Author, Command, CommandId, ContractId, Envelope, Refusal, Stamp};
pub use admin::*;
pub use login::*;
pub use sign_in::*;
pub use views::*;

/// The largest request body that a bus reads.
pub const BODY_BYTES: usize = 16 << 20;
/// Submissions in one request.
pub const BATCH: usize = 1000;
/// Events in one page, when the query sets no limit.
pub const DEFAULT_PAGE: usize = 100;
/// Events in one page, whatever the query asks for.
pub const LARGEST_PAGE: usize = 1000;

/// The response header that carries the [`LogId`](crate::LogId).
pub const LOG_HEADER: &str = "datum-log";
/// Names the stream message that says: all that is committed has been sent, so no command is half told.
pub const CAUGHT_UP: &str = "caught_up";
/// How a bus names itself in [`Health`].
pub const SERVICE: &str = "datum";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum BusKind {
    Solo,
    Team,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Health {
    pub service: String,
    pub mode: BusKind,
    pub version: String,
}

/// The last committed event of a stream. Zero if it has none.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Head {
    pub seq: u64,
    /// Differs if a restore or an erasure has given this `seq` to another event.
    #[serde(default)]
    #[schema(value_type = String)]
    pub stamp: Stamp,
}

/// An error, as RFC 9457 lays it out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    /// A URI such as [`Problem::INVALID_BODY`].
    #[serde(rename = "type")]
    pub kind: String,
    pub title: String,
    pub status: u16,
    pub detail: String,
}

impl Problem {
    /// Sending the same body again can never succeed.
    pub const INVALID_BODY: &str = "urn:datum:problem:invalid-body";
    /// The organisation has as many of something as it may.
    pub const OVER_QUOTA: &str = "urn:datum:problem:over-quota";
    pub const RATE_LIMITED: &str = "urn:datum:problem:rate-limited";
}

/// A command with the id that makes sending it again harmless.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Submission {
    pub id: CommandId,
    /// The checkout's git identity. Only the solo bus believes it.
    pub author: Author,
    /// An object whose `kind` names the command.
    #[schema(value_type = Object)]
    pub command: Command,
}

/// What became of one submission.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Receipt {
    pub id: CommandId,
    /// A replica that has reached this sequence number reflects the command.
    pub seq: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refusal: Option<Refusal>,
}

/// Selects part of a stream's history. The default is its first page.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct EventQuery {
    /// Only events with a greater sequence number.
    pub after: Option<u64>,
    /// Only events with a smaller sequence number.
    pub before: Option<u64>,
    /// Only these kinds, or all if empty.
    #[param(explode = false)]
    #[serde(with = "comma_separated", skip_serializing_if = "Vec::is_empty")]
    pub kinds: Vec<String>,
    /// Only the history of this contract.
    pub contract: Option<ContractId>,
    pub newest_first: bool,
    pub limit: Option<usize>,
}

impl EventQuery {
    /// As many as fit a page of the events that follow `seq`.
    pub fn following(seq: u64) -> Self {
        Self { after: Some(seq), limit: Some(LARGEST_PAGE), ..Self::default() }
    }

    pub fn page_size(&self) -> usize {
        self.limit.unwrap_or(DEFAULT_PAGE).clamp(1, LARGEST_PAGE)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct EventPage<E = Envelope> {
    pub events: Vec<E>,
    /// Further events match. A page of large events can end before its limit.
    pub more: bool,
}

mod comma_separated {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(items: &[String], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&items.join(","))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
        Ok(String::deserialize(deserializer)?.split(',').filter(|item| !item.is_empty()).map(str::to_owned).collect())
    }
}
