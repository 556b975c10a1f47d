//! Finds the uses in a file, and tells those that a write adds from those it keeps.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use datum_core::{Change, ContractKind, Surface};

use super::examine::{Finding, Subjects};
use super::hits::Search;
use super::nouns::Nouns;
use super::{Sources, Use, Verdict, has_grammar};
use crate::syntax::File;
use crate::text::{identifiers, line_end, line_start};

/// Bounds the time that one file can take. Later hits go unexamined.
const MOST_HITS: usize = 2000;
/// Hits that are spread over more bytes than this, and are at least this many, are shared with a second thread.
const LONGEST_ALONE: usize = 32 * 1024;
const FEWEST_SHARED: usize = 16;
/// How much of its line, on each side, identifies a use.
const CONTEXT_BYTES: usize = 120;
/// Text that can turn the lines after it into a comment or a string, or back.
const SWITCHES: [&str; 5] = ["/*", "*/", "\"\"\"", "<!--", "-->"];

/// Finds the uses of a set of changes. Build it once and ask it often.
#[derive(Debug)]
pub struct Finder {
    subjects: Subjects,
    search: Search,
}

impl Finder {
    /// `surface` is that of the checkout being written to, with or without the changes.
    pub fn new(surface: Arc<Surface>, changes: Vec<Change>) -> Self {
        let [tables, shapes] = [ContractKind::Db, ContractKind::Api].map(|kind| Nouns::new(kind, &surface, &changes));
        Self { search: Search::new(&changes), subjects: Subjects { surface, changes, tables, shapes } }
    }

    pub fn changes(&self) -> &[Change] {
        &self.subjects.changes
    }

    /// Whether `text` holds a changed name as a whole word. If not, it has no uses.
    pub fn mentions(&self, text: &str) -> bool {
        self.search.hits(text, 0..text.len()).next().is_some()
    }

    /// Every place in a file that holds a changed name, the innocent ones included.
    pub fn uses(&self, path: &str, text: &str, sources: &dyn Sources) -> Vec<Use> {
        self.examine(path, text, 0..text.len(), sources).into_iter().map(|finding| finding.found).collect()
    }

    /// The uses that `after` has beyond those of `before`. None of them is innocent.
    pub fn added_uses(&self, path: &str, before: &str, after: &str, sources: &dyn Sources) -> Vec<Use> {
        let (mut removed, mut inserted) = changed_lines(before, after);
        let written = inserted.clone();
        let texts = [&before[removed.clone()], &after[inserted.clone()]];
        let is_switched = texts.iter().any(|lines| SWITCHES.iter().any(|switch| lines.contains(switch)));
        let names_an_owner = || texts.iter().any(|lines| identifiers(lines).any(|word| self.subjects.is_noun(word)));
        if !self.mentions(texts[1]) && !(self.mentions(after) && (is_switched || names_an_owner())) {
            return Vec::new();
        }
        // What these lines say can change the owner of a name elsewhere in their blocks.
        let reach = if is_switched { 0..after.len() } else { blocks_around(path, after, &inserted) };
        if self.search.hits(after, reach.clone()).nth(MOST_HITS).is_none() {
            removed = reach.start..removed.end + (reach.end - inserted.end);
            inserted = reach;
        }
        let weighty = |text, range| {
            let mut findings = self.examine(path, text, range, sources);
            findings.retain(|finding| finding.found.verdict != Verdict::Innocent);
            findings
        };
        let mut added = weighty(after, inserted);
        added.sort_by_key(|it| written.contains(&it.offset));
        if !added.is_empty() {
            cancel(&mut added, after, weighty(before, removed), before);
        }
        // A line that the write leaves alone is its doing only where the write says what that line is about.
        added.retain(|it| {
            is_switched
                || written.contains(&it.offset)
                || !it.is_inferred && (it.is_text || self.subjects.names_owner(it.found.change, texts[1]))
        });
        added.sort_by_key(|it| it.offset);
        added.into_iter().map(|finding| finding.found).collect()
    }

    fn examine(&self, path: &str, text: &str, within: Range<usize>, sources: &dyn Sources) -> Vec<Finding> {
        let mut hits: Vec<_> = self.search.hits(text, within).take(MOST_HITS).collect();
        hits.sort_by_key(|hit| hit.range.start);
        let reach = hits.first().zip(hits.last()).map_or(0..0, |(first, last)| first.range.start..last.range.start);
        if reach.len() < LONGEST_ALONE || hits.len() < FEWEST_SHARED || !has_grammar(path) {
            return self.subjects.examine(path, text, hits, sources);
        }
        // Most of the time goes to parsing, and the two halves of a file are parsed apart.
        let later = hits.split_off(hits.partition_point(|hit| hit.range.start < reach.start + reach.len() / 2));
        std::thread::scope(|scope| {
            let later = scope.spawn(|| self.subjects.examine(path, text, later, sources));
            let mut findings = self.subjects.examine(path, text, hits, sources);
            findings.extend(later.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            findings
        })
    }
}

/// The blocks that some lines are in, or the whole text if it has no blocks that can be told.
fn blocks_around(path: &str, text: &str, lines: &Range<usize>) -> Range<usize> {
    let Some(file) = File::open(path, text) else { return 0..text.len() };
    file.block_at(lines.start).start..file.block_at(lines.end).end.max(lines.end)
}

/// The whole lines between the common start and the common end of two texts.
fn changed_lines(before: &str, after: &str) -> (Range<usize>, Range<usize>) {
    let (old, new) = (before.as_bytes(), after.as_bytes());
    let prefix = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let start = line_start(before, before.floor_char_boundary(prefix));
    let suffix = old[prefix..].iter().rev().zip(new[prefix..].iter().rev()).take_while(|(old, new)| old == new).count();
    let range = |text: &str| start..line_end(text, text.ceil_char_boundary(text.len() - suffix));
    (range(before), range(after))
}

/// Lets each earlier use stand for one later use: first on an equal line, then any of the same form.
fn cancel(added: &mut Vec<Finding>, after: &str, mut earlier: Vec<Finding>, before: &str) {
    for by_line in [true, false] {
        let key = |finding: &Finding, text| {
            (finding.found.change, if by_line { context(text, finding.offset) } else { finding.form.to_owned() })
        };
        let mut unspent: HashMap<_, Vec<Finding>> = HashMap::new();
        earlier.into_iter().for_each(|finding| unspent.entry(key(&finding, before)).or_default().push(finding));
        added.retain(|finding| {
            let Some(candidates) = unspent.get_mut(&key(finding, after)) else { return true };
            let verdict = finding.found.verdict;
            let covering = candidates.iter().enumerate().filter(|(_, old)| old.found.verdict <= verdict);
            let nearest = covering.max_by_key(|(_, old)| old.found.verdict).map(|(at, _)| at);
            nearest.map(|at| candidates.swap_remove(at)).is_none()
        });
        earlier = unspent.into_values().flatten().collect();
    }
}

fn context(text: &str, offset: usize) -> String {
    let start = text.floor_char_boundary(offset.saturating_sub(CONTEXT_BYTES));
    let window = &text[start..text.ceil_char_boundary(offset + CONTEXT_BYTES)];
    window[line_start(window, offset - start)..line_end(window, offset - start)].split_whitespace().collect()
}
