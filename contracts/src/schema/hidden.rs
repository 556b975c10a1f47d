//! Whether a column that a model no longer lists may have gone to a base or a spread in a file that is not read.

use std::collections::HashMap;

use super::{Column, Layer, Table, key};
use crate::names::fold;
use crate::text::listed;

/// What projects keep in a base for all their models, folded.
const BOOKKEEPING: &str = "id uuid pk created updated modified deleted createdat updatedat modifiedat deletedat \
    createdon updatedon createdby updatedby createddate updateddate datecreated dateupdated datemodified";

/// For each unread base and folded name: how many of its heirs have lost that column, and how many still list it.
pub(super) struct Hideouts<'a>(HashMap<(&'a str, String), [usize; 2]>);

impl<'a> Hideouts<'a> {
    pub fn between(base: &Layer, head: &'a Layer) -> Self {
        let mut counts = HashMap::<_, [usize; 2]>::new();
        for new in head.tables.values().filter(|table| column_bases(table).next().is_some()) {
            let Some(old) = base.tables.get(&key(&new.name)) else { continue };
            for column in &old.columns {
                let is_kept = new.position(&column.name).is_some();
                for class in column_bases(new) {
                    counts.entry((class, fold(&column.name))).or_default()[usize::from(is_kept)] += 1;
                }
            }
        }
        Self(counts)
    }

    /// Most models have had an unread base all along, so such a base only excuses a column that looks shared.
    pub fn may_hold(&self, old: &Table, new: &'a Table, column: &Column) -> bool {
        let name = fold(&column.name);
        let is_shared = |class| {
            let [lost, kept] = self.0.get(&(class, name.clone())).copied().unwrap_or_default();
            listed(BOOKKEEPING, &name) || lost > 1 && kept == 0
        };
        let is_new =
            |class: &String| !old.unread_bases.contains(class) && (column.kind.is_none() || !is_relations(class));
        new.unread_bases.iter().any(is_new) || column_bases(new).any(is_shared)
    }
}

fn column_bases(table: &Table) -> impl Iterator<Item = &str> {
    table.unread_bases.iter().map(String::as_str).filter(|class| !is_relations(class))
}

/// The base that stands for a model's relations, where an ORM declares them apart from it.
pub(crate) fn relations_of(model: &str) -> String {
    format!("relations({model})")
}

fn is_relations(class: &str) -> bool {
    class.starts_with("relations(")
}
