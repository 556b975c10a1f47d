use datum_contracts::{can_read, default_watch, read};
use datum_core::Contract;
use globset::GlobBuilder;

use crate::support::{Files, kinds_of, snapshot};

pub fn members(files: Files, id: &str) -> Vec<String> {
    let contract: Contract = snapshot(files).surface().contracts[&id.parse().unwrap()].clone();
    let describe = |member: datum_core::Member| {
        let target = member.target.map(|target| format!(" -> {target}")).unwrap_or_default();
        format!(
            "{}: {}{target}",
            member.name.spellings().collect::<Vec<_>>().join("/"),
            member.value.unwrap_or_default()
        )
    };
    contract.members.into_iter().map(describe).collect()
}

#[test]
fn a_half_typed_file_is_an_error_with_its_line() {
    for (path, text, line) in [
        ("migrations/1.sql", "SELECT 1;\nCREATE TABLE users (id int, 'unclosed\n", 2),
        ("migrations/1.sql", "CREATE TABLE users (\n  id int,\n  email te", 1),
        ("migrations/1.sql", "\n\nALTER TABLE users RENAME COLUMN email TO", 3),
        ("migrations/1.sql", "CREATE TABLE users", 1),
        ("migrations/1.sql", "SELECT 1; /* later", 1),
        ("migrations/1.sql", "SELECT 1;\n<<<<<<< HEAD\nSELECT 2;\n=======\n>>>>>>> theirs\n", 2),
        ("schema.sql", " \n", 1),
        ("schema.prisma", "model User {\n  id Int\n\nmodel Post {\n  id Int\n}", 1),
        ("schema.prisma", "model User {\n  id Int\n  email\n}", 3),
        ("schema.prisma", "model User {\n  id Int @map(\"i\n}", 2),
        ("schema.prisma", "model User {\n  id Int\n}\nmod", 4),
        ("package.json", "{\n  \"dependencies\": {\n", 3),
        ("schema.rs", "\ndiesel::table! {\n  users (id) {\n    id ->", 2),
        ("db/schema.ts", "", 1),
        ("db/schema.ts", "import { pgTable } from 'drizzle-orm/pg-core';\nexport const a = pgTable('a', {", 2),
        ("package.json", "[]", 1),
        ("DECISIONS.md", "- one\n```\n- two\n", 2),
    ] {
        assert_eq!(read(&kinds_of(path), path, text).map(drop).map_err(|error| error.line), Err(line), "{text}");
    }
}

#[test]
fn options_that_are_not_understood_cost_no_column() {
    let sql = "
        CREATE TABLE `orders` (
          `id` bigint unsigned NOT NULL AUTO_INCREMENT,
          `key` varchar(8) COMMENT 'a, b',
          total DECIMAL(10, 2) DEFAULT 0 CHECK (total <=> ALL ??),
          buyer_id INTEGER,
          untyped,
          PRIMARY KEY (`id`), KEY `by_key` (`key`(4)),
          CONSTRAINT fk FOREIGN KEY (buyer_id) REFERENCES buyers (id)
        ) ENGINE=InnoDB NONSENSE;
        CREATE TABLE buyers (id int);";
    let expected = [
        "id: bigint unsigned not null",
        "key: varchar(8)",
        "total: numeric(10,2)",
        "buyer_id: int -> db.buyers",
        "untyped: ",
    ];
    assert_eq!(members(&[("schema.sql", sql)], "db.orders"), expected);
}

#[test]
fn prisma_models_merge_with_migrations_across_files() {
    let post = "\u{feff}model Post {\r\n  id Int @id // {\r\n  \
        authorId Int @map(\"author_id\")\r\n  meta Json @default(\"{}\")\r\n  \
        author User @relation(\r\n    fields: [authorId], references: [id])\r\n  @@map(\"posts\")\r\n}\r\n";
    let files = [
        ("prisma/post.prisma", post),
        ("prisma/user.prisma", "enum Role {\n  ADMIN\n}\nmodel User {\n  id Int @id\n  @@map(\"users\")\n}"),
        ("prisma/migrations/1_init/migration.sql", "CREATE TABLE posts (id int, author_id int, search tsvector);"),
    ];
    let expected = [
        "id/id: int",
        "author_id/authorId: int",
        "search: tsvector",
        "meta/meta: Json not null",
        "author/author:  -> db.users",
    ];
    assert_eq!(members(&files, "db.posts"), expected);
}

#[test]
fn a_dependency_has_a_member_for_each_manifest() {
    let files = [
        ("package.json", r#"{"dependencies":{"zod":"3"}}"#),
        ("apps/web/package.json", r#"{"devDependencies":{"zod":"4"}}"#),
    ];
    assert_eq!(members(&files, "dep.zod"), [".: 3", "apps/web: 4"]);
}

#[test]
fn the_default_globs_find_contracts_anywhere() {
    let is_watched = |path: &str| {
        let mut globs = datum_core::ContractKind::ALL
            .into_iter()
            .flat_map(|kind| default_watch(kind).map(move |glob| (kind, glob)));
        globs.any(|(kind, glob)| {
            let glob = GlobBuilder::new(glob).literal_separator(true).case_insensitive(true).build().unwrap();
            glob.compile_matcher().is_match(path) && can_read(kind, path)
        })
    };
    for path in [
        "migrations/1.sql",
        "api/db/Migrate/2_x/UP.SQL",
        "db/structure.sql",
        "a/b.prisma",
        "internal/database/migrations.go",
        "src/db/schema.ts",
        "src/users/user.entity.ts",
        "src/schema.rs",
        "resources/postgres/V2_1__add_users.sql",
        "database/migrations/2026_01_01_000000_create_users.php",
        "web/package.json",
        "overseer-api.yml",
        "api.yaml",
        "docs/api-docs.json",
        "shop.openapi.json",
        "swagger/v1/shop.yaml",
        "docs/decisions.md",
    ] {
        assert!(is_watched(path), "{path}");
    }
    for path in [
        "reports/weekly.sql",
        "migrations/README.md",
        "package-lock.json",
        "src/format.ts",
        "public/types/app.min.js",
        "dist/db/schema.js",
        "api/build/migrations/1.sql",
    ] {
        assert!(!is_watched(path), "{path}");
    }
}

#[test]
fn default_values_stay_out_of_the_surface() {
    for (path, text) in [
        (
            "app/types.py",
            "def connect(host: Annotated[str, Field('hunter2')], password='hunter2'): ...\nclass Login(BaseModel):\n    password: str = 'hunter2'",
        ),
        (
            "src/types.ts",
            "export function connect(password = 'hunter2', { key = 'hunter2' }: Options) {}\nexport class A { f(a: string = 'hunter2') {} }",
        ),
        ("app/Types/A.php", "<?php class A { public function connect(string $password = 'hunter2') {} }"),
        ("Types/A.cs", "public class A { public void Connect(string password = \"hunter2\") {} }"),
    ] {
        let surface = format!("{:?}", crate::support::snapshot(&[(path, text)]).surface());
        assert!(surface.contains("password") && !surface.contains("hunter2"), "{surface}");
    }
}
