//! One connection that only submits commands.
//!
//! The SDK's pool, timeouts and URL handling cost half as much as the bus's own work, and on a machine
//! that both share, that would be measured as the bus's.

use anyhow::{Result, ensure};
use datum_client::Endpoint;
use datum_core::WorkspaceId;
use datum_core::api::{Receipt, Submission};
use http_body_util::{BodyExt, Full};
use hyper::body::Bytes;
use hyper::client::conn::http1::{self, SendRequest};
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HOST};
use hyper::{HeaderMap, Method, Request, Uri};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;

pub struct Wire {
    sender: SendRequest<Full<Bytes>>,
    target: Uri,
    headers: HeaderMap,
}

impl Wire {
    pub async fn open(Endpoint { url, org, token }: &Endpoint, workspace: &WorkspaceId) -> Result<Self> {
        let address = url.trim_start_matches("http://");
        let socket = TcpStream::connect(address).await?;
        socket.set_nodelay(true)?;
        let (sender, connection) = http1::handshake(TokioIo::new(socket)).await?;
        tokio::spawn(connection);
        let headers = HeaderMap::from_iter([
            (HOST, address.parse()?),
            (AUTHORIZATION, format!("Bearer {token}").parse()?),
            (CONTENT_TYPE, "application/json".parse()?),
        ]);
        Ok(Self { sender, target: format!("/v1/orgs/{org}/workspaces/{workspace}/commands").parse()?, headers })
    }

    pub async fn submit(&mut self, batch: &[Submission]) -> Result<Vec<Receipt>> {
        let mut request = Request::new(Full::from(serde_json::to_vec(batch)?));
        *request.method_mut() = Method::POST;
        *request.uri_mut() = self.target.clone();
        *request.headers_mut() = self.headers.clone();
        self.sender.ready().await?;
        let (head, body) = self.sender.send_request(request).await?.into_parts();
        let body = body.collect().await?.to_bytes();
        ensure!(head.status.is_success(), "the bus answered {}: {}", head.status, String::from_utf8_lossy(&body));
        let receipts: Vec<Receipt> = serde_json::from_slice(&body)?;
        ensure!(receipts.len() == batch.len(), "{} commands got {} receipts", batch.len(), receipts.len());
        Ok(receipts)
    }
}
