//! One difference between two surfaces.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::ids::{id, serde_as_text};
use crate::{ContractId, ContractKind, InvalidId, Name, digest};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    /// The contract as it was named before the change. Its name equals `owner.name`.
    pub contract: ContractId,
    pub owner: Name,
    /// `None` when the whole contract changes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub member: Option<Name>,
    #[serde(flatten)]
    pub kind: ChangeKind,
    /// The folder to which the change is confined, such as a manifest's (`.` is the root).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
    /// The files that state it, the most telling first.
    pub sources: Vec<String>,
    /// Why, in the author's words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The model or type still offers the retired name to code, as a property or a method.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stays_as_property: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ChangeKind {
    Added {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        value: Option<String>,
    },
    /// Spellings that `to` keeps stay valid: a column can be renamed while its field is not.
    Renamed {
        to: Name,
    },
    Dropped,
    Retyped {
        from: String,
        to: String,
    },
    /// A dependency's new version, or a decision's new wording.
    Bumped {
        from: String,
        to: String,
    },
    Deprecated,
}

id!(
    /// What a change does, whoever makes it and however many files state it.
    ChangeKey, "change key"
);

/// A change's content and the contract version it starts from. Stored as `KEY-VERSION`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ChangeId {
    pub key: ChangeKey,
    pub from_version: u64,
}

impl fmt::Display for ChangeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.key, self.from_version)
    }
}

impl FromStr for ChangeId {
    type Err = InvalidId;

    fn from_str(text: &str) -> Result<Self, InvalidId> {
        let invalid = || InvalidId::new("change id", text, "use KEY-VERSION");
        let (key, version) = text.rsplit_once('-').ok_or_else(invalid)?;
        Ok(Self { key: key.parse()?, from_version: version.parse().map_err(|_| invalid())? })
    }
}

serde_as_text!(ChangeId);

impl Change {
    /// The member that changes, or the contract itself.
    pub fn subject(&self) -> &Name {
        self.member.as_ref().unwrap_or(&self.owner)
    }

    /// Leaves out aliases, sources and the reason, which fill in as a model catches up with its migration.
    pub fn key(&self) -> ChangeKey {
        let (verb, result) = match &self.kind {
            ChangeKind::Added { .. } => ("added", ""),
            ChangeKind::Renamed { to } => ("renamed", self.spelling_of(to)),
            ChangeKind::Dropped => ("dropped", ""),
            ChangeKind::Retyped { to, .. } => ("retyped", to.as_str()),
            ChangeKind::Bumped { to, .. } => ("bumped", to.as_str()),
            ChangeKind::Deprecated => ("deprecated", ""),
        };
        let member = self.member.as_ref().map_or("", |member| &member.name);
        let scope = self.scope.as_deref().unwrap_or("");
        let parts = [self.contract.kind.prefix(), &self.contract.name, member, scope, verb, result];
        ChangeKey(format!("chg_{}", digest(parts)))
    }

    /// Whether code that uses the old name breaks.
    pub fn retires_a_name(&self) -> bool {
        matches!(self.kind, ChangeKind::Renamed { .. } | ChangeKind::Dropped)
            && self.contract.kind != ContractKind::Decision
    }

    pub fn has_same_subject(&self, other: &Self) -> bool {
        self.is_beside(other) && self.subject().name == other.subject().name
    }

    /// Whether this change brings back the name that `earlier` retired.
    pub fn redeclares(&self, earlier: &Self) -> bool {
        let declared = match &self.kind {
            ChangeKind::Added { .. } => &self.subject().name,
            ChangeKind::Renamed { to } => self.spelling_of(to),
            _ => return false,
        };
        earlier.retires_a_name() && self.is_beside(earlier) && declared == earlier.spelling_of(earlier.subject())
    }

    /// Whether this change starts from the name that the rename `earlier` gave.
    pub fn follows(&self, earlier: &Self) -> bool {
        earlier.successor().is_some_and(|name| self.is_beside(earlier) && name == self.spelling_of(self.subject()))
    }

    /// The new name, if this is a rename.
    pub fn successor(&self) -> Option<&str> {
        match &self.kind {
            ChangeKind::Renamed { to } => Some(self.spelling_of(to)),
            _ => None,
        }
    }

    /// The subject in full, such as `db.users.email`.
    pub fn path(&self) -> String {
        match &self.member {
            Some(member) => format!("{}.{}", self.contract, self.spelling_of(member)),
            None => self.contract.to_string(),
        }
    }

    /// Whether both subjects are members of one contract, or contracts of one kind.
    fn is_beside(&self, other: &Self) -> bool {
        self.scope == other.scope
            && match (&self.member, &other.member) {
                (Some(_), Some(_)) => self.contract == other.contract,
                (None, None) => self.contract.kind == other.contract.kind,
                _ => false,
            }
    }

    /// The spelling that the change is about: the alias, when a rename leaves the stored name alone.
    fn spelling_of<'a>(&self, name: &'a Name) -> &'a str {
        match &self.kind {
            ChangeKind::Renamed { to } if to.name == self.subject().name => name.aliases.first().unwrap_or(&name.name),
            _ => &name.name,
        }
    }
}

/// One clause, such as `db.users.email is now contact_email`. Holds users' text as they wrote it.
impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.path();
        match &self.kind {
            ChangeKind::Added { value: Some(text) } | ChangeKind::Bumped { to: text, .. }
                if self.contract.kind == ContractKind::Decision =>
            {
                write!(f, "decided: {text:?}")?;
            }
            // A signature has brackets of its own.
            ChangeKind::Added { value: Some(value) } if value.starts_with('(') => {
                write!(f, "{path} was added {value}")?
            }
            ChangeKind::Added { value: Some(value) } => write!(f, "{path} was added ({value})")?,
            ChangeKind::Added { value: None } => write!(f, "{path} was added")?,
            ChangeKind::Renamed { to } if self.member.is_none() && to.name == self.owner.name => {
                write!(f, "the model {} of {path} is now {}", self.spelling_of(&self.owner), self.spelling_of(to))?;
            }
            ChangeKind::Renamed { to } => {
                let successor = self.spelling_of(to);
                write!(f, "{path} is now {successor}")?;
                if let Some(alias) = to.aliases.iter().find(|alias| *alias != successor) {
                    write!(f, " ({alias} in code)")?;
                }
            }
            ChangeKind::Dropped if self.contract.kind == ContractKind::Db => write!(f, "{path} was dropped")?,
            ChangeKind::Dropped => write!(f, "{path} was removed")?,
            ChangeKind::Retyped { from, to } | ChangeKind::Bumped { from, to } => {
                write!(f, "{path} went from {from} to {to}")?;
            }
            ChangeKind::Deprecated => write!(f, "{path} is deprecated")?,
        }
        match self.scope.as_deref() {
            None | Some(".") => Ok(()),
            Some(folder) => write!(f, " in {folder}"),
        }
    }
}
