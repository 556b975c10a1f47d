//! Signing in through a browser and an OpenID Connect provider.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::Login;
use crate::OrgId;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSignIn {
    /// Where on 127.0.0.1 the client waits for the browser.
    pub port: u16,
    /// The S256 challenge (RFC 7636) of a verifier that only the client holds.
    pub challenge: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct PendingSignIn {
    /// The provider's page, to be opened in a browser on the client's machine.
    pub url: String,
    /// The browser comes back with it.
    pub state: String,
    /// The bus's public URL, the only one at which a sign-in may be finished.
    pub bus: String,
    pub expires_in_seconds: u64,
}

/// The query that the provider sends the browser back with.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct ProviderAnswer {
    pub state: String,
    pub code: Option<String>,
    pub error: Option<String>,
    pub error_description: Option<String>,
}

/// The query that the bus sends the browser on to the client with.
#[derive(Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct RelayedAnswer {
    pub state: String,
    /// A client must send `code` to no other bus, which could be passing this one's sign-in off as its own.
    pub bus: String,
    pub code: Option<String>,
    pub error: Option<String>,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SignInProof {
    pub state: String,
    pub code: String,
    pub verifier: String,
    /// Needed the first time for each organisation, and always by someone who is in several.
    #[serde(default)]
    pub org: Option<OrgId>,
    /// Where the tokens are kept, such as a machine's name.
    pub label: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct SignedIn {
    pub login: Login,
    /// After a sign-up, some organisations that have added or invited the person's email.
    pub offers: Vec<OrgId>,
}
