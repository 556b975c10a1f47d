use super::{losses, tables};
use crate::reading::members;

const DRIZZLE: &str = "import { pgTable, text } from 'drizzle-orm/pg-core';
const stamps = { createdAt: timestamp().notNull() };
const key = (name = 'pk') => uuid(name).primaryKey();
const ROLES = ['admin', 'guest'] as const;
export const role = pgEnum('user_role', ROLES);
export const users = pgTable('users', {
  id: key(),
  email: varchar('email_address', { length: 80 }).notNull().unique(),
  role: role(),
  ...stamps,
});
const prefixed = pgTableCreator((name) => `app_${name}`);
export const posts = prefixed('post', (t) => ({ authorId: t.uuid('author').references(() => users.id) }));
const audit = pgSchema('audit');
export const events = audit.table('events', { by: uuid() }, (t) => [foreignKey({ columns: [t.by], foreignColumns: [users.id] })]);
export const usersRelations = relations(users, ({ many }) => ({ posts: many(posts) }));
";

const DIESEL: &str = r#"// A table! in a comment isn't one.
diesel::table! {
    use diesel::sql_types::*;
    /// People.
    users (id) {
        id -> Int4,
        #[sql_name = "type"]
        #[max_length = 8]
        type_ -> Nullable<Varchar>,
    }
}
table! { #[sql_name = "Posts"] blog.posts { user_id -> diesel::sql_types::Int4, tags -> Array<Nullable<Text>> } }
joinable!(posts -> users (user_id));
"#;

const TYPEORM: &str = "import { Entity, Column } from 'typeorm';
enum State { Draft = 'draft', Live = 'live' }
abstract class Row { @PrimaryGeneratedColumn() id: number; }
@Entity('people')
export class User extends Row {}
@Entity()
export class BlogPost extends Row {
  @Column({ name: 'heading', length: 80, nullable: true })
  title: string | null;
  @Column({ type: 'enum', enum: State })
  state: State;
  @ManyToOne(() => User, (user) => user.posts)
  author: User;
  preview: string;
}";

#[test]
fn drizzle_tables_enums_and_relations() {
    let files = [("db/schema.ts", DRIZZLE)];
    assert_eq!(tables(&files), ["app_post", "audit.events", "user_role", "users"]);
    let expected = [
        "posts/posts:  -> db.app_post",
        "created_at/createdAt: timestamp not null",
        "pk/id: uuid not null",
        "email_address/email: varchar(80) not null",
        "role/role: enum -> db.user_role",
    ];
    assert_eq!(members(&files, "db.users"), expected);
    assert_eq!(members(&files, "db.app_post"), ["author/authorId: uuid -> db.users"]);
    assert_eq!(members(&files, "db.audit.events"), ["by/by: uuid -> db.users"]);
}

#[test]
fn diesel_tables_in_both_spellings() {
    let files = [("src/schema.rs", DIESEL)];
    assert_eq!(members(&files, "db.users"), ["id/id: int4 not null", "type/type_: varchar"]);
    let expected = ["user_id/user_id: int4 not null -> db.users", "tags/tags: array<nullable<text>> not null"];
    assert_eq!(members(&files, "db.blog.Posts"), expected);
}

#[test]
fn typeorm_entities_inherit_and_imply_keys() {
    let expected = [
        "id/id: int not null",
        "heading/title: varchar(80)",
        "state/state: enum not null -> db.blog_post_state",
        "author/author:  -> db.people",
        "authorId:  -> db.people",
    ];
    assert_eq!(members(&[("src/post.entity.ts", TYPEORM)], "db.blog_post"), expected);
}

#[test]
fn an_edit_to_a_model_is_the_change_it_states() {
    for (path, text, from, to, expected) in [
        ("db/schema.ts", DRIZZLE, "'email_address'", "'contact'", "db.users.email_address -> contact"),
        ("db/schema.ts", DRIZZLE, ", 'guest'", "", "db.user_role.guest Dropped"),
        ("db/schema.ts", DRIZZLE, "  email:", "  /** @deprecated */\n  email:", "db.users.email_address Deprecated"),
        ("src/schema.rs", DIESEL, "id -> Int4,", "", "db.users.id Dropped"),
        ("src/schema.rs", DIESEL, "Nullable<Varchar>", "Text", "db.users.type: text not null"),
        ("a.entity.ts", TYPEORM, "'heading'", "'caption'", "db.blog_post.heading -> caption"),
        (
            "a.entity.ts",
            TYPEORM,
            "  @Column({ name",
            "  /** @deprecated */\n  @Column({ name",
            "db.blog_post.heading Deprecated",
        ),
    ] {
        assert_eq!(losses(&[(path, text)], &[(path, &text.replace(from, to))]), [expected]);
    }
}

#[test]
fn a_refactor_is_no_change() {
    for (path, text, from, to) in [
        (
            "db/schema.ts",
            DRIZZLE,
            "const stamps = { createdAt: timestamp().notNull() };",
            "import { stamps } from './shared';",
        ),
        ("db/schema.ts", DRIZZLE, "const ROLES = ['admin', 'guest'] as const;", "import { ROLES } from './shared';"),
        (
            "db/schema.ts",
            DRIZZLE,
            "const key = (name = 'pk') => uuid(name).primaryKey();",
            "import { key } from './shared';",
        ),
        ("db/schema.ts", DRIZZLE, "export const usersRelations = relations", "// "),
        ("db/schema.ts", DRIZZLE, "timestamp()", "timestamp('created_at')"),
        ("db/schema.ts", DRIZZLE, "\n", "\r\n"),
        ("src/schema.rs", DIESEL, "diesel::sql_types::Int4", "Int4"),
        (
            "a.entity.ts",
            TYPEORM,
            "abstract class Row { @PrimaryGeneratedColumn() id: number; }",
            "import { Row } from './row';",
        ),
        ("a.entity.ts", TYPEORM, "@PrimaryGeneratedColumn()", "@Key()"),
        ("a.entity.ts", TYPEORM, "length: 80", "type: 'varchar', length: 80"),
    ] {
        assert_eq!(losses(&[(path, text)], &[(path, &text.replace(from, to))]), [""; 0], "{to}");
    }
}

#[test]
fn shared_columns_count_from_any_file() {
    let shared =
        "import { timestamp } from 'drizzle-orm/pg-core';\nexport const stamps = { seenAt: timestamp('seen') };";
    let table =
        "import { pgTable } from 'drizzle-orm/pg-core';\nexport const a = pgTable('a', { id: uuid(), ...stamps });";
    let base = [("db/schema/shared.ts", shared), ("db/schema/a.ts", table)];
    assert_eq!(losses(&base, &[("db/schema/shared.ts", &shared.replace("'seen'", "'met'"))]), ["db.a.seen -> met"]);
    let (wider, narrower) = (shared.replace("= {", "= { id: uuid(),"), table.replace("id: uuid(),", ""));
    assert_eq!(losses(&base, &[("db/schema/shared.ts", &wider), ("db/schema/a.ts", &narrower)]), [""; 0]);
}

#[test]
fn an_eloquent_model_adds_its_name_and_relations() {
    let user = r"<?php
        namespace App\Models;
        use Illuminate\Database\Eloquent\Model;
        class Member extends Model {
            protected $table = 'users';
            public function squad(): BelongsTo { return $this->belongsTo(Team::class, 'team_id')->withDefault(); }
            public function label() { return $this->email; }
        }";
    let base =
        [super::START, ("app/Models/Member.php", user), ("app/Models/Team.php", "<?php class Team extends Model {}")];
    assert_eq!(members(&base, "db.users")[4..], ["team_id: int -> db.teams", "squad/squad:  -> db.teams"]);
    assert_eq!(losses(&base, &[("app/Models/Member.php", "-")]), [""; 0]);
}
