//! Ruby.

use super::Form::*;
use super::{Import, Language, Scoping, USUAL};

pub(super) const RUBY: Language = Language {
    name: "ruby",
    extensions: "rb rake jbuilder builder ru",
    grammar: || tree_sitter_ruby::LANGUAGE.into(),
    nodes: &[
        (Name, "identifier constant instance_variable class_variable global_variable"),
        (This, "self"),
        (Null, "nil"),
        (Text, "string simple_symbol hash_key_symbol delimited_symbol bare_symbol bare_string heredoc_body"),
        (Hole, "interpolation"),
        (Comment, "comment"),
        (Markup, "regex"),
        (Member, "scope_resolution"),
        (Index, "element_reference: block=Block 1=Name"),
        (Call, "call: receiver=Object"),
        (Arguments, "argument_list"),
        (Map, "hash"),
        (List, "array string_array symbol_array left_assignment_list right_assignment_list destructured_parameter"),
        (Pair, "pair"),
        (Spread, "splat_argument hash_splat_argument block_argument"),
        (Assign, "assignment operator_assignment"),
        (Parameters, "method_parameters block_parameters lambda_parameters"),
        (Parameter, "optional_parameter keyword_parameter splat_parameter hash_splat_parameter block_parameter"),
        (Function, "method singleton_method block do_block lambda: object=None"),
        (Class, "class module"),
        (Group, "superclass"),
        (Block, "body_statement block_body"),
        (Loop, "for"),
        (Choice, "conditional"),
        (Binary, "binary chained_string"),
        (Return, "return"),
    ],
    thin: "parenthesized_statements in",
    comments: &["#"],
    quotes: &["\"", "'"],
    import_words: &["require"],
    imports: |statement| statement.split(['"', '\'']).nth(1).map(Import::all).into_iter().collect(),
    scoping: Scoping::Assigned,
    has_implicit_self: true,
    has_bare_calls: true,
    returns_last: true,
    ..USUAL
};
