//! Templates, as the code that they stand for.

use std::ops::Range;

use crate::syntax::Language;

pub(crate) struct Translation {
    pub code: String,
    pub language: &'static Language,
    /// A key that is missing reads as nothing, and a member may be a method: Django, Jinja and Go.
    pub is_loose: bool,
}

impl Translation {
    /// `None` if the file is no template.
    pub fn of(_path: &str, _text: &str) -> Option<Self> {
        None
    }

    /// Where a word of the template is in the code. `None` if it is markup or a comment.
    pub fn place(&self, _word: &Range<usize>) -> Option<Range<usize>> {
        None
    }
}
