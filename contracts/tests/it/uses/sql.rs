use datum_contracts::Verdict::{Innocent, Stale, Touches, Unclear};

use crate::support::{expect, shop};

const PATH: &str = "reports/query.sql";

#[test]
fn stale() {
    expect(
        &shop(),
        PATH,
        Stale,
        &[
            "SELECT EMAIL, count(*) FROM USERS GROUP BY 1;",
            "select \"email\" from public.\"users\"",
            "SELECT u.email FROM invites i JOIN users AS u ON u.id = i.sender_id",
            "SELECT email FROM teams t, users u WHERE t.id = u.team_id",
            "SELECT users.email FROM users",
            "SELECT DISTINCT ON (team_id) email FROM users",
            "SELECT id FROM users WHERE lower(email) LIKE '%@%' ORDER BY id",
            "SELECT id FROM users WHERE nickname IS DISTINCT FROM email",
            "SELECT id FROM teams WHERE EXISTS (SELECT 1 FROM users WHERE email = name)",
            "SELECT id FROM users WHERE EXISTS (SELECT 1 FROM teams WHERE name = email)",
            "WITH active AS (SELECT * FROM users) SELECT a.email FROM active a",
            "WITH users AS (SELECT email FROM users) SELECT 1",
            "SELECT x.email FROM (SELECT * FROM users) x",
            "SELECT email FROM invites UNION ALL SELECT email FROM users",
            "INSERT INTO users (id, email) VALUES (1, 'a')",
            "INSERT INTO users (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET nickname = excluded.email",
            "INSERT INTO users (id) SELECT id FROM invites RETURNING email",
            "INSERT INTO invites (sender_id) SELECT email FROM users",
            "UPDATE users SET email = $1 WHERE id = $2",
            "UPDATE invites i SET sender_id = u.id FROM users u WHERE u.email = 'a'",
            "DELETE FROM users WHERE gravatar_hash IS NULL",
            "CREATE UNIQUE INDEX by_address ON users USING btree (lower(email))",
            "CREATE TABLE logins (address text REFERENCES users (email), at date)",
            "CREATE VIEW people AS SELECT id, email FROM users",
            "CREATE FUNCTION f() RETURNS text AS $$ SELECT email FROM users $$ LANGUAGE sql",
            "ALTER TABLE users ALTER COLUMN email SET NOT NULL",
            "ALTER TABLE users RENAME COLUMN email TO mail",
            "UPDATE OR IGNORE users SET email = ?",
            "SELECT code FROM coupons",
            "TRUNCATE coupons",
        ],
    );
}

#[test]
fn innocent() {
    expect(
        &shop(),
        PATH,
        Innocent,
        &[
            "SELECT email FROM invites",
            "SELECT i.email FROM users u JOIN invites i ON i.sender_id = u.id",
            "SELECT users.email FROM invites users",
            "SELECT contact_email AS email FROM users ORDER BY email",
            "SELECT contact_email email FROM users",
            "SELECT id FROM users WHERE id IN (SELECT sender_id FROM invites WHERE email = 'a')",
            "SELECT id FROM users WHERE nickname = 'email' -- was email",
            "SELECT id FROM users WHERE contact_email = :email OR contact_email = @email",
            "SELECT id FROM users WHERE contact_email = $(email) OR nickname = \"email\"",
            "SELECT nickname::json->>'email' FROM users",
            "SELECT id FROM users; SELECT email FROM invites;",
            "SELECT email FROM newsletter",
            "WITH users AS (SELECT email FROM invites) SELECT email FROM users",
            "WITH picked (email) AS (SELECT contact_email FROM users) SELECT email FROM picked",
            "SELECT x.email FROM (SELECT contact_email AS email FROM users) x",
            "SELECT x.email FROM (SELECT *, contact_email AS email FROM users) x",
            "INSERT INTO invites (email) SELECT contact_email FROM users",
            "INSERT INTO users (contact_email) SELECT email FROM invites",
            "CREATE TABLE leads (owner int REFERENCES users (id), email text, gravatar_hash text)",
            "CREATE TABLE leads (owner int REFERENCES users, email text)",
            "ALTER TABLE users ADD COLUMN email text",
            "ALTER TABLE users RENAME COLUMN email TO contact_email",
            "ALTER TABLE users DROP COLUMN IF EXISTS gravatar_hash",
            "ALTER TABLE coupons RENAME TO vouchers",
            "CREATE FUNCTION f(email text) RETURNS int AS $$ SELECT id FROM users WHERE contact_email = email $$",
            "DO $$ DECLARE n int; email text; BEGIN UPDATE users SET contact_email = email; END $$",
            "SELECT count(*) AS coupons FROM vouchers",
        ],
    );
}

#[test]
fn unclear() {
    expect(
        &shop(),
        PATH,
        Unclear,
        &[
            "SELECT email FROM users JOIN invites ON true",
            "SELECT email FROM users JOIN newsletter ON true",
            "SELECT email FROM {{ ref('people') }}",
        ],
    );
}

#[test]
fn an_addition_is_touched() {
    expect(&shop(), PATH, Touches, &["SELECT motto FROM teams"]);
    expect(&shop(), PATH, Innocent, &["SELECT motto FROM families"]);
}

#[test]
fn only_later_migrations_are_held_to_the_change() {
    let index = ["CREATE INDEX ON users (email);"];
    expect(&shop(), "migrations/0001_start.sql", Innocent, &index);
    expect(&shop(), "migrations/0003_index.sql", Stale, &index);
}

#[test]
fn evidence_leads_from_the_word_to_the_change() {
    let uses = shop().uses(PATH, "SELECT 1;\r\nSELECT u.Email\r\nFROM users u;", &());
    assert_eq!((uses[0].line, uses[0].name.as_str()), (2, "Email"));
    assert_eq!(
        uses[0].evidence,
        ["`Email` names a column", "`u` stands for users", "db.users.email is now contact_email"]
    );
}
