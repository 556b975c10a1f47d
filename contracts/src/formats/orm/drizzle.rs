//! Drizzle schemas.

use std::collections::HashMap;

use super::values::{
    choices, declaration, is_deprecated, resolved, returned, sized, snake_case, string, string_argument,
};
use crate::formats::Content;
use crate::formats::sql::enums::{self, Defined};
use crate::names::qualified;
use crate::schema::{Column, Table};
use crate::syntax::{Form, Node, Role};
use crate::text::listed;

const TYPES: &str = "text varchar char tinytext mediumtext longtext int integer tinyint smallint mediumint bigint serial \
    smallserial bigserial boolean real float double doublePrecision decimal numeric json jsonb uuid date time datetime \
    timestamp interval year blob binary varbinary bytea inet cidr macaddr point line geometry vector halfvec bit";
/// These bound the spreads that one file opens, and the helpers that one column passes through.
const MOST_ENTRIES: usize = 50_000;
const MOST_HELPERS: usize = 4;

pub(super) fn fits(_path: &str, text: &str) -> bool {
    text.contains("drizzle-orm")
        && ["Table", ".table(", "Enum(", ".enum(", "relations("].iter().any(|mark| text.contains(mark))
}

pub(super) fn read(root: Node) -> Vec<Content> {
    let (mut tables, mut relations, mut budget) = (Vec::new(), HashMap::<_, Vec<_>>::new(), MOST_ENTRIES);
    for constant in root.items().into_iter().filter(|item| item.is(Form::Let)) {
        let Some(value) = constant.child(Role::Value).map(resolved).filter(|value| constant.contains(*value)) else {
            continue;
        };
        let Some(call) =
            value.chain().filter(|link| link.is(Form::Call)).find(|call| call.arguments().nth(1).is_some())
        else {
            continue;
        };
        let mut arguments = call.arguments();
        let (Some(method), Some(first), Some(second)) = (call.called(), arguments.next(), arguments.next()) else {
            continue;
        };
        let (model, body) = (constant.name().map(str::to_owned), resolved(returned(second)));
        if method == "relations" {
            relations.entry(first.word()).or_default().extend(body.children().filter_map(relation));
        } else if let Some(name) = string(first).map(|name| full_name(call, name)) {
            if listed("pgEnum enum", method) {
                tables.push(Table { model, ..enums::named(&name, choices(second)) });
            } else if (method.to_lowercase().ends_with("table") || method == "withRLS") && body.is(Form::Map) {
                let (entries, is_partial) = entries(body, &mut budget);
                let (mut columns, inline) = Defined::split(entries.into_iter().filter_map(|it| column(&name, it)));
                arguments.for_each(|extras| link_foreign_keys(extras, &mut columns));
                tables.push(Table { model, columns, is_partial, ..Table::named(&name) });
                tables.extend(inline);
            }
        }
    }
    for table in &mut tables {
        table.columns.extend(table.model.as_deref().and_then(|model| relations.remove(model)).into_iter().flatten());
    }
    vec![Content::Models(tables)]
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

/// An object's entries with its spreads opened, and whether one of them could not be.
fn entries<'t>(object: Node<'t>, budget: &mut usize) -> (Vec<Node<'t>>, bool) {
    let (mut entries, mut is_partial, mut open) = (Vec::new(), false, vec![object.children()]);
    while let Some(around) = open.last_mut() {
        let Some(left) = budget.checked_sub(1) else { return (entries, true) };
        *budget = left;
        match around.next() {
            Some(entry) if entry.is(Form::Spread) => {
                let shared = entry.first().map(resolved).map(|it| helper(it).map_or(it, returned));
                let shared = shared.map(resolved).filter(|shared| shared.is(Form::Map) && open.len() <= MOST_HELPERS);
                is_partial |= shared.is_none();
                open.extend(shared.map(Node::children));
            }
            Some(entry) => entries.push(entry),
            None => drop(open.pop()),
        }
    }
    (entries, is_partial)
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
