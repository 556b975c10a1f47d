//! Changes to a type that only follow a change to its table or its specification.

use std::collections::{HashMap, HashSet};
use std::mem::discriminant;

use datum_core::{Change, ChangeKind, ContractKind, Name};

use super::Shapes;
use crate::names::{fold, other_numbers, unqualified};

pub(super) struct Restated<'a> {
    stated: &'a mut [Change],
    /// The changes to members by each folded spelling, old or new.
    by_member: HashMap<String, Vec<usize>>,
}

impl<'a> Restated<'a> {
    pub fn new(stated: &'a mut [Change]) -> Self {
        let mut by_member: HashMap<_, Vec<_>> = HashMap::new();
        for (at, change) in stated.iter().enumerate().filter(|(_, change)| change.member.is_some()) {
            for spelling in [Some(change.subject()), new_name(change)].into_iter().flatten().flat_map(Name::spellings) {
                by_member.entry(fold(spelling)).or_default().push(at);
            }
        }
        Self { stated, by_member }
    }

    /// Whether a change to a member of the type `owner` is already stated by another, to which its sources then go.
    pub fn absorb(&mut self, owner: &str, change: &Change) -> bool {
        let nouns = nouns(owner);
        let candidates = change.subject().spellings().filter_map(|name| self.by_member.get(&fold(name))).flatten();
        let found = candidates.copied().find(|&at| {
            let other = &self.stated[at];
            other.owner.spellings().any(|name| nouns.contains(&fold(unqualified(name)))) && restates(change, other)
        });
        let Some(other) = found.map(|at| &mut self.stated[at]) else { return false };
        add_new(&mut other.sources, &change.sources);
        if other.contract.kind == ContractKind::Api {
            learn_spellings(other, owner, change);
        }
        true
    }
}

/// A specification does not say what code calls the type and its member.
fn learn_spellings(stated: &mut Change, owner: &str, change: &Change) {
    let learn = |name: &mut Name, from: &Name| {
        let others: Vec<_> = from.spellings().filter(|it| *it != name.name).map(str::to_owned).collect();
        add_new(&mut name.aliases, &others);
    };
    learn(&mut stated.owner, &Name::plain(owner));
    if let Some(member) = stated.member.as_mut().filter(|member| is_one_name(member, change.subject())) {
        learn(member, change.subject());
    }
    if let (ChangeKind::Renamed { to }, Some(new)) = (&mut stated.kind, new_name(change))
        && is_one_name(to, new)
    {
        learn(to, new);
    }
    stated.stays_as_property |= change.stays_as_property;
}

/// Marks the retired columns that a type named for their table still offers.
pub(super) fn mark_properties(shapes: &Shapes, tables: &mut [Change]) {
    let mut retired = tables.iter_mut().filter(|it| it.member.is_some() && it.retires_a_name()).peekable();
    if retired.peek().is_none() {
        return;
    }
    let mut offered = HashMap::<_, HashSet<_>>::new();
    for entity in shapes.all() {
        offered.entry(fold(&entity.name)).or_default().extend(entity.properties().map(|name| fold(name)));
    }
    for change in retired {
        let types = change.owner.spellings().flat_map(|name| nouns(unqualified(name)));
        let is_offered = |names: &HashSet<_>| change.subject().spellings().any(|name| names.contains(&fold(name)));
        change.stays_as_property |= types.filter_map(|name| offered.get(&name)).any(is_offered);
    }
}

fn nouns(name: &str) -> Vec<String> {
    [other_numbers(&fold(name)), vec![fold(name)]].concat()
}

fn add_new(list: &mut Vec<String>, more: &[String]) {
    let unlisted: Vec<_> = more.iter().filter(|item| !list.contains(item)).cloned().collect();
    list.extend(unlisted);
}

fn is_one_name(one: &Name, other: &Name) -> bool {
    one.spellings().any(|one| other.spellings().any(|other| fold(one) == fold(other)))
}

fn restates(change: &Change, other: &Change) -> bool {
    let is_named = |name: &Name| is_one_name(name, change.subject());
    match (&change.kind, new_name(other)) {
        // The type alone could not tell that its new member is the old one.
        (ChangeKind::Added { .. }, Some(to)) => is_named(to),
        _ if change.retires_a_name() => other.retires_a_name() && is_named(other.subject()),
        (kind, _) => discriminant(kind) == discriminant(&other.kind),
    }
}

fn new_name(change: &Change) -> Option<&Name> {
    if let ChangeKind::Renamed { to } = &change.kind { Some(to) } else { None }
}
