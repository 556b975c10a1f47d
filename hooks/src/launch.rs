//! Starts a station in the background.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use crate::Home;
use crate::api::Failure;
use crate::home::{HOME_VARIABLE, open_private};

pub(crate) const POLL: Duration = Duration::from_millis(2);
const MAX_LOG_BYTES: u64 = 1 << 20;

/// The station outlives the agent that starts it, so it must not keep that agent's keys.
const INHERITED: &[&str] = &[
    "PATH",
    "HOME",
    "USER",
    "TMPDIR",
    "XDG_CONFIG_HOME",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_EXEC_PATH",
    "DEVELOPER_DIR",
    "LD_LIBRARY_PATH",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "http_proxy",
    "https_proxy",
    "all_proxy",
    "no_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "DATUM_LOG",
];

/// The allocator would keep what a scan has freed until it is next busy, and a station is mostly idle.
const FRUGAL: [(&str, &str); 2] = [("MIMALLOC_PURGE_DELAY", "0"), ("MIMALLOC_ABANDONED_PAGE_PURGE", "1")];

/// Returns at once. Of several that start together, one takes the lock and the rest exit.
pub(crate) fn spawn_station(home: &Home, executable: &Path) -> Result<Child, Failure> {
    home.folder("")?;
    let log = home.station_log();
    if fs::metadata(&log).is_ok_and(|log| log.len() > MAX_LOG_BYTES) {
        let _ = fs::rename(&log, log.with_extension("log.old"));
    }
    let inherited = INHERITED.iter().filter_map(|name| Some((name, env::var_os(name)?)));
    let mut command = Command::new(executable);
    command.arg("station").env_clear().envs(inherited).env(HOME_VARIABLE, home.path()).current_dir(home.path());
    command.envs(FRUGAL).stdin(Stdio::null()).stdout(Stdio::null()).stderr(open_private(&log)?);
    command.spawn().map_err(|error| Failure::of_file(executable, error))
}

/// Starts a station from this binary, unless one holds the lock.
pub(crate) fn start_station(home: &Home) -> Result<Option<Child>, Failure> {
    if home.has_station() {
        return Ok(None);
    }
    spawn_station(home, &env::current_exe().map_err(Failure::new)?).map(Some)
}

/// Returns once a station listens, starting one if need be.
pub(crate) fn wait_for_station(home: &Home, deadline: Instant) -> Result<(), Failure> {
    let mut started: Option<Child> = None;
    while home.connect().is_err() {
        let exit = started.as_mut().and_then(|child| child.try_wait().ok().flatten());
        if Instant::now() > deadline || exit.is_some_and(|status| !status.success()) {
            return Err(not_started(home));
        }
        if started.is_none() || exit.is_some() {
            started = start_station(home)?;
        }
        thread::sleep(POLL);
    }
    Ok(())
}

pub(crate) fn not_started(home: &Home) -> Failure {
    let log = fs::read_to_string(home.station_log()).unwrap_or_default();
    let cause = log.lines().last().map(|line| format!(": {line}")).unwrap_or_default();
    Failure::new(format!("the station did not start{cause}")).with_hint(format!("see {}", home.station_log().display()))
}
