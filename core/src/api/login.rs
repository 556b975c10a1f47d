//! Who a token stands for, and how tokens are handed over.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Email, Role, TokenId, TokenKind};
use crate::{OrgId, Timestamp, WorkspaceId};

/// What comes between the bus's URL and the code in an invite's link.
pub const JOIN_PATH: &str = "/join/";

/// The bus's URL and the code, if `link` is an invite's.
pub fn split_invite_link(link: &str) -> Option<(&str, &str)> {
    let (url, code) = link.trim().trim_end_matches('/').rsplit_once(JOIN_PATH)?;
    let is_code = !code.contains(['/', '?', '#']);
    (is_code && (url.starts_with("http://") || url.starts_with("https://"))).then_some((url, code))
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Identity {
    pub org: OrgId,
    pub email: Email,
    pub name: String,
    /// The member's role, or the token's if that is lower.
    pub role: Role,
    pub kind: TokenKind,
    /// The only workspace that the token opens.
    pub workspace: Option<WorkspaceId>,
    pub token_id: TokenId,
    pub issued_at: Timestamp,
    pub expires_at: Timestamp,
    /// True of a login's tokens, unless the login was made with a token of fixed life.
    pub renewable: bool,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct IssuedToken {
    pub id: TokenId,
    /// The secret, to be sent as `Authorization: Bearer TOKEN`.
    pub token: String,
    pub issued_at: Timestamp,
    pub expires_at: Timestamp,
}

impl fmt::Debug for IssuedToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IssuedToken")
            .field("id", &self.id)
            .field("expires_at", &self.expires_at)
            .finish_non_exhaustive()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Login {
    pub org: OrgId,
    pub email: Email,
    pub name: String,
    pub role: Role,
    /// For approving and administering. An agent's token or role yields none.
    pub person: Option<IssuedToken>,
    /// For stations, and anything else that an agent can reach.
    pub agent: IssuedToken,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewLogin {
    /// Where the tokens are kept, such as a machine's name.
    pub label: String,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Redemption {
    /// The last part of the invite's link.
    pub code: String,
    #[serde(default)]
    pub name: String,
    /// Ignored if the invite is bound to an email.
    #[serde(default)]
    pub email: String,
}
