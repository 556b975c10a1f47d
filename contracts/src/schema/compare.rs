//! The differences between two states of one layer.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use datum_core::{ChangeKind, Name};

use super::likeness::{Evidence, evidence};
use super::{Column, Gone, Layer, Origin, Past, Table, key};

/// A change as one layer sees it.
#[derive(Debug)]
pub(super) struct Difference {
    pub table: Name,
    pub column: Option<Name>,
    pub kind: ChangeKind,
    pub origin: Origin,
    /// A statement says so, rather than the look of a declaration.
    pub is_stated: bool,
    /// A rename that only the look of a declaration speaks for.
    pub is_guess: bool,
}

/// What tables and columns have in common when their fate is traced.
trait Named {
    fn name(&self) -> &str;
    fn alias(&self) -> Option<&String>;
    fn past(&self) -> &Past;

    fn spellings(&self) -> Name {
        Name { name: self.name().to_owned(), aliases: self.alias().into_iter().cloned().collect() }
    }
}

impl Named for Table {
    fn name(&self) -> &str {
        &self.name
    }
    fn alias(&self) -> Option<&String> {
        self.model.as_ref()
    }
    fn past(&self) -> &Past {
        &self.past
    }
}

impl Named for Column {
    fn name(&self) -> &str {
        &self.name
    }
    fn alias(&self) -> Option<&String> {
        self.field.as_ref()
    }
    fn past(&self) -> &Past {
        &self.past
    }
}

/// Which of the new things each old one has become.
struct Pairing<'a, T> {
    old: Vec<&'a T>,
    new: Vec<&'a T>,
    successors: Vec<Option<usize>>,
    taken: Vec<bool>,
    /// The old things that are paired by their looks alone, by lower-case name.
    guesses: BTreeSet<String>,
}

impl<'a, T: Named> Pairing<'a, T> {
    /// Pairs by name, then by what statements say, then by an alias that stayed.
    fn new(old: Vec<&'a T>, new: Vec<&'a T>) -> Self {
        let by_name: HashMap<_, _> = new.iter().enumerate().map(|(at, item)| (key(item.name()), at)).collect();
        let known: HashMap<_, _> = old.iter().map(|item| (key(item.name()), item.past())).collect();
        let mut by_former_name = HashMap::new();
        for (at, item) in new.iter().enumerate() {
            let earlier = known.get(&key(item.name())).map_or(&[][..], |past| &past.names);
            by_former_name.extend(item.past().names.iter().filter(|name| !earlier.contains(name)).map(|n| (n, at)));
        }
        let by_alias: HashMap<_, _> = new.iter().enumerate().filter_map(|(at, new)| Some((new.alias()?, at))).collect();
        let (successors, taken) = (vec![None; old.len()], vec![false; new.len()]);
        let mut pairing = Self { successors, taken, guesses: BTreeSet::new(), old, new };
        for at in 0..pairing.old.len() {
            let name = key(pairing.old[at].name());
            if let Some(&successor) = by_name.get(&name).or_else(|| by_former_name.get(&name)) {
                pairing.join(at, successor);
            }
        }
        for at in pairing.lost() {
            let successor = pairing.old[at].alias().and_then(|alias| by_alias.get(alias));
            if let Some(&successor) = successor.filter(|&&successor| !pairing.taken[successor]) {
                pairing.join(at, successor);
            }
        }
        pairing
    }

    fn join(&mut self, old: usize, new: usize) {
        (self.successors[old], self.taken[new]) = (Some(new), true);
    }

    fn lost(&self) -> Vec<usize> {
        (0..self.old.len()).filter(|&at| self.successors[at].is_none()).collect()
    }

    fn gained(&self) -> Vec<usize> {
        (0..self.new.len()).filter(|&at| !self.taken[at]).collect()
    }

    /// Pairs, in order, the lost and the gained that look alike, where there are as many of each.
    fn join_alike<K: Ord>(
        &mut self,
        lost: Vec<(usize, K)>,
        gained: Vec<(usize, K)>,
        evidence: impl Fn(&K, &T, &T) -> Option<Evidence>,
    ) {
        let mut groups: BTreeMap<K, (Vec<usize>, Vec<usize>)> = BTreeMap::new();
        lost.into_iter().for_each(|(at, look)| groups.entry(look).or_default().0.push(at));
        gained.into_iter().for_each(|(at, look)| groups.entry(look).or_default().1.push(at));
        for (look, (old, new)) in groups.into_iter().filter(|(_, (old, new))| old.len() == new.len()) {
            for (old, new) in old.into_iter().zip(new) {
                let Some(evidence) = evidence(&look, self.old[old], self.new[new]) else { continue };
                self.guesses.extend((evidence == Evidence::Looks).then(|| key(self.old[old].name())));
                self.join(old, new);
            }
        }
    }

    /// The new things that nothing became, or only seems to have.
    fn arrivals(&self) -> impl Iterator<Item = &'a T> {
        let guessed = self.fates().filter(|(old, _)| self.is_guess(old)).filter_map(|(_, new)| new);
        self.gained().into_iter().map(|at| self.new[at]).chain(guessed)
    }

    fn is_guess(&self, old: &T) -> bool {
        !self.guesses.is_empty() && self.guesses.contains(&key(old.name()))
    }

    fn fates(&self) -> impl Iterator<Item = (&'a T, Option<&'a T>)> {
        self.old.iter().zip(&self.successors).map(|(old, successor)| (*old, successor.map(|at| self.new[at])))
    }
}

pub(super) fn differences(base: &Layer, head: &Layer) -> Vec<Difference> {
    let is_new = |table: &&Table| !base.tables.contains_key(&key(&table.name)) && table.past.names.is_empty();
    let altered = head.tables.values().filter(|table| table.is_assumed).filter(is_new).map(|table| &*table.name);
    let removed = assumed(&base.gone, &head.gone)
        .filter(|name| [base, head].iter().all(|layer| !layer.tables.contains_key(&key(name))));
    let unseen: Vec<_> = altered.chain(removed).map(Table::assumed).collect();
    let mut tables = Pairing::new(base.tables.values().chain(&unseen).collect(), head.tables.values().collect());

    let look = |at: usize, table: &Table| {
        let columns: Vec<_> = table.columns.iter().map(|column| (key(&column.name), column.kind.clone())).collect();
        (columns.len() > 1).then_some((at, columns))
    };
    let lost = tables.lost().into_iter().filter(|&at| head.gone.get(&tables.old[at].name).is_none());
    let lost = lost.filter_map(|at| look(at, tables.old[at])).collect();
    let gained = tables.gained().into_iter().filter_map(|at| look(at, tables.new[at])).collect();
    tables.join_alike(lost, gained, |_, _, _| Some(Evidence::Looks));

    let mut found = Vec::new();
    let is_unread = |table: &Table| table.model.as_ref().is_some_and(|model| head.unread_models.contains(model));
    for (old, new) in tables.fates().filter(|(old, new)| new.is_some() || !is_unread(old)) {
        let whole = fate(old, new, &head.gone, &old.past.origin);
        found.extend(whole.map(|(kind, origin, is_stated)| Difference {
            table: old.spellings(),
            column: None,
            kind,
            origin,
            is_stated,
            is_guess: tables.is_guess(old),
        }));
        found.extend(new.into_iter().flat_map(|new| column_differences(old, new)));
    }
    for table in tables.arrivals().filter(|table| !table.is_assumed) {
        let (kind, origin) = (ChangeKind::Added { value: None }, table.past.origin.clone());
        found.push(Difference {
            table: table.spellings(),
            column: None,
            kind,
            origin,
            is_stated: false,
            is_guess: false,
        });
    }
    found
}

fn column_differences(base: &Table, head: &Table) -> Vec<Difference> {
    let unseen = assumed(&base.gone, &head.gone).filter(|name| base.position(name).is_none());
    let unseen: Vec<_> = unseen.map(Column::named).collect();
    let mut columns = Pairing::new(base.columns.iter().chain(&unseen).collect(), head.columns.iter().collect());

    // A column's place is the nearest one before it that both sides have.
    let is_declared = |at: &usize| head.gone.get(&columns.old[*at].name).is_none();
    let lost = columns.lost().into_iter().filter(is_declared).map(|at| {
        let place = columns.successors[..at].iter().rev().find_map(|successor| *successor);
        (at, (place, columns.old[at].kind.clone()))
    });
    let gained = columns.gained().into_iter().map(|at| {
        let place = columns.taken[..at].iter().rposition(|&taken| taken);
        (at, (place, columns.new[at].kind.clone()))
    });
    let (lost, gained): (Vec<_>, Vec<_>) = (lost.collect(), gained.collect());
    let mut crowds: HashMap<_, usize> = HashMap::new();
    lost.iter().chain(&gained).for_each(|(_, (place, _))| *crowds.entry(*place).or_default() += 1);
    // A table that a later statement makes anew says what it keeps by copying it.
    let is_edited = base.past.origin.path == head.past.origin.path && base.past.names == head.past.names;
    if is_edited || head.model.is_some() {
        columns.join_alike(lost, gained, |(place, _), old, new| evidence(old, new, crowds.get(place) == Some(&2)));
    }

    let mut found = Vec::new();
    let mut add = |column: &Column, (kind, origin, is_stated)| {
        let (table, is_guess) = (base.spellings(), columns.is_guess(column));
        found.push(Difference { table, column: Some(column.spellings()), kind, origin, is_stated, is_guess });
    };
    // What a model seems to lose may have gone to a base class in a file that is not read.
    let may_hide = head.is_partial || head.unread_bases.iter().any(|class| !base.unread_bases.contains(class));
    let is_unread = |column: &Column| column.field.as_ref().is_some_and(|field| head.unread.contains(field));
    for (old, new) in columns.fates() {
        let is_unknown = new.is_none() && (may_hide || is_unread(old)) && head.gone.get(&old.name).is_none();
        if let Some(fate) = fate(old, new, &head.gone, &head.past.origin).filter(|_| !is_unknown) {
            add(old, fate);
        } else if let Some(new) = new
            && let Some((from, to)) = old.value().zip(new.value()).filter(|(from, to)| from != to)
        {
            add(old, (ChangeKind::Retyped { from, to }, new.past.origin.clone(), false));
        }
    }
    for column in columns.arrivals() {
        add(column, (ChangeKind::Added { value: column.value() }, column.past.origin.clone(), false));
    }
    found
}

/// The rename or drop that leads from `old` to `new`, its origin, and whether a statement says so.
fn fate<T: Named>(old: &T, new: Option<&T>, gone: &Gone, fallback: &Origin) -> Option<(ChangeKind, Origin, bool)> {
    let removal = gone.get(old.name());
    let Some(new) = new else {
        return Some((ChangeKind::Dropped, removal.map_or(fallback, |gone| &gone.origin).clone(), removal.is_some()));
    };
    // Unquoted SQL names have no case, so only a model or a statement can change it.
    let case_counts = removal.is_some() && !new.past().names.is_empty() || old.alias().is_some();
    let is_same = if case_counts { old.name() == new.name() } else { key(old.name()) == key(new.name()) };
    let is_called_anew = old.alias().zip(new.alias()).is_some_and(|(old, new)| old != new);
    let kind = (!is_same || is_called_anew).then(|| ChangeKind::Renamed { to: new.spellings() })?;
    Some((kind, new.past().origin.clone(), !new.past().names.is_empty()))
}

/// Names that a new statement removes although the layer never declared them.
fn assumed<'a>(base: &Gone, head: &'a Gone) -> impl Iterator<Item = &'a str> {
    head.0.values().filter(|removal| removal.was_assumed && base.get(&removal.name).is_none()).map(|gone| &*gone.name)
}
