//! Identifiers. Each kind is its own type, and all are safe in a URL path or a file name.

use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const MAX_ID_BYTES: usize = 100;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("invalid {what} {text:?}: {rule}")]
pub struct InvalidId {
    what: &'static str,
    text: String,
    rule: &'static str,
}

impl InvalidId {
    pub(crate) fn new(what: &'static str, text: &str, rule: &'static str) -> Self {
        Self { what, text: text.chars().take(MAX_ID_BYTES).collect(), rule }
    }
}

/// Sixteen hex digits that identify `parts`. Stored ids are made with it, so it must never change.
pub fn digest<P: AsRef<[u8]>>(parts: impl IntoIterator<Item = P>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update(part);
        hasher.update([0]);
    }
    hasher.finalize()[..8].iter().fold(String::with_capacity(16), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    })
}

/// Serialises a type as the text of its `Display` and `FromStr`, so that it can be a JSON key.
macro_rules! serde_as_text {
    ($name:ident) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }

        impl utoipa::PartialSchema for $name {
            fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
                String::schema()
            }
        }

        impl utoipa::ToSchema for $name {}
    };
}

macro_rules! id {
    ($(#[$doc:meta])* $name:ident, $what:literal) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::InvalidId;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                $crate::ids::check($what, text).map(|()| Self(text.to_owned()))
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&self.0)
            }
        }

        $crate::ids::serde_as_text!($name);
    };
}

pub(crate) use {id, serde_as_text};

fn is_id_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-')
}

pub(crate) fn check(what: &'static str, text: &str) -> Result<(), InvalidId> {
    let starts_well = text.starts_with(|c: char| c.is_ascii_alphanumeric());
    if starts_well && text.len() <= MAX_ID_BYTES && text.chars().all(is_id_char) {
        return Ok(());
    }
    Err(InvalidId::new(what, text, "use 1 to 100 letters, digits, '.', '_' or '-', starting with a letter or digit"))
}

id!(
    /// A tenant. The solo bus has one, `local`.
    OrgId, "organisation"
);
id!(
    /// One repository inside one organisation.
    WorkspaceId, "workspace"
);
id!(
    /// One agent conversation in one checkout.
    SessionId, "session id"
);
id!(
    /// One clone of a repository, with all its worktrees.
    CloneId, "clone id"
);
id!(
    /// Chosen by the client, so that a retry appends nothing twice.
    CommandId, "command id"
);
id!(
    /// A git commit.
    CommitId, "commit"
);
id!(
    /// Drawn when a log is created. Sequence numbers from one log mean nothing in another.
    LogId, "log id"
);

impl OrgId {
    pub fn local() -> Self {
        Self("local".to_owned())
    }
}

impl WorkspaceId {
    /// An id for a repository known by `identity`. The readable part is `label`, as far as it fits an id.
    pub fn derived(label: &str, identity: &str) -> Self {
        let label: String = label.chars().filter(|&c| is_id_char(c)).take(40).collect();
        let label = label.trim_start_matches(['.', '_', '-']);
        Self(format!("{}-{}", if label.is_empty() { "repo" } else { label }, digest([identity])))
    }
}

impl SessionId {
    /// The session of `conversation` in the checkout that `checkout` identifies.
    pub fn of(conversation: &str, checkout: &str) -> Self {
        Self(format!("ses_{}", digest([conversation, checkout])))
    }
}

impl CloneId {
    pub fn from_random(random: u128) -> Self {
        Self(format!("cln_{}", digest([random.to_be_bytes()])))
    }
}

impl CommandId {
    pub fn from_random(random: u128) -> Self {
        Self(format!("cmd_{random:032x}"))
    }
}

impl LogId {
    pub fn from_random(random: u128) -> Self {
        Self(format!("log_{random:032x}"))
    }
}

/// Names one gapless sequence of events.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StreamKey {
    pub org: OrgId,
    /// `None` is the organisation's own stream.
    pub workspace: Option<WorkspaceId>,
}

impl StreamKey {
    pub fn workspace(org: OrgId, workspace: WorkspaceId) -> Self {
        Self { org, workspace: Some(workspace) }
    }
}

impl fmt::Display for StreamKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.workspace {
            Some(workspace) => write!(f, "{}/{workspace}", self.org),
            None => self.org.fmt(f),
        }
    }
}
