//! Stands between a replica and the real bus, and misbehaves on request.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use tokio::sync::Mutex;

use crate::support::{Rig, endpoint};

#[derive(Default)]
pub struct Relay {
    bus: String,
    pub posts: AtomicUsize,
    /// Commands reach the bus, but their receipts do not come back.
    pub loses_receipts: AtomicBool,
    /// Commands are answered with 429.
    pub throttles: AtomicBool,
    /// Receipts wait while a test holds this.
    pub receipts: Mutex<()>,
    /// Streamed events wait while a test holds this.
    pub events: Mutex<()>,
}

impl Relay {
    /// From now on, replicas connect through the relay.
    pub fn insert(rig: &Rig) -> Arc<Self> {
        let relay = Arc::new(Self { bus: rig.bus_url().to_owned(), ..Self::default() });
        rig.point_at(endpoint(&rig.serve(axum::Router::new().fallback(forward).with_state(relay.clone()))));
        relay
    }
}

/// Garbles any command that mentions `unreadable`, as if it were from a later release than the bus.
async fn forward(
    State(relay): State<Arc<Relay>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    if method == Method::POST && relay.throttles.load(SeqCst) {
        return (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "1")]).into_response();
    }
    let body = String::from_utf8_lossy(&body).replace(r#"{"text":"unreadable""#, r#"{"next":"unreadable""#);
    let http = reqwest::Client::builder().no_proxy().build().unwrap();
    let request = http.request(method.clone(), format!("{}{uri}", relay.bus)).headers(headers).body(body);
    let Ok(answer) = request.send().await else { return StatusCode::BAD_GATEWAY.into_response() };
    let (status, headers) = (answer.status(), answer.headers().clone());
    if method == Method::POST {
        relay.posts.fetch_add(1, SeqCst);
        drop(relay.receipts.lock().await);
        if relay.loses_receipts.load(SeqCst) {
            return StatusCode::BAD_GATEWAY.into_response();
        }
    }
    if !uri.path().ends_with("/stream") {
        return (status, headers, answer.bytes().await.unwrap()).into_response();
    }
    let chunks = answer.bytes_stream().then(move |chunk| {
        let relay = relay.clone();
        async move {
            drop(relay.events.lock().await);
            chunk
        }
    });
    (status, headers, Body::from_stream(chunks)).into_response()
}
