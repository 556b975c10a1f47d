//! Replays Django's operations, which name models and fields rather than tables and columns.

use super::{Action, Amendment, Column, Layer, Origin, Step, Table, key};

/// Its step names the table that the model has unless it chooses another.
#[derive(Debug, PartialEq)]
pub(crate) enum ModelAction {
    Create { model: String, table: Option<String>, columns: Vec<Column> },
    CreateProxy,
    Delete,
    Rename { model: String, usual_table: String },
    SetTable(Option<String>),
    AddField(Column),
    AlterField(Column),
    RemoveField(String),
    RenameField { from: String, to: String },
}

#[derive(Debug, Clone)]
pub(super) enum ModelTable {
    Usual,
    Chosen(String),
    /// A proxy has none.
    Absent,
}

pub(crate) fn app_table(app: &str, model: &str) -> String {
    if app == "." { model.to_lowercase() } else { format!("{app}_{model}").to_lowercase() }
}

impl Layer {
    /// The name of the table that a step is about.
    pub(super) fn subject<'a>(&'a self, step: &'a Step) -> &'a str {
        match self.model_tables.get(&step.table) {
            Some(ModelTable::Chosen(table)) if matches!(step.action, Action::Model(_)) => table,
            _ => &step.table,
        }
    }

    pub(super) fn apply_to_model(&mut self, step: &Step, action: &ModelAction, origin: &Origin) {
        let (usual, table) = (&step.table, self.subject(step).to_owned());
        let choice = |table: &Option<String>| table.clone().map_or(ModelTable::Usual, ModelTable::Chosen);
        let held = self.model_tables.entry(usual.clone()).or_insert(ModelTable::Usual).clone();
        match action {
            ModelAction::Create { model, table, columns } => {
                self.model_tables.insert(usual.clone(), choice(table));
                let name = table.as_ref().unwrap_or(usual);
                self.create(Table { model: Some(model.clone()), ..Table::named(name) }, columns, origin);
            }
            ModelAction::CreateProxy => drop(self.model_tables.insert(usual.clone(), ModelTable::Absent)),
            ModelAction::Rename { model, usual_table } => {
                self.model_tables.insert(usual_table.clone(), held.clone());
                if matches!(held, ModelTable::Usual) && usual != usual_table {
                    self.apply_to(&table, &Action::RenameTable(usual_table.clone()), origin);
                }
                let name = if matches!(held, ModelTable::Usual) { usual_table } else { &table };
                if let Some(table) = self.tables.get_mut(&key(name)) {
                    (table.model, table.past.origin) = (Some(model.clone()), origin.clone());
                }
            }
            _ if matches!(held, ModelTable::Absent) => {}
            ModelAction::Delete => self.apply_to(&table, &Action::DropTable, origin),
            ModelAction::SetTable(chosen) => {
                self.model_tables.insert(usual.clone(), choice(chosen));
                let name = chosen.as_ref().unwrap_or(usual);
                if *name != table {
                    self.apply_to(&table, &Action::RenameTable(name.clone()), origin);
                }
            }
            _ => self.altered(&table, origin).alter_field(action, origin),
        }
    }
}

impl Table {
    fn field(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.field.as_deref() == Some(name))
    }

    fn alter_field(&mut self, action: &ModelAction, origin: &Origin) {
        match action {
            ModelAction::AddField(column) => self.alter(&Action::AddColumn(column.clone()), origin),
            ModelAction::RemoveField(field) => {
                let column = self.field(field).map_or(field, |at| &self.columns[at].name);
                self.alter(&Action::DropColumn(column.clone()), origin);
            }
            ModelAction::AlterField(new) => {
                let Some(at) = new.field.as_ref().and_then(|field| self.field(field)) else {
                    let (kind, required, is_deprecated) = (new.kind.clone(), Some(new.required), new.is_deprecated);
                    return self.amend(
                        &new.name,
                        origin,
                        Amendment { kind, required, is_deprecated, ..Amendment::default() },
                    );
                };
                self.alter(&Action::RenameColumn { from: self.columns[at].name.clone(), to: new.name.clone() }, origin);
                let old = &mut self.columns[at];
                if old.past.names.is_empty() {
                    old.past.origin = origin.clone();
                }
                *old = Column { past: std::mem::take(&mut old.past), ..new.clone() };
            }
            ModelAction::RenameField { from, to } => {
                let old = self.field(from).map(|at| &self.columns[at]);
                let name = old.map_or(from, |old| &old.name).clone();
                let suffix = name.strip_prefix(from.as_str()).filter(|_| !old.is_some_and(|old| old.has_own_name));
                let new_name = suffix.map_or_else(|| name.clone(), |suffix| format!("{to}{suffix}"));
                self.alter(&Action::RenameColumn { from: name, to: new_name.clone() }, origin);
                if let Some(column) = self.position(&new_name).map(|at| &mut self.columns[at]) {
                    (column.field, column.past.origin) = (Some(to.clone()), origin.clone());
                }
            }
            _ => {}
        }
    }
}
