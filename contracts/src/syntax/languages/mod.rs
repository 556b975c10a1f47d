//! What is particular to each language. A language is one file here and one entry of [`LANGUAGES`].

mod csharp;
mod go;
mod java;
mod php;
mod python;
mod ruby;
mod rust;
mod typescript;

use std::borrow::Cow;
use std::sync::OnceLock;

use super::grammar::Grammar;
use super::imports::Import;
use super::vocabulary::Form;
use crate::text::{extension, listed};

const LANGUAGES: &[&Language] = &[
    &typescript::TYPESCRIPT,
    &typescript::TSX,
    &python::PYTHON,
    &go::GO,
    &rust::RUST,
    &ruby::RUBY,
    &php::PHP,
    &java::JAVA,
    &csharp::CSHARP,
];

static GRAMMARS: [OnceLock<Grammar>; LANGUAGES.len()] = [const { OnceLock::new() }; LANGUAGES.len()];

pub(crate) struct Language {
    /// Languages of one name can import each other's files.
    pub name: &'static str,
    pub extensions: &'static str,
    pub(super) grammar: fn() -> tree_sitter::Language,
    /// Each row is kinds of node, then a colon and the children that do not play their field's usual role.
    pub(super) nodes: &'static [(Form, &'static str)],
    /// Kinds of node that only wrap their child, when they have just one.
    pub(super) thin: &'static str,
    /// Rewrites what the grammar would not look into, keeping every offset.
    pub(super) prepare: fn(&str) -> Cow<[u8]>,
    pub(super) comments: &'static [&'static str],
    /// Longest first.
    pub(super) quotes: &'static [&'static str],
    /// A backtick opens a string with `${}` in it.
    pub(super) has_templates: bool,
    /// A double quote opens a string that may span lines.
    pub(super) has_long_strings: bool,
    pub(super) concatenation: &'static str,
    pub(super) import_words: &'static [&'static str],
    pub(super) imports: fn(statement: &str) -> Vec<Import>,
    pub module_separator: &'static str,
    /// Modules are folders, named from the root of the project that has this file.
    pub module_manifest: Option<&'static str>,
    /// The first part of a module's name need not be that of its folder.
    pub renames_root: bool,
    /// A class is in the file of its name, and can be used without an import of its own.
    pub autoloads: bool,
    pub scoping: Scoping,
    /// Names that stand for the object or the class of a method.
    pub selves: &'static str,
    /// A bare name can be a member of the class around it.
    pub has_implicit_self: bool,
    /// The files of a folder see each other's names without an import.
    pub shares_folder: bool,
    /// A method can be called without brackets, so that it looks like a field.
    pub has_bare_calls: bool,
    /// Fields are read and written through `getName` and `setName`, or their like.
    pub has_accessors: bool,
    /// The name of a public field starts with a capital, whatever the contract calls it.
    pub capitalises_fields: bool,
    /// A block's value is its last expression.
    pub returns_last: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scoping {
    /// A variable is declared, and lives in its block.
    Declared,
    /// An assignment makes a variable, which lives in its function.
    Assigned,
}

/// What most languages share.
const USUAL: Language = Language {
    name: "",
    extensions: "",
    grammar: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
    nodes: &[],
    thin: "",
    prepare: |text| Cow::Borrowed(text.as_bytes()),
    comments: &["//", "/*"],
    quotes: &["\"\"\"", "\"", "'"],
    has_templates: false,
    has_long_strings: false,
    concatenation: "+",
    import_words: &["import"],
    imports: |_| Vec::new(),
    module_separator: ".",
    module_manifest: None,
    renames_root: false,
    autoloads: false,
    scoping: Scoping::Declared,
    selves: "",
    has_implicit_self: false,
    shares_folder: false,
    has_bare_calls: false,
    has_accessors: false,
    capitalises_fields: false,
    returns_last: false,
};

impl Language {
    pub fn of(path: &str) -> Option<&'static Self> {
        Self::with_extension(extension(path))
    }

    pub fn with_extension(extension: &str) -> Option<&'static Self> {
        LANGUAGES.iter().copied().find(|language| listed(language.extensions, extension))
    }

    pub fn line_comment(&self) -> &'static str {
        self.comments[0]
    }

    pub(super) fn compiled(&self) -> &'static Grammar {
        let at = LANGUAGES.iter().position(|language| language.extensions == self.extensions).unwrap_or_default();
        GRAMMARS[at].get_or_init(|| Grammar::of(self))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_table_names_only_what_its_grammar_has() {
        for language in super::LANGUAGES {
            assert!(language.compiled().parser.node_kind_count() > 0, "{}", language.name);
        }
    }
}
