//! `log` and `watch`.

use serde_json::Value;

use crate::support::*;

/// One field of each event that `datum log ARGS` gives.
fn logged(machine: &Machine, agent: &Agent, args: &[&str], pointer: &str) -> Result<Vec<Value>> {
    let log = json(machine, &agent.checkout, &[&["log"], args].concat())?;
    Ok(log["events"].as_array().unwrap().iter().map(|event| event.pointer(pointer).unwrap().clone()).collect())
}

#[test]
fn the_log_reads_as_sentences() -> Result {
    let machine = machine()?;
    let (_, ben) = after_rename(&machine)?;
    ben.write("src/all.ts", STALE)?;
    assert_mentions(
        &ben.datum(&["log"])?,
        &[
            "ben started a session on ben/work",
            "asha proposed on asha/work (v1): db.users.email is now contact_email",
            "ben was denied a write at src/all.ts:2 (db.users.email)\n",
        ],
    );
    Ok(())
}

#[test]
fn the_log_is_filtered_and_cut() -> Result {
    let machine = machine()?;
    let (asha, _) = after_rename(&machine)?;
    for text in ["first", "second", "third"] {
        asha.datum(&["decide", text])?;
    }
    asha.datum(&["sync"])?;
    let log = |args: &[&str], pointer| logged(&machine, &asha, args, pointer);
    assert_eq!(log(&["-n", "2"], "/event/decision/text")?, ["second", "third"]);
    assert_eq!(log(&["-n", "1", "--all"], "/event/kind")?, ["synced"]);
    assert_eq!(log(&["--after", "1", "-n", "3", "--all"], "/seq")?, [2, 3, 4]);
    assert_eq!(log(&["--contract", "users"], "/event/kind")?, ["change_proposed"]);
    assert_eq!(log(&["--kind", "synced,change_proposed"], "/event/kind")?, ["change_proposed", "synced"]);
    assert_eq!(asha.datum(&["log", "--kind", "fence_paused"])?, "No events match.\n");
    Ok(())
}

#[test]
fn a_history_of_many_pages_comes_whole_and_in_order() -> Result {
    const TABLES: usize = 1200;
    let machine = machine()?;
    let asha = machine.agent(&shop(&machine)?, "asha")?;
    let tables: String = (0..TABLES).map(|n| format!("CREATE TABLE table_{n} (id integer);\n")).collect();
    put(&asha.checkout, &[(RENAME_PATH, &tables)])?;
    asha.datum(&["sync"])?;
    let all = ["--kind", "change_proposed", "-n", "5000"];
    for args in [&all[..], &[&all[..], &["--after", "0"]].concat()] {
        assert_eq!(logged(&machine, &asha, args, "/event/versions/workspace")?, Vec::from_iter(1..=TABLES));
    }
    Ok(())
}

#[test]
fn watch_prints_the_latest_events_then_follows_through_a_restart() -> Result {
    let machine = machine()?;
    let (asha, ben) = after_rename(&machine)?;
    let watch = Background::spawn(machine.command(&ben.checkout, "datum").arg("watch"))?;
    watch.read_until("is now contact_email")?;
    asha.datum(&["decide", "Before the restart"])?;
    watch.read_until("Before the restart")?;

    asha.datum(&["down"])?;
    asha.datum(&["decide", "After the restart"])?;
    let since = watch.read_until("After the restart")?;
    assert!(!since.contains("Before the restart"), "{since}");
    assert_eq!(watch.signal("INT")?, Some(0));
    Ok(())
}

#[test]
fn watch_gives_a_line_of_json_for_each_event_that_matches() -> Result {
    let machine = machine()?;
    let (asha, ben) = after_rename(&machine)?;
    let args = ["watch", "--json", "--after", "0", "--kind", "decision_recorded"];
    let watch = Background::spawn(machine.command(&ben.checkout, "datum").args(args))?;
    asha.datum(&["claim", "Something else"])?;
    asha.datum(&["decide", "Ids are UUIDs"])?;
    let event: Value = serde_json::from_str(&watch.read_until("UUIDs")?)?;
    assert_eq!(event["summary"], "asha decided (v2): Ids are UUIDs");
    Ok(())
}
