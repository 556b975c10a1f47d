//! A replica's folder: the confirmed state, the outbox and a lock.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use datum_core::{CommandId, LogId, Workspace};
use serde::{Deserialize, Serialize};
use tokio::time::{sleep, timeout};

use super::mirror::Mirror;
use super::outbox::Outbox;
use super::shared::Shared;
use crate::ReplicaError;

const STATE: &str = "state.json";
const OUTBOX: &str = "outbox.jsonl";
const LOCK: &str = "lock";

const BUILD: &str = env!("CARGO_PKG_VERSION");
/// Keeps the work of saving away from the hook that caused it.
const SAVE_SOON: Duration = Duration::from_millis(50);
const SAVE_LATER: Duration = Duration::from_secs(2);

#[derive(Default, Serialize, Deserialize)]
struct Saved {
    build: String,
    log: Option<LogId>,
    /// The last report that `state` reflects. The outbox may still hold it and those before it.
    settled: Option<CommandId>,
    state: Workspace,
}

pub(super) struct Folder {
    dir: PathBuf,
    lock: File,
    saved_revision: u64,
}

impl Folder {
    pub fn open(dir: &Path) -> Result<(Self, Mirror, Outbox), ReplicaError> {
        DirBuilder::new().recursive(true).mode(0o700).create(dir).map_err(ReplicaError::at(dir))?;
        let lock = File::create(dir.join(LOCK)).map_err(ReplicaError::at(dir))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => ReplicaError::InUse(dir.to_owned()),
            TryLockError::Error(error) => ReplicaError::at(dir)(error),
        })?;
        let folder = Self { dir: dir.to_owned(), lock, saved_revision: 0 };

        // The bus can supply a state that is missing or damaged.
        let saved = fs::read(dir.join(STATE)).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let Saved { build, log, settled, state } = saved.unwrap_or_default();
        // Another release may have skipped events that this one knows. Its state serves until the bus answers.
        let log = log.filter(|_| build == BUILD);
        let path = dir.join(OUTBOX);
        let (outbox, entries) = Outbox::open(&path).map_err(ReplicaError::at(&path))?;
        Ok((folder, Mirror::restore(log, state, settled, entries), outbox))
    }

    /// Saves the state before it cuts the outbox, so that a crash leaves each report in one or both.
    pub fn save(&mut self, shared: &Shared) -> io::Result<()> {
        let inner = shared.lock();
        let mirror = &inner.mirror;
        let (ticket, settled) = mirror.settled.clone().unzip();
        let saved =
            Saved { build: BUILD.to_owned(), log: mirror.log.clone(), settled, state: mirror.confirmed().clone() };
        let revision = mirror.revision;
        let undelivered = (!mirror.is_settled()).then(|| inner.outbox.file());
        drop(inner);

        undelivered.map_or(Ok(()), |outbox| outbox.sync_data())?;
        let is_stale = revision != self.saved_revision;
        if is_stale {
            replace_file(&self.dir.join(STATE), &serde_json::to_vec(&saved)?)?;
        }
        File::open(&self.dir)?.sync_all()?;
        self.saved_revision = revision;
        ticket.filter(|_| is_stale).map_or(Ok(()), |ticket| shared.lock().outbox.discard_through(ticket))
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // Closing is not enough while a child process that is just starting shares the descriptor.
        let _ = self.lock.unlock();
    }
}

/// Replaces `path` in one step, and returns the new file open for appending.
/// The draft's name is fixed, so crashes leave no litter.
pub(super) fn replace_file(path: &Path, contents: &[u8]) -> io::Result<File> {
    let draft = path.with_extension("draft");
    let mut file = OpenOptions::new().read(true).append(true).create(true).open(&draft)?;
    file.set_len(0)?;
    file.write_all(contents)?;
    file.sync_data()?;
    fs::rename(draft, path)?;
    Ok(file)
}

pub(super) async fn keep_saving(shared: Arc<Shared>) {
    loop {
        shared.unsaved.notified().await;
        let _ = timeout(SAVE_LATER, shared.unsaved_matters.notified()).await;
        sleep(SAVE_SOON).await;
        let shared = shared.clone();
        let _ = tokio::task::spawn_blocking(move || shared.save()).await;
    }
}
