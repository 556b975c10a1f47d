//! What a path says about a migration: its series, its number and its direction.

use datum_core::{Change, ContractKind};

use crate::text::{extension, file_name, folder, listed};

const MIGRATION_FOLDERS: &str = "migration migrations migrate versions drizzle changelog";
pub(crate) const SQL_EXTENSIONS: &str = "sql ddl psql pgsql";
const DOWN_MARKS: &str = "down undo rollback revert";
/// Whole schemas that are kept among migrations.
const SCHEMA_FILES: &str = "schema.sql structure.sql latest.sql";

/// A migration's path, cut where its numbering starts.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Migration<'a> {
    /// The folder whose migrations apply one after another.
    pub series: &'a str,
    numbered: &'a str,
    /// Its folder's name says so too. A number alone may just order a set of reports.
    is_certain: bool,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Run {
    /// By length first, so that a number of any size compares by value.
    Digits(usize, String),
    Letters(String),
}

impl<'a> Migration<'a> {
    pub fn at(path: &'a str) -> Option<Self> {
        let starts = || std::iter::once(0).chain(path.match_indices('/').map(|(at, _)| at + 1));
        let part = |start: usize| path[start..].split('/').next().unwrap_or_default();
        let home = starts().rfind(|&start| listed(MIGRATION_FOLDERS, part(start)));
        let name = file_name(path);
        let start = match home {
            _ if !listed(SQL_EXTENSIONS, extension(path)) && (home.is_none() || number(name).is_none()) => return None,
            Some(home) => starts()
                .find(|&start| start > home && number(part(start)).is_some())
                .or_else(|| (!listed(SCHEMA_FILES, name)).then_some(path.len() - name.len()))?,
            None => {
                let beside = if listed("up.sql down.sql migration.sql", name) { folder(path) } else { path };
                number(file_name(beside)).map(|_| beside.len() - file_name(beside).len())?
            }
        };
        Some(Self { series: folder(&path[..start]), numbered: &path[start..], is_certain: home.is_some() })
    }

    /// Natural order: `V2` comes before `V10`, and `V1__a` before `V1.1__b`.
    pub fn order(self) -> (Vec<Run>, Vec<Run>) {
        let version = number(self.numbered).map(|number| runs(&number.replace(['_', '-'], ".")));
        (version.unwrap_or_else(|| vec![Run::Letters(String::new())]), runs(self.numbered))
    }
}

/// The number that starts `0042_add`, `V1.2__add` or `2026-01-04-120000_add`.
fn number(name: &str) -> Option<&str> {
    let digits = name.strip_prefix(['V', 'v', 'U']).unwrap_or(name);
    let digits = Some(digits).filter(|digits| digits.starts_with(|first: char| first.is_ascii_digit()))?;
    let parts = digits.split_inclusive(['.', '_', '-']);
    let is_number = |part: &&str| {
        let part = part.trim_end_matches(['.', '_', '-']);
        !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit())
    };
    let length = match parts.take_while(is_number).map(str::len).sum() {
        0 => digits.bytes().take_while(u8::is_ascii_digit).count(),
        length => length,
    };
    Some(digits[..length].trim_end_matches(['.', '_', '-']))
}

fn runs(text: &str) -> Vec<Run> {
    let chunks = text.as_bytes().chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit());
    let run = |chunk: &[u8]| {
        let text = String::from_utf8_lossy(chunk).to_lowercase();
        let value = text.trim_start_matches('0');
        if chunk[0].is_ascii_digit() { Run::Digits(value.len(), value.to_owned()) } else { Run::Letters(text) }
    };
    chunks.map(run).collect()
}

/// Whether the file undoes a migration: `1_x.down.sql`, `1_x/down.sql`, `down/1_x.sql` or Flyway's `U1__x.sql`.
pub(crate) fn is_down(path: &str) -> bool {
    let name = file_name(path);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    stem.split('.').any(|part| listed(DOWN_MARKS, part))
        || stem.rsplit(['_', '-']).next().is_some_and(|last| listed("down rollback", last))
        || listed(DOWN_MARKS, file_name(folder(path)))
        || name.starts_with('U') && number(name).is_some()
}

/// How a message names the file that made a change: `migration 0042`, or the path itself.
pub fn describe_source(path: &str) -> String {
    let number = Migration::at(path).and_then(|migration| migration.numbered.rsplit('/').find_map(number));
    number.map_or_else(|| path.to_owned(), |number| format!("migration {number}"))
}

/// Whether `path` is a migration that runs no later than `change` does, so that old names belong in it.
pub fn is_history(path: &str, change: &Change) -> bool {
    let Some(migration) = Migration::at(path).filter(|_| change.contract.kind == ContractKind::Db) else {
        return false;
    };
    let sources = || change.sources.iter().filter_map(|source| Migration::at(source));
    if !migration.is_certain && !sources().any(|source| source.series == migration.series) {
        return false;
    }
    let made_at = sources().map(Migration::order).max();
    // Until a migration states the change, every migration runs against the old names.
    is_down(path) || made_at.is_none_or(|made_at| migration.order() <= made_at)
}
