use datum_contracts::Verdict::{Innocent, Stale, Unclear};

use crate::support::{START, TIDY, expect, expect_among, finder, shop};

#[test]
fn a_user_from_code_out_of_sight_is_not_denied() {
    let texts = [
        "import NextAuth from 'next-auth';\nNextAuth({ callbacks: { async signIn({ user }) { return user.email; } } });",
        "import NextAuth from 'next-auth';\nNextAuth({ events: { signIn: ({ user }) => user.email } });",
        "import { Config } from 'next-auth';\nconst c: Config = { events: { signIn({ user }) { f(user.email); } } };",
        "export const options = { callbacks: { signIn({ user }) { return user.email; } } };",
        "import { onAuthStateChanged } from 'firebase/auth';\nonAuthStateChanged(auth, (user) => f(user.email));",
        "import firebase from 'firebase';\nfirebase.auth().onAuthStateChanged(function (user) { f(user.email); });",
        "const user = S.parse(b); f(user.email);",
        "const { data: user } = UserSchema.safeParse(b); f(user.email);",
        "import { useAuth } from './auth';\nconst { user } = useAuth(); f(user.email);",
        "import { useUser } from '@/hooks';\nconst { user } = useUser(); f(user.email);",
        "import { whoami } from './auth';\nconst user = await whoami(); f(user.email);",
    ];
    expect(&shop(), "a.ts", Unclear, &texts);
}

#[test]
fn rows_stay_stale_near_such_code() {
    let texts = [
        "import { prisma } from './db';\nconst users = await prisma.user.findMany(); users.map((u) => u.email);",
        "import { sortBy } from 'lodash';\nsortBy(users, (user) => user.email);",
        "import { getUser } from './users';\nconst user = await getUser(1); f(user.email);",
        "import { route } from 'server-kit';\nroute(({ ctx }) => ctx.db.user.findMany({ where: { email } }));",
        "const row = await prisma.user.findFirst(); save({ contactEmail: row.email });",
        "const user = { email: 'a' }; f(user.email); prisma.user.create({ data: user });",
        "knex('users').select('contact_email as email').where('email', a);",
        "knex('users').select('contact_email as email').orderBy('users.email');",
        "knex('users').select('id').orderBy('email');",
    ];
    expect(&shop(), "a.ts", Stale, &texts);
}

#[test]
fn correct_code_gets_no_note() {
    let texts = [
        "knex('users').select('contact_email as email').orderBy('email');",
        "knex('users').groupBy(['email']).select({ email: 'contact_email' });",
        "const q = knex('users').select('contact_email as email'); q.orderByRaw('email desc');",
        "prisma.user.create({ data: { contactEmail: input.email } });",
        "row.contact_email = input.email?.trim() ?? null;",
        "const user = { email: 'a' }; user.email",
        "const user = { id: 1, email: 'a' }; f(user.email);",
        "const user = { email: 'a' };\nexport const to = user.email;",
        "import { User } from 'firebase/auth';\nconst to = (user: User) => user.email;",
        "import type { User } from 'firebase/auth';\nconst to = ({ user }: { user: User | null }) => user?.email;",
        "db.query('SELECT email FROM auth.users');",
    ];
    expect(&shop(), "a.ts", Innocent, &texts);
}

#[test]
fn a_service_with_its_own_table_hears_nothing_of_anothers() {
    let base = [("blog/migrations/1.sql", START), ("forum/migrations/1.sql", START)];
    let finder = finder(&base, &[("blog/migrations/2.sql", TIDY)]);
    expect(&finder, "blog/a.ts", Stale, &["db.query('SELECT email FROM users');"]);
    expect(&finder, "forum/a.ts", Innocent, &["db.query('SELECT email FROM users');", "f(data.email);"]);
}

#[test]
fn definitions_and_translations_are_not_denied() {
    let table =
        "import { pgTable } from 'drizzle-orm/pg-core';\npgTable('pins', { nickname: a, team_id: b, email: c });";
    expect(&shop(), "src/tables.ts", Innocent, &[table]);
    expect(&shop(), "lang/de/forms.php", Innocent, &["<?php return ['users' => ['nickname' => 'a', 'email' => 'b']];"]);
}

#[test]
fn a_type_of_its_own_beside_the_model_is_not_denied() {
    let models = "model User {\n  id Int @id\n  email String\n}";
    let renamed = finder(&[("schema.prisma", models)], &[("schema.prisma", &models.replace("email", "contactEmail"))]);
    let files = [(
        "src/view.ts",
        "export interface UserView { id: number; email: string }\nexport interface User { id: number; email: string }",
    )];
    let unclear = [
        "import { UserView } from './view';\nconst to = (user: UserView) => user.email;",
        "import { User } from './view';\nconst to = (user: User) => user.email;",
        "getUserByEmail({ email });",
    ];
    expect_among(&files, &renamed, "src/a.ts", Unclear, &unclear);
    let state = "const [user, setUser] = useState({ email: '' });\nshow(user.email); setUser({ email: 'a' });";
    expect(&renamed, "src/a.ts", Innocent, &[state]);
}

#[test]
fn tests_of_migrations_labels_and_requests_are_not_denied() {
    expect(&shop(), "db/migrate_test.go", Innocent, &["func f() { run(\"INSERT INTO users (email) VALUES ('a')\") }"]);
    expect(&shop(), "a.vue", Innocent, &["<template>{{ t.user.email }}</template>"]);
    expect(&shop(), "a.html", Unclear, &["{{ form.user.email.errors }}"]);
    expect(&shop(), "a.rs", Unclear, &["struct NewUser { email: String }\nfn f(body: NewUser) { send(body.email) }"]);
}

#[test]
fn a_key_that_copies_an_alias_is_not_denied() {
    let text = "const [row] = await db.query('SELECT 1 AS gravatar_hash FROM users');\nsend({ gravatar_hash: row.gravatar_hash });";
    expect(&shop(), "a.ts", Unclear, &[text]);
}
