//! The station's tie to one workspace on one bus.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use datum_client::{Replica, Ticket};
use datum_core::{Author, Caller, Command, WorkspaceId, decide, digest};
use url::Url;

use super::{Station, lock, now};
use crate::api::Failure;
use crate::solo;

/// The longest that a hook waits for the bus: for a first sync, or after a change to a contract.
pub(super) const HOOK_WAIT: Duration = Duration::from_millis(500);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct LinkKey {
    /// Every loopback URL means the home's one solo log.
    bus: String,
    workspace: WorkspaceId,
}

pub(super) struct Link {
    pub workspace: WorkspaceId,
    pub replica: Replica,
    bus: String,
    /// As the last checkout to use this link spelled it.
    url: Arc<Mutex<Url>>,
}

impl Station {
    pub(super) fn link(&self, url: &Url, workspace: &WorkspaceId) -> Result<Arc<Link>, Failure> {
        let bus = solo::address(url).map_or_else(|| digest([url.as_str()]), |_| "solo".to_owned());
        let key = LinkKey { bus, workspace: workspace.clone() };
        let mut links = lock(&self.links);
        if let Some(link) = links.get(&key) {
            lock(&link.url).clone_from(url);
            return Ok(link.clone());
        }
        let folder = self.home.folder(Path::new("replicas").join(&key.bus).join(workspace.as_str()))?;
        let url = Arc::new(Mutex::new(url.clone()));
        let locate = {
            let (solo, url) = (self.solo.clone(), url.clone());
            Arc::new(move || {
                let url = lock(&url).clone();
                solo.locate(&url).map_err(|failure| failure.message)
            })
        };
        let replica = Replica::open(&folder, workspace.clone(), locate, self.runtime.clone());
        let replica = replica.map_err(|error| Failure::of_file(&folder, error))?;
        let link = Arc::new(Link { workspace: workspace.clone(), replica, bus: key.bus.clone(), url });
        links.insert(key, link.clone());
        drop(links);
        // With no copy on disk, the fence would know of nothing.
        if link.replica.link().seq == 0 {
            link.replica.wait_synced(HOOK_WAIT);
        }
        Ok(link)
    }

    pub(super) fn reconnect(&self) {
        lock(&self.links).values().for_each(|link| link.replica.reconnect());
    }
}

impl Link {
    pub fn url(&self) -> Url {
        lock(&self.url).clone()
    }

    pub fn shares_bus_with(&self, other: &Self) -> bool {
        self.bus == other.bus
    }

    pub fn report(&self, author: &Author, command: Command) -> Result<Ticket, Failure> {
        command.validate().map_err(Failure::new)?;
        self.replica.report(author, command).map_err(Failure::new)
    }

    /// Reports a command only if it would change the workspace, so that repeating oneself is free.
    pub fn report_news(&self, author: &Author, command: Command) -> Result<Option<Ticket>, Failure> {
        let caller = Caller { author: author.clone(), is_admin: false };
        let events = decide(&self.replica.view(), &command, &caller, now()).map_err(Failure::new)?;
        if events.is_empty() { Ok(None) } else { self.report(author, command).map(Some) }
    }
}
