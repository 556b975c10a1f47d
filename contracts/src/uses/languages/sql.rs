//! SQL files, and the strings of other languages.

use std::ops::Range;

use crate::sql::{Likeness, Masked, Query};
use crate::text::identifiers;
use crate::uses::site::{Site, Text, Trail};

pub(super) fn sites(text: &str, hits: &[Range<usize>]) -> Vec<Site> {
    let query = Query::new(text);
    let site = |hit: &Range<usize>| {
        let reference = query.reference(hit.start, hit.len());
        Site::Text(Text { reference, likeness: Likeness::Statement, is_alone: false, trails: Vec::new() })
    };
    hits.iter().map(site).collect()
}

/// The sites of hits that lie in one string.
pub(super) fn string_sites(string: &Masked, hits: &[Range<usize>], trails: &[Trail]) -> Vec<Site> {
    let (text, likeness) = (string.text(), string.likeness());
    let query = Query::new(text);
    let words: Vec<_> = identifiers(text).take(4).collect();
    let is_alone = match words[..] {
        [word] => text.trim() == word,
        [_, keyword, _] => keyword.eq_ignore_ascii_case("as"),
        _ => false,
    };
    let site = |hit: &Range<usize>| {
        let offset = hit.start - string.span.start;
        let is_alone = is_alone && text.get(..offset).is_some_and(|before| before.trim().is_empty());
        Site::Text(Text { reference: query.reference(offset, hit.len()), likeness, is_alone, trails: trails.to_vec() })
    };
    hits.iter().map(site).collect()
}
