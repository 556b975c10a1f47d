//! What all manifests declare, by folder, and how that changes.

use std::collections::{BTreeMap, BTreeSet};

use datum_core::{Change, ChangeKind, Contract, ContractId, ContractKind, Member, Name};

use crate::text::{file_name, folder};

/// The range of a crate that takes its version from its workspace.
pub(crate) const INHERITED: &str = "workspace";
/// In place of a range, for a package that is listed only because others need it.
pub(crate) const INDIRECT: &str = "// indirect";
/// In place of a package, for all those that a manifest takes from a file that is not read.
pub(crate) const UNREAD: &str = "";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Registry {
    Npm,
    Cargo,
    PyPi,
    Go,
    RubyGems,
    Packagist,
}

impl Registry {
    pub fn of(manifest: &str) -> Self {
        match file_name(manifest).to_ascii_lowercase().as_str() {
            "package.json" => Self::Npm,
            "cargo.toml" => Self::Cargo,
            "go.mod" => Self::Go,
            "gemfile" => Self::RubyGems,
            "composer.json" => Self::Packagist,
            _ => Self::PyPi,
        }
    }
}

/// A package, the folder that declares it, and where it comes from.
type Place = (String, String, Registry);

#[derive(Debug, Default)]
struct Declaration {
    ranges: BTreeSet<String>,
    sources: BTreeSet<String>,
}

impl Declaration {
    fn range(&self) -> String {
        self.ranges.iter().map(String::as_str).collect::<Vec<_>>().join(" and ")
    }
}

#[derive(Debug, Default)]
pub(crate) struct Dependencies {
    declared: BTreeMap<Place, Declaration>,
    indirect: BTreeSet<Place>,
    /// The manifests from which a package that is missing has been removed.
    whole: BTreeSet<String>,
}

impl Dependencies {
    pub fn add(&mut self, path: &str, ranges: &[(String, String)]) {
        let registry = Registry::of(path);
        let is_grouped = registry == Registry::PyPi && is_in_requirements_folder(path);
        let scope = if is_grouped { folder(folder(path)) } else { folder(path) };
        let place = |package: &String| (package.clone(), scope.to_owned(), registry);
        for (package, range) in ranges.iter().filter(|(package, _)| package != UNREAD) {
            if range == INDIRECT {
                self.indirect.insert(place(package));
                continue;
            }
            let declaration = self.declared.entry(place(package)).or_default();
            declaration.ranges.insert(range.clone());
            declaration.sources.insert(path.to_owned());
        }
        self.whole.extend(ranges.iter().all(|(package, _)| package != UNREAD).then(|| path.to_owned()));
    }

    pub fn contracts(&self) -> BTreeMap<ContractId, Contract> {
        let mut contracts = BTreeMap::new();
        for ((package, scope, _), declaration) in &self.declared {
            let source = declaration.sources.first().cloned().unwrap_or_default();
            let empty = || Contract { name: Name::plain(package), source, ..Contract::default() };
            let members = &mut contracts.entry(id(package)).or_insert_with(empty).members;
            if members.last().is_none_or(|last| last.name.name != *scope) {
                members.push(Member {
                    name: Name::plain(scope),
                    value: Some(declaration.range()),
                    ..Member::default()
                });
            }
        }
        contracts
    }

    pub fn changes_since(&self, base: &Self) -> Vec<Change> {
        let mut changes: Vec<Change> = Vec::new();
        for place @ (package, scope, _) in self.declared.keys().chain(base.declared.keys()).collect::<BTreeSet<_>>() {
            let (kind, declaration) = match (base.declared.get(place), self.declared.get(place)) {
                (None, Some(new)) => (ChangeKind::Added { value: Some(new.range()) }, new),
                // A manifest that is moved or deleted takes its code along.
                (Some(old), None) if !self.indirect.contains(place) && !old.sources.is_disjoint(&self.whole) => {
                    (ChangeKind::Dropped, old)
                }
                (Some(old), Some(new))
                    if differ(old, new) && differ(base.in_effect(place, old), self.in_effect(place, new)) =>
                {
                    (ChangeKind::Bumped { from: old.range(), to: new.range() }, new)
                }
                _ => continue,
            };
            let change = Change {
                contract: id(package),
                owner: Name::plain(package),
                member: None,
                kind,
                scope: Some(scope.clone()),
                sources: declaration.sources.iter().cloned().collect(),
                reason: None,
                stays_as_property: false,
            };
            // Two registries in one folder may each have a package of this name.
            match changes.last_mut().filter(|last| last.contract == change.contract && last.key() == change.key()) {
                Some(last) => last.sources.extend(change.sources),
                None => changes.push(change),
            }
        }
        changes
    }

    /// The declaration that gives a package its version: its own, or its workspace's.
    fn in_effect<'a>(&'a self, (package, scope, registry): &Place, own: &'a Declaration) -> &'a Declaration {
        let folders = std::iter::successors(Some(scope.as_str()), |&it| (it != ".").then(|| folder(it)));
        let mut declarations = folders.filter_map(|it| self.declared.get(&(package.clone(), it.to_owned(), *registry)));
        declarations.find(|it| !it.ranges.contains(INHERITED)).unwrap_or(own)
    }
}

/// Listing a package in one more file, or in one fewer, is no change.
fn differ(old: &Declaration, new: &Declaration) -> bool {
    !old.ranges.is_subset(&new.ranges) && !new.ranges.is_subset(&old.ranges)
}

fn id(package: &str) -> ContractId {
    ContractId::new(ContractKind::Dep, package)
}

pub(crate) fn is_in_requirements_folder(path: &str) -> bool {
    file_name(folder(path)).eq_ignore_ascii_case("requirements")
}
