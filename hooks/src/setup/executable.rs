//! Whether the bare `datum` in the hooks finds this program. If it does not, agents say nothing.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use datum_checkout::resolve;

use super::finding::{Finding, quoted};
use super::wiring::PROGRAM;

const CHECK: &str = "path";
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Looks for it in `search_path`, as a hook's launcher does.
pub(super) fn check(search_path: &OsStr) -> Finding {
    let this = std::env::current_exe().unwrap_or_default();
    let fix = format!("export PATH={}:\"$PATH\"", quoted(this.parent().unwrap_or(&this)));
    // A relative entry finds another program, or none, in each folder that an agent moves to.
    let folders = std::env::split_paths(search_path).filter(|folder| folder.is_absolute());
    let Ok(found) = which::which_in(PROGRAM, std::env::join_paths(folders).ok(), "/") else {
        return Finding::problem(CHECK, "`datum` is not on the PATH, so no hook can start", fix);
    };
    let fault = if resolve(&found) == resolve(&this) { None } else { difference(&found) };
    match fault {
        None => Finding::ok(CHECK, format!("hooks run {}, version {VERSION}", found.display())),
        Some(fault) => Finding::problem(CHECK, format!("hooks run {}, which {fault}", found.display()), fix),
    }
}

/// How `program` differs from this one, if it does.
fn difference(program: &Path) -> Option<String> {
    let printed = match Command::new(program).arg("--version").output() {
        Ok(output) if output.status.success() => String::from_utf8_lossy(&output.stdout).into_owned(),
        Ok(output) => return Some(format!("fails ({})", output.status)),
        Err(cause) => return Some(format!("cannot start: {cause}")),
    };
    let expected = format!("{PROGRAM} {VERSION}");
    let stray = printed.lines().find(|line| *line != expected);
    match (printed.lines().any(|line| line == expected), stray) {
        (true, None) => None,
        (true, Some(line)) => Some(format!("also prints {line:?}; any stray output voids a denial")),
        (false, line) => Some(format!("is {:?} and not {expected:?}", line.unwrap_or_default())),
    }
}
