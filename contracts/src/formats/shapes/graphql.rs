//! GraphQL schemas, in files of their own or in strings.

use apollo_parser::cst::CstNode;
use apollo_parser::{Parser, SyntaxKind as Kind, SyntaxNode};

use super::{is_test, stem};
use crate::api::shapes::{Dialect, ENUM, Field, GRAPHQL_ROOTS, INPUT, OBJECT, Shape, Standing, arguments_name};
use crate::formats::{Content, ReadError};
use crate::syntax::{File, Form};
use crate::text::{count_breaks, is_word_char, listed};

const DEFINITIONS: &[(&[Kind], &str)] = &[
    (&[Kind::OBJECT_TYPE_DEFINITION, Kind::OBJECT_TYPE_EXTENSION], OBJECT),
    (&[Kind::INTERFACE_TYPE_DEFINITION, Kind::INTERFACE_TYPE_EXTENSION], "interface"),
    (&[Kind::INPUT_OBJECT_TYPE_DEFINITION, Kind::INPUT_OBJECT_TYPE_EXTENSION], INPUT),
    (&[Kind::ENUM_TYPE_DEFINITION, Kind::ENUM_TYPE_EXTENSION], ENUM),
    (&[Kind::UNION_TYPE_DEFINITION, Kind::UNION_TYPE_EXTENSION], "union"),
    (&[Kind::SCALAR_TYPE_DEFINITION], "scalar"),
    (&[Kind::SCHEMA_DEFINITION, Kind::SCHEMA_EXTENSION], GRAPHQL_ROOTS),
];
const KEYWORDS: [&str; 8] = ["type ", "input ", "enum ", "interface ", "union ", "scalar ", "extend ", "schema {"];
/// One of these is just before or at the start of a string that holds a schema.
const TAGS: [&str; 7] = ["gql`", "gql(", "graphql`", "#graphql", "GraphQL */", "buildSchema(", "typeDefs = `"];
const TAG_REACH: usize = 24;
const DEEPEST: usize = 64;
const LONGEST_NAME: usize = 256;

pub(super) fn fits(path: &str, text: &str) -> bool {
    !is_test(path) && (declares(text) || text.trim().is_empty() && stem(path) == "schema")
}

pub(super) fn fits_code(path: &str, text: &str) -> bool {
    has_tag(text) && !is_test(path) && text.split(['`', '"']).skip(1).any(declares)
}

fn has_tag(text: &str) -> bool {
    TAGS.iter().any(|tag| text.contains(tag))
}

/// An operation may select a field called `type`, but no capitalised name follows that.
fn declares(text: &str) -> bool {
    text.lines().map(str::trim_start).any(|line| {
        let rest = KEYWORDS.iter().find_map(|keyword| line.strip_prefix(keyword));
        rest.is_some_and(|rest| {
            line.starts_with(['e', 's']) || rest.starts_with(char::is_uppercase) || rest.contains('{')
        })
    })
}

pub(super) fn read(_path: &str, text: &str) -> Result<Vec<Content>, ReadError> {
    ReadError::unless_filled(text)?;
    Ok(vec![Content::Shapes(schema(text)?)])
}

pub(super) fn read_code(path: &str, text: &str) -> Result<Vec<Content>, ReadError> {
    let Some(file) = File::open(path, text) else { return Ok(Vec::new()) };
    let mut shapes = Vec::new();
    for string in
        file.root().map_err(|at| ReadError::unparsed(text, at))?.descendants().filter(|node| node.is(Form::Text))
    {
        let start = string.range().start;
        let near =
            text.floor_char_boundary(start.saturating_sub(TAG_REACH))..text.ceil_char_boundary(start + TAG_REACH);
        if !has_tag(&text[near]) || !declares(string.word()) {
            continue;
        }
        let masked = string.masked();
        let found = schema(&masked.text().replace('?', " "));
        let is_computed = string.first().is_some();
        // What is filled in may complete it.
        let mut found = if is_computed {
            found.unwrap_or_default()
        } else {
            found.map_err(|error| ReadError { line: error.line + count_breaks(&text[..start]), ..error })?
        };
        for hole in string.children().take(DEEPEST) {
            found.iter_mut().for_each(|shape| shape.bases.push(hole.text().chars().take(LONGEST_NAME).collect()));
        }
        shapes.extend(found);
    }
    Ok(vec![Content::Shapes(shapes)])
}

fn schema(text: &str) -> Result<Vec<Shape>, ReadError> {
    let tree = Parser::new(text).recursion_limit(DEEPEST).parse();
    for error in tree.errors() {
        let at = text.floor_char_boundary(error.index());
        // Servers accept `type Query {}`, although the specification does not.
        if !(text[at..].starts_with('}') && text[..at].trim_end().ends_with('{')) {
            return Err(ReadError::at(text, at, error.message()));
        }
    }
    let mut shapes = Vec::new();
    for definition in tree.document().syntax().children() {
        match DEFINITIONS.iter().find(|(kinds, _)| kinds.contains(&definition.kind())) {
            Some((_, GRAPHQL_ROOTS)) => shapes.extend(roots(&definition)),
            Some((_, kind)) => declare(&definition, kind, &mut shapes),
            None => {}
        }
    }
    Ok(shapes)
}

fn declare(definition: &SyntaxNode, kind: &str, shapes: &mut Vec<Shape>) {
    let Some(name) = name(definition).filter(|name| name.len() <= LONGEST_NAME) else { return };
    let mut shape = Shape::new(Dialect::GraphQl, &name, kind);
    if definition.children_with_tokens().any(|token| token.kind() == Kind::extend_KW) {
        shape.standing = Standing::Extension;
    }
    for member in definition.children().flat_map(|list| list.children()) {
        let Some(declared) = field(&member) else { continue };
        if let Some(list) = child(&member, Kind::ARGUMENTS_DEFINITION) {
            let mut arguments = Shape::new(Dialect::GraphQl, &arguments_name(&name, &declared.name), INPUT);
            list.children().filter_map(|argument| field(&argument)).for_each(|argument| arguments.add(argument));
            let arguments_of = Some((name.clone(), declared.name.clone()));
            shapes.push(Shape { standing: Standing::Inline, arguments_of, ..arguments });
        }
        shape.add(declared);
    }
    shapes.push(shape);
}

fn field(node: &SyntaxNode) -> Option<Field> {
    let field = match node.kind() {
        Kind::ENUM_VALUE_DEFINITION => Field::enum_value(&name(&child(node, Kind::ENUM_VALUE)?)?),
        Kind::FIELD_DEFINITION | Kind::INPUT_VALUE_DEFINITION => {
            let is_type =
                |it: &SyntaxNode| matches!(it.kind(), Kind::NAMED_TYPE | Kind::LIST_TYPE | Kind::NON_NULL_TYPE);
            let value = written(&node.children().find(is_type)?);
            let target = Some(value.trim_matches(['[', ']', '!']).to_owned());
            let field = Field::new(&name(node)?, &value.replace('!', ""), value.ends_with('!'));
            Field { value, target, ..field }
        }
        _ => return None,
    };
    let mut directives = child(node, Kind::DIRECTIVES).into_iter().flat_map(|list| list.children());
    let deprecation = directives.find(|directive| name(directive).is_some_and(|name| name == "deprecated"));
    let reason = deprecation.iter().flat_map(SyntaxNode::descendants).find(|it| it.kind() == Kind::STRING_VALUE);
    let note = reason.map(|reason| written(&reason).trim_matches('"').to_owned());
    Some(Field { is_deprecated: deprecation.is_some(), note, ..field })
}

/// `None` if the root types have their usual names.
fn roots(definition: &SyntaxNode) -> Option<Shape> {
    let mut shape = Shape { standing: Standing::Inline, ..Shape::new(Dialect::GraphQl, GRAPHQL_ROOTS, OBJECT) };
    for root in definition.children().filter(|node| node.kind() == Kind::ROOT_OPERATION_TYPE_DEFINITION) {
        let (operation, target) =
            (written(&child(&root, Kind::OPERATION_TYPE)?), name(&child(&root, Kind::NAMED_TYPE)?)?);
        if !listed(&operation, &target) || !target.starts_with(char::is_uppercase) {
            shape.add(Field { target: Some(target.clone()), ..Field::new(&operation, &target, true) });
        }
    }
    Some(shape).filter(|shape| !shape.fields.is_empty())
}

fn child(node: &SyntaxNode, kind: Kind) -> Option<SyntaxNode> {
    node.children().find(|child| child.kind() == kind)
}

fn name(node: &SyntaxNode) -> Option<String> {
    Some(child(node, Kind::NAME)?.first_token()?.text().to_owned()).filter(|name| name.starts_with(is_word_char))
}

/// Its tokens, without the space and comments between them.
fn written(node: &SyntaxNode) -> String {
    let tokens = node.descendants_with_tokens().filter_map(|element| element.into_token());
    let tokens = tokens.filter(|token| !matches!(token.kind(), Kind::WHITESPACE | Kind::COMMENT | Kind::COMMA));
    tokens.fold(String::new(), |text, token| text + token.text())
}
