//! What an organisation's stream holds. These shapes are a stored format: add to them, never change them.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Where a token came from, which sets how long its holder can stay.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TokenOrigin {
    /// Made on the database. It can be exchanged for a login that outlives it.
    Operator,
    /// One of a login's pair. It can be renewed.
    Login,
    /// Made through the API with a fixed life, which nothing that is made with it outlives.
    Fixed,
}

/// What an organisation may use. One that is not set falls back on the bus's default, and then on no limit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Quotas {
    pub members: Option<u32>,
    pub workspaces: Option<u32>,
    /// Live tokens and open invites, together.
    pub tokens: Option<u32>,
    /// On each node.
    pub requests_per_second: Option<u32>,
    /// Open event streams on each node.
    pub streams: Option<u32>,
}

impl Quotas {
    pub fn or(self, defaults: Self) -> Self {
        Self {
            members: self.members.or(defaults.members),
            workspaces: self.workspaces.or(defaults.workspaces),
            tokens: self.tokens.or(defaults.tokens),
            requests_per_second: self.requests_per_second.or(defaults.requests_per_second),
            streams: self.streams.or(defaults.streams),
        }
    }
}
