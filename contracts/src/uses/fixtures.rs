//! Test data that a framework loads straight into tables: Rails' YAML, and Django's JSON and YAML.

use super::nouns::{Entity, Nouns};
use super::spot::Spot;
use crate::text::{extension, identifiers, line_start, listed};

/// How far before a field its record's model is looked for.
const LONGEST_RECORD: usize = 8 * 1024;

/// The table of the record in which the spot is a key, if the file is a fixture.
pub(super) fn table<'n>(spot: &Spot, tables: &'n Nouns) -> Option<&'n Entity> {
    let (_, name) = spot.path.rsplit_once("fixtures/").filter(|_| listed("yml yaml json", extension(spot.path)))?;
    let (before, after) = (&spot.text[..spot.range.start], &spot.text[spot.range.end..]);
    let record = &before[before.ceil_char_boundary(before.len().saturating_sub(LONGEST_RECORD))..];
    let lead = &record[line_start(record, record.len())..];
    if !after.trim_start_matches('"').starts_with(':') || identifiers(lead).next().is_some() || lead.contains('#') {
        return None;
    }
    let is_model_key = |at: &usize| record[at + "model".len()..].trim_start_matches('"').starts_with(':');
    match record.rmatch_indices("model").map(|(at, _)| at).find(is_model_key).filter(|_| record.contains("fields")) {
        Some(at) => {
            let words: Vec<_> = identifiers(record[at..].lines().next()?).skip(1).collect();
            tables.noun(&words.concat()).or_else(|| tables.noun(words.last()?))
        }
        // Deeper keys belong to a column's own value.
        None => tables.noun(name.rsplit_once('.')?.0).filter(|_| lead.len() == 2 && extension(spot.path) != "json"),
    }
}
