//! Which log a caller means by a URL, and the token that opens it. Only agents' tokens are loaded.

use std::collections::HashMap;
use std::sync::Mutex;

use datum_client::{Endpoint, TokenKind};
use datum_core::{Author, OrgId, digest};
use tokio::runtime::Handle;
use url::Url;

use super::bus::{SoloBus, needs_login};
use super::lock;
use crate::Home;
use crate::api::Failure;
use crate::logins::{Credential, Logins, Supplied, bus_name};
use crate::solo::{self, Host};

/// Whose log events go to. Each has replicas and outboxes of its own, so none gets what was meant for another.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Tenant {
    /// The home's one solo log, whatever its port.
    Solo,
    /// By the stored login. With no organisation there has been none yet, and nothing is sent.
    Login { bus: String, org: Option<OrgId> },
    /// By a caller's `DATUM_TOKEN`, which serves no other caller.
    Token(Supplied),
}

impl Tenant {
    pub fn folder(&self) -> String {
        match self {
            Self::Solo => "solo".to_owned(),
            Self::Login { bus, org } => digest([bus.as_str(), org.as_ref().map_or("", OrgId::as_str)]),
            Self::Token(Supplied { bus, token }) => digest([bus.as_str(), "token", token]),
        }
    }

    pub fn is_login_to(&self, named: &str) -> bool {
        matches!(self, Self::Login { bus, .. } if bus == named)
    }
}

pub(super) struct Keyring {
    pub solo: SoloBus,
    logins: Logins,
    runtime: Handle,
    /// By bus, read on first use.
    stored: Mutex<HashMap<String, Option<Credential>>>,
    /// Whose each supplied token is, once the bus has said.
    identified: Mutex<HashMap<Supplied, Author>>,
}

impl Keyring {
    pub fn new(home: Home, host: Host, runtime: Handle) -> Self {
        let solo = SoloBus::new(home.clone(), host, runtime.clone());
        Self { solo, logins: Logins::new(home), runtime, stored: Mutex::default(), identified: Mutex::default() }
    }

    pub fn tenant(&self, url: &Url, supplied: Option<&Supplied>) -> Tenant {
        let bus = bus_name(url);
        if let Some(supplied) = supplied.filter(|supplied| supplied.bus == bus) {
            return Tenant::Token(supplied.clone());
        }
        match self.login(&bus) {
            None if solo::address(url).is_some() => Tenant::Solo,
            login => Tenant::Login { bus, org: login.map(|login| login.org) },
        }
    }

    /// The author that a team bus gives this machine's events, whatever git says.
    pub fn subject(&self, tenant: &Tenant) -> Option<Author> {
        match tenant {
            Tenant::Solo => None,
            Tenant::Login { bus, .. } => self.login(bus).map(|login| login.subject),
            Tenant::Token(supplied) => lock(&self.identified).get(supplied).cloned(),
        }
    }

    /// Where to send the tenant's events. `url` is as a checkout spells it. It blocks.
    pub fn locate(&self, tenant: &Tenant, url: &Url) -> Result<Endpoint, Failure> {
        match tenant {
            Tenant::Solo if self.login(&bus_name(url)).is_some() => self.solo.locate_anywhere(),
            Tenant::Solo => self.solo.locate(url),
            Tenant::Login { bus, org } => match (self.login(bus), org) {
                (Some(login), Some(org)) if login.org == *org => Ok(login.endpoint()),
                (Some(login), Some(org)) => Err(Failure::new(format!(
                    "this clone belongs to {org} and the login is to {}, so nothing is sent; `datum init` moves it",
                    login.org
                ))),
                _ => Err(needs_login(url)),
            },
            Tenant::Token(supplied @ Supplied { bus, token }) => {
                let identity = self.runtime.block_on(datum_client::whoami(bus, token));
                let identity = identity.map_err(|error| Failure::new(format!("DATUM_TOKEN does not work: {error}")))?;
                let subject = Author { name: identity.name, email: identity.email.to_string() };
                lock(&self.identified).insert(supplied.clone(), subject);
                Ok(Endpoint { url: bus.clone(), org: identity.org, token: token.clone() })
            }
        }
    }

    pub fn login(&self, bus: &str) -> Option<Credential> {
        lock(&self.stored).entry(bus.to_owned()).or_insert_with(|| self.logins.load(bus, TokenKind::Agent)).clone()
    }

    pub fn reload(&self) {
        lock(&self.stored).clear();
    }

    /// Gives the buses whose tokens were renewed.
    pub fn renew(&self) -> Vec<String> {
        let mut buses = self.logins.buses();
        buses.retain(|bus| {
            let renewed = self.runtime.block_on(self.logins.renew_if_due(bus, TokenKind::Agent));
            renewed
                .inspect_err(|failure| tracing::warn!("cannot renew the token for {bus}: {failure}"))
                .unwrap_or(false)
        });
        lock(&self.stored).retain(|bus, _| !buses.contains(bus));
        buses
    }
}
