use std::error::Error;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use datum_core::Refusal;
use datum_core::api::Problem;

/// Each message is complete, and fit to show to a user.
#[derive(Debug, Clone, thiserror::Error)]
pub enum ClientError {
    #[error("cannot use {url:?} as a bus URL: {cause}")]
    BadUrl { url: String, cause: String },
    #[error("cannot reach the bus at {url}: {cause}")]
    Unreachable { url: String, cause: String },
    #[error("the bus answered {}: {}", .0.status, .0.detail)]
    Problem(Problem),
    /// A 429: the organisation is past its rate limit or a quota.
    #[error("the bus answered 429: {}", problem.detail)]
    Throttled { problem: Problem, retry_after: Duration },
    #[error("cannot understand the bus's answer: {0}")]
    Malformed(String),
    #[error("the bus now has another log")]
    LogReplaced,
}

impl ClientError {
    /// The HTTP status, if the bus answered with an error.
    pub fn status(&self) -> Option<u16> {
        match self {
            Self::Problem(problem) | Self::Throttled { problem, .. } => Some(problem.status),
            _ => None,
        }
    }

    /// How long the bus asked to be left alone.
    pub fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::Throttled { retry_after, .. } => Some(*retry_after),
            _ => None,
        }
    }

    pub(crate) fn unreachable(url: &str, error: &(dyn Error + 'static)) -> Self {
        Self::Unreachable { url: url.to_owned(), cause: root_cause(error) }
    }

    pub(crate) fn malformed(cause: impl ToString) -> Self {
        Self::Malformed(cause.to_string())
    }

    /// Whether the fault is in what was sent, so that sending it again cannot help.
    pub(crate) fn blames_the_body(&self) -> bool {
        matches!(self, Self::Problem(problem) if problem.kind == Problem::INVALID_BODY || problem.status == 413)
    }
}

/// The outer layers of an HTTP error only repeat that a request failed.
pub(crate) fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}

#[derive(Debug, thiserror::Error)]
pub enum ReplicaError {
    #[error("cannot use {}: {cause}", path.display())]
    Disk { path: PathBuf, cause: io::Error },
    #[error("the replica in {} is already open", .0.display())]
    InUse(PathBuf),
    #[error("the replica is closed")]
    Closed,
    /// No bus would take the command, so it was not sent.
    #[error(transparent)]
    Invalid(#[from] Refusal),
    /// The request was not sent.
    #[error("this needs the bus: {0}")]
    BusAway(String),
    #[error("the bus did not confirm in time; the request may still take effect")]
    Unconfirmed,
    #[error(transparent)]
    Client(#[from] ClientError),
}

impl ReplicaError {
    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Disk { path: path.to_owned(), cause }
    }
}
