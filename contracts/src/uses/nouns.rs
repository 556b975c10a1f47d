//! The tables of a checkout, or the types of its APIs, under every name that code may give them.

use std::collections::{HashMap, HashSet};

use datum_core::{Change, ChangeKind, Contract, ContractKind, Name, Surface};

use super::frameworks::{FETCHING_VERBS, GENERATED_SUFFIXES, LOOSE_SUFFIXES, PREPOSITIONS, ROW_PREFIXES, ROW_SUFFIXES};
use crate::api::routes::is_route;
use crate::names::{fold, other_numbers, unqualified, words};
use crate::syntax::Language;
use crate::text::{extension, listed};

/// A longer identifier is not read as words.
const LONGEST_NAME: usize = 80;

/// How well the evidence ties a value to a table, weakest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Certainty {
    /// Its name says so, and something else says not.
    Doubted,
    /// Its type is another, with much the same members.
    Alike,
    /// Its name has to do with the table.
    Hinted,
    /// It is named like the table's rows.
    Named,
    /// A query or a type says so.
    Declared,
}

/// What declares an entity, which says what code can stand for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Database,
    Protobuf,
    GraphQl,
    OpenApi,
    /// An exported type.
    Code,
}

#[derive(Debug)]
pub(super) struct Entity {
    pub table: String,
    pub origin: Origin,
    pub source: String,
    /// An ORM declares it.
    pub has_model: bool,
    pub is_changed: bool,
    /// Its folded members that a change retires.
    retired: HashSet<String>,
    /// Every spelling of its members, folded, before and after the changes; with the table each leads to.
    members: HashMap<String, Option<String>>,
}

#[derive(Debug, Default)]
pub(super) struct Nouns {
    entities: Vec<Entity>,
    /// By lower-case name. A renamed table is here under both.
    tables: HashMap<String, usize>,
    /// By folded name, in either number.
    nouns: HashMap<String, usize>,
    /// By folded name, where all relations of that name lead to one table.
    relations: HashMap<String, Option<String>>,
    /// The entities that have a member of this folded name.
    owners: HashMap<String, Vec<usize>>,
    /// Exported types, by their files and names.
    exported: HashMap<(String, String), usize>,
}

impl Origin {
    fn of(kind: ContractKind, source: &str) -> Self {
        match extension(source) {
            _ if kind == ContractKind::Db => Self::Database,
            extension if listed("proto", extension) => Self::Protobuf,
            extension if listed("graphql graphqls gql", extension) => Self::GraphQl,
            _ if Language::of(source).is_some() => Self::Code,
            _ => Self::OpenApi,
        }
    }
}

impl Entity {
    /// How many of these names are its members.
    pub fn fits(&self, names: &[String]) -> usize {
        names.iter().filter(|name| self.has(name) || self.relation(name).is_some()).count()
    }

    pub fn keeps(&self, member: &str) -> bool {
        self.has(member) && !self.retired.contains(&fold(member))
    }

    pub fn has(&self, member: &str) -> bool {
        self.members.contains_key(&fold(member))
    }

    /// Whether it has a foreign key to `other`, or a column named like one.
    fn leads_to(&self, other: &Self) -> bool {
        let is_named_for = |stem: &String| self.members.contains_key(&format!("{stem}id"));
        self.members.values().flatten().any(|target| *target == other.table)
            || other_numbers(&fold(&other.table)).iter().chain([&fold(&other.table)]).any(is_named_for)
    }

    /// The table that a relation leads to. A foreign key `author_id` implies the relation `author`.
    pub fn relation(&self, member: &str) -> Option<&str> {
        let member = fold(member);
        let direct = self.members.get(&member).filter(|_| !member.ends_with("id"));
        direct.or_else(|| self.members.get(&format!("{member}id")))?.as_deref()
    }
}

impl Nouns {
    pub fn new(kind: ContractKind, surface: &Surface, changes: &[Change]) -> Self {
        let mut nouns = Self::default();
        let changes = || changes.iter().filter(|change| change.contract.kind == kind && !is_route(&change.contract));
        let source = |change: &Change| change.sources.first().cloned().unwrap_or_default();
        for change in changes() {
            if let (None, ChangeKind::Renamed { to }) = (&change.member, &change.kind) {
                // Each earlier name of a table that was renamed twice leads to the same one.
                let known = nouns.tables.get(&to.name.to_ascii_lowercase()).copied();
                let at = known.unwrap_or_else(|| nouns.enter(kind, &change.owner, &source(change)));
                nouns.spell(&change.owner, at);
                nouns.spell(to, at);
            }
        }
        // What has changed takes a name first, and a function is no noun.
        let is_noun =
            |id, contract: &Contract| !is_route(id) && contract.value.as_ref().is_none_or(|it| !it.starts_with('('));
        let declared = surface.contracts.iter().filter(|(id, contract)| id.kind == kind && is_noun(id, contract));
        let changed: HashSet<_> = changes().map(|change| &change.contract).collect();
        let (first, rest): (Vec<_>, Vec<_>) = declared.partition(|(id, _)| changed.contains(id));
        // An exported type that is named like a specification's type mirrors it.
        let is_exported = |contract: &Contract| Origin::of(kind, &contract.source) == Origin::Code;
        let leading = first.iter().chain(rest.iter().filter(|(_, contract)| !is_exported(contract)));
        let taken: HashSet<_> = leading.map(|(id, _)| unqualified(&id.name)).collect();
        let rest =
            rest.iter().filter(|(id, contract)| !is_exported(contract) || !taken.contains(unqualified(&id.name)));
        for (_, contract) in first.iter().chain(rest) {
            let at = nouns.enter(kind, &contract.name, &contract.source);
            for member in &contract.members {
                nouns.add_member(at, &member.name, member.target.as_ref().map(|target| &target.name));
            }
        }
        for change in changes() {
            let at = nouns.enter(kind, &change.owner, &source(change));
            let retired = change.member.iter().filter(|_| change.retires_a_name()).flat_map(Name::spellings);
            nouns.entities[at].retired.extend(retired.map(fold));
            nouns.entities[at].is_changed = true;
            let successor = if let ChangeKind::Renamed { to } = &change.kind { Some(to) } else { None };
            for name in change.member.iter().flat_map(|member| successor.into_iter().chain([member])) {
                nouns.add_member(at, name, None);
            }
        }
        nouns.add_derived_names();
        nouns
    }

    fn enter(&mut self, kind: ContractKind, name: &Name, source: &str) -> usize {
        let at = self.tables.get(&name.name.to_ascii_lowercase()).copied().unwrap_or_else(|| {
            self.entities.push(Entity {
                table: name.name.clone(),
                origin: Origin::of(kind, source),
                source: source.to_owned(),
                has_model: false,
                is_changed: false,
                retired: HashSet::new(),
                members: HashMap::new(),
            });
            self.entities.len() - 1
        });
        self.entities[at].has_model |= !name.aliases.is_empty();
        if self.entities[at].origin == Origin::Code {
            self.exported.insert((source.to_owned(), unqualified(&name.name).to_owned()), at);
        }
        self.spell(name, at);
        at
    }

    fn spell(&mut self, name: &Name, at: usize) {
        self.tables.insert(name.name.to_ascii_lowercase(), at);
        self.nouns.entry(fold(&name.name)).or_insert(at);
        self.nouns.extend(name.aliases.iter().map(|alias| (fold(alias), at)));
    }

    fn add_member(&mut self, at: usize, name: &Name, target: Option<&String>) {
        for spelling in name.spellings().map(fold) {
            if let Some(target) = target {
                let relation = spelling.strip_suffix("id").unwrap_or(&spelling).to_owned();
                let known = self.relations.entry(relation).or_insert_with(|| Some(target.clone()));
                known.take_if(|known| known != target);
            }
            self.entities[at].members.entry(spelling).or_insert_with_key(|spelling| {
                self.owners.entry(spelling.clone()).or_default().push(at);
                target.cloned()
            });
        }
    }

    /// Without the schema, without a prefix that all tables share, and in the other number. Exact names win.
    fn add_derived_names(&mut self) {
        let prefix = |entity: &Entity| unqualified(&entity.table).split_once('_').map(|(prefix, _)| prefix.to_owned());
        let shared = self.entities.get(1).and_then(prefix);
        let shared = shared.filter(|shared| self.entities.iter().all(|entity| prefix(entity).as_ref() == Some(shared)));
        for (at, entity) in self.entities.iter().enumerate() {
            let bare = unqualified(&entity.table);
            self.tables.entry(bare.to_ascii_lowercase()).or_insert(at);
            self.nouns.entry(fold(bare)).or_insert(at);
            if let Some(rest) = bare.strip_prefix(shared.as_deref().unwrap_or("tbl")) {
                self.nouns.entry(fold(rest)).or_insert(at);
            }
        }
        let mut exact: Vec<_> = self.nouns.iter().map(|(noun, &at)| (at, noun.clone())).collect();
        exact.sort_unstable();
        for (at, noun) in exact {
            other_numbers(&noun).into_iter().for_each(|form| _ = self.nouns.entry(form).or_insert(at));
        }
    }

    /// By the name that the database knows.
    pub fn table(&self, name: &str) -> Option<&Entity> {
        self.tables.get(&name.to_ascii_lowercase()).map(|&at| &self.entities[at])
    }

    /// By its table's or model's name, in any case convention and number.
    pub fn noun(&self, name: &str) -> Option<&Entity> {
        self.nouns.get(&fold(name)).map(|&at| &self.entities[at])
    }

    /// The table behind a relation that no schema declares, such as the `posts` of `user.posts`.
    pub fn neighbour(&self, from: &Entity, name: &str) -> Option<(&Entity, Certainty)> {
        let owner = fold(unqualified(&from.table));
        let mut stems = other_numbers(&owner).into_iter().chain([owner]);
        if let Some(compound) = stems.find_map(|stem| self.noun(&format!("{stem}{name}"))) {
            let is_sole = self.noun(name).is_none() && compound.leads_to(from);
            return Some((compound, if is_sole { Certainty::Named } else { Certainty::Hinted }));
        }
        let entity = self.noun(name).or_else(|| self.noun(name.strip_suffix("_set")?))?;
        let is_linked = entity.leads_to(from) || from.leads_to(entity);
        Some((entity, if is_linked { Certainty::Named } else { Certainty::Hinted }))
    }

    /// `files` for `chat_files`: a variable named for the one may well hold rows of the other.
    pub fn namesake(&self, table: &str) -> Option<&Entity> {
        let words = words(unqualified(table));
        let namesake = (1..words.len()).find_map(|start| self.noun(&words[start..].concat()));
        namesake.filter(|namesake| namesake.table != table)
    }

    pub fn owners(&self, member: &str) -> impl Iterator<Item = &Entity> {
        self.owners.get(&fold(member)).into_iter().flatten().map(|&at| &self.entities[at])
    }

    pub fn count(&self) -> usize {
        self.entities.len()
    }

    pub fn changed(&self) -> impl Iterator<Item = &Entity> {
        self.entities.iter().filter(|entity| entity.is_changed)
    }

    /// The message that a generated type was made from. Packages share names, so the paths must agree too.
    pub fn generated_from(&self, name: &str, path: &str) -> Option<&Entity> {
        let parts: Vec<_> =
            path.split(['/', '.']).map(|part| part.trim_end_matches("_pb2").trim_end_matches("_pb")).collect();
        let is_named = |entity: &&Entity| {
            let table = entity.table.replace('.', "_");
            entity.origin == Origin::Protobuf
                && table.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('_'))
        };
        let agreement = |entity: &&Entity| {
            let (shared, own): (Vec<_>, Vec<_>) =
                entity.source.split(['/', '.']).partition(|part| parts.contains(part));
            (shared.len(), std::cmp::Reverse((own.len(), entity.table.len())))
        };
        self.entities.iter().filter(is_named).max_by_key(agreement)
    }

    pub fn exported(&self, path: &str, name: &str) -> Option<&Entity> {
        self.exported.get(&(path.to_owned(), name.to_owned())).map(|&at| &self.entities[at])
    }

    /// The table that a variable of this name holds rows of.
    pub fn of_variable(&self, name: &str) -> Option<(&Entity, Certainty)> {
        let by_relation = || self.table(self.relations.get(&fold(name))?.as_ref()?);
        let words = words_of(name);
        // `usersByTeam` is an index, whose keys are no columns.
        let most = if words.iter().any(|word| word == "by") { Certainty::Hinted } else { Certainty::Named };
        let by_name = self.of_words(&words).map(|(entity, certainty)| (entity, certainty.min(most)));
        by_name.or_else(|| Some((by_relation()?, Certainty::Hinted)))
    }

    /// The table that a function such as `findUserById` is about.
    pub fn of_function(&self, name: &str) -> Option<(&Entity, Certainty)> {
        let words = words_of(name);
        let (verb, rest) = words.split_first()?;
        let most = if listed("use fetch set", verb) { Certainty::Hinted } else { Certainty::Named };
        let (entity, certainty) = self.of_words(rest).filter(|_| listed(FETCHING_VERBS, verb))?;
        Some((entity, certainty.min(most)))
    }

    pub fn of_type(&self, name: &str) -> Option<(&Entity, Certainty)> {
        let name = name.strip_suffix("DataFragment").or_else(|| name.strip_suffix("FieldsFragment")).unwrap_or(name);
        let generated =
            || GENERATED_SUFFIXES.split_ascii_whitespace().find_map(|end| self.noun(name.strip_suffix(end)?));
        match (self.of_words(&words_of(name)), generated()) {
            (Some((entity, Certainty::Named)), _) | (_, Some(entity)) => Some((entity, Certainty::Declared)),
            (found, None) => found.map(|(entity, _)| (entity, Certainty::Doubted)),
        }
    }

    /// Finds the longest noun that ends the name, after peeling off words that leave its meaning alone.
    fn of_words(&self, words: &[String]) -> Option<(&Entity, Certainty)> {
        let (mut words, mut certainty) = (words, Certainty::Named);
        loop {
            let cut = words.iter().skip(1).position(|word| listed(PREPOSITIONS, word));
            let mut starts = 0..if cut.is_some() { 1 } else { words.len() };
            if let Some((start, at)) = starts.find_map(|at| Some((at, *self.nouns.get(&words[at..].concat())?))) {
                let is_plain = words[..start].iter().all(|word| listed(ROW_PREFIXES, word));
                return Some((&self.entities[at], if is_plain { certainty } else { Certainty::Hinted }));
            }
            let (last, rest) = words.split_last()?;
            words = if let Some(cut) = cut {
                &words[..=cut]
            } else if listed(ROW_SUFFIXES, last) {
                rest
            } else if listed(LOOSE_SUFFIXES, last) {
                certainty = Certainty::Hinted;
                rest
            } else {
                return None;
            };
        }
    }
}

/// `user2` is another `user`.
fn words_of(name: &str) -> Vec<String> {
    let is_counted = !name.trim_end_matches(|last: char| last.is_ascii_digit()).ends_with('_');
    let name = if is_counted { name.trim_end_matches(|last: char| last.is_ascii_digit()) } else { name };
    if name.len() > LONGEST_NAME { Vec::new() } else { words(name) }
}
