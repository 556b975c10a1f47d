//! Whether a column that takes another's place and type in a declaration is the same one, renamed.

use super::{Column, ENUM, ENUM_VALUE};
use crate::names::{fold, other_numbers, words};
use crate::text::listed;

/// Types, defaults and words that unrelated columns share all the time.
const COMMON_TYPES: &str = "string text tinytext mediumtext longtext varchar nvarchar char character int tinyint \
    smallint bigint float double real decimal numeric boolean date time datetime datetime2 timestamp timestamptz json \
    jsonb uuid integer biginteger smallinteger positiveinteger foreign";
const COMMON_DEFAULTS: &str = "null true false 0 1 now currenttimestamp";
const FILLER_WORDS: &str = "id ids at on by is has of to in for the get set";
/// A shorter name turns up in others by chance, as `age` does in `image`.
const SHORTEST_STEM: usize = 4;
/// No database allows a longer name, and it bounds the cost of comparing two.
const LONGEST_NAME: usize = 128;

/// What speaks for a rename, besides the type and the place.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Evidence {
    Names,
    /// Gives way to a migration that drops the column.
    Looks,
}

/// `is_alone` if nothing else went or came at that place.
pub(super) fn evidence(old: &Column, new: &Column, is_alone: bool) -> Option<Evidence> {
    let fields = old.field.as_ref().zip(new.field.as_ref());
    if are_related(&old.name, &new.name) || fields.is_some_and(|(old, new)| are_related(old, new)) {
        return Some(Evidence::Names);
    }
    let leads_alike = old.target.is_some() && old.target == new.target;
    let is_alike = match old.kind.as_deref() {
        // The values of an enum all have one type, and relations have none.
        Some(ENUM_VALUE) => false,
        None => leads_alike,
        // An inline enum is named after its column.
        Some(kind) => leads_alike || kind == ENUM || old.target.is_none() || new.target.is_none(),
    };
    (is_alike && (is_alone || leads_alike || share_something_rare(old, new))).then_some(Evidence::Looks)
}

fn share_something_rare(old: &Column, new: &Column) -> bool {
    let base_type = old.kind.as_deref().and_then(|kind| kind.split(['(', ' ']).next());
    let default = old.default.as_deref().map(fold);
    let is_rare_default = default.is_some_and(|default| !default.is_empty() && !listed(COMMON_DEFAULTS, &default));
    base_type.is_some_and(|kind| !listed(COMMON_TYPES, kind))
        || old.is_unique && new.is_unique
        || is_rare_default && old.default == new.default
}

/// Whether two names share a word that means something, or one respells the other.
pub(crate) fn are_related(one: &str, other: &str) -> bool {
    if one.len().max(other.len()) > LONGEST_NAME {
        return false;
    }
    let others = words(other);
    let is_shared = |word: &String| others.contains(word) || other_numbers(word).iter().any(|w| others.contains(w));
    let shares_a_word = words(one).iter().filter(|word| !listed(FILLER_WORDS, word)).any(is_shared);
    let mut names = [fold(one), fold(other)];
    names.sort_by_key(String::len);
    let [short, long] = &names;
    let is_stem = short.len() >= SHORTEST_STEM && (long.starts_with(short) || long.ends_with(short));
    // About one slip in five letters is a respelling.
    shares_a_word || is_stem || distance(short.as_bytes(), long.as_bytes()) * 5 <= long.len()
}

/// Insertions, deletions, replacements and swaps of neighbours.
fn distance(one: &[u8], other: &[u8]) -> usize {
    let mut rows: Vec<Vec<usize>> = vec![(0..=other.len()).collect()];
    for (i, left) in one.iter().enumerate() {
        let mut row = vec![i + 1];
        for (j, right) in other.iter().enumerate() {
            let cost = (rows[i][j] + usize::from(left != right)).min(rows[i][j + 1] + 1).min(row[j] + 1);
            let is_swap = i > 0 && j > 0 && one[i - 1] == *right && other[j - 1] == *left;
            row.push(if is_swap { cost.min(rows[i - 1][j - 1] + 1) } else { cost });
        }
        rows.push(row);
    }
    rows[one.len()][other.len()]
}
