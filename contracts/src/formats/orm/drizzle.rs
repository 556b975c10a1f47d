//! Drizzle schemas.

use std::collections::HashMap;

use super::classes::inheriting;
use super::values::{
    choices, declaration, is_deprecated, resolved, returned, sized, snake_case, string, string_argument,
};
use crate::formats::Content;
use crate::formats::sql::enums::{self, Defined};
use crate::names::qualified;
use crate::schema::{Column, Nature, Table, relations_of};
use crate::syntax::{Form, Node, Role};
use crate::text::listed;

const TYPES: &str = "text varchar char tinytext mediumtext longtext int integer tinyint smallint mediumint bigint serial \
    smallserial bigserial boolean real float double doublePrecision decimal numeric json jsonb uuid date time datetime \
    timestamp interval year blob binary varbinary bytea inet cidr macaddr point line geometry vector halfvec bit";
/// Bounds the chain of functions that one column passes through.
const MOST_HELPERS: usize = 4;

const MARKS: &[&str] = &["-core", "Table", ".table(", "relations("];

pub(super) fn fits(_path: &str, text: &str) -> bool {
    // A project may pass the library on through a module of its own.
    let is_plain = ["pgTable(", "mysqlTable(", "sqliteTable("].iter().any(|maker| text.contains(maker));
    is_plain || text.contains("drizzle-orm") && MARKS.iter().any(|mark| text.contains(mark))
}

pub(super) fn read(root: Node) -> Vec<Content> {
    vec![Content::Models(root.items().into_iter().filter_map(declared).flatten().collect())]
}

/// Shared columns and relations are read as bases of their tables, so that they can be in any file.
fn declared(item: Node) -> Option<Vec<Table>> {
    let model = item.name().filter(|_| matches!(item.form(), Form::Let | Form::Function))?;
    let value = resolved(returned(item.child(Role::Value).unwrap_or(item)));
    if !item.contains(value) {
        return None;
    }
    if value.is(Form::Map) {
        return Some(table(&snake_case(model), model, value, Nature::Abstract));
    }
    let call = value.chain().filter(|link| link.is(Form::Call)).find(|call| call.arguments().nth(1).is_some())?;
    let (first, second) = (call.arguments().next()?, call.arguments().nth(1)?);
    let body = resolved(returned(second));
    if call.called() == Some("relations") {
        let (model, columns) = (Some(relations_of(first.word())), body.children().filter_map(relation).collect());
        return Some(vec![inheriting(Table { model, columns, ..Table::default() }, Nature::Abstract, None)]);
    }
    let name = full_name(call, string(first)?);
    let may_have_prefix = has_foreign_maker(call);
    if listed("pgEnum enum", call.called()?) {
        return Some(vec![Table {
            model: Some(model.to_owned()),
            may_have_prefix,
            ..enums::named(&name, choices(second))
        }]);
    }
    let mut tables = body.is(Form::Map).then(|| table(&name, model, body, Nature::Table))?;
    // An imported creator can be called anything, so its columns give it away.
    let is_table = makes_table(call) || may_have_prefix && tables[0].columns.iter().any(|column| column.kind.is_some());
    if !is_table {
        return None;
    }
    tables[0].may_have_prefix = may_have_prefix;
    call.arguments().skip(2).take(1).for_each(|extras| link_foreign_keys(extras, &mut tables[0].columns));
    Some(tables)
}

/// The table, then the enums of its columns.
fn table(name: &str, model: &str, object: Node, nature: Nature) -> Vec<Table> {
    let (mut defined, mut unread, mut bases) = (Vec::new(), Vec::new(), Vec::new());
    for entry in object.children() {
        match (entry.first().filter(|_| entry.is(Form::Spread)), column(name, entry)) {
            (Some(shared), _) => bases.push(shared.called().unwrap_or(shared.word()).to_owned()),
            (None, Some(column)) => defined.push(column),
            (None, None) => unread.extend(entry.name().map(str::to_owned)),
        }
    }
    bases.extend((nature == Nature::Table).then(|| relations_of(model)));
    let (columns, inline) = Defined::split(defined);
    let table = Table { model: Some(model.to_owned()), columns, unread, ..Table::named(name) };
    std::iter::once(inheriting(table, nature, bases)).chain(inline).collect()
}

fn makes_table(call: Node) -> bool {
    call.callee().is_some_and(|(_, name)| {
        let is_created = resolved(name).called().is_some_and(|maker| maker.ends_with("TableCreator"));
        is_created || name.word() == "withRLS" || name.word().to_lowercase().ends_with("table")
    })
}

/// Whether a table creator or a schema comes from another file of the project.
fn has_foreign_maker(call: Node) -> bool {
    let maker = call.callee().map(|(receiver, name)| receiver.unwrap_or(name).text());
    let mut imports = call.file().imports().iter();
    imports.any(|import| import.local.as_deref() == maker && !import.module.starts_with("drizzle-orm"))
}

/// With the schema of `pgSchema("auth").table`, or the prefix of `pgTableCreator((name) => `app_${name}`)`.
fn full_name(call: Node, name: &str) -> String {
    let Some((receiver, callee)) = call.callee() else { return name.to_owned() };
    let maker = resolved(receiver.unwrap_or(callee));
    let template = maker.arguments().next().map(returned).filter(|body| body.is(Form::Text));
    match (maker.called(), template.and_then(Node::first)) {
        (Some(maker_name), _) if maker_name.ends_with("Schema") => qualified(string_argument(maker, 0), name),
        (Some(_), Some(hole)) => template.map_or("", Node::word).replace(hole.text(), name),
        _ => name.to_owned(),
    }
}

/// The function of this file that a call runs.
fn helper(call: Node) -> Option<Node> {
    let (receiver, name) = call.callee()?;
    Some(resolved(name)).filter(|function| receiver.is_none() && function.is(Form::Function))
}

fn column(table: &str, entry: Node) -> Option<Defined> {
    let field = entry.name()?;
    // Outermost first, and through the helpers of this file.
    let (mut calls, mut name, mut next) = (Vec::new(), None, Some(entry.child(Role::Value).unwrap_or(entry)));
    for _ in 0..MOST_HELPERS {
        let Some(value) = next else { break };
        calls.extend(resolved(value).chain().filter(|link| link.is(Form::Call)));
        let first = calls.last().and_then(|call| call.arguments().next());
        let default = || declaration(first?).filter(|it| it.is(Form::Parameter))?.child(Role::Value)?.string();
        name = first.and_then(string).or(name).or_else(default);
        next = calls.last().copied().and_then(helper).map(returned);
    }
    let find = |names| calls.iter().find(|call| call.called().is_some_and(|name| listed(names, name)));
    let (builder, kind) = calls.last().and_then(|call| Some((*call, call.called()?))).unwrap_or((entry, ""));
    let is_enum = kind.to_lowercase().ends_with("enum")
        || builder.callee().is_some_and(|(_, it)| resolved(it).called() == Some("pgEnum"));
    // A function from another file may choose any name.
    if name.is_none() && !is_enum && !listed(TYPES, kind) {
        return None;
    }
    let size = ["length", "precision", "scale"].iter().filter_map(|key| builder.option(key));
    let list = if find("array").is_some() { "[]" } else { "" };
    let referenced = find("references").and_then(|call| owner(returned(call.arguments().next()?)));
    let column = Column {
        field: Some(field.to_owned()),
        kind: if is_enum { Some(format!("enum{list}")) } else { listed(TYPES, kind).then(|| sized(kind, size) + list) },
        required: find("notNull primaryKey").is_some(),
        is_unique: find("unique primaryKey").is_some(),
        is_deprecated: is_deprecated(entry),
        default: find("default").and_then(|call| call.arguments().next()).map(|value| value.word().to_owned()),
        target: referenced.or(is_enum.then(|| kind.to_owned())),
        // The casing is set in another file. Code uses the field, whichever it is.
        ..Column::named(&name.map_or_else(|| snake_case(field), str::to_owned))
    };
    Some(match builder.arguments().last().filter(|_| listed("mysqlEnum singlestoreEnum", kind)) {
        Some(values) => enums::inline(table, column, choices(values)),
        None => column.into(),
    })
}

/// `users` of `users.id`.
fn owner(column: Node) -> Option<String> {
    Some(column.child(Role::Object)?.word().to_owned())
}

/// `foreignKey({ columns: [table.teamId], foreignColumns: [teams.id] })`.
fn link_foreign_keys(extras: Node, columns: &mut [Column]) {
    let link = |key| {
        let side = |name| Node::option(key, name)?.first();
        Some((side("columns")?.word(), owner(side("foreignColumns")?)?))
    };
    let links: HashMap<_, _> =
        extras.descendants().filter(|it| it.called() == Some("foreignKey")).filter_map(link).collect();
    for column in columns.iter_mut().filter(|column| column.target.is_none()) {
        column.target = column.field.as_deref().and_then(|field| links.get(field)).cloned();
    }
}

fn relation(entry: Node) -> Option<Column> {
    let (field, target) = (entry.name()?, entry.child(Role::Value)?.arguments().next()?.word());
    Some(Column { field: Some(field.to_owned()), target: Some(target.to_owned()), ..Column::named(field) })
}
