use crate::support::{changes, snapshot};

#[test]
fn line_ends_and_spaces_of_any_kind_read_alike() {
    for (path, text) in [
        ("migrations/1.sql", "-- start\nCREATE TABLE t (a int);\nALTER TABLE t RENAME a TO b;\n"),
        ("schema.prisma", "// start\nmodel T {\n  a Int\n  b Int\n}\n"),
        ("DECISIONS.md", "# Decisions\n## Money\nIn cents.\n## Time\n- Always UTC\n"),
    ] {
        for odd in [text.replace('\n', "\r"), text.replace(' ', "\u{a0}"), text.replace(' ', "\u{202f}")] {
            assert_eq!(snapshot(&[(path, &odd)]).surface(), snapshot(&[(path, text)]).surface(), "{odd:?}");
        }
    }
}

#[test]
fn an_accent_is_the_same_composed_or_not() {
    assert_eq!(changes(&[("DECISIONS.md", "## R\u{e9}gion")], &[("DECISIONS.md", "## Re\u{301}gion")]), []);
}

#[test]
fn what_is_past_the_limits_is_cut_or_left_out() {
    let long = "é".repeat(5000);
    let base = [("migrations/1.sql", "CREATE TABLE t (a int, b int);")];
    let sql = format!("-- why\0 {long}\nALTER TABLE t RENAME a TO {long}, DROP b; CREATE TABLE {long} (a int);");
    let models = format!("model M {{\n a {long}\n {long} Int\n}}\nmodel Blank {{\n @@map(\" \")\n}}");
    let manifest = format!(r#"{{ "dependencies": {{ "{long}": "1", "zod": "3\u0000" }} }}"#);
    let head = [base[0], ("migrations/2.sql", &sql), ("schema.prisma", &models), ("package.json", &manifest)];
    let surface = snapshot(&head).surface().clone();
    assert_eq!(surface.contracts.keys().map(ToString::to_string).collect::<Vec<_>>(), ["db.M", "db.t", "dep.zod"]);
    assert!(surface.contracts.values().all(|contract| contract.validate().is_ok()));
    let changes = changes(&base, &head);
    assert!(changes.iter().all(|change| change.validate().is_ok()));
    assert!(changes.iter().any(|change| change.to_string() == "db.t.a was dropped"));
}
