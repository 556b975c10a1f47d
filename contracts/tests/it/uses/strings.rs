use datum_contracts::Verdict::{Innocent, Stale, Unclear};

use crate::support::{expect, shop};

#[test]
fn sql_is_found_in_the_strings_of_each_language() {
    let finder = shop();
    for (path, verdict, text) in [
        ("a.go", Stale, "const q = `SELECT u.id FROM users u\n  WHERE u.email = $1`"),
        ("a.py", Stale, "cur.execute(\"UPDATE users SET email = %s\", (text,))  # it's fine"),
        ("a.py", Stale, "q = (f'SELECT {columns}, email '\n     f'FROM users')"),
        ("a.py", Stale, "q = \"\"\"\n  INSERT INTO users (email) VALUES (%(address)s)\n\"\"\""),
        ("a.ipynb", Stale, "import db\nrows = db.run('SELECT email FROM users')"),
        ("a.rs", Stale, "fn q<'a>() -> &'a str { r#\"SELECT \"email\" FROM users\"# }"),
        ("A.java", Stale, "String q = \"SELECT u.id, u.email \"\n  + \"FROM users u\";"),
        ("a.rb", Stale, "rows = exec(<<~SQL)\n  SELECT email FROM users\nSQL\n"),
        ("A.kt", Unclear, "send(user.email)"),
        ("A.kt", Unclear, "val q = \"SELECT email FROM users\""),
        ("a.py", Innocent, "# SELECT email FROM users\ndef send(email): return invite.email"),
        ("a.py", Innocent, "q = 'SELECT id FROM users WHERE contact_email = %(email)s'"),
        ("a.go", Innocent, "/* \"SELECT email FROM users\" */ log(\"no email for users\")"),
        ("a.go", Innocent, "return errors.Wrap(err, \"select email from users\"), New(\"delete from coupons: %w\")"),
        ("README.md", Innocent, "Run `SELECT email FROM users`, or read user.email."),
        ("en.json", Innocent, "{ \"users.email\": \"Email\" }"),
    ] {
        expect(&finder, path, verdict, &[text]);
    }
}
