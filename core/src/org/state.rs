//! The projection of an organisation's stream: what is live now.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::decide::decide;
use super::{
    Email, Invite, InviteDigest, InviteId, OrgCommand, OrgEvent, Permission, Quotas, Role, SignIn, Token, TokenId,
};
use crate::api::WorkspaceInfo;
use crate::{Author, CommandId, Envelope, Projection, Refusal, Timestamp, WorkspaceId};

/// Cheap to clone: its parts are shared until an event touches them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Org {
    /// The last event applied.
    pub seq: u64,
    /// `None` for an organisation that does not exist.
    pub created_at: Option<Timestamp>,
    /// Those that the operator has set.
    pub quotas: Quotas,
    pub members: Arc<BTreeMap<Email, Arc<Member>>>,
    pub tokens: Arc<BTreeMap<TokenId, Arc<Token>>>,
    pub invites: Arc<BTreeMap<InviteId, Invite>>,
    pub workspaces: Arc<BTreeMap<WorkspaceId, WorkspaceInfo>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    pub role: Role,
    pub joined_at: Timestamp,
    pub sign_ins: BTreeSet<SignIn>,
}

/// A live token with its member.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Grant {
    pub token: Arc<Token>,
    pub member: Arc<Member>,
}

impl Grant {
    pub fn role(&self) -> Role {
        self.token.ceiling.map_or(self.member.role, |ceiling| ceiling.min(self.member.role))
    }

    pub fn author(&self) -> Author {
        Author { name: self.member.name.clone(), email: self.token.email.to_string() }
    }

    /// Within its scope.
    pub fn is_admin(&self) -> bool {
        Permission::Administer.allows(self.role(), self.token.kind)
    }

    /// Whether it may see the tokens and invites of `member`.
    pub fn oversees(&self, member: &Email) -> bool {
        self.token.email == *member || self.is_admin()
    }

    /// Whether it has `permission` in one workspace or, with `None`, over the whole organisation.
    pub fn check(&self, permission: Permission, workspace: Option<&WorkspaceId>) -> Result<(), Refusal> {
        match &self.token.workspace {
            Some(own) if Some(own) != workspace => {
                Err(Refusal::Forbidden(format!("this token opens only the workspace {own}")))
            }
            _ => permission.check(self.role(), self.token.kind),
        }
    }
}

impl Org {
    pub fn grant(&self, id: &TokenId, now: Timestamp) -> Option<Grant> {
        let token = self.tokens.get(id).filter(|token| token.expires_at > now)?;
        Some(Grant { token: token.clone(), member: self.members.get(&token.email)?.clone() })
    }

    pub fn open_invite(&self, digest: &InviteDigest, now: Timestamp) -> Result<(&InviteId, &Invite), Refusal> {
        let found = self.invites.iter().find(|(_, invite)| invite.digest == *digest && invite.expires_at > now);
        found.ok_or_else(|| Refusal::NotFound("this invite is unknown, used, revoked or expired".to_owned()))
    }

    pub fn member_signing_in(&self, sign_in: &SignIn) -> Option<&Email> {
        self.members.iter().find(|(_, member)| member.sign_ins.contains(sign_in)).map(|(email, _)| email)
    }

    /// Its children pass to its parent, so that logging out in between does not put them beyond a revocation.
    fn forget_token(&mut self, id: &TokenId) {
        let tokens = Arc::make_mut(&mut self.tokens);
        let Some(ended) = tokens.remove(id) else { return };
        for child in tokens.values_mut().filter(|token| token.parent.as_ref() == Some(id)) {
            Arc::make_mut(child).parent.clone_from(&ended.parent);
        }
    }
}

impl Projection for Org {
    type Command = OrgCommand;
    type Event = OrgEvent;
    type Caller = Author;

    fn seq(&self) -> u64 {
        self.seq
    }

    fn apply(&mut self, envelope: &Envelope<OrgEvent>) {
        self.seq = envelope.seq;
        match envelope.event.clone() {
            OrgEvent::OrgCreated => self.created_at = Some(envelope.at),
            OrgEvent::QuotasSet { quotas } => self.quotas = quotas,
            OrgEvent::MemberAdded { email, name, role } => {
                let member = Member { name, role, joined_at: envelope.at, sign_ins: BTreeSet::new() };
                Arc::make_mut(&mut self.members).insert(email, Arc::new(member));
            }
            OrgEvent::MemberChanged { email, name, role } => {
                edit(&mut self.members, &email, |member| (member.name, member.role) = (name, role));
            }
            OrgEvent::MemberRemoved { email } => drop(Arc::make_mut(&mut self.members).remove(&email)),
            OrgEvent::SignInLinked { email, sign_in } => {
                edit(&mut self.members, &email, |member| member.sign_ins.extend([sign_in]));
            }
            OrgEvent::InviteCreated { id, invite } => drop(Arc::make_mut(&mut self.invites).insert(id, invite)),
            OrgEvent::InviteEnded { id, .. } => drop(Arc::make_mut(&mut self.invites).remove(&id)),
            OrgEvent::TokenIssued { id, token } => drop(Arc::make_mut(&mut self.tokens).insert(id, Arc::new(token))),
            OrgEvent::TokenRenewed { id, expires_at } => {
                edit(&mut self.tokens, &id, |token| (token.issued_at, token.expires_at) = (envelope.at, expires_at));
            }
            OrgEvent::TokenEnded { id, .. } => self.forget_token(&id),
            OrgEvent::WorkspaceCreated { workspace: id } => {
                let info =
                    WorkspaceInfo { id: id.clone(), created_by: envelope.author.clone(), created_at: envelope.at };
                Arc::make_mut(&mut self.workspaces).insert(id, info);
            }
            OrgEvent::WorkspaceErased { workspace } => drop(Arc::make_mut(&mut self.workspaces).remove(&workspace)),
            OrgEvent::Unknown => {}
        }
    }

    fn execute(
        &mut self,
        id: &CommandId,
        command: &OrgCommand,
        author: &Author,
        now: Timestamp,
    ) -> Result<Vec<Envelope<OrgEvent>>, Refusal> {
        let events = decide(self, command, now)?;
        Ok(self.append(events, id, author, now))
    }

    fn next_expiry(&self) -> Option<Timestamp> {
        let tokens = self.tokens.values().map(|token| token.expires_at);
        tokens.chain(self.invites.values().map(|invite| invite.expires_at)).min()
    }

    fn expiry() -> (OrgCommand, Author) {
        (OrgCommand::Expire, Author::bus())
    }

    fn is_expiry(command: &OrgCommand) -> bool {
        matches!(command, OrgCommand::Expire)
    }

    fn kind(event: &OrgEvent) -> &'static str {
        event.kind()
    }

    fn is_unknown(event: &OrgEvent) -> bool {
        matches!(event, OrgEvent::Unknown)
    }
}

fn edit<K: Ord + Clone, V: Clone>(map: &mut Arc<BTreeMap<K, Arc<V>>>, key: &K, change: impl FnOnce(&mut V)) {
    if let Some(value) = Arc::make_mut(map).get_mut(key) {
        change(Arc::make_mut(value));
    }
}
