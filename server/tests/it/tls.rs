//! Encryption to the database. Every name here is pinned to loopback with `hostaddr`.

use datum_server::storage;
use datum_testdb::psql;

use crate::daemons::{Cluster, Home};
use crate::postgres::refusal;

const NEW_CERTIFICATE: &str = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";

fn url(cluster: &Cluster, host: &str, parameters: &str) -> String {
    format!("postgres://postgres@{host}:{}/postgres?hostaddr=127.0.0.1&{parameters}", cluster.0.port)
}

#[tokio::test]
async fn only_a_trusted_certificate_for_the_right_host_is_accepted() {
    let home = Home::new();
    for authority in ["ours", "theirs"] {
        home.run(&format!("{NEW_CERTIFICATE} -subj /CN={authority} -keyout {authority}.key -out {authority}.pem"));
    }
    home.run(&format!(
        "{NEW_CERTIFICATE} -subj /CN=db -keyout db.key -out db.pem -CA ours.pem -CAkey ours.key
         -addext subjectAltName=DNS:db.test -addext basicConstraints=CA:FALSE"
    ));
    let [ours, theirs] = ["ours.pem", "theirs.pem"].map(|file| format!("sslrootcert={}", home.path(file).display()));
    let cluster = Cluster::start(home, "ssl = on\nssl_cert_file = '../db.pem'\nssl_key_file = '../db.key'");

    for mode in ["", "sslmode=prefer", "sslmode=require", "sslmode=verify-ca", "sslmode=verify-full"] {
        let storage = storage::open(&url(&cluster, "db.test", &format!("{mode}&{ours}")), None).await.unwrap();
        storage.check_writable().await.unwrap();
        let encrypted = "SELECT bool_and(ssl) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
            WHERE application_name = 'datum' AND state = 'idle'";
        assert_eq!(psql(&cluster.url(), encrypted).unwrap(), "t");

        for (host, roots, cause) in [
            ("other.test", ours.as_str(), "not valid for name"),
            ("127.0.0.1", &ours, "not valid for name"),
            ("db.test", &theirs, "UnknownIssuer"),
            ("db.test", "", "UnknownIssuer"),
        ] {
            let error = refusal(&url(&cluster, host, &format!("{mode}&{roots}"))).await;
            assert!(error.contains(cause), "{host} with {mode}: {error}");
        }
    }
}

#[tokio::test]
async fn plain_text_needs_a_local_host_or_a_url_that_asks_for_it() {
    let cluster = Cluster::start(Home::new(), "ssl = off");
    for (host, mode) in [("db.test", ""), ("db.test", "sslmode=prefer"), ("localhost", "sslmode=require")] {
        let error = refusal(&url(&cluster, host, mode)).await;
        assert!(error.contains("does not support TLS"), "{host} with {mode}: {error}");
    }
    for (host, mode) in [("db.test", "sslmode=disable"), ("localhost", ""), ("127.0.0.1", "sslmode=prefer")] {
        storage::open(&url(&cluster, host, mode), None).await.unwrap().check_writable().await.unwrap();
    }
}
