//! The storage suite on SQLite, and what only a file can get wrong.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use datum_server::storage::{Sqlite, Storage};
use futures_util::future::join_all;

use crate::storage_suite::{append, numbered, shop, storage_suite};
use crate::support::{Log, decisions};

async fn open() -> (Sqlite, Log) {
    let log = Log::new();
    (Sqlite::open(&log.path()).await.unwrap(), log)
}

storage_suite!(open);

#[tokio::test]
async fn a_log_keeps_its_id_and_no_other_has_it() {
    let ((first, log), (other, _other_log)) = (open().await, open().await);
    assert_eq!(first.log_id(), Sqlite::open(&log.path()).await.unwrap().log_id());
    assert_ne!(first.log_id(), other.log_id());
}

#[tokio::test]
async fn those_who_create_a_log_together_get_the_same_one() {
    for _ in 0..10 {
        let log = Log::new();
        let opened = join_all((0..4).map(async |_| Sqlite::open(&log.path()).await.unwrap())).await;
        assert!(opened.iter().all(|storage| storage.log_id() == opened[0].log_id()));
    }
}

#[tokio::test]
async fn the_database_itself_refuses_to_rewrite_events() {
    let (storage, log) = open().await;
    append(&storage, &shop(), &numbered(1..=1), &[]).await;
    let replace = "REPLACE INTO events SELECT stream, seq, kind, contract, '{}' FROM events";
    for sql in ["UPDATE events SET body = '{}'", "DELETE FROM events", "DELETE FROM streams", replace] {
        assert!(log.run(sql).await.unwrap_err().to_string().contains("events are immutable"));
    }
}

#[tokio::test]
async fn a_newer_schema_is_refused() {
    let (_, log) = open().await;
    log.run("PRAGMA user_version = 99").await.unwrap();
    let error = log.open().await.err().unwrap().to_string();
    assert!(error.contains("journal é.db") && error.contains("version 99") && error.contains("upgrade"), "{error}");
}

#[tokio::test]
async fn a_file_that_is_no_database_is_refused_and_left_alone() {
    let (log, text) = (Log::new(), "someone's notes\n".repeat(100));
    fs::create_dir_all(log.path().parent().unwrap()).unwrap();
    fs::write(log.path(), &text).unwrap();
    assert!(log.open().await.err().unwrap().to_string().contains("not a database"));
    assert_eq!(fs::read_to_string(log.path()).unwrap(), text);
}

#[tokio::test]
async fn a_stopped_bus_leaves_one_private_file() {
    let log = Log::new();
    let bus = log.serve().await;
    bus.submit(&decisions(1..=1)).await;
    bus.stop().await;
    assert_eq!(fs::read_dir(log.path().parent().unwrap()).unwrap().count(), 1);
    assert_eq!(fs::metadata(log.path()).unwrap().permissions().mode() & 0o777, 0o600);
}
