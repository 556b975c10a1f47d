//! A checkout as the station knows it, and the clone that it belongs to.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use datum_checkout::{Checkout, Location, parse_bus_url};
use datum_client::Ticket;
use datum_core::{Author, ChangeKey, CloneId, CommitId, Holder, SessionId, digest};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::berth::Berth;
use super::claims::ClaimGlobs;
use super::link::Link;
use super::publish::Scan;
use super::sight::Sight;
use super::stored::{self, Stored};
use super::{Station, lock};
use crate::api::Failure;

const CLONES: &str = "clones";
const RENEWAL_WAIT: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
pub(super) struct CloneRecord {
    pub id: CloneId,
    /// The person has opted out.
    pub left: bool,
    /// The worktrees that have something to keep alive on the bus, each with the bus URL that it was given.
    pub publishing: BTreeMap<PathBuf, Option<String>>,
    pub berth: Option<Berth>,
}

pub(super) struct Site {
    pub checkout: Checkout,
    pub clone: Arc<Mutex<Stored<CloneRecord>>>,
    pub clone_id: CloneId,
    pub link: Arc<Link>,
    /// The bus URL that the last caller gave in place of the one in `datum.json`.
    pub bus_url: Option<String>,
    /// The session whose write last made each change in this checkout.
    pub makers: HashMap<ChangeKey, SessionId>,
    /// The bus's trunk and this clone's when they were last compared.
    pub compared_trunks: Option<(Option<CommitId>, Option<CommitId>)>,
    /// The bus has heard of the checkout as it was last read.
    pub is_published: bool,
    /// Why it has not, if that was tried.
    pub unpublished_because: Option<String>,
    /// The latest report of a change, which the hook after a write waits for.
    pub last_change: Option<Ticket>,
    /// The latest report of this checkout's changes, which the bus may have refused.
    pub last_offer: Option<Ticket>,
    pub sight: Option<Arc<Sight>>,
    pub claim_globs: ClaimGlobs,
    pub used: Instant,
}

impl Station {
    /// Runs `work` on a checkout once it has been read as far as `scan` asks, and published.
    pub(super) fn at_site<T>(
        &self,
        location: &Location,
        bus_url: Option<&str>,
        scan: Scan,
        work: impl FnOnce(&mut Site) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let bus_url = bus_url.filter(|url| !url.trim().is_empty());
        let slot = self.sites.get(&location.root, || None);
        let mut slot = lock(&slot);
        // A folder can be deleted and become a worktree of another clone.
        let (site, scan) = match slot.take().filter(|site| site.checkout.location == *location) {
            Some(site) => (slot.insert(site), scan),
            None => (slot.insert(self.open_site(location, bus_url)?), Scan::JustOpened),
        };
        site.used = Instant::now();
        self.refresh(site, bus_url, scan)?;
        work(site)
    }

    /// Reads and publishes a checkout, and waits for its replica. The flag is whether that caught up in time.
    pub(super) fn synced_link(
        &self,
        location: &Location,
        bus_url: Option<&str>,
        limit: Duration,
    ) -> Result<(Arc<Link>, bool), Failure> {
        let link = self.at_site(location, bus_url, Scan::Everything, |site| Ok(site.link.clone()))?;
        // Outside the site's lock, or its hooks would wait for the network too.
        let is_synced = link.replica.wait_synced(limit);
        // What the replica has learned, such as a lapsed holder or a new log, may call for publishing again.
        self.at_site(
            location,
            bus_url,
            Scan::IfMoved,
            |site| if site.was_refused() { Ok(()) } else { site.republish() },
        )?;
        Ok((link, is_synced))
    }

    pub(super) fn clone_at(&self, common_dir: &Path) -> Arc<Mutex<Stored<CloneRecord>>> {
        self.clones.get(&common_dir.to_owned(), || {
            Stored::load(&self.home, CLONES, common_dir.as_os_str().as_encoded_bytes(), || CloneRecord {
                id: CloneId::from_random(Uuid::new_v4().as_u128()),
                left: false,
                publishing: BTreeMap::new(),
                berth: None,
            })
        })
    }

    pub(super) fn link_for(&self, checkout: &Checkout, bus_url: Option<&str>) -> Result<Arc<Link>, Failure> {
        let given = bus_url.map(parse_bus_url).transpose().map_err(Failure::new)?;
        self.link(given.as_ref().unwrap_or(&checkout.settings.bus_url), &checkout.workspace)
    }

    /// Gives word of every checkout that holds a change, so that the change lapses only if the checkout is gone.
    pub(super) fn renew_holders(&self) {
        for record in stored::files(&self.home, CLONES).filter_map(|file| stored::read::<CloneRecord>(&file)) {
            if let Err(failure) = self.renew(&record) {
                tracing::warn!("cannot speak for the clone {}: {failure}", record.id);
            }
        }
    }

    fn renew(&self, record: &CloneRecord) -> Result<(), Failure> {
        let is_gone =
            |berth: &&Berth| !record.publishing.is_empty() && matches!(berth.common_dir.try_exists(), Ok(false));
        if let Some(berth) = record.berth.as_ref().filter(is_gone) {
            let link = self.link_at(berth)?;
            link.replica.wait_synced(RENEWAL_WAIT);
            link.release(&record.id, &berth.author)?;
            if link.replica.wait_synced(RENEWAL_WAIT) {
                let clone = self.clone_at(&berth.common_dir);
                let mut clone = lock(&clone);
                clone.edit().publishing.clear();
                return clone.save();
            }
        }
        for (root, bus_url) in &record.publishing {
            if let Some(location) = Location::holding(root).filter(|location| location.root == *root) {
                self.synced_link(&location, bus_url.as_deref(), RENEWAL_WAIT)?;
            }
        }
        Ok(())
    }

    fn open_site(&self, location: &Location, bus_url: Option<&str>) -> Result<Site, Failure> {
        let checkout = Checkout::open(location.clone()).map_err(Failure::new)?;
        let clone = self.clone_at(&location.common_dir);
        let clone_id = {
            let mut record = lock(&clone);
            // The id must be on disk before any event names it.
            record.edit().publishing.retain(|root, _| root.exists());
            record.save()?;
            record.id.clone()
        };
        Ok(Site {
            link: self.link_for(&checkout, bus_url)?,
            bus_url: bus_url.map(str::to_owned),
            makers: HashMap::new(),
            compared_trunks: None,
            is_published: false,
            unpublished_because: None,
            last_change: None,
            last_offer: None,
            sight: None,
            claim_globs: ClaimGlobs::default(),
            used: Instant::now(),
            checkout,
            clone,
            clone_id,
        })
    }
}

impl Site {
    pub fn root(&self) -> &Path {
        &self.checkout.location.root
    }

    pub fn author(&self) -> Author {
        self.link.speaker(&self.checkout.author)
    }

    pub fn holder(&self) -> Holder {
        match &self.checkout.refs.branch {
            Some(branch) => Holder::Branch { clone: self.clone_id.clone(), branch: branch.clone() },
            None => self.detached_holder(self.root()),
        }
    }

    /// Named by a digest, since the machine's paths stay on the machine.
    pub fn detached_holder(&self, root: &Path) -> Holder {
        Holder::Detached { clone: self.clone_id.clone(), worktree: digest([root.as_os_str().as_encoded_bytes()]) }
    }

    pub fn session_of(&self, conversation: &str) -> SessionId {
        SessionId::of(conversation, &format!("{}:{}", self.clone_id, self.root().display()))
    }

    pub fn owns(&self, holder: &Holder) -> bool {
        holder.clone_id() == Some(&self.clone_id)
    }

    pub fn has_left(&self) -> bool {
        lock(&self.clone).left
    }

    fn was_refused(&self) -> bool {
        self.last_offer.is_some_and(|ticket| self.link.replica.refusal(&ticket).is_some())
    }

    pub fn problems(&self) -> Vec<String> {
        let refusal = self.last_offer.and_then(|ticket| self.link.replica.refusal(&ticket));
        let refusal = refusal.map(|cause| format!("changes are not shared: {cause}"));
        self.checkout.problems().into_iter().chain(self.unpublished_because.clone()).chain(refusal).collect()
    }
}
