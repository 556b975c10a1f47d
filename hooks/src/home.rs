//! The folder that holds one user's state, and where each thing is in it.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::{env, path};

use crate::api::Failure;

pub(crate) const HOME_VARIABLE: &str = "DATUM_HOME";
pub(crate) const SOCKET: &str = "station.sock";
/// The shortest limit on a socket's path among the systems that Datum runs on.
const SOCKET_PATH_BYTES: usize = 103;

#[derive(Debug, Clone)]
pub struct Home {
    path: PathBuf,
}

impl Home {
    /// `DATUM_HOME`, or else `datum` in the user's state folder.
    pub fn from_env() -> Result<Self, Failure> {
        let folder = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let path = folder(HOME_VARIABLE)
            .or_else(|| Some(folder("XDG_STATE_HOME")?.join("datum")))
            .or_else(|| Some(env::home_dir()?.join(".local/state/datum")))
            .ok_or_else(|| Failure::new("this user has no home folder").with_hint("set DATUM_HOME"))?;
        path::absolute(&path).map(Self::at).map_err(|error| Failure::of_file(&path, error))
    }

    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn station_log(&self) -> PathBuf {
        self.path.join("station.log")
    }

    /// Locked by the running station, and holds its process id.
    pub fn station_lock(&self) -> PathBuf {
        self.path.join("station.lock")
    }

    /// Exists while the user knows that the station is away.
    pub(crate) fn warning_mark(&self) -> PathBuf {
        self.path.join("warned")
    }

    /// Whether a station is starting, running or stopping.
    pub(crate) fn has_station(&self) -> bool {
        is_locked(&self.station_lock())
    }

    pub(crate) fn connect(&self) -> io::Result<UnixStream> {
        let socket = self.path.join(SOCKET);
        if socket.as_os_str().len() <= SOCKET_PATH_BYTES {
            return UnixStream::connect(socket);
        }
        let start = env::current_dir();
        env::set_current_dir(&self.path)?;
        let connected = UnixStream::connect(SOCKET);
        if let Ok(start) = start {
            env::set_current_dir(start)?;
        }
        connected
    }

    /// A folder in the home that only this user can enter, made if it is missing.
    pub(crate) fn folder(&self, name: impl AsRef<Path>) -> Result<PathBuf, Failure> {
        let path = self.path.join(name);
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&path);
        made.map_err(|error| Failure::of_file(&path, error))?;
        Ok(path)
    }
}

/// Opens a file to append to or to lock, making it private if it is new.
pub(crate) fn open_private(path: &Path) -> Result<File, Failure> {
    File::options().create(true).append(true).mode(0o600).open(path).map_err(|error| Failure::of_file(path, error))
}

/// `None` if another process holds the lock. It is held until the file is dropped.
pub(crate) fn try_lock(path: &Path) -> Result<Option<File>, Failure> {
    let file = open_private(path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(Failure::of_file(path, error)),
    }
}

pub(crate) fn is_locked(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// Replaces a private file whole, so that a reader or a crash never sees half of it.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let write = || {
        let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        draft.write_all(bytes)?;
        fs::rename(draft.into_temp_path().keep()?, path)
    };
    write().map_err(|error| Failure::of_file(path, error))
}
