//! Routes that code declares.

use datum_core::ContractKind;

use super::Family;

pub(super) const FAMILY: Family = Family { kind: ContractKind::Api, watch: &[], formats: &[] };
