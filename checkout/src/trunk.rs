//! Whether this clone has seen more of the trunk than the bus has.

use std::collections::HashMap;
use std::sync::Arc;

use datum_core::{Author, CommitId, Landing, Surface, Trunk};

use crate::{Checkout, GitError};

/// How many earlier positions of the trunk are searched for a commit that was forced away.
const REFLOG_DEPTH: &str = "--max-count=200";

/// A later state of the trunk.
#[derive(Debug)]
pub struct Advance {
    pub to: Trunk,
    pub surface: Arc<Surface>,
    pub landed: Vec<Landing>,
}

impl Checkout {
    /// `None` unless git shows that `held` is behind this clone's trunk, so an old clone never rolls it back.
    pub fn advance_from(&mut self, held: Option<&CommitId>) -> Result<Option<Advance>, GitError> {
        let Some(to) = self.refs.trunk.clone() else { return Ok(None) };
        if held.is_some_and(|held| *held == to.commit || !self.has_moved_past(held, &to.commit)) {
            return Ok(None);
        }
        let snapshot = self.snapshot_at(&to.commit)?;
        let mut landed = Vec::new();
        if let Some(held) = held {
            let mut committers = HashMap::new();
            for change in snapshot.changes_since(&*self.snapshot_at(held)?) {
                let by = change.sources.first().and_then(|source| {
                    let by = committers.entry(source.clone());
                    by.or_insert_with(|| self.last_author(source, held, &to.commit)).clone()
                });
                landed.push(Landing { change, by });
            }
        }
        Ok(Some(Advance { to, surface: snapshot.surface().clone(), landed }))
    }

    fn has_moved_past(&self, held: &CommitId, ours: &CommitId) -> bool {
        match self.git.merge_base(held, ours) {
            Some(base) if base == *held => true,
            _ => self.was_forced_away(held),
        }
    }

    /// Whether the trunk's ref once reached `held`. It no longer does, so it was rewritten.
    fn was_forced_away(&self, held: &CommitId) -> bool {
        let Some(trunk_ref) = &self.refs.trunk_ref else { return false };
        let Ok(positions) = self.git.text(&["rev-list", "--walk-reflogs", REFLOG_DEPTH, trunk_ref, "--"]) else {
            return false;
        };
        let unreached = ["rev-list", "--max-count=1", held.as_str(), "--not"].into_iter().chain(positions.lines());
        self.git.text(&unreached.chain(["--"]).collect::<Vec<_>>()).is_ok_and(|commits| commits.is_empty())
    }

    fn last_author(&self, path: &str, from: &CommitId, to: &CommitId) -> Option<Author> {
        let range = format!("{from}..{to}");
        let line = self.git.text(&["log", "--max-count=1", "--format=%an%x00%ae", &range, "--", path]).ok()?;
        let (name, email) = line.split_once('\0')?;
        Some(Author { name: name.to_owned(), email: email.to_owned() })
    }
}
