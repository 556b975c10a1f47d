//! Accepts connections, and gives each request an id and a span.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use axum::body::Body;
use axum::extract::{ConnectInfo, Request};
use axum::http::HeaderValue;
use axum::middleware;
use axum::serve::Listener;
use datum_core::api::JOIN_PATH;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio_io_timeout::TimeoutWriter;
use tower::ServiceBuilder;
use tower_http::request_id::{MakeRequestId, PropagateRequestIdLayer, RequestId, SetRequestIdLayer};
use tower_http::trace::TraceLayer;
use tracing::Span;

use super::{App, access, routes};

const HEADER_BYTES: usize = 64 << 10;

/// Serves until the bus is stopping and the requests in flight are answered.
/// `axum::serve` has no timeout for slow headers, nor for a client that stops reading.
pub async fn serve(mut listener: TcpListener, app: Arc<App>) {
    let service = ServiceBuilder::new()
        .layer(SetRequestIdLayer::x_request_id(Counter(Arc::new(AtomicU64::new(crate::random() as u64)))))
        .layer(TraceLayer::new_for_http().make_span_with(span).on_request(()).on_body_chunk(()).on_eos(()))
        .layer(PropagateRequestIdLayer::x_request_id())
        .layer(middleware::from_fn_with_state(app.clone(), access::guard))
        .service(routes::router(app.clone()));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(app.limits.client_timeout).max_buf_size(HEADER_BYTES);

    let connections = GracefulShutdown::new();
    while let Some((socket, peer)) = app.bus.stopping.run_until_cancelled(Listener::accept(&mut listener)).await {
        // Nagle's algorithm would hold a small event back until the one before it is acknowledged.
        drop(socket.set_nodelay(true));
        let mut socket = TimeoutWriter::new(socket);
        socket.set_timeout(Some(app.limits.client_timeout));
        let from_peer = move |mut request: Request<Incoming>| {
            request.extensions_mut().insert(ConnectInfo(peer));
            request.map(Body::new)
        };
        let service = TowerToHyperService::new(ServiceBuilder::new().map_request(from_peer).service(service.clone()));
        tokio::spawn(connections.watch(http.serve_connection(TokioIo::new(Box::pin(socket)), service)));
    }
    drop(listener);
    connections.shutdown().await;
}

/// Starts at random, so that nodes differ, and then costs no system call.
#[derive(Clone)]
struct Counter(Arc<AtomicU64>);

impl MakeRequestId for Counter {
    fn make_request_id<B>(&mut self, _: &Request<B>) -> Option<RequestId> {
        HeaderValue::try_from(format!("{:016x}", self.0.fetch_add(1, Relaxed))).ok().map(RequestId::new)
    }
}

/// Leaves out the query, the headers and an invite's code.
fn span(request: &Request) -> Span {
    let path = request.uri().path();
    let path = if path.contains(JOIN_PATH) { JOIN_PATH } else { path };
    let id = request.headers().get("x-request-id").and_then(|id| id.to_str().ok());
    tracing::info_span!("request", id, method = request.method().as_str(), path)
}
