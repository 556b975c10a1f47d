//! What may be asked of an organisation. Only the bus builds these: ids and secrets are its to draw.

use std::time::Duration;

use super::{Email, Entrance, InviteDigest, InviteId, Person, Quotas, Role, TokenId};
use crate::WorkspaceId;
use crate::api::{Membership, NewInvite, NewToken};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum OrgCommand {
    /// The token's rights are judged with the request, so a revocation that comes first in the log always wins.
    Request { token: TokenId, request: Request, default_quotas: Quotas },
    /// The bus or its operator has established the right to this.
    Directive { directive: Directive, default_quotas: Quotas },
    /// Ends the tokens and invites that have run out.
    Expire,
}

/// What the holder of a token asks for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Request {
    SetMember {
        email: Email,
        membership: Membership,
    },
    RemoveMember {
        email: Email,
    },
    CreateInvite {
        id: InviteId,
        digest: InviteDigest,
        invite: NewInvite,
    },
    RevokeInvite {
        id: InviteId,
    },
    CreateToken {
        id: TokenId,
        token: NewToken,
    },
    RevokeToken {
        id: TokenId,
    },
    LogIn {
        ids: LoginIds,
        label: String,
    },
    Renew,
    LogOut,
    /// Does nothing if the workspace exists.
    OpenWorkspace {
        workspace: WorkspaceId,
    },
    EraseWorkspace {
        workspace: WorkspaceId,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Directive {
    /// Issues a token in `role`, after creating the organisation and adding or promoting the member as needed.
    Bootstrap {
        email: Email,
        role: Role,
        id: TokenId,
        life: Duration,
    },
    /// An invite for the first owner, in place of any earlier one from `invited_by`. It creates the organisation if
    /// need be, and does nothing if that has an owner.
    InviteFounder {
        id: InviteId,
        digest: InviteDigest,
        invited_by: Email,
    },
    SetQuotas {
        quotas: Quotas,
    },
    /// `email` counts only if the invite is not bound to one.
    Redeem {
        digest: InviteDigest,
        email: Email,
        name: String,
        ids: LoginIds,
    },
    /// Logs in the member whom the identity is linked to, after linking it as far as `entrance` allows.
    SignIn {
        person: Person,
        entrance: Entrance,
        ids: LoginIds,
        label: String,
    },
    IssueLogin {
        email: Email,
        ids: LoginIds,
        label: String,
    },
}

/// The ids for a login's tokens. `person` goes unused if the login yields no such token.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LoginIds {
    pub person: TokenId,
    pub agent: TokenId,
}
