//! The log in Postgres, shared by any number of nodes.

mod connection;
mod events;
mod hints;
mod migrate;
mod target;

use std::sync::Arc;

use async_trait::async_trait;
use datum_core::api::{EventPage, EventQuery, Head, Receipt};
use datum_core::{CommandId, LogId, OrgId, Stamp, StreamKey, Timestamp};
use futures_util::stream::BoxStream;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio::time::timeout;
use tokio_postgres::Row;
use tokio_postgres::types::Type;
use tokio_util::sync::DropGuard;

use super::{
    Append, Lock, Result, SigningKey, Snapshot, Storage, StoredEvent, identity_key, receipt, signed, workspace,
};
use connection::{BEGIN, Connection, Connections, POOL_SIZE, POOL_WAIT, Parameters};
use events::column;
use hints::Hints;
use target::Target;

pub struct Postgres {
    connections: Connections,
    /// Those who wait for a stream's lock may take only half of the connections.
    lock_places: Arc<Semaphore>,
    hints: Arc<Hints>,
    /// It changes if the database is replaced.
    log_id: watch::Sender<LogId>,
    tasks: DropGuard,
}

impl Postgres {
    /// See [`open`](super::open).
    pub async fn open(url: &str, listen_url: Option<&str>) -> Result<Self> {
        let listen_target =
            Some(listen_url.unwrap_or(url)).filter(|url| *url != "off").map(Target::parse).transpose()?;
        let connections = Connections::new(Target::parse(url)?)?;
        let log_id = watch::Sender::new(migrate::migrate(&connections).await?);

        let (hints, tasks) = (Hints::new(connections.clone()), tokio_util::sync::CancellationToken::new());
        tokio::spawn(tasks.clone().run_until_cancelled_owned(hints.clone().keep_sending()));
        if let Some(target) = listen_target {
            tokio::spawn(tasks.clone().run_until_cancelled_owned(hints.clone().keep_listening(target)));
        }
        let lock_places = Arc::new(Semaphore::new(POOL_SIZE / 2));
        Ok(Self { connections, lock_places, hints, log_id, tasks: tasks.drop_guard() })
    }

    async fn insert_key(&self, key: &SigningKey, only_if_first: bool) -> Result<()> {
        let insert = "INSERT INTO signing_keys SELECT $1, $2, $3 WHERE NOT ($4 AND EXISTS (SELECT FROM signing_keys))";
        let parameters: Parameters = &[
            (&key.id, Type::TEXT),
            (&key.secret, Type::BYTEA),
            (&signed(key.created.0), Type::INT8),
            (&only_if_first, Type::BOOL),
        ];
        let connection = self.connections.take().await?;
        connection.run(&format!("{BEGIN}; LOCK signing_keys IN EXCLUSIVE MODE")).await?;
        connection.query(insert, parameters).await?;
        connection.commit().await
    }
}

#[async_trait]
impl Storage for Postgres {
    fn log_id(&self) -> LogId {
        self.log_id.borrow().clone()
    }

    async fn append(&self, appends: &[&Append]) -> Result<Vec<bool>> {
        let connection = self.connections.take().await?;
        let taken = events::append(&connection, appends).await?;
        connection.give_back();
        let grown = appends.iter().zip(&taken).filter(|(append, taken)| **taken && !append.events.is_empty());
        self.hints.announce(grown.map(|(append, _)| &append.stream));
        Ok(taken)
    }

    async fn lock(&self, stream: &StreamKey) -> Result<Box<dyn Lock>> {
        let place = timeout(POOL_WAIT, self.lock_places.clone().acquire_owned()).await;
        let _place = place.map_err(|_| "too many streams are waiting for their locks")??;
        let upsert = "INSERT INTO streams (org, workspace) VALUES ($1, $2)
            ON CONFLICT (org, workspace) DO UPDATE SET head = streams.head RETURNING head, stamp, id";
        let key: Parameters = &[(&stream.org.as_str(), Type::TEXT), (&workspace(stream), Type::TEXT)];
        let connection = self.connections.take().await?;
        connection.run(BEGIN).await?;
        let row = only(connection.query(upsert, key).await?)?;
        let (stream, hints) = (stream.clone(), self.hints.clone());
        Ok(Box::new(Locked { connection, stream, id: row.try_get(2)?, head: head(&row)?, hints, _place }))
    }

    async fn heads(&self, streams: &[&StreamKey]) -> Result<Vec<Head>> {
        let select = "SELECT coalesce(head, 0), coalesce(stamp, ''), (SELECT id FROM log)
            FROM unnest($1, $2) WITH ORDINALITY AS asked (org, workspace, place)
            LEFT JOIN streams USING (org, workspace) ORDER BY place";
        let (orgs, workspaces) = (column(streams, |it| it.org.as_str()), column(streams, workspace));
        let rows =
            self.connections.query(select, &[(&orgs, Type::TEXT_ARRAY), (&workspaces, Type::TEXT_ARRAY)]).await?;
        if let Some(row) = rows.first() {
            self.log_id.send_replace(row.try_get::<_, &str>(2)?.parse()?);
        }
        rows.iter().map(head).collect()
    }

    async fn read(&self, stream: &StreamKey, query: &EventQuery) -> Result<EventPage<StoredEvent>> {
        let connection = self.connections.take().await?;
        let page = events::read(&connection, stream, query).await?;
        connection.give_back();
        Ok(page)
    }

    fn hints(&self) -> BoxStream<'static, Vec<StreamKey>> {
        self.hints.subscribe()
    }

    async fn snapshot(&self, stream: &StreamKey) -> Result<Option<Snapshot>> {
        let select = "SELECT build, snapshots.stamp, body FROM snapshots JOIN streams ON id = stream
            WHERE org = $1 AND workspace = $2";
        let key: Parameters = &[(&stream.org.as_str(), Type::TEXT), (&workspace(stream), Type::TEXT)];
        let Some(row) = self.connections.query(select, key).await?.pop() else { return Ok(None) };
        Ok(Some(Snapshot { build: row.try_get(0)?, stamp: Stamp(row.try_get(1)?), json: row.try_get(2)? }))
    }

    async fn save_snapshot(&self, stream: &StreamKey, snapshot: &Snapshot) -> Result<()> {
        // A snapshot is disposable, so its commit waits for no disk.
        let upsert = "INSERT INTO snapshots SELECT id, $3, $4, $5
            FROM streams, set_config('synchronous_commit', 'off', true) WHERE org = $1 AND workspace = $2
            ON CONFLICT (stream) DO UPDATE SET build = $3, stamp = $4, body = $5";
        let parameters: Parameters = &[
            (&stream.org.as_str(), Type::TEXT),
            (&workspace(stream), Type::TEXT),
            (&snapshot.build, Type::TEXT),
            (&snapshot.stamp.0, Type::TEXT),
            (&snapshot.json, Type::TEXT),
        ];
        self.connections.query(upsert, parameters).await.map(drop)
    }

    async fn erase(&self, stream: &StreamKey) -> Result<()> {
        let key: Parameters = &[(&stream.org.as_str(), Type::TEXT), (&workspace(stream), Type::TEXT)];
        let connection = self.connections.take().await?.patient();
        connection.run(&format!("{BEGIN}; SET LOCAL statement_timeout = 0")).await?;
        connection.query("UPDATE streams SET erasing = true WHERE org = $1 AND $2 IN ('', workspace)", key).await?;
        connection.query("DELETE FROM identities WHERE org = $1 AND $2 = ''", key).await?;
        let delete = "DELETE FROM streams WHERE org = $1 AND erasing AND $2 IN ('', workspace) RETURNING workspace";
        let erased = connection.query(delete, key).await?;
        connection.commit().await?;
        for row in erased {
            self.hints
                .announce([&StreamKey { org: stream.org.clone(), workspace: row.try_get::<_, &str>(0)?.parse().ok() }]);
        }
        Ok(())
    }

    async fn organisations(&self) -> Result<Vec<OrgId>> {
        orgs(
            &self
                .connections
                .query("SELECT org FROM streams WHERE workspace = '' AND head > 0 ORDER BY org", &[])
                .await?,
        )
    }

    async fn claim_identity(&self, identity: &str, org: &OrgId) -> Result<()> {
        let insert = "INSERT INTO identities VALUES ($1, $2) ON CONFLICT DO NOTHING";
        self.connections
            .write(insert, &[(&identity_key(identity), Type::TEXT), (&org.as_str(), Type::TEXT)])
            .await
            .map(drop)
    }

    async fn identities(&self, identity: &str) -> Result<Vec<OrgId>> {
        let select = "SELECT org FROM identities WHERE digest = $1 ORDER BY org";
        orgs(&self.connections.query(select, &[(&identity_key(identity), Type::TEXT)]).await?)
    }

    async fn signing_keys(&self) -> Result<Vec<SigningKey>> {
        let rows =
            self.connections.query("SELECT id, secret, created FROM signing_keys ORDER BY created, id", &[]).await?;
        let key = |row: &Row| {
            Ok(SigningKey { id: row.try_get(0)?, secret: row.try_get(1)?, created: Timestamp(unsigned(row, 2)?) })
        };
        rows.iter().map(key).collect()
    }

    async fn add_signing_key(&self, key: &SigningKey) -> Result<()> {
        self.insert_key(key, false).await
    }

    async fn add_first_signing_key(&self, key: &SigningKey) -> Result<()> {
        self.insert_key(key, true).await
    }

    async fn remove_signing_key(&self, id: &str) -> Result<bool> {
        // As bytes, since text could not carry a NUL that a request had put in the id.
        let delete = "DELETE FROM signing_keys WHERE convert_to(id, 'UTF8') = $1 RETURNING id";
        Ok(!self.connections.write(delete, &[(&id.as_bytes(), Type::BYTEA)]).await?.is_empty())
    }

    async fn check_writable(&self) -> Result<()> {
        // An empty append needs every right and table lock that a real one does.
        let connection = self.connections.take().await?;
        connection.run(BEGIN).await?;
        events::append(&connection, &[]).await?;
        connection.run("UPDATE log SET probes = probes + 1").await?;
        connection.commit().await
    }

    async fn close(&self) {
        self.hints.send().await;
        self.tasks.token().cancel();
        self.connections.close();
    }
}

struct Locked {
    connection: Connection,
    stream: StreamKey,
    id: i64,
    head: Head,
    hints: Arc<Hints>,
    _place: OwnedSemaphorePermit,
}

#[async_trait]
impl Lock for Locked {
    fn head(&self) -> &Head {
        &self.head
    }

    async fn read(&mut self, query: &EventQuery) -> Result<EventPage<StoredEvent>> {
        events::read(&self.connection, &self.stream, query).await
    }

    async fn receipts(&mut self, commands: &[&CommandId]) -> Result<Vec<Receipt>> {
        let select = "SELECT command, seq, refusal FROM receipts WHERE stream = $1 AND command = ANY ($2)";
        let commands = column(commands, CommandId::as_str);
        let rows = self.connection.query(select, &[(&self.id, Type::INT8), (&commands, Type::TEXT_ARRAY)]).await?;
        rows.iter().map(|row| receipt(row.try_get(0)?, unsigned(row, 1)?, row.try_get(2)?)).collect()
    }

    async fn commit(self: Box<Self>, append: &Append) -> Result<()> {
        if events::append(&self.connection, &[append]).await? != [true] {
            return Err(append.declined());
        }
        self.connection.commit().await?;
        self.hints.announce([&self.stream]);
        Ok(())
    }
}

fn only(mut rows: Vec<Row>) -> Result<Row> {
    Ok(rows.pop().ok_or("the database returned no row")?)
}

fn unsigned(row: &Row, column: usize) -> Result<u64> {
    Ok(row.try_get::<_, i64>(column)?.try_into()?)
}

fn head(row: &Row) -> Result<Head> {
    Ok(Head { seq: unsigned(row, 0)?, stamp: Stamp(row.try_get(1)?) })
}

fn orgs(rows: &[Row]) -> Result<Vec<OrgId>> {
    rows.iter().map(|row| Ok(row.try_get::<_, &str>(0)?.parse()?)).collect()
}
