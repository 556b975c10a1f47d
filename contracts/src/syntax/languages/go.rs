//! Go.

use super::Form::*;
use super::{Import, Language, USUAL};

pub(super) const GO: Language = Language {
    name: "go",
    extensions: "go",
    grammar: || tree_sitter_go::LANGUAGE.into(),
    nodes: &[
        (Name, "identifier field_identifier type_identifier package_identifier"),
        (Null, "nil"),
        (Text, "interpreted_string_literal raw_string_literal"),
        (Comment, "comment"),
        (Member, "selector_expression qualified_type: package=Object"),
        (Index, "index_expression"),
        (Call, "call_expression"),
        (New, "composite_literal"),
        (Arguments, "argument_list type_arguments"),
        (Map, "literal_value"),
        (List, "expression_list"),
        (Pair, "keyed_element"),
        (Spread, "variadic_argument"),
        (Let, "short_var_declaration var_spec const_spec"),
        (Assign, "assignment_statement"),
        (Parameters, "parameter_list"),
        (Parameter, "parameter_declaration variadic_parameter_declaration"),
        (Function, "function_declaration method_declaration func_literal method_elem function_type"),
        (Alias, "type_spec type_alias"),
        (Shape, "field_declaration_list interface_type"),
        (Field, "field_declaration"),
        (Group, "type_declaration var_declaration var_spec_list const_declaration statement_list"),
        (Block, "block if_statement for_statement expression_switch_statement expression_case type_case"),
        (Loop, "range_clause"),
        (Cast, "type_assertion_expression type_conversion_expression: operand=Value"),
        (Choice, "slice_expression: start=Condition end=Condition"),
        (Binary, "binary_expression"),
        (Return, "return_statement"),
        (Generic, "generic_type: type=Name"),
        (Collection, "slice_type array_type implicit_length_array_type map_type channel_type"),
        (Directive, "import_declaration"),
    ],
    thin: "expression_statement parenthesized_expression unary_expression expression_list literal_element \
        pointer_type parenthesized_type struct_type type_elem",
    quotes: &["`", "\"", "'"],
    imports,
    shares_folder: true,
    has_accessors: true,
    capitalises_fields: true,
    module_separator: "/",
    module_manifest: Some("go.mod"),
    ..USUAL
};

fn imports(statement: &str) -> Vec<Import> {
    let parts: Vec<_> = statement.trim_start_matches("import").split(['"', '`']).collect();
    let import = |[lead, module]: &[&str; 2]| {
        let is_version =
            |part: &&str| part.strip_prefix('v').is_some_and(|rest| rest.parse::<u8>().is_ok_and(|major| major > 1));
        let last = module.rsplit('/').find(|part| !is_version(part)).unwrap_or(module);
        match lead.trim_matches(|c: char| c.is_whitespace() || c == '(' || c == ';') {
            "." | "_" => Import::all(module),
            "" => Import::whole(module, last.split('.').next().unwrap_or(last).trim_start_matches("go-")),
            alias => Import::whole(module, alias),
        }
    };
    parts.as_chunks().0.iter().map(import).collect()
}
