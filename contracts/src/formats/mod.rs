//! File to reading. A format is one module and one row of [`FORMATS`].

mod decisions;
mod package_json;
mod prisma;
mod sql;
mod sql_statement;

use datum_core::ContractKind;
use unicode_normalization::UnicodeNormalization;

use crate::migration::SQL_EXTENSIONS;
use crate::schema::{Statement, Table};
use crate::text::{count_breaks, extension, file_name, listed};

struct Format {
    kind: ContractKind,
    /// Extensions, or whole file names.
    files: &'static str,
    read: fn(path: &str, text: &str) -> Result<Content, ReadError>,
}

const FORMATS: &[Format] = &[
    Format { kind: ContractKind::Db, files: SQL_EXTENSIONS, read: sql::read },
    Format { kind: ContractKind::Db, files: "prisma", read: prisma::read },
    Format { kind: ContractKind::Dep, files: "package.json", read: package_json::read },
    Format { kind: ContractKind::Decision, files: "md markdown", read: decisions::read },
];

/// The files that declare contracts unless a repository says otherwise. Match them in any letter case.
pub const DEFAULT_WATCH: &[(ContractKind, &str)] = &[
    (ContractKind::Db, "**/{migration,migrations,migrate,versions,drizzle,schema,schemas}/**/*.sql"),
    (ContractKind::Db, "**/{schema,structure}.sql"),
    (ContractKind::Db, "**/*{.,_,-}schema.sql"),
    (ContractKind::Db, "**/*.prisma"),
    (ContractKind::Dep, "**/package.json"),
    (ContractKind::Decision, "**/DECISIONS.md"),
];

/// What one file declares. It depends on no other file, so it can be cached by content.
#[derive(Debug)]
pub struct Reading(pub(crate) Content);

#[derive(Debug)]
pub(crate) enum Content {
    /// Statements that build or alter tables, in order.
    Script(Vec<Statement>),
    /// Tables as an ORM declares them.
    Models(Vec<Table>),
    /// Packages with their version ranges.
    Dependencies(Vec<(String, String)>),
    /// Slugs with their statements.
    Decisions(Vec<(String, String)>),
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct ReadError {
    pub line: u32,
    pub cause: String,
}

impl ReadError {
    fn at(text: &str, offset: usize, cause: impl Into<String>) -> Self {
        Self { line: count_breaks(&text[..offset]).saturating_add(1), cause: cause.into() }
    }

    /// An editor empties a file before it saves, and that must not read as dropping every table.
    fn unless_filled(text: &str) -> Result<(), Self> {
        if text.trim().is_empty() { Err(Self::at(text, 0, "the file is empty")) } else { Ok(()) }
    }
}

fn format_of(kind: ContractKind, path: &str) -> Option<&'static Format> {
    let fits = |files| listed(files, extension(path)) || listed(files, file_name(path));
    FORMATS.iter().find(|format| format.kind == kind && fits(format.files))
}

/// Whether `path` is in a format that can declare contracts of this kind.
pub fn can_read(kind: ContractKind, path: &str) -> bool {
    format_of(kind, path).is_some()
}

/// Fails on a file that is half typed or in conflict, so that the caller can keep its last good reading.
pub fn read(kind: ContractKind, path: &str, text: &str) -> Result<Reading, ReadError> {
    let text = &normalised(kind, text);
    let format = format_of(kind, path).ok_or_else(|| ReadError::at(text, 0, "not a format that Datum reads"))?;
    let mut markers = text.match_indices("<<<<<<< ").map(|(at, _)| at);
    if let Some(at) = markers.find(|&at| at == 0 || text[..at].ends_with('\n')) {
        return Err(ReadError::at(text, at, "a merge conflict is not resolved"));
    }
    (format.read)(path, text).map(Reading)
}

/// One kind of line end and of space, so that no format needs to know the others.
fn normalised(kind: ContractKind, text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let text = text.replace(|character: char| !character.is_ascii() && character.is_whitespace(), " ");
    // Only prose is composed: a name has to stay as source spells it.
    if kind == ContractKind::Decision { text.nfc().collect() } else { text }
}
