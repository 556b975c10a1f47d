//! HTTP routes, whichever format states them.

use datum_core::{Change, Contract, ContractId, ContractKind};

/// The members of a route's contract whose targets are the types of its bodies.
pub(crate) const REQUEST: &str = "(request)";
pub(crate) const RESPONSE: &str = "(response)";

#[derive(Debug, Clone, Default)]
pub(crate) struct Route {
    /// In capitals, or `ANY`.
    pub method: String,
    /// With parameters written `{name}`.
    pub path: String,
    /// What a specification puts before all its paths, such as `/api/v1`.
    pub base: String,
    /// The operation's id, or the name of the handler.
    pub handler: Option<String>,
    /// The names of the shapes of its bodies.
    pub request: Option<String>,
    pub response: Option<String>,
    pub query: Vec<String>,
    pub is_deprecated: bool,
}

/// `api.GET /carts/{id}` is one, and `api.Cart` is not.
pub(crate) fn is_route(contract: &ContractId) -> bool {
    contract.kind == ContractKind::Api && contract.name.contains(" /")
}

#[derive(Debug, Default)]
pub(crate) struct Routes {}

impl Routes {
    pub fn assemble(_files: &[(&str, &[Route])]) -> Self {
        Self {}
    }

    pub fn contracts(&self) -> impl Iterator<Item = (ContractId, Contract)> {
        std::iter::empty()
    }

    pub fn changes_since(&self, _base: &Self) -> Vec<Change> {
        Vec::new()
    }
}
