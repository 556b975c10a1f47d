//! Rust.

use std::borrow::Cow;

use super::Form::*;
use super::{Import, Language, USUAL};
use crate::text::{is_word_byte, listed};

/// Macros whose brackets do not hold expressions.
const OPAQUE_MACROS: &str = "json matches assert_matches cfg table joinable select quote bitflags define_sql_function";

pub(super) const RUST: Language = Language {
    name: "rust",
    extensions: "rs",
    grammar: || tree_sitter_rust::LANGUAGE.into(),
    nodes: &[
        (Name, "identifier field_identifier type_identifier crate super"),
        (Shorthand, "shorthand_field_initializer shorthand_field_identifier"),
        (This, "self"),
        (Text, "string_literal raw_string_literal"),
        (Comment, "line_comment block_comment"),
        (Member, "field_expression scoped_identifier scoped_type_identifier: value=Object path=Object"),
        (Index, "index_expression: 0=Object $=Name"),
        (Call, "call_expression"),
        (New, "struct_expression: name=Type"),
        (Arguments, "arguments type_arguments"),
        (Map, "field_initializer_list struct_pattern"),
        (List, "array_expression tuple_expression tuple_pattern tuple_struct_pattern slice_pattern tuple_type"),
        (Pair, "field_initializer field_pattern: pattern=Value"),
        (Spread, "base_field_initializer"),
        (Let, "let_declaration let_condition const_item static_item match_pattern: @mutable_specifier=None"),
        (Let, "match_pattern: 0=Name"),
        (Assign, "assignment_expression compound_assignment_expr"),
        (Parameters, "parameters closure_parameters"),
        (Parameter, "parameter"),
        (Function, "function_item function_signature_item closure_expression"),
        (Class, "struct_item trait_item"),
        (Enum, "enum_item"),
        (Extension, "impl_item"),
        (Alias, "type_item"),
        (Shape, "field_declaration_list enum_variant_list"),
        (Field, "field_declaration enum_variant"),
        (Block, "block declaration_list match_arm if_expression while_expression"),
        (Loop, "for_expression"),
        (Cast, "type_cast_expression"),
        (Binary, "binary_expression"),
        (Return, "return_expression"),
        (Generic, "generic_type generic_type_with_turbofish generic_function: 0=Name"),
        (Collection, "array_type"),
        (Choice, "reference_expression reference_type: @mutable_specifier=Condition @lifetime=Condition"),
        (Decorator, "attribute: 0=Name"),
        (Directive, "use_declaration extern_crate_declaration"),
    ],
    thin: "expression_statement parenthesized_expression await_expression try_expression unary_expression \
        reference_expression reference_type reference_pattern ref_pattern field_pattern attribute_item",
    prepare: macros_as_calls,
    quotes: &["r#\"", "\"", "'"],
    has_long_strings: true,
    import_words: &["use", "pub use", "pub(crate) use", "pub(super) use", "extern crate"],
    imports,
    selves: "Self",
    returns_last: true,
    module_separator: "::",
    renames_root: true,
    ..USUAL
};

/// The grammar leaves a macro's arguments as tokens, so `name!(..)` is shown to it as a call and `vec![..]` as a list.
fn macros_as_calls(text: &str) -> Cow<'_, [u8]> {
    let mut bytes = text.as_bytes().to_vec();
    for at in memchr::memchr_iter(b'!', text.as_bytes()) {
        let start = at - text[..at].bytes().rev().take_while(|&byte| is_word_byte(byte)).count();
        match (&text[start..at], bytes.get(at + 1)) {
            ("vec", Some(b'[')) => bytes[start..=at].fill(b' '),
            (name, Some(b'(')) if !name.is_empty() && !listed(OPAQUE_MACROS, name) => bytes[at] = b' ',
            _ => {}
        }
    }
    Cow::Owned(bytes)
}

fn imports(statement: &str) -> Vec<Import> {
    let tree = statement.split_once("use ").or_else(|| statement.split_once("crate "));
    tree.map(|(_, tree)| Import::tree("", tree, "::")).unwrap_or_default()
}
