//! Uses in GraphQL documents, in files of their own or in strings.

use datum_core::Change;

use super::spot::{Refers, Spot};

/// `None` if the spot is not in a GraphQL document.
pub(super) fn judge(_spot: &Spot, _change: &Change, _evidence: &mut Vec<String>) -> Option<Refers> {
    None
}
