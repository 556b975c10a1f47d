//! `serve` for a team: on a database, or on the home's own log.

use std::fs::{self, File};

use datum_testdb::TestDatabase;
use serde_json::Value;

use crate::support::*;
use crate::team_support::*;

const OLD_KEY: &str = "an-old-signing-key-of-32-bytes-or-more";
const NEW_KEY: &str = "a-newer-signing-key-of-32-bytes-or-more";

#[test]
fn two_nodes_share_a_database_and_leave_the_solo_log_alone() -> Result {
    let team = Team::start()?;
    let second = Node::start(&team.host, &["--listen-url", "off", "--public-url", "https://datum.example.com/"])?;
    let asha = second.logged_in(&team.token(ORG, "asha", "owner")?)?;
    assert!(asha.datum(&asha.root, &["invite"])?.starts_with("https://datum.example.com/join/"));
    let ben = team.machine("ben", "admin")?;
    assert_mentions(&ben.datum(&ben.root, &["admin", "invites"])?, &["asha@example.com"]);

    assert!(second.banner["log"].is_null() && !team.host.root.join("datum/solo").exists());
    assert_eq!(second.process.signal("TERM")?, Some(0));
    Ok(())
}

#[test]
fn logs_are_json_when_asked_and_hold_no_secret() -> Result {
    let database = TestDatabase::create();
    let host = operator(&database)?;
    let log = host.root.join("serve.log");
    let logged_at = |level: &str| -> Result<String> {
        let mut serve = host.command(&host.root, "datum");
        serve.args(["serve", "--json", "--port", "0", "--log-format", "json"]).env("DATUM_LOG", level);
        let (node, token) = (Node::spawn(serve.stderr(File::create(&log)?))?, bootstrap(&host, ORG, "asha", "owner")?);
        node.logged_in(&token)?;
        node.process.signal("TERM")?;
        let lines = fs::read_to_string(&log)?;
        assert!(!lines.contains(&token) && !lines.contains(&database.url), "{lines}");
        Ok(lines)
    };
    let lines = logged_at("debug")?;
    for line in lines.lines() {
        assert!(serde_json::from_str::<Value>(line)?["level"].is_string(), "{line}");
    }
    assert_mentions(&lines, &["/login", "stopping"]);
    assert_eq!(logged_at("error")?, "");
    Ok(())
}

#[test]
fn a_database_that_does_not_open_is_explained_without_its_password() -> Result {
    let (database, mut host) = (TestDatabase::create(), machine()?);
    let (_, place) = database.url.rsplit_once('@').unwrap();
    for (url, cause) in [
        (format!("postgres://no_such_user:hunter2@{place}"), "no_such_user"),
        (format!("postgres://datum:hunter2@{place}?sslmode=sometimes"), "sslmode"),
        (format!("mysql://datum:hunter2@{place}"), "starts with postgres://"),
    ] {
        host.env.insert("DATUM_DATABASE_URL", url.into());
        for args in [&["serve", "--port", "0"][..], &["admin", "db", "orgs"]] {
            let (error, help) = (failure(&host, &host.root, args)?, host.datum(&host.root, &[args, &["-h"]].concat())?);
            assert_mentions(&error, &["cannot open the database", cause]);
            assert!(!(error + &help).contains("hunter2"));
        }
    }
    Ok(())
}

#[test]
fn signing_keys_come_from_the_environment_or_a_file() -> Result {
    let mut host = machine()?;
    host.env.insert("DATUM_DATABASE_URL", "sqlite:team.sqlite".into());
    host.env.insert("DATUM_SIGNING_KEYS", OLD_KEY.into());
    let token = bootstrap(&host, ORG, "asha", "owner")?;
    let serve = ["serve", "--port", "0", "--signing-keys-file", "keys"];
    assert_mentions(&failure(&host, &host.root, &serve)?, &["both DATUM_SIGNING_KEYS and a file"]);

    host.env.remove("DATUM_SIGNING_KEYS");
    assert_mentions(&failure(&host, &host.root, &serve)?, &["cannot read the file of signing keys"]);
    for (keys, cause) in [("\n", "is empty"), ("short\n", "at least 32")] {
        put(&host.root, &[("keys", keys)])?;
        assert_mentions(&failure(&host, &host.root, &serve)?, &[cause]);
    }
    for (keys, admits) in [(format!("{NEW_KEY}\r\n{OLD_KEY}\r\n"), true), (NEW_KEY.to_owned(), false)] {
        put(&host.root, &[("keys", &keys)])?;
        assert_eq!(Node::start(&host, &serve[1..])?.logged_in(&token).is_ok(), admits, "{keys}");
    }
    Ok(())
}

#[test]
fn an_option_that_cannot_work_stops_the_start() -> Result {
    let host = machine()?;
    for (option, advice) in [
        (["--quota", "members=5"], "add --team"),
        (["--listen-url", "off"], "--database-url"),
        (["--public-url", "datum.example.com"], "must start with http"),
    ] {
        assert_mentions(&failure(&host, &host.root, &[&["serve", "--port", "0"], &option[..]].concat())?, &[advice]);
    }
    Ok(())
}

#[test]
fn a_small_team_shares_the_homes_log() -> Result {
    let mut host = machine()?;
    let origin = shop(&host)?;
    let asha_checkout = host.checkout(&origin, "asha")?;
    let (hobby, solo_url) = (host.repository("hobby", "asha")?, host.env["DATUM_BUS_URL"].display().to_string());
    host.datum(&hobby, &["decide", "A private matter"])?;
    let node = Node::start(&host, &["--team"])?;
    host.env.insert("DATUM_BUS_URL", node.url.clone().into());

    // With no login, the home's station writes to the log as before, but cannot administer.
    let asha = Agent::start(&host, &asha_checkout)?;
    asha.write(RENAME_PATH, RENAME)?;
    eventually("the bus has the change", || Ok(asha.datum(&["admin", "contracts"])?.contains("contact_email")))?;
    assert_mentions(&failure(&host, &asha_checkout, &["invite"])?, &["link for the first owner"]);

    let owner = json(&host, &asha_checkout, &["login", node.banner["owner_link"].as_str().unwrap()])?;
    assert_eq!([&owner["org"], &owner["email"], &owner["role"]], ["local", "asha@example.com", "owner"]);
    asha.datum(&["init"])?;
    let laptop = node.stranger()?;
    laptop.datum(&laptop.root, &["login", asha.datum(&["invite", "ben@example.com"])?.trim()])?;
    let ben = laptop.agent(&origin, "ben")?;
    eventually("ben has the change", || Ok(ben.datum(&["registry", "--pending"])?.contains("contact_email")))?;

    let private = json(&host, &hobby, &["status", "--bus-url", &solo_url])?["workspace"].as_str().unwrap().to_owned();
    assert_mentions(
        &failure(&laptop, &laptop.root, &["admin", "decisions", "--workspace", &private])?,
        &["not shared"],
    );

    let port = node.port().to_owned();
    assert_eq!(node.process.signal("TERM")?, Some(0));
    let again = Node::start(&host, &["--team", "--port", &port])?;
    assert!(again.banner["owner_link"].is_null());
    assert_mentions(&ben.datum(&["admin", "members"])?, &["asha@example.com", "ben@example.com"]);
    Ok(())
}

#[test]
fn only_the_latest_link_makes_an_owner() -> Result {
    let (host, guest) = (machine()?, machine()?);
    let first = Node::start(&host, &["--team"])?;
    let (port, stale) = (first.port().to_owned(), first.banner["owner_link"].as_str().unwrap().to_owned());
    first.process.signal("TERM")?;

    let serve = ["serve", "--port", &port, "--public-url", &first.url];
    let second = Background::spawn(host.command(&host.root, "datum").args(serve))?;
    let banner = second.read_until("datum login ")?;
    let link = banner.split_whitespace().last().unwrap();
    assert_mentions(&failure(&guest, &guest.root, &["login", &stale, "--email", "asha@example.com"])?, &["invite"]);
    assert_eq!(json(&guest, &guest.root, &["login", link, "--email", "asha@example.com"])?["role"], "owner");
    Ok(())
}

#[test]
fn an_operators_mistyped_path_makes_no_database() -> Result {
    let host = machine()?;
    let error = failure(&host, &host.root, &["admin", "db", "orgs", "--database-url", "sqlite:typo.sqlite"])?;
    assert!(error.contains("no database at typo.sqlite") && !host.root.join("typo.sqlite").exists(), "{error}");
    Ok(())
}

#[test]
fn a_host_whose_login_has_another_email_can_still_undo_a_solo_change() -> Result {
    let mut host = machine()?;
    let origin = shop(&host)?;
    let checkout = host.checkout(&origin, "asha")?;
    Agent::start(&host, &checkout)?.write(RENAME_PATH, RENAME)?;
    let node = Node::start(&host, &["--team"])?;
    host.env.insert("DATUM_BUS_URL", node.url.clone().into());
    host.datum(&checkout, &["login", node.banner["owner_link"].as_str().unwrap(), "--email", "asha@work.example"])?;
    Agent::start(&host, &checkout)?.write(RENAME_PATH, "ALTER TABLE users DROP COLUMN name;\n")?;
    eventually("only the new change is pending", || {
        let pending = host.datum(&checkout, &["registry", "--pending"])?;
        Ok(pending.contains("name was dropped") && !pending.contains("contact_email"))
    })
}
