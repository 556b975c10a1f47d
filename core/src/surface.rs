//! Contracts, and the surface that one state of a checkout declares.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::ids::serde_as_text;
use crate::{Change, ChangeKind, InvalidId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ContractKind {
    Db,
    Api,
    Dep,
    Decision,
}

impl ContractKind {
    pub const ALL: [Self; 4] = [Self::Db, Self::Api, Self::Dep, Self::Decision];

    pub fn prefix(self) -> &'static str {
        match self {
            Self::Db => "db",
            Self::Api => "api",
            Self::Dep => "dep",
            Self::Decision => "decision",
        }
    }
}

/// Stored as `db.users`, `api.GET /carts/{id}`, `dep.zod` or `decision.money-is-cents`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ContractId {
    pub kind: ContractKind,
    pub name: String,
}

impl ContractId {
    pub fn new(kind: ContractKind, name: impl Into<String>) -> Self {
        Self { kind, name: name.into() }
    }
}

impl fmt::Display for ContractId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.kind.prefix(), self.name)
    }
}

impl FromStr for ContractId {
    type Err = InvalidId;

    fn from_str(text: &str) -> Result<Self, InvalidId> {
        let parsed = text.split_once('.').filter(|(_, name)| !name.is_empty()).and_then(|(prefix, name)| {
            ContractKind::ALL.into_iter().find(|kind| kind.prefix() == prefix).map(|kind| Self::new(kind, name))
        });
        parsed.ok_or_else(|| InvalidId::new("contract", text, "use db.NAME, api.NAME, dep.NAME or decision.NAME"))
    }
}

serde_as_text!(ContractId);

/// Every spelling of one thing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Name {
    /// What the database, the wire or the registry calls it: the table or column.
    pub name: String,
    /// What code calls it, where a model declares it: the model or field. May repeat `name`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
}

impl Name {
    pub fn plain(name: impl Into<String>) -> Self {
        Self { name: name.into(), aliases: Vec::new() }
    }

    pub fn spellings(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.name).chain(&self.aliases).map(String::as_str)
    }
}

/// A column or field. A dependency has one per manifest, named for its folder (`.` is the root).
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    #[serde(flatten)]
    pub name: Name,
    /// Its type with nullability, such as `text not null`, or a dependency's version range.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// The contract that a relation or foreign key leads to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<ContractId>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deprecated: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contract {
    #[serde(flatten)]
    pub name: Name,
    /// For a contract with no members: a decision's statement.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<Member>,
    /// The file that declares it.
    pub source: String,
}

impl Contract {
    pub fn member(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.name.name == name)
    }
}

/// All contracts that one state of a checkout declares.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Surface {
    pub contracts: BTreeMap<ContractId, Contract>,
}

/// What turns one surface into another. The log holds these, so its size follows what changed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SurfaceDelta {
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub updated: BTreeMap<ContractId, Contract>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub removed: Vec<ContractId>,
}

impl SurfaceDelta {
    pub fn is_empty(&self) -> bool {
        self.updated.is_empty() && self.removed.is_empty()
    }
}

impl Surface {
    pub fn delta_to(&self, next: &Self) -> SurfaceDelta {
        let updated = next.contracts.iter().filter(|&(id, contract)| self.contracts.get(id) != Some(contract));
        SurfaceDelta {
            updated: updated.map(|(id, contract)| (id.clone(), contract.clone())).collect(),
            removed: self.contracts.keys().filter(|id| !next.contracts.contains_key(id)).cloned().collect(),
        }
    }

    pub fn apply(&mut self, delta: &SurfaceDelta) {
        for id in &delta.removed {
            self.contracts.remove(id);
        }
        self.contracts.extend(delta.updated.clone());
    }

    /// Whether this surface already looks as `change` would leave it.
    pub fn reflects(&self, change: &Change) -> bool {
        let found = self.find(change, &change.subject().name);
        match &change.kind {
            ChangeKind::Added { .. } => found.is_some(),
            ChangeKind::Dropped => found.is_none(),
            ChangeKind::Renamed { to } if to.name == change.subject().name => {
                found.is_some_and(|found| found.name.aliases == to.aliases)
            }
            ChangeKind::Renamed { to } => found.is_none() && self.find(change, &to.name).is_some(),
            ChangeKind::Retyped { to, .. } | ChangeKind::Bumped { to, .. } => {
                found.is_some_and(|found| found.value == Some(to))
            }
            ChangeKind::Deprecated => found.is_some_and(|found| found.deprecated),
        }
    }

    /// Whether this surface declares the subject of `change` under the name it had before.
    pub fn declares_subject(&self, change: &Change) -> bool {
        let subject = change.subject();
        self.find(change, &subject.name).is_some_and(|found| match &change.kind {
            ChangeKind::Renamed { to } if to.name == subject.name => found.name.aliases == subject.aliases,
            _ => true,
        })
    }

    /// What stands under `name` in the place of the subject of `change`.
    fn find(&self, change: &Change, name: &str) -> Option<Found<'_>> {
        let member = match (&change.member, &change.scope) {
            (Some(_), _) => name,
            (None, Some(folder)) if change.contract.kind == ContractKind::Dep => folder,
            (None, _) => {
                let contract = self.contracts.get(&ContractId::new(change.contract.kind, name))?;
                return Some(Found { name: &contract.name, value: contract.value.as_ref(), deprecated: false });
            }
        };
        let member = self.contracts.get(&change.contract)?.member(member)?;
        Some(Found { name: &member.name, value: member.value.as_ref(), deprecated: member.deprecated })
    }
}

struct Found<'a> {
    name: &'a Name,
    value: Option<&'a String>,
    deprecated: bool,
}
