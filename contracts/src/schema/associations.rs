//! What Rails and Eloquent models add to the tables that migrations and schema dumps declare. They declare none themselves.

use std::collections::BTreeMap;

use datum_core::Contract;

use super::classes::{Classes, Declared, ModelKind, Nature};
use super::{Column, key};
use crate::names::{other_numbers, words};

pub(super) struct Model<'a> {
    pub name: &'a str,
    /// In lower case.
    pub table: String,
    /// Associations and ignored columns, each with the file that states it.
    pub columns: Vec<(&'a str, &'a Column)>,
    pub properties: Vec<String>,
}

/// The models whose table exists.
pub(super) fn models<'a>(classes: &Classes<'a>, tables: &BTreeMap<String, Contract>) -> Vec<Model<'a>> {
    let is_concrete =
        |class: &Declared| class.class.kind == ModelKind::Attached && class.class.nature == Nature::Undecided;
    let model = |(at, declared): (usize, &Declared<'a>)| {
        let lineage = classes.lineage(at);
        let ancestry = || lineage.classes.iter().map(|&at| &classes.all[at]);
        let columns: Vec<_> =
            ancestry().flat_map(|it| it.table.columns.iter().map(|column| (it.path, column))).collect();
        let has_unread_parent = || !lineage.unread.is_empty() && !columns.is_empty();
        if !ancestry().any(|ancestor| ancestor.class.is_rooted) && !has_unread_parent() {
            return None;
        }
        // A subclass keeps its rows in the table of its furthest concrete ancestor.
        let given = ancestry().map(|ancestor| &ancestor.table.name).find(|name| !name.is_empty());
        let names = match given {
            Some(given) => vec![key(given)],
            None => usual_tables(ancestry().rfind(|ancestor| is_concrete(ancestor))?),
        };
        let table = names.into_iter().find(|name| tables.contains_key(name))?;
        Some(Model { name: declared.name, table, columns, properties: classes.properties(&lineage) })
    };
    classes.all.iter().enumerate().filter(|(_, class)| is_concrete(class)).filter_map(model).collect()
}

/// A module may lend its name as a prefix.
fn usual_tables(declared: &Declared) -> Vec<String> {
    let own = words(declared.name).join("_");
    let prefixed = declared.class.outer.iter().map(|outer| format!("{}_{own}", words(outer).join("_")));
    let forms = |name: String| other_numbers(&name).into_iter().chain([name]);
    prefixed.chain([own.clone()]).flat_map(forms).collect()
}
