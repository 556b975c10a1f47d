//! The client, and the routes that a station needs.

use std::fmt;
use std::time::Duration;

use datum_core::api::{BusKind, EventPage, EventQuery, Head, Health, LOG_HEADER, Receipt, SERVICE, Submission};
use datum_core::{LogId, OrgId, Workspace, WorkspaceId};
use reqwest::{Method, RequestBuilder, Response};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::follow::decode_envelope;
use crate::transport::{CONNECT_TIMEOUT, REQUEST_TIMEOUT, Transport};
use crate::{ClientError, Follow};

const PROBE_TIMEOUT: Duration = Duration::from_secs(1);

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
    let transport = Transport::new(url).ok()?;
    let response = transport.send(transport.request(Method::GET, &["healthz"]).timeout(PROBE_TIMEOUT)).await.ok()?;
    let health: Health = transport.json(response).await.ok()?;
    (health.service == SERVICE).then_some(health.mode)
}

/// Cheap to clone. Clones share their connections.
#[derive(Clone)]
pub struct Client {
    pub(crate) transport: Transport,
    pub(crate) org: OrgId,
    token: String,
    /// If set, an answer from any other log is an error.
    log: Option<LogId>,
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("url", &self.transport.url()).field("org", &self.org).finish_non_exhaustive()
    }
}

impl Client {
    /// Checks the URL, and connects to nothing yet.
    pub fn new(endpoint: Endpoint) -> Result<Self, ClientError> {
        Ok(Self { transport: Transport::new(&endpoint.url)?, org: endpoint.org, token: endpoint.token, log: None })
    }

    /// Runs the commands in order, and returns a receipt for each once all are committed.
    /// After an error, send them again under the same ids.
    pub async fn submit(&self, workspace: &WorkspaceId, batch: &[Submission]) -> Result<Vec<Receipt>, ClientError> {
        let receipts: Vec<Receipt> = self.fetch(self.at(Method::POST, workspace, &["commands"]).json(batch)).await?;
        if !receipts.iter().map(|receipt| &receipt.id).eq(batch.iter().map(|submission| &submission.id)) {
            return Err(ClientError::malformed("the receipts are not those of the commands sent"));
        }
        Ok(receipts)
    }

    /// What is live now. Follow from its `seq` to miss nothing.
    pub async fn state(&self, workspace: &WorkspaceId) -> Result<Workspace, ClientError> {
        self.fetch(self.at(Method::GET, workspace, &["state"])).await
    }

    /// The sequence number of the last committed event.
    pub async fn head(&self, workspace: &WorkspaceId) -> Result<u64, ClientError> {
        Ok(self.stamped_head(workspace).await?.seq)
    }

    pub(crate) async fn stamped_head(&self, workspace: &WorkspaceId) -> Result<Head, ClientError> {
        self.fetch(self.at(Method::GET, workspace, &["head"])).await
    }

    /// One page of the workspace's history.
    pub async fn events(&self, workspace: &WorkspaceId, query: &EventQuery) -> Result<EventPage, ClientError> {
        let request = self.at(Method::GET, workspace, &["events"]).query(query);
        let EventPage::<Box<RawValue>> { events, more } = self.fetch(request).await?;
        Ok(EventPage { events: events.iter().map(|json| decode_envelope(json.get())).collect::<Result<_, _>>()?, more })
    }

    /// Every event after the sequence number `after`, past and future.
    pub async fn follow(&self, workspace: &WorkspaceId, after: u64) -> Result<Follow, ClientError> {
        let response = self.send(self.at(Method::GET, workspace, &["stream"]).query(&[("after", after)])).await?;
        Ok(Follow::new(self.transport.url().to_owned(), response, after))
    }

    /// Ties this client to the log that the bus has now, and returns that log's id.
    pub(crate) async fn pin_log(&mut self, workspace: &WorkspaceId) -> Result<LogId, ClientError> {
        let response = self.send(self.at(Method::GET, workspace, &["head"]).timeout(CONNECT_TIMEOUT)).await?;
        let log = log_id(&response).ok_or_else(|| ClientError::malformed("it names no log, so this is no bus"))?;
        Ok(self.log.insert(log).clone())
    }

    /// A request for a path inside the organisation.
    pub(crate) fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        self.transport.request(method, &[&["v1", "orgs", self.org.as_str()], path].concat()).bearer_auth(&self.token)
    }

    pub(crate) fn at(&self, method: Method, workspace: &WorkspaceId, path: &[&str]) -> RequestBuilder {
        self.request(method, &[&["workspaces", workspace.as_str()], path].concat())
    }

    pub(crate) async fn fetch<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, ClientError> {
        self.transport.json(self.send(request.timeout(REQUEST_TIMEOUT)).await?).await
    }

    /// For a request whose answer has no body.
    pub(crate) async fn perform(&self, request: RequestBuilder) -> Result<(), ClientError> {
        self.send(request.timeout(REQUEST_TIMEOUT)).await.map(drop)
    }

    pub(crate) async fn send(&self, request: RequestBuilder) -> Result<Response, ClientError> {
        let response = self.transport.send(request).await?;
        if self.log.is_some() && self.log != log_id(&response) {
            return Err(ClientError::LogReplaced);
        }
        Ok(response)
    }
}

fn log_id(response: &Response) -> Option<LogId> {
    response.headers().get(LOG_HEADER)?.to_str().ok()?.parse().ok()
}
