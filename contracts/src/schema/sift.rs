//! Checks what one layer reports against what all of them declare.

use datum_core::{ChangeKind, Name};

use super::compare::Difference;
use super::merge::{Database, Style, id};
use super::{ENUM, Layer, Table, key};
use crate::text::extension;

impl Database {
    /// Corrects what a layer cannot know: the column of a field that it never saw declared, and where a model went.
    pub(super) fn respelled(&self, mut difference: Difference, base: &Self) -> Difference {
        let table = &difference.table;
        match (&mut difference.column, &mut difference.kind) {
            (Some(column), kind) if difference.is_stated && base.find(&table.name, Some(column)).is_none() => {
                let members = base.contract(&table.name).into_iter().flat_map(|contract| &contract.members);
                let known = members.map(|member| &member.name).find(|name| name.aliases.contains(&column.name));
                if let Some(known) = known.filter(|_| extension(&difference.origin.path) == "py") {
                    if let ChangeKind::Renamed { to } = kind {
                        let suffix = known.name.strip_prefix(&column.name);
                        to.name = suffix.map_or_else(|| known.name.clone(), |suffix| format!("{}{suffix}", to.name));
                    }
                    *column = known.clone();
                }
            }
            (None, kind @ ChangeKind::Dropped) if !table.aliases.is_empty() => {
                let names = self.merged.contracts.values().map(|contract| &contract.name);
                let mut heirs =
                    names.filter(|name| name.aliases == table.aliases && base.contract(&name.name).is_none());
                if let Some(heir) = heirs.next() {
                    *kind = ChangeKind::Renamed { to: heir.clone() };
                }
            }
            _ => {}
        }
        difference
    }

    /// Whether an enum comes, goes or is renamed only because its column does.
    pub(super) fn is_incidental(&self, difference: &Difference, base: &Self) -> bool {
        let is_added = matches!(difference.kind, ChangeKind::Added { .. });
        let state = if is_added { self } else { base };
        let values = state.contract(&difference.table.name).filter(|it| it.value.as_deref() == Some(ENUM));
        let Some(values) = values.filter(|_| difference.column.is_none()) else { return false };
        let target = Some(id(&values.name.name));
        state.merged.contracts.values().any(|table| {
            table.members.iter().filter(|member| member.target == target).any(|member| {
                let is_inline = key(&format!("{}_{}", table.name.name, member.name.name)) == key(&values.name.name);
                // A named type can be called so too, and a statement that renames it counts.
                let follows = !difference.is_stated || member.value.as_ref().is_some_and(|it| it.starts_with(ENUM));
                difference.kind == ChangeKind::Dropped || keeps_alias(difference) || is_inline && follows
            })
        })
    }

    /// Whether new files of a series create tables that are already here: old migrations have been moved or restored.
    pub(super) fn is_retold_by(&self, history: &Layer) -> bool {
        history.tables.values().any(|table| {
            let is_created = !table.is_assumed && table.past.names.is_empty() && !table.is_enum();
            is_created && !self.paths.contains(&*table.past.origin.path) && self.contract(&table.name).is_some()
        })
    }

    pub(super) fn can_be_subject_of(&self, difference: &Difference) -> bool {
        matches!(difference.kind, ChangeKind::Added { .. })
            || self.find(&difference.table.name, difference.column.as_ref()).is_some()
    }

    /// A layer that catches up, or a table that moves between files, changes nothing.
    pub(super) fn is_real(&self, style: Style, difference: &Difference, base: &Self) -> bool {
        let (table, column) = (&difference.table.name, difference.column.as_ref());
        // Taking a `CREATE TABLE` out of a migration drops nothing that other files still declare.
        let is_unsaid = style == Style::Migrations && column.is_none();
        match &difference.kind {
            ChangeKind::Added { .. } => base.find(table, column).is_none(),
            ChangeKind::Retyped { to, .. } if !difference.is_stated => column
                .and_then(|column| base.member(table, column))
                .is_none_or(|known| known.value.as_ref() != Some(to)),
            ChangeKind::Dropped if column.is_some_and(|column| self.outlives_its_column(table, column, base)) => false,
            ChangeKind::Dropped
                if !difference.is_stated && (is_unsaid || !self.paths.contains(&*difference.origin.path)) =>
            {
                self.find(table, column).is_none()
            }
            // Django moves a model between apps by deleting it from one.
            ChangeKind::Dropped
                if column.is_none() && !(difference.is_stated && difference.table.aliases.is_empty()) =>
            {
                let moved_here = |(place, layer): (_, &Layer)| {
                    let was_here = base.layers.get(place).is_some_and(|old| old.tables.contains_key(&key(table)));
                    !was_here && layer.tables.contains_key(&key(table))
                };
                (difference.is_stated || base.find(table, None).is_some()) && !self.layers.iter().any(moved_here)
            }
            ChangeKind::Renamed { .. } | ChangeKind::Dropped if !difference.is_stated => {
                base.find(table, column).is_some() || keeps_alias(difference)
            }
            _ => true,
        }
    }

    /// Whether what code called the subject is now a property of its model, or stands for another column or table.
    pub(super) fn offers(&self, table: &Name, column: Option<&Name>, kind: &ChangeKind) -> bool {
        let subject = column.unwrap_or(table);
        let name = subject.aliases.first().unwrap_or(&subject.name);
        let has_taken_it = |other: &Name| {
            let is_successor = matches!(kind, ChangeKind::Renamed { to } if to.name == other.name);
            other.aliases.contains(name) && other.name != subject.name && !is_successor
        };
        if column.is_none() {
            return self.merged.contracts.values().any(|other| has_taken_it(&other.name));
        }
        let mut members = self.contract(&table.name).into_iter().flat_map(|contract| &contract.members);
        self.merged.properties.get(&key(&table.name)).is_some_and(|properties| properties.contains(name))
            || members.any(|other| has_taken_it(&other.name))
    }

    /// Whether a model still has this name: as a relation, or from its parent's table.
    fn outlives_its_column(&self, table: &str, column: &Name, base: &Self) -> bool {
        let mut tables = self.layers.values().filter_map(|layer| layer.tables.get(&key(table)));
        let inherits_it = |table: &Table| table.position(&column.name).is_some_and(|at| table.columns[at].is_inherited);
        let was_a_column = || base.member(table, column).is_some_and(|old| old.value.is_some());
        self.member(table, column).is_some_and(|member| {
            member.value.is_none() && member.target.is_some() && was_a_column() || tables.any(inherits_it)
        })
    }
}

fn keeps_alias(difference: &Difference) -> bool {
    let subject = difference.column.as_ref().unwrap_or(&difference.table);
    let ChangeKind::Renamed { to } = &difference.kind else { return false };
    !to.aliases.is_empty() && to.aliases == subject.aliases
}
