//! Which of the new things in a list each old one has become.

use std::collections::BTreeMap;

/// The nearest thing before one that both lists have, by its index in the new list.
pub(crate) type Place = Option<usize>;

pub(crate) struct Pairing<'a, T> {
    pub old: Vec<&'a T>,
    pub new: Vec<&'a T>,
    pub successors: Vec<Option<usize>>,
    taken: Vec<bool>,
}

impl<'a, T> Pairing<'a, T> {
    /// With nothing paired yet.
    pub fn new(old: Vec<&'a T>, new: Vec<&'a T>) -> Self {
        Self { successors: vec![None; old.len()], taken: vec![false; new.len()], old, new }
    }

    pub fn join(&mut self, old: usize, new: usize) {
        (self.successors[old], self.taken[new]) = (Some(new), true);
    }

    /// Pairs the lost and the gained that have one key.
    pub fn join_by<K: Ord>(&mut self, key: impl Fn(&'a T) -> Option<K>) {
        let mut gained: BTreeMap<_, _> =
            self.gained().into_iter().filter_map(|at| Some((key(self.new[at])?, at))).collect();
        for old in self.lost() {
            if let Some(new) = key(self.old[old]).and_then(|key| gained.remove(&key)) {
                self.join(old, new);
            }
        }
    }

    pub fn lost(&self) -> Vec<usize> {
        (0..self.old.len()).filter(|&at| self.successors[at].is_none()).collect()
    }

    pub fn gained(&self) -> Vec<usize> {
        (0..self.new.len()).filter(|&at| !self.taken[at]).collect()
    }

    pub fn fates(&self) -> impl Iterator<Item = (&'a T, Option<&'a T>)> {
        self.old.iter().zip(&self.successors).map(|(old, successor)| (*old, successor.map(|at| self.new[at])))
    }

    /// The lost and the gained by their look, each in order. Those that have none are left out.
    pub fn groups<K: Ord>(&self, look: impl Fn(&'a T, Place) -> Option<K>) -> BTreeMap<K, [Vec<usize>; 2]> {
        let kept = self.taken.iter().enumerate().map(|(at, taken)| taken.then_some(at)).collect();
        let mut groups = BTreeMap::<_, [Vec<_>; 2]>::new();
        for (side, (things, anchors)) in [(&self.old, &self.successors), (&self.new, &kept)].into_iter().enumerate() {
            let mut place = None;
            for (at, (thing, anchor)) in things.iter().zip(anchors).enumerate() {
                if anchor.is_some() {
                    place = *anchor;
                } else if let Some(look) = look(thing, place) {
                    groups.entry(look).or_default()[side].push(at);
                }
            }
        }
        groups
    }
}
