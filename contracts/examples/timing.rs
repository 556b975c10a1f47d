//! Times the fence's work on a large schema: `cargo run --release -p datum-contracts --example timing`.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use datum_contracts::{Finder, Snapshot, read};
use datum_core::ContractKind;

const TABLES: usize = 300;
const RUNS: usize = 201;
const STALE: &str =
    "export const find = (db, id) => db.query(\"SELECT id, label_7 FROM part_7 WHERE id = $1\", [id]);\n";

fn repeated(times: usize, line: impl Fn(usize) -> String) -> String {
    (0..times).map(line).collect()
}

fn report<T>(what: &str, work: impl Fn() -> T) {
    let time = |_| {
        let began = Instant::now();
        black_box(work());
        began.elapsed()
    };
    let mut times: Vec<_> = (0..RUNS).map(time).collect();
    let first = times[0];
    times.sort();
    println!("{what:44} median {:>9.1?}  first {first:>9.1?}", times[RUNS / 2]);
}

fn main() -> Result<(), Box<dyn Error>> {
    let tables = repeated(TABLES, |n| format!("CREATE TABLE part_{n} (id int, label_{n} text, weight int);\n"));
    let renames = repeated(TABLES, |n| format!("ALTER TABLE part_{n} RENAME COLUMN label_{n} TO caption_{n};\n"));
    let (first, second) = ("migrations/1.sql", "migrations/2.sql");
    let readings =
        [(first, &read(&[ContractKind::Db], first, &tables)?), (second, &read(&[ContractKind::Db], second, &renames)?)];
    let (base, head) = (Snapshot::assemble([readings[0]]), Snapshot::assemble(readings));
    let changes = head.changes_since(&base);
    let finder = Finder::new(base.surface().clone(), changes.clone());

    let function = |n| format!("export function step{n}(a: number, b: number) {{\n  return a * {n} + b;\n}}\n");
    let method = |n| format!("  step{n}(a: number, b: number) {{\n    return a * {n} + b;\n  }}\n");
    let class = format!("export class Steps {{\n{}}}\n", repeated(1665, method));
    for (what, before, anchor, added) in [
        ("390 lines, a stale query", repeated(130, function), "export function step7(", STALE),
        ("390 lines, no changed name", repeated(130, function), "export function step7(", "const k = 1;\n"),
        ("5,000 lines of functions, a stale query", repeated(1665, function), "export function step7(", STALE),
        ("5,000 lines in one class, a stale property", class, "  step7(", "  name(row) { return row.label_7; }\n"),
    ] {
        let after = before.replace(anchor, &format!("{added}{anchor}"));
        report(what, || finder.added_uses("src/steps.ts", &before, &after, &()));
    }
    report("read 300 tables", || read(&[ContractKind::Db], first, &tables));
    report("assemble and compare", || Snapshot::assemble(readings).changes_since(&base));
    report("build a finder", || Finder::new(base.surface().clone(), changes.clone()));
    Ok(())
}
