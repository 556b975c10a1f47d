//! One SQL statement to the steps it takes.
//!
//! sqlparser gets one column or action at a time, so that an option it does not know costs only that part.

use sqlparser::ast::{AlterColumnOperation, AlterTableOperation, ColumnOption, DataType};
use sqlparser::dialect::{Dialect, GenericDialect, MySqlDialect, PostgreSqlDialect, SQLiteDialect};
use sqlparser::parser::{Parser, ParserError};

use crate::schema::{Action, Column, Step};
use crate::sql::{Kind, Token, table_name};
use crate::text::sentence;

const DIALECTS: [&(dyn Dialect + Sync); 4] =
    [&PostgreSqlDialect {}, &MySqlDialect {}, &SQLiteDialect {}, &GenericDialect {}];
/// Bounds the work that sqlparser does on one part.
const PART_TOKENS: usize = 200;
const PART_DEPTH: usize = 12;
/// Spellings of one type, so that respelling it is no change.
const SYNONYMS: &[(&str, &str)] = &[
    ("integer", "int"),
    ("int4", "int"),
    ("int8", "bigint"),
    ("int2", "smallint"),
    ("bool", "boolean"),
    ("character varying", "varchar"),
    ("decimal", "numeric"),
    ("timestamp with time zone", "timestamptz"),
    ("timestamp without time zone", "timestamp"),
];

/// No steps for a statement that shapes no table; an error for one that stops short.
pub(super) fn steps(tokens: &[Token]) -> Result<Vec<Step>, &'static str> {
    const UNFINISHED: &str = "this statement is not finished";
    let mut cursor = Cursor(tokens);
    if cursor.eat("create") {
        let is_temporary = cursor.0.iter().take(3).any(|token| token.is("temp temporary"));
        cursor.skip("or replace global local temp temporary unlogged foreign");
        if cursor.eat_view() {
            cursor.skip("if not exists");
            return Ok(cursor.table().map(|table| Step { table, action: Action::CreateView }).into_iter().collect());
        }
        if cursor.eat("table") { create(cursor, is_temporary).ok_or(UNFINISHED) } else { Ok(Vec::new()) }
    } else if cursor.eat("alter") {
        if cursor.eat_view() {
            return Ok(rename_view(cursor).unwrap_or_default());
        }
        if cursor.eat("table") { alter(cursor).ok_or(UNFINISHED) } else { Ok(Vec::new()) }
    } else if cursor.eat("drop") {
        let is_view = cursor.eat_view();
        if !is_view && !cursor.eat("table") {
            return Ok(Vec::new());
        }
        cursor.skip("if exists");
        let tables = parts(cursor.0).filter_map(|part| Cursor(part).table());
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
    } else if cursor.eat("insert") {
        Ok(copy_rows(cursor).into_iter().collect())
    } else if cursor.eat("update") {
        Ok(copy_columns(cursor).into_iter().collect())
    } else {
        Ok(Vec::new())
    }
}

fn create(mut cursor: Cursor, is_temporary: bool) -> Option<Vec<Step>> {
    let if_missing = cursor.eat("if");
    cursor.skip("not exists");
    let Some(table) = cursor.table() else { return (!cursor.0.is_empty()).then(Vec::new) };
    cursor.0.first()?;
    let elements: Vec<_> = cursor.group().into_iter().flat_map(parts).collect();
    let is_like = |element: &&[Token]| element[0].is("like");
    let is_partial = elements.is_empty()
        || elements.iter().any(|element| is_like(element) || element[0].kind == Kind::Hole)
        || cursor.eat("inherits");
    let columns = elements.iter().filter(|element| !is_constraint(element) && !is_like(element));
    let columns = columns.filter_map(|element| column(element)).collect();
    let creation = Action::CreateTable { columns, if_missing, is_partial, is_temporary };
    let actions = std::iter::once(creation).chain(elements.iter().filter_map(|element| foreign_key(element)));
    Some(actions.map(|action| Step { table: table.clone(), action }).collect())
}

fn alter(mut cursor: Cursor) -> Option<Vec<Step>> {
    cursor.skip("if exists only");
    let Some(table) = cursor.table() else { return (!cursor.0.is_empty()).then(Vec::new) };
    if cursor.0.last()?.is("add drop rename alter change modify column to") {
        return None;
    }
    Some(parts(cursor.0).flat_map(actions).map(|action| Step { table: table.clone(), action }).collect())
}

fn rename_view(mut cursor: Cursor) -> Option<Vec<Step>> {
    cursor.skip("if exists");
    let from = cursor.table().filter(|_| cursor.eat("rename") && cursor.eat("to"))?;
    let to = cursor.table()?;
    Some(vec![Step { table: from, action: Action::DropView }, Step { table: to, action: Action::CreateView }])
}

fn actions(part: &[Token]) -> Vec<Action> {
    let mut cursor = Cursor(part);
    if cursor.eat("add") {
        if !cursor.eat("column") && is_constraint(cursor.0) {
            return foreign_key(cursor.0).into_iter().collect();
        }
        cursor.skip("if not exists");
        let list = cursor.group().unwrap_or(cursor.0);
        return parts(list).filter_map(column).map(Action::AddColumn).collect();
    }
    if cursor.eat("rename") && cursor.eat("to as") {
        return cursor.table().map(Action::RenameTable).into_iter().collect();
    }
    // Some dialects would read `DROP CHECK x` as dropping a column called check.
    if part.len() > 2 && part[1].is("constraint index key check primary foreign partition projection") {
        return Vec::new();
    }
    let redefine = |name: &str, kind: &DataType, options: &[ColumnOption]| Action::AlterColumn {
        column: name.to_owned(),
        kind: type_name(kind),
        required: Some(options.iter().any(forbids_null)),
    };
    match parse(part, |parser| parser.parse_alter_table_operation()) {
        Some(AlterTableOperation::DropColumn { column_names, .. }) => {
            column_names.into_iter().map(|name| Action::DropColumn(name.value)).collect()
        }
        Some(AlterTableOperation::RenameColumn { old_column_name, new_column_name }) => {
            vec![Action::RenameColumn { from: old_column_name.value, to: new_column_name.value }]
        }
        Some(AlterTableOperation::ChangeColumn { old_name, new_name, data_type, options, .. }) => {
            let retype = redefine(&new_name.value, &data_type, &options);
            vec![Action::RenameColumn { from: old_name.value, to: new_name.value }, retype]
        }
        Some(AlterTableOperation::ModifyColumn { col_name, data_type, options, .. }) => {
            vec![redefine(&col_name.value, &data_type, &options)]
        }
        Some(AlterTableOperation::AlterColumn { column_name, op }) => {
            let (kind, required) = match op {
                AlterColumnOperation::SetNotNull => (None, Some(true)),
                AlterColumnOperation::DropNotNull => (None, Some(false)),
                AlterColumnOperation::SetDataType { data_type, .. } => (type_name(&data_type), None),
                _ => return Vec::new(),
            };
            vec![Action::AlterColumn { column: column_name.value, kind, required }]
        }
        _ => Vec::new(),
    }
}

fn column(tokens: &[Token]) -> Option<Column> {
    let first = tokens.first()?;
    // SQLite takes a string where a name belongs.
    let name = first.name().or_else(|| first.text.strip_prefix('\'')?.strip_suffix('\''))?;
    let follows = |one, other| tokens.windows(2).any(|pair| pair[0].is(one) && pair[1].is(other));
    let definition = parse(tokens, |parser| parser.parse_column_def());
    let required = match &definition {
        Some(definition) => definition.options.iter().any(|option| forbids_null(&option.option)),
        None => follows("not", "null") || follows("primary", "key"),
    };
    let is_unique = tokens[1..].iter().any(|token| token.is("unique primary"));
    let default =
        definition.iter().flat_map(|definition| &definition.options).find_map(|option| match &option.option {
            ColumnOption::Default(value) => value.to_string().split("::").next().map(sentence),
            _ => None,
        });
    let kind = match definition {
        Some(definition) => type_name(&definition.data_type),
        None => parse(&tokens[1..], |parser| parser.parse_data_type()).as_ref().and_then(type_name),
    };
    Some(Column { kind, required, is_unique, default, target: referenced(tokens), ..Column::named(name) })
        .filter(|_| !name.is_empty())
}

fn forbids_null(option: &ColumnOption) -> bool {
    matches!(option, ColumnOption::NotNull | ColumnOption::PrimaryKey(_))
}

fn type_name(kind: &DataType) -> Option<String> {
    let name = sentence(&kind.to_string().to_lowercase().replace(['"', '`'], ""));
    let (base, size) = name.split_at(name.find(['(', '[']).unwrap_or(name.len()));
    let base = SYNONYMS.iter().find(|(synonym, _)| *synonym == base).map_or(base, |(_, usual)| usual);
    (!base.is_empty()).then(|| format!("{}{size}", base.trim_start_matches("public.")))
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

fn referenced(tokens: &[Token]) -> Option<String> {
    Cursor(&tokens[tokens.iter().position(|token| token.is("references"))? + 1..]).table()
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

fn parse<T>(tokens: &[Token], rule: impl Fn(&mut Parser) -> Result<T, ParserError>) -> Option<T> {
    let mut sql = String::new();
    let mut end = 0;
    for token in tokens.iter().take(PART_TOKENS) {
        sql.push_str(if token.start == end { "" } else { " " });
        match token.name().filter(|_| token.kind == Kind::Quoted) {
            Some(name) => sql.extend(["\"", name, "\""]),
            None => sql.push_str(token.text),
        }
        end = token.end();
    }
    DIALECTS.iter().find_map(|dialect| {
        rule(&mut Parser::new(*dialect).with_recursion_limit(PART_DEPTH).try_with_sql(&sql).ok()?).ok()
    })
}

/// Splits at the commas that are outside all brackets.
fn parts<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    let mut depth = 0;
    let is_boundary = move |token: &Token| {
        depth += i32::from(token.is("( [")) - i32::from(token.is(") ]"));
        depth == 0 && token.is(",")
    };
    tokens.split(is_boundary).filter(|part| !part.is_empty())
}

struct Cursor<'t, 'a>(&'t [Token<'a>]);

impl<'t, 'a> Cursor<'t, 'a> {
    fn eat(&mut self, any_of: &str) -> bool {
        let found = self.0.first().is_some_and(|token| token.is(any_of));
        self.0 = &self.0[usize::from(found)..];
        found
    }

    /// `VIEW`, with whatever a dialect puts before it.
    fn eat_view(&mut self) -> bool {
        if !self.0.first().is_some_and(|token| token.is("view materialized recursive alter algorithm definer sql")) {
            return false;
        }
        let at = self.0.iter().position(|token| token.is("view as function procedure trigger event"));
        let at = at.filter(|&at| self.0[at].is("view"));
        self.0 = &self.0[at.map_or(0, |at| at + 1)..];
        at.is_some()
    }

    fn skip(&mut self, any_of: &str) {
        while self.eat(any_of) {}
    }

    fn table(&mut self) -> Option<String> {
        let (name, taken) = table_name(self.0)?;
        self.0 = &self.0[taken..];
        Some(name)
    }

    /// What the parentheses here enclose.
    fn group(&mut self) -> Option<&'t [Token<'a>]> {
        self.0.first().filter(|token| token.is("("))?;
        let mut depth = 0;
        let close = self.0.iter().position(|token| {
            depth += i32::from(token.is("(")) - i32::from(token.is(")"));
            depth == 0
        })?;
        let inside = &self.0[1..close];
        self.0 = &self.0[close + 1..];
        Some(inside)
    }
}
