//! The storage suite on Postgres, and what only a database server can get wrong.

use datum_server::storage::{self, Postgres, Storage};
use datum_testdb::TestDatabase;
use futures_util::future::join_all;

use crate::storage_suite::{append, numbered, shop, storage_suite};

async fn open() -> (Postgres, TestDatabase) {
    let database = TestDatabase::create();
    (Postgres::open(&database.url, None).await.unwrap(), database)
}

storage_suite!(open);

pub async fn refusal(url: &str) -> String {
    let error = storage::open(url, None).await.err().expect("it opened");
    format!("{error} {error:?}")
}

pub async fn open_together(url: &str) {
    let opened = join_all((0..6).map(async |_| storage::open(url, Some("off")).await.unwrap())).await;
    assert!(opened.iter().all(|storage| storage.log_id() == opened[0].log_id()));
}

#[tokio::test]
async fn nodes_that_start_together_migrate_once() {
    open_together(&TestDatabase::create().url).await;
}

#[tokio::test]
async fn a_newer_schema_is_refused() {
    let (_, database) = open().await;
    database.run("UPDATE log SET schema_version = 99").unwrap();
    let error = refusal(&database.url).await;
    assert!(error.contains("version 99") && error.contains("upgrade"), "{error}");
}

#[tokio::test]
async fn another_programs_tables_are_left_alone() {
    for (table, complaint) in [("log", "not Datum's"), ("events", "already exists")] {
        let database = TestDatabase::create();
        database.run(&format!("CREATE TABLE {table} (line text)")).unwrap();
        assert!(refusal(&database.url).await.contains(complaint));
        assert_eq!(database.run("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").unwrap(), table);
    }
}

#[tokio::test]
async fn the_database_itself_refuses_to_rewrite_events() {
    let (storage, database) = open().await;
    append(&storage, &shop(), &numbered(1..=2), &[]).await;
    for sql in [
        "UPDATE events SET body = '{}'",
        "INSERT INTO events SELECT * FROM events ON CONFLICT (stream, seq) DO UPDATE SET body = '{}'",
        "DELETE FROM events WHERE seq = 2",
        "TRUNCATE events",
        "DELETE FROM streams",
        "TRUNCATE streams CASCADE",
        "UPDATE streams SET erasing = true; DELETE FROM events WHERE seq = 2",
    ] {
        assert!(database.run(sql).unwrap_err().contains("events are immutable"), "{sql}");
    }
    storage.erase(&shop()).await.unwrap();
    assert_eq!(database.run("SELECT count(*) FROM events").unwrap(), "0");
}

#[tokio::test]
async fn commits_are_synchronous_whatever_the_database_prefers() {
    let database = TestDatabase::create();
    database.run(&format!("ALTER DATABASE {} SET synchronous_commit = off", database.name)).unwrap();
    let storage = Postgres::open(&database.url, None).await.unwrap();
    append(&storage, &shop(), &[], &[]).await;
    // A deferred trigger runs as the transaction commits.
    let witness = "CREATE TABLE seen (setting text);
        CREATE FUNCTION see() RETURNS trigger LANGUAGE plpgsql AS
            $$ BEGIN INSERT INTO seen VALUES (current_setting('synchronous_commit')); RETURN NULL; END $$;
        CREATE CONSTRAINT TRIGGER see AFTER INSERT ON events INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION see()";
    database.run(witness).unwrap();

    let grouped = crate::storage_suite::following(&shop(), 0, &numbered(1..=1), &[]);
    assert_eq!(storage.append(&[&grouped]).await.unwrap(), [true]);
    append(&storage, &shop(), &numbered(2..=2), &[]).await;
    assert_eq!(database.run("SELECT setting FROM seen").unwrap(), "on\non");
}

#[tokio::test]
async fn a_bad_url_is_explained_without_its_password() {
    let database = TestDatabase::create();
    let mut missing = url::Url::parse(&database.url).unwrap();
    missing.set_password(Some("hunter2")).unwrap();
    missing.set_username("nobody_at_all").unwrap();
    for (url, cause) in [
        (missing.as_str(), "nobody_at_all"),
        ("postgres://asha:hunter2@127.0.0.1:port/datum", "malformed"),
        ("postgres://asha:a@b?hunter2=x@127.0.0.1/datum", "malformed"),
        ("postgres://asha:hunter2@127.0.0.1/datum?sslmode=maybe", "sslmode"),
        ("postgres://asha:hunter2@127.0.0.1/datum?sslrootcert=missing.pem", "missing.pem"),
        ("mysql://asha:hunter2@127.0.0.1/datum", "postgres://"),
        ("sqlite:", "sqlite:PATH"),
    ] {
        let error = refusal(url).await;
        assert!(error.contains(cause) && !error.contains("hunter2"), "{error}");
    }
}
