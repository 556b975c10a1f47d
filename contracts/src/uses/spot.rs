//! One hit, with all that a judge may ask about it.

use std::ops::Range;

use datum_core::{Change, Surface};

use super::Sources;
use crate::syntax::{File, Node};

pub(super) struct Spot<'a> {
    pub path: &'a str,
    /// The file's text, or a template's code.
    pub text: &'a str,
    /// `None` if there is no grammar for it.
    pub file: Option<&'a File<'a>>,
    pub range: Range<usize>,
    /// That of the checkout being written to, with or without the changes.
    pub surface: &'a Surface,
    pub changes: &'a [Change],
    pub sources: &'a dyn Sources,
}

/// Whether a spot refers to the subject of a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Refers {
    No,
    Perhaps,
    Yes,
}

impl<'a> Spot<'a> {
    pub fn word(&self) -> &'a str {
        &self.text[self.range.clone()]
    }

    /// The smallest node around the hit. Asking costs a parse.
    pub fn node(&self) -> Option<Node<'a>> {
        self.file?.node_at(&self.range)
    }
}
