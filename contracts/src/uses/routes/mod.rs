//! Uses of routes.

use datum_core::{Change, Contract, Surface};

use super::spot::{Refers, Spot};
use crate::syntax::Node;

/// The whole words to search for, whatever their letter case.
pub(super) fn spellings(change: &Change) -> Vec<String> {
    vec![change.owner.name.clone()]
}

pub(super) fn judge(_spot: &Spot, _change: &Change, _evidence: &mut Vec<String>) -> Refers {
    Refers::No
}

/// The route that this call sends a request to, if it is an HTTP call to one of ours.
pub(super) fn requested<'s>(_call: Node, _surface: &'s Surface) -> Option<&'s Contract> {
    None
}
