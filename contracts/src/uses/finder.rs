//! Finds changed names in text, and tells the uses that a write adds from those it keeps.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use datum_core::{Change, ContractKind, Surface};

use super::judge::Judge;
use super::languages::Language;
use super::nouns::Nouns;
use super::resolve::Resolver;
use super::spot::{Refers, Spot};
use super::{Use, Verdict, graphql, packages, routes};
use crate::api::routes::is_route;
use crate::names::{unqualified, words};
use crate::syntax::File;
use crate::templates::Translation;
use crate::text::{count_breaks, identifiers, is_within, is_word_byte, line_end, line_start};

/// Bounds the time that one file can take. Later hits go unexamined.
const MOST_HITS: usize = 2000;
/// How much of its line, on each side, identifies a use.
const CONTEXT_BYTES: usize = 120;
/// Text that can turn the lines after it into a comment or a string, or back.
const SWITCHES: [&str; 3] = ["/*", "*/", "\"\"\""];

/// Finds the uses of a set of changes. Build it once and ask it often.
#[derive(Debug)]
pub struct Finder {
    surface: Arc<Surface>,
    changes: Vec<Change>,
    nouns: Nouns,
    /// `None` if the names are too many to search for.
    names: Option<AhoCorasick>,
    /// For each pattern of `names`, the changes that it spells.
    spelled: Vec<Vec<usize>>,
}

struct Hit<'a> {
    range: Range<usize>,
    changes: &'a [usize],
}

struct Finding {
    found: Use,
    offset: usize,
    form: &'static str,
}

impl Finder {
    /// `surface` is that of the checkout being written to, with or without the changes.
    pub fn new(surface: Arc<Surface>, changes: Vec<Change>) -> Self {
        let mut patterns: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (at, change) in changes.iter().enumerate() {
            for spelling in spellings(change).into_iter().filter(|spelling| !spelling.is_empty()) {
                let changes = patterns.entry(spelling.to_ascii_lowercase()).or_default();
                changes.extend((changes.last() != Some(&at)).then_some(at));
            }
        }
        let names = AhoCorasick::builder().ascii_case_insensitive(true).build(patterns.keys()).ok();
        let nouns = Nouns::new(&surface, &changes);
        Self { surface, changes, nouns, names, spelled: patterns.into_values().collect() }
    }

    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// Whether `text` holds a changed name as a whole word. If not, it has no uses.
    pub fn mentions(&self, text: &str) -> bool {
        self.hits(text, 0..text.len()).next().is_some()
    }

    /// Every place in a file that holds a changed name, the innocent ones included.
    pub fn uses(&self, path: &str, text: &str) -> Vec<Use> {
        self.examine(path, text, 0..text.len()).into_iter().map(|finding| finding.found).collect()
    }

    /// The uses that `after` has beyond those of `before`. None of them is innocent.
    pub fn added_uses(&self, path: &str, before: &str, after: &str) -> Vec<Use> {
        let (removed, inserted) = changed_lines(before, after);
        let (old, new) = (&before[removed.clone()], &after[inserted.clone()]);
        let reaches_a_name = || (self.bears_on_others(old) || self.bears_on_others(new)) && self.mentions(after);
        if !self.mentions(new) && !reaches_a_name() {
            return Vec::new();
        }
        let is_crowded = |text: &str| self.hits(text, 0..text.len()).nth(MOST_HITS).is_some();
        let (removed, inserted) = if is_crowded(before) || is_crowded(after) {
            (removed, inserted)
        } else {
            (0..before.len(), 0..after.len())
        };
        let weighty = |text, range| {
            let mut findings = self.examine(path, text, range);
            findings.retain(|finding| finding.found.verdict != Verdict::Innocent);
            findings
        };
        let mut added = weighty(after, inserted);
        if !added.is_empty() {
            cancel(&mut added, after, weighty(before, removed), before);
        }
        added.into_iter().map(|finding| finding.found).collect()
    }

    /// Whether writing or deleting these lines can change the owner of a name on other lines.
    fn bears_on_others(&self, lines: &str) -> bool {
        let names_a_table = |word| self.nouns.noun(word).is_some();
        SWITCHES.iter().any(|switch| lines.contains(switch)) || identifiers(lines).any(names_a_table)
    }

    fn hits<'a>(&'a self, text: &'a str, within: Range<usize>) -> impl Iterator<Item = Hit<'a>> {
        let matches = self
            .names
            .iter()
            .flat_map(move |names| names.find_overlapping_iter(aho_corasick::Input::new(text).span(within.clone())));
        matches.filter_map(move |found| {
            let (before, after) = (&text[..found.start()], &text[found.end()..]);
            // `\nemail` in a string starts a word, and so does the first one after a BOM.
            let is_after_break = ["\\n", "\\t", "\u{feff}"].iter().any(|mark| before.ends_with(mark));
            let is_part = before.bytes().next_back().is_some_and(is_word_byte) && !is_after_break
                || after.bytes().next().is_some_and(is_word_byte);
            (!is_part).then(|| Hit { range: found.range(), changes: &self.spelled[found.pattern()] })
        })
    }

    fn examine(&self, path: &str, text: &str, within: Range<usize>) -> Vec<Finding> {
        let mut hits: Vec<_> = self.hits(text, within).take(MOST_HITS).collect();
        if hits.is_empty() {
            return Vec::new();
        }
        hits.sort_by_key(|hit| hit.range.start);
        let translation = Translation::of(path, text);
        let code = translation.as_ref().map_or(text, |translation| &translation.code);
        let file = translation.as_ref().map(|it| File::new(it.language, path, code)).or_else(|| File::open(path, text));
        let ranges: Vec<_> = hits.iter().map(|hit| hit.range.clone()).collect();
        let resolver = &Resolver { nouns: &self.nouns, surface: &self.surface };
        let (mut findings, mut line, mut counted) = (Vec::new(), 1, 0);
        for (hit, site) in hits.iter().zip(Language::of(path).sites(text, &ranges)) {
            (line, counted) = (line + count_breaks(&text[counted..hit.range.start]), hit.range.start);
            let word = &text[hit.range.clone()];
            let resolution = &resolver.follow(site.trails());
            let range = translation.as_ref().map_or(Some(hit.range.clone()), |it| it.place(&hit.range));
            let (surface, changes) = (&*self.surface, &*self.changes);
            let spot = range.map(|range| Spot { path, text: code, file: file.as_ref(), range, surface, changes });
            for &at in hit.changes {
                let (change, mut evidence) = (&self.changes[at], Vec::new());
                let mut refers = match &spot {
                    None => Refers::No,
                    Some(spot) if change.contract.kind == ContractKind::Dep => {
                        packages::judge(spot, change, &mut evidence)
                    }
                    Some(spot) if is_route(&change.contract) => routes::judge(spot, change, &mut evidence),
                    Some(spot) => graphql::judge(spot, change, &mut evidence).unwrap_or_else(|| {
                        let mut judge =
                            Judge { resolver, resolution, changes, change, path, word, evidence: Vec::new() };
                        let refers = judge.refers(&site);
                        evidence = judge.evidence;
                        refers
                    }),
                };
                if let Some(scope) =
                    change.scope.as_ref().filter(|scope| refers != Refers::No && !is_within(path, scope))
                {
                    evidence.push(format!("but the change is confined to {scope}"));
                    refers = Refers::No;
                }
                let verdict = match (refers, change.retires_a_name()) {
                    (Refers::Yes, true) => Verdict::Stale,
                    (Refers::Perhaps, true) => Verdict::Unclear,
                    (Refers::Yes, false) => Verdict::Touches,
                    _ => Verdict::Innocent,
                };
                evidence.extend(matches!(verdict, Verdict::Stale | Verdict::Touches).then(|| change.to_string()));
                let found = Use { change: at, line, name: word.to_owned(), verdict, evidence };
                findings.push(Finding { found, offset: hit.range.start, form: site.form() });
            }
        }
        findings
    }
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
