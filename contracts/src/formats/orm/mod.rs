//! Schemas and migrations of ORMs.

mod prisma;

use datum_core::ContractKind;

use super::{Family, Format, Reader, always};

pub(super) const FAMILY: Family = Family {
    kind: ContractKind::Db,
    watch: &["**/*.prisma"],
    formats: &[Format { files: "prisma", fits: always, reader: Reader::Text(prisma::read) }],
};
