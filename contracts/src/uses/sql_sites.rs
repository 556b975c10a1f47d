//! SQL files, and the strings of other languages.

use std::ops::Range;

use super::site::{Site, Text};
use crate::sql::{Likeness, Masked, Query};
use crate::text::identifiers;

pub(super) fn script_sites(text: &str, hits: &[Range<usize>]) -> Vec<Site> {
    let query = Query::new(text);
    hits.iter().map(|hit| Site::Text(Text::new(query.reference(hit.start, hit.len()), Likeness::Statement))).collect()
}

/// The sites of hits that lie in one string.
pub(super) fn string_sites(string: &Masked, hits: &[Range<usize>]) -> Vec<Site> {
    let (text, likeness) = (string.text(), string.likeness());
    let query = Query::new(text);
    let words: Vec<_> = identifiers(text).take(4).collect();
    let is_alone = match words[..] {
        [word] => text.trim().trim_matches(['`', '"']) == word,
        [_, keyword, _] => keyword.eq_ignore_ascii_case("as"),
        _ => false,
    };
    let is_prose = !is_alone && !string.is_expression();
    let site = |hit: &Range<usize>| {
        let offset = hit.start.saturating_sub(string.span.start);
        let is_alone = is_alone && text.get(..offset).is_some_and(|before| identifiers(before).next().is_none());
        Site::Text(Text { is_alone, is_prose, ..Text::new(query.reference(offset, hit.len()), likeness) })
    };
    hits.iter().map(site).collect()
}
