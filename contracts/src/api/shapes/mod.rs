//! Named types and functions, whichever format states them.
//!
//! The declarations of one name in one package are an [`Entity`]. Each file's [`Part`] of it is compared with its own
//! earlier state, so a change counts as soon as any file states it.

mod assemble;
mod compare;
mod members;
mod restated;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use datum_core::{Contract, ContractId, ContractKind, Member, Name};

use crate::names::words;
use crate::schema::ENUM_VALUE;

pub(crate) const OBJECT: &str = "object";
pub(crate) const ENUM: &str = "enum";
pub(crate) const INPUT: &str = "input";
pub(crate) const GRAPHQL_FILES: &str = "graphql graphqls gql";
/// The shape whose members lead to a GraphQL schema's root types, where those have unusual names.
pub(crate) const GRAPHQL_ROOTS: &str = "__Schema";

/// In the order of their claim to a name that several use.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Dialect {
    GraphQl,
    Protobuf,
    OpenApi,
    #[default]
    Code,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Standing {
    #[default]
    Public,
    /// Public, but it could move to a file that is not watched and keep its name.
    Movable,
    /// Public if it extends a shape. With no fields of its own, it may as well be an ORM's model.
    Heir,
    /// Its name is made up, so only its members can change.
    Inline,
    /// Adds members to a shape, and is nothing without it.
    Extension,
    /// Matters only for what it hands down.
    Private,
    /// The file offers the name, and says no more. `*module` stands for all the names of a module.
    Opaque,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Shape {
    pub name: String,
    pub dialect: Dialect,
    /// What tells it from others of its name: a protobuf package, a specification's title, a file or a folder.
    pub package: String,
    pub standing: Standing,
    /// One word for its kind, or a function's signature.
    pub value: String,
    /// What callers depend on in a function's signature.
    pub signature: Option<String>,
    pub fields: Vec<Arc<Field>>,
    /// The shapes whose members it has too, as written.
    pub bases: Vec<String>,
    /// Members that it has and does not offer. Its own code can still use them.
    pub hidden: Vec<String>,
    /// The type and the field whose arguments it holds.
    pub arguments_of: Option<(String, String)>,
    /// Names and numbers that are set aside, with the comment on each.
    pub reserved: Vec<(String, String)>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Field {
    pub name: String,
    /// Its name in code, where that differs.
    pub alias: Option<String>,
    /// Its type, as people are shown it.
    pub value: String,
    /// Its type without nullability, or a signature without what callers cannot see. Empty if unknown.
    pub kind: String,
    pub is_required: bool,
    /// The shape that it leads to, as written.
    pub target: Option<String>,
    pub number: Option<i64>,
    pub is_deprecated: bool,
    /// A method, a getter, or a field that is not stored.
    pub is_computed: bool,
    /// Its comment, or why it is deprecated.
    pub note: Option<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Shapes {
    /// Namesakes differ in their package.
    entities: BTreeMap<(Dialect, String), Vec<Entity>>,
    /// Each file that was read, with its opaque names.
    files: BTreeMap<String, HashSet<String>>,
}

#[derive(Debug)]
struct Entity {
    id: String,
    name: String,
    dialect: Dialect,
    package: String,
    standing: Standing,
    value: String,
    signature: Option<String>,
    arguments_of: Option<(String, String)>,
    /// Never empty. The most telling is first.
    parts: Vec<Part>,
}

/// What one file says of an entity, with all that it inherits.
#[derive(Debug, Default)]
struct Part {
    path: String,
    slots: Vec<Slot>,
    /// Bases that no watched file declares.
    unknown_bases: BTreeSet<String>,
    hidden: HashSet<String>,
    reserved: Vec<(String, String)>,
}

#[derive(Debug)]
struct Slot {
    field: Arc<Field>,
    /// The id of the entity that it leads to.
    target: Option<Arc<str>>,
    /// The file that declares it, if it is inherited.
    origin: Option<Arc<str>>,
}

impl Shapes {
    pub fn contracts(&self) -> impl Iterator<Item = (ContractId, Contract)> {
        self.all().map(|entity| {
            // Each copy of a specification is whole, so a stale one must not bring a member back.
            let parts = if entity.dialect == Dialect::OpenApi { &entity.parts[..1] } else { &entity.parts[..] };
            let mut seen = HashSet::new();
            let slots = parts.iter().flat_map(|part| &part.slots).filter(|slot| seen.insert(&slot.field.name));
            let contract = Contract {
                name: Name::plain(&entity.id),
                value: Some(entity.value.clone()),
                members: slots.map(Slot::member).collect(),
                source: entity.parts[0].path.clone(),
            };
            (id(&entity.id), contract)
        })
    }

    fn all(&self) -> impl Iterator<Item = &Entity> {
        self.entities.values().flatten()
    }

    fn namesakes(&self, dialect: Dialect, name: &str) -> &[Entity] {
        self.entities.get(&(dialect, name.to_owned())).map_or(&[], Vec::as_slice)
    }
}

impl Entity {
    /// The names in code of what it offers with no stored field behind it.
    fn properties(&self) -> impl Iterator<Item = &String> {
        let computed = self.parts.iter().flat_map(|part| part.slots.iter().map(move |slot| (part, &slot.field)));
        let computed = computed.filter(|(part, field)| field.is_computed && !part.hidden.contains(&field.name));
        computed.map(|(_, field)| field.alias.as_ref().unwrap_or(&field.name))
    }
}

impl Shape {
    pub fn new(dialect: Dialect, name: &str, value: &str) -> Self {
        Self { name: name.to_owned(), dialect, value: value.to_owned(), ..Self::default() }
    }

    pub fn add(&mut self, field: Field) {
        self.fields.push(Arc::new(field));
    }
}

impl Field {
    /// Its value is its kind, marked if it is optional.
    pub fn new(name: &str, kind: &str, is_required: bool) -> Self {
        let value = if is_required || kind.is_empty() { kind.to_owned() } else { format!("optional {kind}") };
        Self { name: name.to_owned(), value, kind: kind.to_owned(), is_required, ..Self::default() }
    }

    pub fn enum_value(name: &str) -> Self {
        Self::new(name, ENUM_VALUE, true)
    }

    fn spellings(&self) -> Name {
        Name { name: self.name.clone(), aliases: self.alias.iter().cloned().collect() }
    }

    fn shown(&self) -> Option<String> {
        Some(self.value.clone()).filter(|value| !value.is_empty())
    }
}

impl Slot {
    fn member(&self) -> Member {
        let (field, target) = (&self.field, self.target.as_deref().map(id));
        Member { name: field.spellings(), value: field.shown(), target, deprecated: field.is_deprecated }
    }
}

/// The name of the shape that a member declares in place.
pub(crate) fn inline_name(owner: &str, member: &str) -> String {
    format!("{owner}_{}", member.replace(['.', '/', ' '], "_"))
}

/// The name of the shape that holds a GraphQL field's arguments, as code generators write it.
pub(crate) fn arguments_name(owner: &str, field: &str) -> String {
    format!("{owner}{}Args", pascal_case(field))
}

pub(crate) fn pascal_case(name: &str) -> String {
    let capitalised = |word: &String| {
        let (first, rest) = word.split_at(word.ceil_char_boundary(1));
        first.to_uppercase() + rest
    };
    words(name).iter().map(capitalised).collect()
}

fn id(name: &str) -> ContractId {
    ContractId::new(ContractKind::Api, name)
}
