//! Diesel's `table!` and `joinable!`. No grammar looks inside a macro, so their tokens are read here.

use std::collections::HashMap;

use crate::formats::{Content, ReadError, marks_deprecation};
use crate::names::qualified;
use crate::schema::{Column, Table};
use crate::text::{file_name, is_word_byte, line_end, past, past_string};

pub(super) fn fits(path: &str, text: &str) -> bool {
    text.contains("table!") && (text.contains("diesel") || file_name(path) == "schema.rs" || text.contains("joinable!"))
}

pub(super) fn read(_path: &str, text: &str) -> Result<Vec<Content>, ReadError> {
    let (offsets, tokens): (Vec<_>, Vec<_>) = tokens(text).unzip();
    let (mut tables, mut links, mut at) = (Vec::new(), HashMap::new(), 0);
    while at < tokens.len() {
        match tokens[at..] {
            ["table", "!", "{" | "(", ..] => {
                let unfinished = || ReadError::at(text, offsets[at], "this table is not finished");
                let (table, length) = table(&tokens[at + 3..]).ok_or_else(unfinished)?;
                tables.push(table);
                at += length;
            }
            ["joinable", "!", "(", child, "-", ">", parent, "(", key, ..] => _ = links.insert((child, key), parent),
            _ => {}
        }
        at += 1;
    }
    for Table { model, columns, .. } in &mut tables {
        for column in columns {
            let link = model.as_deref().zip(column.field.as_deref()).and_then(|key| links.get(&key));
            column.target = link.map(|parent| (*parent).to_owned());
        }
    }
    Ok(vec![Content::Models(tables)])
}

/// From just inside the macro, with the number of tokens that it takes.
fn table(tokens: &[&str]) -> Option<(Table, usize)> {
    let mut start = 0;
    while tokens.get(start) == Some(&"use") {
        start += tokens[start..].iter().position(|token| *token == ";")? + 1;
    }
    let open = start + tokens[start..].iter().position(|token| *token == "{")?;
    let close = open + tokens[open..].iter().position(|token| *token == "}")?;
    let (notes, header) = Notes::before(&tokens[start..open]);
    let (schema, model) = match *header {
        [schema, ".", model, ..] => (Some(schema), model),
        _ => (None, *header.first()?),
    };
    let mut depth = 0;
    let is_boundary = |token: &&str| {
        depth += i32::from(matches!(*token, "<" | "(")) - i32::from(matches!(*token, ">" | ")"));
        depth = depth.max(0);
        depth == 0 && *token == ","
    };
    let definitions =
        tokens[open + 1..close].split(is_boundary).map(Notes::before).filter(|(_, code)| !code.is_empty());
    let columns = definitions.map(column).collect::<Option<_>>()?;
    let name = qualified(schema, notes.name.unwrap_or(model));
    Some((Table { model: Some(model.to_owned()), columns, ..Table::named(&name) }, close))
}

fn column((notes, code): (Notes, &[&str])) -> Option<Column> {
    let [field, "-", ">", ref kind @ ..] = *code else { return None };
    // Paths are left out, so that importing a type is no change.
    let is_path = |at: usize| kind[at] == ":" || kind.get(at + 1) == Some(&":") || kind[at].starts_with("//");
    let kind: String = (0..kind.len()).filter(|&at| !is_path(at)).map(|at| kind[at]).collect();
    let inner = kind.strip_prefix("Nullable<").and_then(|inner| inner.strip_suffix('>'));
    (!kind.is_empty()).then(|| Column {
        field: Some(field.to_owned()),
        kind: Some(inner.unwrap_or(&kind).to_lowercase()),
        required: inner.is_none(),
        is_deprecated: notes.is_deprecated,
        ..Column::named(notes.name.unwrap_or(field))
    })
}

/// What the attributes and documentation before a table or a column say.
#[derive(Default)]
struct Notes<'a> {
    name: Option<&'a str>,
    is_deprecated: bool,
}

impl<'a> Notes<'a> {
    fn before<'t>(mut tokens: &'t [&'a str]) -> (Self, &'t [&'a str]) {
        let mut notes = Self::default();
        loop {
            match *tokens {
                ["#", "[", "sql_name", "=", name, ..] => notes.name = Some(name.trim_matches('"')),
                ["#", "[", attribute, ..] => notes.is_deprecated |= attribute == "deprecated",
                [comment, ..] if comment.starts_with("///") => notes.is_deprecated |= marks_deprecation(comment),
                _ => return (notes, tokens),
            }
            let is_last = |token: &&str| *token == "]" || token.starts_with("///");
            tokens = &tokens[tokens.iter().position(is_last).map_or(tokens.len(), |last| last + 1)..];
        }
    }
}

/// Words, strings, symbols and documentation comments, with their offsets.
fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let all = std::iter::from_fn(move || {
        let start = at;
        at = match bytes[start..] {
            [] => return None,
            [b'/', b'/', ..] => line_end(text, start),
            [b'/', b'*', ..] => past(text, start, "*/").unwrap_or(text.len()),
            [b'\'', b'"', b'\'', ..] => start + 3,
            [b'"', ..] => past_string(text, start + 1, "\"", true).unwrap_or(text.len()),
            [b'r', b'#', ..] => start + 2,
            _ => start + bytes[start..].iter().take_while(|&&byte| is_word_byte(byte)).count().max(1),
        };
        Some((start, &text[start..at]))
    });
    let is_comment = |token: &str| token.starts_with("/*") || token.starts_with("//") && !token.starts_with("///");
    all.filter(move |(_, token)| !token.trim().is_empty() && *token != "r#" && !is_comment(token))
}
