use datum_contracts::Finder;
use datum_contracts::Verdict::{Innocent, Stale, Touches, Unclear};

use crate::support::{expect, finder};

fn edit(path: &str, before: &str, after: &str) -> Finder {
    finder(&[(path, before)], &[(path, after)])
}

#[test]
fn a_change_keeps_to_its_ecosystem() {
    let base = [("package.json", r#"{ "dependencies": { "redis": "4" } }"#), ("Gemfile", "gem 'redis'")];
    let finder = finder(&base, &[("package.json", "{}")]);
    expect(&finder, "a.rb", Innocent, &["require 'redis'"]);
    expect(&finder, "a.py", Innocent, &["import redis"]);
    expect(
        &finder,
        "a.js",
        Innocent,
        &["// import r from 'redis';", "const s = \"from 'redis'\";", "cache.require('redis');"],
    );
    expect(&finder, "a.js", Stale, &["import {\n  a,\n} from 'redis';", "import 'redis';"]);
    expect(&finder, "a.svelte", Stale, &["<script>\n\timport r from 'redis';\n</script>"]);
}

#[test]
fn rust_paths_need_no_use() {
    let finder = edit(
        "Cargo.toml",
        "[dependencies]\nserde-json = '1'\ntime = '1'\naxum = '0.7'",
        "[dependencies]\naxum = '0.8'",
    );
    let stale =
        ["use serde_json::Value;", "fn f() { serde_json::json!({}); }", "use time;", "fn f() { g!(::time::now()); }"];
    expect(&finder, "src/a.rs", Stale, &stale);
    expect(&finder, "src/a.rs", Touches, &["use axum::{Router, routing::get};"]);
    expect(&finder, "src/a.rs", Unclear, &["use crate::util::*;\nfn f() { time::now(); }"]);
    let innocent = [
        "use std::{fs, time::Duration};",
        "use tokio::time;\nfn f() { time::sleep(d); }",
        "mod time;\nuse time::Clock;",
        "fn f(time: u8) { std::time::now(); Time::new(); }",
        "// time::now\nconst A: &str = \"time::now\";",
    ];
    expect(&finder, "src/a.rs", Innocent, &innocent);
}

#[test]
fn a_workspace_bumps_its_members_but_provides_nothing() {
    let base = [
        ("Cargo.toml", "[workspace.dependencies]\nlog = '1'"),
        ("api/Cargo.toml", "[dependencies]\nlog.workspace = true"),
    ];
    let uses = ["use log::info;"];
    expect(&finder(&base, &[("Cargo.toml", "[workspace.dependencies]\nlog = '2'")]), "api/a.rs", Touches, &uses);
    expect(&finder(&base, &[("api/Cargo.toml", "[dependencies]")]), "api/a.rs", Stale, &uses);
}

#[test]
fn python_modules_have_other_names() {
    let before = "PyYAML\nPillow\ngoogle-cloud-storage\ndjango-taggit\ndataclasses\npsycopg2\nrequests\n";
    let finder = edit("requirements.txt", before, "psycopg2-binary\n");
    let stale = [
        "import os, yaml",
        "from PIL import Image",
        "from google.cloud import storage",
        "def f():\n    import requests.auth as a",
    ];
    expect(&finder, "app/a.py", Stale, &stale);
    expect(&finder, "app/a.py", Unclear, &["from taggit.models import Tag"]);
    let innocent = [
        "from .requests import Form",
        "from app import yaml, requests",
        "import app.requests",
        "from google.cloud import pubsub",
        "import dataclasses",
        "# import yaml",
    ];
    expect(&finder, "app/a.py", Innocent, &innocent);
    expect(&finder, "app/a.py", Touches, &["import psycopg2"]);
    expect(&finder, "requests/views.py", Innocent, &["from requests.models import Ticket"]);
}

#[test]
fn go_takes_the_longest_module() {
    let finder =
        edit("go.mod", "require a.io/kit v1.0.0\nrequire a.io/kit/log v1.0.0\n", "require a.io/kit/log v1.0.0\n");
    expect(&finder, "a.go", Stale, &["package a\nimport (\n\t\"fmt\"\n\tk \"a.io/kit/http\"\n)\n"]);
    let innocent =
        ["import \"a.io/kit/log\"", "import \"a.io/kit/v2/http\"", "import \"a.io/kit-extra\"", "var a = \"a.io/kit\""];
    expect(&finder, "a.go", Innocent, &innocent);
}

#[test]
fn a_gem_is_required_or_named() {
    let finder = edit(
        "Gemfile",
        "gem 'rest-client'\ngem 'rack-attack'\ngem 'faraday'\ngem 'csv'\ngem 'paper_trail'",
        "gem 'rails'",
    );
    let stale = [
        "require 'rest-client'",
        "RestClient.get(url)",
        "Rack::Attack.throttle('a')",
        "::Faraday.new",
        "PaperTrail::Version.all",
    ];
    expect(&finder, "a.rb", Stale, &stale);
    let innocent = [
        "require 'csv'",
        "Ours::Faraday.new",
        "faraday.get",
        "class Faraday\nend\nFaraday.new",
        "puts 'Faraday.new'",
        "require_relative 'faraday'",
    ];
    expect(&finder, "a.rb", Innocent, &innocent);
}

#[test]
fn php_namespaces_follow_vendor_and_package() {
    let before = r#"{ "require": { "spatie/laravel-permission": "6", "nesbot/carbon": "3", "symfony/yaml": "7", "acme/charts": "1" } }"#;
    let finder = edit("composer.json", before, "{}");
    let stale = [
        "<?php\nuse Spatie\\Permission\\Models\\Role;",
        "<?php\nuse Symfony\\Component\\{Yaml\\Yaml, Mime\\Email};",
        "<?php\nnamespace App;\n$a = \\Carbon\\Carbon::now();",
    ];
    expect(&finder, "a.php", Stale, &stale);
    expect(&finder, "a.php", Unclear, &["<?php\nuse Charts\\Pie;"]);
    let innocent = [
        "<?php\nuse Spatie\\Backup\\Task;",
        "<?php\nuse Illuminate\\Support\\Carbon;\nCarbon::now();",
        "<?php\n// \\Carbon\\Carbon",
    ];
    expect(&finder, "a.php", Innocent, &innocent);
}
