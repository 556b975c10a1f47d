//! Python.

use super::Form::*;
use super::{Import, Language, Scoping, USUAL};

pub(super) const PYTHON: Language = Language {
    name: "python",
    extensions: "py pyi ipynb",
    grammar: || tree_sitter_python::LANGUAGE.into(),
    nodes: &[
        (Name, "identifier"),
        (Null, "none"),
        (Text, "string"),
        (Hole, "interpolation"),
        (Comment, "comment"),
        (Member, "attribute member_type: 0=Object $=Name"),
        (Index, "subscript: value=Object"),
        (Call, "call"),
        (Arguments, "argument_list type_parameter"),
        (Map, "dictionary"),
        (List, "list tuple set expression_list pattern_list tuple_pattern list_pattern"),
        (Pair, "pair keyword_argument"),
        (Spread, "list_splat dictionary_splat list_splat_pattern dictionary_splat_pattern"),
        (Let, "as_pattern: 0=Value alias=Name"),
        (Assign, "assignment augmented_assignment named_expression"),
        (Parameters, "parameters lambda_parameters"),
        (Parameter, "default_parameter typed_parameter typed_default_parameter: 0=Name"),
        (Function, "function_definition lambda"),
        (Class, "class_definition"),
        (Group, "decorated_definition"),
        (Block, "block"),
        (Loop, "for_statement for_in_clause"),
        (Comprehension, "list_comprehension set_comprehension generator_expression dictionary_comprehension"),
        (Choice, "conditional_expression: 1=Condition"),
        (Binary, "binary_operator boolean_operator comparison_operator concatenated_string"),
        (Return, "return_statement yield"),
        (Generic, "generic_type: 0=Name $=TypeArguments"),
        (Union, "union_type"),
        (Decorator, "decorator"),
        (Directive, "import_statement import_from_statement future_import_statement"),
    ],
    thin: "expression_statement parenthesized_expression await type as_pattern_target",
    comments: &["#"],
    quotes: &["\"\"\"", "'''", "\"", "'"],
    import_words: &["import", "from"],
    imports,
    scoping: Scoping::Assigned,
    selves: "self cls",
    ..USUAL
};

fn imports(statement: &str) -> Vec<Import> {
    if let Some((module, items)) = statement.strip_prefix("from ").and_then(|rest| rest.split_once(" import")) {
        return items.split([',', '(', ')']).filter_map(|item| Import::item(module.trim(), item)).collect();
    }
    let modules = statement.strip_prefix("import ").unwrap_or_default().split(',');
    modules
        .filter_map(|item| Import::item("", item))
        .filter_map(|it| Some(Import::whole(&it.name?, &it.local?)))
        .collect()
}
