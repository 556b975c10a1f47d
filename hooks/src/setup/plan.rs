//! Changes to several files, all worked out before the first is written.

use std::fmt::Display;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use datum_checkout::{read_text, resolve};
use serde::Serialize;
use tempfile::NamedTempFile;

use crate::api::Failure;

/// A file that cannot be used as it is.
#[derive(Debug, thiserror::Error)]
#[error("{}{}: {cause}", path.display(), line.map(|line| format!(", line {line}")).unwrap_or_default())]
pub(super) struct BrokenFile {
    pub path: PathBuf,
    pub line: Option<usize>,
    cause: String,
}

#[derive(Debug, Default)]
#[must_use]
pub struct Plan {
    steps: Vec<Step>,
}

#[derive(Debug)]
struct Step {
    touched: Touched,
    /// `None` to delete the file.
    text: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Touched {
    pub path: PathBuf,
    pub action: Action,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Created,
    Updated,
    Removed,
}

impl Plan {
    /// Plans to turn `before` into `after`, where `None` is no file.
    pub(super) fn change(&mut self, path: &Path, before: Option<&str>, after: Option<String>) {
        let action = match (before, after.as_deref()) {
            (before, after) if before == after => return,
            (None, _) => Action::Created,
            (_, None) => Action::Removed,
            _ => Action::Updated,
        };
        self.steps.push(Step { touched: Touched { path: path.to_owned(), action }, text: after });
    }

    /// Each file is replaced in one step, and none until the new text of all is on disk.
    pub fn apply(self) -> Result<Vec<Touched>, Failure> {
        let staged = self.steps.iter().map(|step| step.stage().map_err(|cause| step.failure(&cause)));
        for (step, replacement) in self.steps.iter().zip(staged.collect::<Result<Vec<_>, _>>()?) {
            step.commit(replacement).map_err(|cause| step.failure(&cause))?;
        }
        Ok(self.steps.into_iter().map(|step| step.touched).collect())
    }
}

impl Step {
    fn stage(&self) -> io::Result<Option<NamedTempFile>> {
        let Some(text) = &self.text else { return Ok(None) };
        let target = resolve(&self.touched.path);
        let folder = target.parent().unwrap_or(&target);
        fs::create_dir_all(folder)?;
        // The umask narrows this, as for any new file.
        let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        if let Ok(existing) = fs::metadata(&target) {
            file.as_file().set_permissions(existing.permissions())?;
        }
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        Ok(Some(file))
    }

    fn commit(&self, replacement: Option<NamedTempFile>) -> io::Result<()> {
        let path = &self.touched.path;
        if let Some(file) = replacement {
            return file.persist(resolve(path)).map(drop).map_err(|failed| failed.error);
        }
        fs::remove_file(path)?;
        // This takes only a folder that is now empty.
        let _ = path.parent().map(fs::remove_dir);
        Ok(())
    }

    fn failure(&self, cause: &io::Error) -> Failure {
        Failure::new(format!("cannot change {}: {cause}", self.touched.path.display()))
    }
}

impl BrokenFile {
    pub const HINT: &str = "nothing was changed; correct that file, then run the command again";

    pub fn new(path: &Path, line: Option<usize>, cause: impl Display) -> Self {
        Self { path: path.to_owned(), line, cause: cause.to_string() }
    }
}

impl From<BrokenFile> for Failure {
    fn from(broken: BrokenFile) -> Self {
        Self::new(broken).with_hint(BrokenFile::HINT)
    }
}

/// A file's text, if writing it back would give the same bytes.
pub(super) fn read_exactly(path: &Path) -> Result<Option<String>, BrokenFile> {
    let Some(text) = read_text(path).map_err(|cause| BrokenFile::new(path, None, cause))? else {
        return if path.is_symlink() { Err(BrokenFile::new(path, None, "it links to no file")) } else { Ok(None) };
    };
    match text.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER)) {
        Some(index) if fs::read_to_string(path).is_err() => {
            Err(BrokenFile::new(path, Some(index + 1), "it is not UTF-8 text"))
        }
        _ => Ok(Some(text)),
    }
}
