//! What the station remembers between runs that does not belong in the log.

use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use datum_core::digest;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Home;
use crate::api::Failure;
use crate::home::replace;

/// A value with a JSON file of its own in the home.
pub(super) struct Stored<T> {
    home: Home,
    folder: &'static str,
    path: PathBuf,
    value: T,
    is_saved: bool,
}

impl<T: Serialize + DeserializeOwned> Stored<T> {
    pub fn load(home: &Home, folder: &'static str, key: impl AsRef<[u8]>, fresh: impl FnOnce() -> T) -> Self {
        let path = home.path().join(folder).join(digest([key])).with_extension("json");
        Self { value: read(&path).unwrap_or_else(fresh), home: home.clone(), folder, path, is_saved: true }
    }

    /// The caller is to `save` afterwards.
    pub fn edit(&mut self) -> &mut T {
        self.is_saved = false;
        &mut self.value
    }

    pub fn save(&mut self) -> Result<(), Failure> {
        if !self.is_saved {
            self.home.folder(self.folder)?;
            replace(&self.path, &serde_json::to_vec(&self.value).map_err(Failure::new)?)?;
            self.is_saved = true;
        }
        Ok(())
    }
}

impl<T> Deref for Stored<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

pub(super) fn files(home: &Home, folder: &str) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(home.path().join(folder)).into_iter().flatten().flatten().map(|entry| entry.path())
}

pub(super) fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let parsed = serde_json::from_slice(&fs::read(path).ok()?);
    parsed.inspect_err(|error| tracing::warn!("{} is ignored: {error}", path.display())).ok()
}
