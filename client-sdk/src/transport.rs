//! HTTP to one bus: URLs, TLS, proxies, timeouts and errors.

use std::time::Duration;

use datum_core::api::Problem;
use reqwest::header::RETRY_AFTER;
use reqwest::{Method, RequestBuilder, Response, StatusCode, redirect};
use serde::de::DeserializeOwned;
use url::{Host, Url};

use crate::ClientError;
use crate::error::root_cause;

pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
pub(crate) const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
/// Shorter than the bus's, so that no request is sent on a connection that the bus is closing.
const IDLE_TIMEOUT: Duration = Duration::from_secs(20);
/// A stream that has missed two keep-alives is dead.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(75);

#[derive(Clone)]
pub(crate) struct Transport {
    http: reqwest::Client,
    base: Url,
}

impl Transport {
    pub fn new(url: &str) -> Result<Self, ClientError> {
        let bad = |cause: String| ClientError::BadUrl { url: url.to_owned(), cause };
        let base = Url::parse(url).map_err(|error| bad(error.to_string()))?;
        // A redirect would carry reports to a place that nobody chose.
        let builder = reqwest::Client::builder()
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .pool_idle_timeout(IDLE_TIMEOUT)
            .read_timeout(SILENCE_TIMEOUT);
        let builder = match base.scheme() {
            "https" => builder,
            // The trust store is slow to load, and a bare container has none.
            "http" => builder.tls_certs_only([]),
            _ => return Err(bad("it must start with http:// or https://".to_owned())),
        };
        let builder = if is_loopback(&base) { builder.no_proxy() } else { builder };
        Ok(Self { http: builder.build().map_err(|error| bad(root_cause(&error)))?, base })
    }

    pub fn url(&self) -> &str {
        self.base.as_str().trim_end_matches('/')
    }

    /// Each part of `path` is one segment, whatever characters it holds.
    pub fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let mut url = self.base.clone();
        url.path_segments_mut().expect("an HTTP URL has a path").pop_if_empty().extend(path);
        self.http.request(method, url)
    }

    pub async fn send(&self, request: RequestBuilder) -> Result<Response, ClientError> {
        let response = request.send().await.map_err(|error| ClientError::unreachable(self.url(), &error))?;
        match response.status() {
            status if status.is_success() => Ok(response),
            StatusCode::TOO_MANY_REQUESTS => {
                let seconds = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
                let retry_after = Duration::from_secs(seconds.unwrap_or(1));
                Err(ClientError::Throttled { problem: problem(response).await, retry_after })
            }
            _ => Err(ClientError::Problem(problem(response).await)),
        }
    }

    pub async fn json<T: DeserializeOwned>(&self, response: Response) -> Result<T, ClientError> {
        let body = response.bytes().await.map_err(|error| ClientError::unreachable(self.url(), &error))?;
        serde_json::from_slice(&body).map_err(ClientError::malformed)
    }
}

fn is_loopback(url: &Url) -> bool {
    url.host().is_some_and(|host| match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.to_canonical().is_loopback(),
    })
}

/// A proxy's error is no problem document, so its status has to speak for it.
async fn problem(response: Response) -> Problem {
    let status = response.status();
    response.json().await.unwrap_or_else(|_| {
        let title = status.canonical_reason().unwrap_or("Unknown status").to_owned();
        Problem { kind: "about:blank".to_owned(), detail: title.clone(), title, status: status.as_u16() }
    })
}
