//! Which bus a URL means on this machine, and the token that opens it. Only agents' tokens are loaded.

use std::collections::HashMap;
use std::sync::Mutex;

use datum_client::{Endpoint, TokenKind};
use datum_core::Author;
use tokio::runtime::Handle;
use url::Url;

use super::bus::SoloBus;
use super::lock;
use crate::Home;
use crate::api::Failure;
use crate::logins::{Logins, Supplied, bus_name};
use crate::solo::{self, Host};

pub(super) struct Keyring {
    pub solo: SoloBus,
    logins: Logins,
    runtime: Handle,
    /// By bus, read on first use.
    keys: Mutex<HashMap<String, Key>>,
}

#[derive(Clone)]
enum Key {
    Missing,
    /// From the environment. Only the bus can say whose it is.
    Unidentified(String),
    Known(Endpoint, Author),
}

impl Keyring {
    pub fn new(home: Home, host: Host, runtime: Handle) -> Self {
        let solo = SoloBus::new(home.clone(), host, runtime.clone());
        Self { solo, logins: Logins::new(home), runtime, keys: Mutex::default() }
    }

    /// `None` for the solo bus, which is any loopback URL with no login.
    pub fn team_bus(&self, url: &Url) -> Option<String> {
        let bus = bus_name(url);
        (solo::address(url).is_none() || !matches!(self.key(&bus), Key::Missing)).then_some(bus)
    }

    /// The author that a team bus gives this machine's events, whatever git says.
    pub fn subject(&self, bus: &str) -> Option<Author> {
        match self.key(bus) {
            Key::Known(_, subject) => Some(subject),
            _ => None,
        }
    }

    /// Where to send events for a checkout whose bus is `url`. It blocks.
    pub fn locate(&self, url: &Url) -> Result<Endpoint, Failure> {
        let bus = bus_name(url);
        match self.key(&bus) {
            Key::Missing => self.solo.locate(url),
            Key::Known(endpoint, _) => Ok(endpoint),
            Key::Unidentified(token) => {
                let identity = self.runtime.block_on(datum_client::whoami(&bus, &token));
                let identity = identity.map_err(|error| Failure::new(format!("DATUM_TOKEN does not work: {error}")))?;
                let endpoint = Endpoint { url: bus.clone(), org: identity.org, token };
                let subject = Author { name: identity.name, email: identity.email.to_string() };
                if let Some(key) = lock(&self.keys).get_mut(&bus).filter(|key| key.token() == Some(&endpoint.token)) {
                    *key = Key::Known(endpoint.clone(), subject);
                }
                Ok(endpoint)
            }
        }
    }

    /// Takes a caller's `DATUM_TOKEN` in place of any stored login, and gives whether it is a new one.
    pub fn supply(&self, Supplied { bus, token }: &Supplied) -> bool {
        let mut keys = lock(&self.keys);
        let is_new = keys.get(bus).and_then(Key::token) != Some(token);
        if is_new {
            keys.insert(bus.clone(), Key::Unidentified(token.clone()));
        }
        is_new
    }

    pub fn reload(&self) {
        lock(&self.keys).clear();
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
        lock(&self.keys).retain(|bus, _| !buses.contains(bus));
        buses
    }

    fn key(&self, bus: &str) -> Key {
        let stored = || match self.logins.load(bus, TokenKind::Agent) {
            Some(credential) => Key::Known(credential.endpoint(), credential.subject),
            None => Key::Missing,
        };
        lock(&self.keys).entry(bus.to_owned()).or_insert_with(stored).clone()
    }
}

impl Key {
    fn token(&self) -> Option<&String> {
        match self {
            Self::Missing => None,
            Self::Unidentified(token) | Self::Known(Endpoint { token, .. }, _) => Some(token),
        }
    }
}
