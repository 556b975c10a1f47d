use std::fmt;
use std::str::FromStr;

use crate::ids::serde_as_text;
use crate::{CloneId, InvalidId, limits};

/// Where a change lives. Stored as `branch:CLONE:NAME`, `detached:CLONE:WORKTREE` or `pushed:NAME`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Holder {
    Branch { clone: CloneId, branch: String },
    Detached { clone: CloneId, worktree: String },
    Pushed { branch: String },
}

impl Holder {
    pub fn clone_id(&self) -> Option<&CloneId> {
        match self {
            Self::Branch { clone, .. } | Self::Detached { clone, .. } => Some(clone),
            Self::Pushed { .. } => None,
        }
    }

    pub fn branch(&self) -> Option<&str> {
        match self {
            Self::Branch { branch, .. } | Self::Pushed { branch } => Some(branch),
            Self::Detached { .. } => None,
        }
    }

    /// What to call it in a sentence.
    pub fn label(&self) -> &str {
        self.branch().unwrap_or("a detached HEAD")
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Branch { clone, branch } => write!(f, "branch:{clone}:{branch}"),
            Self::Detached { clone, worktree } => write!(f, "detached:{clone}:{worktree}"),
            Self::Pushed { branch } => write!(f, "pushed:{branch}"),
        }
    }
}

impl FromStr for Holder {
    type Err = InvalidId;

    fn from_str(text: &str) -> Result<Self, InvalidId> {
        let invalid =
            || InvalidId::new("holder", text, "use branch:CLONE:NAME, detached:CLONE:WORKTREE or pushed:NAME");
        if text.len() > limits::NAME_BYTES || text.contains('\0') {
            return Err(invalid());
        }
        let (kind, rest) = text.split_once(':').ok_or_else(invalid)?;
        match (kind, rest.split_once(':')) {
            ("pushed", _) => Ok(Self::Pushed { branch: rest.to_owned() }),
            ("branch", Some((clone, name))) => Ok(Self::Branch { clone: clone.parse()?, branch: name.to_owned() }),
            ("detached", Some((clone, name))) => {
                Ok(Self::Detached { clone: clone.parse()?, worktree: name.to_owned() })
            }
            _ => Err(invalid()),
        }
    }
}

serde_as_text!(Holder);
