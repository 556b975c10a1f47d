//! Turns a command into an organisation's events.

mod members;
mod sign_in;
mod tokens;

use std::time::Duration;

use super::{Directive, Ending, Grant, Org, OrgCommand, OrgEvent, Permission, Quotas, Request, Role, TokenId};
use crate::{Refusal, Timestamp, WorkspaceId};

type Decided<T = ()> = Result<T, Refusal>;

/// A member's name or a token's label, in bytes.
const LABEL_BYTES: usize = 200;

/// The events that `command` causes in `state`. A command that changes nothing causes none.
pub fn decide(state: &Org, command: &OrgCommand, now: Timestamp) -> Decided<Vec<OrgEvent>> {
    let mut draft = Draft { state, now, quotas: state.quotas, events: Vec::new() };
    match command.clone() {
        OrgCommand::Request { token, request, default_quotas } => {
            draft.quotas = state.quotas.or(default_quotas);
            draft.answer(&token, request)?;
        }
        OrgCommand::Directive { directive, default_quotas } => {
            draft.quotas = state.quotas.or(default_quotas);
            draft.obey(directive)?;
        }
        OrgCommand::Expire => {
            draft.end_tokens(Ending::Expired, |_, token| token.expires_at <= now);
            draft.end_invites(Ending::Expired, |invite| invite.expires_at <= now);
        }
    }
    Ok(draft.events)
}

/// The events of one command so far.
struct Draft<'a> {
    state: &'a Org,
    now: Timestamp,
    quotas: Quotas,
    events: Vec<OrgEvent>,
}

impl Draft<'_> {
    fn answer(&mut self, own: &TokenId, request: Request) -> Decided {
        let revoked = || Refusal::Forbidden("the token has been revoked or has expired".to_owned());
        let by = &self.state.grant(own, self.now).ok_or_else(revoked)?;
        match request {
            Request::SetMember { email, membership } => self.set_member(by, email, membership),
            Request::RemoveMember { email } => self.remove_member(by, email),
            Request::CreateInvite { id, digest, invite } => self.create_invite(by, id, digest, invite),
            Request::RevokeInvite { id } => self.revoke_invite(by, id),
            Request::CreateToken { id, token } => self.create_token(by, id, token),
            Request::RevokeToken { id } => self.revoke_token(by, id),
            Request::LogIn { ids, label } => self.exchange(by, own, ids, &label),
            Request::Renew => self.renew(by, own),
            Request::LogOut => {
                self.end_tokens(Ending::LoggedOut, |id, _| id == own || by.token.partner.as_ref() == Some(id));
                Ok(())
            }
            Request::OpenWorkspace { workspace } => self.open_workspace(by, workspace),
            Request::EraseWorkspace { workspace } => {
                by.check(Permission::Erase, Some(&workspace))?;
                self.emit(OrgEvent::WorkspaceErased { workspace })
            }
        }
    }

    fn obey(&mut self, directive: Directive) -> Decided {
        let exists = self.state.created_at.is_some();
        match directive {
            Directive::Bootstrap { email, role, id, life } => {
                self.events.extend((!exists).then_some(OrgEvent::OrgCreated));
                self.bootstrap(email, role, id, life)
            }
            Directive::InviteFounder { id, digest, invited_by } => {
                self.events.extend((!exists).then_some(OrgEvent::OrgCreated));
                self.invite_founder(id, digest, invited_by)
            }
            Directive::SignIn { person, entrance, ids, label } => self.sign_in(person, entrance, ids, &label),
            _ if !exists => Err(Refusal::NotFound("there is no such organisation".to_owned())),
            Directive::SetQuotas { quotas } if quotas == self.state.quotas => Ok(()),
            Directive::SetQuotas { quotas } => self.emit(OrgEvent::QuotasSet { quotas }),
            Directive::Redeem { digest, email, name, ids } => self.redeem(&digest, email, &name, ids),
            Directive::IssueLogin { email, ids, label } => {
                let role = self.member(&email)?.role;
                self.log_in(email, role, ids, &label)
            }
        }
    }

    fn open_workspace(&mut self, by: &Grant, workspace: WorkspaceId) -> Decided {
        by.check(Permission::Write, Some(&workspace))?;
        if self.state.workspaces.contains_key(&workspace) {
            return Ok(());
        }
        within_quota("workspaces", self.state.workspaces.len() + 1, self.quotas.workspaces)?;
        self.emit(OrgEvent::WorkspaceCreated { workspace })
    }

    fn emit(&mut self, event: OrgEvent) -> Decided {
        self.events.push(event);
        Ok(())
    }

    fn expiry(&self, life: Duration, longest: Duration) -> Decided<Timestamp> {
        if life.is_zero() || life > longest {
            return Err(Refusal::Invalid(format!(
                "the lifetime must be from 1 second to {} days",
                longest.as_secs() / 86_400
            )));
        }
        Ok(self.now + life)
    }
}

fn within_quota(what: &str, wanted: usize, quota: Option<u32>) -> Decided {
    match quota {
        Some(quota) if wanted > quota as usize => {
            Err(Refusal::OverQuota(format!("the organisation's quota of {what} is {quota}")))
        }
        _ => Ok(()),
    }
}

fn not_above(by: &Grant, role: Role) -> Decided {
    if role > by.role() {
        return Err(Refusal::Forbidden(format!("the role {role} is above this token's, which is {}", by.role())));
    }
    Ok(())
}

/// These are shown in other people's terminals, so they hold no control characters.
fn printable(what: &str, text: &str) -> Decided<String> {
    let why = if text.len() > LABEL_BYTES {
        format!("has {} bytes, over the limit of {LABEL_BYTES}", text.len())
    } else if text.contains(char::is_control) {
        "holds a NUL or another control character".to_owned()
    } else {
        return Ok(text.trim().to_owned());
    };
    Err(Refusal::Invalid(format!("{what} {why}")))
}
