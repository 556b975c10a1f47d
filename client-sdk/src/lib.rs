//! Talks to a Datum bus.
//!
//! [`Client`] is the HTTP API, typed. [`Replica`] builds on it: a copy of one workspace that follows the
//! bus, with an outbox, so that reading and reporting never wait for the network.
//!
//! ```no_run
//! use datum_client::{Client, Endpoint};
//!
//! # async fn watch(endpoint: Endpoint) -> Result<(), Box<dyn std::error::Error>> {
//! let client = Client::new(endpoint)?;
//! let workspace = "shop".parse()?;
//! let state = client.state(&workspace).await?;
//! let mut events = client.follow(&workspace, state.seq).await?;
//! while let Some(envelope) = events.next().await {
//!     println!("{}", envelope?.event.kind());
//! }
//! # Ok(())
//! # }
//! ```

mod admin;
mod client;
mod error;
mod follow;
mod login;
mod replica;
mod sign_in;
mod transport;
mod views;

pub use admin::AuditExport;
pub use client::{Client, Endpoint, probe};
pub use datum_core::api::{BusKind, Identity, IssuedToken, Login, Role, TokenKind, split_invite_link};
pub use error::{ClientError, ReplicaError};
pub use follow::Follow;
pub use login::{redeem, whoami};
pub use replica::{LinkStatus, Locate, Replica, Ticket};
pub use sign_in::{BrowserSignIn, SignInError};
