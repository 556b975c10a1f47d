use super::{START, losses, tables};

const RENAMED: [&str; 1] = ["db.users.email -> contact"];

#[test]
fn every_language_runs_its_strings_on_the_way_up_only() {
    for (file, code) in [
        (
            "0002_a.go",
            "package m\nfunc init() { goose.AddMigrationContext(apply, back) }\nfunc apply() { tx.Exec(`UP`) }\nfunc back() { tx.Exec(`DOWN`) }",
        ),
        ("0002_a.go", "package m\nfunc init() { goose.AddMigration(func() { x(\"UP\") }, func() { x(\"DOWN\") }) }"),
        ("0002_a.go", "package m\nfunc Up00002() { x(`UP`) }\nfunc Down00002() { x(`DOWN`) }"),
        (
            "0002_a.go",
            "package m\nvar m = &migrate.Migration{Id: \"2\", Up: []string{\"UP\"}, Down: []string{\"DOWN\"}}",
        ),
        (
            "0002_a.py",
            "\"\"\"DOWN\"\"\"\ndef upgrade(db):\n    db.execute(\"UP\")\ndef downgrade(db):\n    db.execute('DOWN')\n",
        ),
        ("0002_a.py", "steps = [step(\"UP\", \"DOWN\")]\n"),
        (
            "0002_a.ts",
            "const OLD = `DOWN`;\nexport const up = (db) => db.run(`UP`);\nexport const down = (db) => db.run(OLD);",
        ),
        (
            "0002_a.js",
            "module.exports = { async up(db) { await db.run('UP') }, async down(db) { await db.run('DOWN') } }",
        ),
        ("0002_a.rs", "fn all() -> Vec<M> { vec![M::up(r#\"UP\"#).down(\"DOWN\")] }"),
        ("0002_a.rs", "fn all() { vec![M { sql: \"UP\", kind: Kind::Up }, M { sql: \"DOWN\", kind: Kind::Down }]; }"),
        (
            "0002_a.rb",
            "Sequel.migration do\n  up do\n    run <<~SQL\n      UP\n    SQL\n  end\n  down do\n    run 'DOWN'\n  end\nend\n",
        ),
        (
            "0002_a.php",
            "<?php\nclass V2 { function up() { $this->addSql('UP'); } function down() { $this->addSql('DOWN'); } }",
        ),
        ("V2__a.java", "class V2 { void migrate() { s.execute(\"UP\"); } void rollback() { s.execute(\"DOWN\"); } }"),
        ("0002_A.cs", "class A { void Up(B b) { b.Sql(@\"UP\"); } void Down(B b) { b.Sql(\"DOWN\"); } }"),
    ] {
        let code =
            code.replace("UP", "ALTER TABLE users RENAME COLUMN email TO contact").replace("DOWN", "DROP TABLE teams");
        assert_eq!(losses(&[START], &[(&format!("migrations/{file}"), &code)]), RENAMED, "{code}");
    }
}

#[test]
fn one_file_can_hold_every_migration() {
    let file =
        |more: &str| format!("package db\nvar all = []string{{\n`create table users (id int, email text)`,\n{more}}}");
    let edit = file("\"alter table users \" +\n\"rename column email to contact\",\n");
    assert_eq!(losses(&[("db/migrations.go", &file(""))], &[("db/migrations.go", &edit)]), RENAMED);
}

#[test]
fn computed_names_and_messages_change_nothing() {
    let code = r#"export async function up(db, name) {
        log.info("drop table users");
        const note = "Drop table teams";
        await db.run(`DROP TABLE users${name}`);
        await db.run(`DROP TABLE "${name}users"`);
        await db.run("DROP TABLE users_" + name);
        await db.run(`ALTER TABLE users DROP COLUMN email${name}`);
        await db.run(`ALTER TABLE users DROP ${name}`);
        await db.run("drop table coupons if it is empty");
        await db.run("ALTER TABLE users RENAME COLUMN email TO " + name);
        await db.run("ALTER TABLE users RENAME COLUMN " + name + " TO other");
        await db.run(`ALTER TABLE users RENAME email ${name}`);
    }"#;
    assert_eq!(losses(&[START], &[("migrations/0002_a.ts", code)]), [""; 0]);
}

#[test]
fn tests_and_other_source_declare_nothing() {
    let code = "package db\nfunc f() { x(`CREATE TABLE users (id int)`) }";
    for path in ["db/migrations_test.go", "test/migrations/1.go", "db/models/user.go", "migrations/1.down.go"] {
        assert_eq!(tables(&[(path, code)]), [""; 0], "{path}");
    }
    assert_eq!(tables(&[("migrations/0002_add_test.go", code), ("migrations/x.ts", "not code (")]), [""; 0]);
    assert_eq!(tables(&[("migrations/0002_test_runs.go", code)]), ["users"]);
}
