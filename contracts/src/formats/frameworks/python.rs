//! Python classes, as far as Django and SQLAlchemy declare them alike. Which are tables depends on other files.

use std::collections::{HashMap, HashSet};

use super::remarks::is_deprecated;
use super::walk::Walk;
use super::{django, has_any, sqlalchemy};
use crate::formats::Content;
use crate::migration::Migration;
use crate::schema::{Base, Class, Column, ENUM_VALUE, ModelKind, Nature, Table};
use crate::syntax::{Form, Import, Node, Role};
use crate::text::listed;

const SQLALCHEMY_MARKS: &[&str] = &["sqlalchemy", "sqlmodel", "db.Column(", "db.Model", "__tablename__", "Mapped["];
const CLASS_MARKS: &[&str] = &["django", "class Meta:", "models.Model", "ForeignKey(", "Enum):"];
const ENUM_BASES: &str = "TextChoices IntegerChoices Choices Enum StrEnum IntEnum";
/// Bases that bring no fields.
const EMPTY_BASES: &str = "object ABC Generic Protocol AsyncAttrs MappedAsDataclass";

/// A file of models, with what its names stand for.
pub(super) struct Module<'t> {
    pub constants: Walk<'t>,
    pub is_sqlmodel: bool,
    imports: HashMap<&'t str, &'t Import>,
}

impl<'t> Module<'t> {
    /// The name that a class has where it is declared, and the module that this file has it from.
    pub fn source(&self, reference: Node<'t>) -> Base {
        let path = reference.text().split(['[', '(']).next().unwrap_or_default().trim();
        let (first, rest) = path.split_at(path.find('.').unwrap_or(path.len()));
        let full = match self.imports.get(first) {
            Some(Import { module, name: Some(name), .. }) => format!("{module}.{name}{rest}"),
            Some(import) if import.module != first => format!("{}{rest}", import.module),
            _ => path.to_owned(),
        };
        let (module, name) = full.rsplit_once('.').unwrap_or(("", &full));
        Base { name: name.to_owned(), module: module.to_owned() }
    }
}

pub(super) fn fits(path: &str, text: &str) -> bool {
    // A bare `Field(` is Pydantic's.
    let has_field = || text.match_indices("Field(").any(|(at, _)| text[..at].ends_with(char::is_alphanumeric));
    let declares_class = || text.contains("class ") && (has_any(text, CLASS_MARKS) || has_field());
    let declares = || has_any(text, &["class ", "Table(", "declarative_base("]);
    (declares_class() || has_any(text, SQLALCHEMY_MARKS) && declares())
        && Migration::at(path).is_none()
        && !django::migrations::fits(path, text)
        && !sqlalchemy::alembic::fits(path, text)
}

pub(super) fn read(root: Node) -> Vec<Content> {
    let file = root.file();
    let imports = file.imports().iter().filter_map(|import| Some((import.local.as_deref()?, import))).collect();
    let module =
        Module { constants: Walk::over([root]), is_sqlmodel: has_any(file.text, &["sqlmodel", "table=True"]), imports };
    let is_sqlalchemy = has_any(file.text, SQLALCHEMY_MARKS) && !file.text.contains("django.db");
    let kind = if is_sqlalchemy { ModelKind::Declaring } else { ModelKind::Django };
    let mut tables = Vec::new();
    // Also those under an `if` or a `try`, and those inside another class.
    let is_local = |node: Node| node.ancestry().take(8).any(|outer| outer.is(Form::Function));
    for node in root.descendants().filter(|node| node.is(Form::Class) && !is_local(*node)) {
        let outer = node.ancestry().skip(1).take(3).find(|outer| outer.is(Form::Class)).and_then(Node::name);
        let bases = node.bases().map(|base| module.source(base)).filter(|base| !listed(EMPTY_BASES, &base.name));
        let mut class = Class { kind, bases: bases.collect(), outer: outer.map(Into::into), ..Class::default() };
        let mut table = Table { model: node.name().map(Into::into), ..Table::default() };
        if class.bases.iter().any(|base| listed(ENUM_BASES, &base.name)) {
            let stores_values = class.bases.iter().any(|base| base.name.ends_with("Choices"));
            table.columns = assignments(node).filter_map(|member| enum_value(member, stores_values)).collect();
            class.nature = Nature::Enum;
        } else if outer.is_some() {
            continue;
        } else if is_sqlalchemy {
            tables.extend(sqlalchemy::models::describe(&module, node, &mut table, &mut class));
        } else {
            django::models::describe(&module, node, &mut table, &mut class);
        }
        table.properties = properties(node, &table);
        table.unread.extend(conditional_attributes(node));
        tables.push(Table { class: Some(Box::new(class)), ..table });
    }
    if is_sqlalchemy {
        tables.extend(sqlalchemy::models::outside_classes(&module, root));
    }
    let imported = file.imports().iter().filter_map(|import| import.name.clone());
    tables.extend(imported.filter(|name| name.starts_with(char::is_uppercase)).map(|name| Table {
        model: Some(name),
        class: Some(Box::new(Class { nature: Nature::Imported, ..Class::default() })),
        ..Table::default()
    }));
    vec![Content::Models(tables)]
}

/// The methods and attributes that are no fields. `name = None` only takes an inherited field away.
fn properties(class: Node, table: &Table) -> Vec<String> {
    let fields: HashSet<_> = table.columns.iter().filter_map(|column| column.field.as_deref()).collect();
    let is_offered = |member: &Node| match member.form() {
        Form::Assign => {
            member.child(Role::Type).is_some() || !member.child(Role::Value).is_some_and(|it| it.is(Form::Null))
        }
        form => form == Form::Function,
    };
    members(class)
        .filter(is_offered)
        .filter_map(Node::name)
        .filter(|name| !fields.contains(name))
        .map(Into::into)
        .collect()
}

/// Those under an `if` or a `try`, which may be fields.
fn conditional_attributes(class: Node) -> impl Iterator<Item = String> {
    let branches = members(class).filter(|member| listed("if_statement try_statement", member.kind()));
    branches.flat_map(Node::descendants).filter(|it| it.is(Form::Assign)).filter_map(Node::name).map(Into::into)
}

pub(super) fn members(class: Node) -> impl Iterator<Item = Node> {
    class.child(Role::Body).into_iter().flat_map(Node::items)
}

pub(super) fn assignments(class: Node) -> impl Iterator<Item = Node> {
    members(class).filter(|item| item.is(Form::Assign) && item.child(Role::Name).is_some_and(|it| it.is(Form::Name)))
}

/// The value that a class gives to one of its attributes.
pub(super) fn setting<'t>(class: Node<'t>, name: &str) -> Option<Node<'t>> {
    assignments(class).find(|assignment| assignment.name() == Some(name))?.child(Role::Value)
}

fn enum_value(member: Node, stores_values: bool) -> Option<Column> {
    let (name, value) = (member.name().filter(|name| !name.starts_with('_'))?, member.child(Role::Value)?);
    let stored = value.strings().next().filter(|stored| stores_values && !stored.is_empty());
    let is_labelled_number = value.first().is_some_and(|first| first.kind() == "integer");
    Some(Column {
        field: Some(name.to_owned()),
        kind: Some(ENUM_VALUE.to_owned()),
        is_deprecated: is_deprecated(member, None),
        ..Column::named(stored.filter(|_| !is_labelled_number).unwrap_or(name))
    })
}
