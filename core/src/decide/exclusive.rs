//! Exclusive claims: of two that could cover the same file or contract, only the first is granted.

use super::Draft;
use crate::{Claim, ContractId, Event, Refusal, SessionId};

/// After one of these, a pattern's segments no longer line up with a path's.
const SPANNING: [&str; 4] = ["**", "{", "[", "\\"];
const SPECIAL: [char; 5] = ['*', '?', '{', '[', '\\'];

impl Draft<'_> {
    pub(super) fn claim_exclusively(
        &mut self,
        session: SessionId,
        files: Vec<String>,
        contracts: Vec<ContractId>,
    ) -> Result<(), Refusal> {
        let own =
            self.state.sessions.get(&session).ok_or_else(|| Refusal::NotFound(format!("no session {session}")))?;
        if self.belongs_to_another(&session) {
            return Err(Refusal::Forbidden(format!("the session {session} is {}'s", own.author.name)));
        }
        for (id, other) in self.state.sessions.iter().filter(|(id, _)| **id != session) {
            if let Some(held) = first_overlap(&other.exclusive, &files, &contracts) {
                let (name, branch) = (&other.author.name, other.holder.label());
                return Err(Refusal::Conflict(format!("{name} holds {held} exclusively (session {id}, on {branch})")));
            }
        }
        if own.exclusive.files != files || own.exclusive.contracts != contracts {
            self.emit(Event::ExclusiveClaimed { session, files, contracts });
        }
        Ok(())
    }
}

fn first_overlap(held: &Claim, files: &[String], contracts: &[ContractId]) -> Option<String> {
    let contract = held.contracts.iter().find(|held| contracts.contains(held)).map(ToString::to_string);
    contract.or_else(|| held.files.iter().find(|held| files.iter().any(|asked| may_overlap(held, asked))).cloned())
}

/// False only if no path can be under both. A claim covers a file, all under a folder, or what a glob matches.
/// Case is ignored, as some file systems ignore it.
fn may_overlap(one: &str, other: &str) -> bool {
    for (one, other) in segments(one).zip(segments(other)) {
        if !agree(start(one).bytes(), start(other).bytes()) {
            return false;
        }
        if SPANNING.iter().any(|mark| one.contains(mark) || other.contains(mark)) {
            return true;
        }
        let is_too_short = |name: &str, pattern: &str| {
            !name.contains(SPECIAL) && name.len() < pattern.bytes().filter(|byte| *byte != b'*').count()
        };
        if !agree(end(one).bytes().rev(), end(other).bytes().rev())
            || is_too_short(one, other)
            || is_too_short(other, one)
        {
            return false;
        }
    }
    true
}

fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|segment| !matches!(*segment, "" | "."))
}

/// What every name that the segment matches starts with.
fn start(segment: &str) -> &str {
    segment.split(SPECIAL).next().unwrap_or_default()
}

fn end(segment: &str) -> &str {
    segment.rsplit(SPECIAL).next().unwrap_or_default()
}

/// As far as the shorter goes.
fn agree(one: impl Iterator<Item = u8>, other: impl Iterator<Item = u8>) -> bool {
    one.zip(other).all(|(one, other)| one.eq_ignore_ascii_case(&other))
}
