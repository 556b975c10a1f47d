//! Which code of a migration or a schema dump runs on the way up, and on which table.

use super::operations::Operation;
use crate::formats::Content;
use crate::formats::frameworks::remarks::statements;
use crate::formats::frameworks::walk::{Outcome, Walk};
use crate::formats::frameworks::{flag, has_any};
use crate::names::{other_numbers, qualified, words};
use crate::schema::{Action, Column, ENUM_VALUE};
use crate::syntax::{Form, Node, Role};
use crate::text::listed;

const TABLE_BLOCKS: &str = "create_table change_table create_join_table";
const BACKWARD_BLOCKS: &str = "down revert";

pub(in crate::formats::frameworks) fn fits(_path: &str, text: &str) -> bool {
    text.contains("ActiveRecord::Schema")
        || text.contains("Migration") && has_any(text, &["def change", "def up", "def self.up"])
}

pub(in crate::formats::frameworks) fn read(root: Node) -> Vec<Content> {
    let is_migration = |class: &Node| class.is(Form::Class) && class.bases().any(|it| it.text().contains("Migration"));
    let body = root.descendants().find(is_migration).and_then(|class| class.child(Role::Body));
    let walk = Walk::over(std::iter::once(root).chain(body));
    let is_dump = |call: &Node| call.called() == Some("define") && call.text().starts_with("ActiveRecord::Schema");
    let code = match body {
        Some(_) => walk.function("change").or_else(|| walk.function("up")),
        None => root.children().find(is_dump).and_then(|dump| dump.child(Role::Block)),
    };
    code.map(|code| Content::Script(walk.run(code, visit))).into_iter().collect()
}

fn visit<'t>(walk: &Walk<'t>, call: Node<'t>) -> Option<Outcome> {
    let name = call.called().or_else(|| call.name())?;
    if listed(BACKWARD_BLOCKS, name) && call.child(Role::Block).is_some() {
        return Some(Vec::new().into());
    }
    let receiver = call.child(Role::Object).map(|receiver| walk.value(receiver));
    let arguments: Vec<_> = call.arguments().map(|argument| walk.value(argument)).collect();
    if let Some(block) = receiver.filter(|it| it.called().is_some_and(|name| listed(TABLE_BLOCKS, name))) {
        let actions = Operation { walk, call, arguments: &arguments }.in_block(name)?;
        return Some(statements(call, &table_of(walk, block)?, actions).into());
    }
    if receiver.is_some_and(|receiver| !receiver.is(Form::This) && !receiver.text().ends_with("connection")) {
        return None;
    }
    if name == "execute" {
        return Some(walk.sql(*arguments.first()?).into());
    }
    let operation = Operation { walk, call, arguments: arguments.get(1..)? };
    let actions = match name {
        "create_table" => vec![creation(call, primary_key(call).into_iter().collect())],
        "create_join_table" => {
            let keys = arguments.iter().filter_map(|table| Some(format!("{}_id", singular(table.string()?))));
            let key = |name: String| Column { kind: Some("bigint".into()), required: true, ..Column::named(&name) };
            vec![creation(call, keys.map(key).collect())]
        }
        "create_enum" => {
            let value = |name| Column { kind: Some(ENUM_VALUE.to_owned()), ..Column::named(name) };
            vec![creation(call, arguments.get(1)?.strings().map(value).collect())]
        }
        "add_foreign_key" => {
            let target = arguments.get(1)?.string()?;
            let column = call.option("column").and_then(Node::string).map(str::to_owned);
            let column = column.unwrap_or_else(|| format!("{}_id", singular(target)));
            vec![Action::Link { column, target: target.to_owned() }]
        }
        _ => operation.on_table(name)?,
    };
    // The block of a `drop_table` is there for the way down.
    Some(Outcome {
        statements: statements(call, &table_of(walk, call)?, actions),
        runs_block: listed(TABLE_BLOCKS, name),
    })
}

fn table_of<'t>(walk: &Walk<'t>, call: Node<'t>) -> Option<String> {
    let name = |at| walk.string(call.arguments().nth(at)?);
    if call.called()?.ends_with("_join_table") {
        let mut sides = [name(0)?, name(1)?];
        sides.sort_unstable();
        return Some(call.option("table_name").and_then(Node::string).map_or_else(|| sides.join("_"), Into::into));
    }
    let given = walk.value(call.arguments().next()?);
    if given.name() == Some("table_name") {
        let class = walk.value(given.child(Role::Object)?).word();
        return class.starts_with(char::is_uppercase).then(|| plural(&words(class).join("_")));
    }
    let name = given.string()?;
    Some(name.split_once('.').map_or_else(|| name.to_owned(), |(schema, table)| qualified(Some(schema), table)))
}

fn creation(call: Node, columns: Vec<Column>) -> Action {
    let (if_missing, is_temporary) = (flag(call.option("if_not_exists")), flag(call.option("temporary")));
    let is_partial = call.option("as").is_some();
    Action::CreateTable {
        columns,
        if_missing: if_missing == Some(true),
        is_partial,
        is_temporary: is_temporary == Some(true),
    }
}

fn primary_key(call: Node) -> Option<Column> {
    let name = call.option("primary_key").map_or(Some("id"), Node::string)?;
    let kind = call.option("id").and_then(|id| id.option("type").unwrap_or(id).string()).unwrap_or("bigint");
    let key = Column { kind: Some(kind.to_owned()), required: true, is_unique: true, ..Column::named(name) };
    (flag(call.option("id")) != Some(false)).then_some(key)
}

fn plural(noun: &str) -> String {
    match noun.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u'])) {
        Some(stem) => format!("{stem}ies"),
        // An irregular form comes last.
        None => other_numbers(noun).pop().unwrap_or_default(),
    }
}

fn singular(table: &str) -> String {
    let shorter = other_numbers(table).into_iter().filter(|form| !form.starts_with(table));
    // `statuses` is `status`, but `responses` is `response`.
    let is_clipped = |form: &String| form.ends_with('s') && !form.ends_with("ss") && !form.ends_with("us");
    shorter.filter(|form| !is_clipped(form)).min_by_key(String::len).unwrap_or_else(|| table.to_owned())
}
