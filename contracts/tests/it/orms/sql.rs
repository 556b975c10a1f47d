use datum_contracts::coverage;

use super::{START, losses};
use crate::reading::members;
use crate::support::changes;

const TYPES: (&str, &str) = (
    "migrations/0001_types.sql",
    "CREATE TYPE \"Mood\" AS ENUM ('glad', 'sad', 'it''s fine');
     CREATE TABLE notes (mood \"Mood\" NOT NULL, size ENUM('s', 'm'), body text);",
);

fn after(base: (&str, &str), sql: &str) -> Vec<String> {
    losses(&[base], &[("migrations/0002_next.sql", sql)])
}

#[test]
fn a_column_leads_to_its_enum() {
    assert_eq!(
        members(&[TYPES], "db.notes"),
        ["mood: mood not null -> db.Mood", "size: enum -> db.notes_size", "body: text"]
    );
    assert_eq!(members(&[TYPES], "db.Mood"), ["glad: enum value", "sad: enum value", "it's fine: enum value"]);
}

#[test]
fn enum_values_are_renamed_and_dropped() {
    assert_eq!(after(TYPES, "ALTER TYPE \"Mood\" RENAME VALUE 'sad' TO 'blue';"), ["db.Mood.sad -> blue"]);
    assert_eq!(after(TYPES, "ALTER TYPE \"Mood\" ADD VALUE IF NOT EXISTS 'calm' AFTER 'sad';"), [""; 0]);
    assert_eq!(after(TYPES, "ALTER TABLE notes MODIFY size ENUM('m', 'l');"), ["db.notes_size.s Dropped"]);
    let swap = "BEGIN;
        CREATE TYPE \"Mood_new\" AS ENUM ('glad', 'it''s fine');
        ALTER TABLE notes ALTER COLUMN mood TYPE \"Mood_new\" USING (mood::text::\"Mood_new\");
        ALTER TYPE \"Mood\" RENAME TO \"Mood_old\";
        ALTER TYPE \"Mood_new\" RENAME TO \"Mood\";
        DROP TYPE \"Mood_old\";
        COMMIT;";
    assert_eq!(after(TYPES, swap), ["db.Mood.sad Dropped"]);
}

#[test]
fn prisma_enums_and_marks() {
    let schema =
        "enum Role {\n  ADMIN @map(\"admin\")\n  GUEST\n  @@map(\"roles\")\n}\nmodel User {\n  role Role\n  age Int\n}";
    let base = [("schema.prisma", schema)];
    assert_eq!(members(&base, "db.roles"), ["admin/ADMIN: enum value", "GUEST/GUEST: enum value"]);
    assert_eq!(members(&base, "db.User")[0], "role/role: Role not null -> db.roles");
    for (from, to) in [("  age", "  /// @deprecated use born\n  age"), ("Int", "Int // Deprecated")] {
        assert_eq!(losses(&base, &[("schema.prisma", &schema.replace(from, to))]), ["db.User.age Deprecated"]);
    }
}

#[test]
fn a_comment_marks_a_column_as_deprecated() {
    let marked = ["db.users.nickname Deprecated"];
    assert_eq!(after(START, "COMMENT ON COLUMN public.users.nickname IS 'Deprecated: use name';"), marked);
    assert_eq!(after(START, "ALTER TABLE users MODIFY nickname text COMMENT 'deprecated';"), marked);
    assert_eq!(after(START, "COMMENT ON COLUMN users.nickname IS 'Whether the plan is deprecated';"), [""; 0]);
}

#[test]
fn an_executed_string_counts_unless_its_names_are_computed() {
    for sql in [
        "DO $$ BEGIN IF true THEN EXECUTE 'ALTER TABLE users DROP COLUMN nickname'; END IF; END $$;",
        "DO $$ BEGIN EXECUTE $q$ALTER TABLE users DROP nickname$q$; EXECUTE 'DROP TABLE teams' || n; END $$;",
        "DO $$ BEGIN EXECUTE format('ALTER TABLE %I DROP email', t); ALTER TABLE users DROP nickname; END $$;",
        "SET @s = (SELECT IF(1, 'ALTER TABLE users DROP COLUMN nickname', 'SELECT 1')); PREPARE p FROM @s; EXECUTE p;",
    ] {
        assert_eq!(after(START, sql), ["db.users.nickname Dropped"], "{sql}");
    }
}

#[test]
fn what_a_generator_writes_is_no_reason() {
    let sql = "/*\n  Warnings:\n\n  - You are about to drop the column `code`.\n*/\n-- RedefineTables
        PRAGMA foreign_keys=OFF;--> statement-breakpoint
        CREATE TABLE `__new_coupons` (`id` serial PRIMARY KEY);\n--> statement-breakpoint
        INSERT INTO `__new_coupons`(\"id\") SELECT \"id\" FROM `coupons`;--> statement-breakpoint
        DROP TABLE `coupons`;--> statement-breakpoint
        ALTER TABLE `__new_coupons` RENAME TO `coupons`;";
    let found = changes(&[START], &[("migrations/0002_next.sql", sql)]);
    let found: Vec<_> = found.iter().map(|change| (change.path(), change.reason.clone())).collect();
    assert_eq!(found, [("db.coupons.code".to_owned(), None)]);
}

#[test]
fn coverage_lists_what_is_neither_a_step_nor_harmless() {
    let sql =
        "CREATE INDEX i ON a (b); ALTER TABLE a ADD c int, OWNER TO me; ALTER TABLE a ADD d int, INHERIT b; CALL f();";
    let found = coverage("migrations/1.sql", sql);
    assert_eq!((found.understood, found.unknown.len()), (2, 2));
}

#[test]
fn a_new_enum_leaves_a_table_of_its_name_alone() {
    let base = ("migrations/0001_start.sql", "CREATE TABLE user (id int); CREATE TABLE user_role (id int);");
    assert_eq!(after(base, "ALTER TABLE user ADD role ENUM('admin');"), [""; 0]);
}
