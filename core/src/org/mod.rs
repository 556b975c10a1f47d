//! An organisation: its members, tokens, invites and workspaces.

mod access;
mod event;
mod names;

pub use access::{Permission, Role, TokenKind};
pub use event::{Quotas, TokenOrigin};
pub use names::{Email, InviteId, TokenId};
