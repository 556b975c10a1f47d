//! The file of reports, one JSON object to a line. It grows at the end and is cut from the front.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use datum_core::Timestamp;
use datum_core::api::Submission;
use serde::{Deserialize, Serialize};

use super::disk::replace_file;

/// Delivered lines wait for the file to be all delivered, which is free to empty, up to this size.
const SLACK_BYTES: u64 = 1 << 20;

/// Names one report to the replica that took it. Later reports have greater tickets.
// It counts the bytes that the file has held, up to the report's end.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(u64);

#[derive(Serialize, Deserialize)]
pub(super) struct Report {
    pub at: Timestamp,
    pub submission: Submission,
}

impl Report {
    pub fn to_line(&self) -> serde_json::Result<Vec<u8>> {
        let mut line = serde_json::to_vec(self)?;
        line.push(b'\n');
        Ok(line)
    }
}

/// A report with its place in the file.
pub(super) struct Entry {
    pub ticket: Ticket,
    pub bytes: usize,
    pub report: Report,
}

pub(super) struct Outbox {
    path: PathBuf,
    file: Arc<File>,
    start: Ticket,
    end: Ticket,
}

impl Outbox {
    pub fn open(path: &Path) -> io::Result<(Self, Vec<Entry>)> {
        let mut file = OpenOptions::new().read(true).append(true).create(true).open(path)?;
        let mut text = Vec::new();
        file.read_to_end(&mut text)?;

        let (mut entries, mut end) = (Vec::new(), Ticket(0));
        for line in text.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n")) {
            end.0 += line.len() as u64;
            match serde_json::from_slice(line) {
                Ok(report) => entries.push(Entry { ticket: end, bytes: line.len(), report }),
                Err(error) => tracing::warn!(outbox = %path.display(), %error, "skipping an unreadable report"),
            }
        }
        // A line with no end was being written when the process died. Nobody was told that it was safe.
        file.set_len(end.0)?;
        Ok((Self { path: path.to_owned(), file: Arc::new(file), start: Ticket(0), end }, entries))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// For syncing it without holding up those who append.
    pub fn file(&self) -> Arc<File> {
        self.file.clone()
    }

    pub fn append(&mut self, line: &[u8]) -> io::Result<Ticket> {
        if let Err(error) = self.file.write_all(line) {
            // Half a line would spoil the next one.
            self.file.set_len(self.end.0 - self.start.0)?;
            return Err(error);
        }
        self.end.0 += line.len() as u64;
        Ok(self.end)
    }

    /// Lets the file drop every report up to `ticket`.
    pub fn discard_through(&mut self, ticket: Ticket) -> io::Result<()> {
        let dead = ticket.0 - self.start.0;
        if ticket == self.end {
            self.file.set_len(0)?;
        } else if dead > SLACK_BYTES {
            let mut rest = vec![0; (self.end.0 - ticket.0) as usize];
            self.file.read_exact_at(&mut rest, dead)?;
            self.file = Arc::new(replace_file(&self.path, &rest)?);
        } else {
            return Ok(());
        }
        self.start = ticket;
        Ok(())
    }
}
