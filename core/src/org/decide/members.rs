//! Joining, changing role and leaving.

use std::time::Duration;

use super::{Decided, Draft, not_above, printable, within_quota};
use crate::Refusal;
use crate::api::{Membership, NewInvite};
use crate::org::{
    Email, Ending, Grant, INVITE_LIFE, Invite, InviteDigest, InviteId, LONGEST_INVITE_LIFE, LoginIds, Member, OrgEvent,
    Permission, Role, TokenOrigin,
};

/// Short, since its link is printed where a service's log may keep it.
const FOUNDER_INVITE_LIFE: Duration = Duration::from_hours(24);

impl<'a> Draft<'a> {
    pub(super) fn member(&self, email: &Email) -> Decided<&'a Member> {
        let member = self.state.members.get(email);
        member.map(AsRef::as_ref).ok_or_else(|| Refusal::NotFound(format!("{email} is not a member")))
    }

    pub(super) fn add_member(&mut self, email: Email, name: &str, role: Role) -> Decided {
        within_quota("members", self.state.members.len() + 1, self.quotas.members)?;
        let name = member_name(name, email.local_part())?;
        self.emit(OrgEvent::MemberAdded { email, name, role })
    }

    pub(super) fn set_member(&mut self, by: &Grant, email: Email, Membership { role, name }: Membership) -> Decided {
        by.check(Permission::Administer, None)?;
        not_above(by, role)?;
        let name = name.unwrap_or_default();
        let Ok(member) = self.member(&email) else { return self.add_member(email, &name, role) };
        not_above(by, member.role)?;
        let name = member_name(&name, &member.name)?;
        if role < member.role {
            self.keep_an_owner(&email)?;
            self.end_invites(Ending::Revoked, |invite| invite.invited_by == email);
        }
        if (role, &name) == (member.role, &member.name) {
            return Ok(());
        }
        self.emit(OrgEvent::MemberChanged { email, name, role })
    }

    pub(super) fn remove_member(&mut self, by: &Grant, email: Email) -> Decided {
        by.check(Permission::Administer, None)?;
        not_above(by, self.member(&email)?.role)?;
        self.keep_an_owner(&email)?;
        self.end_tokens(Ending::Revoked, |_, token| token.email == email);
        self.end_invites(Ending::Revoked, |invite| invite.invited_by == email || invite.email.as_ref() == Some(&email));
        self.emit(OrgEvent::MemberRemoved { email })
    }

    fn keep_an_owner(&self, leaving: &Email) -> Decided {
        let owners = self.state.members.iter().filter(|(_, member)| member.role == Role::Owner);
        if owners.map(|(email, _)| email).eq([leaving]) {
            return Err(Refusal::Conflict(format!("{leaving} is the last owner; make someone else an owner first")));
        }
        Ok(())
    }

    pub(super) fn create_invite(&mut self, by: &Grant, id: InviteId, digest: InviteDigest, new: NewInvite) -> Decided {
        let is_for_self = new.email.as_ref() == Some(&by.token.email);
        by.check(if is_for_self { Permission::ManageOwnTokens } else { Permission::Administer }, None)?;
        if is_for_self && by.token.origin == TokenOrigin::Fixed {
            return Err(Refusal::Forbidden("a token of fixed life cannot invite its own member".to_owned()));
        }
        new.role.map_or(Ok(()), |role| not_above(by, role))?;
        let member = new.email.as_ref().and_then(|email| self.state.members.get(email));
        let role = member.map(|member| member.role).or(new.role).unwrap_or(Role::Member);
        not_above(by, role)?;
        self.room_for_tokens(&by.token.email, 1)?;
        let life = new.expires_in_seconds.map_or(INVITE_LIFE, Duration::from_secs);
        let expires_at = self.expiry(life, LONGEST_INVITE_LIFE)?;
        let invited_by = by.token.email.clone();
        let invite = Invite { digest, role, email: new.email, invited_by, inviter_role: by.role(), expires_at };
        self.emit(OrgEvent::InviteCreated { id, invite })
    }

    pub(super) fn invite_founder(&mut self, id: InviteId, digest: InviteDigest, invited_by: Email) -> Decided {
        self.end_invites(Ending::Revoked, |invite| invite.invited_by == invited_by);
        if self.state.members.values().any(|member| member.role == Role::Owner) {
            return Ok(());
        }
        let (role, expires_at) = (Role::Owner, self.now + FOUNDER_INVITE_LIFE);
        let invite = Invite { digest, role, email: None, invited_by, inviter_role: role, expires_at };
        self.emit(OrgEvent::InviteCreated { id, invite })
    }

    pub(super) fn revoke_invite(&mut self, by: &Grant, id: InviteId) -> Decided {
        let invite = self.state.invites.get(&id);
        let is_others = invite.is_some_and(|invite| invite.invited_by != by.token.email);
        by.check(if is_others { Permission::Administer } else { Permission::ManageOwnTokens }, None)?;
        invite.ok_or_else(|| Refusal::NotFound(format!("there is no open invite {id}")))?;
        self.emit(OrgEvent::InviteEnded { id, cause: Ending::Revoked })
    }

    pub(super) fn redeem(&mut self, digest: &InviteDigest, email: Email, name: &str, ids: LoginIds) -> Decided {
        let (id, invite) = self.state.open_invite(digest, self.now)?;
        let email = invite.email.clone().unwrap_or(email);
        let role = match self.state.members.get(&email) {
            None => self.add_member(email.clone(), name, invite.role).map(|()| invite.role)?,
            Some(member) if invite.email.is_some() && member.role <= invite.inviter_role => member.role,
            Some(_) => {
                let why = format!("{email} is a member already, and needs a new invite made for that email");
                return Err(Refusal::Conflict(why));
            }
        };
        self.emit(OrgEvent::InviteEnded { id: id.clone(), cause: Ending::Redeemed })?;
        self.log_in(email, role, ids, &format!("invite {id}"))
    }

    pub(super) fn end_invites(&mut self, cause: Ending, ends: impl Fn(&Invite) -> bool) {
        let ending = self.state.invites.iter().filter(|(_, invite)| ends(invite));
        self.events.extend(ending.map(|(id, _)| OrgEvent::InviteEnded { id: id.clone(), cause }));
    }
}

fn member_name(given: &str, otherwise: &str) -> Decided<String> {
    let name = printable("the name", given)?;
    Ok(if name.is_empty() { otherwise.to_owned() } else { name })
}
