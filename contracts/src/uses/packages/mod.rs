//! Uses of dependencies.

use datum_core::Change;

use super::spot::{Refers, Spot};

/// The whole words to search for, whatever their letter case.
pub(super) fn spellings(change: &Change) -> Vec<String> {
    vec![change.owner.name.clone()]
}

pub(super) fn judge(_spot: &Spot, _change: &Change, _evidence: &mut Vec<String>) -> Refers {
    Refers::No
}
