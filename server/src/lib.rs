//! The Datum bus: the event log, its projections and the HTTP API.
//!
//! A [`Server`] is made of a [`Storage`] and an [`Authenticator`]. Nothing else differs between a solo
//! bus and a team's.

mod auth;
mod bus;
mod http;
pub mod storage;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use tokio::net::TcpListener;

pub use auth::{Authenticator, Principal, SoloToken};
use bus::Bus;
pub use bus::Tuning;
use storage::{Sqlite, Storage, StorageError};

/// How long requests in flight may delay a shutdown.
const GRACE: Duration = Duration::from_secs(2);

pub struct SoloOptions {
    /// The SQLite file. It is created, with its folder, if it is missing.
    pub log: PathBuf,
    pub token: String,
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("the bus's token is empty")]
    EmptyToken,
    #[error("cannot open the log {}: {cause}", path.display())]
    Log { path: PathBuf, cause: StorageError },
}

pub struct Server {
    storage: Arc<dyn Storage>,
    authenticator: Arc<dyn Authenticator>,
    tuning: Tuning,
}

impl Server {
    pub fn new(storage: Arc<dyn Storage>, authenticator: Arc<dyn Authenticator>, tuning: Tuning) -> Self {
        Self { storage, authenticator, tuning }
    }

    /// One person's bus: a SQLite log, one token and the organisation `local`.
    pub async fn solo(SoloOptions { log, token }: SoloOptions) -> Result<Self, StartError> {
        let authenticator = SoloToken::new(token).ok_or(StartError::EmptyToken)?;
        let storage = Sqlite::open(&log).await.map_err(|cause| StartError::Log { path: log, cause })?;
        Ok(Self::new(Arc::new(storage), Arc::new(authenticator), Tuning::default()))
    }

    /// Serves until `shutdown` resolves, then ends open streams, finishes requests and closes the log.
    pub async fn serve(
        self,
        listener: TcpListener,
        shutdown: impl Future<Output = ()> + Send + 'static,
    ) -> std::io::Result<()> {
        let bus = Bus::start(self.storage, self.tuning);
        let _stop_if_dropped = bus.stopping.clone().drop_guard();
        // Nagle's algorithm would hold a small event back until the one before it is acknowledged.
        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        let serving = axum::serve(listener, http::router(bus.clone(), self.authenticator))
            .with_graceful_shutdown(bus.stopping.clone().cancelled_owned());
        let out_of_patience = async {
            shutdown.await;
            bus.stopping.cancel();
            tokio::time::sleep(GRACE).await;
        };
        let outcome = tokio::select! {
            outcome = serving => outcome,
            () = out_of_patience => Ok(()),
        };
        bus.close().await;
        outcome
    }
}
