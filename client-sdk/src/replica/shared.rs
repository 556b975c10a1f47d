//! What a replica's callers and its background tasks have in common, and how they wake each other.

use std::path::Path;
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use arc_swap::ArcSwap;
use datum_core::{Workspace, WorkspaceId};
use tokio::sync::{Notify, watch};

use super::disk::Folder;
use super::link::{Link, Phase};
use super::mirror::Mirror;
use super::outbox::{Entry, Outbox, Report, Ticket};
use crate::ReplicaError;

pub(super) struct Shared {
    pub workspace: WorkspaceId,
    pub view: ArcSwap<Workspace>,
    /// There is a report to send.
    pub reported: Notify,
    /// Reports up to this ticket must not linger.
    pub urgent: watch::Sender<Ticket>,
    pub restarts: watch::Sender<()>,
    /// There is something to save.
    pub unsaved: Notify,
    /// It changes what the fence does.
    pub unsaved_matters: Notify,
    pub on_connect: OnceLock<Box<dyn Fn() + Send + Sync>>,
    /// Held while saving, and taken before `inner`. `None` once released.
    folder: Mutex<Option<Folder>>,
    inner: Mutex<Inner>,
    progress: Condvar,
}

pub(super) struct Inner {
    pub mirror: Mirror,
    pub outbox: Outbox,
    pub link: Link,
}

impl Shared {
    pub fn load(dir: &Path, workspace: WorkspaceId) -> Result<Self, ReplicaError> {
        let (folder, mirror, outbox) = Folder::open(dir)?;
        Ok(Self {
            workspace,
            view: ArcSwap::new(mirror.view().clone()),
            reported: Notify::new(),
            urgent: watch::Sender::default(),
            restarts: watch::Sender::default(),
            unsaved: Notify::new(),
            unsaved_matters: Notify::new(),
            on_connect: OnceLock::new(),
            folder: Mutex::new(Some(folder)),
            inner: Mutex::new(Inner { mirror, outbox, link: Link::default() }),
            progress: Condvar::new(),
        })
    }

    pub fn lock(&self) -> MutexGuard<'_, Inner> {
        self.inner.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes a change, shows it in the view, and wakes whoever waits or saves.
    pub fn update<T>(&self, change: impl FnOnce(&mut Inner) -> T) -> T {
        let mut inner = self.lock();
        let (revision, version) = (inner.mirror.revision, inner.mirror.confirmed().version);
        let outcome = change(&mut inner);
        self.view.store(inner.mirror.view().clone());
        if inner.mirror.confirmed().version != version {
            self.unsaved_matters.notify_one();
        }
        if inner.mirror.revision != revision {
            self.unsaved.notify_one();
        }
        drop(inner);
        self.progress.notify_all();
        outcome
    }

    pub fn enqueue(&self, report: Report, line: &[u8]) -> Result<Ticket, ReplicaError> {
        let mut inner = self.lock();
        if inner.link.is_closed() {
            return Err(ReplicaError::Closed);
        }
        let ticket = inner.outbox.append(line).map_err(ReplicaError::at(inner.outbox.path()))?;
        let version = inner.mirror.view().version;
        inner.mirror.push(Entry { ticket, bytes: line.len(), report });
        self.view.store(inner.mirror.view().clone());
        // Teammates write stale code for as long as a contract change waits here.
        if inner.mirror.view().version != version {
            self.hurry(ticket);
        }
        drop(inner);
        self.reported.notify_one();
        self.unsaved.notify_one();
        Ok(ticket)
    }

    /// Hurries every report so far, and returns the last one's ticket.
    pub fn flush(&self) -> Ticket {
        let last = self.lock().mirror.last_ticket();
        self.hurry(last);
        last
    }

    pub fn hurry(&self, through: Ticket) {
        self.urgent.send_if_modified(|urgent| {
            let is_later = through > *urgent;
            *urgent = through.max(*urgent);
            is_later
        });
    }

    pub fn restart(&self, inner: &mut Inner) {
        if !inner.link.is_closed() {
            inner.link.phase = Phase::Connecting;
            self.restarts.send_replace(());
        }
    }

    /// Blocks until `ready` has a value, sitting through at most one failed attempt to connect.
    pub fn wait<T>(&self, deadline: Instant, ready: impl Fn(&Inner) -> Option<T>) -> Result<T, ReplicaError> {
        let mut inner = self.lock();
        let mut saw_attempt = false;
        loop {
            if let Some(value) = ready(&inner) {
                return Ok(value);
            }
            match inner.link.phase {
                Phase::Closed => return Err(ReplicaError::Closed),
                Phase::Away { failed_fast: true } if !saw_attempt => self.restart(&mut inner),
                Phase::Away { .. } => break,
                // It is connected, but has been told to hold its reports back.
                Phase::Connected(_) if inner.link.problem.is_some() => break,
                Phase::Connecting | Phase::Connected(_) => {}
            }
            saw_attempt |= matches!(inner.link.phase, Phase::Connecting);
            let Some(left) = deadline.checked_duration_since(Instant::now()) else { break };
            inner = self.progress.wait_timeout(inner, left).unwrap_or_else(PoisonError::into_inner).0;
        }
        Err(ReplicaError::BusAway(inner.link.problem.as_deref().unwrap_or("it did not answer in time").to_owned()))
    }

    /// A failure loses nothing: the bus has the state, and the outbox is cut only after a save.
    pub fn save(&self) {
        if let Some(folder) = self.folder().as_mut()
            && let Err(error) = folder.save(self)
        {
            tracing::warn!(workspace = %self.workspace, %error, "cannot save the replica");
        }
    }

    /// After this, nothing touches the folder, so another replica may.
    pub fn release(&self) {
        let mut folder = self.folder();
        self.update(|inner| inner.link.phase = Phase::Closed);
        *folder = None;
    }

    fn folder(&self) -> MutexGuard<'_, Option<Folder>> {
        self.folder.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
