//! Prisma schemas. The language puts one field on a line, so it is read line by line.

use std::collections::HashSet;

use crate::formats::sql::enums;
use crate::formats::{Content, ReadError, marks_deprecation};
use crate::names::qualified;
use crate::schema::{Column, Table};
use crate::text::{is_word_char, line_end, listed, past, past_string};

const SCALARS: &str = "String Boolean Int BigInt Float Decimal DateTime Json Bytes Unsupported";

struct Block<'a> {
    start: usize,
    /// `None` in a block that declares no table.
    table: Option<Table>,
    schema: Option<&'a str>,
    is_enum: bool,
}

pub(super) fn read(_path: &str, text: &str) -> Result<Vec<Content>, ReadError> {
    ReadError::unless_filled(text)?;
    let (mut tables, mut models) = (Vec::new(), HashSet::new());
    let mut open: Option<Block> = None;
    for (start, line) in clauses(text)? {
        let fail = |cause| ReadError::at(text, start, cause);
        if let Some(header) = line.strip_suffix('{') {
            if let Some(block) = open {
                return Err(ReadError::at(text, block.start, "this block is not closed"));
            }
            let (keyword, name) = split_word(header);
            let name = Some(name.trim()).filter(|name| !name.is_empty()).ok_or_else(|| fail("a block needs a name"))?;
            let table =
                listed("model view enum", keyword).then(|| Table { model: Some(name.into()), ..Table::named(name) });
            models.extend(listed("model view", keyword).then_some(name));
            open = Some(Block { start, table, schema: None, is_enum: keyword == "enum" });
        } else if line == "}" {
            let Block { table, schema, .. } = open.take().ok_or_else(|| fail("} closes nothing"))?;
            tables.extend(table.map(|table| Table { name: qualified(schema, &table.name), ..table }));
        } else if let Block { table: Some(table), schema, is_enum, .. } =
            open.as_mut().ok_or_else(|| fail("expected a block"))?
        {
            if line.starts_with("@@") {
                *schema = schema.or(argument(line, "@@schema"));
                if let Some(name) = argument(line, "@@map") {
                    table.name = name.to_owned();
                }
            } else if !line.starts_with('@') {
                let is_deprecated = is_deprecated(text, start, line);
                let members = if *is_enum { Some(values(line)) } else { field(line).map(|field| vec![field]) };
                let members = members.ok_or_else(|| fail("a field needs a name and a type"))?;
                table.columns.extend(members.into_iter().map(|member| Column { is_deprecated, ..member }));
            }
        }
    }
    if let Some(block) = open {
        return Err(ReadError::at(text, block.start, "this block is not closed"));
    }
    let is_relation = |column: &&mut Column| column.target.as_deref().is_some_and(|target| models.contains(target));
    tables.iter_mut().flat_map(|table| &mut table.columns).filter(is_relation).for_each(|column| column.kind = None);
    Ok(vec![Content::Models(tables)])
}

/// Whether the comments above the clause that starts here, or the one after it, say so.
fn is_deprecated(text: &str, start: usize, clause: &str) -> bool {
    let before = text[..start].strip_suffix('\n').unwrap_or_default();
    let above = before.rsplit('\n').map(str::trim).take_while(|line| line.starts_with(['/', '*']));
    let after = text[start..].trim_start()[clause.len()..].trim_start_matches([' ', '\t']);
    above.chain(after.strip_prefix("//").and_then(|comment| comment.lines().next())).any(marks_deprecation)
}

/// A line has one value with its attributes, or several bare ones.
fn values(line: &str) -> Vec<Column> {
    let names = line.split('@').next().unwrap_or_default().split_whitespace();
    let mapped = argument(line, "@map");
    names.map(|name| Column { field: Some(name.to_owned()), ..enums::value(mapped.unwrap_or(name)) }).collect()
}

/// Block headers, closing braces and the lines between them, without comments, each with its offset.
fn clauses(text: &str) -> Result<Vec<(usize, &str)>, ReadError> {
    let (bytes, mut clauses) = (text.as_bytes(), Vec::new());
    let (mut start, mut at, mut depth) = (0, 0, 0_usize);
    while let Some(&byte) = bytes.get(at) {
        let unclosed = |what| ReadError::at(text, at, format!("{what} is not closed"));
        let (end, next) = match (byte, bytes.get(at + 1)) {
            (b'"', _) => {
                at = past_string(text, at + 1, "\"", false).ok_or_else(|| unclosed("a string"))?;
                continue;
            }
            (b'/', Some(b'/')) => (at, line_end(text, at)),
            (b'/', Some(b'*')) => (at, past(text, at, "*/").ok_or_else(|| unclosed("a comment"))?),
            (b'\n' | b'{', _) if depth == 0 => (at + 1, at + 1),
            (b'}', _) if depth == 0 => (at, at + 1),
            _ => {
                depth = (depth + usize::from(byte == b'(')).saturating_sub(usize::from(byte == b')'));
                at += 1;
                continue;
            }
        };
        if depth == 0 {
            clauses.push((start, text[start..end].trim()));
            clauses.extend((byte == b'}').then_some((at, "}")));
            start = next;
        }
        at = next;
    }
    if depth > 0 {
        return Err(ReadError::at(text, start, "( is not closed"));
    }
    clauses.push((start, text[start..].trim()));
    clauses.retain(|(_, clause)| !clause.is_empty());
    Ok(clauses)
}

fn field(line: &str) -> Option<Column> {
    let (name, rest) = split_word(line);
    let (kind, rest) = split_word(rest.trim_start());
    let list = if rest.starts_with("[]") { "[]" } else { "" };
    (!name.is_empty() && !kind.is_empty()).then(|| Column {
        field: Some(name.to_owned()),
        kind: (!rest.contains("@relation")).then(|| format!("{kind}{list}")),
        required: list.is_empty() && !rest.starts_with('?'),
        target: (!listed(SCALARS, kind)).then(|| kind.to_owned()),
        is_unique: rest.contains("@unique") || rest.contains("@id"),
        default: rest.split_once("@default(").and_then(|(_, value)| value.split(')').next()).map(str::to_owned),
        ..Column::named(argument(rest, "@map").unwrap_or(name))
    })
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|character| !is_word_char(character)).unwrap_or(text.len()))
}

/// `x` of `@map("x")` or `@map(name: "x")`.
fn argument<'a>(line: &'a str, attribute: &str) -> Option<&'a str> {
    let arguments = line.split_once(attribute)?.1.trim_start().strip_prefix('(')?;
    arguments.split('"').nth(1).filter(|name| !name.is_empty())
}
