//! The log in one SQLite file.

use std::collections::HashMap;
use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use async_trait::async_trait;
use backon::{ConstantBuilder, Retryable};
use datum_core::api::{EventPage, EventQuery, Receipt};
use datum_core::{CommandId, LogId, StreamKey};
use futures_util::TryStreamExt;
use serde_json::to_string as json;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{AssertSqlSafe, QueryBuilder, SqlitePool, SqliteTransaction};

use super::{NewEvent, PAGE_BYTES, Result, Snapshot, Storage, StoredEvent, Transaction};

const READERS: u32 = 4;
/// Takes the write lock at once. A plain `BEGIN` would fail halfway if another process had written.
const BEGIN: &str = "BEGIN IMMEDIATE";

pub struct Sqlite {
    /// One connection, so that writers queue here instead of polling SQLite's lock.
    writer: SqlitePool,
    readers: SqlitePool,
    log_id: LogId,
}

impl Sqlite {
    /// Creates the log if it is missing, and brings its schema up to date.
    pub async fn open(path: &Path) -> Result<Self> {
        create_private(path)?;
        let options = SqliteConnectOptions::new()
            .filename(path)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full)
            // On macOS a plain fsync stops at the drive's cache.
            .pragma("fullfsync", "ON");
        // With no lifetimes to enforce, a pool runs no timer.
        let pool = SqlitePoolOptions::new().idle_timeout(None).max_lifetime(None).test_before_acquire(false);
        let connect = || pool.clone().max_connections(1).connect_with(options.clone());
        // When two processes switch a new file to WAL together, SQLite fails one at once instead of waiting.
        let retries = ConstantBuilder::new().with_delay(Duration::from_millis(20)).with_max_times(5).with_jitter();
        let writer = connect.retry(retries).sleep(tokio::time::sleep).when(is_busy).await?;
        match migrate(&writer).await {
            Ok(log_id) => {
                Ok(Self { writer, readers: pool.max_connections(READERS).connect_lazy_with(options), log_id })
            }
            Err(error) => {
                writer.close().await;
                Err(error)
            }
        }
    }
}

fn is_busy(error: &sqlx::Error) -> bool {
    const SQLITE_BUSY: &str = "5";
    error.as_database_error().and_then(|error| error.code()).is_some_and(|code| code == SQLITE_BUSY)
}

/// SQLite would make the file readable by all. Its other files take this one's mode.
fn create_private(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    match OpenOptions::new().write(true).create_new(true).mode(0o600).open(path) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

async fn migrate(writer: &SqlitePool) -> Result<LogId> {
    let schema = datum_migrations::SQLITE;
    let mut sql = writer.begin_with(BEGIN).await?;
    let applied: u32 = sqlx::query_scalar("PRAGMA user_version").fetch_one(&mut *sql).await?;
    let pending = schema.pending(applied as usize)?;
    if !pending.is_empty() {
        let script = format!("{}\nPRAGMA user_version = {};", pending.join("\n"), schema.version());
        sqlx::raw_sql(AssertSqlSafe(script)).execute(&mut *sql).await?;
    }
    let log_id: String = sqlx::query_scalar("SELECT id FROM log").fetch_one(&mut *sql).await?;
    sql.commit().await?;
    Ok(log_id.parse()?)
}

fn workspace(stream: &StreamKey) -> &str {
    stream.workspace.as_ref().map_or("", |workspace| workspace.as_str())
}

/// SQLite's integers are signed. No stream gets near the limit, but a query may name any number.
fn signed(number: u64) -> i64 {
    i64::try_from(number).unwrap_or(i64::MAX)
}

fn select_events(stream: &StreamKey, query: &EventQuery) -> Result<QueryBuilder<sqlx::Sqlite>> {
    // Without statistics, the planner would walk the whole stream to save itself a sort.
    let mut select = QueryBuilder::new(match (&query.contract, query.kinds.is_empty()) {
        (Some(_), _) => "SELECT seq, body FROM events INDEXED BY events_by_contract",
        (None, false) => "SELECT seq, body FROM events INDEXED BY events_by_kind",
        (None, true) => "SELECT seq, body FROM events",
    });
    select.push(" WHERE stream = (SELECT id FROM streams WHERE org = ").push_bind(stream.org.as_str());
    select.push(" AND workspace = ").push_bind(workspace(stream));
    select.push(") AND seq > ").push_bind(query.after.map_or(0, signed));
    select.push(" AND seq < ").push_bind(query.before.map_or(i64::MAX, signed));
    if let Some(contract) = &query.contract {
        select.push(" AND contract = ").push_bind(contract.to_string());
    }
    if !query.kinds.is_empty() {
        select.push(" AND kind IN (SELECT value FROM json_each(").push_bind(json(&query.kinds)?).push("))");
    }
    select.push(if query.newest_first { " ORDER BY seq DESC" } else { " ORDER BY seq" });
    select.push(" LIMIT ").push_bind(signed(query.page_size() as u64 + 1));
    Ok(select)
}

#[async_trait]
impl Storage for Sqlite {
    fn log_id(&self) -> &LogId {
        &self.log_id
    }

    async fn begin(&self) -> Result<Box<dyn Transaction>> {
        Ok(Box::new(Appending { sql: self.writer.begin_with(BEGIN).await?, locked: HashMap::new() }))
    }

    async fn head(&self, stream: &StreamKey) -> Result<u64> {
        let select = sqlx::query_scalar("SELECT head FROM streams WHERE org = ? AND workspace = ?");
        let head = select.bind(stream.org.as_str()).bind(workspace(stream)).fetch_optional(&self.readers).await?;
        Ok(head.unwrap_or(0))
    }

    async fn read(&self, stream: &StreamKey, query: &EventQuery) -> Result<EventPage<StoredEvent>> {
        let mut select = select_events(stream, query)?;
        let mut rows = select.build_query_as::<(u64, String)>().fetch(&self.readers);
        let (mut events, mut bytes) = (Vec::new(), 0);
        while let Some((seq, body)) = rows.try_next().await? {
            if events.len() == query.page_size() || bytes > PAGE_BYTES {
                return Ok(EventPage { events, more: true });
            }
            bytes += body.len();
            events.push(StoredEvent { seq, json: body.into() });
        }
        Ok(EventPage { events, more: false })
    }

    async fn snapshot(&self, stream: &StreamKey) -> Result<Option<Snapshot>> {
        let select = sqlx::query_as(
            "SELECT build, body FROM snapshots JOIN streams ON id = stream WHERE org = ? AND workspace = ?",
        );
        let row = select.bind(stream.org.as_str()).bind(workspace(stream)).fetch_optional(&self.readers).await?;
        Ok(row.map(|(build, json)| Snapshot { build, json }))
    }

    async fn save_snapshot(&self, stream: &StreamKey, snapshot: &Snapshot) -> Result<()> {
        sqlx::query("REPLACE INTO snapshots SELECT id, ?, ? FROM streams WHERE org = ? AND workspace = ?")
            .bind(&snapshot.build)
            .bind(&snapshot.json)
            .bind(stream.org.as_str())
            .bind(workspace(stream))
            .execute(&self.writer)
            .await?;
        Ok(())
    }

    async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }
}

/// Each statement is a round trip to the connection's thread, so many rows travel as one JSON array.
struct Appending {
    sql: SqliteTransaction<'static>,
    locked: HashMap<StreamKey, i64>,
}

impl Appending {
    fn row_id(&self, stream: &StreamKey) -> Result<i64> {
        Ok(*self.locked.get(stream).ok_or_else(|| format!("the stream {stream} is not locked"))?)
    }
}

#[async_trait]
impl Transaction for Appending {
    async fn lock(&mut self, stream: &StreamKey) -> Result<u64> {
        let upsert = sqlx::query_as(
            "INSERT INTO streams (org, workspace) VALUES (?, ?) ON CONFLICT DO UPDATE SET head = head RETURNING id, head",
        );
        let (id, head) = upsert.bind(stream.org.as_str()).bind(workspace(stream)).fetch_one(&mut *self.sql).await?;
        self.locked.insert(stream.clone(), id);
        Ok(head)
    }

    async fn receipts(&mut self, stream: &StreamKey, commands: &[&CommandId]) -> Result<Vec<Receipt>> {
        let select = sqlx::query_as::<_, (String, u64, Option<String>)>(
            "SELECT command, seq, refusal FROM receipts WHERE stream = ? AND command IN (SELECT value FROM json_each(?))",
        );
        let rows = select.bind(self.row_id(stream)?).bind(json(commands)?).fetch_all(&mut *self.sql).await?;
        let receipts = rows.into_iter().map(|(id, seq, refusal)| {
            Ok(Receipt { id: id.parse()?, seq, refusal: refusal.as_deref().map(serde_json::from_str).transpose()? })
        });
        receipts.collect()
    }

    async fn append(&mut self, stream: &StreamKey, events: &[NewEvent], receipts: &[Receipt]) -> Result<()> {
        let id = self.row_id(stream)?;
        if let (Some(first), Some(last)) = (events.first(), events.last()) {
            let advance = sqlx::query("UPDATE streams SET head = ? WHERE id = ? AND head + 1 = ?");
            let advance = advance.bind(signed(last.stored.seq)).bind(id).bind(signed(first.stored.seq));
            if advance.execute(&mut *self.sql).await?.rows_affected() != 1 {
                return Err(format!("event {} does not follow the head of {stream}", first.stored.seq).into());
            }
            let rows: Vec<_> =
                events.iter().map(|it| (it.stored.seq, it.kind, &it.contract, &it.stored.json)).collect();
            let insert = sqlx::query(
                "INSERT INTO events SELECT ?, value ->> 0, value ->> 1, value ->> 2, value ->> 3 FROM json_each(?)",
            );
            insert.bind(id).bind(json(&rows)?).execute(&mut *self.sql).await?;
        }
        if !receipts.is_empty() {
            let insert = sqlx::query(
                "INSERT INTO receipts SELECT ?, value ->> 'id', value ->> 'seq', value ->> 'refusal' FROM json_each(?)",
            );
            insert.bind(id).bind(json(receipts)?).execute(&mut *self.sql).await?;
        }
        Ok(())
    }

    async fn commit(self: Box<Self>) -> Result<()> {
        Ok(self.sql.commit().await?)
    }
}
