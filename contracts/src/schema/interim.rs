//! Names that one migration leaves standing and a later one retires.
//!
//! Comparing two states misses those that came and went between them, yet code may have been built on them.

use std::collections::{BTreeSet, HashMap};

use datum_core::{ChangeKind, Name};

use super::compare::Difference;
use super::{Layer, Origin, Statement, Table, key};

/// A name that stood before a file ran, and not after.
#[derive(Debug)]
pub(super) struct Retired {
    table: String,
    column: Option<String>,
    origin: Origin,
}

impl Retired {
    fn subject(&self) -> (String, Option<String>) {
        (key(&self.table), self.column.as_deref().map(key))
    }
}

impl Layer {
    /// Runs one migration, and notes the names that it retires.
    pub(super) fn migrate(&mut self, path: &str, statements: &[Statement]) {
        let subjects: BTreeSet<_> = statements.iter().map(|statement| self.subject(&statement.step)).collect();
        let touched: BTreeSet<_> = subjects.into_iter().filter(|it| !it.is_empty()).map(|it| self.key_of(it)).collect();
        let names = |table: &Table| (table.name.clone(), table.columns.iter().map(|c| c.name.clone()).collect());
        let before: Vec<(String, Vec<_>)> =
            touched.iter().filter_map(|name| self.tables.get(name)).map(names).collect();
        self.run(path, statements);

        let mut retired = Vec::new();
        for (name, columns) in before {
            if let Some(removal) = self.gone.get(&name).filter(|_| !self.tables.contains_key(&key(&name))) {
                retired.push(Retired { table: name.clone(), column: None, origin: removal.origin.clone() });
            }
            let Some(table) = self.heir(&name) else { continue };
            for column in columns.into_iter().filter(|column| table.position(column).is_none()) {
                // A rebuild retires a column by leaving it out.
                let rebuild = (!table.is_partial).then_some(&table.past.origin);
                if let Some(origin) = table.gone.get(&column).map(|removal| &removal.origin).or(rebuild) {
                    retired.push(Retired { table: name.clone(), column: Some(column), origin: origin.clone() });
                }
            }
        }
        self.retired.extend(retired);
    }

    /// The table of this name, or the one that it has become.
    fn heir(&self, name: &str) -> Option<&Table> {
        let name = key(name);
        self.tables.get(&name).or_else(|| self.tables.values().find(|table| table.past.names.contains(&name)))
    }

    /// What became of the names that came after `base` and have gone again.
    pub(super) fn interim_differences(&self, base: &Self) -> Vec<Difference> {
        // By count rather than by path, so that moving old migrations brings nothing back.
        let mut known: HashMap<_, usize> = HashMap::new();
        base.retired.iter().for_each(|retired| *known.entry(retired.subject()).or_default() += 1);
        let is_new = |retired: &&Retired| {
            let left = known.get_mut(&retired.subject()).filter(|left| **left > 0);
            left.map(|left| *left -= 1).is_none()
        };
        self.retired.iter().filter(is_new).filter_map(|retired| self.fate(retired, base)).collect()
    }

    /// `None` for a name that `base` has, or that is declared again.
    fn fate(&self, Retired { table, column, origin }: &Retired, base: &Self) -> Option<Difference> {
        let (name, heir) = (key(table), self.heir(table));
        let successor = match column {
            None if base.tables.contains_key(&name) || self.tables.contains_key(&name) => return None,
            None => heir.map(|heir| &heir.name),
            Some(column) => {
                let names = heir.into_iter().flat_map(|heir| &heir.past.names).chain([&name]);
                let mut holders = names.filter_map(|name| base.tables.get(name)).chain(heir);
                if holders.any(|table| table.position(column).is_some()) {
                    return None;
                }
                let former = key(column);
                let mut columns = heir.into_iter().flat_map(|heir| &heir.columns);
                columns.find(|column| column.past.names.contains(&former)).map(|column| &column.name)
            }
        };
        Some(Difference {
            table: Name::plain(table),
            column: column.as_ref().map(Name::plain),
            kind: successor.map_or(ChangeKind::Dropped, |to| ChangeKind::Renamed { to: Name::plain(to) }),
            origin: origin.clone(),
            is_stated: true,
            is_guess: false,
        })
    }
}
