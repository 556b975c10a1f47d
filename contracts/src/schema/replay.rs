//! Applies statements in order, remembering where each name went.

use std::sync::Arc;

use super::{Action, Column, Layer, Origin, Past, Statement, Step, Table, key};
use crate::names::unqualified;

/// No database allows more, and it bounds the cost of each statement.
const MOST_COLUMNS: usize = 4096;

impl Layer {
    pub(super) fn run(&mut self, path: &str, statements: &[Statement]) {
        let path: Arc<str> = path.into();
        for Statement { step, reason } in statements {
            self.apply(step, &Origin { path: path.clone(), reason: reason.as_deref().map(Into::into) });
        }
        self.tables.retain(|_, table| !table.is_temporary);
    }

    pub(super) fn declare(&mut self, path: &str, tables: &[Table]) {
        let origin = Origin { path: path.into(), reason: None };
        for table in tables {
            let declared = Table { columns: stamped(&table.columns, &origin), past: fresh(&origin), ..table.clone() };
            self.tables.insert(key(&table.name), declared);
        }
    }

    fn apply(&mut self, Step { table, action }: &Step, origin: &Origin) {
        match action {
            Action::CreateView => drop(self.views.insert(key(table))),
            Action::DropView | Action::DropTable | Action::RenameTable(_) => drop(self.views.remove(&key(table))),
            _ => {}
        }
        match action {
            Action::CreateTable { columns, if_missing, is_partial, is_temporary } => {
                let exists = self.tables.get(&key(table)).is_some_and(|known| !known.is_assumed);
                if !(exists && (*if_missing || *is_temporary)) {
                    let (columns, past) = (stamped(columns, origin), fresh(origin));
                    let (is_partial, is_temporary) = (*is_partial, *is_temporary);
                    let created = Table { columns, past, is_partial, is_temporary, ..Table::named(table) };
                    self.tables.insert(key(table), created);
                }
            }
            Action::CreateView if self.gone.get(table).is_some() => {
                let view = Table { past: fresh(origin), is_partial: true, ..Table::named(table) };
                self.tables.entry(key(table)).or_insert(view);
            }
            Action::DropView if self.tables.contains_key(&key(table)) => drop(self.take(table, origin)),
            Action::CreateView | Action::DropView => {}
            Action::DropTable => drop(self.take(table, origin)),
            Action::RenameTable(to) => {
                let Some(mut renamed) = self.take(table, origin) else { return };
                // A new name without a schema stays in the old one's.
                let schema = renamed.name.rsplit_once('.').filter(|_| !to.contains('.'));
                let to = schema.map_or_else(|| to.clone(), |(schema, _)| format!("{schema}.{to}"));
                renamed.past.leave(&std::mem::replace(&mut renamed.name, to), origin);
                self.tables.insert(key(&renamed.name), renamed);
            }
            Action::Copy { from, sources, targets } => self.copy(table, from, sources, targets, origin),
            _ => {
                let assumed = || Table { past: fresh(origin), ..Table::assumed(table) };
                self.tables.entry(self.key_of(table)).or_insert_with(assumed).alter(action, origin);
            }
        }
    }

    /// A name without a schema also finds a table that has one, as a search path would.
    pub(super) fn key_of(&self, name: &str) -> String {
        let name = key(name);
        if self.tables.contains_key(&name) {
            return name;
        }
        self.tables.keys().find(|known| known.ends_with(&name) && unqualified(known) == name).cloned().unwrap_or(name)
    }

    fn take(&mut self, name: &str, origin: &Origin) -> Option<Table> {
        let known = self.tables.remove(&self.key_of(name));
        let table = known.or_else(|| self.gone.get(name).is_none().then(|| Table::assumed(name)))?;
        self.gone.record(&table.name, origin, table.is_assumed && table.past.names.is_empty());
        Some(table)
    }

    fn copy(&mut self, into: &str, from: &str, sources: &[Option<String>], targets: &[String], origin: &Origin) {
        let (into, from) = (self.key_of(into), self.key_of(from));
        let Some(source_table) = self.tables.get(&from) else { return };
        let lineage = |source: &Option<String>| {
            let column = &source_table.columns[source_table.position(source.as_ref()?)?];
            Some((key(&column.name), column.past.clone()))
        };
        let lineages: Vec<_> = sources.iter().take(MOST_COLUMNS).map(lineage).collect();
        let gone = source_table.gone.clone();
        // Only a table made by this very file is a rebuild. Otherwise rows are merely moved.
        let is_target = |table: &&mut Table| into == from || table.past.origin.path == origin.path;
        let Some(table) = self.tables.get_mut(&into).filter(is_target) else { return };
        table.gone.0.extend(gone.0);
        for (at, lineage) in lineages.into_iter().enumerate() {
            let at = if targets.is_empty() { Some(at) } else { targets.get(at).and_then(|name| table.position(name)) };
            if let Some((column, (name, past))) = at.and_then(|at| table.columns.get_mut(at)).zip(lineage) {
                column.past.names = past.names;
                if key(&column.name) != name {
                    column.past.leave(&name, origin);
                }
            }
        }
    }
}

impl Table {
    pub(super) fn assumed(name: &str) -> Self {
        Self { is_assumed: true, is_partial: true, ..Self::named(name) }
    }

    fn alter(&mut self, action: &Action, origin: &Origin) {
        match action {
            Action::AddColumn(column) if self.position(&column.name).is_none() && self.columns.len() < MOST_COLUMNS => {
                self.columns.push(Column { past: fresh(origin), ..column.clone() });
            }
            Action::DropColumn(name) => drop(self.take(name, origin)),
            Action::RenameColumn { from, to } if from != to => {
                // A guarded rename whose work is already done.
                if self.position(from).is_none() && self.position(to).is_some() {
                    return;
                }
                let Some((at, mut column)) = self.take(from, origin) else { return };
                column.past.leave(&std::mem::replace(&mut column.name, to.clone()), origin);
                self.columns.insert(at, column);
            }
            Action::AlterColumn { column, kind, required } => {
                let Some(at) = self.position(column) else { return };
                let column = &mut self.columns[at];
                column.kind = kind.clone().or(column.kind.take());
                column.required = required.unwrap_or(column.required);
                if column.past.names.is_empty() {
                    column.past.origin = origin.clone();
                }
            }
            Action::Deprecate { column } => {
                if let Some(at) = self.position(column) {
                    (self.columns[at].is_deprecated, self.columns[at].past.origin) = (true, origin.clone());
                }
            }
            Action::Link { column, target } => {
                if let Some(at) = self.position(column) {
                    self.columns[at].target = Some(target.clone());
                }
            }
            _ => {}
        }
    }

    fn take(&mut self, name: &str, origin: &Origin) -> Option<(usize, Column)> {
        let known = self.position(name).map(|at| (at, self.columns.remove(at)));
        let was_assumed = known.is_none();
        let assumed = || self.gone.get(name).is_none().then(|| (self.columns.len(), Column::named(name)));
        let (at, column) = known.or_else(assumed)?;
        self.gone.record(&column.name, origin, was_assumed);
        Some((at, column))
    }
}

impl Past {
    fn leave(&mut self, name: &str, origin: &Origin) {
        self.names.push(key(name));
        self.origin = origin.clone();
    }
}

fn fresh(origin: &Origin) -> Past {
    Past { names: Vec::new(), origin: origin.clone() }
}

fn stamped(columns: &[Column], origin: &Origin) -> Vec<Column> {
    columns.iter().take(MOST_COLUMNS).map(|column| Column { past: fresh(origin), ..column.clone() }).collect()
}
