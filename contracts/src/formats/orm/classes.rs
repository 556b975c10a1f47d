//! Models that other files complete.

use crate::schema::{Base, Class, ModelKind, Nature, Table};

/// A table, or a set of columns for tables to share, that also has the columns of the models named `bases`.
pub(super) fn inheriting(table: Table, nature: Nature, bases: impl IntoIterator<Item = String>) -> Table {
    let class = Class { kind: ModelKind::Declaring, nature, bases: named(bases), ..Class::default() };
    Table { class: Some(Box::new(class)), ..table }
}

/// A model that only lends its name and relations to a table that migrations declare, as a Rails model does.
pub(super) fn attached(
    table: Table,
    nature: Nature,
    is_rooted: bool,
    bases: impl IntoIterator<Item = String>,
) -> Table {
    let class = Class { kind: ModelKind::Attached, nature, is_rooted, bases: named(bases), ..Class::default() };
    Table { class: Some(Box::new(class)), ..table }
}

fn named(bases: impl IntoIterator<Item = String>) -> Vec<Base> {
    bases.into_iter().map(|name| Base { name, module: String::new() }).collect()
}
