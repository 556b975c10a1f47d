//! One column definition.
//!
//! sqlparser gets one column at a time, so that an option it does not know costs only that column's details.

use sqlparser::ast::{ColumnOption, DataType};
use sqlparser::dialect::{Dialect, GenericDialect, MySqlDialect, PostgreSqlDialect, SQLiteDialect};
use sqlparser::parser::{Parser, ParserError};

use super::cursor::Cursor;
use super::enums::{self, Defined};
use crate::formats::marks_deprecation;
use crate::schema::Column;
use crate::sql::{Kind, Token};
use crate::text::{listed, sentence};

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

/// Types that sqlparser takes for ones that the schema defines.
const UNPARSED_TYPES: &str = "serial smallserial bigserial serial2 serial4 serial8 citext inet cidr macaddr money xml oid \
    name point geometry geography vector hstore ltree year number string datetime2 uniqueidentifier";

pub(super) fn column(table: &str, tokens: &[Token]) -> Option<Defined> {
    let mut cursor = Cursor(tokens);
    let name = cursor.name()?;
    let rest = cursor.0;
    let follows = |one, other| tokens.windows(2).any(|pair| pair[0].is(one) && pair[1].is(other));
    let definition = parse(tokens, |parser| parser.parse_column_def());
    let required = match &definition {
        Some(definition) => definition.options.iter().any(|option| forbids_null(&option.option)),
        None => follows("not", "null") || follows("primary", "key"),
    };
    let default =
        definition.iter().flat_map(|definition| &definition.options).find_map(|option| match &option.option {
            ColumnOption::Default(value) => value.to_string().split("::").next().map(sentence),
            _ => None,
        });
    let (kind, custom) =
        definition.map_or_else(|| data_type(rest), |definition| described(&definition.data_type, rest));
    let comment = rest.windows(2).find(|pair| pair[0].is("comment")).and_then(|pair| pair[1].string());
    let column = Column {
        kind,
        required,
        default,
        is_unique: rest.iter().any(|token| token.is("unique primary")),
        is_deprecated: comment.is_some_and(|comment| marks_deprecation(&comment)),
        target: referenced(tokens).or(custom),
        ..Column::named(&name)
    };
    Some(match cursor.eat("enum").then(|| cursor.group()).flatten() {
        Some(values) => enums::inline(table, column, enums::listed_values(values)),
        None => column.into(),
    })
}

/// The type that these tokens start with, and its name if the schema itself defines it.
pub(super) fn data_type(tokens: &[Token]) -> (Option<String>, Option<String>) {
    parse(tokens, |parser| parser.parse_data_type()).map(|kind| described(&kind, tokens)).unwrap_or_default()
}

fn described(kind: &DataType, tokens: &[Token]) -> (Option<String>, Option<String>) {
    let is_custom = matches!(kind, DataType::Custom(..));
    (type_name(kind), Cursor(tokens).table().filter(|name| is_custom && !listed(UNPARSED_TYPES, name)))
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

pub(super) fn referenced(tokens: &[Token]) -> Option<String> {
    Cursor(&tokens[tokens.iter().position(|token| token.is("references"))? + 1..]).table()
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
