//! Follows a contract that has left the watched files, so that a move does not read as a removal.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use datum_contracts::{Reading, Sources, has_grammar, is_route};
use datum_core::{Change, CommitId, ContractKind};

use crate::tree::{Readings, Tree, declares};
use crate::{Checkout, GitError};

/// How many of the unwatched files that differ are searched for a retired name, and how many that hold one are read.
const MOST_SEARCHED: usize = 1000;
const MOST_READ: usize = 32;

/// How one tree differs from another.
#[derive(Debug, Clone)]
pub(crate) struct Comparison {
    pub changes: Vec<Change>,
    /// `None` unless the watched files retire a whole contract that source code declared.
    pub trail: Option<Trail>,
}

/// Where retired contracts may have gone.
#[derive(Debug, Clone)]
pub(crate) struct Trail {
    /// The changes that the watched files alone show.
    pub apparent: Arc<[Change]>,
    /// In lower case. A file that declares one of the contracts holds one of these, in its text or its path.
    words: BTreeSet<String>,
    /// What those files would declare if they were watched.
    pub found: Readings,
}

impl Trail {
    fn start(changes: &[Change]) -> Option<Self> {
        let whole = changes.iter().filter(|change| change.member.is_none() && may_be_a_move(change));
        let words: BTreeSet<_> = whole.flat_map(words_for).collect();
        (!words.is_empty()).then(|| Self { apparent: changes.into(), words, found: Readings::new() })
    }

    fn leads_to(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        self.words.iter().any(|word| text.contains(word))
    }

    /// Leaves out the retirements that the files found undo. Nothing else of theirs counts.
    pub fn compare(self, tree: &Tree, base: &Tree) -> Comparison {
        let mut changes = self.apparent.to_vec();
        if self.found.iter().any(|(path, reading)| tree.readings.get(path) != Some(reading)) {
            let mut readings = tree.readings.clone();
            readings.extend(self.found.clone());
            let wider = Tree::of(readings, &[]).changes_since(base);
            let subject = |it: &Change| (it.contract.clone(), it.member.as_ref().map(|member| member.name.clone()));
            let retired: HashSet<_> = wider.iter().filter(|change| change.retires_a_name()).map(subject).collect();
            changes.retain(|change| !may_be_a_move(change) || retired.contains(&subject(change)));
        }
        Comparison { changes, trail: Some(self) }
    }
}

fn may_be_a_move(change: &Change) -> bool {
    change.retires_a_name()
        && matches!(change.contract.kind, ContractKind::Db | ContractKind::Api)
        && change.sources.iter().any(|source| has_grammar(source))
}

/// A route's last literal segment, or each name without its qualifiers.
fn words_for(change: &Change) -> Vec<String> {
    if is_route(&change.contract) {
        let segments = change.contract.name.split('/').skip(1);
        let literal = segments.filter(|it| !it.is_empty() && !it.contains(['{', '*'])).last();
        return vec![literal.unwrap_or("/").to_lowercase()];
    }
    change
        .owner
        .spellings()
        .filter_map(|name| name.rsplit(['.', '/', ':', '\\']).next())
        .map(str::to_lowercase)
        .collect()
}

impl Checkout {
    /// Whether a write to `path` can alter the checkout's changes.
    pub fn may_declare(&self, path: &str) -> bool {
        self.is_watched(path) || self.trail.is_some() && self.settings.watch.kinds_if_followed(path).is_some()
    }

    /// The changes from the commit `from` to the commit `to`, each given with its tree.
    pub(crate) fn changes_between(
        &self,
        (from, base): (&CommitId, &Tree),
        (to, tree): (&CommitId, &Tree),
    ) -> Result<Vec<Change>, GitError> {
        let changes = tree.changes_since(base);
        let Some(mut trail) = Trail::start(&changes) else { return Ok(changes) };
        let paths = self.worth_searching(&trail, self.git.written_between(from, to)?);
        let paths: Vec<_> = paths.iter().map(String::as_str).collect();
        for (path, text) in paths.iter().zip(self.texts_at(to, &paths)?) {
            self.search(&mut trail, path, Some(&text));
        }
        Ok(trail.compare(tree, base).changes)
    }

    /// The trail in the working tree of what `changes` retire. Git is not asked if `known` is after the same names.
    pub(crate) fn trail_of(&self, changes: &[Change], known: Option<&Trail>) -> Result<Option<Trail>, GitError> {
        let (Some(mut trail), Some(base)) = (Trail::start(changes), &self.change_set.base) else { return Ok(None) };
        if let Some(known) = known.filter(|known| known.words == trail.words) {
            return Ok(Some(Trail { found: known.found.clone(), ..trail }));
        }
        for path in self.worth_searching(&trail, self.git.written_since(base)?) {
            self.search(&mut trail, &path, self.text(&path).as_deref());
        }
        Ok(Some(trail))
    }

    fn worth_searching(&self, trail: &Trail, mut paths: Vec<String>) -> Vec<String> {
        paths.retain(|path| self.settings.watch.kinds_if_followed(path).is_some());
        paths.sort_by_cached_key(|path| !trail.leads_to(path));
        paths.truncate(MOST_SEARCHED);
        paths
    }

    /// Takes in one file's text, or that it has none. Says whether the trail has changed.
    pub(crate) fn search(&self, trail: &mut Trail, path: &str, text: Option<&str>) -> bool {
        let before = trail.found.remove(path);
        let has_room = trail.found.len() < MOST_READ;
        let text = text.filter(|text| has_room && (trail.leads_to(path) || trail.leads_to(text)));
        let reading = text.and_then(|text| self.read_unwatched(path, text));
        trail.found.extend(reading.clone().map(|reading| (path.into(), reading)));
        before != reading
    }

    /// A file that is half typed reads as it last did.
    fn read_unwatched(&self, path: &str, text: &str) -> Option<Arc<Reading>> {
        let parsed = self.unwatched_parses.of_text(path, &self.settings.watch.kinds_if_followed(path)?, text);
        parsed.ok().or_else(|| self.trail.as_ref()?.found.get(path).cloned()).filter(|reading| declares(reading))
    }
}
