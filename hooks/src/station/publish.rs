//! Keeps the bus's picture of a clone true: its trunk, and the changes that each of its branches holds.

use std::sync::Arc;
use std::time::Instant;

use datum_checkout::ChangeSet;
use datum_client::Ticket;
use datum_core::{Change, ChangeKey, Command, Holder, Offer, SessionId, Workspace};

use super::keyring::Tenant;
use super::site::{Overrides, Site};
use super::trunk::TrunkState;
use super::wording::is_minor;
use super::{Station, lock};
use crate::api::Failure;

impl Station {
    pub(super) fn refresh(&self, site: &mut Site, overrides: &Overrides) -> Result<(), Failure> {
        let link = self.link_for(&site.checkout, overrides)?;
        if !Arc::ptr_eq(&link, &site.link) {
            if link.workspace != site.link.workspace {
                site.release_all()?;
            }
            (site.link, site.trunk, site.is_published) = (link, TrunkState::default(), false);
            // A ticket means nothing to another replica.
            (site.last_change, site.last_offer) = (None, None);
        }
        let clone_id = lock(&site.clone).id.clone();
        if site.overrides != *overrides || site.clone_id != clone_id {
            (site.overrides, site.clone_id, site.is_published) = (overrides.clone(), clone_id, false);
        }
        let view = site.link.replica.view();
        if site.is_behind {
            // The trunk is the nearest thing to a checkout that has not been read.
            site.checkout.assume(&view.surface);
            return Ok(());
        }
        for path in site.checkout.edited_sources() {
            site.reread(&path)?;
        }
        if site.has_left() || (site.is_published && site.trunk.compared == Some(site.trunks(&view))) {
            return Ok(());
        }
        self.moor(site)?;
        self.shed_anothers_id(site)?;
        site.publish();
        if site.scanning.is_none()
            && let Some(before) = site.view_before_scan.take()
        {
            site.reconcile(&before)?;
        }
        site.remember_publishing()
    }
}

impl Site {
    /// Goes over to the reading of a scan that has ended, if one has.
    pub fn take_scan(&mut self) {
        let Some((began, result)) = self.scanning.as_ref().and_then(|it| Some((it.began, it.take()?))) else { return };
        (self.scanning, self.scanned_at, self.is_published) = (None, Some(began), false);
        let taken = result.and_then(|scanned| {
            (self.checkout, self.trunk.prepared) = (scanned.checkout, scanned.advance);
            let written: Vec<_> = self.writers.keys().cloned().collect();
            written.iter().try_for_each(|path| self.reread(path))
        });
        // Git can fail for a moment, as in the middle of a repack. The last reading still fences.
        self.scan_failure = taken.err().map(|failure| failure.message);
        if self.scan_failure.is_some() {
            self.view_before_scan = None;
        }
        if self.trunk.problem.is_some() {
            self.trunk.compared = None;
        }
        self.credit_writers();
        if self.checkout.looks_current() {
            self.writers.clear();
        }
    }

    /// Takes in `session`'s write to `path`.
    pub fn take_write(&mut self, path: &str, session: &SessionId) -> Result<(), Failure> {
        self.writers.insert(path.to_owned(), session.clone());
        if self.is_behind {
            return Ok(());
        }
        self.reread(path)?;
        let published = if self.is_published { Ok(()) } else { self.republish() };
        if self.scanning.is_none() {
            self.writers.remove(path);
        }
        published
    }

    fn reread(&mut self, path: &str) -> Result<(), Failure> {
        let retirements =
            |site: &Self| site.checkout.change_set.changes.iter().filter(|it| it.retires_a_name()).count();
        let before = retirements(self);
        if self.checkout.reread(path).map_err(Failure::new)? {
            self.is_published = false;
            // What this file has lost may have gone to one that a shell command wrote.
            if retirements(self) > before {
                self.scan_wanted_at = Some(Instant::now());
            }
        }
        Ok(())
    }

    fn credit_writers(&mut self) {
        let view = self.link.replica.view();
        let writer = |change: &Change| change.sources.iter().find_map(|source| self.writers.get(source)).cloned();
        let changes = self.checkout.change_set.changes.iter();
        let written = changes.filter_map(|change| writer(change).map(|session| (change.key(), session)));
        let is_new = |key: &ChangeKey| view.proposed(key).is_none();
        self.makers.extend(written.filter(|(key, _)| is_new(key)));
    }

    pub fn republish(&mut self) -> Result<(), Failure> {
        if self.has_left() || self.is_behind {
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
        self.credit_writers();
        // The trunk goes first, or a change that has just landed would look undone.
        let advanced = self.advance_trunk();
        let (holder, mut set) = (self.holder(), self.checkout.change_set.clone());
        if !self.visited.contains(&holder) {
            self.visited.push(holder.clone());
        }
        let mut offered = self.offer(holder.clone(), set.clone(), true);
        self.unpublished_because = offered.as_ref().err().map(|cause| format!("changes are not shared: {cause}"));
        if let Err(cause) = offered.as_ref().map_err(ToString::to_string)
            && set.changes.iter().any(is_minor)
        {
            set.changes.retain(|change| !is_minor(change));
            offered = self.offer(holder, set, true);
            if offered.is_ok() {
                self.unpublished_because = Some(format!("additions to APIs are not shared: {cause}"));
            }
        }
        self.is_published = true;
        self.last_offer = offered.ok().flatten();
        self.last_change = self.last_offer.or(advanced).or(self.last_change);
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
        // A branch that was read just as git left it looked empty, and so may hold nothing on the bus.
        let visited = std::mem::replace(&mut self.visited, vec![current.clone()]);
        let known = view.holders.keys().chain(visited.iter().filter(|holder| !view.holders.contains_key(holder)));
        let others = known.filter(|holder| self.owns(holder) && **holder != current);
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
