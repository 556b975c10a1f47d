use datum_contracts::{Finder, Snapshot, read};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::support::{changes, edited, kinds_of, shop, snapshot};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "email", "users", "user", "coupons", "SELECT ", " FROM ", "ALTER TABLE ", "CREATE TABLE ", " RENAME ", " TO ",
    "DO ", "WITH ", " AS ", "INSERT INTO ", "UPDATE ", " DROP ", "WITH a FROM a WHERE email", " REFERENCES ", "model ",
    "\nconst ", "\nimport ", "=>", "$$", "${", "<<~SQL", "--", "//", "/*", "*/", "\\", "\n", " ", "é", "\u{feff}", "'",
    "\"", "`", "(", ")", "{", "}", "[", "]", ".", ",", ";", ":", "=", "+", "#", "@", "?", "<",
];

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() }
}

fn soup() -> impl Strategy<Value = String> {
    prop::collection::vec(select(PIECES), 0..40).prop_map(|pieces| pieces.concat())
}

/// Statements that are valid one after another, and the columns they leave.
fn migrate(moves: &[(u8, usize, usize)]) -> (Vec<String>, Vec<usize>) {
    let (mut statements, mut columns) = (Vec::new(), vec![0, 1, 2]);
    for &(verb, name, other) in moves {
        let action = match columns.iter().position(|&column| column == name) {
            None => {
                columns.push(name);
                format!("ADD c{name} int")
            }
            Some(at) if verb > 0 && !columns.contains(&other) => {
                columns[at] = other;
                format!("RENAME c{name} TO c{other}")
            }
            Some(at) => format!("DROP c{}", columns.remove(at)),
        };
        statements.push(format!("ALTER TABLE t {action};"));
    }
    (statements, columns)
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn changes_lead_from_the_base_to_the_head(
        moves in prop::collection::vec((0..3_u8, 0..6_usize, 0..6_usize), 0..12),
        cut in 0..12_usize,
    ) {
        let (statements, columns) = migrate(&moves);
        let (old, new) = statements.split_at(cut.min(statements.len()));
        let (old, new) = (format!("CREATE TABLE t (c0 int, c1 int, c2 int); {}", old.concat()), new.concat());
        let (base, edits) = ([("migrations/1.sql", old.as_str())], [("migrations/2.sql", new.as_str())]);
        let names = |snapshot: &Snapshot| -> Vec<String> {
            let members = snapshot.surface().contracts.values().flat_map(|table| &table.members);
            members.map(|member| member.name.name.clone()).collect()
        };
        let (before, head, changes) = (snapshot(&base), edited(&base, &edits), changes(&base, &edits));
        prop_assert_eq!(names(&head), columns.iter().map(|name| format!("c{name}")).collect::<Vec<_>>());
        prop_assert!(changes.iter().all(|change| head.surface().reflects(change)));
        prop_assert!(!changes.iter().any(|change| before.surface().reflects(change)));
        for name in names(&before).iter().filter(|name| !names(&head).contains(name)) {
            prop_assert!(changes.iter().any(|change| change.retires_a_name() && change.subject().name == *name));
        }
    }

    #[test]
    fn any_text_is_read_or_refused_and_equals_itself(text in soup()) {
        for path in ["migrations/1.sql", "schema.prisma", "package.json", "DECISIONS.md"] {
            if let Ok(reading) = read(&kinds_of(path), path, &text) {
                let assemble = || Snapshot::assemble([(path, &reading)]);
                prop_assert_eq!(assemble().changes_since(&assemble()), []);
            }
        }
    }

    #[test]
    fn uses_point_at_their_word_and_rewriting_a_file_adds_none(text in soup(), other in soup()) {
        static FINDER: std::sync::LazyLock<Finder> = std::sync::LazyLock::new(shop);
        for path in ["a.ts", "a.jsx", "a.sql", "a.rb", "a.go"] {
            let uses = FINDER.uses(path, &text, &());
            for found in &uses {
                let line = text.split('\n').nth(found.line as usize - 1);
                prop_assert!(line.is_some_and(|line| line.contains(&found.name)));
            }
            prop_assert_eq!(FINDER.added_uses(path, &text, &text, &()), []);
            prop_assert!(FINDER.added_uses(path, &other, &text, &()).iter().all(|added| uses.contains(added)));
        }
    }
}
