//! One working tree, as last read.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use datum_contracts::Snapshot;
use datum_core::{Author, Change, CommitId, Surface, WorkspaceId};

use crate::files::{Stamps, text_of};
use crate::scan::{Scanner, WorkingFiles, assemble};
use crate::settings::{CONFIG_FILE, PROJECT_FILE};
use crate::sources::Listing;
use crate::{Git, GitError, Location, Refs, Settings, SettingsError, identity};

/// Files of changes that are checked on every call for an edit made behind the hooks' back.
const STAMPED_SOURCES: usize = 16;

#[derive(Debug, thiserror::Error)]
pub enum CheckoutError {
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Settings(#[from] SettingsError),
}

/// How one state of a branch differs from its merge base with the trunk.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ChangeSet {
    pub base: Option<CommitId>,
    pub changes: Vec<Change>,
}

/// The checkout as it would be after a write to a watched file.
#[derive(Debug)]
pub struct Preview {
    pub surface: Arc<Surface>,
    pub changes: Vec<Change>,
}

#[derive(Debug)]
pub struct Checkout {
    pub location: Location,
    /// The last that loaded.
    pub settings: Settings,
    /// Why the settings on disk are not the ones in use.
    pub broken_settings: Option<SettingsError>,
    pub author: Author,
    pub workspace: WorkspaceId,
    /// The repository has no origin and no name in `datum.json`, and either would rename its workspace.
    pub has_provisional_workspace: bool,
    pub refs: Refs,
    /// The working tree's changes, uncommitted edits included.
    pub change_set: ChangeSet,
    pub(crate) git: Git,
    pub(crate) listing: Listing,
    scanner: Scanner,
    files: WorkingFiles,
    working: Arc<Snapshot>,
    base: Arc<Snapshot>,
    settings_stamps: Stamps,
    git_stamps: Stamps,
    source_stamps: Stamps,
}

impl Checkout {
    pub fn open(location: Location) -> Result<Self, CheckoutError> {
        let settings_stamps = stamp_settings(&location);
        let settings = Settings::load(&location.root)?;
        let git = Git::new(&location.root);
        let (workspace, has_provisional_workspace) = identity::workspace(&location, &settings);
        let mut checkout = Self {
            author: identity::author(&git),
            workspace,
            has_provisional_workspace,
            refs: Refs::default(),
            change_set: ChangeSet::default(),
            broken_settings: None,
            listing: Listing::default(),
            scanner: Scanner::default(),
            files: WorkingFiles::default(),
            working: Arc::default(),
            base: Arc::default(),
            git_stamps: Stamps::default(),
            source_stamps: Stamps::default(),
            settings_stamps,
            settings,
            location,
            git,
        };
        checkout.read_refs()?;
        checkout.read_files()?;
        Ok(checkout)
    }

    /// Whether git, the settings and the files of its changes are as they were. Costs a few `stat` calls.
    pub fn looks_current(&self) -> bool {
        self.git_stamps.still_hold() && self.settings_stamps.still_hold() && self.source_stamps.still_hold()
    }

    /// Reads again whatever has changed.
    pub fn refresh(&mut self) -> Result<(), GitError> {
        self.refresh_with(false)
    }

    fn refresh_with(&mut self, rereads_git: bool) -> Result<(), GitError> {
        let settings_changed = !self.settings_stamps.still_hold();
        if settings_changed {
            self.settings_stamps = stamp_settings(&self.location);
            self.broken_settings = match Settings::load(&self.location.root) {
                Ok(settings) => {
                    // What is cached was read under the old watch list.
                    (self.settings, self.scanner) = (settings, Scanner::default());
                    None
                }
                Err(error) => Some(error),
            };
        }
        if rereads_git || settings_changed || !self.git_stamps.still_hold() {
            self.reread_identity();
            self.read_refs()?;
        }
        self.read_files()
    }

    /// As [`Checkout::refresh`], and also what has no stamp: other branches and git's global configuration.
    pub fn reload(&mut self) -> Result<(), GitError> {
        self.refresh_with(true)
    }

    fn reread_identity(&mut self) {
        self.author = identity::author(&self.git);
        (self.workspace, self.has_provisional_workspace) = identity::workspace(&self.location, &self.settings);
    }

    /// Lets imports lead to a file that may be new.
    pub fn list(&mut self, path: &str) {
        self.listing.add(path);
    }

    pub fn surface(&self) -> &Arc<Surface> {
        self.working.surface()
    }

    /// Whether the working tree, or the merge base that it starts from, has `change`.
    pub fn has(&self, change: &Change) -> bool {
        self.surface().reflects(change) || self.base.surface().reflects(change)
    }

    pub fn is_watched(&self, path: &str) -> bool {
        self.settings.watch.kinds_of(path).is_some()
    }

    /// Settings and watched files that could not be used, each with its cause.
    pub fn problems(&self) -> Vec<String> {
        let broken = self.broken_settings.iter().map(ToString::to_string);
        let found = self.refs.trunk.as_ref().map(|trunk| &trunk.branch);
        let trunk = self.settings.trunk.iter().filter(|&named| found.is_some_and(|found| found != named));
        let trunk = trunk.map(|named| format!("{CONFIG_FILE}: the trunk {named:?} is no branch here or on origin"));
        broken.chain(trunk).chain(self.settings.warnings.iter().chain(&self.files.problems).cloned()).collect()
    }

    /// `None` if `path` is not watched, or if `text` does not parse and so would change nothing.
    pub fn preview(&mut self, path: &str, text: &str) -> Option<Preview> {
        let reading = self.scanner.parse(path, &self.settings.watch.kinds_of(path)?, text).ok()?;
        let mut readings = self.files.readings.clone();
        readings.insert(path.to_owned(), reading);
        let snapshot = assemble(&readings);
        Some(Preview { changes: snapshot.changes_since(&self.base), surface: snapshot.surface().clone() })
    }

    /// The changes of a branch that no worktree is on.
    pub fn changes_at(&mut self, commit: &CommitId) -> Result<ChangeSet, GitError> {
        let base = self.base_of(commit);
        let (head, from) = (self.snapshot_at(commit)?, self.snapshot_at(&base)?);
        Ok(ChangeSet { changes: head.changes_since(&from), base: Some(base) })
    }

    /// Each file's text at `commit`: empty where it was not there, or is not text.
    pub fn texts_at(&self, commit: &CommitId, paths: &[&str]) -> Result<Vec<String>, GitError> {
        let names: Vec<_> = paths.iter().map(|path| format!("{commit}:{path}")).collect();
        let texts = self.git.blobs(&names)?.into_iter().map(|bytes| text_of(&bytes?).ok());
        Ok(texts.map(Option::unwrap_or_default).collect())
    }

    /// The files of `commit` that the working tree no longer has.
    pub fn deleted_since(&self, commit: &CommitId) -> Result<Vec<String>, GitError> {
        let mut paths = self.git.entries(&["ls-tree", "-rz", "--name-only", "--full-tree", commit.as_str()])?;
        paths.retain(|path| self.location.root.join(path).symlink_metadata().is_err());
        Ok(paths)
    }

    pub fn has_commit(&self, commit: &CommitId) -> bool {
        self.git.text(&["cat-file", "-e", commit.as_str()]).is_ok()
    }

    /// The roots of the clone's worktrees that are on no branch.
    pub fn detached_worktrees(&self) -> Result<Vec<PathBuf>, GitError> {
        let listing = self.git.text(&["worktree", "list", "--porcelain"])?;
        let detached = listing.split("\n\n").filter(|record| record.lines().any(|line| line == "detached"));
        let roots = detached.filter_map(|record| record.lines().next()?.strip_prefix("worktree "));
        Ok(roots.filter_map(|root| std::fs::canonicalize(root).ok()).collect())
    }

    pub(crate) fn snapshot_at(&mut self, commit: &CommitId) -> Result<Arc<Snapshot>, GitError> {
        self.scanner.commit(&self.git, &self.settings.watch, commit)
    }

    /// With no history in common with a trunk, a commit is its own base: nothing committed is a change.
    fn base_of(&self, commit: &CommitId) -> CommitId {
        let trunk = self.refs.trunk.as_ref();
        trunk.and_then(|trunk| self.git.merge_base(commit, &trunk.commit)).unwrap_or_else(|| commit.clone())
    }

    fn read_refs(&mut self) -> Result<(), GitError> {
        let Location { git_dir, common_dir, .. } = &self.location;
        // Stamped before reading, so that a move in between shows on the next call.
        let mut stamps = Stamps::default();
        stamps.add(["HEAD", "index"].map(|name| git_dir.join(name)));
        stamps.add(["config", "packed-refs", "reftable/tables.list"].map(|name| common_dir.join(name)));
        stamps.add(self.refs.files().map(|name| common_dir.join(name)));
        let refs = Refs::read(&self.git, self.settings.trunk.as_deref())?;
        let stamped: BTreeSet<_> = self.refs.files().collect();
        stamps.add(refs.files().filter(|name| !stamped.contains(name)).map(|name| common_dir.join(name)));

        self.refs = refs;
        let base = self.refs.head.as_ref().map(|head| self.base_of(head));
        self.base = base.as_ref().map(|base| self.snapshot_at(base)).transpose()?.unwrap_or_default();
        self.change_set.base = base;
        self.git_stamps = stamps;
        Ok(())
    }

    fn read_files(&mut self) -> Result<(), GitError> {
        let (root, previous) = (&self.location.root, &self.files.readings);
        let mut entries = self.git.entries(&["ls-files", "-zt", "--cached", "--others", "--exclude-standard"])?;
        entries.dedup();
        let entries: Vec<_> = entries.iter().filter_map(|entry| entry.split_once(' ')).collect();
        self.listing.replace(entries.iter().map(|&(_, path)| path));
        let files = self.scanner.working_tree(&self.git, root, &entries, &self.settings.watch, previous)?;
        let same = |(new, old): ((&String, &Arc<_>), (&String, &Arc<_>))| new.0 == old.0 && Arc::ptr_eq(new.1, old.1);
        if files.readings.len() != previous.len() || !files.readings.iter().zip(previous).all(same) {
            self.working = Arc::new(assemble(&files.readings));
        }
        self.files = files;
        self.change_set.changes = self.working.changes_since(&self.base);

        let sources: BTreeSet<_> = self.change_set.changes.iter().flat_map(|change| &change.sources).collect();
        self.source_stamps = Stamps::default();
        self.source_stamps.add(sources.into_iter().take(STAMPED_SOURCES).map(|source| root.join(source)));
        Ok(())
    }
}

fn stamp_settings(location: &Location) -> Stamps {
    let mut stamps = Stamps::default();
    stamps.add([PROJECT_FILE, CONFIG_FILE].map(|name| location.root.join(name)));
    stamps
}
