//! Letting in someone whom an identity provider vouches for.

use super::{Decided, Draft};
use crate::Refusal;
use crate::org::{Ending, Entrance, LoginIds, OrgEvent, Person, Role};

const SUBJECT_BYTES: usize = 255;

impl Draft<'_> {
    pub(super) fn sign_in(&mut self, person: Person, entrance: Entrance, ids: LoginIds, label: &str) -> Decided {
        if let Some(email) = self.state.member_signing_in(&person.sign_in) {
            return self.log_in(email.clone(), self.member(email)?.role, ids, label);
        }
        let role = match entrance {
            Entrance::SignUp if self.state.created_at.is_none() => {
                self.emit(OrgEvent::OrgCreated)?;
                Role::Owner
            }
            Entrance::Chosen => self.state.role_offered(&person, self.now)?,
            Entrance::SignUp | Entrance::Linked => {
                return Err(Refusal::Forbidden(format!("{} is no longer a member", person.email)));
            }
        };
        let Person { sign_in, email, name } = person;
        if sign_in.subject.len() > SUBJECT_BYTES || sign_in.issuer.contains('\0') || sign_in.subject.contains('\0') {
            return Err(Refusal::Invalid("the identity is too long, or holds a NUL character".to_owned()));
        }
        if !self.state.members.contains_key(&email) {
            self.add_member(email.clone(), &name, role)?;
            self.end_invites(Ending::Redeemed, |invite| invite.email.as_ref() == Some(&email));
        }
        self.emit(OrgEvent::SignInLinked { email: email.clone(), sign_in })?;
        self.log_in(email, role, ids, label)
    }
}
