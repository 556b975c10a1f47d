//! Signing in through a browser on this machine.

use std::io;
use std::net::Ipv4Addr;
use std::time::Duration;

use axum::extract::Query;
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, X_CONTENT_TYPE_OPTIONS};
use axum::{Router, routing};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use datum_core::OrgId;
use datum_core::api::{NewSignIn, PendingSignIn, RelayedAnswer, SignInProof, SignedIn};
use reqwest::Method;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;
use url::Url;
use uuid::Uuid;

use crate::ClientError;
use crate::transport::{REQUEST_TIMEOUT, Transport};

/// For the last page to reach the browser.
const FAREWELL: Duration = Duration::from_secs(1);

/// A browser that has come back, and the way to send it a page.
type Visit = (RelayedAnswer, oneshot::Sender<String>);

#[derive(Debug, thiserror::Error)]
pub enum SignInError {
    #[error("cannot wait for the browser on 127.0.0.1: {0}")]
    Listen(#[from] io::Error),
    #[error("the sign-in is for the bus at {0:?}, which is not the one that was asked")]
    OtherBus(String),
    #[error("the identity provider did not sign you in: {0:?}")]
    Declined(String),
    #[error("the browser did not come back in time")]
    TimedOut,
    #[error(transparent)]
    Client(#[from] ClientError),
}

/// A sign-in that waits for a browser on this machine. Nobody else can finish it.
///
/// ```no_run
/// # async fn sign_in() -> Result<(), datum_client::SignInError> {
/// let sign_in = datum_client::BrowserSignIn::start("https://datum.example.com").await?;
/// println!("Open {}", sign_in.url());
/// let login = sign_in.finish(None, "laptop").await?.login;
/// # Ok(())
/// # }
/// ```
pub struct BrowserSignIn {
    listener: TcpListener,
    url: Url,
    exchange: Exchange,
}

struct Exchange {
    transport: Transport,
    pending: PendingSignIn,
    verifier: String,
}

impl BrowserSignIn {
    /// `bus` must be the bus's public URL. One with no identity provider answers 404.
    pub async fn start(bus: &str) -> Result<Self, SignInError> {
        let (transport, listener) = (Transport::new(bus)?, TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?);
        let verifier = format!("{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple());
        let challenge = URL_SAFE_NO_PAD.encode(Sha256::digest(&verifier));
        let new = NewSignIn { port: listener.local_addr()?.port(), challenge };
        let pending: PendingSignIn = post(&transport, "start", &new).await?;
        let url = Url::parse(&pending.url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| ClientError::malformed("the provider's address is not a web page's"))?;
        let exchange = Exchange { transport, pending, verifier };
        exchange.check_bus(&exchange.pending.bus)?;
        Ok(Self { listener, url, exchange })
    }

    /// The page to open in the browser.
    pub fn url(&self) -> &str {
        self.url.as_str()
    }

    /// Waits for the browser, and logs in. A 409 lists the organisations to choose `org` from, in a new sign-in.
    pub async fn finish(self, org: Option<OrgId>, label: &str) -> Result<SignedIn, SignInError> {
        let Self { listener, exchange, .. } = self;
        let ((visitors, mut visits), (running, stopped)) = (mpsc::channel(1), oneshot::channel::<()>());
        let serving = axum::serve(listener, pages(exchange.pending.state.clone(), visitors));
        let serving = tokio::spawn(serving.with_graceful_shutdown(async { drop(stopped.await) }).into_future());

        let patience = Duration::from_secs(exchange.pending.expires_in_seconds);
        let (answer, page) = timeout(patience, visits.recv()).await.ok().flatten().ok_or(SignInError::TimedOut)?;
        drop(visits);
        let outcome = exchange.complete(answer, org, label).await;
        drop(page.send(match &outcome {
            Ok(SignedIn { login, .. }) => {
                format!("Signed in to {} as {}. You can close this page.", login.org, login.email)
            }
            Err(error) => format!("Not signed in: {error}\n\nGo back to your terminal."),
        }));
        drop(running);
        drop(timeout(FAREWELL, serving).await);
        outcome
    }
}

impl Exchange {
    async fn complete(self, answer: RelayedAnswer, org: Option<OrgId>, label: &str) -> Result<SignedIn, SignInError> {
        self.check_bus(&answer.bus)?;
        let code = answer.code.ok_or_else(|| SignInError::Declined(answer.error.unwrap_or_default()))?;
        let proof = SignInProof { state: answer.state, code, verifier: self.verifier, org, label: label.to_owned() };
        Ok(post(&self.transport, "finish", &proof).await?)
    }

    /// A hostile bus could pass another's sign-in off as its own, and spend the code there.
    fn check_bus(&self, bus: &str) -> Result<(), SignInError> {
        if bus == self.transport.url() { Ok(()) } else { Err(SignInError::OtherBus(bus.to_owned())) }
    }
}

/// Pages are plain text, so nothing that a provider or a person wrote can become markup.
fn pages(state: String, visitors: mpsc::Sender<Visit>) -> Router {
    let greet = move |Query(answer): Query<RelayedAnswer>| async move {
        let (reply, page) = oneshot::channel();
        let is_expected = answer.state == state && visitors.send((answer, reply)).await.is_ok();
        let (status, text) = match if is_expected { page.await.ok() } else { None } {
            Some(text) => (StatusCode::OK, text),
            None => (StatusCode::BAD_REQUEST, "This is not the sign-in that is awaited here.".to_owned()),
        };
        (status, [(CACHE_CONTROL, "no-store"), (X_CONTENT_TYPE_OPTIONS, "nosniff")], text)
    };
    Router::new().route("/", routing::get(greet))
}

async fn post<T: DeserializeOwned>(transport: &Transport, step: &str, body: &impl Serialize) -> Result<T, ClientError> {
    let request = transport.request(Method::POST, &["sign-in", step]).json(body);
    transport.json(transport.send(request.timeout(REQUEST_TIMEOUT)).await?).await
}
