use std::fmt;

use datum_core::{Author, Change, ChangeId, ChangeState, Timestamp, TrackedChange};
use serde::Serialize;

use crate::render::{Table, ago, because};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Proposed,
    Landed,
    Withdrawn,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Proposed => "proposed",
            Self::Landed => "landed",
            Self::Withdrawn => "withdrawn",
        })
    }
}

/// A change that the bus knows of.
#[derive(Serialize)]
pub struct ChangeView {
    pub id: ChangeId,
    pub summary: String,
    pub state: Stage,
    pub author: Author,
    /// Where it is now. A withdrawn change is nowhere.
    pub branch: Option<String>,
    /// When it entered its state, by the clock and by the workspace's version.
    pub at: Timestamp,
    pub version: u64,
    /// Why it was made or, once it is withdrawn, why that was.
    pub why: Option<String>,
    pub change: Change,
}

impl ChangeView {
    pub fn of(tracked: &TrackedChange) -> Self {
        let change = tracked.change.clone();
        let (state, branch, why) = match &tracked.state {
            ChangeState::Proposed { holder } => (Stage::Proposed, Some(holder.label()), &change.reason),
            ChangeState::Landed { branch, .. } => (Stage::Landed, Some(branch.as_str()), &change.reason),
            ChangeState::Withdrawn { why, .. } => (Stage::Withdrawn, None, why),
        };
        Self {
            id: tracked.id.clone(),
            summary: change.to_string(),
            state,
            author: tracked.author.clone(),
            branch: branch.map(str::to_owned),
            at: tracked.state_at,
            version: tracked.state_version,
            why: why.clone(),
            change,
        }
    }

    pub fn add_row(&self, table: &mut Table) {
        table.row([&format_args!("v{}", self.version), &self.state, &self]);
    }
}

/// Such as `db.users.email is now contact_email (asha on asha/work, 40s ago): "phone signups"`.
impl fmt::Display for ChangeView {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.branch.as_ref().map(|branch| format!(" on {branch}")).unwrap_or_default();
        let statement = format_args!("{} ({}{place}, {})", self.summary, self.author.name, ago(self.at));
        f.write_str(&because(statement, self.why.as_deref()))
    }
}
