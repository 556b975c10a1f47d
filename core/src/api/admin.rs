//! An organisation, its members, invites and tokens.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Email, InviteId, Quotas, Role, TokenId, TokenKind, TokenOrigin};
use crate::{Author, OrgId, Timestamp, WorkspaceId};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct OrgInfo {
    pub id: OrgId,
    pub created_at: Timestamp,
    pub members: usize,
    pub workspaces: usize,
    pub tokens: usize,
    pub quotas: Quotas,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct MemberInfo {
    pub email: Email,
    pub name: String,
    pub role: Role,
    pub joined_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Membership {
    pub role: Role,
    /// By default the name that they have, or else the start of their email.
    pub name: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewInvite {
    /// By default `member`. Someone who is a member already keeps their role.
    pub role: Option<Role>,
    /// Whoever redeems the invite gets this email. A member can name their own, to log in on another machine.
    pub email: Option<Email>,
    /// By default 7 days, and at most 30.
    pub expires_in_seconds: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct InviteInfo {
    pub id: InviteId,
    pub role: Role,
    pub email: Option<Email>,
    pub invited_by: Email,
    pub expires_at: Timestamp,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct IssuedInvite {
    /// A secret. Only a path, if the bus has not been told its public URL.
    pub link: String,
    pub invite: InviteInfo,
}

impl std::fmt::Debug for IssuedInvite {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("IssuedInvite").field("invite", &self.invite).finish_non_exhaustive()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    /// What the token is for.
    pub label: String,
    /// By default the caller. An admin can name a member whose role is `agent`.
    pub email: Option<Email>,
    /// By default `agent`.
    pub kind: Option<TokenKind>,
    /// The token never acts above this role.
    pub role: Option<Role>,
    /// The only workspace that the token opens.
    pub workspace: Option<WorkspaceId>,
    /// By default 90 days, and at most 365.
    pub expires_in_seconds: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct TokenInfo {
    pub id: TokenId,
    pub email: Email,
    pub label: String,
    pub kind: TokenKind,
    /// The role in which it acts now.
    pub role: Role,
    pub workspace: Option<WorkspaceId>,
    pub origin: TokenOrigin,
    /// The token that was exchanged for it. Revoking that one revokes this one.
    pub parent: Option<TokenId>,
    pub issued_at: Timestamp,
    pub expires_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct WorkspaceInfo {
    pub id: WorkspaceId,
    pub created_by: Author,
    pub created_at: Timestamp,
}
