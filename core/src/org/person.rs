//! Someone whom an identity provider vouches for, and what an organisation has for them.

use super::{Email, Org, Role, SignIn};
use crate::{OrgId, Refusal, Timestamp, digest};

const READABLE_CHARS: usize = 24;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Person {
    pub sign_in: SignIn,
    /// The provider has verified it.
    pub email: Email,
    pub name: String,
}

/// How a sign-in came to an organisation. An identity that is linked to a member gets in by any of these.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Entrance {
    Linked,
    /// The person named the organisation. Only then does their email count, since anyone can add an email.
    Chosen,
    /// Creates the organisation, with the person as its owner.
    SignUp,
}

impl Person {
    /// Ids for their own organisation, best first. Sign-ups that race draw the same ones, and so meet in one stream.
    pub fn org_ids(&self) -> [OrgId; 2] {
        let words = self.email.local_part().split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let readable: String = words.collect::<Vec<_>>().join("-").chars().take(READABLE_CHARS).collect();
        let readable = if readable.is_empty() { "org" } else { readable.trim_end_matches('-') };
        let unique = digest([&self.sign_in.issuer, &self.sign_in.subject]);
        [&unique[..6], &unique].map(|suffix| format!("{readable}-{suffix}").parse().expect("it is a valid id"))
    }

    /// The same whether or not the organisation exists.
    pub fn unknown_there(&self) -> Refusal {
        Refusal::Forbidden(format!("{} has no membership or open invite in an organisation of that name", self.email))
    }
}

impl Org {
    /// The role that waits for the person's email, as a member's or in an invite.
    pub fn role_offered(&self, person: &Person, now: Timestamp) -> Result<Role, Refusal> {
        let Person { sign_in, email, .. } = person;
        let Some(member) = self.members.get(email) else {
            let open = self.invites.values().filter(|it| it.email.as_ref() == Some(email) && it.expires_at > now);
            return open.map(|invite| invite.role).max().ok_or_else(|| person.unknown_there());
        };
        // An address can pass to someone else, and a subject cannot.
        if member.sign_ins.iter().any(|linked| linked.issuer == sign_in.issuer && linked != sign_in) {
            let why =
                format!("the member {email} signs in with another account; an admin can remove and add them anew");
            return Err(Refusal::Forbidden(why));
        }
        Ok(member.role)
    }
}
