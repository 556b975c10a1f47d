//! Declarative classes and `Table(...)`, also as Flask-SQLAlchemy and SQLModel write them.

use super::columns::{self, COLUMN_MAKERS, is_key, is_required, usual_type};
use crate::formats::frameworks::flag;
use crate::formats::frameworks::python::{Module, members, setting};
use crate::formats::frameworks::remarks::is_deprecated;
use crate::schema::{Base, Class, Column, FOREIGN_KEY, ModelKind, Naming, Nature, Table};
use crate::syntax::{Form, Node, Role};
use crate::text::{identifiers, is_word_char, listed};

const RELATION_MAKERS: &str = "relationship relation dynamic_loader";
const DECLARATIVE_BASES: &str = "DeclarativeBase DeclarativeBaseNoMeta";
const MAPPED: &str = "Mapped WriteOnlyMapped DynamicMapped";
/// What an annotation puts around the type that matters.
const WRAPPERS: &str = "Optional Union None list set Sequence Annotated";

/// Fills in what a class says of itself, and returns the enums that its columns spell out.
pub(in crate::formats::frameworks) fn describe<'t>(
    module: &Module<'t>,
    node: Node<'t>,
    table: &mut Table,
    class: &mut Class,
) -> Vec<Table> {
    let mut enums = Vec::new();
    for member in members(node).filter(|member| matches!(member.form(), Form::Assign | Form::Function)) {
        let Some(name) = member.name() else { continue };
        if name == "__tablename__" && member.is(Form::Function) {
            class.naming = Some(if member.text().contains("__name__.lower()") { Naming::Lower } else { Naming::Snake });
        }
        if name.starts_with("__") || member.is(Form::Function) && !is_declared_attribute(member) {
            continue;
        }
        match attribute(module, name, member) {
            Some((column, values)) => {
                table.columns.push(column);
                enums.extend(values);
            }
            None => table.unread.push(name.to_owned()),
        }
        class.has_key |= member.descendants().any(|call| call.is(Form::Call) && is_key(call));
    }
    class.has_fields = !table.columns.is_empty() && !module.is_sqlmodel;
    let schema = setting(node, "__table_args__").and_then(|arguments| {
        std::iter::once(arguments)
            .chain(arguments.children())
            .find(|part| part.is(Form::Map))?
            .option("schema")?
            .string()
    });
    let name = setting(node, "__tablename__");
    if let Some(name) = name.and_then(|name| module.constants.string(name)) {
        table.name = crate::names::qualified(schema, name);
    }
    let listing = setting(node, "__table__").map(|listing| module.constants.value(listing));
    if let Some(listed) = listing.and_then(|listing| columns::table(&module.constants, listing)?.into_iter().next()) {
        (table.name, table.is_partial) = (listed.name, listed.is_partial);
        table.columns.extend(listed.columns);
    }
    let is_base = class.bases.iter().any(|base| listed(DECLARATIVE_BASES, &base.name))
        || node.decorators().iter().any(|decorator| decorator.text().contains("as_declarative"));
    class.is_rooted = is_base || node.bases().any(|base| base.text().ends_with("db.Model"));
    class.bases.retain(|base| !listed(DECLARATIVE_BASES, &base.name) && base.name != "SQLModel");
    let is_table = flag(node.child(Role::Bases).and_then(|bases| bases.option("table"))) == Some(true);
    if is_table {
        class.naming = Some(Naming::Lower);
    }
    if is_base || flag(setting(node, "__abstract__")) == Some(true) {
        class.nature = Nature::Abstract;
    } else if is_table || name.is_some() && (class.is_rooted || node.bases().next().is_some()) || listing.is_some() {
        class.nature = Nature::Table;
    }
    enums
}

/// The tables that a module lists, and the base classes that it has a function make.
pub(in crate::formats::frameworks) fn outside_classes<'t>(module: &Module<'t>, root: Node<'t>) -> Vec<Table> {
    let mut tables = Vec::new();
    for item in root.items() {
        let call = item.child(Role::Value).unwrap_or(item);
        match call.called() {
            Some("Table") => tables.extend(columns::table(&module.constants, call).into_iter().flatten()),
            Some("declarative_base") => {
                let bases: Vec<Base> = call.option("cls").map(|base| module.source(base)).into_iter().collect();
                let (kind, nature) = (ModelKind::Declaring, Nature::Abstract);
                let class = Class { kind, nature, bases, is_rooted: true, ..Class::default() };
                tables.push(Table {
                    model: item.name().map(Into::into),
                    class: Some(class.into()),
                    ..Table::default()
                });
            }
            _ => {}
        }
    }
    tables
}

fn is_declared_attribute(function: Node) -> bool {
    function.decorators().iter().any(|decorator| decorator.text().contains("declared_attr"))
}

/// The column or relation that an assignment or a `declared_attr` makes.
fn attribute<'t>(module: &Module<'t>, name: &str, member: Node<'t>) -> Option<(Column, Option<Table>)> {
    let makes = |makers| {
        member.descendants().find(|call| call.is(Form::Call) && call.called().is_some_and(|it| listed(makers, it)))
    };
    let annotation = member.child(Role::Type).map(Node::text).unwrap_or_default();
    let paths = annotation.split(|c| !is_word_char(c) && c != '.').filter_map(|path| identifiers(path).next_back());
    let held = paths.clone().find(|word| !listed(MAPPED, word) && !listed(WRAPPERS, word));
    if let Some(relation) = makes(RELATION_MAKERS) {
        let model = relation.arguments().next().map(|model| model.child(Role::Body).unwrap_or(model).word());
        let reverse = relation.option("backref").map(|name| name.arguments().next().unwrap_or(name));
        let relation = Column {
            field: Some(name.to_owned()),
            target: model.or(held).map(Into::into),
            reverse: reverse.and_then(Node::string).map(Into::into),
            ..Column::named(name)
        };
        return Some((relation, None));
    }
    let is_mapped = paths.clone().any(|word| listed(MAPPED, word));
    let is_field = module.is_sqlmodel && held.is_some_and(|held| held != "ClassVar") && !name.starts_with('_');
    let call = makes(COLUMN_MAKERS).or_else(|| makes("Field").filter(|_| is_field));
    let (mut column, values) = match call {
        Some(call) => columns::column(&module.constants, call, Some(name))?,
        None if member.is(Form::Assign) && (is_field || is_mapped && member.child(Role::Value).is_none()) => {
            (Column { field: Some(name.to_owned()), ..Column::named(name) }, None)
        }
        None => return None,
    };
    if let Some(held) = held {
        column.kind = column.kind.filter(|kind| kind != FOREIGN_KEY).or_else(|| Some(usual_type(held)));
        column.target = column.target.or_else(|| held.starts_with(char::is_uppercase).then(|| held.to_owned()));
        let follows_annotation = call.is_none_or(|call| call.called() != Some("Column"));
        let is_optional = paths.clone().any(|word| listed("Optional None", word));
        column.required = call.and_then(is_required).unwrap_or(follows_annotation && !is_optional);
    }
    column.is_deprecated |= is_deprecated(member, None);
    Some((column, values))
}
