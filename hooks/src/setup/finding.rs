//! The result of one of `datum doctor`'s checks.

use std::fmt::{self, Display};
use std::path::Path;

use serde::Serialize;

use super::plan::BrokenFile;

#[derive(Debug, Serialize)]
pub struct Finding {
    /// A stable name for what was checked.
    pub check: &'static str,
    pub level: Level,
    pub message: String,
    /// A shell command.
    pub fix: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Ok,
    /// A limit to know about.
    Note,
    /// Some stale writes are getting through.
    Problem,
}

impl Finding {
    pub fn ok(check: &'static str, message: impl ToString) -> Self {
        Self { check, level: Level::Ok, message: message.to_string(), fix: None }
    }

    pub fn note(check: &'static str, message: impl ToString) -> Self {
        Self { level: Level::Note, ..Self::ok(check, message) }
    }

    pub fn problem(check: &'static str, message: impl ToString, fix: impl ToString) -> Self {
        Self { level: Level::Problem, ..Self::ok(check, message) }.with_fix(fix)
    }

    #[must_use]
    pub fn with_fix(self, fix: impl ToString) -> Self {
        Self { fix: Some(fix.to_string()), ..self }
    }

    pub fn is_problem(&self) -> bool {
        self.level == Level::Problem
    }

    /// A problem that only an edit by hand can fix.
    pub(super) fn in_file(check: &'static str, broken: &BrokenFile) -> Self {
        Self::problem(check, broken, edit_command(&broken.path, broken.line))
    }
}

impl Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = match self.level {
            Level::Ok => "ok",
            Level::Note => "note",
            Level::Problem => "PROBLEM",
        };
        write!(out, "{label:<8} {}", self.message)?;
        self.fix.iter().try_for_each(|fix| write!(out, "\n{:<8} run: {fix}", ""))
    }
}

/// The command that opens a file in the user's editor.
pub fn edit_command(path: &Path, line: Option<usize>) -> String {
    format!("${{EDITOR:-vi}} {}{}", line.map(|line| format!("+{line} ")).unwrap_or_default(), quoted(path))
}

/// `path` as one word of a shell command.
pub fn quoted(path: &Path) -> String {
    shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned()
}
