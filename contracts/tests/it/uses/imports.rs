use datum_contracts::Verdict::{Innocent, Stale, Unclear};

use crate::support::{Files, Project, expect_among, finder, shop};

/// In each language, `owner` returns a user and `pending` an invite. Neither name says so.
#[test]
fn a_type_is_followed_into_other_files() {
    let projects: [(Files, &str, &str); 8] = [
        (
            &[
                ("web/src/api/index.ts", "export * from './people';"),
                (
                    "web/src/api/people.ts",
                    "import type { Page } from '../page';\nexport const owner = (): Page<User> => x;\nexport async function pending(): Promise<Page<Invite>> {}",
                ),
                ("web/src/page.ts", "export interface Page<T> { entries: T[] }"),
            ],
            "web/src/a.ts",
            "import { CALL } from '@/api';\nconst to = async () => (await CALL()).entries[0].email;",
        ),
        (
            &[
                ("app/people/__init__.py", "from .find import *"),
                ("app/people/find.py", "def owner():\n    return User.query.first()\n\ndef pending() -> 'Invite': ..."),
            ],
            "app/a.py",
            "from app import people\nsend(people.CALL().email)",
        ),
        (
            &[
                ("go.mod", "module example.com/shop\n"),
                (
                    "store/store.go",
                    "package store\ntype Store struct{}\ntype User struct { ID int; Email string }\ntype Invite struct { ID int; Email string }",
                ),
                (
                    "store/find.go",
                    "package store\nfunc (s *Store) owner() (*User, error) {}\nfunc (s *Store) pending() (*Invite, error) {}",
                ),
                (
                    "web/server.go",
                    "package web\nimport \"example.com/shop/store\"\ntype Server struct { *store.Store }",
                ),
            ],
            "web/a.go",
            "package web\nfunc (s *Server) f() { it, _ := s.CALL(); send(it.Email) }",
        ),
        (
            &[
                ("src/db/mod.rs", "pub use self::find::Finder;"),
                (
                    "src/db/find.rs",
                    "pub struct Finder;\nimpl Finder {\n    pub fn owner(&self) -> Result<User> {}\n    pub fn pending(&self) -> Result<Invite> {}\n}",
                ),
            ],
            "src/a.rs",
            "use crate::db::Finder;\nfn f(finder: &Finder) { send(finder.CALL().unwrap().email) }",
        ),
        (
            &[(
                "app/services/roster.rb",
                "class Roster\n  def self.owner = User.first\n  def self.pending\n    Invite.first\n  end\nend",
            )],
            "app/a.rb",
            "send(Roster.CALL.email)",
        ),
        (
            &[(
                "app/Support/Roster.php",
                "<?php class Roster { function owner(): ?User {} function pending(): Invite {} }",
            )],
            "app/Http/A.php",
            "<?php\nuse App\\Support\\Roster;\nfunction f(Roster $roster) { return $roster->CALL()->email; }",
        ),
        (
            &[("src/main/java/shop/db/Roster.java", "public class Roster { User owner() {} Invite pending() {} }")],
            "src/main/java/shop/A.java",
            "import shop.db.Roster;\nclass A { Roster roster; String f() { return roster.CALL().getEmail(); } }",
        ),
        (
            &[(
                "Data/Roster.cs",
                "public class Roster { public User owner() => null; public Invite pending() => null; }",
            )],
            "Web/A.cs",
            "class A(Roster roster) { string F() => roster.CALL().Email; }",
        ),
    ];
    for (files, path, text) in projects {
        let (stale, innocent) = (text.replace("CALL", "owner"), text.replace("CALL", "pending"));
        expect_among(files, &shop(), path, Stale, &[&stale]);
        expect_among(files, &shop(), path, Innocent, &[&innocent]);
    }
}

#[test]
fn the_evidence_names_the_file_that_was_followed() {
    let files =
        [("src/rows.ts", "export interface User { id: number; email: string }\nexport declare function me(): User;")];
    let uses = shop().uses("src/a.ts", "import { me } from './rows';\nsend(me().email);", &Project::of(&files));
    assert_eq!((uses[0].verdict, &*uses[0].evidence[1]), (Stale, "the type `User` in src/rows.ts refers to users"));
}

#[test]
fn imports_that_go_round_end() {
    let files = [
        ("a.ts", "export * from './b';\nexport { x } from './b';\nexport interface A extends B {}"),
        (
            "b.ts",
            "export * from './a';\nexport { x } from './a';\nimport { A } from './a';\nexport interface B extends A {}",
        ),
    ];
    expect_among(&files, &shop(), "c.ts", Unclear, &["import { x, y } from './a';\nsend(x.email, y().email);"]);
    expect_among(&files, &shop(), "c.ts", Innocent, &["import { B } from './b';\nconst to = (b: B) => b.email;"]);
}

#[test]
fn a_long_class_is_read_in_parts() {
    let filler = |line: &str| (0..400).map(|n| line.replace('N', &n.to_string())).collect::<String>();
    let sources = [
        (
            "a.ts",
            format!(
                "export class A {{\n  constructor(private who: KIND) {{}}\n{}  to() {{\n    return this.who.email;\n  }}\n}}\n",
                filler("  stepN() {\n    return N;\n  }\n")
            ),
        ),
        (
            "a.py",
            format!(
                "class A:\n    def __init__(self):\n        self.who = KIND()\n{}    def to(self):\n        return self.who.email\n",
                filler("    def stepN(self):\n        return '''\nN'''\n")
            ),
        ),
        (
            "A.java",
            format!(
                "class A {{\n  private KIND who;\n{}  String to() {{\n    return who.getEmail();\n  }}\n}}\n",
                filler("  @Test\n  int stepN() {\n    return N;\n  }\n")
            ),
        ),
        (
            "A.cs",
            format!(
                "namespace X\n{{\n  class A\n  {{\n    KIND Who {{ get; }}\n{}    string To() => Who.Email;\n  }}\n}}\n",
                filler("    int StepN()\n    {\n      return N;\n    }\n")
            ),
        ),
        (
            "a.rb",
            format!(
                "module X\n  class A\n    def who\n      KIND.first\n    end\n{}    def to\n      who.email\n    end\n  end\nend\n",
                filler("    def stepN\n      N\n    end\n")
            ),
        ),
    ];
    for (path, text) in sources {
        expect_among(
            &[],
            &shop(),
            path,
            Stale,
            &[&text.replace("KIND", "User"), &text.replace("KIND", "User").replace('\n', "\r\n")],
        );
        expect_among(&[], &shop(), path, Innocent, &[&text.replace("KIND", "Invite")]);
    }
}

#[test]
fn a_local_module_may_take_a_packages_place() {
    let removed = finder(&[("requirements.txt", "slugify==1\nflask\n")], &[("requirements.txt", "flask\n")]);
    expect_among(&[], &removed, "app.py", Stale, &["import slugify"]);
    expect_among(&[("slugify.py", "")], &removed, "app.py", Innocent, &["import slugify"]);
}

#[test]
fn a_vendors_class_is_not_the_model_of_its_name() {
    let files = [
        ("app/models/user.rb", "class User < ApplicationRecord\nend"),
        ("app/Models/User.php", "<?php class User extends Model {}"),
    ];
    expect_among(&files, &shop(), "app/a.rb", Unclear, &["Acme::User.create(email: a)"]);
    expect_among(&files, &shop(), "app/a.rb", Stale, &["::User.create(email: a)"]);
    let php = |code| format!("<?php\nnamespace App;\n{code}::create(['email' => $a]);");
    expect_among(&files, &shop(), "app/A.php", Unclear, &[&php("\\Acme\\User"), &php("use Acme\\User;\nUser")]);
    expect_among(
        &files,
        &shop(),
        "app/A.php",
        Stale,
        &[&php("\\App\\Models\\User"), &php("use App\\Models\\User;\nUser")],
    );
}
