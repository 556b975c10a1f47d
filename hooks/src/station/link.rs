//! The station's tie to one workspace on one bus.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use datum_client::{Replica, Ticket};
use datum_core::{Author, Caller, Command, WorkspaceId, decide, digest};
use url::Url;

use super::bus::needs_login;
use super::keyring::Keyring;
use super::{Station, lock, now};
use crate::api::Failure;
use crate::logins::Supplied;

/// The longest that a hook waits for the bus: for a first sync, or after a change to a contract.
pub(super) const HOOK_WAIT: Duration = Duration::from_millis(500);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct LinkKey {
    /// `None` is the home's one solo log, whatever its port.
    team_bus: Option<String>,
    workspace: WorkspaceId,
}

pub(super) struct Link {
    pub workspace: WorkspaceId,
    pub replica: Replica,
    pub team_bus: Option<String>,
    /// As the last checkout to use this link spelled it.
    url: Arc<Mutex<Url>>,
    keyring: Arc<Keyring>,
}

impl Station {
    pub(super) fn link(&self, url: &Url, workspace: &WorkspaceId) -> Result<Arc<Link>, Failure> {
        let team_bus = self.keyring.team_bus(url);
        let key = LinkKey { team_bus: team_bus.clone(), workspace: workspace.clone() };
        let mut links = lock(&self.links);
        if let Some(link) = links.get(&key) {
            lock(&link.url).clone_from(url);
            return Ok(link.clone());
        }
        let bus_folder = team_bus.as_ref().map_or_else(|| "solo".to_owned(), |bus| digest([bus]));
        let folder = self.home.folder(Path::new("replicas").join(bus_folder).join(workspace.as_str()))?;
        let url = Arc::new(Mutex::new(url.clone()));
        let locate = {
            let (keyring, url, is_team) = (self.keyring.clone(), url.clone(), team_bus.is_some());
            Arc::new(move || {
                let url = lock(&url).clone();
                // What a URL means changes with a login or a logout, and an outbox must not follow it.
                let found = match (is_team, keyring.team_bus(&url).is_some()) {
                    (true, true) => keyring.locate(&url),
                    (true, false) => Err(needs_login(&url)),
                    (false, true) => keyring.solo.locate_anywhere(),
                    (false, false) => keyring.solo.locate(&url),
                };
                found.map_err(|failure| failure.message)
            })
        };
        let replica = Replica::open(&folder, workspace.clone(), locate, self.runtime.clone());
        let replica = replica.map_err(|error| Failure::of_file(&folder, error))?;
        let connected = self.connected.clone();
        replica.on_connect(move || connected.send(()).unwrap_or_default());
        let link = Link { workspace: workspace.clone(), replica, team_bus, url, keyring: self.keyring.clone() };
        let link = links.entry(key).or_insert(Arc::new(link)).clone();
        drop(links);
        // With no copy on disk, the fence would know of nothing.
        if link.replica.link().seq == 0 {
            link.replica.wait_synced(HOOK_WAIT);
        }
        Ok(link)
    }

    /// Has the replicas of the buses that `is_affected` picks find their bus afresh.
    pub(super) fn reconnect(&self, is_affected: impl Fn(Option<&String>) -> bool) {
        let links = lock(&self.links);
        links.values().filter(|link| is_affected(link.team_bus.as_ref())).for_each(|link| link.replica.reconnect());
    }

    pub(super) fn take_login(&self, supplied: Option<&Supplied>) {
        if let Some(supplied) = supplied.filter(|supplied| self.keyring.supply(supplied)) {
            self.reconnect(|bus| bus == Some(&supplied.bus));
        }
    }
}

impl Link {
    pub fn url(&self) -> Url {
        lock(&self.url).clone()
    }

    /// Who the bus takes to be speaking when git says `author`. The overlay must agree with it.
    pub fn speaker(&self, author: &Author) -> Author {
        self.team_bus.as_ref().and_then(|bus| self.keyring.subject(bus)).unwrap_or_else(|| author.clone())
    }

    pub fn report(&self, author: &Author, command: Command) -> Result<Ticket, Failure> {
        command.validate().map_err(Failure::new)?;
        self.replica.report(&self.speaker(author), command).map_err(Failure::new)
    }

    /// Reports a command only if it would change the workspace, so that repeating oneself is free.
    pub fn report_news(&self, author: &Author, command: Command) -> Result<Option<Ticket>, Failure> {
        let caller = Caller { author: self.speaker(author), is_admin: true };
        let events = decide(&self.replica.view(), &command, &caller, now()).map_err(Failure::new)?;
        if events.is_empty() { Ok(None) } else { self.report(author, command).map(Some) }
    }
}
