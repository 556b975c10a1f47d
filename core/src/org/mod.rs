//! An organisation: its members, tokens, invites and workspaces.

mod access;
mod command;
mod decide;
mod event;
mod names;
mod person;
mod state;

use std::time::Duration;

pub use access::{Permission, Role, TokenKind};
pub use command::{Directive, LoginIds, OrgCommand, Request};
pub use event::{Ending, Invite, OrgEvent, Quotas, SignIn, Token, TokenOrigin};
pub use names::{Email, InviteDigest, InviteId, TokenId};
pub use person::{Entrance, Person};
pub use state::{Grant, Member, Org};

const INVITE_LIFE: Duration = Duration::from_hours(7 * 24);
const LONGEST_INVITE_LIFE: Duration = Duration::from_hours(30 * 24);
const LONGEST_TOKEN_LIFE: Duration = Duration::from_hours(365 * 24);

impl TokenKind {
    /// How long a login's token lasts without renewal.
    fn life(self) -> Duration {
        match self {
            Self::Agent => Duration::from_hours(90 * 24),
            Self::Person => LONGEST_TOKEN_LIFE,
        }
    }
}
