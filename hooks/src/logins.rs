//! The tokens that this user holds, one login for each bus URL.
//!
//! The agent's token and the person's are in separate files, so that the station never opens the person's.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use datum_client::{Client, ClientError, Endpoint, IssuedToken, Login, TokenKind};
use datum_core::{Author, OrgId, Timestamp, digest};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::Home;
use crate::api::Failure;
use crate::home::replace;

const FOLDER: &str = "logins";
/// Far sooner than expiry calls for, so that a new signing key soon reaches every machine in use.
const RENEW_AFTER: Duration = Duration::from_hours(24);

/// The one spelling of a bus's URL. A token is only ever sent to the URL that it is kept under.
pub fn bus_name(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path().trim_end_matches('/'))
}

/// A login given by the environment. Its URL must come from there too, as a repository could name any.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Supplied {
    pub bus: String,
    pub token: String,
}

impl Supplied {
    pub fn from_env() -> Option<Self> {
        let token = std::env::var("DATUM_TOKEN").ok().filter(|token| !token.trim().is_empty())?;
        let url = Url::parse(std::env::var("DATUM_BUS_URL").ok()?.trim()).ok()?;
        Some(Self { bus: bus_name(&url), token: token.trim().to_owned() })
    }
}

impl std::fmt::Debug for Supplied {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Supplied").field("bus", &self.bus).finish_non_exhaustive()
    }
}

/// One token of a login.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Credential {
    pub bus: String,
    pub org: OrgId,
    pub subject: Author,
    pub token: IssuedToken,
    pub renewable: bool,
}

impl Credential {
    pub fn endpoint(&self) -> Endpoint {
        Endpoint { url: self.bus.clone(), org: self.org.clone(), token: self.token.token.clone() }
    }

    fn is_due(&self) -> bool {
        let IssuedToken { issued_at, expires_at, .. } = self.token;
        let age = Timestamp::from(SystemTime::now()).since(issued_at);
        self.renewable && age >= RENEW_AFTER.min(expires_at.since(issued_at) / 2)
    }
}

#[derive(Debug, Clone)]
pub struct Logins {
    home: Home,
}

impl Logins {
    pub fn new(home: Home) -> Self {
        Self { home }
    }

    pub fn load(&self, bus: &str, kind: TokenKind) -> Option<Credential> {
        read(self.file(bus, kind)).filter(|credential| credential.bus == bus)
    }

    /// The bus of each login.
    pub fn buses(&self) -> Vec<String> {
        let folders = fs::read_dir(self.home.path().join(FOLDER)).into_iter().flatten().flatten();
        let agents = folders.filter_map(|folder| read(folder.path().join(file_name(TokenKind::Agent))));
        let mut buses: Vec<_> = agents.map(|credential| credential.bus).collect();
        buses.sort();
        buses
    }

    pub fn check_writable(&self) -> Result<(), Failure> {
        let folder = self.home.folder(FOLDER)?;
        tempfile::tempfile_in(&folder).map(drop).map_err(|error| Failure::of_file(&folder, error))
    }

    /// Replaces any earlier login to the bus.
    pub fn store(&self, bus: &str, login: &Login, renewable: bool) -> Result<(), Failure> {
        let subject = Author { name: login.name.clone(), email: login.email.to_string() };
        let credential = |token: &IssuedToken| Credential {
            bus: bus.to_owned(),
            org: login.org.clone(),
            subject: subject.clone(),
            token: token.clone(),
            renewable,
        };
        match &login.person {
            Some(token) => self.save(&credential(token), TokenKind::Person)?,
            None => self.remove(bus, TokenKind::Person)?,
        }
        self.save(&credential(&login.agent), TokenKind::Agent)
    }

    pub fn forget(&self, bus: &str) -> Result<(), Failure> {
        self.remove(bus, TokenKind::Person).and_then(|()| self.remove(bus, TokenKind::Agent))
    }

    /// Gives whether it did. A failure loses nothing, since the token stays good until it expires.
    pub async fn renew_if_due(&self, bus: &str, kind: TokenKind) -> Result<bool, Failure> {
        let Some(old) = self.load(bus, kind).filter(Credential::is_due) else { return Ok(false) };
        let renewed = async { Client::new(old.endpoint())?.renew().await };
        let token = renewed.await.map_err(|error: ClientError| Failure::new(error))?;
        // The user may have logged out, or in again, in the meantime.
        let is_current = self.load(bus, kind).is_some_and(|current| current.token.id == token.id);
        if is_current {
            self.save(&Credential { token, ..old }, kind)?;
        }
        Ok(is_current)
    }

    fn save(&self, credential: &Credential, kind: TokenKind) -> Result<(), Failure> {
        self.home.folder(folder(&credential.bus))?;
        replace(&self.file(&credential.bus, kind), &serde_json::to_vec(credential).map_err(Failure::new)?)
    }

    fn remove(&self, bus: &str, kind: TokenKind) -> Result<(), Failure> {
        let file = self.file(bus, kind);
        match fs::remove_file(&file) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(Failure::of_file(&file, error)),
            _ => Ok(()),
        }
    }

    fn file(&self, bus: &str, kind: TokenKind) -> PathBuf {
        self.home.path().join(folder(bus)).join(file_name(kind))
    }
}

fn folder(bus: &str) -> PathBuf {
    PathBuf::from(FOLDER).join(digest([bus]))
}

fn file_name(kind: TokenKind) -> &'static str {
    match kind {
        TokenKind::Person => "person.json",
        TokenKind::Agent => "agent.json",
    }
}

fn read(file: PathBuf) -> Option<Credential> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}
