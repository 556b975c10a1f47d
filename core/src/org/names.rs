//! What members, tokens and invites are known by.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::InvalidId;
use crate::ids::{id, serde_as_text};

const EMAIL_BYTES: usize = 254;

/// Identifies a member. ASCII letters are kept in lower case, so that their case never matters.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Email(String);

impl Email {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// What comes before the `@`.
    pub fn local_part(&self) -> &str {
        self.0.rsplit_once('@').map_or(&self.0, |(local, _)| local)
    }
}

impl FromStr for Email {
    type Err = InvalidId;

    fn from_str(text: &str) -> Result<Self, InvalidId> {
        let has_both_parts =
            text.rsplit_once('@').is_some_and(|(local, domain)| !local.is_empty() && !domain.is_empty());
        if has_both_parts && text.len() <= EMAIL_BYTES && !text.contains(|c: char| c.is_whitespace() || c.is_control())
        {
            return Ok(Self(text.to_ascii_lowercase()));
        }
        Err(InvalidId::new("email", text, "use NAME@DOMAIN, in at most 254 bytes and without spaces"))
    }
}

impl fmt::Display for Email {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

serde_as_text!(Email);

id!(
    /// Names a token without revealing it.
    TokenId, "token id"
);
id!(
    /// Names an invite without revealing its code.
    InviteId, "invite id"
);

impl TokenId {
    pub fn from_random(random: u128) -> Self {
        Self(format!("tok_{}", crate::digest([random.to_be_bytes()])))
    }
}

impl InviteId {
    pub fn from_random(random: u128) -> Self {
        Self(format!("inv_{}", crate::digest([random.to_be_bytes()])))
    }
}

/// All that is stored of an invite's code. A code is random and long, so a fast hash is enough.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct InviteDigest(String);

impl InviteDigest {
    pub fn of(code: &str) -> Self {
        Self(format!("{:x}", Sha256::digest(code)))
    }
}
