//! A JSON settings file that can be edited without disturbing the rest of it.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstNode, CstObject, CstObjectProp, CstRootNode};
use jsonc_parser::errors::ParseError;
use serde_json::Value;

use super::plan::{BrokenFile, read_exactly};

const STRICT_JSON: ParseOptions = ParseOptions {
    allow_comments: false,
    allow_trailing_commas: false,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};
const EDITABLE_JSON: ParseOptions = ParseOptions { allow_comments: true, allow_trailing_commas: true, ..STRICT_JSON };

pub(super) struct Document {
    pub path: PathBuf,
    /// What was on disk, if anything.
    pub original: Option<String>,
    pub settings: CstObject,
    root: CstRootNode,
}

impl Document {
    /// A missing or blank file has no settings yet.
    pub fn open(path: &Path) -> Result<Self, BrokenFile> {
        let original = read_exactly(path)?;
        let text = original.as_deref().unwrap_or_default();
        let root = CstRootNode::parse(text, &EDITABLE_JSON).map_err(|error| unparsable(path, &error))?;
        let Some(settings) = root.object_value_or_create() else {
            return Err(BrokenFile::new(path, root.value().as_ref().map(line_of), "expected an object of settings"));
        };
        Ok(Self { path: path.to_owned(), original, settings, root })
    }

    /// Fails on the comments and trailing commas that [`Document::open`] lets through.
    pub fn require_strict_json(&self) -> Result<(), BrokenFile> {
        let text = self.original.as_deref().unwrap_or_default();
        CstRootNode::parse(text, &STRICT_JSON).map(drop).map_err(|error| unparsable(&self.path, &error))
    }

    pub fn text(&self) -> String {
        self.root.to_string()
    }

    /// Whether it holds neither a setting nor a comment.
    pub fn is_empty(&self) -> bool {
        self.text().chars().all(|c| c.is_whitespace() || matches!(c, '{' | '}' | '\u{feff}'))
    }

    /// The setting at a path of keys, such as `["env", "PATH"]`.
    pub fn find(&self, keys: &[&str]) -> Option<CstObjectProp> {
        let (last, parents) = keys.split_last()?;
        let parent = parents.iter().try_fold(self.settings.clone(), |it, key| property(&it, key)?.object_value())?;
        property(&parent, last)
    }

    pub fn fault(&self, at: &CstObjectProp, cause: impl Display) -> BrokenFile {
        BrokenFile::new(&self.path, Some(line_of(&at.clone().into())), cause)
    }
}

/// Of two properties with one name, agents read the last.
pub(super) fn property(object: &CstObject, name: &str) -> Option<CstObjectProp> {
    object.properties().into_iter().rfind(|it| it.decoded_name().as_deref() == Some(name))
}

pub(super) fn value_of(property: &CstObjectProp) -> Value {
    property.to_serde_value().unwrap_or_default()
}

fn unparsable(path: &Path, error: &ParseError) -> BrokenFile {
    BrokenFile::new(path, Some(error.line_display()), error.kind())
}

fn line_of(node: &CstNode) -> usize {
    let lineage = [node.clone()].into_iter().chain(node.ancestors().map(CstNode::from));
    let breaks_before =
        |it: CstNode| it.previous_siblings().map(|s| s.to_string().matches('\n').count()).sum::<usize>();
    1 + lineage.map(breaks_before).sum::<usize>()
}
