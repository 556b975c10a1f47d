use datum_contracts::read;
use datum_core::ContractKind;

use super::tables;

#[test]
fn deep_and_circular_code_is_read_to_its_end() {
    let nested = |open: &str, close: &str| format!("{}{}", open.repeat(3000), close.repeat(3000));
    let drizzle = "import 'drizzle-orm';\nconst a = { ...a, ...b };\nconst b = { ...a, ...b };\nconst f = () => f();\n\
        const c = d;\nconst d = c;\nexport const t = pgTable('t', { ...a, x: f(), y: c });";
    let typeorm = "import 'typeorm';\n@Entity('t') class A extends B {}\nclass B extends A {}";
    for (path, text) in [
        ("schema.ts", drizzle.to_owned()),
        ("a.entity.ts", typeorm.to_owned()),
        ("migrations/1.js", nested("knex.schema.createTable('t', (t) => {\n", "})\n")),
        ("migrations/1.js", format!("db.schema{}", "\n.createTable('t').addColumn('a', 'int')".repeat(3000))),
        ("migrations/1.js", nested("run('create table t (a int)' +\n", "0)\n+") + "0"),
        ("migrations/1.js", format!("run([{}])", "'create table t (a int)',\n".repeat(3000))),
    ] {
        assert_eq!(tables(&[(path, &text)]), ["t"], "{path}");
    }
}

#[test]
fn text_cut_anywhere_is_read_or_refused() {
    for (path, text) in [
        (
            "schema.rs",
            "table! { use é::*; #[sql_name = \"é\"] a.b (c) { /// é\n r#c -> N<(A, B)>, } } joinable!(b -> a (c));",
        ),
        ("schema.prisma", "enum É {\n  /// é\n  A B // é\n  C @map(\"é\")\n}\nmodel M { a É? /* é */ }"),
        (
            "migrations/1.sql",
            "DO $é$ BEGIN EXECUTE 'ALTER TYPE é ADD VALUE ''é'''; END $é$; COMMENT ON COLUMN a.é IS $$é$$; ALTER TABLE a CHANGE b c ENUM('é');",
        ),
    ] {
        let refused = text.char_indices().filter(|(at, _)| read(&[ContractKind::Db], path, &text[..*at]).is_err());
        assert!(refused.count() > 0 && read(&[ContractKind::Db], path, text).is_ok(), "{path}");
    }
}
