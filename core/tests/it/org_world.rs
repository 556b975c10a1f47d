//! An organisation, its log and a clock.

use std::time::Duration;

use datum_core::api::{Membership, NewInvite, NewToken};
use datum_core::org::{
    Directive, Email, Grant, InviteDigest, LoginIds, Org, OrgCommand, OrgEvent, Quotas, Request, Role,
};
use datum_core::{Author, Envelope, Projection, Refusal, Timestamp};

use crate::samples::id;

pub const DAY: Duration = Duration::from_hours(24);

#[derive(Default)]
pub struct OrgWorld {
    pub state: Org,
    pub log: Vec<Envelope<OrgEvent>>,
    pub now: Timestamp,
    pub default_quotas: Quotas,
}

impl OrgWorld {
    /// One member in each role. Each is named for the role, as is their token.
    pub fn staffed() -> Self {
        let mut world = Self::default();
        for role in Role::ALL {
            world.direct(bootstrap(role.as_str(), role, role.as_str())).unwrap();
        }
        world
    }

    pub fn run(&mut self, command: &OrgCommand) -> Result<(), Refusal> {
        self.log.extend(self.state.execute(&id("cmd"), command, &Author::bus(), self.now)?);
        Ok(())
    }

    pub fn ask(&mut self, token: &str, request: Request) -> Result<(), Refusal> {
        self.run(&OrgCommand::Request { token: id(token), request, default_quotas: self.default_quotas })
    }

    pub fn direct(&mut self, directive: Directive) -> Result<(), Refusal> {
        self.run(&OrgCommand::Directive { directive, default_quotas: self.default_quotas })
    }

    pub fn grant(&self, token: &str) -> Option<Grant> {
        self.state.grant(&id(token), self.now)
    }
}

pub fn email(name: &str) -> Email {
    id(&format!("{name}@example.com"))
}

/// The tokens `NAME.person` and `NAME.agent`.
pub fn pair(name: &str) -> LoginIds {
    LoginIds { person: id(&format!("{name}.person")), agent: id(&format!("{name}.agent")) }
}

pub fn bootstrap(name: &str, role: Role, token: &str) -> Directive {
    Directive::Bootstrap { email: email(name), role, id: id(token), life: 30 * DAY }
}

pub fn set_role(name: &str, role: Role) -> Request {
    Request::SetMember { email: email(name), membership: Membership { role, name: None } }
}

pub fn remove(name: &str) -> Request {
    Request::RemoveMember { email: email(name) }
}

pub fn invite(code: &str, role: Option<Role>, name: Option<&str>) -> Request {
    let invite = NewInvite { role, email: name.map(email), expires_in_seconds: None };
    Request::CreateInvite { id: id(code), digest: InviteDigest::of(code), invite }
}

/// Its login is the pair `code`.
pub fn redeem(code: &str, name: &str) -> Directive {
    Directive::Redeem { digest: InviteDigest::of(code), email: email(name), name: String::new(), ids: pair(code) }
}

pub fn log_in(name: &str) -> Request {
    Request::LogIn { ids: pair(name), label: "laptop".to_owned() }
}

pub fn mint(name: &str, token: NewToken) -> Request {
    Request::CreateToken { id: id(name), token }
}
