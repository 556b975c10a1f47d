//! Joins the differences of layers into one list of changes.

use std::collections::{BTreeMap, BTreeSet};

use datum_core::{Change, ChangeKind, Contract, ContractId, ContractKind, Member, Name};

use super::compare::{Difference, differences};
use super::surface::Merged;
use super::{Layer, key};
use crate::migration::Migration;
use crate::text::{file_name, folder, is_within, listed};

/// Folders that hold a project's schema, as opposed to naming the project.
const SCHEMA_FOLDERS: &str = "db database data sql ddl schema schemas migration migrations migrate versions drizzle \
    prisma models supabase src main resources internal store postgres postgresql pg mysql mariadb sqlite sqlite3 \
    alembic prod dev";

/// In the order in which their word counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Style {
    Migrations,
    Models,
    Schema,
}

/// A layer's style and folder.
pub(super) type Place = (Style, String);

#[derive(Debug, Default)]
pub(crate) struct Database {
    pub(super) layers: BTreeMap<Place, Layer>,
    pub(super) paths: BTreeSet<String>,
    pub(super) merged: Merged,
}

impl Database {
    pub fn contracts(&self) -> impl Iterator<Item = (ContractId, Contract)> {
        self.merged.contracts.values().map(|contract| (id(&contract.name.name), contract.clone()))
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
            let placed = |difference| Some((place, self.behind_views(place, self.respelled(difference, base))?));
            let is_retold = place.0 == Style::Migrations && base.is_retold_by(layer);
            let is_news = |(_, it): &(_, Difference)| !is_retold || base.can_be_subject_of(it);
            let all = differences(earlier, layer).into_iter().chain(base.amendments(earlier, layer));
            found.extend(all.filter_map(placed).filter(is_news));
            interim.extend(layer.interim_differences(earlier).into_iter().filter_map(placed).filter(is_news));
        }
        found.retain(|(place, difference)| {
            self.is_real(place.0, difference, base) && !self.is_incidental(difference, base)
        });

        let mut subjects: BTreeMap<_, Vec<Difference>> = BTreeMap::new();
        for (place, difference) in found {
            let column = difference.column.as_ref().map(|column| key(&column.name));
            let scope = base.scope(place, &difference.table.name);
            subjects.entry((key(&difference.table.name), column, scope)).or_default().push(difference);
        }
        let changes = subjects.into_iter().filter_map(|((_, _, scope), views)| self.change(views, scope, base));
        let changes = without_successors(changes.chain(self.deprecations(base)).collect());

        let subject = |change: &Change| (key(&change.path()), change.scope.clone());
        let mut seen: BTreeSet<_> = changes.iter().map(subject).collect();
        let is_gone = |it: &Difference| self.find(&it.table.name, it.column.as_ref()).is_none();
        let interim = interim.into_iter().filter(|(_, it)| is_gone(it) && !self.is_incidental(it, base)).filter_map(
            |(place, difference)| {
                let scope =
                    base.scope(place, &difference.table.name).or_else(|| self.scope(place, &difference.table.name));
                self.change(vec![difference], scope, base)
            },
        );
        (changes, interim.filter(|change| change.retires_a_name() && seen.insert(subject(change))).collect())
    }

    /// What the new statements of a layer do to the types of columns that only other layers declare.
    fn amendments(&self, earlier: &Layer, layer: &Layer) -> Vec<Difference> {
        let mut found = Vec::new();
        for (name, table) in &layer.tables {
            // Old statements look new once the file that made their table is deleted.
            let known = earlier.tables.get(name).map_or(0, |table| table.amendments.len());
            let is_whole = earlier.tables.get(name).is_some_and(|table| !table.is_partial);
            for amendment in table.amendments.iter().skip(known).filter(|_| !is_whole).rev() {
                let (column, origin) = (Name::plain(&amendment.column), amendment.origin.clone());
                let Some(from) = self.member(name, &column).and_then(|member| member.value.clone()) else { continue };
                let kind = ChangeKind::Retyped { to: amendment.applied_to(&from), from };
                let (table, column) = (Name::plain(&table.name), Some(column));
                found.push(Difference { table, column, kind, origin, is_stated: false, is_guess: false });
            }
        }
        found
    }

    /// The columns that any file has newly marked.
    fn deprecations(&self, base: &Self) -> impl Iterator<Item = Change> {
        let marks = self.merged.marks.iter().filter(|(subject, _)| !base.merged.marks.contains_key(subject));
        marks.filter_map(|((table, column), origin)| {
            let (table, column) = (Name::plain(table), Some(Name::plain(column)));
            base.find(&table.name, column.as_ref())?;
            let is_near = |(_, folder): &Place| is_within(&origin.path, project(folder));
            let holder =
                self.layers.iter().find(|(place, layer)| layer.tables.contains_key(&table.name) && is_near(place));
            let scope = holder.and_then(|(place, _)| base.scope(place, &table.name));
            let (kind, origin) = (ChangeKind::Deprecated, origin.clone());
            self.change(
                vec![Difference { table, column, kind, origin, is_stated: false, is_guess: false }],
                scope,
                base,
            )
        })
    }

    /// What is left of a difference if a view, in any file of the project, has taken over the table's name.
    fn behind_views(&self, place: &Place, difference: Difference) -> Option<Difference> {
        let name = key(&difference.table.name);
        let has_view = |((_, folder), layer): (&Place, &Layer)| {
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

    /// The project that a change is confined to, when another project has its own table of that name.
    fn scope(&self, (style, folder): &Place, table: &str) -> Option<String> {
        let own = project(folder);
        let mut rivals = self.layers.iter().filter(|((other, _), layer)| {
            other == style && layer.tables.get(&key(table)).is_some_and(|table| !table.is_assumed)
        });
        rivals.any(|((_, folder), _)| are_apart(own, project(folder))).then(|| own.to_owned())
    }

    /// One change from what each layer says about one subject.
    fn change(&self, mut views: Vec<Difference>, scope: Option<String>, base: &Self) -> Option<Change> {
        let is_dropped = views.iter().any(|view| view.is_stated && view.kind == ChangeKind::Dropped);
        views.sort_by_key(|view| match &view.kind {
            ChangeKind::Renamed { .. } if view.is_guess && is_dropped => 3,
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
        let member = column.map(|column| spelled(Some(column)));
        let is_retired = matches!(kind, ChangeKind::Renamed { .. } | ChangeKind::Dropped);
        let stays_as_property = is_retired && self.offers(&owner, member.as_ref(), &kind);
        Some(Change {
            contract: id(&owner.name),
            member,
            // A comment in a schema file describes the table, not the change.
            reason: views
                .iter()
                .filter(|view| Migration::at(&view.origin.path).is_some())
                .find_map(|view| view.origin.reason.as_deref().map(str::to_owned)),
            owner,
            kind,
            scope,
            sources,
            stays_as_property,
        })
    }

    pub(super) fn contract(&self, table: &str) -> Option<&Contract> {
        self.merged.contracts.get(&key(table))
    }

    pub(super) fn member(&self, table: &str, column: &Name) -> Option<&Member> {
        self.contract(table)?.members.iter().find(|member| member.name.name.eq_ignore_ascii_case(&column.name))
    }

    pub(super) fn find(&self, table: &str, column: Option<&Name>) -> Option<&Name> {
        Some(match column {
            Some(column) => &self.member(table, column)?.name,
            None => &self.contract(table)?.name,
        })
    }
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

pub(super) fn id(table: &str) -> ContractId {
    ContractId::new(ContractKind::Db, table)
}
