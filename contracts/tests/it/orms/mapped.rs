use datum_contracts::Finder;
use datum_contracts::Verdict::{Innocent, Stale};

use crate::support::{START, changes, expect_among, snapshot};

const FIRST: (&str, &str) = ("migrations/1.sql", START);
const RENAME: (&str, &str) = ("migrations/2.sql", "ALTER TABLE users RENAME email TO contact_email;");

/// `MARK` in `model` stands for the mapping, which the change adds.
#[track_caller]
fn keeps_field(path: &str, model: &str, marks: &[&str], (user, code, sql): (&str, &str, &str)) {
    let before = model.replace("MARK", "");
    let base = [FIRST, ("go.mod", "module x.dev/s\n"), (path, &before)];
    for mark in marks {
        let found = changes(&base, &[RENAME, (path, &model.replace("MARK", mark))]);
        let told: Vec<_> = found.iter().map(|change| change.to_string().to_lowercase()).collect();
        assert_eq!(told, ["db.users.email is now contact_email (email in code)"], "{mark}");
        let finder = Finder::new(snapshot(&base).surface().clone(), found);
        expect_among(&base, &finder, user, Innocent, &[code]);
        expect_among(&base, &finder, user, Stale, &[&sql.replace("SQL", "\"SELECT email FROM users\"")]);
    }
}

#[test]
fn an_annotation_keeps_a_java_field() {
    let marks = ["@Column(name = \"contact_email\")", "@Column(length = 9, name=\"contact_email\")"];
    let code = "import a.domain.User;\nclass A { String f(User u) { return u.getEmail(); } }";
    let user = ("a/A.java", code, "class A { void f() { db.query(SQL); } }");
    for model in [
        "@Data public class User {\n MARK\n private String email;\n}",
        "public class User {\n private String email;\n MARK\n public String getEmail() { return email; }\n}",
        "public record User(MARK String email) {}",
    ] {
        keeps_field("a/domain/User.java", &format!("package a.domain;\n{model}"), &marks, user);
    }
}

#[test]
fn a_tag_keeps_a_go_field() {
    let marks = ["`db:\"contact_email\"`", "`gorm:\"size:9;column:contact_email\"`", "`bun:\"contact_email,notnull\"`"];
    let code = "package main\nimport \"x.dev/s/models\"\nfunc f(u models.User) string { return u.Email }";
    let user = ("main.go", code, "package main\nfunc f() { db.Query(SQL) }");
    keeps_field("models/user.go", "package models\ntype User struct {\n ID int\n Email string MARK\n}\n", &marks, user);
}

#[test]
fn an_attribute_keeps_a_rust_or_csharp_field() {
    let marks = ["#[sqlx(rename = \"contact_email\")]", "#[diesel(column_name = contact_email)]"];
    let user = ("src/a.rs", "use crate::models::User;\nfn f(u: User) -> String { u.email }", "fn f() { query(SQL); }");
    keeps_field("src/models.rs", "pub struct User {\n pub id: i64,\n MARK\n pub email: String,\n}\n", &marks, user);

    let user = ("A.cs", "class A { string F(User u) { return u.Email; } }", "class A { void F() { db.Query(SQL); } }");
    let model = "public class User {\n MARK\n public string Email { get; set; }\n}\n";
    keeps_field("Models/User.cs", model, &["[Column(\"contact_email\")]"], user);
}

#[test]
fn a_field_that_is_renamed_too_or_is_another_tables_is_not_kept() {
    let model =
        |name, field, column| format!("package m\ntype {name} struct {{\n {field} string `db:\"{column}\"`\n}}\n");
    let (user, other) = (model("User", "Email", "email"), model("Vendor", "Email", "contact_email"));
    let base = [FIRST, ("models/user.go", &user), ("models/vendor.go", &other)];
    let found = changes(&base, &[RENAME, ("models/user.go", &model("User", "ContactEmail", "contact_email"))]);
    assert_eq!(found.iter().map(ToString::to_string).collect::<Vec<_>>(), ["db.users.email is now contact_email"]);
}
