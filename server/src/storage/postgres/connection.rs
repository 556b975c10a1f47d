//! Pooled connections that never go back to the pool in doubt.
//!
//! No statement is prepared and no session is configured, so a pooler may hand each transaction to another server.

use std::error::Error;
use std::time::Duration;

use deadpool_postgres::{Manager, Object, Pool, PoolError, QueueMode, Runtime};
use tokio::time::timeout;
use tokio_postgres::Row;
use tokio_postgres::types::{ToSql, Type};

use super::target::Target;
use crate::storage::{Result, StorageError};

pub const POOL_SIZE: usize = 16;
pub const POOL_WAIT: Duration = Duration::from_secs(5);
/// A network that drops packets gives no error of its own.
const ANSWER_WAIT: Duration = Duration::from_secs(15);
/// For migrations and erasures, whose work grows with the log.
const LONG_ANSWER_WAIT: Duration = Duration::from_secs(3600);

/// The server's own limits end the locks of a node that hangs or is cut off.
pub const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL statement_timeout = '10s';
    SET LOCAL idle_in_transaction_session_timeout = '10s';
    SELECT datum_begin_writing()";

pub type Parameters<'a> = &'a [(&'a (dyn ToSql + Sync), Type)];

#[derive(Clone)]
pub struct Connections(Pool);

impl Connections {
    pub fn new(Target { config, tls }: Target) -> Result<Self> {
        let pool = Pool::builder(Manager::new(config, tls)).max_size(POOL_SIZE).runtime(Runtime::Tokio1);
        // The connection that was used last has its server process in the processor's caches.
        let pool = pool.queue_mode(QueueMode::Lifo);
        Ok(Self(pool.wait_timeout(Some(POOL_WAIT)).create_timeout(Some(2 * POOL_WAIT)).build()?))
    }

    pub async fn take(&self) -> Result<Connection> {
        let object = self.0.get().await.map_err(|error| match error {
            PoolError::Backend(error) => explain(error),
            error => error.into(),
        })?;
        Ok(Connection { object: Some(object), is_idle: false, patience: ANSWER_WAIT })
    }

    /// Runs one statement as a transaction of its own.
    pub async fn query(&self, sql: &str, parameters: Parameters<'_>) -> Result<Vec<Row>> {
        let connection = self.take().await?;
        let rows = connection.query(sql, parameters).await?;
        connection.give_back();
        Ok(rows)
    }

    /// Runs one statement, and commits it durably.
    pub async fn write(&self, sql: &str, parameters: Parameters<'_>) -> Result<Vec<Row>> {
        let connection = self.take().await?;
        connection.run(BEGIN).await?;
        let rows = connection.query(sql, parameters).await?;
        connection.commit().await?;
        Ok(rows)
    }

    pub fn close(&self) {
        self.0.close();
    }
}

/// Dropped without being given back, it is closed, which rolls back whatever it had begun.
pub struct Connection {
    object: Option<Object>,
    is_idle: bool,
    patience: Duration,
}

impl Connection {
    pub fn patient(mut self) -> Self {
        self.patience = LONG_ANSWER_WAIT;
        self
    }

    pub async fn query(&self, sql: &str, parameters: Parameters<'_>) -> Result<Vec<Row>> {
        self.answer(self.object()?.query_typed(sql, parameters)).await
    }

    pub async fn run(&self, script: &str) -> Result<()> {
        self.answer(self.object()?.batch_execute(script)).await
    }

    pub async fn commit(self) -> Result<()> {
        self.run("COMMIT").await?;
        self.give_back();
        Ok(())
    }

    pub fn give_back(mut self) {
        self.is_idle = true;
    }

    fn object(&self) -> Result<&Object> {
        Ok(self.object.as_ref().ok_or("the connection is closed")?)
    }

    async fn answer<T>(
        &self,
        request: impl Future<Output = std::result::Result<T, tokio_postgres::Error>>,
    ) -> Result<T> {
        timeout(self.patience, request).await.map_err(|_| "the database did not answer in time")?.map_err(explain)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        drop(self.object.take_if(|_| !self.is_idle).map(Object::take));
    }
}

/// The driver keeps the cause out of its message. A server's detail may quote a row, so that stays out.
pub fn explain(error: tokio_postgres::Error) -> StorageError {
    match (error.as_db_error(), error.source()) {
        (Some(refusal), _) => refusal.message().into(),
        (None, Some(cause)) => format!("{error}: {cause}").into(),
        (None, None) => error.into(),
    }
}
