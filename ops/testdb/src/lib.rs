//! A private Postgres database for one test. It goes through `psql`, so it needs no runtime.

use std::io::Write;
use std::process::{Command, Stdio};

use url::Url;

/// An empty database on the server that `DATABASE_URL` names. It is dropped with this value.
pub struct TestDatabase {
    pub url: String,
    pub name: String,
    server: String,
}

impl TestDatabase {
    /// Panics if there is no server: a test that needs one must not pass without it.
    pub fn create() -> Self {
        let server = std::env::var("DATABASE_URL")
            .expect("DATABASE_URL is not set: run this through ops/test or ops/with-postgres");
        let name = format!("datum_test_{}", uuid::Uuid::new_v4().simple());
        let mut url = Url::parse(&server).expect("DATABASE_URL is not a URL");
        url.set_path(&name);
        let database = Self { url: url.into(), name, server };
        database.recreate();
        database
    }

    /// Cuts every connection, and leaves an empty database of the same name.
    pub fn recreate(&self) {
        let create = format!("{}; CREATE DATABASE {} TEMPLATE template0 ENCODING 'UTF8'", self.drop_sql(), self.name);
        psql(&self.server, &create).expect("cannot create a database");
    }

    /// Runs a script. Returns what it selects, one row to a line, or the server's complaint.
    pub fn run(&self, sql: &str) -> Result<String, String> {
        psql(&self.url, sql)
    }

    /// A script that [`TestDatabase::run`] restores into an empty database.
    pub fn dump(&self) -> String {
        let dump = output(Command::new("pg_dump").args(["--no-owner", "--no-privileges", &self.url]), "");
        dump.expect("cannot dump the database")
    }

    fn drop_sql(&self) -> String {
        format!("DROP DATABASE IF EXISTS {} WITH (FORCE)", self.name)
    }
}

impl Drop for TestDatabase {
    /// Postgres drops a database only once every connection has finished its handshake, and the thread that
    /// would finish one may be this one. So it is not waited for.
    fn drop(&mut self) {
        let mut psql = Command::new("psql");
        psql.args(["--no-psqlrc", "--quiet", "--command", &self.drop_sql(), &self.server]);
        if let Ok(mut dropping) = psql.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn() {
            std::thread::spawn(move || dropping.wait());
        }
    }
}

/// Runs a script on the database at `url`.
pub fn psql(url: &str, sql: &str) -> Result<String, String> {
    let options = ["--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--set=ON_ERROR_STOP=1", url];
    output(Command::new("psql").args(options).env("PGCLIENTENCODING", "UTF8"), sql)
}

fn output(command: &mut Command, input: &str) -> Result<String, String> {
    let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.map_err(|error| format!("cannot run {}: {error}", command.get_program().display()))?;
    // A program that stops reading has failed, and says why.
    let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
    let output = child.wait_with_output().map_err(|error| error.to_string())?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end().to_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}
