//! One SQL statement to the steps it takes.

use super::column::{column, data_type, referenced};
use super::cursor::{Cursor, parts};
use super::enums::{self, Defined};
use crate::formats::marks_deprecation;
use crate::schema::{Action, Step};
use crate::sql::{Kind, Token, table_name};

/// What `ADD`, `DROP`, `ALTER` and `RENAME` can apply to besides a column.
const TABLE_PARTS: &str = "constraint index key check primary foreign partition projection";

/// No steps for a statement that shapes no table; an error for one that stops short.
pub(super) fn steps(tokens: &[Token]) -> Result<Vec<Step>, &'static str> {
    const UNFINISHED: &str = "this statement is not finished";
    let mut cursor = Cursor(tokens);
    if cursor.eat("create") {
        let is_temporary = cursor.0.iter().take(3).any(|token| token.is("temp temporary"));
        cursor.skip("or replace global local temp temporary unlogged foreign virtual");
        if cursor.eat_view() {
            cursor.skip("if not exists");
            return Ok(cursor.table().map(|table| Step { table, action: Action::CreateView }).into_iter().collect());
        }
        if cursor.eat("type") {
            return Ok(enums::create_type(cursor).into_iter().collect());
        }
        if cursor.eat("table") { create(cursor, is_temporary).ok_or(UNFINISHED) } else { Ok(Vec::new()) }
    } else if cursor.eat("alter") {
        if cursor.eat_view() {
            return Ok(rename_view(cursor).unwrap_or_default());
        }
        if cursor.eat("type") {
            return Ok(enums::alter_type(cursor).into_iter().collect());
        }
        if cursor.eat("table") { alter(cursor).ok_or(UNFINISHED) } else { Ok(Vec::new()) }
    } else if cursor.eat("drop") {
        let is_view = cursor.eat_view();
        if !is_view && !cursor.eat("table type") {
            return Ok(Vec::new());
        }
        cursor.skip("if exists");
        let tables = parts(cursor.0).filter_map(|part| {
            let mut part = Cursor(part);
            part.table()
                .filter(|_| part.0.is_empty() || part.is_at("cascade restrict purge on sync") || is_if_exists(part.0))
        });
        Ok(tables
            .map(|table| Step { table, action: if is_view { Action::DropView } else { Action::DropTable } })
            .collect())
    } else if cursor.eat("rename") && cursor.eat("table") {
        let rename = |part| {
            let mut part = Cursor(part);
            let table = part.table().filter(|_| part.eat("to"))?;
            Some(Step { table, action: Action::RenameTable(part.table()?) })
        };
        Ok(parts(cursor.0).filter_map(rename).collect())
    } else if cursor.eat("comment") && cursor.eat("on") && cursor.eat("column") {
        Ok(deprecation(cursor.0).into_iter().collect())
    } else if cursor.eat("insert") {
        Ok(copy_rows(cursor).into_iter().collect())
    } else if cursor.eat("update") {
        Ok(copy_columns(cursor).into_iter().collect())
    } else {
        Ok(Vec::new())
    }
}

fn is_if_exists(tokens: &[Token]) -> bool {
    matches!(tokens, [first, second, ..] if first.is("if") && second.is("exists"))
}

fn create(mut cursor: Cursor, is_temporary: bool) -> Option<Vec<Step>> {
    let if_missing = cursor.eat("if");
    cursor.skip("not exists");
    let Some(table) = cursor.table() else { return (!cursor.0.is_empty()).then(Vec::new) };
    if !cursor.0.first()?.is("( as like select partition of using with on engine clone") {
        return Some(Vec::new());
    }
    let elements: Vec<_> = cursor.group().into_iter().flat_map(parts).collect();
    let is_unknown = |element: &&[Token]| element[0].is("like") || element[0].kind == Kind::Hole;
    let is_partial = elements.is_empty() || elements.iter().any(is_unknown) || cursor.eat("inherits");
    let columns = elements.iter().filter(|element| !is_constraint(element) && !is_unknown(element));
    let (columns, enums) = Defined::split(columns.filter_map(|element| column(&table, element)));
    let creation = Action::CreateTable { columns, if_missing, is_partial, is_temporary };
    let actions = std::iter::once(creation).chain(elements.iter().filter_map(|element| foreign_key(element)));
    Some(steps_on(&table, actions).into_iter().chain(enums.into_iter().map(enums::creation)).collect())
}

fn alter(mut cursor: Cursor) -> Option<Vec<Step>> {
    cursor.skip("if exists only");
    let Some(table) = cursor.table() else { return (!cursor.0.is_empty()).then(Vec::new) };
    if cursor.0.last()?.is("add drop rename alter change modify column to") {
        return None;
    }
    Some(parts(cursor.0).filter_map(|part| alteration(&table, part)).flatten().collect())
}

fn rename_view(mut cursor: Cursor) -> Option<Vec<Step>> {
    cursor.skip("if exists");
    let from = cursor.table().filter(|_| cursor.eat("rename") && cursor.eat("to"))?;
    let to = cursor.table()?;
    Some(vec![Step { table: from, action: Action::DropView }, Step { table: to, action: Action::CreateView }])
}

pub(in crate::formats) fn steps_on(table: &str, actions: impl IntoIterator<Item = Action>) -> Vec<Step> {
    actions.into_iter().map(|action| Step { table: table.to_owned(), action }).collect()
}

/// One clause of an `ALTER TABLE`. `None` if it is not about a column, a constraint or the table's name.
pub(super) fn alteration(table: &str, part: &[Token]) -> Option<Vec<Step>> {
    let (verb, rest) = part.split_first()?;
    let mut cursor = Cursor(rest);
    let is_column = cursor.eat("column");
    if verb.is("add") {
        if !is_column && is_constraint(cursor.0) {
            return Some(steps_on(table, foreign_key(cursor.0)));
        }
        cursor.skip("if not exists");
        let added = parts(cursor.group().unwrap_or(cursor.0)).filter(|element| is_column || !is_constraint(element));
        let added: Vec<_> = added.filter_map(|it| column(table, it)).flat_map(|it| it.added_to(table)).collect();
        return Some(added).filter(|added| !added.is_empty());
    }
    if verb.is("drop alter rename") && !is_column && rest.len() > 1 && cursor.is_at(TABLE_PARTS) {
        return Some(Vec::new());
    }
    if verb.is("rename") && !is_column && (cursor.eat("to as") || !rest.iter().any(|token| token.is("to"))) {
        let to = cursor.table().filter(|_| cursor.0.is_empty() || cursor.is_at("on"))?;
        return Some(steps_on(table, [Action::RenameTable(to)]));
    }
    cursor.skip("if exists");
    if verb.is("modify") {
        return Some(column(table, cursor.0)?.redefined_in(table));
    }
    let definition = cursor.0;
    let name = cursor.name()?;
    let actions = if verb.is("drop") && (cursor.0.is_empty() || cursor.is_at("cascade restrict")) {
        vec![Action::DropColumn(name)]
    } else if verb.is("rename") && cursor.eat("to") {
        vec![Action::RenameColumn { from: name, to: cursor.name()? }]
    } else if verb.is("change") {
        return Some(column(table, cursor.0)?.replacing(table, name));
    } else if verb.is("alter") && cursor.is_at("set drop type add reset restart") {
        alter_column(name, cursor)
    } else if verb.is("alter") && is_column {
        return Some(column(table, definition)?.redefined_in(table));
    } else {
        return None;
    };
    Some(steps_on(table, actions))
}

fn alter_column(column: String, mut cursor: Cursor) -> Vec<Action> {
    let is_set = cursor.is_at("set");
    cursor.skip("set drop data");
    if cursor.eat("not") {
        return vec![Action::AlterColumn { column, kind: None, required: Some(is_set) }];
    }
    if !cursor.eat("type") {
        return Vec::new();
    }
    let (kind, custom) = data_type(cursor.0);
    let link = custom.map(|target| Action::Link { column: column.clone(), target });
    std::iter::once(Action::AlterColumn { column, kind, required: None }).chain(link).collect()
}

/// What follows `COMMENT ON COLUMN`.
fn deprecation(tokens: &[Token]) -> Option<Step> {
    let [table @ .., _dot, column, is, comment] = tokens else { return None };
    let (table, action) = (table_name(table)?.0, Action::Deprecate { column: column.name()?.to_owned() });
    (is.is("is") && marks_deprecation(&comment.string()?)).then_some(Step { table, action })
}

/// `key` and `index` also name columns, whose type is not followed by a list of names.
fn is_constraint(element: &[Token]) -> bool {
    let lists_names =
        |at: usize| matches!(element.get(at..at + 2), Some([open, first]) if open.is("(") && first.name().is_some());
    element.first().is_some_and(|first| {
        first.is("constraint primary foreign unique check fulltext spatial")
            || first.is("key index exclude partition")
                && (lists_names(1) || lists_names(2) || element.iter().take(3).any(|token| token.is("using")))
    })
}

fn foreign_key(element: &[Token]) -> Option<Action> {
    let at = element.iter().position(|token| token.is("foreign"))?;
    let column = element[at..].iter().skip_while(|token| !token.is("(")).nth(1)?.name()?;
    Some(Action::Link { column: column.to_owned(), target: referenced(element)? })
}

/// `INSERT INTO new (a, b) SELECT x, y FROM old`, the heart of a table rebuild.
fn copy_rows(mut cursor: Cursor) -> Option<Step> {
    cursor.skip("or ignore replace into");
    let table = cursor.table()?;
    let targets: Vec<_> = cursor.group().into_iter().flat_map(parts).filter_map(lone_name).collect();
    let from_at = cursor.eat("select").then(|| cursor.0.iter().position(|token| token.is("from")))??;
    let sources = parts(&cursor.0[..from_at]).map(lone_name).collect();
    Some(Step { table, action: Action::Copy { from: Cursor(&cursor.0[from_at + 1..]).table()?, sources, targets } })
}

/// `UPDATE t SET new = old`, which makes a later drop of `old` a rename.
fn copy_columns(mut cursor: Cursor) -> Option<Step> {
    let table = cursor.table().filter(|_| cursor.eat("set"))?;
    let assignments = cursor.0.split(|token| token.is("where")).next()?;
    let pair = |part: &[Token]| match part {
        [target, equals, source] if equals.is("=") => Some((target.name()?.to_owned(), source.name().map(Into::into))),
        _ => None,
    };
    let (targets, sources): (Vec<_>, _) = parts(assignments).filter_map(pair).unzip();
    (!targets.is_empty()).then(|| Step { table: table.clone(), action: Action::Copy { from: table, sources, targets } })
}

fn lone_name(part: &[Token]) -> Option<String> {
    match part {
        [name] | [_, Token { text: ".", .. }, name] => name.name().map(str::to_owned),
        _ => None,
    }
}
