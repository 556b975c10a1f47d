//! Protocol buffers: proto2, proto3 and editions. No library at hand reads all three.

mod tokens;

use std::collections::HashSet;
use std::sync::Arc;

use self::tokens::{Token, comment, tokens};
use super::is_in_folder;
use crate::api::Route;
use crate::api::shapes::{Dialect, ENUM, Field, OBJECT, Shape};
use crate::formats::{Content, ReadError};
use crate::text::listed;

/// Packages that projects copy in beside their own.
const VENDORED: [&str; 7] =
    ["google.api;", "google.protobuf", "google.rpc", "google.type;", "gogoproto;", "grpc.gateway.", "buf.validate"];
const VENDOR_FOLDERS: &str = "googleapis third-party thirdparty protoc-gen-openapiv2 protoc-gen-validate";
const VERBS: &str = "get put post delete patch";
const SERVICE: &str = "service";
const DEEPEST: usize = 32;
const LONGEST_NAME: usize = 512;

pub(super) fn fits(path: &str, text: &str) -> bool {
    let package = text.lines().find_map(|line| line.strip_prefix("package ")).unwrap_or_default();
    let is_copy = VENDORED.iter().any(|name| package.starts_with(name)) || path.ends_with("validate/validate.proto");
    !is_copy && !is_in_folder(path, VENDOR_FOLDERS)
}

pub(super) fn read(_path: &str, text: &str) -> Result<Vec<Content>, ReadError> {
    ReadError::unless_filled(text)?;
    let tokens = tokens(text)?;
    let mut parser = Parser { text, rest: &tokens, package: "", shapes: Vec::new(), routes: Vec::new() };
    parser.body(&mut Shape::default(), 0)?;
    let Parser { package, mut shapes, routes, .. } = parser;
    let declared: HashSet<_> = shapes.iter().map(|shape| shape.name.clone()).collect();
    for shape in &mut shapes {
        package.clone_into(&mut shape.package);
        for target in shape.fields.iter_mut().filter_map(|field| Arc::get_mut(field)?.target.as_mut()) {
            let scopes = std::iter::successors(Some(&*shape.name), |scope| Some(scope.rsplit_once('.')?.0));
            if let Some(nested) = scopes.map(|scope| format!("{scope}.{target}")).find(|it| declared.contains(it)) {
                *target = nested;
            }
        }
    }
    Ok(vec![Content::Shapes(shapes), Content::Routes(routes)])
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a [Token<'a>],
    package: &'a str,
    shapes: Vec<Shape>,
    routes: Vec<Route>,
}

impl<'a> Parser<'a> {
    /// Reads the statements of a file, or of a block and its closing brace.
    fn body(&mut self, shape: &mut Shape, depth: usize) -> Result<(), ReadError> {
        loop {
            let word = |at: usize| self.rest.get(at).map_or("", |token| token.text);
            match (word(0), word(1), word(2)) {
                ("", ..) if depth == 0 => return Ok(()),
                ("}", ..) if depth > 0 => {
                    self.rest = &self.rest[1..];
                    return Ok(());
                }
                ("export" | "local", "message" | "enum", _) => self.rest = &self.rest[1..],
                (keyword @ ("message" | "enum" | "service" | "oneof" | "extend"), name, "{") => {
                    if depth == DEEPEST || shape.name.len() + name.len() > LONGEST_NAME {
                        return Err(self.error("the declarations are nested too deeply"));
                    }
                    self.rest = &self.rest[3..];
                    self.block(shape, keyword, name, depth + 1)?;
                }
                _ => {
                    let statement = self.statement()?;
                    self.declare(shape, statement)
                        .ok_or_else(|| ReadError::at(self.text, statement[0].at, "the statement is not complete"))?;
                }
            }
        }
    }

    fn block(&mut self, outer: &mut Shape, keyword: &str, name: &str, depth: usize) -> Result<(), ReadError> {
        let kind = match keyword {
            "oneof" => return self.body(outer, depth),
            "extend" => return self.body(&mut Shape::new(Dialect::Protobuf, name, OBJECT), depth),
            "message" => OBJECT,
            _ => keyword,
        };
        let name = if outer.name.is_empty() { name.to_owned() } else { format!("{}.{name}", outer.name) };
        let mut shape = Shape::new(Dialect::Protobuf, &name, kind);
        self.body(&mut shape, depth)?;
        self.shapes.push(shape);
        Ok(())
    }

    /// The tokens up to a semicolon, or to the end of a block that needs none.
    fn statement(&mut self) -> Result<&'a [Token<'a>], ReadError> {
        let mut depth = 0_usize;
        for (at, token) in self.rest.iter().enumerate() {
            match token.text {
                "{" | "[" | "(" => depth += 1,
                "}" | "]" | ")" if depth == 0 => break,
                "}" | "]" | ")" => depth -= 1,
                _ => {}
            }
            if depth == 0 && matches!(token.text, ";" | "}") {
                let statement;
                (statement, self.rest) = self.rest.split_at(at + 1);
                return Ok(statement);
            }
        }
        Err(self.error("a statement or a block is not closed"))
    }

    /// `None` if the statement makes no sense here.
    fn declare(&mut self, shape: &mut Shape, statement: &'a [Token<'a>]) -> Option<()> {
        let field = match (statement[0].text, shape.value.as_str()) {
            ("package", "") => {
                self.package = statement.get(1).filter(|name| name.text.len() <= LONGEST_NAME)?.text;
                return Some(());
            }
            (";" | "option" | "extensions", _) | ("syntax" | "edition" | "import", "") => return Some(()),
            ("reserved", _) => {
                if let Some(comment) = comment(statement).map(|comment| crate::text::sentence(&comment)) {
                    let labels = statement[1..].iter().filter(|token| !matches!(token.text, "," | ";"));
                    shape.reserved.extend(labels.map(|label| (label.unquoted().to_owned(), comment.clone())));
                }
                return Some(());
            }
            ("rpc", SERVICE) => self.rpc(statement)?,
            (_, kind @ (OBJECT | ENUM)) => self.field(statement, kind == ENUM)?,
            _ => return None,
        };
        shape.add(Field { is_deprecated: is_deprecated(statement), note: comment(statement), ..field });
        Some(())
    }

    fn field(&self, statement: &[Token], is_enum: bool) -> Option<Field> {
        let equals = statement.iter().position(|token| token.text == "=")?;
        let (name, written) = statement[..equals].split_last().filter(|(name, _)| name.is_word())?;
        let digits = statement.get(equals + 1)?.text;
        let number = digits.strip_prefix("0x").map_or(digits.parse(), |hex| i64::from_str_radix(hex, 16)).ok()?;
        // Without its semicolon, a field would swallow the next.
        statement.get(equals + 2).filter(|next| matches!(next.text, ";" | "[" | "{"))?;
        let types: Vec<_> = written.iter().filter(|it| it.is_word()).map(|it| self.local(it.text)).collect();
        let kind = match types[..] {
            [] if is_enum => return Some(Field { number: Some(number), ..Field::enum_value(name.text) }),
            ["map", key, value] => format!("map<{key}, {value}>"),
            [_] | ["optional" | "required" | "repeated", _] => types.join(" "),
            _ => return None,
        };
        let target = types.last().filter(|name| name.contains(char::is_uppercase)).map(|name| (*name).to_owned());
        Some(Field { target, number: Some(number), ..Field::new(name.text, &kind, true) })
    }

    fn rpc(&mut self, statement: &[Token]) -> Option<Field> {
        let name = statement.get(1)?.text;
        let mut lists = statement.split(|token| token.text == "(").skip(1).map(|list| {
            list.iter().take_while(|token| token.is_word()).map(|token| self.local(token.text)).collect::<Vec<_>>()
        });
        let (request, response) = (lists.next()?, lists.next()?);
        let message = |list: &[&str]| list.last().map(|name| (*name).to_owned());
        let route = Route {
            handler: Some(name.to_owned()),
            request: message(&request),
            response: message(&response),
            is_deprecated: is_deprecated(statement),
            ..Route::default()
        };
        let options = statement.iter().position(|token| token.text == "google.api.http").unwrap_or(statement.len());
        for window in statement[options..].windows(3) {
            let (verb, path) = (window[0].text.trim_start_matches('.'), window[2].unquoted());
            if listed(VERBS, verb) && path.starts_with('/') {
                self.routes.push(Route { method: verb.to_ascii_uppercase(), path: plain_path(path), ..route.clone() });
            }
        }
        let signature = format!("({}) -> {}", request.join(" "), response.join(" "));
        Some(Field { target: route.response, ..Field::new(name, &signature, true) })
    }

    /// A type's name without this file's package.
    fn local<'n>(&self, name: &'n str) -> &'n str {
        let name = name.trim_start_matches('.');
        name.strip_prefix(self.package).and_then(|rest| rest.strip_prefix('.')).unwrap_or(name)
    }

    fn error(&self, cause: &str) -> ReadError {
        ReadError::at(self.text, self.rest.first().map_or(self.text.len(), |token| token.at), cause)
    }
}

fn is_deprecated(statement: &[Token]) -> bool {
    statement.windows(3).any(|window| window.iter().map(|token| token.text).eq(["deprecated", "=", "true"]))
}

/// `/v1/books/{name}` of `/v1/{name=books/*}`.
fn plain_path(template: &str) -> String {
    let mut parts = template.split('{');
    let mut path = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (variable, rest) = part.split_once('}').unwrap_or((part, ""));
        let (name, pattern) = variable.split_once('=').unwrap_or((variable, "*"));
        let name = &name[..name.floor_char_boundary(DEEPEST)];
        path += &(pattern.replace("**", "*").replace('*', &format!("{{{name}}}")) + rest);
    }
    path
}
