//! What the bus needs from a database. A backend stores events without understanding them.

mod postgres;
mod sqlite;

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use datum_core::api::{EventPage, EventQuery, Head, Receipt};
use datum_core::{CommandId, ContractId, LogId, OrgId, Stamp, StreamKey, Timestamp};
use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt, TryStreamExt};

pub use postgres::Postgres;
pub use sqlite::Sqlite;

pub type StorageError = Box<dyn std::error::Error + Send + Sync>;
pub type Result<T> = std::result::Result<T, StorageError>;

/// A page ends with the event that takes it past this size.
pub const PAGE_BYTES: usize = 4 << 20;

/// Opens the log at `postgres://...`, `postgresql://...` or `sqlite:PATH`, and brings its schema up to date.
///
/// Postgres listens for other nodes' commits on `listen_url`, else on `url`; `"off"` leaves that to polling.
/// No error repeats a URL, which may hold a password.
pub async fn open(url: &str, listen_url: Option<&str>) -> Result<Arc<dyn Storage>> {
    match url.split_once(':') {
        Some(("postgres" | "postgresql", _)) => Ok(Arc::new(Postgres::open(url, listen_url).await?)),
        Some(("sqlite", path)) => match path.strip_prefix("//").unwrap_or(path) {
            "" => Err("the database URL names no file: write sqlite:PATH".into()),
            path => Ok(Arc::new(Sqlite::open(path.as_ref()).await?)),
        },
        _ => Err("a database URL starts with postgres://, postgresql:// or sqlite:".into()),
    }
}

/// A write returns once it would survive a power cut. After an error, it may or may not be stored.
#[async_trait]
pub trait Storage: Send + Sync {
    fn log_id(&self) -> LogId;

    /// Stores the appends in one commit, and says which it took. It declines one whose stream is not at
    /// `after` or has answered one of its commands, and any that would have to wait for another writer.
    async fn append(&self, appends: &[&Append]) -> Result<Vec<bool>>;

    /// Creates the stream if need be, and waits to be its only writer.
    async fn lock(&self, stream: &StreamKey) -> Result<Box<dyn Lock>>;

    /// Each stream's last committed event, in the order asked.
    async fn heads(&self, streams: &[&StreamKey]) -> Result<Vec<Head>>;

    async fn head(&self, stream: &StreamKey) -> Result<Head> {
        Ok(self.heads(&[stream]).await?.pop().unwrap_or_default())
    }

    /// Committed events only. Must not wait for a writer.
    async fn read(&self, stream: &StreamKey, query: &EventQuery) -> Result<EventPage<StoredEvent>>;

    /// Streams that other nodes have changed. Any hint may be lost.
    fn hints(&self) -> BoxStream<'static, Vec<StreamKey>> {
        stream::pending().boxed()
    }

    async fn snapshot(&self, stream: &StreamKey) -> Result<Option<Snapshot>>;

    /// Replaces the stream's snapshot.
    async fn save_snapshot(&self, stream: &StreamKey, snapshot: &Snapshot) -> Result<()>;

    /// Removes all that is stored of a workspace or, given an organisation's stream, of the organisation.
    async fn erase(&self, stream: &StreamKey) -> Result<()>;

    /// Those whose own stream has an event, in order.
    async fn organisations(&self) -> Result<Vec<OrgId>>;

    /// Notes that a sign-in as `identity` should look in `org`, whose stream has the last word.
    async fn claim_identity(&self, identity: &str, org: &OrgId) -> Result<()>;

    /// The organisations that have claimed `identity`, in order.
    async fn identities(&self, identity: &str) -> Result<Vec<OrgId>>;

    /// Oldest first.
    async fn signing_keys(&self) -> Result<Vec<SigningKey>>;

    async fn add_signing_key(&self, key: &SigningKey) -> Result<()>;

    /// Adds the key only if there is none. Of nodes that race, one succeeds.
    async fn add_first_signing_key(&self, key: &SigningKey) -> Result<()>;

    /// False if there was no such key.
    async fn remove_signing_key(&self, id: &str) -> Result<bool>;

    /// Commits a small write.
    async fn check_writable(&self) -> Result<()>;

    /// Later calls fail.
    async fn close(&self);
}

/// The sole right to write one stream. Dropped without a commit, it leaves no trace.
#[async_trait]
pub trait Lock: Send {
    fn head(&self) -> &Head;

    /// As [`Storage::read`], but with no need for a second connection, which other waiters may have taken.
    async fn read(&mut self, query: &EventQuery) -> Result<EventPage<StoredEvent>>;

    /// The receipts of those of `commands` that the stream has already answered.
    async fn receipts(&mut self, commands: &[&CommandId]) -> Result<Vec<Receipt>>;

    /// Fails where [`Storage::append`] would decline.
    async fn commit(self: Box<Self>, append: &Append) -> Result<()>;
}

/// What some commands add to one stream.
#[derive(Debug, Clone)]
pub struct Append {
    pub stream: StreamKey,
    /// Where the stream ended when they were decided.
    pub after: Head,
    /// Consecutive, and following `after`.
    pub events: Vec<NewEvent>,
    /// The stream's stamp afterwards.
    pub stamp: Stamp,
    pub receipts: Vec<Receipt>,
}

impl Append {
    /// The stream's last sequence number afterwards.
    fn last_seq(&self) -> Result<i64> {
        if (self.after.seq + 1..).zip(&self.events).any(|(seq, event)| event.stored.seq != seq) {
            return Err(format!("the new events of {} do not follow event {}", self.stream, self.after.seq).into());
        }
        Ok(signed(self.after.seq + self.events.len() as u64))
    }

    fn declined(&self) -> StorageError {
        format!("the log declined an append to {} after event {}", self.stream, self.after.seq).into()
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StoredEvent {
    pub seq: u64,
    /// The envelope, exactly as it was written.
    pub json: Arc<str>,
}

/// An event with what queries find it by.
#[derive(Debug, Clone)]
pub struct NewEvent {
    pub kind: &'static str,
    pub contract: Option<ContractId>,
    pub stored: StoredEvent,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Snapshot {
    /// The release that made it. Another may project the same events differently.
    pub build: String,
    /// Of the last event in it.
    pub stamp: Stamp,
    pub json: String,
}

/// A secret that signs tokens.
#[derive(Clone, PartialEq, Eq)]
pub struct SigningKey {
    pub id: String,
    pub secret: Vec<u8>,
    pub created: Timestamp,
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SigningKey").field("id", &self.id).field("created", &self.created).finish_non_exhaustive()
    }
}

/// Empty for an organisation's own stream.
fn workspace(stream: &StreamKey) -> &str {
    stream.workspace.as_ref().map_or("", |workspace| workspace.as_str())
}

/// Both databases have only signed integers. No stream gets near the limit, but a query may name any number.
fn signed(number: u64) -> i64 {
    i64::try_from(number).unwrap_or(i64::MAX)
}

/// Short and storable, whatever a provider sent.
fn identity_key(identity: &str) -> String {
    datum_core::digest([identity])
}

fn receipt(id: &str, seq: u64, refusal: Option<&str>) -> Result<Receipt> {
    Ok(Receipt { id: id.parse()?, seq, refusal: refusal.map(serde_json::from_str).transpose()? })
}

/// `rows` holds one more than fits the page, if there is one.
async fn page(rows: impl Stream<Item = Result<StoredEvent>>, query: &EventQuery) -> Result<EventPage<StoredEvent>> {
    let mut rows = std::pin::pin!(rows);
    let (mut events, mut bytes) = (Vec::new(), 0);
    while let Some(event) = rows.try_next().await? {
        if events.len() == query.page_size() || bytes > PAGE_BYTES {
            return Ok(EventPage { events, more: true });
        }
        bytes += event.json.len();
        events.push(event);
    }
    Ok(EventPage { events, more: false })
}
