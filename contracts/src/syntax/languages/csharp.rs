//! C#.

use super::Form::*;
use super::{Import, Language, USUAL};

pub(super) const CSHARP: Language = Language {
    name: "c#",
    extensions: "cs",
    grammar: || tree_sitter_c_sharp::LANGUAGE.into(),
    nodes: &[
        (Name, "identifier implicit_parameter"),
        (Null, "null_literal"),
        (Text, "string_literal verbatim_string_literal raw_string_literal interpolated_string_expression"),
        (Hole, "interpolation"),
        (Comment, "comment"),
        (Member, "member_access_expression: expression=Object"),
        (Member, "qualified_name: qualifier=Object"),
        (Index, "element_access_expression: expression=Object"),
        (Call, "invocation_expression"),
        (New, "object_creation_expression: initializer=Body"),
        (New, "implicit_object_creation_expression: @argument_list=Arguments @initializer_expression=Body"),
        (Arguments, "argument_list attribute_argument_list type_argument_list"),
        (Map, "initializer_expression"),
        (List, "collection_expression tuple_expression"),
        (Pair, "argument attribute_argument with_initializer: 0=Name $=Value"),
        (Let, "variable_declarator declaration_expression declaration_pattern let_clause: name=Name $=Value"),
        (Assign, "assignment_expression"),
        (Parameters, "parameter_list"),
        (Parameter, "parameter catch_declaration"),
        (Function, "method_declaration constructor_declaration local_function_statement lambda_expression"),
        (Class, "class_declaration struct_declaration interface_declaration: @base_list=Bases"),
        (Class, "record_declaration class_declaration: @base_list=Bases @parameter_list=Parameters"),
        (Enum, "enum_declaration"),
        (Shape, "declaration_list enum_member_declaration_list"),
        (Field, "property_declaration enum_member_declaration"),
        (Group, "field_declaration local_declaration_statement variable_declaration attribute_list base_list"),
        (Group, "global_statement"),
        (Block, "block for_statement using_statement catch_clause switch_section query_expression"),
        (Loop, "foreach_statement"),
        (Loop, "from_clause join_clause: name=Name 1=Value"),
        (Cast, "cast_expression as_expression: left=Value right=Type"),
        (Choice, "conditional_expression"),
        (Binary, "binary_expression"),
        (Return, "return_statement select_clause"),
        (Generic, "generic_name: 0=Name $=TypeArguments"),
        (Collection, "array_type: rank=Condition"),
        (Decorator, "attribute: @attribute_argument_list=Arguments"),
        (Directive, "using_directive"),
    ],
    thin: "expression_statement parenthesized_expression await_expression postfix_unary_expression argument \
        attribute_argument bracketed_argument_list nullable_type arrow_expression_clause \
        typeof_expression collection_element expression_element",
    // The grammar hangs the rest of a chain under `?.`.
    prepare: |text| text.replace("?.", " .").into_bytes().into(),
    quotes: &["\"\"\"", "@\"", "\"", "'"],
    import_words: &["using", "global using"],
    imports,
    has_implicit_self: true,
    shares_folder: true,
    capitalises_fields: true,
    autoloads: true,
    ..USUAL
};

fn imports(statement: &str) -> Vec<Import> {
    match statement.trim_start_matches("global ").split_whitespace().collect::<Vec<_>>()[..] {
        [_, module] | [_, "static", module] if !module.starts_with('(') => vec![Import::all(module)],
        [_, local, "=", path] => Import::tree("", &format!("{path} as {local}"), "."),
        _ => Vec::new(),
    }
}
