//! Model classes as one file states them, and their ancestors in other files.

use std::collections::HashMap;

use super::{MOST_COLUMNS, Table};
use crate::text::extension;

/// Bounds the cost of a deep hierarchy, and of a name that many files declare.
const MOST_ANCESTORS: usize = 32;
const MOST_NAMESAKES: usize = 64;

/// What a class says of itself. Its table has no name unless the class gives one.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Class {
    pub kind: ModelKind,
    pub nature: Nature,
    /// Without the framework's own.
    pub bases: Vec<Base>,
    /// It extends the framework's own base.
    pub is_rooted: bool,
    /// Some of its fields are sure to be the framework's.
    pub has_fields: bool,
    pub has_key: bool,
    /// How the table names of the class and its heirs are computed.
    pub naming: Option<Naming>,
    /// The class or module that it is declared in.
    pub outer: Option<String>,
    pub app: Option<String>,
    /// Inherited fields that it does without.
    pub hidden: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum ModelKind {
    #[default]
    /// Its app names its table, and gives it a key.
    Django,
    /// It lists all the columns of its table: SQLAlchemy, TypeORM, Drizzle.
    Declaring,
    /// It only lends its name and relations to a table that migrations declare: Rails, Eloquent.
    Attached,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Nature {
    /// Its ancestors decide.
    #[default]
    Undecided,
    Table,
    Abstract,
    /// Another class for its parent's table.
    Proxy,
    Enum,
    /// Only its name is in this file.
    Imported,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Naming {
    Lower,
    Snake,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Base {
    pub name: String,
    /// Empty if the file does not import it.
    pub module: String,
}

#[derive(Clone, Copy)]
pub(super) struct Declared<'a> {
    pub path: &'a str,
    pub name: &'a str,
    pub table: &'a Table,
    pub class: &'a Class,
}

#[derive(Default)]
pub(super) struct Lineage {
    /// The class, then its ancestors in the order in which they are searched.
    pub classes: Vec<usize>,
    /// Bases that no watched file declares.
    pub unread: Vec<String>,
}

pub(super) struct Classes<'a> {
    pub all: Vec<Declared<'a>>,
    by_name: HashMap<&'a str, Vec<usize>>,
    by_place: HashMap<(&'a str, &'a str), usize>,
}

impl<'a> Classes<'a> {
    pub fn among(models: &[(&'a str, &'a [Table])]) -> Self {
        let tables = models.iter().flat_map(|&(path, tables)| tables.iter().map(move |table| (path, table)));
        let declared = |(path, table): (&'a str, &'a Table)| {
            Some(Declared { path, table, name: table.model.as_deref()?, class: table.class.as_deref()? })
        };
        let all: Vec<_> = tables.filter_map(declared).collect();
        let (mut by_name, mut by_place) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        for (at, declared) in all.iter().enumerate().filter(|(_, it)| it.class.nature != Nature::Imported) {
            by_name.entry(declared.name).or_default().push(at);
            by_place.insert((declared.path, declared.name), at);
        }
        Self { all, by_name, by_place }
    }

    /// The class that `from` means by a name: of those that fit the module, the nearest.
    pub fn find(&self, from: usize, name: &str, module: &str) -> Option<usize> {
        let Declared { path: here, name: own, .. } = self.all[from];
        let namesakes = self.by_name.get(name)?.iter().take(MOST_NAMESAKES).copied();
        let package = module.split('.').next().unwrap_or_default();
        let fits = |at: &usize| {
            let path = self.all[*at].path;
            let is_in_package = || path.split(['/', '.']).any(|part| part == package);
            *at != from && extension(path) == extension(here) && (package.is_empty() || is_in_package())
        };
        let file = module.trim_start_matches('.').replace('.', "/");
        let nearness = |at: &usize| {
            let Declared { path, class, .. } = self.all[*at];
            let shared = path.split('/').zip(here.split('/')).take_while(|(one, other)| one == other).count();
            (class.outer.as_deref() == Some(own), !file.is_empty() && path.contains(&file), shared)
        };
        let beside = self.by_place.get(&(here, name)).copied().filter(|_| module.is_empty());
        namesakes.chain(beside).filter(fits).max_by_key(nearness)
    }

    pub fn properties(&self, lineage: &Lineage) -> Vec<String> {
        lineage.classes.iter().flat_map(|&at| &self.all[at].table.properties).take(MOST_COLUMNS).cloned().collect()
    }

    pub fn lineage(&self, class: usize) -> Lineage {
        let (mut lineage, mut pending) = (Lineage::default(), vec![class]);
        while let Some(at) = pending.pop().filter(|_| lineage.classes.len() < MOST_ANCESTORS) {
            if lineage.classes.contains(&at) {
                continue;
            }
            lineage.classes.push(at);
            for base in self.all[at].class.bases.iter().take(MOST_ANCESTORS).rev() {
                match self.find(at, &base.name, &base.module) {
                    Some(parent) => pending.push(parent),
                    None => lineage.unread.push(base.name.clone()),
                }
            }
        }
        lineage
    }
}
