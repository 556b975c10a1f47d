//! `Column(...)` and its kin, which models and migrations write alike.

use crate::formats::frameworks::remarks::is_deprecated;
use crate::formats::frameworks::walk::Walk;
use crate::formats::frameworks::{flag, sized};
use crate::names::qualified;
use crate::schema::{Column, ENUM_VALUE, FOREIGN_KEY, Table};
use crate::syntax::{Form, Node};
use crate::text::listed;

pub(super) const COLUMN_MAKERS: &str = "Column mapped_column";
/// What a column is given by position, besides its name and type.
const CONSTRAINTS: &str = "ForeignKey Sequence Identity Computed CheckConstraint DefaultClause FetchedValue";
/// Spellings of one type, so that a move to annotations is no change.
const SYNONYMS: &[(&str, &str)] = &[
    ("string", "str varchar unicode autostring"),
    ("text", "unicodetext"),
    ("integer", "int"),
    ("biginteger", "bigint"),
    ("smallinteger", "smallint"),
    ("boolean", "bool"),
    ("numeric", "decimal"),
    ("datetime", "timestamp"),
    ("interval", "timedelta"),
    ("largebinary", "bytes"),
];

pub(super) fn usual_type(name: &str) -> String {
    SYNONYMS.iter().find(|(_, others)| listed(others, name)).map_or(name, |(usual, _)| usual).to_lowercase()
}

/// `string(80)` of `sa.String(length=80)`.
pub(super) fn type_name(node: Node) -> Option<String> {
    let node = node.chain().find(|link| !link.called().is_some_and(|name| listed("with_variant", name)))?;
    let name = node.called().or_else(|| matches!(node.form(), Form::Name | Form::Member).then(|| node.word()))?;
    Some(sized(&usual_type(name), node.option("length").or_else(|| node.arguments().next())))
}

pub(super) fn is_key(call: Node) -> bool {
    flag(call.option("primary_key")) == Some(true)
}

/// `None` unless the call says.
pub(super) fn is_required(call: Node) -> Option<bool> {
    flag(call.option("nullable")).map(|nullable| !nullable).or(is_key(call).then_some(true))
}

/// `users` of `users.id`.
pub(super) fn referenced(key: Node) -> Option<String> {
    let (table, _) = key.string().unwrap_or(key.text()).rsplit_once('.')?;
    Some(table.trim_end_matches(".c").trim_start_matches("public.").to_owned())
}

/// The table of this name in the schema that a call's options give.
pub(super) fn in_schema(call: Node, table: &str) -> String {
    qualified(call.option("schema").and_then(Node::string), table)
}

/// A column, and the enum that it spells out. `field` names it unless the call does.
pub(super) fn column<'t>(names: &Walk<'t>, call: Node<'t>, field: Option<&str>) -> Option<(Column, Option<Table>)> {
    let given = || call.arguments().map(|argument| names.value(argument));
    let own_name = call.option("name").map(|name| names.value(name)).or_else(|| given().next()).and_then(Node::string);
    let is_type = |node: &Node| !node.is(Form::Text) && !node.called().is_some_and(|name| listed(CONSTRAINTS, name));
    let kind = call.option("type_").or_else(|| call.option("sa_type")).or_else(|| given().find(is_type));
    let key = given().find(|argument| argument.called() == Some("ForeignKey")).and_then(|key| key.arguments().next());
    let key = key.or_else(|| call.option("foreign_key"));
    let listing = kind.filter(|kind| kind.called().is_some_and(|name| listed("Enum", name)));
    let values = listing.and_then(|listing| enumeration(names, listing));
    let enum_class = listing.and_then(|listing| listing.arguments().next()).filter(|class| !class.is(Form::Text));
    let column = Column {
        field: field.map(Into::into),
        kind: kind.and_then(type_name).or_else(|| key.map(|_| FOREIGN_KEY.to_owned())),
        required: is_required(call).unwrap_or(false),
        target: (key.and_then(|key| referenced(names.value(key))))
            .or_else(|| values.as_ref().map(|values| values.name.clone()))
            .or_else(|| enum_class.map(|class| class.word().to_owned())),
        is_unique: is_key(call) || flag(call.option("unique")) == Some(true),
        is_deprecated: is_deprecated(call, Some(call)),
        ..Column::named(own_name.or(field)?)
    };
    Some((column, values))
}

/// `Enum("draft", "sent", name="status")`, if all of its values are written out.
pub(super) fn enumeration<'t>(names: &Walk<'t>, call: Node<'t>) -> Option<Table> {
    let mut columns = Vec::new();
    for argument in call.arguments() {
        let spread = argument.first().filter(|_| argument.is(Form::Spread)).map(|list| names.value(list));
        let values: Vec<_> = spread.filter(|it| it.is(Form::List)).map_or(vec![argument], |it| it.children().collect());
        for value in values {
            columns.push(Column { kind: Some(ENUM_VALUE.to_owned()), ..Column::named(names.string(value)?) });
        }
    }
    let name = names.string(call.option("name")?).filter(|_| !columns.is_empty())?;
    Some(Table { columns, ..Table::named(&in_schema(call, name)) })
}

/// The table that `Table(...)` or `create_table(...)` lists, then its enums.
pub(super) fn table<'t>(names: &Walk<'t>, call: Node<'t>) -> Option<Vec<Table>> {
    let mut table = Table::named(&in_schema(call, names.argument(call, 0, "table_name")?.string()?));
    let mut enums = Vec::new();
    for part in call.arguments().skip(1).map(|part| names.value(part)) {
        match part.called() {
            Some("Column") => match column(names, part, None) {
                Some((column, values)) => {
                    table.columns.push(column);
                    enums.extend(values);
                }
                None => table.is_partial = true,
            },
            Some("ForeignKeyConstraint") => {
                let first = |at, name| names.argument(part, at, name)?.first();
                let name = first(0, "columns").and_then(Node::string);
                if let Some(column) = table.columns.iter_mut().find(|column| Some(&*column.name) == name) {
                    column.target = first(1, "refcolumns").and_then(referenced);
                }
            }
            Some(name) => table.is_partial |= !name.ends_with("Constraint") && !listed("Index MetaData", name),
            None => table.is_partial |= part.is(Form::Spread),
        }
    }
    table.is_partial |= call.option("autoload_with").is_some();
    Some(std::iter::once(table).chain(enums).collect())
}
