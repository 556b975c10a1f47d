use std::time::{Duration, Instant};

use datum_contracts::{Snapshot, Verdict, read};

use crate::support::{kinds_of, shop};

/// Far above what an unoptimised build needs on a busy machine, and far below what quadratic work would.
const PATIENCE: Duration = Duration::from_secs(20);
const STALE: &str = "db.query('SELECT email FROM users');\n";

fn nested(open: &str, middle: &str, close: &str) -> String {
    format!("{}{middle}{}", open.repeat(10_000), close.repeat(10_000))
}

fn timed<T>(text: &str, work: impl FnOnce() -> T) -> T {
    let began = Instant::now();
    let result = work();
    assert!(began.elapsed() < PATIENCE, "{:?} for {:.40?}", began.elapsed(), text);
    result
}

#[test]
fn a_stale_query_is_found_beside_hostile_source() {
    let finder = shop();
    for text in [
        "var a=b.email,c={email:1};".repeat(40_000).replacen("email", "x", 79_000),
        nested("f(\n", "user.email", "\n)"),
        nested("({ email:\n", "1", "\n})").replacen("email", "x", 9_000),
        format!("a{}.email", "\n.b()".repeat(10_000)),
        format!("x = 'email'{}", " +\n'a'".repeat(10_000)),
        "const a = b, b = a; type T = T | T; const c: T = a; function f() { return f(); } c.email; a.email; f().email;"
            .into(),
        "{ < ( [ a.email ? \n".repeat(1_000),
        "const a = { email: a, ...a }; f(a, a, a, a);\n".repeat(1_000),
    ] {
        let file = format!("{STALE}export const rest = 1;\n{text}");
        let added = timed(&text, || finder.added_uses("a.ts", "", &file, &()));
        assert_eq!((added[0].line, added[0].verdict), (1, Verdict::Stale), "{text:.40}");
    }
}

#[test]
fn a_use_added_to_a_crowded_file_is_found() {
    let before = "send(invite.email);\n".repeat(5_000);
    let added = timed(&before, || shop().added_uses("a.ts", &before, &format!("{before}{STALE}"), &()));
    assert_eq!(added.iter().map(|found| found.line).collect::<Vec<_>>(), [5_001]);
}

#[test]
fn hostile_sql_is_read_and_searched() {
    for text in [
        nested("SELECT email FROM (", "SELECT * FROM users", ") x"),
        format!("CREATE TABLE t (email int DEFAULT {});", nested("(", "1", ")")),
        format!("CREATE TABLE t (email int DEFAULT 1{});", "+1".repeat(100_000)),
        format!("SELECT email FROM users{};", ", users".repeat(20_000)),
    ] {
        let sql = format!("SELECT email FROM users; CREATE TABLE t (id int); {text}");
        let reading = timed(&text, || read(&kinds_of("schema.sql"), "schema.sql", &sql)).unwrap();
        assert_eq!(Snapshot::assemble([("schema.sql", &reading)]).surface().contracts.len(), 1);
        assert_eq!(timed(&text, || shop().uses("a.sql", &sql, &()))[0].verdict, Verdict::Stale);
    }
}

#[test]
fn every_language_survives_what_is_deep_wide_or_half_typed() {
    let finder = shop();
    let texts = [
        nested("f(\n", "user.email", "\n)"),
        nested("[\n", "'email'", "\n]"),
        format!("a{}.email", ".\nb()".repeat(5_000)),
        "a = b\nb = a\nclass A(A):\n  a.email\n".repeat(500),
        "{ < ( [ \"é' a.email ? <<AB `\n".repeat(500),
        (0..1_500).map(|depth| format!("{}if a.email:\n", " ".repeat(depth))).collect(),
        "use a::{b::{email, {{{\nimport (\nfrom . import (email,\n".repeat(500),
    ];
    for extension in "py go rs rb php java cs vue erb kt".split(' ') {
        for text in &texts {
            let path = format!("a.{extension}");
            let uses = timed(text, || finder.uses(&path, text, &()));
            assert!(!uses.is_empty() && uses.iter().all(|found| found.name == "email"), "{path}: {text:.40}");
        }
    }
}
