//! Lists of dependencies.

mod package_json;

use datum_core::ContractKind;

use super::{Family, Format, Reader, always};

pub(super) const FAMILY: Family = Family {
    kind: ContractKind::Dep,
    watch: &["**/package.json"],
    formats: &[Format { files: "package.json", fits: always, reader: Reader::Text(package_json::read) }],
};
