//! SQL scripts.

mod script;
mod statement;

use datum_core::ContractKind;

use super::{Family, Format, Reader, always};
use crate::migration::SQL_EXTENSIONS;
use crate::schema::Statement;

pub(super) const FAMILY: Family = Family {
    kind: ContractKind::Db,
    watch: &[
        "**/{migration,migrations,migrate,versions,drizzle,schema,schemas}/**/*.sql",
        "**/{schema,structure}.sql",
        "**/*{.,_,-}schema.sql",
    ],
    formats: &[Format { files: SQL_EXTENSIONS, fits: always, reader: Reader::Text(script::read) }],
};

/// The statements in a string of another language, where a run of `?` is a computed part. It leaves out what it cannot read.
pub(super) fn embedded_statements(sql: &str) -> Vec<Statement> {
    script::embedded(sql)
}
