//! The log in one SQLite file.

use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use async_trait::async_trait;
use backon::{ConstantBuilder, Retryable};
use datum_core::api::{EventPage, EventQuery, Head, Receipt};
use datum_core::{CommandId, LogId, OrgId, Stamp, StreamKey, Timestamp};
use futures_util::StreamExt;
use serde_json::to_string as json;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{AssertSqlSafe, QueryBuilder, SqliteConnection, SqlitePool, SqliteTransaction};

use super::{
    Append, Lock, Result, SigningKey, Snapshot, Storage, StoredEvent, identity_key, page, receipt, signed, workspace,
};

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
            .pragma("fullfsync", "ON")
            // What is erased must not linger in free pages.
            .pragma("secure_delete", "ON");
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

async fn read(sql: &mut SqliteConnection, stream: &StreamKey, query: &EventQuery) -> Result<EventPage<StoredEvent>> {
    let mut select = select_events(stream, query)?;
    let rows = select.build_query_as::<(u64, String)>().fetch(sql);
    page(rows.map(|row| Ok(row.map(|(seq, body)| StoredEvent { seq, json: body.into() })?)), query).await
}

impl Sqlite {
    async fn insert_key(&self, key: &SigningKey, only_if_first: bool) -> Result<()> {
        let insert = sqlx::query(
            "INSERT INTO signing_keys SELECT ?, ?, ? WHERE NOT (? AND EXISTS (SELECT 1 FROM signing_keys))",
        );
        let insert = insert.bind(&key.id).bind(&key.secret).bind(signed(key.created.0)).bind(only_if_first);
        insert.execute(&self.writer).await?;
        Ok(())
    }
}

#[async_trait]
impl Storage for Sqlite {
    fn log_id(&self) -> LogId {
        self.log_id.clone()
    }

    async fn append(&self, appends: &[&Append]) -> Result<Vec<bool>> {
        let mut sql = self.writer.begin_with(BEGIN).await?;
        let mut taken = Vec::with_capacity(appends.len());
        for append in appends {
            taken.push(Row::claim(&mut sql, &append.stream).await?.append(&mut sql, append).await?);
        }
        sql.commit().await?;
        Ok(taken)
    }

    async fn lock(&self, stream: &StreamKey) -> Result<Box<dyn Lock>> {
        let mut sql = self.writer.begin_with(BEGIN).await?;
        let row = Row::claim(&mut sql, stream).await?;
        Ok(Box::new(Locked { sql, stream: stream.clone(), row }))
    }

    async fn heads(&self, streams: &[&StreamKey]) -> Result<Vec<Head>> {
        let select = sqlx::query_as(
            "SELECT coalesce(head, 0), coalesce(stamp, '') FROM json_each(?) AS asked
             LEFT JOIN streams ON org = value ->> 0 AND workspace = value ->> 1 ORDER BY asked.key",
        );
        let keys: Vec<_> = streams.iter().map(|stream| (&stream.org, workspace(stream))).collect();
        let rows = select.bind(json(&keys)?).fetch_all(&self.readers).await?;
        Ok(rows.into_iter().map(|(seq, stamp)| Head { seq, stamp: Stamp(stamp) }).collect())
    }

    async fn read(&self, stream: &StreamKey, query: &EventQuery) -> Result<EventPage<StoredEvent>> {
        read(&mut *self.readers.acquire().await?, stream, query).await
    }

    async fn snapshot(&self, stream: &StreamKey) -> Result<Option<Snapshot>> {
        let select = sqlx::query_as(
            "SELECT build, snapshots.stamp, body FROM snapshots JOIN streams ON id = stream
             WHERE org = ? AND workspace = ?",
        );
        let row = select.bind(stream.org.as_str()).bind(workspace(stream)).fetch_optional(&self.readers).await?;
        Ok(row.map(|(build, stamp, json)| Snapshot { build, stamp: Stamp(stamp), json }))
    }

    async fn save_snapshot(&self, stream: &StreamKey, snapshot: &Snapshot) -> Result<()> {
        sqlx::query("REPLACE INTO snapshots SELECT id, ?, ?, ? FROM streams WHERE org = ? AND workspace = ?")
            .bind(&snapshot.build)
            .bind(&snapshot.stamp.0)
            .bind(&snapshot.json)
            .bind(stream.org.as_str())
            .bind(workspace(stream))
            .execute(&self.writer)
            .await?;
        Ok(())
    }

    async fn erase(&self, stream: &StreamKey) -> Result<()> {
        let mut sql = self.writer.begin_with(BEGIN).await?;
        for statement in [
            "UPDATE streams SET erasing = 1 WHERE org = ?1 AND ?2 IN ('', workspace)",
            "DELETE FROM streams WHERE org = ?1 AND ?2 IN ('', workspace)",
            "DELETE FROM identities WHERE org = ?1 AND ?2 = ''",
        ] {
            sqlx::query(statement).bind(stream.org.as_str()).bind(workspace(stream)).execute(&mut *sql).await?;
        }
        Ok(sql.commit().await?)
    }

    async fn organisations(&self) -> Result<Vec<OrgId>> {
        let select = sqlx::query_scalar("SELECT org FROM streams WHERE workspace = '' AND head > 0 ORDER BY org");
        select.fetch_all(&self.readers).await?.iter().map(|org: &String| Ok(org.parse()?)).collect()
    }

    async fn claim_identity(&self, identity: &str, org: &OrgId) -> Result<()> {
        let insert = sqlx::query("INSERT OR IGNORE INTO identities VALUES (?, ?)");
        insert.bind(identity_key(identity)).bind(org.as_str()).execute(&self.writer).await?;
        Ok(())
    }

    async fn identities(&self, identity: &str) -> Result<Vec<OrgId>> {
        let select = sqlx::query_scalar("SELECT org FROM identities WHERE digest = ? ORDER BY org");
        let orgs: Vec<String> = select.bind(identity_key(identity)).fetch_all(&self.readers).await?;
        orgs.iter().map(|org| Ok(org.parse()?)).collect()
    }

    async fn signing_keys(&self) -> Result<Vec<SigningKey>> {
        let select = sqlx::query_as("SELECT id, secret, created FROM signing_keys ORDER BY created, id");
        let rows = select.fetch_all(&self.readers).await?;
        Ok(rows
            .into_iter()
            .map(|(id, secret, created)| SigningKey { id, secret, created: Timestamp(created) })
            .collect())
    }

    async fn add_signing_key(&self, key: &SigningKey) -> Result<()> {
        self.insert_key(key, false).await
    }

    async fn add_first_signing_key(&self, key: &SigningKey) -> Result<()> {
        self.insert_key(key, true).await
    }

    async fn remove_signing_key(&self, id: &str) -> Result<bool> {
        Ok(sqlx::query("DELETE FROM signing_keys WHERE id = ?").bind(id).execute(&self.writer).await?.rows_affected()
            > 0)
    }

    async fn check_writable(&self) -> Result<()> {
        sqlx::query("UPDATE log SET probes = probes + 1").execute(&self.writer).await?;
        Ok(())
    }

    async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }
}

/// A stream's row, in a transaction that has the write lock.
///
/// Each statement is a round trip to the connection's thread, so many values travel as one JSON array.
struct Row {
    id: i64,
    head: Head,
}

impl Row {
    async fn claim(sql: &mut SqliteConnection, stream: &StreamKey) -> Result<Self> {
        let upsert = sqlx::query_as(
            "INSERT INTO streams (org, workspace) VALUES (?, ?) ON CONFLICT DO UPDATE SET head = head
             RETURNING id, head, stamp",
        );
        let (id, seq, stamp) = upsert.bind(stream.org.as_str()).bind(workspace(stream)).fetch_one(sql).await?;
        Ok(Self { id, head: Head { seq, stamp: Stamp(stamp) } })
    }

    async fn receipts(&self, sql: &mut SqliteConnection, commands: &[&CommandId]) -> Result<Vec<Receipt>> {
        let select = sqlx::query_as::<_, (String, u64, Option<String>)>(
            "SELECT command, seq, refusal FROM receipts WHERE stream = ? AND command IN (SELECT value FROM json_each(?))",
        );
        let rows = select.bind(self.id).bind(json(commands)?).fetch_all(sql).await?;
        rows.iter().map(|(id, seq, refusal)| receipt(id, *seq, refusal.as_deref())).collect()
    }

    /// False if it declines.
    async fn append(&self, sql: &mut SqliteConnection, append: &Append) -> Result<bool> {
        let Append { events, receipts, .. } = append;
        let commands: Vec<_> = receipts.iter().map(|receipt| &receipt.id).collect();
        if self.head != append.after || !self.receipts(sql, &commands).await?.is_empty() {
            return Ok(false);
        }
        if !events.is_empty() {
            let advance = sqlx::query("UPDATE streams SET head = ?, stamp = ? WHERE id = ?");
            advance.bind(append.last_seq()?).bind(&append.stamp.0).bind(self.id).execute(&mut *sql).await?;
            let rows: Vec<_> =
                events.iter().map(|it| (it.stored.seq, it.kind, &it.contract, &it.stored.json)).collect();
            let insert = sqlx::query(
                "INSERT INTO events SELECT ?, value ->> 0, value ->> 1, value ->> 2, value ->> 3 FROM json_each(?)",
            );
            insert.bind(self.id).bind(json(&rows)?).execute(&mut *sql).await?;
        }
        let insert = sqlx::query(
            "INSERT INTO receipts SELECT ?, value ->> 'id', value ->> 'seq', value ->> 'refusal' FROM json_each(?)",
        );
        insert.bind(self.id).bind(json(receipts)?).execute(sql).await?;
        Ok(true)
    }
}

struct Locked {
    sql: SqliteTransaction<'static>,
    stream: StreamKey,
    row: Row,
}

#[async_trait]
impl Lock for Locked {
    fn head(&self) -> &Head {
        &self.row.head
    }

    async fn read(&mut self, query: &EventQuery) -> Result<EventPage<StoredEvent>> {
        read(&mut self.sql, &self.stream, query).await
    }

    async fn receipts(&mut self, commands: &[&CommandId]) -> Result<Vec<Receipt>> {
        self.row.receipts(&mut self.sql, commands).await
    }

    async fn commit(mut self: Box<Self>, append: &Append) -> Result<()> {
        if !self.row.append(&mut self.sql, append).await? {
            return Err(append.declined());
        }
        Ok(self.sql.commit().await?)
    }
}
