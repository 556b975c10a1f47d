//! The search for changed names, which decides whether anything needs to be parsed.

use std::collections::BTreeMap;
use std::ops::Range;

use aho_corasick::{AhoCorasick, Input};
use datum_core::{Change, ContractKind};

use super::frameworks::FINDER_VERBS;
use super::{packages, routes};
use crate::api::routes::is_route;
use crate::names::{unqualified, words};
use crate::text::is_word_byte;

/// What comes before a member's name in the name of a method made for it.
const ACCESSOR_PREFIXES: [&str; 8] = ["get", "set", "add", "addAll", "putAll", "has", "clear", "where"];
/// The same in snake case, around the name.
const SNAKE_ACCESSORS: [(&str, &str); 3] = [("find_by_", ""), ("", "_changed"), ("", "_was")];

const LONGEST_NAME: usize = 200;

#[derive(Debug)]
pub(super) struct Search {
    /// `None` if the names are too many to search for.
    names: Option<AhoCorasick>,
    /// For each pattern of `names`, the changes that it spells.
    spelled: Vec<Vec<Spelling>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Spelling {
    pub change: usize,
    /// The pattern is a name made from the member's, as a getter's is.
    pub is_accessor: bool,
}

pub(super) struct Hit<'a> {
    pub range: Range<usize>,
    pub spellings: &'a [Spelling],
    /// It is one step of a name such as `author__name` or `findByAuthorName`.
    pub is_step: bool,
}

impl Search {
    pub fn new(changes: &[Change]) -> Self {
        let mut patterns: BTreeMap<String, Vec<Spelling>> = BTreeMap::new();
        for (at, change) in changes.iter().enumerate() {
            let plain = spellings(change).into_iter().map(|text| (text, false));
            for (text, is_accessor) in
                plain.chain(accessors(change).into_iter().map(|text| (text, true))).filter(|(text, _)| !text.is_empty())
            {
                let known = patterns.entry(text.to_ascii_lowercase()).or_default();
                known.extend(
                    known.last().is_none_or(|last| last.change != at).then_some(Spelling { change: at, is_accessor }),
                );
            }
        }
        let names = AhoCorasick::builder().ascii_case_insensitive(true).build(patterns.keys()).ok();
        Self { names, spelled: patterns.into_values().collect() }
    }

    /// The whole words among the matches, in the order of their ends.
    pub fn hits<'a>(&'a self, text: &'a str, within: Range<usize>) -> impl Iterator<Item = Hit<'a>> {
        let matches =
            self.names.iter().flat_map(move |names| names.find_overlapping_iter(Input::new(text).span(within.clone())));
        matches.filter_map(move |found| {
            let (before, after) = (&text[..found.start()], &text[found.end()..]);
            // `\nemail` in a string starts a word, and so does the first one after a BOM.
            let is_after_break = ["\\n", "\\t", "\u{feff}"].iter().any(|mark| before.ends_with(mark));
            let is_led = before.bytes().next_back().is_some_and(is_word_byte) && !is_after_break;
            let is_followed = after.bytes().next().is_some_and(is_word_byte);
            let steps_in = before.strip_suffix("__").is_some_and(|rest| rest.ends_with(char::is_alphanumeric));
            let steps_on = after.strip_prefix("__").is_some_and(|rest| rest.starts_with(char::is_alphanumeric));
            let hit =
                Hit { range: found.range(), spellings: &self.spelled[found.pattern()], is_step: is_led || is_followed };
            let lead = || {
                &before[before.len()
                    - before.bytes().rev().take(LONGEST_NAME).take_while(u8::is_ascii_alphanumeric).count()..]
            };
            let is_property = || {
                text[found.range()].starts_with(char::is_uppercase)
                    && !after.starts_with(char::is_lowercase)
                    && is_finder(lead())
            };
            ((!is_led || steps_in) && (!is_followed || steps_on) || is_led && is_property()).then_some(hit)
        })
    }
}

/// `findByEmail` or `existsAllByName`.
pub(super) fn is_finder(name: &str) -> bool {
    FINDER_VERBS.iter().any(|verb| name.starts_with(verb)) && name.contains("By")
}

/// `getEmail` or `SetEmail`.
pub(super) fn is_accessor(name: &str) -> bool {
    let is_led_by = |prefix: &&str| {
        name.split_at_checked(prefix.len())
            .is_some_and(|(start, rest)| start.eq_ignore_ascii_case(prefix) && rest.starts_with(char::is_uppercase))
    };
    ACCESSOR_PREFIXES.iter().any(is_led_by)
}

/// The texts to search for, whatever their letter case.
fn spellings(change: &Change) -> Vec<String> {
    match change.contract.kind {
        ContractKind::Decision => Vec::new(),
        ContractKind::Dep => packages::spellings(change),
        ContractKind::Api if is_route(&change.contract) => routes::spellings(change),
        ContractKind::Db | ContractKind::Api => {
            let names = change.subject().spellings().map(unqualified);
            names.flat_map(|name| [name.to_owned(), words(name).concat(), words(name).join("_")]).collect()
        }
    }
}

fn accessors(change: &Change) -> Vec<String> {
    let Some(member) = change.member.as_ref().filter(|_| change.retires_a_name() && !is_route(&change.contract)) else {
        return Vec::new();
    };
    let words = words(member.aliases.first().unwrap_or(&member.name));
    // Go's name for a value of a protobuf enum.
    if !member.name.contains(char::is_lowercase) {
        return vec![format!("{}_{}", unqualified(&change.owner.name), member.name)];
    }
    // Only protobuf makes methods for a list's elements.
    let is_message = change.sources.iter().any(|source| source.ends_with(".proto"));
    let prefixes = ACCESSOR_PREFIXES
        .iter()
        .filter(|prefix| is_message || !prefix.starts_with(['a', 'p']))
        .map(|prefix| (*prefix, ""));
    let lists = [("get", "List"), ("get", "Count"), ("get", "Map")].into_iter().filter(|_| is_message);
    let camel = prefixes.chain(lists).map(|(before, after)| format!("{before}{}{after}", words.concat()));
    camel.chain(SNAKE_ACCESSORS.iter().map(|(before, after)| format!("{before}{}{after}", words.join("_")))).collect()
}
