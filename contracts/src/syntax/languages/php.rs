//! PHP.

use super::Form::*;
use super::{Import, Language, Scoping, USUAL};

pub(super) const PHP: Language = Language {
    name: "php",
    extensions: "php",
    grammar: || tree_sitter_php::LANGUAGE_PHP_ONLY.into(),
    nodes: &[
        (Name, "name variable_name namespace_name relative_scope"),
        (Null, "null"),
        (Text, "string encapsed_string heredoc nowdoc"),
        (Comment, "comment"),
        (Member, "member_access_expression nullsafe_member_access_expression scoped_property_access_expression"),
        (Member, "class_constant_access_expression qualified_name: $=Name 0=Object"),
        (Index, "subscript_expression: 0=Object $=Name"),
        (Call, "function_call_expression member_call_expression nullsafe_member_call_expression"),
        (Call, "scoped_call_expression"),
        (New, "object_creation_expression: @arguments=Arguments 0=Type"),
        (Arguments, "arguments"),
        (List, "array_creation_expression list_literal"),
        (Pair, "array_element_initializer argument pair: 0=Name $=Value"),
        (Spread, "variadic_unpacking"),
        (Assign, "assignment_expression augmented_assignment_expression reference_assignment_expression"),
        (Parameters, "formal_parameters"),
        (Parameter, "simple_parameter property_promotion_parameter variadic_parameter"),
        (Function, "function_definition method_declaration anonymous_function arrow_function"),
        (Class, "class_declaration anonymous_class interface_declaration trait_declaration: @base_clause=Bases"),
        (Enum, "enum_declaration"),
        (Shape, "declaration_list enum_declaration_list"),
        (Field, "property_element enum_case const_element: 0=Name 1=Value"),
        (Group, "property_declaration const_declaration base_clause attribute_list attribute_group"),
        (Block, "compound_statement colon_block"),
        (Loop, "foreach_statement: 0=Value 1=Name"),
        (Choice, "conditional_expression"),
        (Binary, "binary_expression"),
        (Return, "return_statement"),
        (Union, "union_type intersection_type"),
        (Decorator, "attribute: 0=Name parameters=Arguments"),
        (Directive, "namespace_use_declaration"),
    ],
    thin: "expression_statement parenthesized_expression argument array_element_initializer named_type optional_type \
        qualified_name by_ref",
    comments: &["//", "/*", "#"],
    quotes: &["\"", "'"],
    has_long_strings: true,
    concatenation: ".",
    import_words: &["use"],
    imports,
    scoping: Scoping::Assigned,
    selves: "$this self static",
    shares_folder: true,
    has_accessors: true,
    module_separator: "\\",
    renames_root: true,
    autoloads: true,
    ..USUAL
};

fn imports(statement: &str) -> Vec<Import> {
    let tree = statement.trim_start_matches("use").trim().trim_start_matches("function ").trim_start_matches("const ");
    if tree.starts_with('(') { Vec::new() } else { Import::tree("", tree, "\\") }
}
