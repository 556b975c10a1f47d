//! Servers that a test starts for itself, each on a loopback port and in a folder of its own.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use datum_testdb::{TestDatabase, psql};
use percent_encoding::percent_decode_str;
use tempfile::TempDir;
use url::Url;

use crate::support::eventually;

/// Neither Postgres nor PgBouncer runs as root.
const NOBODY: u32 = 65534;

pub struct Home {
    folder: TempDir,
    is_root: bool,
    pub port: u16,
}

impl Home {
    pub fn new() -> Self {
        let folder = TempDir::new_in("/tmp").unwrap();
        let is_root = folder.path().metadata().unwrap().uid() == 0;
        if is_root {
            chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        Self { folder, is_root, port: TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// `line` is split at spaces.
    fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let mut command = Command::new(words.next().unwrap());
        command.args(words).current_dir(self.folder.path());
        if self.is_root {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    pub fn run(&self, line: &str) {
        let output = self.command(line).output().unwrap_or_else(|error| panic!("{line}: {error}. Use ops/test"));
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    }
}

/// A whole Postgres server, for tests that configure, stop or crash it.
pub struct Cluster(pub Home);

impl Cluster {
    pub fn start(home: Home, settings: &str) -> Self {
        home.run("initdb --pgdata=data --username=postgres --auth=trust --encoding=UTF8 --locale=C --no-sync");
        let place = format!("port = {}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''", home.port);
        fs::write(home.path("data/postgresql.conf"), format!("{place}\n{settings}\n")).unwrap();
        let cluster = Self(home);
        cluster.control("start");
        cluster
    }

    pub fn url(&self) -> String {
        format!("postgres://postgres@127.0.0.1:{}/postgres", self.0.port)
    }

    pub fn control(&self, action: &str) {
        self.0.run(&format!("pg_ctl --pgdata=data --log=log {action}"));
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        drop(self.0.command("pg_ctl --pgdata=data stop --mode=immediate").output());
    }
}

/// PgBouncer in transaction mode. It has few server connections, and uses each in turn.
pub struct Pooler {
    pub url: String,
    process: Child,
    _home: Home,
}

impl Pooler {
    pub async fn before(database: &TestDatabase) -> Self {
        let (home, server, name) = (Home::new(), Url::parse(&database.url).unwrap(), &database.name);
        let (host, port) = (server.host_str().unwrap(), server.port().unwrap_or(5432));
        let user = database.run("SELECT current_user").unwrap();
        let password = server.password().map(|it| format!("password='{}'", percent_decode_str(it).decode_utf8_lossy()));
        let settings = format!(
            "[databases]\n{name} = host={host} port={port} user={user} {}\n\
             [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {}\nunix_socket_dir =\nauth_type = any\n\
             pool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\n",
            password.unwrap_or_default(),
            home.port
        );
        fs::write(home.path("pgbouncer.ini"), settings).unwrap();
        let process = home.command("pgbouncer pgbouncer.ini").stderr(Stdio::null()).spawn();
        let url = format!("postgres://{user}@127.0.0.1:{}/{name}", home.port);
        let pooler = Self { url, process: process.expect("cannot run pgbouncer. Use ops/test"), _home: home };
        eventually(async || psql(&pooler.url, "SELECT 1").is_ok()).await;
        pooler
    }
}

impl Drop for Pooler {
    fn drop(&mut self) {
        drop(self.process.kill());
        drop(self.process.wait());
    }
}
