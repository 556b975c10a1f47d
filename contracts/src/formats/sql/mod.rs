//! SQL scripts.

mod column;
mod coverage;
mod cursor;
pub(super) mod enums;
mod reason;
mod script;
mod statement;

use datum_core::ContractKind;

pub use coverage::Coverage;
use script::Source;
pub(super) use statement::steps_on;

use super::{Family, Format, Reader, always};
use crate::migration::{SQL_EXTENSIONS, is_down};
use crate::schema::Statement;
use crate::text::{extension, listed};

pub(super) const FAMILY: Family = Family {
    kind: ContractKind::Db,
    watch: &[
        "**/{migration,migrations,migrate,versions,drizzle,schema,schemas}/**/*.sql",
        "**/V[0-9]*__*.sql",
        "**/{db,database}/**/[0-9]*.sql",
        "**/{schema,structure}.sql",
        "**/*{.,_,-}schema.sql",
    ],
    formats: &[Format { files: SQL_EXTENSIONS, fits: always, reader: Reader::Text(script::read) }],
};

/// The statements in a string of another language, where a run of `?` is a computed part. It leaves out what it cannot read.
pub(super) fn embedded_statements(sql: &str) -> Vec<Statement> {
    script::statements(sql, Source::Embedded).0
}

/// How much of the SQL in a script, or in the strings of a migration in another language, is understood.
pub fn coverage(path: &str, text: &str) -> Coverage {
    let mut coverage = Coverage::default();
    if listed(SQL_EXTENSIONS, extension(path)) && !is_down(path) {
        coverage.add(text, Source::File);
    }
    super::orm::sql_strings(path, text).iter().for_each(|sql| coverage.add(sql, Source::Embedded));
    coverage
}
