//! Keeps members out of each other's clones. Their ids are no secret: every member reads them in the log.

use super::Draft;
use crate::{Author, CloneId, Command, Holder, Refusal};

impl Draft<'_> {
    /// A pushed branch belongs to nobody: whichever station fetches it reports what it holds.
    pub(super) fn check_ownership(&self, command: &Command) -> Result<(), Refusal> {
        let owner = match command {
            Command::PublishChanges { holder, .. } => self.holder_owner(holder),
            Command::GrantWaiver { waiver } => self.holder_owner(&waiver.holder),
            Command::PauseFence { clone, .. } | Command::ResumeFence { clone } => {
                self.state.pauses.get(clone).map(|pause| &pause.by).or_else(|| self.clone_owner(clone))
            }
            _ => None,
        };
        match owner {
            Some(owner) if !owner.is_same_person(&self.caller.author) && !self.caller.is_admin => {
                Err(Refusal::Forbidden(format!("that clone is {}'s", owner.name)))
            }
            _ => Ok(()),
        }
    }

    fn holder_owner(&self, holder: &Holder) -> Option<&Author> {
        let clone = holder.clone_id()?;
        self.state.holders.get(holder).and_then(|held| held.by.as_ref()).or_else(|| self.clone_owner(clone))
    }

    /// Whoever holds changes in it, or else has worked in it for longest.
    fn clone_owner(&self, clone: &CloneId) -> Option<&Author> {
        let holders = self.state.holders.iter().filter(|(holder, _)| holder.clone_id() == Some(clone));
        let sessions = self.state.sessions.values().filter(|session| session.holder.clone_id() == Some(clone));
        let holding = holders.filter_map(|(_, held)| held.by.as_ref()).next();
        holding.or_else(|| sessions.min_by_key(|session| session.started_at).map(|session| &session.author))
    }
}
