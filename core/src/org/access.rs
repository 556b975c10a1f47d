//! Who may do what.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{InvalidId, Refusal};

/// From least to most: each role may do all that the ones before it may.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Viewer,
    /// An account for a machine, such as CI.
    Agent,
    Member,
    Admin,
    Owner,
}

/// Whether a token is kept for a person's own commands, or lies where an agent can reach it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TokenKind {
    Agent,
    Person,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Permission {
    Read,
    Write,
    ManageOwnTokens,
    Approve,
    Administer,
    Erase,
}

impl Permission {
    /// The least role and kind of token that have it, and what it is called in a refusal.
    fn terms(self) -> (Role, TokenKind, &'static str) {
        match self {
            Self::Read => (Role::Viewer, TokenKind::Agent, "reading"),
            Self::Write => (Role::Agent, TokenKind::Agent, "writing"),
            Self::ManageOwnTokens => (Role::Viewer, TokenKind::Person, "managing tokens and invites"),
            Self::Approve => (Role::Member, TokenKind::Person, "approving"),
            Self::Administer => (Role::Admin, TokenKind::Person, "administering"),
            Self::Erase => (Role::Owner, TokenKind::Person, "erasing"),
        }
    }

    pub fn allows(self, role: Role, kind: TokenKind) -> bool {
        let (least_role, least_kind, _) = self.terms();
        role >= least_role && kind >= least_kind
    }

    pub fn check(self, role: Role, kind: TokenKind) -> Result<(), Refusal> {
        if self.allows(role, kind) {
            return Ok(());
        }
        let (least_role, _, action) = self.terms();
        let why = if role < least_role {
            format!("{action} needs the role {least_role} or above, and this token has the role {role}")
        } else {
            format!("{action} needs a person's token, and this is an agent's")
        };
        Err(Refusal::Forbidden(why))
    }
}

impl Role {
    pub const ALL: [Self; 5] = [Self::Owner, Self::Admin, Self::Member, Self::Agent, Self::Viewer];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Viewer => "viewer",
            Self::Agent => "agent",
            Self::Member => "member",
            Self::Admin => "admin",
            Self::Owner => "owner",
        }
    }

    /// The most powerful kind of token that is issued to this role.
    pub fn token_kind(self) -> TokenKind {
        if self == Self::Agent { TokenKind::Agent } else { TokenKind::Person }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for Role {
    type Err = InvalidId;

    fn from_str(text: &str) -> Result<Self, InvalidId> {
        let found = Self::ALL.into_iter().find(|role| role.as_str() == text);
        found.ok_or_else(|| InvalidId::new("role", text, "use owner, admin, member, agent or viewer"))
    }
}

impl fmt::Display for TokenKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Agent => "agent",
            Self::Person => "person",
        })
    }
}
