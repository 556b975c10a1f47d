//! Reads the watched files of a working tree or a commit, parsing each version once.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use datum_contracts::{Reading, Snapshot};
use datum_core::{CommitId, ContractKind};

use crate::files::{FileError, Stamp, text_of};
use crate::watch::WatchList;
use crate::{Git, GitError, read_text};

/// A file written this recently could be written again within the same clock tick, under the same stamp.
const SETTLING: Duration = Duration::from_millis(50);
/// How many earlier versions of a broken file are tried for one that parses.
const HISTORY_DEPTH: &str = "--max-count=10";
const VERSIONS_KEPT: usize = 4;
const COMMITS_KEPT: usize = 4;

type Parsed = Result<Arc<Reading>, String>;
pub(crate) type Readings = BTreeMap<String, Arc<Reading>>;

/// The watched files of a working tree.
#[derive(Debug, Default)]
pub(crate) struct WorkingFiles {
    /// The last good reading of each.
    pub readings: Readings,
    /// Why some cannot be read as they are now.
    pub problems: Vec<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Scanner {
    versions: HashMap<String, Versions>,
    commits: VecDeque<(CommitId, Arc<Snapshot>)>,
}

/// What is known of one path.
#[derive(Debug, Default)]
struct Versions {
    on_disk: Option<(Stamp, Parsed)>,
    by_content: VecDeque<(u64, Parsed)>,
    /// The last good reading as of each blob.
    by_blob: VecDeque<(String, Option<Arc<Reading>>)>,
}

struct TreeEntry<'a> {
    path: &'a str,
    blob: &'a str,
    kinds: Vec<ContractKind>,
}

impl Scanner {
    pub fn working_tree(
        &mut self,
        git: &Git,
        root: &Path,
        listing: &[(&str, &str)],
        watch: &WatchList,
        previous: &Readings,
    ) -> Result<WorkingFiles, GitError> {
        let mut files = WorkingFiles::default();
        for &(status, path) in listing {
            let Some(kinds) = &watch.kinds_of(path) else { continue };
            let reading = match self.on_disk(root, path, kinds) {
                Some(Ok(reading)) => Some(reading),
                Some(Err(cause)) => {
                    files.problems.push(format!("{path}: {cause}"));
                    previous.get(path).cloned().or_else(|| self.last_good(git, "HEAD", path, kinds))
                }
                // A sparse checkout leaves it off the disk, which is not the same as deleting it.
                None if status == "S" => self.last_good(git, "HEAD", path, kinds),
                None => None,
            };
            files.readings.extend(reading.map(|reading| (path.to_owned(), reading)));
        }
        Ok(files)
    }

    pub fn commit(&mut self, git: &Git, watch: &WatchList, commit: &CommitId) -> Result<Arc<Snapshot>, GitError> {
        if let Some(snapshot) = find(&self.commits, commit) {
            return Ok(snapshot);
        }
        let listing = git.entries(&["ls-tree", "-rz", "--full-tree", commit.as_str()])?;
        let entries: Vec<_> = listing.iter().filter_map(|entry| TreeEntry::parse(entry, watch)).collect();
        let mut readings = Readings::new();
        let mut unread = Vec::new();
        for entry in entries {
            match self.versions.get(entry.path).and_then(|known| find(&known.by_blob, entry.blob)) {
                Some(reading) => readings.extend(reading.map(|reading| (entry.path.to_owned(), reading))),
                None => unread.push(entry),
            }
        }
        let blobs = git.blobs(&unread.iter().map(|entry| entry.blob).collect::<Vec<_>>())?;
        for (TreeEntry { path, blob, ref kinds }, bytes) in unread.into_iter().zip(blobs) {
            let reading =
                self.parse_blob(path, kinds, bytes).or_else(|| self.last_good(git, commit.as_str(), path, kinds));
            remember(&mut self.of(path).by_blob, (blob.to_owned(), reading.clone()), VERSIONS_KEPT);
            readings.extend(reading.map(|reading| (path.to_owned(), reading)));
        }
        let snapshot = Arc::new(assemble(&readings));
        remember(&mut self.commits, (commit.clone(), snapshot.clone()), COMMITS_KEPT);
        Ok(snapshot)
    }

    pub fn parse(&mut self, path: &str, kinds: &[ContractKind], text: &str) -> Parsed {
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        let (content, known) = (hasher.finish(), &mut self.of(path).by_content);
        find(known, &content).unwrap_or_else(|| {
            let parsed = datum_contracts::read(kinds, path, text).map(Arc::new).map_err(|error| error.to_string());
            remember(known, (content, parsed.clone()), VERSIONS_KEPT);
            parsed
        })
    }

    /// `None` if no regular file is there.
    fn on_disk(&mut self, root: &Path, path: &str, kinds: &[ContractKind]) -> Option<Parsed> {
        let file = root.join(path);
        let metadata = file.symlink_metadata().ok().filter(std::fs::Metadata::is_file)?;
        let stamp = Stamp::from(&metadata);
        if let Some((_, parsed)) = self.of(path).on_disk.as_ref().filter(|(known, _)| *known == stamp) {
            return Some(parsed.clone());
        }
        let is_settled = metadata.modified().ok().and_then(|at| at.elapsed().ok()).is_some_and(|age| age > SETTLING);
        let text = read_text(&file).transpose()?.map_err(|error: FileError| error.to_string());
        let parsed = text.and_then(|text| self.parse(path, kinds, &text));
        self.of(path).on_disk = is_settled.then(|| (stamp, parsed.clone()));
        Some(parsed)
    }

    /// The newest version of `path` that parses, at `revision` or before it.
    fn last_good(&mut self, git: &Git, revision: &str, path: &str, kinds: &[ContractKind]) -> Option<Arc<Reading>> {
        let commits = git.text(&["rev-list", HISTORY_DEPTH, revision, "--", path]).ok()?;
        let names: Vec<_> = commits.lines().map(|commit| format!("{commit}:{path}")).collect();
        git.blobs(&names).ok()?.into_iter().find_map(|bytes| self.parse_blob(path, kinds, bytes))
    }

    fn parse_blob(&mut self, path: &str, kinds: &[ContractKind], bytes: Option<Vec<u8>>) -> Option<Arc<Reading>> {
        self.parse(path, kinds, &text_of(&bytes?).ok()?).ok()
    }

    fn of(&mut self, path: &str) -> &mut Versions {
        self.versions.entry(path.to_owned()).or_default()
    }
}

impl<'a> TreeEntry<'a> {
    /// From `MODE TYPE ID\tPATH`, if it is a watched regular file.
    fn parse(entry: &'a str, watch: &WatchList) -> Option<Self> {
        let (about, path) = entry.split_once('\t').filter(|(about, _)| about.starts_with("100"))?;
        Some(Self { path, blob: about.rsplit(' ').next()?, kinds: watch.kinds_of(path)? })
    }
}

pub(crate) fn assemble(readings: &Readings) -> Snapshot {
    Snapshot::assemble(readings.iter().map(|(path, reading)| (path.as_str(), reading.as_ref())))
}

fn find<K: PartialEq<Q>, Q: ?Sized, V: Clone>(recent: &VecDeque<(K, V)>, key: &Q) -> Option<V> {
    recent.iter().find(|(known, _)| known == key).map(|(_, value)| value.clone())
}

fn remember<T>(recent: &mut VecDeque<T>, entry: T, kept: usize) {
    recent.push_front(entry);
    recent.truncate(kept);
}
