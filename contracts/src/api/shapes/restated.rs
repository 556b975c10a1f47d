//! Changes to a type that only follow a change to its table.

use std::collections::HashMap;
use std::mem::discriminant;

use datum_core::{Change, ChangeKind, Name};

use crate::names::{fold, other_numbers, unqualified};

pub(super) struct Restated<'a> {
    tables: &'a mut [Change],
    /// The changes to columns by each folded spelling, old or new.
    by_column: HashMap<String, Vec<usize>>,
}

impl<'a> Restated<'a> {
    pub fn new(tables: &'a mut [Change]) -> Self {
        let mut by_column: HashMap<_, Vec<_>> = HashMap::new();
        for (at, change) in tables.iter().enumerate().filter(|(_, change)| change.member.is_some()) {
            for spelling in [Some(change.subject()), new_name(change)].into_iter().flatten().flat_map(Name::spellings) {
                by_column.entry(fold(spelling)).or_default().push(at);
            }
        }
        Self { tables, by_column }
    }

    /// Whether a change to a member of the type `owner` is one of the tables', to which its sources then go.
    pub fn absorb(&mut self, owner: &str, change: &Change) -> bool {
        let mut nouns = other_numbers(&fold(owner));
        nouns.push(fold(owner));
        let candidates = change.subject().spellings().filter_map(|name| self.by_column.get(&fold(name))).flatten();
        let found = candidates.copied().find(|&at| {
            let table = &self.tables[at];
            table.owner.spellings().any(|name| nouns.contains(&fold(unqualified(name)))) && restates(change, table)
        });
        let Some(sources) = found.map(|at| &mut self.tables[at].sources) else { return false };
        let unlisted: Vec<_> = change.sources.iter().filter(|source| !sources.contains(source)).cloned().collect();
        sources.extend(unlisted);
        true
    }
}

fn restates(change: &Change, table: &Change) -> bool {
    let is_named =
        |name: &Name| name.spellings().any(|one| change.subject().spellings().any(|it| fold(it) == fold(one)));
    match (&change.kind, new_name(table)) {
        // The type alone could not tell that its new member is the old one.
        (ChangeKind::Added { .. }, Some(to)) => is_named(to),
        _ if change.retires_a_name() => table.retires_a_name() && is_named(table.subject()),
        (kind, _) => discriminant(kind) == discriminant(&table.kind),
    }
}

fn new_name(change: &Change) -> Option<&Name> {
    if let ChangeKind::Renamed { to } = &change.kind { Some(to) } else { None }
}
