//! The baseline: prepared inserts of rows as large as an event, into a table with one index.

use std::io::Write;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Error, Result, ensure};
use datum_testdb::TestDatabase;
use tempfile::NamedTempFile;

const EVENT_BYTES: usize = 240;

pub fn prepare(database: &TestDatabase) -> Result<()> {
    let durability = database.run("SHOW fsync; SHOW synchronous_commit").map_err(Error::msg)?;
    ensure!(durability == "on\non", "the server needs fsync and synchronous_commit on");
    let create = "CREATE TABLE baseline (id bigserial PRIMARY KEY, stream integer NOT NULL, body text NOT NULL)";
    database.run(create).map(drop).map_err(Error::msg)
}

pub fn rows_per_second(database: &TestDatabase, connections: usize, batch: usize, time: Duration) -> Result<f64> {
    let row = format!(":client_id, '{}'", "x".repeat(EVENT_BYTES));
    let rows =
        if batch == 1 { format!("VALUES ({row})") } else { format!("SELECT {row} FROM generate_series(1, {batch})") };
    let mut script = NamedTempFile::new()?;
    writeln!(script, "INSERT INTO baseline (stream, body) {rows};")?;

    let mut pgbench = Command::new("pgbench");
    pgbench.args(["--no-vacuum", "--protocol=prepared", "--jobs=2", "--file"]).arg(script.path());
    pgbench.args([format!("--client={connections}"), format!("--time={}", time.as_secs())]).arg(&database.url);
    let report = crate::printed_by(&mut pgbench)?;
    let rate = report.lines().find_map(|line| line.strip_prefix("tps = ")?.split(' ').next());
    // Or the bus would pay for vacuuming these rows and writing them out.
    database.run("TRUNCATE baseline").map_err(Error::msg)?;
    Ok(rate.context("pgbench gave no rate")?.parse::<f64>()? * batch as f64)
}
