//! Which classes are tables, what those are called, and what they inherit.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::classes::{Class, Classes, Declared, Lineage, ModelKind, Naming, Nature};
use super::{Column, Layer, MOST_COLUMNS, Table, app_table, key};
use crate::names::{other_numbers, words};
use crate::text::{file_name, folder};

const MOST_PREFIX_WORDS: usize = 6;

pub(super) struct Mapping<'a> {
    classes: &'a Classes<'a>,
    /// Migrations by the folder of their series.
    histories: &'a BTreeMap<&'a str, &'a Layer>,
    /// What the migrations call the tables that classes name without their prefix.
    prefixed: HashMap<&'a str, &'a str>,
    lineages: Vec<Lineage>,
    /// By the class that declares each.
    tables: BTreeMap<usize, Table>,
    /// For each class that has rows, the class whose table holds them.
    holders: HashMap<usize, usize>,
}

impl<'a> Mapping<'a> {
    /// The tables, by the classes that declare them.
    pub fn tables(classes: &'a Classes<'a>, histories: &'a BTreeMap<&'a str, &'a Layer>) -> BTreeMap<usize, Table> {
        let declares = |at: &usize| classes.all[*at].class.kind != ModelKind::Attached;
        let all = 0..classes.all.len();
        let lineages = all.clone().map(|at| if declares(&at) { classes.lineage(at) } else { Lineage::default() });
        let (tables, holders) = Default::default();
        let mut mapping = Self {
            classes,
            histories,
            prefixed: prefixed(classes, histories),
            lineages: lineages.collect(),
            tables,
            holders,
        };
        let mut parents_first: Vec<_> = all.filter(declares).collect();
        parents_first.sort_by_key(|&at| mapping.lineages[at].classes.len());
        parents_first.into_iter().for_each(|at| mapping.map(at));
        mapping.relate();
        mapping.tables
    }

    fn ancestry(&self, at: usize) -> impl Iterator<Item = &'a Class> + Clone {
        let kind = self.classes.all[at].class.kind;
        let classes = self.lineages[at].classes.iter().map(|&at| self.classes.all[at].class);
        classes.filter(move |class| class.kind == kind)
    }

    fn map(&mut self, at: usize) {
        let Declared { name, table: own, class, .. } = self.classes.all[at];
        let lineage = &self.lineages[at];
        let parent = lineage.classes.iter().find_map(|ancestor| self.holders.get(ancestor)).copied();
        let any = |test: fn(&Class) -> bool| self.ancestry(at).any(test);
        let is_mapped = any(|it| it.is_rooted) || !lineage.unread.is_empty() && any(|it| it.has_fields);
        let has_table = match (class.nature, class.kind) {
            (Nature::Abstract | Nature::Enum | Nature::Imported, _) => return,
            (Nature::Proxy, _) => false,
            (_, ModelKind::Django) => is_mapped,
            // A subclass with no table of its own to fill shares its parent's table.
            _ if parent.is_some() => class.has_key || !own.name.is_empty() && !own.columns.is_empty(),
            (Nature::Table, _) => true,
            _ => is_mapped && any(|it| it.has_key),
        };
        if has_table {
            let (columns, unread_bases) = (self.columns(at, parent), lineage.unread.clone());
            let unread = lineage.classes.iter().flat_map(|&at| &self.classes.all[at].table.unread).cloned().collect();
            let (name, properties) = (self.name(at), self.classes.properties(lineage));
            let table = Table { name, columns, unread, unread_bases, properties, class: None, ..own.clone() };
            self.tables.insert(at, table);
            self.holders.insert(at, at);
        } else if let Some((parent, table)) = parent.and_then(|parent| Some((parent, self.tables.get_mut(&parent)?))) {
            table.properties.extend(own.properties.iter().cloned());
            table.other_models.push(name.to_owned());
            own.columns.iter().for_each(|column| table.add(column.clone()));
            self.holders.insert(at, parent);
        }
    }

    fn name(&self, at: usize) -> String {
        let Declared { name, table, class, .. } = self.classes.all[at];
        if !table.name.is_empty() {
            let in_full = self.prefixed.get(&*table.name).filter(|_| table.may_have_prefix);
            return in_full.map_or_else(|| table.name.clone(), |&name| name.to_owned());
        } else if class.kind == ModelKind::Django {
            return app_table(self.app(at), name);
        }
        let mixins = self.lineages[at].classes.iter().filter(|at| !self.holders.contains_key(at));
        let mut given = mixins.map(|&at| &self.classes.all[at].table.name).filter(|name| !name.is_empty());
        // Code computes the name, so the migrations are the best witness of how.
        let (lower, snake) = (name.to_lowercase(), words(name).join("_"));
        let is_lower = self.ancestry(at).find_map(|class| class.naming) == Some(Naming::Lower);
        let usual = given.next().unwrap_or(if is_lower { &lower } else { &snake });
        let is_known = |name: &String| self.histories.values().any(|history| history.knows(name));
        let plurals = [&snake, &lower].into_iter().flat_map(|name| other_numbers(name));
        [usual, &snake, &lower].into_iter().cloned().chain(plurals).find(is_known).unwrap_or_else(|| usual.clone())
    }

    /// The nearest folder with migrations names a Django app, or else the one that the models are in.
    fn app(&self, at: usize) -> &'a str {
        let Declared { path, class, .. } = self.classes.all[at];
        let around = std::iter::successors(Some(folder(path)), |&inner| (inner != ".").then(|| folder(inner)));
        let mut apps = around.filter(|app| {
            self.histories.get(&*format!("{app}/migrations")).is_some_and(|history| !history.model_tables.is_empty())
        });
        apps.next().map(file_name).or(class.app.as_deref()).unwrap_or_else(|| file_name(home(path)))
    }

    /// Those of the furthest ancestor first.
    fn columns(&self, at: usize, parent: Option<usize>) -> Vec<Column> {
        let is_django = self.classes.all[at].class.kind == ModelKind::Django;
        let from_parent = parent.map_or(&[][..], |parent| &self.lineages[parent].classes);
        let (mut groups, mut seen) = (Vec::new(), HashSet::new());
        for ancestor in &self.lineages[at].classes {
            let Declared { table, class, .. } = self.classes.all[*ancestor];
            let is_inherited = from_parent.contains(ancestor);
            let columns =
                table.columns.iter().filter(|column| seen.insert(column.field.as_ref().unwrap_or(&column.name)));
            groups.push(columns.map(|column| Column { is_inherited, ..column.clone() }).collect::<Vec<_>>());
            seen.extend(&class.hidden);
        }
        if is_django && !self.ancestry(at).any(|class| class.has_key) {
            let (field, kind, is_inherited) = (Some("id".into()), Some("auto".into()), parent.is_some());
            groups.push(vec![Column { field, kind, required: true, is_inherited, ..Column::named("id") }]);
        }
        groups.into_iter().rev().flatten().take(MOST_COLUMNS).collect()
    }

    /// Turns the classes that columns lead to into tables, and gives those the relations that lead back.
    fn relate(&mut self) {
        let mut taken: HashSet<_> = self.tables.values().map(|table| key(&table.name)).collect();
        let mut reverses = Vec::new();
        for at in self.tables.keys().copied().collect::<Vec<_>>() {
            let mut columns = self.tables.get_mut(&at).map(|it| std::mem::take(&mut it.columns)).unwrap_or_default();
            for column in &mut columns {
                let Some(class) = column.target.as_deref().and_then(|target| self.class_named(at, target)) else {
                    continue;
                };
                if self.classes.all[class].class.nature == Nature::Enum && !self.holders.contains_key(&class) {
                    let values = self.enumeration(class);
                    if taken.insert(key(&values.name)) && !values.columns.is_empty() {
                        self.tables.insert(class, values);
                        self.holders.insert(class, class);
                    }
                }
                let Some(&holder) = self.holders.get(&class) else { continue };
                column.target = self.tables.get(&holder).map(|table| table.name.clone());
                if let Some(reverse) = column.reverse.as_ref().filter(|_| !column.is_inherited) {
                    let model = self.classes.all[at].name.to_lowercase();
                    let name = reverse.replace("%(class)s", &model).replace("%(app_label)s", self.app(at));
                    let target = self.tables.get(&at).map(|table| table.name.clone());
                    reverses.push((holder, Column { field: Some(name.clone()), target, ..Column::named(&name) }));
                }
            }
            self.tables.entry(at).and_modify(|table| table.columns = columns);
        }
        for (holder, reverse) in reverses {
            self.tables.entry(holder).and_modify(|table| table.add(reverse));
        }
    }

    fn class_named(&self, from: usize, target: &str) -> Option<usize> {
        let (app, name) = target.rsplit_once('.').unwrap_or(("", target));
        if name == "self" || app.is_empty() && name == self.classes.all[from].name {
            return Some(from);
        }
        self.classes.find(from, name, app).or_else(|| (name == self.classes.all[from].name).then_some(from))
    }

    fn enumeration(&self, at: usize) -> Table {
        let Declared { name, table, class, .. } = self.classes.all[at];
        // Django keeps no type in the database, so its choices are named as its tables are.
        let is_choices = class.bases.iter().any(|base| base.name.ends_with("Choices"));
        let path = class.outer.as_ref().map_or_else(|| name.to_owned(), |outer| format!("{outer}_{name}"));
        let name = if is_choices { app_table(self.app(at), &path) } else { name.to_lowercase() };
        Table { name, class: None, ..table.clone() }
    }
}

/// Each table of the migrations goes to the longest name that it ends in: `app_post_tags` is not `tags` beside `post_tags`.
fn prefixed<'a>(classes: &Classes, histories: &BTreeMap<&str, &'a Layer>) -> HashMap<&'a str, &'a str> {
    let given: HashSet<_> = classes.all.iter().map(|it| it.table.name.as_str()).filter(|it| !it.is_empty()).collect();
    let mut found = HashMap::<_, &str>::new();
    for name in histories.values().flat_map(|history| history.tables.values()).map(|table| table.name.as_str()) {
        let starts = std::iter::once(0).chain(name.match_indices(['_', '.']).map(|(at, _)| at + 1));
        if let Some(ending) = starts.take(MOST_PREFIX_WORDS).map(|at| &name[at..]).find(|it| given.contains(it)) {
            found
                .entry(ending)
                .and_modify(|known| *known = std::cmp::min_by_key(*known, name, |it| it.len()))
                .or_insert(name);
        }
    }
    found
}

/// The folder of a `models.py`, or the one that a `models` package is in.
pub(super) fn home(path: &str) -> &str {
    path.rfind("/models/")
        .map_or_else(|| if path.starts_with("models/") { "." } else { folder(path) }, |at| &path[..at])
}
