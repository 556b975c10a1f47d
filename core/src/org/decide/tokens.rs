//! Issuing and ending tokens. A token that is made with another is never wider than it.

use std::collections::BTreeSet;
use std::time::Duration;

use super::{Decided, Draft, not_above, printable, within_quota};
use crate::api::NewToken;
use crate::org::{
    Email, Ending, Grant, LONGEST_TOKEN_LIFE, LoginIds, OrgEvent, Permission, Role, Token, TokenId, TokenKind,
    TokenOrigin,
};
use crate::{Refusal, Timestamp};

impl Draft<'_> {
    pub(super) fn bootstrap(&mut self, email: Email, role: Role, id: TokenId, life: Duration) -> Decided {
        let member = self.member(&email).ok();
        match member {
            None => self.add_member(email.clone(), "", role)?,
            Some(member) if member.role < role => {
                self.emit(OrgEvent::MemberChanged { email: email.clone(), name: member.name.clone(), role })?;
            }
            Some(_) => {}
        }
        let token = Token {
            ceiling: member.is_some_and(|member| member.role > role).then_some(role),
            origin: TokenOrigin::Operator,
            expires_at: self.expiry(life, LONGEST_TOKEN_LIFE)?,
            ..self.plain_token(email, role.token_kind(), "made by the operator")?
        };
        self.emit(OrgEvent::TokenIssued { id, token })
    }

    pub(super) fn create_token(&mut self, by: &Grant, id: TokenId, new: NewToken) -> Decided {
        by.check(Permission::ManageOwnTokens, None)?;
        new.role.map_or(Ok(()), |role| not_above(by, role))?;
        let email = new.email.unwrap_or_else(|| by.token.email.clone());
        let ceiling = if email == by.token.email {
            new.role.or(by.token.ceiling)
        } else {
            by.check(Permission::Administer, None)?;
            if self.member(&email)?.role != Role::Agent {
                let why = format!("{email} is a person, and only a member with the role agent can be given a token");
                return Err(Refusal::Forbidden(why));
            }
            Some(new.role.map_or(Role::Agent, |role| role.min(Role::Agent)))
        };
        let kind = new.kind.unwrap_or(TokenKind::Agent);
        if kind > ceiling.unwrap_or(by.role()).token_kind() {
            return Err(Refusal::Invalid("the role agent cannot have a person's token".to_owned()));
        }
        self.room_for_tokens(&email, 1)?;
        let life = new.expires_in_seconds.map_or(TokenKind::Agent.life(), Duration::from_secs);
        let token = Token {
            ceiling,
            workspace: new.workspace,
            origin: TokenOrigin::Fixed,
            expires_at: not_outliving(&by.token, self.expiry(life, LONGEST_TOKEN_LIFE)?),
            ..self.plain_token(email, kind, &new.label)?
        };
        self.emit(OrgEvent::TokenIssued { id, token })
    }

    /// A login in the member's full rights.
    pub(super) fn log_in(&mut self, email: Email, role: Role, ids: LoginIds, label: &str) -> Decided {
        self.issue_pair(self.plain_token(email, role.token_kind(), label)?, ids)
    }

    /// A login in the rights of the token `own`.
    pub(super) fn exchange(&mut self, by: &Grant, own: &TokenId, ids: LoginIds, label: &str) -> Decided {
        let widest = Token {
            label: printable("the label", label)?,
            kind: by.token.kind.min(by.role().token_kind()),
            origin: if by.token.origin == TokenOrigin::Fixed { TokenOrigin::Fixed } else { TokenOrigin::Login },
            parent: Some(own.clone()),
            issued_at: self.now,
            ..Token::clone(&by.token)
        };
        self.issue_pair(widest, ids)
    }

    fn issue_pair(&mut self, widest: Token, ids: LoginIds) -> Decided {
        let person = (widest.kind == TokenKind::Person).then_some(ids.person);
        self.room_for_tokens(&widest.email, 1 + usize::from(person.is_some()))?;
        let now = self.now;
        let issued = |id, kind: TokenKind, partner| {
            let token =
                Token { kind, partner, expires_at: not_outliving(&widest, now + kind.life()), ..widest.clone() };
            OrgEvent::TokenIssued { id, token }
        };
        self.events.extend(person.clone().map(|id| issued(id, TokenKind::Person, Some(ids.agent.clone()))));
        self.emit(issued(ids.agent, TokenKind::Agent, person))
    }

    pub(super) fn renew(&mut self, by: &Grant, own: &TokenId) -> Decided {
        if by.token.origin != TokenOrigin::Login {
            return Err(Refusal::Forbidden("this token has a fixed life; only a login's can be renewed".to_owned()));
        }
        let expires_at = by.token.expires_at.max(self.now + by.token.kind.life());
        self.emit(OrgEvent::TokenRenewed { id: own.clone(), expires_at })
    }

    pub(super) fn revoke_token(&mut self, by: &Grant, id: TokenId) -> Decided {
        by.check(Permission::ManageOwnTokens, None)?;
        let token =
            self.state.tokens.get(&id).ok_or_else(|| Refusal::NotFound(format!("there is no live token {id}")))?;
        if token.email != by.token.email {
            by.check(Permission::Administer, None)?;
            not_above(by, self.member(&token.email)?.role)?;
        }
        // Whoever stole the token may have logged in with it.
        let (mut revoked, mut unvisited) = (BTreeSet::new(), vec![&id]);
        while let Some(parent) = unvisited.pop() {
            revoked.insert(parent);
            let children = self.state.tokens.iter().filter(|(_, token)| token.parent.as_ref() == Some(parent));
            unvisited.extend(children.map(|(child, _)| child).filter(|child| !revoked.contains(child)));
        }
        self.end_tokens(Ending::Revoked, |id, _| revoked.contains(id));
        Ok(())
    }

    pub(super) fn end_tokens(&mut self, cause: Ending, ends: impl Fn(&TokenId, &Token) -> bool) {
        let ending = self.state.tokens.iter().filter(|(id, token)| ends(id, token));
        self.events.extend(ending.map(|(id, _)| OrgEvent::TokenEnded { id: id.clone(), cause }));
    }

    /// Counted for each member, so that one cannot lock the others out.
    pub(super) fn room_for_tokens(&self, email: &Email, wanted: usize) -> Decided {
        let tokens = self.state.tokens.values().filter(|token| token.email == *email).count();
        let invites = self.state.invites.values().filter(|invite| invite.invited_by == *email).count();
        within_quota("tokens and invites for each member", tokens + invites + wanted, self.quotas.tokens)
    }

    fn plain_token(&self, email: Email, kind: TokenKind, label: &str) -> Decided<Token> {
        Ok(Token {
            email,
            label: printable("the label", label)?,
            kind,
            ceiling: None,
            workspace: None,
            origin: TokenOrigin::Login,
            partner: None,
            parent: None,
            issued_at: self.now,
            expires_at: self.now + kind.life(),
        })
    }
}

fn not_outliving(source: &Token, wanted: Timestamp) -> Timestamp {
    if source.origin == TokenOrigin::Fixed { wanted.min(source.expires_at) } else { wanted }
}
