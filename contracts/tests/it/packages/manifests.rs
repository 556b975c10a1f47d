use datum_contracts::read;
use datum_core::ContractKind;

use crate::support::{Files, changes, snapshot};

fn declared(path: &str, text: &str) -> Vec<String> {
    let snapshot = snapshot(&[(path, text)]);
    let contracts = snapshot.surface().contracts.values();
    contracts.map(|it| format!("{} {}", it.name.name, it.members[0].value.as_deref().unwrap())).collect()
}

fn told(base: Files, edits: Files) -> Vec<String> {
    changes(base, edits).iter().map(ToString::to_string).collect()
}

#[test]
fn cargo_has_many_tables() {
    let text = r#"
        [workspace.dependencies]
        serde = { version = "1", features = ["derive"] }
        [dependencies]
        serde.workspace = true
        yaml = { package = "serde_yaml", version = "0.9" }
        ours = { git = "https://me:secret@example.com/ours.git" }
        [target.'cfg(unix)'.dev-dependencies.nix]
        version = "0.29"
    "#;
    let expected = ["nix 0.29", "ours https://example.com/ours.git", "serde 1", "yaml serde_yaml 0.9"];
    assert_eq!(declared("Cargo.toml", text), expected);
}

#[test]
fn inheriting_the_same_version_is_no_change() {
    let root = ("Cargo.toml", "[workspace.dependencies]\nserde = '1'");
    let inherits = [("api/Cargo.toml", "[dependencies]\nserde.workspace = true")];
    assert!(told(&[root, ("api/Cargo.toml", "[dependencies]\nserde = '1'")], &inherits).is_empty());
    let bump = [("Cargo.toml", "[workspace.dependencies]\nserde = '2'")];
    assert_eq!(told(&[root, inherits[0]], &bump), ["dep.serde went from 1 to 2"]);
}

#[test]
fn python_names_are_normalised() {
    let project = r#"
        [project]
        dependencies = ["Pydantic[email] >= 2.9 ; python_version > '3.9'", "ruamel.yaml"]
        optional-dependencies.pdf = ["Py_PDF (>=4)"]
        [dependency-groups]
        dev = ["ruff", { include-group = "test" }]
        [tool.poetry.group.test.dependencies]
        python = "^3.11"
        PyTest = { version = "^8" }
    "#;
    assert_eq!(
        declared("pyproject.toml", project),
        ["py-pdf >=4", "pydantic >=2.9", "pytest ^8", "ruamel-yaml *", "ruff *"]
    );
    let pins = "# Pins\r\n-r base.txt\r\nDjango==5.1 \\\r\n    --hash=sha256:ab\r\n    # via -r base.in\r\n\
        sqlparse==0.5\r\n    # via django\r\nours @ git+https://me:secret@example.com/ours.git@v1\r\n\
        -e git+https://example.com/x.git#egg=Extra\r\n./vendor/wheel.whl\r\n";
    assert_eq!(
        declared("requirements-dev.txt", pins),
        ["django ==5.1", "extra *", "ours git+https://example.com/ours.git@v1"]
    );
    assert!(declared("requirements/login.txt", "Login\nUsers must be able to log in.\n").is_empty());
    assert!(declared("words.txt", "django\n").is_empty());
}

#[test]
fn gems_and_composer_packages_are_read() {
    let gems = "source 'https://rubygems.org'\ngem 'rails', '~> 7.1', '>= 7.1.2'\n# gem 'old'\n\
        group :test do\n  gem(\"rspec\",\n    require: false)\nend\n";
    assert_eq!(declared("Gemfile", gems), ["rails ~> 7.1, >= 7.1.2", "rspec *"]);
    let composer = r#"{ "require": { "php": "^8", "ext-gd": "*", "Monolog/Monolog": "^3" } }"#;
    assert_eq!(declared("composer.json", composer), ["monolog/monolog ^3"]);
}

#[test]
fn an_indirect_module_is_neither_added_nor_removed() {
    let base = [(
        "go.mod",
        "module shop\nrequire a.io/x v1.0.0\nrequire (\n\tb.io/y v1.0.0\n\tc.io/z v1.0.0 // indirect\n)\n",
    )];
    let head = "module shop\nrequire (\n\ta.io/x v1.1.0 // indirect\n\td.io/w v1.0.0 // indirect\n)\nexclude (\n\te.io/v v1.0.0\n)\n";
    assert_eq!(told(&base, &[("go.mod", head)]), ["dep.b.io/y was removed"]);
}

#[test]
fn manifests_share_a_folder() {
    let base = [
        ("api/requirements/base.txt", "redis==5\nflask==3\n"),
        ("api/requirements/dev.txt", "pytest\nflask\n"),
        ("api/package.json", r#"{ "dependencies": { "redis": "4" } }"#),
    ];
    assert!(told(&base, &[(base[0].0, "flask==3\n"), (base[1].0, "pytest\nredis==5\n")]).is_empty());
    assert!(told(&base, &[(base[0].0, "")]).is_empty());
    assert!(told(&base, &[(base[0].0, "-e .\n")]).is_empty());
    assert_eq!(told(&base, &[(base[0].0, "flask==3\n")]), ["dep.redis was removed in api"]);
    assert_eq!(told(&base, &[(base[0].0, "flask==3\n"), (base[2].0, "{}")]), ["dep.redis was removed in api"]);
    assert!(told(&[("Gemfile", "gem 'oj'")], &[("Gemfile", "gemspec")]).is_empty());
}

#[test]
fn a_half_typed_manifest_is_refused() {
    for (path, text) in [
        ("Cargo.toml", "[dependencies]\né = "),
        ("pyproject.toml", ""),
        ("go.mod", "require (\n"),
        ("Gemfile", "gem 'a"),
    ] {
        assert!(read(&[ContractKind::Dep], path, text).is_err(), "{path}");
    }
}
