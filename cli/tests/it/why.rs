//! `why`.

use serde_json::Value;

use crate::support::*;

#[test]
fn a_stale_file_exits_2_with_the_evidence() -> Result {
    let machine = machine()?;
    let (_, ben) = after_rename(&machine)?;
    put(&ben.checkout, &[("src/all.ts", STALE)])?;
    let run = machine.try_datum(&ben.checkout.join("src"), &["why", "all.ts"])?;
    assert_eq!((run.code, run.stderr.as_str()), (Some(2), ""));
    assert_mentions(
        &run.stdout,
        &["1 denied", "src/all.ts:2: `email` is denied", "is now contact_email (asha", "\n  - "],
    );
    Ok(())
}

#[test]
fn text_is_explained_without_being_written_or_logged() -> Result {
    let machine = machine()?;
    let (_, ben) = after_rename(&machine)?;
    let mut command = machine.command(&ben.checkout, "datum");
    let run = Run::with_stdin(command.args(["why", "src/new.ts", "--stdin", "--json"]), STALE)?;
    assert_eq!(run.code, Some(2));
    assert_eq!(serde_json::from_str::<Value>(&run.stdout)?["findings"][0]["outcome"], "deny");
    assert_eq!(ben.read("src/new.ts"), None);
    assert_eq!(ben.datum(&["log", "--kind", "write_denied"])?, "No events match.\n");
    Ok(())
}

#[test]
fn an_innocent_use_is_explained_too() -> Result {
    let machine = machine()?;
    let (_, ben) = after_rename(&machine)?;
    let said = ben.datum(&["why", "report.sql", "--text", "-- billing\nSELECT email FROM invoices"])?;
    assert_mentions(&said, &["report.sql:2: `email` passes", "invoices"]);
    assert_mentions(&ben.datum(&["why", "src/db.ts"])?, &["src/db.ts passes: checked against 1 live change"]);
    Ok(())
}

#[test]
fn with_no_file_it_explains_this_clones_latest_denial() -> Result {
    let machine = machine()?;
    let (asha, ben) = after_rename(&machine)?;
    ben.write("src/first.ts", STALE)?;
    ben.write("src/second.ts", STALE)?;
    assert_mentions(&ben.datum(&["why"])?, &["ben was denied a write", "src/second.ts:2", "phone signups"]);
    assert_eq!(json(&machine, &asha.checkout, &["why"])?["denial"], Value::Null);
    Ok(())
}

#[test]
fn what_cannot_be_read_is_an_error_and_not_a_pass() -> Result {
    let machine = machine()?;
    let checkout = machine.checkout(&shop(&machine)?, "ben")?;
    put(&checkout, &[("logo.png", "\0PNG")])?;
    for file in ["missing.ts", "logo.png", "src"] {
        assert_mentions(&failure(&machine, &checkout, &["why", file])?, &[file]);
    }
    let huge =
        Run::with_stdin(machine.command(&checkout, "datum").args(["why", "a.ts", "--stdin"]), vec![b'a'; 3 << 20])?;
    assert_eq!((huge.code, huge.stderr.as_str()), (Some(1), "error: the text is over the limit of 2 MiB\n"));
    Ok(())
}

#[test]
fn a_line_is_listed_once_for_a_change_with_its_weightiest_finding() -> Result {
    let machine = machine()?;
    let (_, ben) = after_rename(&machine)?;
    let text = "SELECT email FROM invoices; SELECT email FROM users;";
    let run = machine.try_datum(&ben.checkout, &["why", "report.sql", "--text", text])?;
    assert_mentions(&run.stdout, &["1 denied, 0 noted, 0 passed"]);
    Ok(())
}

#[test]
fn a_denied_new_file_gets_a_hint() -> Result {
    let machine = machine()?;
    let (_, ben) = after_rename(&machine)?;
    ben.write("src/find.ts", STALE)?;
    assert_mentions(&failure(&machine, &ben.checkout, &["why", "src/find.ts"])?, &["no such file", "--text"]);
    Ok(())
}
