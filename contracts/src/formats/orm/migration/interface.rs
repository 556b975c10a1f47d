//! Builders whose every method is given the table first: Sequelize's, TypeORM's and node-pg-migrate's.

use crate::formats::orm::values::{choices, flag, items, resolved, sized, string, string_argument};
use crate::formats::sql::enums::{self, Defined};
use crate::formats::sql::steps_on;
use crate::names::qualified;
use crate::schema::{Action, Column, Step};
use crate::syntax::{Form, Node, Role};
use crate::text::listed;

const RECEIVERS: &str = "queryInterface getQueryInterface queryRunner runner pgm qi context";

pub(super) fn steps(call: Node) -> Option<Vec<Step>> {
    let (receiver, method) = call.callee()?;
    let is_runner = |name: &str| {
        let mut lists = call.ancestry().filter_map(|function| function.child(Role::Parameters));
        lists.any(|list| {
            list.children()
                .any(|it| it.name() == Some(name) && it.annotation().is_some_and(|kind| listed(RECEIVERS, kind.word())))
        })
    };
    receiver.filter(|it| listed(RECEIVERS, it.called().unwrap_or(it.word())) || is_runner(it.text()))?;
    let arguments: Vec<_> = call.arguments().take(3).map(resolved).collect();
    let first = *arguments.first()?;
    let table = &qualified(first.option("schema").and_then(string), name(first)?);
    let (second, third) = (arguments.get(1).copied(), arguments.get(2).copied());
    let owned = |node: Option<Node>| Some(name(node?)?.to_owned());
    let action = match method.word() {
        "createTable" => {
            let all = definitions(table, first.option("columns").or(second)?);
            let is_partial = all.iter().any(Option::is_none);
            let (columns, inline) = Defined::split(all.into_iter().flatten());
            let creation = Action::CreateTable { columns, if_missing: false, is_partial, is_temporary: false };
            return Some(
                steps_on(table, [creation]).into_iter().chain(inline.into_iter().map(enums::creation)).collect(),
            );
        }
        "addColumn" | "addColumns" => {
            let added = match string_argument(call, 1) {
                Some(name) => vec![Some(column(table, name, third?))],
                None => definitions(table, second?),
            };
            return Some(added.into_iter().flatten().flat_map(|column| column.added_to(table)).collect());
        }
        "changeColumn" => {
            let (old, new) = (name(second?)?, third?);
            return Some(
                column(table, name(new).filter(|_| new.is(Form::New)).unwrap_or(old), new).replacing(table, old.into()),
            );
        }
        "removeColumn" | "dropColumn" | "dropColumns" => {
            return Some(steps_on(
                table,
                items(second?).into_iter().filter_map(|it| owned(Some(it))).map(Action::DropColumn),
            ));
        }
        "renameColumn" => Action::RenameColumn { from: owned(second)?, to: owned(third)? },
        "renameTable" => Action::RenameTable(owned(second)?),
        "dropTable" => Action::DropTable,
        _ => return None,
    };
    Some(steps_on(table, [action]))
}

/// Of `"users"`, `new Table({ name: "users" })` or `{ tableName: "users" }`.
fn name<'t>(node: Node<'t>) -> Option<&'t str> {
    let node = resolved(node);
    string(node.option("name").or_else(|| node.option("tableName")).unwrap_or(node))
}

/// From an object with a key for each column, or a list of objects with names. `None` stands for the unreadable.
fn definitions(table: &str, node: Node) -> Vec<Option<Defined>> {
    let node = resolved(node);
    if node.is(Form::Map) {
        return node
            .children()
            .map(|pair| Some(column(table, pair.name()?, pair.child(Role::Value).unwrap_or(pair))))
            .collect();
    }
    items(node).into_iter().map(|item| Some(column(table, name(item)?, item))).collect()
}

fn column(table: &str, name: &str, definition: Node) -> Defined {
    let options = resolved(definition);
    let kind = options.option("type").unwrap_or(options);
    let base = string(kind).or(kind.called()).or(kind.is(Form::Member).then(|| kind.word()));
    // Only TypeORM, whose definitions carry their own name, makes a column required unless it says otherwise.
    let is_nullable =
        flag(options, "allowNull").or(flag(options, "isNullable")).or(flag(options, "notNull").map(|it| !it));
    let is_key = ["primaryKey", "isPrimary"].iter().any(|key| flag(options, key) == Some(true));
    let target = options.option("references").map(|to| to.option("model").unwrap_or(to)).and_then(self::name);
    let column = Column {
        kind: base.map(|base| sized(base, kind.arguments())),
        required: is_key || !is_nullable.unwrap_or(options.option("name").is_none()),
        target: target.map(str::to_owned),
        ..Column::named(name)
    };
    if !base.is_some_and(|base| base.eq_ignore_ascii_case("enum")) {
        return column.into();
    }
    let listed = ["enum", "values"].iter().find_map(|key| options.option(key));
    enums::inline(table, column, listed.into_iter().chain(kind.arguments()).flat_map(choices))
}
