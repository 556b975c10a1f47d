//! Who a bearer token stands for.

use async_trait::async_trait;
use datum_core::api::BusKind;
use datum_core::{Author, Caller, OrgId};
use subtle::ConstantTimeEq;

#[async_trait]
pub trait Authenticator: Send + Sync {
    fn mode(&self) -> BusKind;

    /// `None` for a token that grants nothing.
    async fn authenticate(&self, token: &str) -> Option<Principal>;
}

#[derive(Debug, Clone)]
pub struct Principal {
    pub org: OrgId,
    /// The author of every event that the token causes. Without one, each submission is believed.
    pub subject: Option<Author>,
    pub is_admin: bool,
}

impl Principal {
    pub(crate) fn caller(&self, claimed: Author) -> Caller {
        Caller { author: self.subject.clone().unwrap_or(claimed), is_admin: self.is_admin }
    }
}

/// The solo bus's one token. Whoever has it owns the log.
pub struct SoloToken(String);

impl SoloToken {
    /// `None` for a blank token, which anyone could present.
    pub fn new(token: String) -> Option<Self> {
        (!token.trim().is_empty()).then_some(Self(token))
    }
}

#[async_trait]
impl Authenticator for SoloToken {
    fn mode(&self) -> BusKind {
        BusKind::Solo
    }

    async fn authenticate(&self, token: &str) -> Option<Principal> {
        let matches = bool::from(self.0.as_bytes().ct_eq(token.as_bytes()));
        matches.then(|| Principal { org: OrgId::local(), subject: None, is_admin: true })
    }
}
