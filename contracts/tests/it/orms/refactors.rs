//! Edits that look like losses and are none.

use super::{losses, tables};
use crate::reading::members;

const NOTHING: [&str; 0] = [];

#[test]
fn dashed_versions_sort_among_undashed_ones() {
    let files = [
        ("migrations/20170304182614_start/up.sql", "CREATE TABLE crates (a int);"),
        ("migrations/2017-10-16-200404_b/up.sql", "ALTER TABLE crates RENAME a TO b;"),
        ("migrations/2017-10-17_c/up.sql", "ALTER TABLE crates RENAME b TO c;"),
        ("migrations/20180101000000_d/up.sql", "ALTER TABLE crates RENAME c TO d;"),
        ("migrations/2019-01-01-000000-0000_e/up.sql", "ALTER TABLE crates RENAME d TO e;"),
    ];
    assert_eq!(members(&files, "db.crates"), ["e: int"]);
}

#[test]
fn an_inline_enum_leaves_a_table_of_its_name_alone() {
    let start = [("migrations/1.sql", "CREATE TABLE user (role text); CREATE TABLE user_role (id int, label text);")];
    let edit = ("migrations/2.sql", "ALTER TABLE user MODIFY role ENUM('admin', 'guest');");
    assert_eq!(losses(&start, &[edit]), ["db.user.role: enum"]);

    let model = "import { mysqlTable } from 'drizzle-orm/mysql-core';
export const userRole = mysqlTable('user_role', { id: int('id') });
export const user = mysqlTable('user', { role: mysqlEnum('role', ['admin', 'guest']) });";
    assert_eq!(members(&[("db/schema.ts", model)], "db.user_role"), ["id/id: int"]);

    let start = [("migrations/1.sql", "CREATE TABLE user (role ENUM('admin', 'guest'));")];
    let edit = ("migrations/2.sql", "CREATE TABLE IF NOT EXISTS user_role (id int);");
    assert_eq!(losses(&start, &[edit]), NOTHING);
    assert_eq!(members(&[start[0], edit], "db.user_role"), ["id: int"]);
}

#[test]
fn moving_a_table_creator_or_a_schema_renames_nothing() {
    let body = "export const posts = prefixed('post', { title: text('title'), body: text('body') });
export const events = audit.table('events', { at: date('at') });
export const level = audit.enum('level', ['low', 'high']);";
    let header = "import { text } from 'drizzle-orm/pg-core';\n";
    let local = "const prefixed = pgTableCreator((name) => `app_${name}`);\nconst audit = pgSchema('audit');\n";
    let here = [header, local, body].concat();
    let away = [header, "import { prefixed, audit } from '../helpers';\n", body].concat();
    let (here, away) = (("db/schema.ts", &*here), ("db/schema.ts", &*away));
    assert_eq!(losses(&[here], &[away]), NOTHING);
    assert_eq!(losses(&[away], &[here]), NOTHING);
    let renamed = away.1.replace("'post'", "'article'");
    assert_eq!(losses(&[away], &[(away.0, &renamed)]), ["db.post -> article"]);
    let migration = ("drizzle/0000_start.sql", "CREATE TABLE app_post (title text, body text);");
    assert_eq!(tables(&[away, migration]), ["app_post", "events", "level"]);

    let tagged = away.1.replace("'post'", "'post_events'");
    let migration = ("drizzle/0000_start.sql", "CREATE TABLE app_post_events (title text, body text);");
    assert_eq!(tables(&[(away.0, &tagged), migration]), ["app_post_events", "events", "level"]);
}

#[test]
fn a_column_may_have_moved_into_a_base_that_is_not_seen() {
    let table = |name: &str| {
        format!(
            "export const {name} = pgTable('{name}', {{ ...shared, id: int(), tenant: text(), {name}Note: date() }});\n"
        )
    };
    let both = format!("import {{ pgTable }} from 'drizzle-orm/pg-core';\n{}{}", table("carts"), table("orders"));
    let after = |edited: String| losses(&[("db/schema.ts", &both)], &[("db/schema.ts", &edited)]);
    assert_eq!(after(both.replace("tenant: text(), ", "")), NOTHING);
    assert_eq!(after(both.replacen("id: int(), ", "", 1)), NOTHING);
    assert_eq!(after(both.replace("cartsNote: date()", "...notes")), NOTHING);
    assert_eq!(after(both.replacen("tenant: text(), ", "", 1)), ["db.carts.tenant Dropped"]);

    let model = "from app.db import Base\nfrom sqlalchemy import Column\nclass Cart(Base):\n    __tablename__ = 'carts'
    id = Column(Integer, primary_key=True)\n    note = Column(Text)\n";
    let after = |edited: &str| losses(&[("app/models.py", model)], &[("app/models.py", edited)]);
    let shorter = model.replace("    note = Column(Text)\n", "");
    assert_eq!(after(&shorter), ["db.carts.note Dropped"]);
    assert_eq!(after(&shorter.replace("(Base)", "(Noted, Base)")), NOTHING);
}

#[test]
fn a_relation_may_share_the_name_of_a_column() {
    let model = "import sqlalchemy\nclass Entry(Base):\n    __tablename__ = 'entries'
    _author = Column('author', Text)\n    author = relationship('User')\n";
    assert_eq!(losses(&[("app/models.py", model)], &[]), NOTHING);
}

#[test]
fn old_migrations_that_come_back_or_are_emptied_retire_nothing() {
    let dump = ("db/schema.sql", "CREATE TABLE posts (score int);");
    let history = [
        ("db/migrations/1.sql", "CREATE TABLE posts (votes int);"),
        ("db/migrations/2.sql", "ALTER TABLE posts RENAME votes TO score; ALTER TABLE legacy DROP title;"),
    ];
    assert_eq!(losses(&[dump], &history), NOTHING);
    let emptied = [(history[0].0, "SELECT 1;")];
    assert_eq!(losses(&[dump, (history[0].0, dump.1)], &emptied), NOTHING);
    assert_eq!(losses(&[(history[0].0, dump.1)], &emptied), ["db.posts Dropped"]);
}

#[test]
fn a_migration_that_is_taken_back_is_the_source_of_the_loss() {
    let files = [
        ("migrations/1.sql", "CREATE TABLE posts (id int);"),
        ("migrations/2.sql", "ALTER TABLE posts ADD mood text;"),
    ];
    let changes = crate::support::changes(&files, &[("migrations/2.sql", "-")]);
    assert_eq!(changes[0].to_string(), "db.posts.mood was dropped");
    assert_eq!(changes[0].sources, ["migrations/2.sql"]);
}

#[test]
fn a_field_may_move_under_a_condition() {
    let model = "import sqlalchemy\nclass Cart(Base):\n    __tablename__ = 'carts'\n    note = Column(Text)\n";
    let guarded = model.replace("note =", "if TYPE_CHECKING:\n        note =");
    assert_eq!(losses(&[("app/models.py", model)], &[("app/models.py", &guarded)]), NOTHING);
}
