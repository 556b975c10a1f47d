//! Templates, as the code that they stand for.

mod actions;
mod blade;
mod components;
mod dialect;
mod embedded;
mod expression;
mod filters;
mod host;
mod indented;
mod jinja;
mod markup;
mod razor;
#[cfg(test)]
mod tests;
mod writer;

use std::ops::Range;

use dialect::Dialect;
use writer::{Span, Writer};

use crate::syntax::Language;

pub(crate) struct Translation {
    pub code: String,
    pub language: &'static Language,
    /// A key that is missing reads as nothing, and a member may be a method: Django, Jinja and Go.
    pub is_loose: bool,
    /// In the order of the template.
    spans: Vec<Span>,
}

impl Translation {
    /// `None` if the file is no template.
    pub fn of(path: &str, text: &str) -> Option<Self> {
        let dialect = Dialect::of(path, text)?;
        let mut writer = Writer::new(text, dialect.host);
        (dialect.translate)(&mut writer);
        let language = Language::with_extension(writer.extension)?;
        let (code, spans) = writer.finish();
        Some(Self { code, language, is_loose: dialect.is_loose, spans })
    }

    /// Where a word of the template is in the code. `None` if it is markup or a comment.
    pub fn place(&self, word: &Range<usize>) -> Option<Range<usize>> {
        let span = &self.spans[self.spans.partition_point(|span| span.template.start <= word.start).checked_sub(1)?];
        let start = span.code + word.start - span.template.start;
        (word.end <= span.template.end).then(|| start..start + word.len())
    }
}
