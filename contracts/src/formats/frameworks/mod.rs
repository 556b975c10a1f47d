//! Models and migrations of Django, SQLAlchemy and Rails.

use datum_core::ContractKind;

use super::Family;

pub(super) const FAMILY: Family = Family { kind: ContractKind::Db, watch: &[], formats: &[] };
