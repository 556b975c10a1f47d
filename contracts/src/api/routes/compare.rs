//! What changed between two sets of routes.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::Hash;

use datum_core::{Change, ChangeKind, Name};

use super::{ANY, Stated};
use crate::text::file_name;

/// Bounds the search for routes that only gained or lost a prefix that we can see.
const MOST_CANDIDATES: usize = 1000;

struct State<'a> {
    all: &'a [Stated],
    by_outline: HashMap<&'a str, Vec<&'a Stated>>,
    sources: HashSet<&'a str>,
}

impl<'a> State<'a> {
    fn of(all: &'a [Stated]) -> Self {
        let (mut by_outline, mut seen) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
        for it in
            all.iter().filter(|it| seen.insert((&it.source, &it.route.method, &it.outline, handler_of_computed(it))))
        {
            by_outline.entry(it.outline.as_str()).or_default().push(it);
        }
        Self { all, by_outline, sources: all.iter().map(|it| it.source.as_str()).collect() }
    }

    /// Its statements of the same route.
    fn like(&self, it: &Stated) -> impl Iterator<Item = &'a Stated> {
        self.by_outline.get(it.outline.as_str()).into_iter().flatten().copied().filter(|own| share_method(own, it))
    }

    fn in_same_file(&self, it: &Stated) -> Option<&'a Stated> {
        let own =
            self.like(it).filter(|own| own.source == it.source && handler_of_computed(own) == handler_of_computed(it));
        own.max_by_key(|own| own.route.method == it.route.method)
    }

    /// Its statements that `other` lacks in the same file, each with the last one before it that `other` has.
    fn beyond(&self, other: &Self) -> Vec<Loose<'a>> {
        let (mut loose, mut last_kept) = (Vec::new(), None::<&Stated>);
        for it in self.all {
            if other.in_same_file(it).is_some() {
                last_kept = Some(it);
            } else {
                let after = last_kept.filter(|kept| kept.source == it.source).map_or("", |kept| &kept.outline);
                loose.push(Loose { it, after });
            }
        }
        loose
    }
}

#[derive(Clone, Copy)]
struct Loose<'a> {
    it: &'a Stated,
    after: &'a str,
}

/// Only their handlers tell routes with computed paths apart.
fn handler_of_computed(it: &Stated) -> Option<&String> {
    it.route.handler.as_ref().filter(|_| it.outline.is_empty())
}

fn share_method(one: &Stated, other: &Stated) -> bool {
    one.route.method == other.route.method || one.route.method == ANY || other.route.method == ANY
}

fn router_names(it: &Stated) -> Option<&[String]> {
    it.route.router.as_ref().map(|router| router.names.as_slice())
}

/// Whether two files describe one API, so that either can be ahead of the other.
fn are_twins(one: &Stated, other: &Stated) -> bool {
    let stem = |it: &Stated| it.source.rsplit_once('.').map(|(stem, _)| stem.to_owned());
    let is_copy = || file_name(&one.source) == file_name(&other.source) && one.route.handler.is_some();
    match (one.is_specified(), other.is_specified()) {
        (true, true) => stem(one) == stem(other) || is_copy() && one.route.handler == other.route.handler,
        (one, other) => one != other,
    }
}

pub(super) fn changes(before: &[Stated], after: &[Stated]) -> Vec<Change> {
    let (old, new, mut changes) = (State::of(before), State::of(after), Changes::default());
    let (mut gone, mut came) = (old.beyond(&new), new.beyond(&old));
    for it in before.iter().filter(|it| it.is_known()) {
        let moved = || new.like(it).find(|now| old.in_same_file(now).is_none());
        if let Some(now) = new.in_same_file(it).or_else(moved) {
            changes.within(it, now);
        }
    }
    gone.retain(|Loose { it, .. }| {
        // Deleting a copy of a specification drops nothing, and code may have gone where it is not watched.
        let is_dropped = new.sources.contains(&*it.source) || it.is_rooted && !it.is_specified();
        let lags = |now: &Stated| is_dropped && old.in_same_file(now).is_some() && are_twins(it, now);
        it.outline.is_empty() || new.like(it).all(lags)
    });
    came.retain(|Loose { it, .. }| it.outline.is_empty() || old.like(it).next().is_none());
    forget_unclear_moves(&mut gone, &mut came, &old, &new);
    let mut renames = pair(&mut gone, &mut came, |Loose { it, .. }| {
        // A handler's name means something only in its file, unless the file moves along.
        let stays = old.sources.contains(&*it.source) && new.sources.contains(&*it.source);
        Some((stays.then_some(&it.source), it.route.handler.as_ref()?, &it.route.method))
    });
    renames.extend(pair(&mut gone, &mut came, |Loose { it, .. }| Some((&it.source, it.route.handler.as_ref()?))));
    // Two handlers of different names speak against a rename, so only those without one are left.
    renames.extend(pair(&mut gone, &mut came, |Loose { it, after }| {
        it.route.handler.is_none().then_some((&it.source, &it.route.method, after))
    }));
    for (from, to) in &renames {
        let to_name = Name { name: to.name.name.clone(), aliases: to.route.helper.iter().cloned().collect() };
        // A specification whose base has moved keeps the names of its routes.
        if from.name.name != to.name.name {
            changes.add(from, None, ChangeKind::Renamed { to: to_name }, to);
        }
    }
    let rebased: HashSet<_> = gone.iter().map(|gone| &gone.it.name.name).collect();
    let rebased: HashSet<_> =
        came.iter().map(|came| &came.it.name.name).filter(|name| rebased.contains(name)).collect();
    for (loose, kind) in [(gone, ChangeKind::Dropped), (came, ChangeKind::Added { value: None })] {
        let changed = loose.iter().filter(|loose| !rebased.contains(&loose.it.name.name));
        changed.for_each(|Loose { it, .. }| changes.add(it, None, kind.clone(), it));
    }
    changes.0.into_values().collect()
}

/// Leaves out routes that may only have gone behind a constant, or under a prefix that is set out of sight.
fn forget_unclear_moves(gone: &mut Vec<Loose>, came: &mut Vec<Loose>, old: &State, new: &State) {
    let steady: HashSet<_> = old.all.iter().filter(|it| new.in_same_file(it).is_some()).map(|it| &it.source).collect();
    let may_be_same = |one: &Stated, other: &Stated| {
        let (handler, other_handler) = (&one.route.handler, &other.route.handler);
        let is_same_file = one.source == other.source;
        if !share_method(one, other) || one.is_specified() != other.is_specified() {
            false
        } else if one.outline.is_empty() || other.outline.is_empty() {
            is_same_file || handler == other_handler
        } else if is_same_file && steady.contains(&one.source) && router_names(one) == router_names(other) {
            false
        } else {
            let is_vague = !one.is_known() || !other.is_known();
            (one.may_end(other) || other.may_end(one)) && (!is_vague || is_same_file || handler == other_handler)
        }
    };
    let mut by_ending: HashMap<&str, Vec<usize>> = HashMap::new();
    came.iter().enumerate().for_each(|(at, came)| by_ending.entry(file_name(&came.it.outline)).or_default().push(at));
    let mut explained = vec![false; came.len()];
    gone.retain(|gone| {
        // A computed path, or a router's own, has no ending and may be any other.
        let candidates: Vec<_> = match file_name(&gone.it.outline) {
            "" => (0..came.len()).take(MOST_CANDIDATES).collect(),
            ending => [ending, ""]
                .iter()
                .filter_map(|it| by_ending.get(it))
                .flatten()
                .copied()
                .take(MOST_CANDIDATES)
                .collect(),
        };
        let same: Vec<_> = candidates.into_iter().filter(|&at| may_be_same(gone.it, came[at].it)).collect();
        same.iter().for_each(|&at| explained[at] = true);
        same.is_empty() && gone.it.is_known()
    });
    let mut explained = explained.into_iter();
    came.retain(|came| explained.next() == Some(false) && came.it.is_known());
}

/// Takes out each drop and addition that are the only ones with their key.
fn pair<'a, K: Hash + Eq>(
    gone: &mut Vec<Loose<'a>>,
    came: &mut Vec<Loose<'a>>,
    key: impl Fn(Loose<'a>) -> Option<K>,
) -> Vec<(&'a Stated, &'a Stated)> {
    let mut sides: HashMap<K, [Vec<&Stated>; 2]> = HashMap::new();
    for (side, loose) in [&*gone, &*came].into_iter().enumerate() {
        for (key, it) in loose.iter().filter_map(|&loose| Some((key(loose)?, loose.it))) {
            sides.entry(key).or_default()[side].push(it);
        }
    }
    sides.retain(|_, sides| sides.iter().all(|side| side.len() == 1));
    let paired = |loose: &Loose<'a>| sides.get(&key(*loose)?).map(|[from, to]| (from[0], to[0]));
    let pairs = gone.iter().filter_map(paired).collect();
    [gone, came].into_iter().for_each(|side| side.retain(|loose| paired(loose).is_none()));
    pairs
}

/// One change for each subject, however many files state it. The first kind stands.
#[derive(Default)]
struct Changes(BTreeMap<(String, Option<String>), Change>);

impl Changes {
    fn add(&mut self, route: &Stated, member: Option<&String>, kind: ChangeKind, stated_in: &Stated) {
        let change = self.0.entry((route.name.name.clone(), member.cloned())).or_insert_with(|| Change {
            contract: route.id(),
            owner: route.name.clone(),
            member: member.map(Name::plain),
            kind: kind.clone(),
            scope: None,
            sources: Vec::new(),
            reason: None,
            stays_as_property: false,
        });
        if change.kind == ChangeKind::Deprecated {
            change.kind = kind;
        }
        if !change.sources.contains(&stated_in.source) {
            change.sources.push(stated_in.source.clone());
        }
    }

    /// What changes in a route that stays.
    fn within(&mut self, old: &Stated, new: &Stated) {
        if new.route.is_deprecated && !old.route.is_deprecated {
            self.add(old, None, ChangeKind::Deprecated, new);
        }
        // Code can read a parameter anywhere, so only a specification lists them all.
        if !old.is_specified() || !new.is_specified() {
            return;
        }
        for (one, other, kind) in [(old, new, ChangeKind::Dropped), (new, old, ChangeKind::Added { value: None })] {
            let kept: HashSet<_> = other.route.query.iter().collect();
            for name in one.route.query.iter().filter(|name| !kept.contains(name)) {
                self.add(old, Some(name), kind.clone(), new);
            }
        }
    }
}
