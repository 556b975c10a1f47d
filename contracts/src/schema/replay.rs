//! Applies statements in order, remembering where each name went.

use std::sync::Arc;

use super::{Action, Amendment, Column, Layer, MOST_COLUMNS, Origin, Past, Statement, Table, key};
use crate::names::unqualified;

impl Layer {
    pub(super) fn run(&mut self, path: &str, statements: &[Statement]) {
        let path: Arc<str> = path.into();
        for Statement { step, reason } in statements {
            let origin = Origin { path: path.clone(), reason: reason.as_deref().map(Into::into) };
            match &step.action {
                Action::Model(action) => self.apply_to_model(step, action, &origin),
                action => self.apply_to(&step.table, action, &origin),
            }
        }
        self.tables.retain(|_, table| !table.is_temporary);
    }

    pub(super) fn declare(&mut self, path: &str, mut table: Table) {
        if Table::lists_only_values(&table.columns) && self.has_real_table(&table.name) {
            return;
        }
        let origin = Origin { path: path.into(), reason: None };
        table.columns.truncate(MOST_COLUMNS);
        table.columns.iter_mut().for_each(|column| column.past = fresh(&origin));
        self.tables.insert(key(&table.name), Table { past: fresh(&origin), ..table });
    }

    pub(super) fn create(&mut self, table: Table, columns: &[Column], origin: &Origin) {
        let stamped = columns.iter().take(MOST_COLUMNS).map(|column| Column { past: fresh(origin), ..column.clone() });
        self.tables.insert(key(&table.name), Table { columns: stamped.collect(), past: fresh(origin), ..table });
    }

    /// The table that a statement alters, which is taken to exist.
    pub(super) fn altered(&mut self, table: &str, origin: &Origin) -> &mut Table {
        self.tables.entry(self.key_of(table)).or_insert_with(|| Table { past: fresh(origin), ..Table::assumed(table) })
    }

    pub(super) fn apply_to(&mut self, table: &str, action: &Action, origin: &Origin) {
        match action {
            Action::CreateView => drop(self.views.insert(key(table))),
            Action::DropView | Action::DropTable | Action::RenameTable(_) => drop(self.views.remove(&key(table))),
            _ => {}
        }
        match action {
            Action::CreateTable { columns, if_missing, is_partial, is_temporary } => {
                let is_enum = Table::lists_only_values(columns);
                let is_same_kind = |known: &&Table| is_enum || !known.is_enum();
                let exists = self.tables.get(&key(table)).filter(is_same_kind).is_some_and(|known| !known.is_assumed);
                if !(exists && (*if_missing || *is_temporary) || is_enum && self.has_real_table(table)) {
                    let (is_partial, is_temporary) = (*is_partial, *is_temporary);
                    self.create(Table { is_partial, is_temporary, ..Table::named(table) }, columns, origin);
                }
            }
            Action::CreateView if self.gone.get(table).is_some() => {
                let view = Table { past: fresh(origin), is_partial: true, ..Table::named(table) };
                self.tables.entry(key(table)).or_insert(view);
            }
            Action::DropView if self.tables.contains_key(&key(table)) => drop(self.take(table, origin)),
            Action::CreateView | Action::DropView | Action::Follow(_) => {}
            Action::DropTable => drop(self.take(table, origin)),
            Action::RenameTable(to) => {
                let Some(mut renamed) = self.take(table, origin) else { return };
                // A new name without a schema stays in the old one's.
                let schema = renamed.name.rsplit_once('.').filter(|_| !to.contains('.'));
                let to = schema.map_or_else(|| to.clone(), |(schema, _)| format!("{schema}.{to}"));
                if renamed.is_enum() && self.gone.get(&to).is_some() {
                    self.retype(&renamed.name, &to);
                }
                renamed.past.leave(&std::mem::replace(&mut renamed.name, to), origin);
                self.tables.insert(key(&renamed.name), renamed);
            }
            Action::Copy { from, sources, targets } => self.copy(table, from, sources, targets, origin),
            _ => {
                self.altered(table, origin).alter(action, origin);
                if let Action::RenameColumn { from, to } = action {
                    self.rename_inline_enum(table, from, to);
                }
            }
        }
    }

    /// An enum that is rebuilt under another name takes the old one's place in the columns that moved to it.
    fn retype(&mut self, from: &str, to: &str) {
        let (from, to) = (key(unqualified(from)), key(unqualified(to)));
        for column in self.tables.values_mut().flat_map(|table| &mut table.columns) {
            if column.kind.as_ref().is_some_and(|kind| unqualified(kind.trim_end_matches("[]")) == from) {
                column.kind = column.kind.as_ref().map(|kind| kind.replace(&from, &to));
                column.target = Some(to.clone());
            }
        }
    }

    /// An inline enum is named after its column.
    fn rename_inline_enum(&mut self, table: &str, from: &str, to: &str) {
        let (old, new) = (format!("{table}_{from}"), format!("{table}_{to}"));
        let is_inline = self.tables.get(&key(&old)).is_some_and(Table::is_enum);
        let is_taken = self.has_real_table(&new);
        let column = self.tables.get_mut(&key(table)).and_then(|it| it.position(to).map(|at| &mut it.columns[at]));
        // A named type can be called so too, and stays as it is.
        let holds_it = |column: &&mut Column| column.kind.as_ref().is_some_and(|kind| kind.starts_with("enum"));
        if let Some(column) = column.filter(|_| is_inline && !is_taken).filter(holds_it) {
            column.target = Some(new.clone());
            let origin = column.past.origin.clone();
            self.apply_to(&old, &Action::RenameTable(new), &origin);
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
            let source = source.as_ref()?;
            let known = source_table.position(source).map(|at| source_table.columns[at].past.clone());
            Some((key(source), known.or_else(|| source_table.is_partial.then(Past::default))?))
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

    pub(super) fn alter(&mut self, action: &Action, origin: &Origin) {
        match action {
            Action::AddColumn(column) => self.add(Column { past: fresh(origin), ..column.clone() }),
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
                let Some(at) = self.position(column) else {
                    return self.amend(
                        column,
                        origin,
                        Amendment { kind: kind.clone(), required: *required, ..Amendment::default() },
                    );
                };
                let column = &mut self.columns[at];
                column.kind = kind.clone().or(column.kind.take());
                column.required = required.unwrap_or(column.required);
                if column.past.names.is_empty() {
                    column.past.origin = origin.clone();
                }
            }
            Action::Deprecate { column } => match self.position(column).map(|at| &mut self.columns[at]) {
                Some(column) => (column.is_deprecated, column.past.origin) = (true, origin.clone()),
                None => self.amend(column, origin, Amendment { is_deprecated: true, ..Amendment::default() }),
            },
            Action::Link { column, target } => {
                if let Some(at) = self.position(column) {
                    self.columns[at].target = Some(target.clone());
                }
            }
            _ => {}
        }
    }

    pub(super) fn amend(&mut self, column: &str, origin: &Origin, amendment: Amendment) {
        if self.is_partial && self.amendments.len() < MOST_COLUMNS {
            self.amendments.push(Amendment { column: column.to_owned(), origin: origin.clone(), ..amendment });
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
