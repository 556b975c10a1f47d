//! Keeps the bus's picture of a clone true: its trunk, and the changes that each of its branches holds.

use std::sync::Arc;

use datum_checkout::ChangeSet;
use datum_client::Ticket;
use datum_core::{Change, ChangeKey, Command, CommitId, Holder, Offer, SessionId, Workspace};

use super::keyring::Tenant;
use super::site::{Overrides, Site};
use super::{Station, lock};
use crate::api::Failure;

/// How much of a checkout is read again before it is used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scan {
    /// Nothing, unless a few `stat` calls show that git or the settings have moved.
    IfMoved,
    /// Its files, its branches and who works in it.
    Everything,
    JustOpened,
}

impl Station {
    pub(super) fn refresh(&self, site: &mut Site, overrides: &Overrides, scan: Scan) -> Result<(), Failure> {
        // Taken before the refs are read, so that a branch made in between is not taken for a deleted one.
        let before = site.link.replica.view();
        let rereads = scan == Scan::Everything || (scan == Scan::IfMoved && !site.checkout.looks_current());
        // Git can fail for a moment, as in the middle of a repack. The last reading still fences.
        if rereads && let Err(error) = site.checkout.reload() {
            site.unpublished_because = Some(error.to_string());
            site.is_published = false;
            return Ok(());
        }
        let link = self.link_for(&site.checkout, overrides)?;
        if !Arc::ptr_eq(&link, &site.link) {
            if link.workspace != site.link.workspace {
                site.release_all()?;
            }
            (site.link, site.compared_trunks, site.is_published) = (link, None, false);
            // A ticket means nothing to another replica.
            (site.last_change, site.last_offer) = (None, None);
        }
        let clone_id = lock(&site.clone).id.clone();
        if rereads || site.overrides != *overrides || site.clone_id != clone_id {
            (site.overrides, site.clone_id, site.is_published) = (overrides.clone(), clone_id, false);
        }
        if site.has_left() || (site.is_published && site.compared_trunks == Some(site.trunks(&before))) {
            return Ok(());
        }
        self.moor(site)?;
        self.shed_anothers_id(site)?;
        site.publish();
        if rereads || scan == Scan::JustOpened {
            site.reconcile(&before)?;
        }
        site.remember_publishing()
    }
}

impl Site {
    /// Reads the files again after `session` wrote `path`.
    pub fn rescan(&mut self, path: &str, session: &SessionId) -> Result<(), Failure> {
        self.checkout.refresh().map_err(Failure::new)?;
        let view = self.link.replica.view();
        let stated =
            self.checkout.change_set.changes.iter().filter(|change| change.sources.iter().any(|it| it == path));
        let is_new = |key: &ChangeKey| view.proposed(key).is_none();
        self.makers.extend(stated.map(Change::key).filter(is_new).map(|key| (key, session.clone())));
        self.republish()
    }

    pub fn republish(&mut self) -> Result<(), Failure> {
        if self.has_left() {
            return Ok(());
        }
        self.publish();
        self.remember_publishing()
    }

    pub fn release_all(&mut self) -> Result<Option<Ticket>, Failure> {
        self.is_published = false;
        self.link.release(&self.clone_id, &self.checkout.author)
    }

    /// A checkout that cannot be published, as when it is past a limit, is still fenced.
    fn publish(&mut self) {
        // The trunk goes first, or a change that has just landed would look undone.
        let advanced = self.advance_trunk();
        let published = advanced
            .and_then(|advanced| Ok(self.offer(self.holder(), self.checkout.change_set.clone(), true)?.or(advanced)));
        self.is_published = true;
        self.compared_trunks = Some(self.trunks(&self.link.replica.view()));
        self.unpublished_because = published.as_ref().err().map(|cause| format!("changes are not shared: {cause}"));
        self.last_offer = published.ok().flatten();
        self.last_change = self.last_offer.or(self.last_change);
    }

    fn trunks(&self, view: &Workspace) -> (Option<CommitId>, Option<CommitId>) {
        [&view.trunk, &self.checkout.refs.trunk].map(|trunk| Some(trunk.as_ref()?.commit.clone())).into()
    }

    fn advance_trunk(&mut self) -> Result<Option<Ticket>, Failure> {
        let view = self.link.replica.view();
        let trunks = self.trunks(&view);
        if self.compared_trunks.as_ref() == Some(&trunks) && self.unpublished_because.is_none() {
            return Ok(None);
        }
        let from = trunks.0;
        let Some(advance) = self.checkout.advance_from(from.as_ref()).map_err(Failure::new)? else { return Ok(None) };
        let (branch, to, delta) = (advance.to.branch, advance.to.commit, view.surface.delta_to(&advance.surface));
        let command = Command::AdvanceTrunk { branch, from, to, delta, landed: advance.landed };
        self.link.report(&self.checkout.author, command).map(Some)
    }

    fn offer(&self, holder: Holder, set: ChangeSet, checked_out: bool) -> Result<Option<Ticket>, Failure> {
        let offers = set.changes.into_iter().map(|change| {
            let session = self.makers.get(&change.key()).cloned();
            Offer { change, session }
        });
        let command = Command::PublishChanges { holder, base: set.base, checked_out, changes: offers.collect() };
        self.link.report_news(&self.checkout.author, command)
    }

    /// Updates the clone's holders that no worktree is on: what they hold is what is committed.
    fn reconcile(&mut self, view: &Workspace) -> Result<(), Failure> {
        let current = self.holder();
        let others = view.holders.keys().filter(|holder| self.owns(holder) && **holder != current);
        for holder in others.cloned().collect::<Vec<_>>() {
            let set = match holder.branch().map(|name| self.checkout.refs.branches.get(name).cloned()) {
                Some(Some(branch)) if branch.is_checked_out => continue,
                Some(Some(branch)) => self.checkout.changes_at(&branch.commit).map_err(Failure::new)?,
                Some(None) => ChangeSet::default(),
                None => {
                    let roots = self.checkout.detached_worktrees().map_err(Failure::new)?;
                    if roots.iter().any(|root| self.detached_holder(root) == holder) {
                        continue;
                    }
                    ChangeSet::default()
                }
            };
            self.offer(holder, set, false)?;
        }
        Ok(())
    }

    /// Notes whether a later station must come back here: to renew a holder, or to deliver the outbox.
    fn remember_publishing(&self) -> Result<(), Failure> {
        // A later station would not have the token.
        if matches!(self.link.tenant, Tenant::Token(_)) {
            return Ok(());
        }
        let holds_changes = self.link.replica.view().holders.keys().any(|holder| self.owns(holder));
        let wanted = (holds_changes || !self.link.replica.link().connected).then_some(&self.overrides.bus_url);
        let mut clone = lock(&self.clone);
        if clone.publishing.get(self.root()) != wanted {
            match wanted {
                Some(bus_url) => clone.edit().publishing.insert(self.root().to_owned(), bus_url.clone()),
                None => clone.edit().publishing.remove(self.root()),
            };
        }
        clone.save()
    }
}
