//! What became of whole entities.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use datum_core::{Change, ChangeKind, Name};

use super::members::{all_dropped, change, member_changes};
use super::restated::{Restated, mark_properties};
use super::{Dialect, Entity, Shapes, Standing};
use crate::names::unqualified;
use crate::schema::are_related;

/// The fates of the entities of one state in another.
#[derive(Default)]
struct Fates<'a> {
    kept: Vec<(&'a Entity, &'a Entity)>,
    lost: Vec<&'a Entity>,
    gained: Vec<&'a Entity>,
}

impl Shapes {
    /// A type's change that only restates one of `tables`, or a specification's, is added to that one's sources.
    pub fn changes_since(&self, base: &Self, tables: &mut [Change]) -> Vec<Change> {
        let mut fates = Fates::default();
        for (dialect, name) in base.entities.keys().chain(self.entities.keys()).collect::<BTreeSet<_>>() {
            fates.add_namesakes(base.namesakes(*dialect, name), self.namesakes(*dialect, name));
        }
        // Code calls `repo.Label` and `store.Label` by one name.
        let requalified = fates.take_pairs(|entity| Some(unqualified(&entity.name)), |_, _| true);
        fates.kept.extend(requalified);
        let departures = Departures::new(base, self);
        let (leaving, staying) = fates.kept.iter().partition(|(old, new)| departures.is_left_behind(old, new));
        let leaving: Vec<(&Entity, &Entity)> = leaving;
        fates.kept = staying;
        fates.lost.extend(leaving.into_iter().map(|(old, _)| old));

        let (mut changes, mut in_code) = (Vec::new(), Vec::new());
        let (inline, named): (Vec<&Entity>, Vec<_>) =
            fates.lost.iter().copied().partition(|old| old.standing == Standing::Inline);
        changes.extend(inline.into_iter().filter(|old| departures.has_field_of(old)).flat_map(all_dropped));
        let lost_names: HashSet<_> = named.iter().map(|old| (old.dialect, old.name.as_str())).collect();
        // A nested message goes with the one around it.
        let is_nested = |old: &Entity| {
            old.name.rsplit_once('.').is_some_and(|(outer, _)| lost_names.contains(&(old.dialect, outer)))
        };
        fates.lost = named.iter().copied().filter(|old| !is_nested(old) && !departures.is_still_offered(old)).collect();
        fates.gained.retain(|new| new.standing != Standing::Inline);

        for (old, new) in fates.take_pairs(look, is_same_entity) {
            changes.push(change(old, ChangeKind::Renamed { to: Name::plain(&new.id) }, paths(new)));
        }
        for (old, new) in fates.kept {
            if old.signature.is_some() && new.signature.is_some() && old.signature != new.signature {
                let kind = ChangeKind::Retyped { from: old.value.clone(), to: new.value.clone() };
                changes.push(change(old, kind, paths(new)));
            }
            match old.dialect {
                Dialect::Code => in_code.extend(member_changes(old, new).into_iter().map(|it| (&old.name, it))),
                _ => changes.extend(member_changes(old, new)),
            }
        }
        mark_properties(self, tables);
        for stated in [tables, &mut changes[..]] {
            let mut restated = Restated::new(stated);
            in_code.retain(|(owner, change)| !restated.absorb(owner, change));
        }
        changes.extend(in_code.into_iter().map(|(_, change)| change));
        for old in fates.lost.into_iter().filter(|old| departures.is_certain(old)) {
            changes.push(change(old, ChangeKind::Dropped, paths(old)));
        }
        for new in fates.gained {
            changes.push(change(new, ChangeKind::Added { value: Some(new.value.clone()) }, paths(new)));
        }
        changes
    }
}

impl<'a> Fates<'a> {
    fn add_namesakes(&mut self, old: &'a [Entity], new: &'a [Entity]) {
        let mut here = Self { kept: Vec::new(), lost: old.iter().collect(), gained: new.iter().collect() };
        self.kept.extend(here.take_pairs(|entity| Some(&entity.package), |_, _| true));
        self.kept.extend(here.take_pairs(|entity| Some(&entity.parts[0].path), |_, _| true));
        self.kept.extend(here.take_pairs(|_| Some(()), |old, new| old.dialect != Dialect::Code || overlap(old, new)));
        // While the name is still declared, one that has gone may only have been a duplicate.
        self.lost.extend(here.lost.into_iter().filter(|_| new.is_empty()));
        self.gained.extend(here.gained.into_iter().filter(|_| old.is_empty()));
    }

    /// Takes out each lost and gained entity that are alone in having some key.
    fn take_pairs<K: Ord>(
        &mut self,
        key: impl Fn(&'a Entity) -> Option<K>,
        is_same: impl Fn(&Entity, &Entity) -> bool,
    ) -> Vec<(&'a Entity, &'a Entity)> {
        let mut groups: BTreeMap<_, [Vec<&Entity>; 2]> = BTreeMap::new();
        for (side, entities) in [&self.lost, &self.gained].into_iter().enumerate() {
            for (&entity, key) in entities.iter().filter_map(|entity| Some((entity, key(entity)?))) {
                groups.entry((entity.dialect, key)).or_default()[side].push(entity);
            }
        }
        let pairs = groups.into_values().filter_map(|[lost, gained]| match (&lost[..], &gained[..]) {
            (&[old], &[new]) if is_same(old, new) => Some((old, new)),
            _ => None,
        });
        let pairs: Vec<_> = pairs.collect();
        let taken: HashSet<_> = pairs.iter().flat_map(|&(old, new)| [old, new]).map(std::ptr::from_ref).collect();
        for entities in [&mut self.lost, &mut self.gained] {
            entities.retain(|&entity| !taken.contains(&std::ptr::from_ref(entity)));
        }
        pairs
    }
}

/// Tells an entity that has been removed from one that is only out of sight.
struct Departures<'a> {
    head: &'a Shapes,
    dialects: HashSet<Dialect>,
    /// The names that each file of a specification refers to.
    references: HashMap<&'a str, HashSet<&'a str>>,
    /// Files that have begun to pass on all the names of some module.
    forwarding: HashSet<&'a str>,
}

impl<'a> Departures<'a> {
    fn new(base: &'a Shapes, head: &'a Shapes) -> Self {
        let mut references: HashMap<_, HashSet<_>> = HashMap::new();
        for part in head.all().filter(|entity| entity.dialect != Dialect::Code).flat_map(|entity| &entity.parts) {
            let targets = part.slots.iter().filter_map(|slot| slot.field.target.as_deref());
            references.entry(part.path.as_str()).or_default().extend(targets);
        }
        let forwards = |(path, names): &(&String, &HashSet<String>)| {
            let is_new = |name| !base.files.get(*path).is_some_and(|earlier| earlier.contains(name));
            names.iter().any(|name| name.starts_with('*') && is_new(name))
        };
        let forwarding = head.files.iter().filter(forwards).map(|(path, _)| path.as_str()).collect();
        Self { head, dialects: head.entities.keys().map(|key| key.0).collect(), references, forwarding }
    }

    /// Whether one copy of a specification has removed it while another lags.
    fn is_left_behind(&self, old: &Entity, new: &Entity) -> bool {
        let (before, after) = (paths(old), paths(new));
        let has_let_go = |path: &String| {
            !after.contains(path) && self.references.get(path.as_str()).is_some_and(|it| !it.contains(&*old.name))
        };
        let is_copied = old.dialect == Dialect::OpenApi && !old.package.is_empty() && old.package == new.package;
        is_copied && after.iter().all(|path| before.contains(path)) && before.iter().any(has_let_go)
    }

    fn is_still_offered(&self, old: &Entity) -> bool {
        // The name of a schema is not on the wire, so it lasts as long as code has it.
        let is_in_code = || !self.head.namesakes(Dialect::Code, unqualified(&old.name)).is_empty();
        old.dialect == Dialect::OpenApi && is_in_code()
            || old.parts.iter().any(|part| {
                self.forwarding.contains(part.path.as_str())
                    || self.head.files.get(&part.path).is_some_and(|names| names.contains(&old.name))
            })
    }

    /// A file that has gone may be where it is not watched, unless it was one of several of a schema.
    fn is_certain(&self, old: &Entity) -> bool {
        let is_schema = matches!(old.dialect, Dialect::GraphQl | Dialect::Protobuf);
        let is_read = old.parts.iter().any(|part| self.head.files.contains_key(&part.path));
        let is_declared = !matches!(old.standing, Standing::Movable | Standing::Extension);
        // A specification that is made from code, with names like `repo.Label`, lists only the types that routes use.
        let is_excerpt = old.dialect == Dialect::OpenApi && old.name.contains('.');
        is_declared && !is_excerpt && (is_read || is_schema && self.dialects.contains(&old.dialect))
    }

    /// Whether the field that took these arguments is still there.
    fn has_field_of(&self, arguments: &Entity) -> bool {
        arguments.arguments_of.as_ref().is_some_and(|(owner, field)| {
            let parts = self.head.namesakes(arguments.dialect, owner).iter().flat_map(|entity| &entity.parts);
            parts.flat_map(|part| &part.slots).any(|slot| slot.field.name == *field)
        })
    }
}

fn member_names(entity: &Entity) -> BTreeSet<&str> {
    entity.parts[0].slots.iter().map(|slot| slot.field.name.as_str()).collect()
}

fn overlap(old: &Entity, new: &Entity) -> bool {
    let (old, new) = (member_names(old), member_names(new));
    old.intersection(&new).count() * 2 >= old.len()
}

/// What a rename leaves alone.
fn look(entity: &Entity) -> Option<(Option<&String>, BTreeSet<&str>)> {
    Some((entity.signature.as_ref(), member_names(entity))).filter(|(it, names)| it.is_some() || !names.is_empty())
}

/// Many things have the same signature, or the same single member.
fn is_same_entity(old: &Entity, new: &Entity) -> bool {
    let is_in_place = new.parts.iter().any(|part| old.parts.iter().any(|earlier| earlier.path == part.path));
    let is_related = are_related(unqualified(&old.name), unqualified(&new.name));
    match old.parts[0].slots.len() {
        0 | 1 => is_in_place && is_related,
        2 => is_in_place || is_related,
        _ => true,
    }
}

fn paths(entity: &Entity) -> Vec<String> {
    entity.parts.iter().map(|part| part.path.clone()).collect()
}
