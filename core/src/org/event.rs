//! What an organisation's stream holds. These shapes are a stored format: add to them, never change them.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Email, InviteDigest, InviteId, Role, TokenId, TokenKind};
use crate::{Timestamp, WorkspaceId};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum OrgEvent {
    OrgCreated,
    QuotasSet {
        quotas: Quotas,
    },
    MemberAdded {
        email: Email,
        name: String,
        role: Role,
    },
    MemberChanged {
        email: Email,
        name: String,
        role: Role,
    },
    MemberRemoved {
        email: Email,
    },
    SignInLinked {
        email: Email,
        sign_in: SignIn,
    },
    InviteCreated {
        id: InviteId,
        invite: Invite,
    },
    InviteEnded {
        id: InviteId,
        cause: Ending,
    },
    TokenIssued {
        id: TokenId,
        token: Token,
    },
    TokenRenewed {
        id: TokenId,
        expires_at: Timestamp,
    },
    TokenEnded {
        id: TokenId,
        cause: Ending,
    },
    WorkspaceCreated {
        workspace: WorkspaceId,
    },
    WorkspaceErased {
        workspace: WorkspaceId,
    },
    /// A kind from a later release. Never written.
    #[serde(other)]
    Unknown,
}

impl OrgEvent {
    /// The `kind` that it is stored with.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::OrgCreated => "org_created",
            Self::QuotasSet { .. } => "quotas_set",
            Self::MemberAdded { .. } => "member_added",
            Self::MemberChanged { .. } => "member_changed",
            Self::MemberRemoved { .. } => "member_removed",
            Self::SignInLinked { .. } => "sign_in_linked",
            Self::InviteCreated { .. } => "invite_created",
            Self::InviteEnded { .. } => "invite_ended",
            Self::TokenIssued { .. } => "token_issued",
            Self::TokenRenewed { .. } => "token_renewed",
            Self::TokenEnded { .. } => "token_ended",
            Self::WorkspaceCreated { .. } => "workspace_created",
            Self::WorkspaceErased { .. } => "workspace_erased",
            Self::Unknown => "unknown",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Redeemed,
    Revoked,
    LoggedOut,
    Expired,
}

/// A person as an identity provider knows them.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SignIn {
    pub issuer: String,
    pub subject: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Invite {
    pub digest: InviteDigest,
    pub role: Role,
    pub email: Option<Email>,
    pub invited_by: Email,
    /// It cannot be redeemed as a member whose role is above this.
    pub inviter_role: Role,
    pub expires_at: Timestamp,
}

/// What a token allows. The secret itself is never stored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Token {
    pub email: Email,
    pub label: String,
    pub kind: TokenKind,
    /// Up to this, the token follows its member's role.
    pub ceiling: Option<Role>,
    pub workspace: Option<WorkspaceId>,
    pub origin: TokenOrigin,
    /// The other token of its login.
    pub partner: Option<TokenId>,
    /// The token that was exchanged for it.
    pub parent: Option<TokenId>,
    pub issued_at: Timestamp,
    pub expires_at: Timestamp,
}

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
    /// Each member's live tokens and open invites, together.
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
