//! Parts of a workspace's state and history.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::EventQuery;
use crate::{Author, Change, Claim, Contract, ContractId, Holder, SessionId, Timestamp, TrackedChange, WorkspaceId};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct WorkspaceSummary {
    pub id: WorkspaceId,
    /// The last event.
    pub seq: u64,
    pub version: u64,
    pub contracts: usize,
    pub live_changes: usize,
    pub sessions: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct SessionInfo {
    pub id: SessionId,
    pub author: Author,
    pub agent: String,
    pub holder: Holder,
    pub started_at: Timestamp,
    pub last_seen: Timestamp,
    pub synced_version: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ClaimInfo {
    pub session: SessionId,
    pub author: Author,
    /// The task, files and contracts that the session named.
    #[schema(value_type = Object)]
    pub declared: Claim,
    /// The files and contracts that no other session can claim exclusively.
    #[schema(value_type = Object)]
    pub exclusive: Claim,
    pub edited: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ContractInfo {
    pub id: ContractId,
    pub version: u64,
    /// As the trunk declares it, if it does.
    #[schema(value_type = Option<Object>)]
    pub trunk: Option<Contract>,
    /// Proposed and landed changes, oldest first.
    #[schema(value_type = Vec<Object>)]
    pub changes: Vec<Arc<TrackedChange>>,
}

/// A step in a contract's history. A proposed change keeps its version when it lands.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ContractVersion {
    pub seq: u64,
    pub version: u64,
    /// `change_proposed`, `change_landed` or `change_withdrawn`.
    pub event: String,
    pub by: Author,
    pub at: Timestamp,
    pub why: Option<String>,
    pub branch: Option<String>,
    #[schema(value_type = Object)]
    pub change: Change,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct DecisionInfo {
    pub seq: u64,
    /// The workspace's version once it was recorded.
    pub version: u64,
    pub by: Author,
    pub at: Timestamp,
    pub text: String,
    pub why: Option<String>,
    pub branch: Option<String>,
}

/// Selects part of a history by the `seq` of its items. The default is its first page.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct PageQuery {
    pub after: Option<u64>,
    pub before: Option<u64>,
    pub newest_first: bool,
    pub limit: Option<usize>,
}

impl PageQuery {
    pub fn of_kinds(self, kinds: &[&str]) -> EventQuery {
        let Self { after, before, newest_first, limit } = self;
        let kinds = kinds.iter().map(|&kind| kind.to_owned()).collect();
        EventQuery { after, before, kinds, contract: None, newest_first, limit }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Further items match.
    pub more: bool,
}
