//! What became of an entity's members.

use std::collections::{BTreeMap, HashMap, HashSet};

use datum_core::{Change, ChangeKind, Name};

use super::{Dialect, Entity, Field, Part, Slot, Standing, id};
use crate::names::fold;
use crate::schema::{ENUM_VALUE, Pairing, are_related};
use crate::text::{listed, sentence};

/// Types that unrelated members share all the time.
const FLAG_TYPES: &str = "bool boolean";
/// Among more newcomers of one type than this, a related name proves nothing.
const MOST_CANDIDATES: usize = 32;

/// A change as one file sees it.
struct Difference<'a> {
    field: &'a Field,
    kind: ChangeKind,
    source: &'a str,
    reason: Option<&'a String>,
}

pub(super) fn member_changes(old: &Entity, new: &Entity) -> Vec<Change> {
    let (before, after) = (holders(old), holders(new));
    let has_moved = |name: &str| {
        let earlier = before.get(name);
        after.get(name).is_some_and(|now| now.iter().any(|path| !earlier.is_some_and(|paths| paths.contains(path))))
    };
    let (pairs, gone, fresh) = pair_parts(old, new);
    let mut found = Vec::new();
    for (base, head) in pairs {
        found.extend(differences(base, head).into_iter().filter(|difference| match difference.kind {
            ChangeKind::Dropped => !has_moved(&difference.field.name),
            ChangeKind::Renamed { ref to } => to.name == difference.field.name || !has_moved(&difference.field.name),
            ChangeKind::Added { .. } => !before.contains_key(difference.field.name.as_str()),
            _ => true,
        }));
    }
    // A file of code may have gone to where it is not watched.
    for part in gone.into_iter().filter(|_| old.dialect != Dialect::Code) {
        let lost = part.slots.iter().filter(|slot| !after.contains_key(slot.field.name.as_str()));
        // What only a stale copy still had was gone already.
        found.extend(lost.filter(|_| old.dialect != Dialect::OpenApi).map(|slot| dropped(slot, part, part)));
    }
    for part in fresh {
        let gained = part.slots.iter().filter(|slot| !before.contains_key(slot.field.name.as_str()));
        found.extend(gained.map(|slot| added(slot, part)));
    }
    // Beside files that are not watched, a type's methods may be in any of them.
    if new.standing == Standing::Movable && old.standing != Standing::Movable {
        found.retain(|difference| !difference.field.is_computed || difference.kind != ChangeKind::Dropped);
    }
    let mut changes = merge(old, found);
    for change in changes.iter_mut().filter(|change| change.retires_a_name()) {
        let name = change.subject().aliases.first().unwrap_or(&change.subject().name);
        change.stays_as_property = new.properties().any(|it| it == name)
            || change.kind == ChangeKind::Dropped && may_have_overridden(old, new, name);
    }
    changes
}

/// A base that is not read may have the same method.
fn may_have_overridden(old: &Entity, new: &Entity, name: &str) -> bool {
    let mut slots = old.parts.iter().flat_map(|part| &part.slots);
    new.parts.iter().any(|part| !part.unknown_bases.is_empty())
        && slots.any(|slot| slot.field.is_computed && slot.field.name == name)
}

/// For an entity that stands for nothing but its members.
pub(super) fn all_dropped(old: &Entity) -> Vec<Change> {
    merge(old, old.parts.iter().flat_map(|part| part.slots.iter().map(move |slot| dropped(slot, part, part))).collect())
}

/// The files that give each member.
fn holders(entity: &Entity) -> HashMap<&str, HashSet<&str>> {
    let mut holders: HashMap<_, HashSet<_>> = HashMap::new();
    for part in &entity.parts {
        for slot in &part.slots {
            holders.entry(slot.field.name.as_str()).or_default().insert(part.path.as_str());
        }
    }
    holders
}

/// Pairs by path, then those that moved. Also gives the parts that are only in `old`, and only in `new`.
fn pair_parts<'a>(old: &'a Entity, new: &'a Entity) -> (Vec<(&'a Part, &'a Part)>, Vec<&'a Part>, Vec<&'a Part>) {
    let mut unpaired: BTreeMap<_, _> = new.parts.iter().map(|part| (&part.path, part)).collect();
    let (mut pairs, mut gone) = (Vec::new(), Vec::new());
    for base in &old.parts {
        match unpaired.remove(&base.path) {
            Some(head) => pairs.push((base, head)),
            None => gone.push(base),
        }
    }
    let mut fresh: Vec<_> = unpaired.into_values().collect();
    if gone.len() == fresh.len() {
        pairs.extend(gone.drain(..).zip(fresh.drain(..)));
    }
    (pairs, gone, fresh)
}

/// One change for each member and verb. A rename in one file outweighs a drop and an addition in another.
fn merge(owner: &Entity, mut found: Vec<Difference>) -> Vec<Change> {
    found.sort_by_key(|difference| !matches!(difference.kind, ChangeKind::Renamed { .. }));
    let (mut changes, mut places) = (Vec::<Change>::new(), HashMap::new());
    for Difference { field, kind, source, reason } in found {
        let verb = match &kind {
            ChangeKind::Renamed { .. } | ChangeKind::Dropped => "retired",
            ChangeKind::Added { .. } => "added",
            ChangeKind::Deprecated => "deprecated",
            ChangeKind::Retyped { .. } | ChangeKind::Bumped { .. } => "retyped",
        };
        let at = *places.entry((field.name.clone(), verb)).or_insert(changes.len());
        if at == changes.len() {
            if let ChangeKind::Renamed { to } = &kind {
                places.insert((to.name.clone(), "added"), at);
            }
            let reason = reason.map(|reason| sentence(reason));
            changes.push(Change { member: Some(field.spellings()), reason, ..change(owner, kind, Vec::new()) });
        }
        if !changes[at].sources.iter().any(|known| known == source) {
            changes[at].sources.push(source.to_owned());
        }
    }
    changes
}

pub(super) fn change(owner: &Entity, kind: ChangeKind, sources: Vec<String>) -> Change {
    let (contract, owner) = (id(&owner.id), Name::plain(&owner.id));
    Change { contract, owner, member: None, kind, scope: None, sources, reason: None, stays_as_property: false }
}

fn differences<'a>(base: &'a Part, head: &'a Part) -> Vec<Difference<'a>> {
    let has_new_base = !head.unknown_bases.is_subset(&base.unknown_bases);
    let mut pairing = Pairing::by_name(&base.slots, &head.slots);
    if !has_new_base {
        pairing.find_renames();
    }
    let mut found = Vec::new();
    for (slot, successor) in base.slots.iter().zip(&pairing.successors) {
        let Some(next) = successor.map(|at| &head.slots[at]) else {
            // It may have gone into the new base.
            found.extend((!has_new_base && !head.hidden.contains(&slot.field.name)).then(|| dropped(slot, base, head)));
            continue;
        };
        let (field, new) = (&*slot.field, &*next.field);
        let reason = new.note.as_ref().filter(|_| new.note != field.note);
        let mut add = |kind| found.push(Difference { field, kind, source: source(next, head), reason });
        if field.name != new.name || field.alias != new.alias {
            add(ChangeKind::Renamed { to: new.spellings() });
            continue;
        }
        if is_retyped(field, new) {
            add(ChangeKind::Retyped { from: field.value.clone(), to: new.value.clone() });
        }
        if new.is_deprecated && !field.is_deprecated {
            add(ChangeKind::Deprecated);
        }
    }
    if base.unknown_bases.is_subset(&head.unknown_bases) {
        found.extend(pairing.gained().into_iter().map(|at| added(&head.slots[at], head)));
    }
    found
}

fn is_retyped(old: &Field, new: &Field) -> bool {
    let is_inline = |field: &Field| field.target.as_ref().is_some_and(|it| it.ends_with(&format!("_{}", field.name)));
    let was_given_a_name = old.target.is_some() && new.target.is_some() && is_inline(old) != is_inline(new);
    let differs = old.kind != new.kind && !was_given_a_name || old.is_required != new.is_required;
    differs && old.value != new.value && !old.kind.is_empty() && !new.kind.is_empty()
}

fn source<'a>(slot: &'a Slot, part: &'a Part) -> &'a str {
    slot.origin.as_deref().unwrap_or(&part.path)
}

fn added<'a>(slot: &'a Slot, part: &'a Part) -> Difference<'a> {
    let (field, source) = (&*slot.field, source(slot, part));
    Difference { field, kind: ChangeKind::Added { value: field.shown() }, source, reason: field.note.as_ref() }
}

fn dropped<'a>(slot: &'a Slot, base: &'a Part, head: &'a Part) -> Difference<'a> {
    let field = &*slot.field;
    let is_its = |(label, _): &&(String, String)| {
        *label == field.name || label.parse().ok().is_some_and(|n| Some(n) == field.number)
    };
    let comment = head.reserved.iter().take(MOST_CANDIDATES).find(is_its).map(|(_, comment)| comment);
    let deprecation = field.note.as_ref().filter(|_| field.is_deprecated);
    let source = source(slot, if slot.origin.is_some() { base } else { head });
    Difference { field, kind: ChangeKind::Dropped, source, reason: comment.or(deprecation) }
}

impl<'a> Pairing<'a, Field> {
    fn by_name(old: &'a [Slot], new: &'a [Slot]) -> Self {
        let fields = |slots: &'a [Slot]| slots.iter().map(|slot| &*slot.field).collect();
        let mut pairing = Self::new(fields(old), fields(new));
        pairing.join_by(|field| Some(&field.name));
        pairing
    }

    fn find_renames(&mut self) {
        self.join_by(|field| Some(field.alias.as_ref().unwrap_or(&field.name)));
        // A number that comes back with another type and an unrelated name has been reused.
        for [lost, gained] in self.groups(|field, _| field.number).into_values() {
            for (old, new) in lost.into_iter().zip(gained) {
                if self.old[old].kind == self.new[new].kind || are_related(&self.old[old].name, &self.new[new].name) {
                    self.join(old, new);
                }
            }
        }
        // Where members have numbers, nothing else says which is which.
        if self.lost().is_empty() || self.old.iter().any(|field| field.number.is_some()) {
            return;
        }
        self.join_by(|field| Some(fold(&field.name)));
        let is_sorted = |fields: &[&Field]| {
            fields.is_sorted_by_key(|field| &field.name) || fields.is_sorted_by_key(|field| field.name.to_lowercase())
        };
        let is_sorted = self.old.len() > 2 && is_sorted(&self.old) && is_sorted(&self.new);
        self.join_by_place(is_sorted);
        if is_sorted {
            self.join_by_likeness();
        }
    }

    fn join_by_place(&mut self, is_sorted: bool) {
        let groups = self.groups(|field, place| Some((place, &field.kind))).into_iter();
        for ((_, kind), [lost, gained]) in groups.filter(|(_, [lost, gained])| lost.len() == gained.len()) {
            let says_little =
                kind.is_empty() || kind == ENUM_VALUE || kind.starts_with('(') || listed(FLAG_TYPES, kind);
            let place_suffices = !is_sorted && !says_little && lost.len() == 1;
            for (old, new) in lost.into_iter().zip(gained) {
                if place_suffices || are_related(&self.old[old].name, &self.new[new].name) {
                    self.join(old, new);
                }
            }
        }
    }

    /// Pairs those of one type whose names are related to each other's and to no third.
    fn join_by_likeness(&mut self) {
        let (lost, gained) = (self.lost(), self.gained());
        if lost.len().max(gained.len()) > MOST_CANDIDATES {
            return;
        }
        let is_alike = |&(old, new): &(usize, usize)| {
            self.old[old].kind == self.new[new].kind && are_related(&self.old[old].name, &self.new[new].name)
        };
        let alike: Vec<_> =
            lost.iter().flat_map(|&old| gained.iter().map(move |&new| (old, new))).filter(is_alike).collect();
        for &(old, new) in &alike {
            if alike.iter().filter(|other| other.0 == old || other.1 == new).count() == 1 {
                self.join(old, new);
            }
        }
    }
}
