//! TypeORM entities, under its default naming.

use super::classes::inheriting;
use super::values::{choices, flag, is_deprecated, returned, sized, snake_case, string, string_argument};
use crate::formats::Content;
use crate::formats::sql::enums::{self, Defined};
use crate::names::qualified;
use crate::schema::{Column, Nature, Table};
use crate::syntax::{Form, Node, Role};
use crate::text::listed;

const RELATIONS: &str = "ManyToOne OneToOne OneToMany ManyToMany TreeParent TreeChildren";
/// So that stating the type which a property implied is no change.
const SYNONYMS: &[(&str, &str)] = &[("number", "int"), ("integer", "int"), ("string", "varchar"), ("bool", "boolean")];

pub(super) fn fits(_path: &str, text: &str) -> bool {
    let (is_entity, has_column) = (text.contains("Entity("), text.contains("Column("));
    is_entity && has_column || text.contains("typeorm") && (is_entity || has_column)
}

pub(super) fn read(root: Node) -> Vec<Content> {
    vec![Content::Models(root.items().into_iter().filter_map(entity).flatten().collect())]
}

/// Its table or the columns that it hands down, then the enums of those columns.
fn entity(class: Node) -> Option<Vec<Table>> {
    let model = class.name().filter(|_| class.is(Form::Class))?;
    let mark = decorator(class, |name| listed("Entity ViewEntity ChildEntity", name));
    let nature = match mark.and_then(Node::called) {
        None => Nature::Abstract,
        Some("ChildEntity") => Nature::Proxy,
        Some(_) => Nature::Table,
    };
    let option = |key| mark?.option(key).and_then(string);
    let given = option("name").or_else(|| string_argument(mark.filter(|_| nature == Nature::Table)?, 0));
    let name = qualified(option("schema"), &given.map_or_else(|| snake_case(model), str::to_owned));
    let fields = class.child(Role::Body)?.items();
    let (mut columns, inline) = Defined::split(fields.iter().filter_map(|field| column(&name, *field)));
    for key in fields.iter().filter_map(|field| foreign_key(*field)) {
        match columns.iter_mut().find(|column| column.name == key.name && column.kind.is_some()) {
            Some(declared) => declared.target = key.target,
            None => columns.push(key),
        }
    }
    let is_extended = |base: &Node| base.parent().is_some_and(|clause| clause.kind() == "extends_clause");
    let parent = class.bases().filter(is_extended).map(|base| base.called().unwrap_or(base.word()).to_owned());
    // A project's own decorator may make a column too.
    let is_unread = |field: &&Node| !field.decorators().is_empty() && column(&name, **field).is_none();
    let unread = fields.iter().filter(is_unread).filter_map(|field| field.name()).map(str::to_owned).collect();
    let is_property = |member: &&Node| member.is(Form::Function) || member.decorators().is_empty();
    let properties = fields.iter().filter(is_property).filter_map(|member| member.name()).map(str::to_owned).collect();
    let table = Table { model: Some(model.to_owned()), columns, unread, properties, ..Table::named(&name) };
    Some(std::iter::once(inheriting(table, nature, parent.take(1))).chain(inline).collect())
}

fn decorator(declaration: Node, is_wanted: impl Fn(&str) -> bool) -> Option<Node> {
    declaration.decorators().into_iter().find(|mark| mark.called().is_some_and(&is_wanted))
}

fn column(table: &str, field: Node) -> Option<Defined> {
    let name = field.name().filter(|_| field.is(Form::Field))?;
    let plain = Column { field: Some(name.to_owned()), is_deprecated: is_deprecated(field), ..Column::named(name) };
    if let Some(relation) = decorator(field, |name| listed(RELATIONS, name)) {
        return Some(Column { target: target(relation), ..plain }.into());
    }
    let mark = decorator(field, |name| name.ends_with("Column") && name != "JoinColumn")?;
    let is_key = mark.called().is_some_and(|name| name.starts_with("Primary"));
    let stated = mark.option("type").and_then(string).or_else(|| string_argument(mark, 0));
    // Without a stated type the property's own decides.
    let written = field.annotation().map(|kind| if kind.is(Form::Union) { kind.first().unwrap_or(kind) } else { kind });
    let kind = stated.or(written.map(Node::word)).unwrap_or("any");
    let kind = SYNONYMS.iter().find(|(synonym, _)| *synonym == kind).map_or(kind, |(_, usual)| usual);
    let size = ["length", "precision", "scale"].iter().filter_map(|key| mark.option(key));
    let column = Column {
        name: mark.option("name").and_then(string).unwrap_or(name).to_owned(),
        kind: Some(sized(kind, size)),
        required: flag(mark, "nullable") != Some(true) && mark.called() != Some("DeleteDateColumn"),
        is_unique: is_key || flag(mark, "unique") == Some(true),
        default: mark.option("default").map(|value| value.word().to_owned()),
        ..plain
    };
    Some(match mark.option("enum") {
        Some(values) => enums::inline(table, column, choices(values)),
        None => column.into(),
    })
}

/// `User` of `() => User` or `"User"`.
fn target(relation: Node) -> Option<String> {
    Some(returned(relation.arguments().next()?).word().to_owned())
}

/// The column that the owning side of a relation keeps.
fn foreign_key(field: Node) -> Option<Column> {
    let join = decorator(field, |name| name == "JoinColumn");
    let relation = decorator(field, |name| name == "ManyToOne" || name == "OneToOne" && join.is_some())?;
    let name = match join.and_then(|join| join.option("name")) {
        Some(name) => string(name)?.to_owned(),
        None => format!("{}Id", field.name()?),
    };
    Some(Column { target: target(relation), ..Column::named(&name) })
}
