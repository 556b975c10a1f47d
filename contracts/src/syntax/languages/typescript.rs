//! TypeScript and JavaScript, with or without JSX.

use std::borrow::Cow;

use memchr::memmem;

use super::Form::*;
use super::{Import, Language, USUAL};
use crate::text::is_word_byte;

pub(super) const TYPESCRIPT: Language = Language {
    name: "typescript",
    extensions: "ts mts cts",
    nodes: NODES.split_at(NODES.len() - JSX_ROWS).0,
    thin: THIN,
    prepare: without_hard_types,
    quotes: &["`", "\"", "'"],
    has_templates: true,
    import_words: &["import", "export {", "export type {", "export *"],
    imports,
    module_separator: "/",
    ..USUAL
};

/// This grammar also reads JavaScript, whose files may hold JSX whatever their extension.
pub(super) const TSX: Language = Language {
    extensions: "tsx js jsx mjs cjs",
    grammar: || tree_sitter_typescript::LANGUAGE_TSX.into(),
    nodes: NODES,
    ..TYPESCRIPT
};

const THIN: &str = "expression_statement parenthesized_expression await_expression non_null_expression \
    type_annotation parenthesized_type readonly_type literal_type type_query";
const LONGEST_TYPE: usize = 1024;
const JSX_ROWS: usize = 4;
const NODES: &[(super::Form, &str)] = &[
    (Name, "identifier property_identifier private_property_identifier type_identifier import"),
    (Shorthand, "shorthand_property_identifier shorthand_property_identifier_pattern"),
    (This, "this"),
    (Null, "null undefined"),
    (Text, "string template_string"),
    (Hole, "template_substitution"),
    (Comment, "comment"),
    (Markup, "regex"),
    (Member, "member_expression nested_identifier nested_type_identifier: module=Object"),
    (Index, "subscript_expression lookup_type: 0=Object $=Name"),
    (Call, "call_expression"),
    (New, "new_expression"),
    (Arguments, "arguments type_arguments"),
    (Map, "object object_pattern"),
    (List, "array array_pattern tuple_type"),
    (Pair, "pair pair_pattern enum_assignment"),
    (Spread, "spread_element rest_pattern"),
    (Let, "variable_declarator"),
    (Assign, "assignment_expression augmented_assignment_expression"),
    (Parameters, "formal_parameters"),
    (Parameter, "required_parameter optional_parameter assignment_pattern object_assignment_pattern"),
    (Function, "function_declaration function_expression arrow_function method_definition method_signature"),
    (Function, "function_signature abstract_method_signature generator_function generator_function_declaration"),
    (Function, "function_type catch_clause"),
    (Class, "class class_declaration abstract_class_declaration: @class_heritage=Bases"),
    (Class, "interface_declaration: @extends_type_clause=Bases"),
    (Enum, "enum_declaration"),
    (Alias, "type_alias_declaration: value=Type"),
    (Shape, "class_body interface_body object_type enum_body"),
    (Field, "public_field_definition property_signature"),
    (Group, "export_statement lexical_declaration variable_declaration ambient_declaration class_heritage"),
    (Group, "extends_clause implements_clause extends_type_clause: type=None"),
    (Block, "statement_block for_statement switch_body"),
    (Loop, "for_in_statement"),
    (Cast, "as_expression satisfies_expression: 0=Value $=Type"),
    (Choice, "ternary_expression"),
    (Binary, "binary_expression"),
    (Return, "return_statement"),
    (Generic, "generic_type instantiation_expression: 0=Name"),
    (Union, "union_type intersection_type"),
    (Collection, "array_type"),
    (Decorator, "decorator"),
    (Directive, "import_statement"),
    (Markup, "jsx_text jsx_closing_element"),
    (Tag, "jsx_opening_element jsx_self_closing_element: attribute=None"),
    (Pair, "jsx_attribute: 0=Name $=Value"),
    (Hole, "jsx_expression"),
];

/// Blanks out the types that the grammar fails on: in `f<import("./a").T>()`, ``sql<Row>`..` `` and `export type *`.
fn without_hard_types(text: &str) -> Cow<'_, [u8]> {
    let places = |mark: &'static str| memmem::find_iter(text.as_bytes(), mark);
    let imports = places("<import(").filter_map(|at| {
        let line = text[at..text.ceil_char_boundary(at + LONGEST_TYPE)].lines().next()?;
        Some(at + 1..at + line.find(").")? + 2)
    });
    let tags = places(">`").filter_map(|end| Some(type_arguments_start(text.as_bytes(), end)?..end + 1));
    let mut bytes = Cow::Borrowed(text.as_bytes());
    for hidden in imports.chain(tags).chain(places("export type *").map(|at| at + 7..at + 11)) {
        bytes.to_mut()[hidden].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
    bytes
}

/// The `<` after a name that the `>` at `end` closes, unless what lies between is markup.
fn type_arguments_start(bytes: &[u8], end: usize) -> Option<usize> {
    let mut depth = 0;
    let inside = (end.saturating_sub(LONGEST_TYPE).max(1)..=end).rev();
    let start = inside.take_while(|&at| !b"`$/=".contains(&bytes[at])).find(|&at| {
        depth += i32::from(bytes[at] == b'>') - i32::from(bytes[at] == b'<');
        depth == 0
    })?;
    is_word_byte(bytes[start - 1]).then_some(start)
}

/// Also what `export ... from` passes on.
fn imports(statement: &str) -> Vec<Import> {
    let mut parts = statement.split(['"', '\'']);
    let (Some(clause), Some(module)) = (parts.next(), parts.next()) else { return Vec::new() };
    let clause = clause.trim_start_matches("import").trim_start_matches("export").trim().trim_start_matches("type ");
    let Some(clause) = clause.strip_suffix("from").or_else(|| clause.strip_suffix("= require(")) else {
        return clause.is_empty().then(|| Import::all(module)).into_iter().collect();
    };
    let (whole, named) = clause.split_once('{').unwrap_or((clause, ""));
    let whole = whole.split(',').filter_map(|part| match part.split_whitespace().collect::<Vec<_>>()[..] {
        ["*"] => Some(Import::all(module)),
        ["*", "as", local] => Some(Import::whole(module, local)),
        [local] => Import::item(module, &format!("default as {local}")),
        _ => None,
    });
    let named =
        named.split([',', '}']).filter_map(|item| Import::item(module, item.trim().trim_start_matches("type ")));
    whole.chain(named).collect()
}
