//! ORM schemas, migrations written in code, enums and deprecation marks.

mod builders;
mod hostile;
mod mapped;
mod models;
mod properties;
mod refactors;
mod sql;
mod strings;

use datum_core::ChangeKind;

use crate::support::{Files, changes, snapshot};

const START: (&str, &str) = ("migrations/0001_start.sql", crate::support::START);

/// The changes other than additions, in order.
fn losses(base: Files, edits: Files) -> Vec<String> {
    let describe = |change: datum_core::Change| match &change.kind {
        ChangeKind::Added { .. } => None,
        ChangeKind::Renamed { to } => Some(format!("{} -> {}", change.path(), to.name)),
        ChangeKind::Retyped { to, .. } => Some(format!("{}: {to}", change.path())),
        other => Some(format!("{} {other:?}", change.path())),
    };
    let mut losses: Vec<_> = changes(base, edits).into_iter().filter_map(describe).collect();
    losses.sort();
    losses
}

fn tables(files: Files) -> Vec<String> {
    snapshot(files).surface().contracts.keys().map(|id| id.name.to_string()).collect()
}
