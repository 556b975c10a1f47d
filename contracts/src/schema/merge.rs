//! Joins layers into one surface, and their differences into one list of changes.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use datum_core::{Change, ChangeKind, Contract, ContractId, ContractKind, Member, Name};

use super::compare::{Difference, differences};
use super::{Layer, Statement, Table, key};
use crate::migration::Migration;
use crate::names::unqualified;
use crate::text::{file_name, folder, is_within, listed};

/// Folders that hold a project's schema, as opposed to naming the project.
const SCHEMA_FOLDERS: &str = "db database data sql ddl schema schemas migration migrations migrate versions drizzle \
    prisma models supabase src main resources internal store postgres postgresql pg mysql mariadb sqlite sqlite3";

/// In the order in which their word counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Style {
    Migrations,
    Models,
    Schema,
}

#[derive(Debug, Default)]
pub(crate) struct Database {
    layers: BTreeMap<(Style, String), Layer>,
    paths: BTreeSet<String>,
    /// By lower-case name.
    contracts: BTreeMap<String, Contract>,
}

impl Database {
    pub fn assemble(mut scripts: Vec<(&str, &[Statement])>, models: &[(&str, &[Table])]) -> Self {
        let mut database = Self::default();
        scripts.sort_by_cached_key(|(path, _)| (Migration::at(path).map(Migration::order), *path));
        for (path, statements) in scripts {
            match Migration::at(path) {
                Some(migration) => {
                    database.layer((Style::Migrations, migration.series), path).migrate(path, statements)
                }
                None => database.layer((Style::Schema, folder(path)), path).run(path, statements),
            }
        }
        for (path, tables) in models {
            database.layer((Style::Models, folder(path)), path).declare(path, tables);
        }
        database.contracts = database.merged();
        database
    }

    pub fn contracts(&self) -> impl Iterator<Item = (ContractId, Contract)> {
        self.contracts.values().map(|contract| (id(&contract.name.name), contract.clone()))
    }

    fn layer(&mut self, (style, folder): (Style, &str), path: &str) -> &mut Layer {
        self.paths.insert(path.to_owned());
        self.layers.entry((style, folder.to_owned())).or_default()
    }

    /// Everything that any layer declares, except what migrations have removed and a declaration still lists.
    fn merged(&self) -> BTreeMap<String, Contract> {
        let histories: Vec<_> = self.layers.iter().filter(|((style, _), _)| *style == Style::Migrations).collect();
        let tables = || self.layers.values().flat_map(|layer| layer.tables.values());
        let mut targets: HashMap<_, _> = tables().map(|table| (key(&table.name), &table.name)).collect();
        for table in tables() {
            let other_names = table.past.names.iter().cloned().chain([key(unqualified(&table.name))]);
            other_names.for_each(|name| _ = targets.entry(name).or_insert(&table.name));
            targets.extend(table.model.iter().map(|model| (key(model), &table.name)));
        }
        let mut contracts: BTreeMap<String, Contract> = BTreeMap::new();
        for ((style, _), layer) in &self.layers {
            let lagged = || histories.iter().map(|(_, layer)| layer).filter(|_| *style != Style::Migrations);
            for (name, table) in &layer.tables {
                if !contracts.contains_key(name) && lagged().any(|history| history.gone.get(name).is_some()) {
                    continue;
                }
                let contract = contracts.entry(name.clone()).or_insert_with(|| Contract {
                    name: Name::plain(&table.name),
                    source: table.past.origin.path.to_string(),
                    ..Contract::default()
                });
                learn(&mut contract.name, &table.model);
                for column in &table.columns {
                    let known = contract.members.iter().position(|m| m.name.name.eq_ignore_ascii_case(&column.name));
                    let removed_it = |history: &Table| history.gone.get(&column.name).is_some();
                    if known.is_none() && lagged().filter_map(|history| history.tables.get(name)).any(removed_it) {
                        continue;
                    }
                    let at = known.unwrap_or_else(|| {
                        contract.members.push(Member { name: Name::plain(&column.name), ..Member::default() });
                        contract.members.len() - 1
                    });
                    let member = &mut contract.members[at];
                    learn(&mut member.name, &column.field);
                    member.value = member.value.take().or_else(|| column.value());
                    let target = column.target.as_ref().and_then(|target| targets.get(&key(target)));
                    member.target = member.target.take().or_else(|| target.map(|table| id(table)));
                }
            }
        }
        contracts
    }

    /// The changes from one state to the other, and those that retire a name which neither has.
    pub fn changes_since(&self, base: &Self) -> (Vec<Change>, Vec<Change>) {
        let nothing = Layer::default();
        let mut vanished: Vec<_> = base.layers.iter().filter(|(place, _)| !self.layers.contains_key(place)).collect();
        let (mut found, mut interim) = (Vec::new(), Vec::new());
        for (place, layer) in &self.layers {
            let earlier = base.layers.get(place).or_else(|| {
                let overlaps = |old: &Layer| old.tables.keys().any(|table| layer.tables.contains_key(table));
                let moved = vanished.iter().position(|((style, _), old)| *style == place.0 && overlaps(old))?;
                Some(vanished.remove(moved).1)
            });
            let earlier = earlier.unwrap_or(&nothing);
            let placed = |difference| Some((place, self.behind_views(place, difference)?));
            found.extend(differences(earlier, layer).into_iter().filter_map(placed));
            interim.extend(layer.interim_differences(earlier).into_iter().filter_map(placed));
        }
        found.retain(|(_, difference)| self.is_real(difference, base));

        let mut subjects: BTreeMap<_, Vec<Difference>> = BTreeMap::new();
        for (place, difference) in found {
            let column = difference.column.as_ref().map(|column| key(&column.name));
            let scope = base.scope(place, &difference.table.name);
            subjects.entry((key(&difference.table.name), column, scope)).or_default().push(difference);
        }
        let changes = subjects.into_iter().filter_map(|((_, _, scope), views)| self.change(views, scope, base));
        let changes = without_successors(changes.collect());

        let subject = |change: &Change| (key(&change.path()), change.scope.clone());
        let mut seen: BTreeSet<_> = changes.iter().map(subject).collect();
        let interim = interim.into_iter().filter_map(|(place, difference)| {
            let scope = base.scope(place, &difference.table.name).or_else(|| self.scope(place, &difference.table.name));
            self.change(vec![difference], scope, base)
        });
        (changes, interim.filter(|change| change.retires_a_name() && seen.insert(subject(change))).collect())
    }

    /// What is left of a difference if a view, in any file of the project, has taken over the table's name.
    fn behind_views(&self, place: &(Style, String), difference: Difference) -> Option<Difference> {
        let name = key(&difference.table.name);
        let has_view = |((_, folder), layer): (&(Style, String), &Layer)| {
            layer.views.contains(&name) && !are_apart(project(folder), project(&place.1))
        };
        if self.layers[place].tables.contains_key(&name) || !self.layers.iter().any(has_view) {
            return Some(difference);
        }
        match difference.kind {
            ChangeKind::Renamed { to } if difference.column.is_none() => {
                Some(Difference { table: to, kind: ChangeKind::Added { value: None }, ..difference })
            }
            _ => None,
        }
    }

    /// A layer that catches up, or a table that moves between files, changes nothing.
    fn is_real(&self, difference: &Difference, base: &Self) -> bool {
        let (table, column) = (&difference.table.name, difference.column.as_ref());
        match &difference.kind {
            ChangeKind::Added { .. } => base.find(table, column).is_none(),
            ChangeKind::Dropped if !difference.is_stated && !self.paths.contains(&*difference.origin.path) => {
                self.find(table, column).is_none()
            }
            ChangeKind::Dropped if !difference.is_stated && column.is_none() => {
                let moved_here = |(place, layer): (_, &Layer)| {
                    let was_here = base.layers.get(place).is_some_and(|old| old.tables.contains_key(&key(table)));
                    !was_here && layer.tables.contains_key(&key(table))
                };
                base.find(table, None).is_some() && !self.layers.iter().any(moved_here)
            }
            ChangeKind::Renamed { .. } | ChangeKind::Dropped if !difference.is_stated => {
                base.find(table, column).is_some() || keeps_alias(difference)
            }
            _ => true,
        }
    }

    /// The project that a change is confined to, when another project has its own table of that name.
    fn scope(&self, (style, folder): &(Style, String), table: &str) -> Option<String> {
        let own = project(folder);
        let mut rivals = self.layers.iter().filter(|((other, _), layer)| {
            other == style && layer.tables.get(&key(table)).is_some_and(|table| !table.is_assumed)
        });
        rivals.any(|((_, folder), _)| are_apart(own, project(folder))).then(|| own.to_owned())
    }

    /// One change from what each layer says about one subject.
    fn change(&self, mut views: Vec<Difference>, scope: Option<String>, base: &Self) -> Option<Change> {
        views.sort_by_key(|view| match &view.kind {
            ChangeKind::Renamed { .. } => usize::from(!view.is_stated),
            ChangeKind::Dropped => 2,
            _ => 3,
        });
        let first = views.first()?;
        let (table, column) = (&first.table, first.column.as_ref());
        let spelled = |column: Option<&Name>| {
            let known = base.find(&table.name, column).or_else(|| self.find(&table.name, column));
            known.unwrap_or(column.unwrap_or(table)).clone()
        };
        let mut kind = first.kind.clone();
        if let ChangeKind::Renamed { to } = &mut kind {
            let known = if column.is_some() { self.find(&table.name, Some(to)) } else { self.find(&to.name, None) };
            if to.aliases.is_empty() {
                to.aliases = known.map(|known| known.aliases.clone()).unwrap_or_default();
            }
        }
        let mut sources: Vec<String> = Vec::new();
        for path in views.iter().map(|view| view.origin.path.to_string()) {
            sources.extend((!path.is_empty() && !sources.contains(&path)).then_some(path));
        }
        let owner = spelled(None);
        Some(Change {
            contract: id(&owner.name),
            member: column.map(|column| spelled(Some(column))),
            // A comment in a schema file describes the table, not the change.
            reason: views
                .iter()
                .filter(|view| Migration::at(&view.origin.path).is_some())
                .find_map(|view| view.origin.reason.as_deref().map(str::to_owned)),
            owner,
            kind,
            scope,
            sources,
        })
    }

    fn find(&self, table: &str, column: Option<&Name>) -> Option<&Name> {
        let contract = self.contracts.get(&key(table))?;
        let Some(column) = column else { return Some(&contract.name) };
        contract.members.iter().map(|member| &member.name).find(|name| name.name.eq_ignore_ascii_case(&column.name))
    }
}

fn keeps_alias(difference: &Difference) -> bool {
    let subject = difference.column.as_ref().unwrap_or(&difference.table);
    let ChangeKind::Renamed { to } = &difference.kind else { return false };
    !to.aliases.is_empty() && to.aliases == subject.aliases
}

/// Leaves out the addition that one layer reports where another knows of a rename.
fn without_successors(mut changes: Vec<Change>) -> Vec<Change> {
    let place = |change: &Change, name: &str| (change.member.as_ref().map(|_| key(&change.owner.name)), key(name));
    let successors: BTreeSet<_> =
        changes.iter().filter_map(|change| Some(place(change, change.successor()?))).collect();
    changes.retain(|change| {
        !matches!(change.kind, ChangeKind::Added { .. }) || !successors.contains(&place(change, &change.subject().name))
    });
    changes
}

/// `services/billing` of `services/billing/db/migrations`.
fn project(mut path: &str) -> &str {
    while listed(SCHEMA_FOLDERS, file_name(path)) {
        path = folder(path);
    }
    path
}

fn are_apart(one: &str, other: &str) -> bool {
    !is_within(one, other) && !is_within(other, one)
}

fn learn(name: &mut Name, alias: &Option<String>) {
    name.aliases.extend(alias.clone().filter(|alias| !name.aliases.contains(alias)));
}

fn id(table: &str) -> ContractId {
    ContractId::new(ContractKind::Db, table)
}
