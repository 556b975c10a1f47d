//! Fields that keep their name while their column is renamed.

use std::collections::{HashMap, HashSet};

use datum_core::{Change, ChangeKind};

use crate::names::{fold, other_numbers, unqualified};

/// A field that names its column, in a type that is no whole model of its table.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct MappedField {
    pub owner: String,
    pub field: String,
    pub column: String,
}

/// By lower-case column, each with its file.
#[derive(Debug, Default)]
pub(crate) struct MappedFields(HashMap<String, Vec<(String, MappedField)>>);

impl MappedFields {
    pub fn add(&mut self, path: &str, fields: &[MappedField]) {
        for field in fields {
            self.0.entry(field.column.to_lowercase()).or_default().push((path.to_owned(), field.clone()));
        }
    }

    /// Gives each renamed column, before and after, the name of a field that has followed it.
    pub fn name_kept_fields(&self, base: &Self, changes: &mut [Change]) {
        let mut claims = HashMap::<_, usize>::new();
        for successor in changes.iter().filter_map(Change::successor) {
            *claims.entry(successor.to_owned()).or_default() += 1;
        }
        for change in changes {
            let (Some(old), ChangeKind::Renamed { to }) = (&mut change.member, &mut change.kind) else { continue };
            if old.name == to.name {
                continue;
            }
            let (before, already) = (base.fields_of(&old.name), base.fields_of(&to.name));
            let table = fold(unqualified(&change.owner.name));
            let nouns = [other_numbers(&table), vec![table]].concat();
            for (path, MappedField { owner, field, .. }) in self.of(&to.name) {
                let was_mapped = before.contains(&(owner, field));
                // A type of any name is the table's if it alone can have made the field follow.
                let has_followed = !already.contains(&(owner, field)) && claims.get(&to.name) == Some(&1);
                let is_the_tables = has_followed || nouns.contains(&fold(owner));
                if is_the_tables && (was_mapped || fold(field) == fold(&old.name)) {
                    let lists = [(&mut old.aliases, field), (&mut to.aliases, field), (&mut change.sources, path)];
                    for (list, item) in lists {
                        list.extend((!list.contains(item)).then(|| item.clone()));
                    }
                }
            }
        }
    }

    fn of(&self, column: &str) -> &[(String, MappedField)] {
        self.0.get(&column.to_lowercase()).map_or(&[], Vec::as_slice)
    }

    fn fields_of(&self, column: &str) -> HashSet<(&String, &String)> {
        self.of(column).iter().map(|(_, it)| (&it.owner, &it.field)).collect()
    }
}
