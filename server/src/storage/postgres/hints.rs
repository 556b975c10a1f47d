//! Tells other nodes which streams have changed, and hears the same from them.
//!
//! A transaction that notifies takes a lock that the whole server shares, so no append does.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use datum_core::StreamKey;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use tokio::sync::{Notify, broadcast};
use tokio::time::{Instant, sleep};
use tokio_postgres::AsyncMessage;
use tokio_postgres::types::Type;

use super::connection::{Connections, explain};
use super::target::Target;
use crate::storage::Result;

/// Changes within this time of a notification share the next.
const REST: Duration = Duration::from_millis(10);
/// A key has at most 201 bytes, and a payload under 8,000.
const KEYS_PER_PAYLOAD: usize = 38;
const UNREAD_HINTS: usize = 1024;
const SLOWEST_RETRY: Duration = Duration::from_secs(5);

pub struct Hints {
    connections: Connections,
    /// Starts each payload, so that a node can skip its own.
    node: String,
    unsent: Mutex<BTreeSet<StreamKey>>,
    has_unsent: Notify,
    heard: broadcast::Sender<Vec<StreamKey>>,
}

impl Hints {
    pub fn new(connections: Connections) -> Arc<Self> {
        let (node, heard) = (uuid::Uuid::new_v4().simple().to_string(), broadcast::Sender::new(UNREAD_HINTS));
        Arc::new(Self { connections, node, unsent: Mutex::default(), has_unsent: Notify::new(), heard })
    }

    pub fn announce<'a>(&self, streams: impl IntoIterator<Item = &'a StreamKey>) {
        self.unsent().extend(streams.into_iter().cloned());
        self.has_unsent.notify_one();
    }

    pub fn subscribe(&self) -> BoxStream<'static, Vec<StreamKey>> {
        // A reader that has lagged gets an empty hint in place of those it lost.
        let next = |mut heard: broadcast::Receiver<_>| async {
            match heard.recv().await {
                Err(broadcast::error::RecvError::Closed) => None,
                hint => Some((hint.unwrap_or_default(), heard)),
            }
        };
        stream::unfold(self.heard.subscribe(), next).boxed()
    }

    pub async fn keep_sending(self: Arc<Self>) {
        loop {
            self.has_unsent.notified().await;
            self.send().await;
            sleep(REST).await;
        }
    }

    pub async fn send(&self) {
        let keys: Vec<_> = std::mem::take(&mut *self.unsent()).iter().map(ToString::to_string).collect();
        let payloads: Vec<_> =
            keys.chunks(KEYS_PER_PAYLOAD).map(|keys| format!("{} {}", self.node, keys.join(" "))).collect();
        let notify = "SELECT pg_notify('datum', payload) FROM unnest($1) AS payload";
        if !payloads.is_empty()
            && let Err(error) = self.connections.query(notify, &[(&payloads, Type::TEXT_ARRAY)]).await
        {
            tracing::debug!(%error, "cannot notify other nodes");
        }
    }

    pub async fn keep_listening(self: Arc<Self>, target: Target) {
        let backoff = ExponentialBuilder::new().with_min_delay(10 * REST).with_max_delay(SLOWEST_RETRY).with_jitter();
        let mut delays = backoff.without_max_times().build();
        loop {
            let began = Instant::now();
            if let Err(error) = self.listen(&target).await {
                tracing::warn!(%error, "cannot listen for other nodes, so their changes arrive by polling");
            }
            if began.elapsed() > 2 * SLOWEST_RETRY {
                delays = backoff.without_max_times().build();
            }
            sleep(delays.next().unwrap_or(SLOWEST_RETRY)).await;
        }
    }

    async fn listen(&self, target: &Target) -> Result<()> {
        let (client, mut connection) = target.config.connect(target.tls.clone()).await.map_err(explain)?;
        let hear = stream::poll_fn(|context| connection.poll_message(context)).try_for_each(|message| {
            if let AsyncMessage::Notification(notification) = message {
                self.hear(notification.payload());
            }
            std::future::ready(Ok(()))
        });
        tokio::try_join!(client.batch_execute("LISTEN datum"), hear).map(drop).map_err(explain)
    }

    fn hear(&self, payload: &str) {
        if let Some((_, keys)) = payload.split_once(' ').filter(|(node, _)| *node != self.node) {
            // It fails only if no bus is running.
            drop(self.heard.send(keys.split(' ').filter_map(parse_key).collect()));
        }
    }

    fn unsent(&self) -> MutexGuard<'_, BTreeSet<StreamKey>> {
        self.unsent.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn parse_key(text: &str) -> Option<StreamKey> {
    match text.split_once('/') {
        Some((org, workspace)) => Some(StreamKey::workspace(org.parse().ok()?, workspace.parse().ok()?)),
        None => Some(StreamKey { org: text.parse().ok()?, workspace: None }),
    }
}
