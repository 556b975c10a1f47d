//! What commands do with the bus away.

use std::fs;

use serde_json::Value;

use crate::support::*;

#[test]
fn commands_answer_from_the_replica_or_say_that_they_need_the_bus() -> Result {
    let machine = machine()?;
    let (_, ben) = after_rename(&machine)?;
    // A solo bus stays away while it cannot open its log.
    let (log, aside) = (machine.root.join("datum/solo/log.sqlite"), machine.root.join("datum/solo/aside"));
    ben.datum(&["down"])?;
    fs::rename(&log, &aside)?;
    fs::create_dir(&log)?;

    assert_mentions(&ben.datum(&["decide", "Made offline"])?, &["sent when the bus is back"]);
    assert_mentions(&ben.datum(&["status"])?, &["unreachable at ", "1 report waiting", "contact_email"]);
    assert_mentions(&ben.datum(&["show", "users"])?, &["Proposed\n  db.users.email is now", "The bus is away"]);
    assert_mentions(&ben.datum(&["show", "decisions"])?, &["Made offline", "may be missing"]);
    assert_mentions(&failure(&machine, &ben.checkout, &["log"])?, &["this needs the bus"]);
    assert_eq!(serde_json::from_str::<Value>(&ben.datum(&["sync", "--json"])?)?["delivered"], false);

    ben.datum(&["down"])?;
    fs::remove_dir(&log)?;
    fs::rename(&aside, &log)?;
    eventually("the decision has reached the log", || Ok(ben.datum(&["log"])?.contains("Made offline")))
}
