//! The bus's HTTP API, typed.

use std::fmt;
use std::time::Duration;

use datum_core::api::{
    BusKind, EventPage, EventQuery, Head, Health, LOG_HEADER, Problem, Receipt, SERVICE, Submission,
};
use datum_core::{LogId, OrgId, Workspace, WorkspaceId};
use reqwest::{Method, RequestBuilder, Response, redirect};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use url::{Host, Url};

use crate::error::root_cause;
use crate::follow::decode_envelope;
use crate::{ClientError, Follow};

const PROBE_TIMEOUT: Duration = Duration::from_secs(1);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
/// A stream that has missed two keep-alives is dead.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(75);

/// Where a bus is, and what opens it.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Endpoint {
    pub url: String,
    pub org: OrgId,
    pub token: String,
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Endpoint").field("url", &self.url).field("org", &self.org).finish_non_exhaustive()
    }
}

/// The kind of bus that answers at `url` within a second, if one does. Sends no token.
pub async fn probe(url: &str) -> Option<BusKind> {
    let (http, base) = prepare(url).ok()?;
    let response = http.get(format!("{base}/healthz")).timeout(PROBE_TIMEOUT).send().await.ok()?;
    let health: Health = response.error_for_status().ok()?.json().await.ok()?;
    (health.service == SERVICE).then_some(health.mode)
}

/// An HTTP client fit for `url`, and the URL without its last slash.
fn prepare(url: &str) -> Result<(reqwest::Client, String), ClientError> {
    let bad = |cause: String| ClientError::BadUrl { url: url.to_owned(), cause };
    let parsed = Url::parse(url).map_err(|error| bad(error.to_string()))?;
    if !matches!(parsed.scheme(), "http" | "https") {
        return Err(bad("it must start with http:// or https://".to_owned()));
    }
    // A redirect would carry reports to a place that nobody chose.
    let builder = reqwest::Client::builder()
        .redirect(redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .read_timeout(SILENCE_TIMEOUT);
    let builder = if is_loopback(&parsed) { builder.no_proxy() } else { builder };
    let http = builder.build().map_err(|error| bad(root_cause(&error)))?;
    Ok((http, parsed.as_str().trim_end_matches('/').to_owned()))
}

fn is_loopback(url: &Url) -> bool {
    url.host().is_some_and(|host| match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.to_canonical().is_loopback(),
    })
}

/// Cheap to clone. Clones share their connections.
#[derive(Debug, Clone)]
pub struct Client {
    http: reqwest::Client,
    endpoint: Endpoint,
    /// If set, an answer from any other log is an error.
    log: Option<LogId>,
}

impl Client {
    /// Checks the URL, and connects to nothing yet.
    pub fn new(endpoint: Endpoint) -> Result<Self, ClientError> {
        let (http, url) = prepare(&endpoint.url)?;
        Ok(Self { http, endpoint: Endpoint { url, ..endpoint }, log: None })
    }

    /// Runs the commands in order, and returns a receipt for each once all are committed.
    /// After an error, send them again under the same ids.
    pub async fn submit(&self, workspace: &WorkspaceId, batch: &[Submission]) -> Result<Vec<Receipt>, ClientError> {
        let receipts: Vec<Receipt> = self.fetch(self.request(Method::POST, workspace, "commands").json(batch)).await?;
        if !receipts.iter().map(|receipt| &receipt.id).eq(batch.iter().map(|submission| &submission.id)) {
            return Err(ClientError::malformed("the receipts are not those of the commands sent"));
        }
        Ok(receipts)
    }

    /// What is live now. Follow from its `seq` to miss nothing.
    pub async fn state(&self, workspace: &WorkspaceId) -> Result<Workspace, ClientError> {
        self.fetch(self.request(Method::GET, workspace, "state")).await
    }

    /// The sequence number of the last committed event.
    pub async fn head(&self, workspace: &WorkspaceId) -> Result<u64, ClientError> {
        Ok(self.fetch::<Head>(self.request(Method::GET, workspace, "head")).await?.seq)
    }

    pub async fn events(&self, workspace: &WorkspaceId, query: &EventQuery) -> Result<EventPage, ClientError> {
        let request = self.request(Method::GET, workspace, "events").query(query);
        let EventPage::<Box<RawValue>> { events, more } = self.fetch(request).await?;
        Ok(EventPage { events: events.iter().map(|json| decode_envelope(json.get())).collect::<Result<_, _>>()?, more })
    }

    /// Every event after the sequence number `after`, past and future.
    pub async fn follow(&self, workspace: &WorkspaceId, after: u64) -> Result<Follow, ClientError> {
        let response = self.send(self.request(Method::GET, workspace, "stream").query(&[("after", after)])).await?;
        Ok(Follow::new(self.endpoint.url.clone(), response, after))
    }

    /// Ties this client to the log that the bus has now, and returns that log's id.
    pub(crate) async fn pin_log(&mut self, workspace: &WorkspaceId) -> Result<LogId, ClientError> {
        let response = self.send(self.request(Method::GET, workspace, "head").timeout(CONNECT_TIMEOUT)).await?;
        let log = log_id(&response).ok_or_else(|| ClientError::malformed("it names no log, so this is no bus"))?;
        Ok(self.log.insert(log).clone())
    }

    fn request(&self, method: Method, workspace: &WorkspaceId, route: &str) -> RequestBuilder {
        let Endpoint { url, org, token } = &self.endpoint;
        self.http.request(method, format!("{url}/v1/orgs/{org}/workspaces/{workspace}/{route}")).bearer_auth(token)
    }

    async fn fetch<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, ClientError> {
        let response = self.send(request.timeout(REQUEST_TIMEOUT)).await?;
        let body = response.bytes().await.map_err(|error| ClientError::unreachable(&self.endpoint.url, &error))?;
        serde_json::from_slice(&body).map_err(ClientError::malformed)
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response, ClientError> {
        let response = request.send().await.map_err(|error| ClientError::unreachable(&self.endpoint.url, &error))?;
        if !response.status().is_success() {
            return Err(ClientError::Problem(problem(response).await));
        }
        if self.log.is_some() && self.log != log_id(&response) {
            return Err(ClientError::LogReplaced);
        }
        Ok(response)
    }
}

fn log_id(response: &Response) -> Option<LogId> {
    response.headers().get(LOG_HEADER)?.to_str().ok()?.parse().ok()
}

/// A proxy's error is no problem document, so its status has to speak for it.
async fn problem(response: Response) -> Problem {
    let status = response.status();
    response.json().await.unwrap_or_else(|_| {
        let title = status.canonical_reason().unwrap_or("Unknown status").to_owned();
        Problem { kind: "about:blank".to_owned(), detail: title.clone(), title, status: status.as_u16() }
    })
}
