use datum_contracts::{Snapshot, read};
use datum_core::ContractKind;

use super::outline;

const SAMPLES: &[(&str, &str)] = &[
    ("a.proto", "package é;\n/* é */ message Café { map<string, Café> é = 1 [a = \"é\"]; } // é\n"),
    ("a.graphql", "\"\"\"é\"\"\"\ntype Cafe { a(b: [Int!] = [1]): Cafe @deprecated(reason: \"é\") }\n"),
    ("openapi.json", r##"{"openapi": "3.0.0", "definitions": {"é": {"allOf": [{"$ref": "#/definitions/é"}]}}}"##),
    ("openapi.yaml", "openapi: 3.0.0\npaths:\n  /é/{é}:\n    $ref: '#/paths/~1é~1{é}'\n"),
    ("types.ts", "export interface É extends É {\n  é?: { é: É[] };\n}\nexport function é() {\n  é;\n}\n"),
    ("types.py", "class É(É):\n    é: 'É'\n    def é(self):\n        pass\n"),
    ("schema.ts", "const é = gql`\ntype Cafe { a: Int ${é} }`;"),
];

fn try_reading(path: &str, text: &str) -> bool {
    let reading = read(&[ContractKind::Api], path, text);
    let snapshot = Snapshot::assemble(reading.iter().map(|reading| (path, reading)));
    assert!(snapshot.changes_since(&snapshot).is_empty(), "{text}");
    reading.is_ok()
}

#[test]
fn every_start_of_a_file_is_read_or_refused() {
    for (path, text) in SAMPLES {
        text.char_indices().for_each(|(at, _)| _ = try_reading(path, &text[..at]));
        assert!(try_reading(path, text), "{path}");
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(outline(&[(path, &windows)]), outline(&[(path, text)]));
    }
}

#[test]
fn half_typed_files_are_refused() {
    for (path, text) in [
        ("a.proto", "message A { string a = 1;"),
        ("a.proto", "message A { string a = 1\n string b = 2; }"),
        ("a.graphql", "type A { a: Int, b: }"),
        ("openapi.json", r#"{"openapi": "3.0.0", "#),
        ("openapi.yaml", ""),
        ("types.ts", "export interface A { a: string;"),
    ] {
        assert!(!try_reading(path, text), "{text}");
    }
}

#[test]
fn deep_nesting_is_bounded() {
    for (path, start, open, middle, close, end) in [
        ("a.proto", "", "message A {\n", "", "}\n", ""),
        ("a.graphql", "type A { a: ", "[\n", "A", "]\n", "}"),
        ("openapi.json", r#"{"swagger": "2.0", "definitions": {"A": "#, r#"{"items": "#, "{}", "}", "}}"),
        ("openapi.yaml", "swagger: '2.0'\ndefinitions:\n  A: ", "{items: ", "{}", "}", ""),
        ("types.ts", "export type A = ", "{ a:\n", "string", "}\n", ";"),
        ("schema.ts", "export const a = ", "z.object({ a:\n", "z.string()", "})\n", ";"),
    ] {
        let text = [start, &open.repeat(3000), middle, &close.repeat(3000), end].concat();
        assert!(!try_reading(path, &text) || outline(&[(path, &text)]).len() < 100, "{path}");
    }
}

#[test]
fn valid_source_that_a_grammar_refuses_is_read() {
    let rust = "pub struct Cart { pub id: u32 }\nimpl Cart {\n    finder!(carts, id as u32 => Cart);\n}\n";
    assert_eq!(super::outline(&[("models/cart.rs", rust)]), ["Cart object: id"]);
    let typescript =
        "export type * from './other';\nconst rows = db.raw<Row[]>`SELECT 1`;\nexport interface Cart { id: number }\n";
    assert_eq!(super::outline(&[("types.ts", typescript)]), ["Cart object: id"]);

    let choices = ["('UTC', 'UTC')"; 2000].join(", ");
    let django = format!(
        "from django.db import migrations, models\nclass Migration(migrations.Migration):\n    operations = [
        migrations.CreateModel('Clock', [('zone', models.TextField(choices=[{choices}]))])]\n"
    );
    let members = crate::reading::members(&[("shop/migrations/0001_a.py", &django)], "db.shop_clock");
    assert_eq!(members, ["zone/zone: text not null"]);
}
