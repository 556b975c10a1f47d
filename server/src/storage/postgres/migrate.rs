//! Brings the schema up to date.

use datum_core::LogId;
use datum_migrations::POSTGRES;

use super::connection::{Connection, Connections};
use super::only;
use crate::storage::Result;

/// Nodes that start together take turns. The lock ends with the transaction, so it works through a pooler.
const BEGIN_ALONE: &str = "BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL statement_timeout = 0;
    SET LOCAL synchronous_commit = on;
    SELECT pg_advisory_xact_lock(x'646174756d'::bigint)";

/// Writes nothing to a database that is up to date.
pub async fn migrate(connections: &Connections) -> Result<LogId> {
    let connection = connections.take().await?.patient();
    connection.run(BEGIN_ALONE).await?;
    let pending = POSTGRES.pending(applied(&connection).await?)?;
    if !pending.is_empty() {
        connection
            .run(&format!("{}\nUPDATE log SET schema_version = {}", pending.join("\n"), POSTGRES.version()))
            .await?;
    }
    let log_id = only(connection.query("SELECT id FROM log", &[]).await?)?.try_get::<_, &str>(0)?.parse()?;
    connection.commit().await?;
    Ok(log_id)
}

async fn applied(connection: &Connection) -> Result<usize> {
    // `to_regclass` could answer from a cache that predates the wait for the lock.
    let survey = "SELECT current_setting('server_encoding'),
        EXISTS (SELECT FROM pg_tables WHERE schemaname = ANY (current_schemas(false)) AND tablename = 'log')";
    let survey = only(connection.query(survey, &[]).await?)?;
    let (encoding, has_log): (&str, bool) = (survey.try_get(0)?, survey.try_get(1)?);
    if encoding != "UTF8" {
        return Err(format!("the database's encoding is {encoding}: create it with ENCODING 'UTF8'").into());
    }
    if !has_log {
        return Ok(0);
    }
    let version = connection.query("SELECT schema_version FROM log", &[]).await.and_then(only);
    let version = version.map_err(|error| format!("the database has a table `log` that is not Datum's ({error})"))?;
    Ok(version.try_get::<_, i32>(0)?.try_into()?)
}
