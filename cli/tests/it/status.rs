//! `status`, `team` and `sync`.

use crate::support::*;

#[test]
fn status_shows_me_the_team_and_the_news() -> Result {
    let machine = machine()?;
    let (asha, ben) = after_rename(&machine)?;
    assert_mentions(
        &ben.datum(&["status"])?,
        &[
            "at v1, trunk main at ",
            "You        ben <ben@example.com> on ben/work\nFence      on\nBus        reachable at http://127.0.0.1:",
            "ben (you)",
            RENAME_PATH,
            "v1  proposed  db.users.email is now contact_email (asha on asha/work, ",
        ],
    );
    assert_mentions(&asha.datum(&["status"])?, &["Changed on this branch\n  db.users.email is now contact_email\n"]);

    let status = json(&machine, &asha.checkout, &["status"])?;
    assert_eq!(status["fence"]["state"], "on");
    assert_eq!(status["bus"]["connected"], true);
    assert_eq!(status["changes"][0]["to"]["name"], "contact_email");
    Ok(())
}

#[test]
fn status_stays_on_one_screen() -> Result {
    let machine = machine()?;
    let asha = machine.agent(&shop(&machine)?, "asha")?;
    let tables: String = (0..30).map(|n| format!("CREATE TABLE table_{n} (id integer);\n")).collect();
    asha.write(RENAME_PATH, &tables)?;
    put(&asha.checkout, &[("package.json", "{ broken")])?;
    asha.datum(&["decide", &"wordy ".repeat(200)])?;
    for _ in 0..6 {
        Agent::start(&machine, &asha.checkout)?;
    }
    let status = asha.datum(&["status"])?;
    assert!(status.lines().count() <= 24 && status.lines().all(|line| line.chars().count() <= 120), "{status}");
    assert_mentions(&status, &["package.json", "27 more: run `datum diff`", "more: run `datum team`", "wordy"]);
    Ok(())
}

#[test]
fn status_never_calls_an_unwired_or_shadow_fence_on() -> Result {
    let machine = machine()?;
    let checkout = machine.repository("fresh", "asha")?;
    put(&checkout, &[("datum.config.json", r#"{"mode": "shadow"}"#)])?;
    assert_mentions(&machine.datum(&checkout, &["status"])?, &["Fence      not fully set up: run `datum init`"]);
    machine.datum(&checkout, &["init"])?;
    assert_mentions(&machine.datum(&checkout, &["status"])?, &["no trunk yet", "in shadow mode", "Nothing new"]);
    assert_mentions(&machine.datum(&checkout, &["team"])?, &["Nobody is at work"]);
    assert_mentions(&machine.datum(&checkout, &["registry"])?, &["No contracts yet"]);
    Ok(())
}

#[test]
fn sync_tells_each_thing_once() -> Result {
    let machine = machine()?;
    let (asha, ben) = after_rename(&machine)?;
    asha.datum(&["decide", "Money is integer cents"])?;
    let news = ben.datum(&["sync"])?;
    assert_mentions(
        &news,
        &["from v0 to v2", "contact_email", "phone signups", "v2  decided   Money is integer cents"],
    );
    assert_eq!(ben.datum(&["sync"])?, "Nothing new: you are at v2.\n");
    assert_mentions(&ben.datum(&["status"])?, &["Nothing new since you last synced"]);
    Ok(())
}

#[test]
fn a_person_at_a_terminal_syncs_too() -> Result {
    let machine = machine()?;
    let (_, ben) = after_rename(&machine)?;
    let news = json(&machine, &ben.checkout, &["sync"])?;
    assert_eq!(news["changes"][0]["summary"], "db.users.email is now contact_email");
    assert_eq!(json(&machine, &ben.checkout, &["sync"])?["changes"], serde_json::json!([]));
    Ok(())
}

#[test]
fn team_lists_sessions_until_they_end() -> Result {
    let machine = machine()?;
    let (asha, ben) = after_rename(&machine)?;
    asha.datum(&["claim", "Phone sign-up"])?;
    assert_mentions(&ben.datum(&["team"])?, &["WHO", "asha/work", &format!("\"Phone sign-up\" ({RENAME_PATH})")]);
    asha.end()?;
    let team = json(&machine, &ben.checkout, &["team"])?;
    let branches: Vec<_> = team["sessions"].as_array().unwrap().iter().map(|session| &session["branch"]).collect();
    assert_eq!(branches, ["ben/work"]);
    Ok(())
}

#[test]
fn a_teammates_text_cannot_drive_the_terminal_or_forge_a_line() -> Result {
    const TEXT: &str = "hello\u{1b}[2J\u{9b}31m\u{7}\r\nFORGED";
    let machine = machine()?;
    let (asha, ben) = after_rename(&machine)?;
    asha.datum(&["claim", TEXT])?;
    asha.datum(&["decide", TEXT, "--why", TEXT])?;
    for args in [&["status"][..], &["team"], &["log"], &["log", "--json"], &["show", "decisions"], &["sync"]] {
        let output = ben.datum(args)?;
        assert_mentions(&output, &["hello"]);
        assert!(output.chars().all(|c| c == '\n' || !c.is_control()), "{args:?}: {output:?}");
        assert!(!output.lines().any(|line| line.trim_start().starts_with("FORGED")), "{args:?}: {output}");
    }
    Ok(())
}
