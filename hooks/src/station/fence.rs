//! The check before a write.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use datum_checkout::Mode;
use datum_contracts::{Use, Verdict, is_history};
use datum_core::{Change, ChangeKind, Command, ContractKind, Denial, Place, TrackedChange, limits};

use super::draft::Draft;
use super::sight::{Sight, neighbourhood};
use super::visit::Visit;
use crate::api::Outcome;
use crate::dialect::{Answer, Edit};

/// A line that has to do with a change.
pub(super) struct Finding {
    pub tracked: Arc<TrackedChange>,
    pub path: String,
    pub line: u32,
    pub fault: Fault,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fault {
    Uses(Verdict),
    /// It changes the same thing in another way.
    Competes,
}

impl Visit<'_> {
    pub fn fence(&mut self, path: &str, edit: &Edit, answer: &mut Answer) {
        if self.is_paused() {
            return;
        }
        let sight = self.site.sight(&self.view);
        let needs_reading = self.site.checkout.is_watched(path) || !sight.tracked.is_empty();
        let draft = needs_reading.then(|| Draft::of(&self.site.root().join(path), edit)).flatten();
        let previewed = draft.as_ref().filter(|draft| self.needs_preview(path, draft));
        let preview = previewed.and_then(|draft| self.site.checkout.preview(path, &draft.after));
        let made = preview.as_ref().map(|preview| self.made_by(preview)).unwrap_or_default();
        if let Some(draft) = &draft {
            let mut findings = self.stale_uses(&sight, path, draft, preview.as_deref());
            let rivals = self.rivals(path, draft, &made);
            findings.retain(|it| !rivals.iter().any(|rival| rival.tracked.id == it.tracked.id));
            let (denied, noted) = findings.into_iter().chain(rivals).partition(|it| it.outcome == Outcome::Deny);
            answer.objection = self.deny(&sight, denied, false);
            if answer.objection.is_some() {
                return;
            }
            answer.notes.extend(self.note(&sight, draft, noted));
        }
        answer.notes.extend(self.claim_notes(path, &made));
        // Another session's hook may find the file written before this session's next hook does.
        self.site.makers.extend(made.iter().map(|change| (change.key(), self.session.clone())));
        if previewed.is_none() && self.site.checkout.is_watched(path) {
            self.site.writers.insert(path.to_owned(), self.session.clone());
        }
    }

    /// The uses that `draft` adds and that call for a denial or a note.
    pub fn stale_uses(&self, sight: &Sight, path: &str, draft: &Draft, preview: Option<&[Change]>) -> Vec<Finding> {
        let uses = sight.finder.added_uses(path, &draft.before, &draft.after, &self.site.checkout).into_iter();
        let findings = uses.map(|found| {
            let tracked = sight.tracked[found.change].clone();
            let (outcome, _) = self.judge(&tracked, path, &found, preview);
            Finding { tracked, path: path.to_owned(), line: found.line, fault: Fault::Uses(found.verdict), outcome }
        });
        findings.filter(|finding| finding.outcome != Outcome::Pass).collect()
    }

    /// What to do about a use, and why if its verdict alone does not say.
    pub fn judge(
        &self,
        tracked: &TrackedChange,
        path: &str,
        found: &Use,
        preview: Option<&[Change]>,
    ) -> (Outcome, Option<&'static str>) {
        let change = &tracked.change;
        let now = &self.site.checkout.change_set.changes;
        let afterwards = preview.unwrap_or(now);
        let find = |changes: &'_ [Change]| {
            changes.iter().find(|own| own.has_same_subject(change) && own.key() == tracked.id.key).cloned()
        };
        let pass = |why| (Outcome::Pass, Some(why));
        if found.verdict == Verdict::Innocent {
            (Outcome::Pass, None)
        } else if is_history(path, change) {
            pass("this migration runs before the change")
        } else if find(afterwards).is_some_and(|own| own.sources.iter().any(|source| source == path)) {
            pass("this file makes the change")
        } else if preview.is_some() && find(now).is_some() && find(afterwards).is_none() {
            pass("this undoes the checkout's own change")
        } else if afterwards.iter().any(|own| own.redeclares(change) && !now.contains(own)) {
            pass("this write declares the name again")
        } else if self.view.is_waived(&tracked.id.key, &self.holder, path) {
            pass("the change is waived for this file")
        } else if found.verdict != Verdict::Stale {
            (Outcome::Note, None)
        } else if tracked.session.as_ref() == Some(&self.session) {
            (Outcome::Note, Some("this session made the change, so it is not fenced by it"))
        } else if self.site.is_behind && self.site.checkout.is_watched(path) {
            (Outcome::Note, Some("the checkout is still being read, and this file may make the change"))
        } else {
            (Outcome::Deny, None)
        }
    }

    /// Records a denial and gives its reason, unless there is nothing to deny or this is shadow mode.
    pub fn deny(&mut self, sight: &Sight, findings: Vec<Finding>, by_guard: bool) -> Option<String> {
        let shadow = self.site.checkout.settings.mode == Mode::Shadow;
        let places = findings.iter().take(limits::LIST).map(|finding| Place {
            change: finding.tracked.id.key.clone(),
            subject: finding.tracked.change.path(),
            path: finding.path.clone(),
            line: finding.line,
        });
        let places = Some(places.collect::<Vec<_>>()).filter(|places| !places.is_empty())?;
        let denial = Denial { session: self.session.clone(), holder: self.holder.clone(), places, by_guard, shadow };
        if let Err(failure) = self.report(Command::RecordDenial { denial }) {
            tracing::warn!("a denial was not recorded: {failure}");
        }
        (!shadow).then(|| self.explain(sight, &findings))
    }

    fn note(&mut self, sight: &Sight, draft: &Draft, mut findings: Vec<Finding>) -> Option<String> {
        findings.retain(|finding| {
            // A place is known by its text, which outlasts its line number.
            let is_per_line = finding.tracked.change.retires_a_name() && finding.fault != Fault::Competes;
            let place = if is_per_line { draft.line(finding.line) } else { "" };
            self.is_new_note(&[&finding.tracked.id.to_string(), &finding.path, place])
        });
        (!findings.is_empty()).then(|| format!("Datum: {}", self.explain(sight, &findings)))
    }

    /// The changes that the checkout would gain.
    fn made_by(&self, preview: &[Change]) -> Vec<Change> {
        let present: HashSet<_> = self.site.checkout.change_set.changes.iter().map(Change::key).collect();
        preview.iter().filter(|change| !present.contains(&change.key())).cloned().collect()
    }

    /// Teammates' changes that this checkout lacks, and that `made` would make differently.
    fn rivals(&self, path: &str, draft: &Draft, made: &[Change]) -> Vec<Finding> {
        if made.is_empty() {
            return Vec::new();
        }
        let checkout = &self.site.checkout;
        let mut theirs = HashMap::<_, Vec<_>>::new();
        for tracked in self.view.live_changes().into_iter().filter(|it| it.home() != Some(&self.holder)) {
            theirs.entry(neighbourhood(&tracked.change)).or_default().push(tracked);
        }
        let rival_of = |own: &Change| {
            let near = theirs.get(&neighbourhood(own))?;
            // Making a teammate's change too, as by copying their migration, agrees with them.
            if near.iter().any(|tracked| tracked.change.has_same_subject(own) && tracked.id.key == own.key()) {
                return None;
            }
            let tracked = near.iter().find(|it| competes(own, &it.change) && !checkout.has(&it.change))?;
            let is_structural = matches!(own.contract.kind, ContractKind::Db | ContractKind::Api);
            let is_own = tracked.session.as_ref() == Some(&self.session);
            let outcome = if is_structural && !is_own { Outcome::Deny } else { Outcome::Note };
            let (tracked, line) = (Arc::clone(tracked), draft.first_new_line(&own.subject().name));
            Some(Finding { tracked, path: path.to_owned(), line, fault: Fault::Competes, outcome })
        };
        let rivals = made.iter().filter_map(rival_of);
        rivals.filter(|rival| !self.view.is_waived(&rival.tracked.id.key, &self.holder, path)).collect()
    }
}

/// Whether two changes alter one thing in different ways.
pub(super) fn competes(one: &Change, other: &Change) -> bool {
    let alters = |change: &Change| !matches!(change.kind, ChangeKind::Added { .. } | ChangeKind::Deprecated);
    one.has_same_subject(other) && alters(one) && alters(other) && one.key() != other.key()
}
