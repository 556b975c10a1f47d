use crate::support::shop;

const FIND: &str = "export const find = (id) => db.query('SELECT id, email FROM users WHERE id = $1', [id]);\n";
const OTHER: &str = "export const cents = (n) => n * 100;\n";
const TALL: &str = "const q = `\n  SELECT email\n  FROM invites\n`;\n";

#[test]
fn a_write_answers_only_for_the_uses_it_adds() {
    let (fixed, second) = (FIND.replace("email", "contact_email"), FIND.replace("find", "load"));
    let update = "export const save = (to) => db.query('UPDATE users SET email = $1', [to]);\n";
    let nested = "const q = `SELECT 1\nFROM (SELECT email FROM users) x`;";
    let cases: [(&str, String, String, &[u32]); 12] = [
        ("a column handed on by a subquery", nested.into(), nested.replace("1", "x.email"), &[1]),
        ("a new file", String::new(), FIND.into(), &[1]),
        ("an unrelated edit", format!("{FIND}{OTHER}"), format!("{FIND}{}", OTHER.replace("100", "1e2")), &[]),
        ("a move", format!("{FIND}{OTHER}"), format!("{OTHER}{FIND}"), &[]),
        ("a reformat", FIND.into(), FIND.replace("=> ", "=>\r\n  ").replace('\'', "\""), &[]),
        ("a change around it", FIND.into(), FIND.replace("id, email", "email, nickname"), &[]),
        ("a partial fix", format!("{FIND}{second}"), format!("{fixed}{second}"), &[]),
        ("a copy above", FIND.into(), format!("{second}{FIND}"), &[1]),
        ("one fixed, another added", FIND.into(), format!("{fixed}{update}"), &[2]),
        ("another table on another line", TALL.into(), TALL.replace("invites", "users"), &[2]),
        ("a line uncommented", format!("// {FIND}"), FIND.into(), &[1]),
        ("a block uncommented", format!("/*\n{FIND}// */"), format!("\n{FIND}// */"), &[2]),
    ];
    for (what, before, after, lines) in cases {
        let added: Vec<_> =
            shop().added_uses("src/a.ts", &before, &after, &()).iter().map(|found| found.line).collect();
        assert_eq!(added, lines, "{what}");
    }
}

#[test]
fn only_whole_words_are_mentions() {
    let finder = shop();
    assert!(["EMAIL", "a.gravatarHash"].iter().all(|text| finder.mentions(text)));
    assert!(!["contact_email", "emails", "sendEmail", "éemail", ""].iter().any(|text| finder.mentions(text)));
}

#[test]
fn the_uses_of_a_long_file_come_in_order() {
    let function = |n| format!("export function step{n}(user) {{\n  return user.email; // {}\n}}\n", "-".repeat(200));
    let text: String = (0..300).map(function).collect();
    let lines: Vec<_> = shop().added_uses("a.ts", "", &text, &()).iter().map(|found| found.line).collect();
    assert_eq!(lines, (0..300).map(|n| 3 * n + 2).collect::<Vec<_>>());
}
