//! The Datum bus: the event log, its projections and the HTTP API.
//!
//! [`Server::solo`] is one person's bus, and [`Server::team`] a node of one that organisations share.
//! [`Operator`] works on a team's database with no node running.

mod auth;
pub mod bus;
mod http;
mod limits;
pub mod storage;
mod team;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use datum_core::{CommandId, OrgId, Timestamp};
use tokio::net::TcpListener;

use auth::Tenancy;
use bus::Bus;
pub use bus::Tuning;
pub use limits::Limits;
use storage::{Sqlite, Storage, StorageError};
pub use team::{BOOTSTRAP_LIFE, KeyInfo, Operator, SignInOptions, TeamError};
use team::{SignIns, Team};

/// How long requests in flight may delay a shutdown.
const SOLO_GRACE: Duration = Duration::from_secs(2);
const TEAM_GRACE: Duration = Duration::from_secs(8);

pub struct SoloOptions {
    /// The SQLite file. It is created, with its folder, if it is missing.
    pub log: PathBuf,
    pub token: String,
}

#[derive(Clone)]
pub struct TeamOptions {
    /// `postgres://...` or `sqlite:PATH`.
    pub database_url: String,
    /// Where Postgres takes LISTEN, if `database_url` leads to a pooler. `"off"` leaves it to polling.
    pub listen_url: Option<String>,
    /// Secrets of at least 32 bytes. The first signs and all verify. With none, keys are kept in the database.
    pub signing_keys: Vec<String>,
    /// Where people reach the bus. Invite links start with it.
    pub public_url: Option<String>,
    /// If the database is a home's solo log, that home's token. It opens the workspaces of `local`, and no more.
    pub solo_token: Option<String>,
    pub limits: Limits,
    /// An OpenID Connect provider to sign in with. It needs `public_url`.
    pub sign_in: Option<SignInOptions>,
    pub tuning: Tuning,
}

impl TeamOptions {
    pub fn new(database_url: impl Into<String>) -> Self {
        Self {
            database_url: database_url.into(),
            listen_url: None,
            signing_keys: Vec::new(),
            public_url: None,
            solo_token: None,
            limits: Limits::default(),
            sign_in: None,
            tuning: Tuning::team(),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("the bus's token is empty")]
    EmptyToken,
    #[error("cannot open the log {}: {cause}", path.display())]
    Log { path: PathBuf, cause: StorageError },
    #[error("cannot open the database: {0}")]
    Database(StorageError),
    #[error("a signing key has {0} bytes, and needs at least 32; `openssl rand -hex 32` makes one")]
    ShortKey(usize),
    #[error("the public URL must start with http:// or https://, and have no credentials, query or fragment")]
    PublicUrl,
    #[error("cannot set up sign-in: {0}")]
    SignIn(String),
}

pub struct Server {
    storage: Arc<dyn Storage>,
    tenancy: Tenancy,
    public_url: Option<String>,
    limits: Limits,
    tuning: Tuning,
}

impl Server {
    /// One person's bus: a SQLite log, one token and the organisation `local`.
    pub async fn solo(SoloOptions { log, token }: SoloOptions) -> Result<Self, StartError> {
        let tenancy = Tenancy::solo(token)?;
        let storage = Sqlite::open(&log).await.map_err(|cause| StartError::Log { path: log, cause })?;
        Ok(Self::alone(Arc::new(storage), tenancy, Tuning::default()))
    }

    /// A solo bus on any storage.
    pub fn solo_on(storage: Arc<dyn Storage>, token: String, tuning: Tuning) -> Result<Self, StartError> {
        Ok(Self::alone(storage, Tenancy::solo(token)?, tuning))
    }

    fn alone(storage: Arc<dyn Storage>, tenancy: Tenancy, tuning: Tuning) -> Self {
        Self { storage, tenancy, public_url: None, limits: Limits::off(), tuning }
    }

    /// One node of a team's bus. Any number can share a Postgres database.
    pub async fn team(options: TeamOptions) -> Result<Self, StartError> {
        let TeamOptions { database_url, listen_url, signing_keys, public_url, solo_token, limits, sign_in, tuning } =
            options;
        let public_url = public_url.map(checked_public_url).transpose()?;
        let sign_ins = sign_in.map(|options| SignIns::new(options, public_url.as_deref())).transpose()?;
        let mut team = Team::open(&database_url, listen_url.as_deref(), &signing_keys, limits.quotas, tuning).await?;
        team.sign_ins = sign_ins;
        tracing::info!(public_url, "opened the team's log");
        tokio::spawn(team.orgs.stopping.clone().run_until_cancelled_owned(team.keys.clone().keep_fresh()));
        let storage = team.orgs.storage.clone();
        Ok(Self { storage, tenancy: Tenancy::of_team(team, solo_token)?, public_url, limits, tuning })
    }

    /// The code of an invite that makes an owner of `org`. `None` if it has one, or this is a solo bus.
    pub async fn invite_founder(&self, org: &OrgId) -> Result<Option<String>, TeamError> {
        let Some(team) = self.tenancy.team() else { return Ok(None) };
        team.invite_founder(org).await
    }

    /// Serves until `shutdown` resolves, then ends open streams, finishes requests and closes the log.
    pub async fn serve(
        self,
        listener: TcpListener,
        shutdown: impl Future<Output = ()> + Send + 'static,
    ) -> std::io::Result<()> {
        let Self { storage, tenancy, public_url, limits, tuning } = self;
        let bus = Bus::start(storage, tuning);
        let _stop_if_dropped = bus.stopping.clone().drop_guard();
        let team = tenancy.team().cloned();
        let serving = http::serve(listener, http::App::new(bus.clone(), tenancy, public_url, limits));
        let out_of_patience = async {
            shutdown.await;
            bus.stopping.cancel();
            tokio::time::sleep(if team.is_some() { TEAM_GRACE } else { SOLO_GRACE }).await;
        };
        tokio::select! {
            () = serving => {}
            () = out_of_patience => {}
        }
        if let Some(team) = team {
            team.orgs.stopping.cancel();
            team.orgs.save_snapshots().await;
        }
        bus.close().await;
        Ok(())
    }
}

fn checked_public_url(text: String) -> Result<String, StartError> {
    let is_plain = |url: &url::Url| {
        matches!(url.scheme(), "http" | "https")
            && !url.authority().contains('@')
            && url.query().or(url.fragment()).is_none()
    };
    let url = url::Url::parse(&text).ok().filter(is_plain).ok_or(StartError::PublicUrl)?;
    Ok(url.as_str().trim_end_matches('/').to_owned())
}

fn now() -> Timestamp {
    SystemTime::now().into()
}

fn random() -> u128 {
    uuid::Uuid::new_v4().as_u128()
}

/// For a command that the bus builds itself, and so never sends twice.
fn fresh_command_id() -> CommandId {
    CommandId::from_random(random())
}
