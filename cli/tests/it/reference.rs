//! Keeps the reference in docs/commands.md equal to what `--help` prints.

use std::path::Path;
use std::{env, fs};

use anyhow::Context;

use crate::support::*;

const MARKER: &str = "<!-- Generated from here on, by `UPDATE_DOCS=1 cargo test -p datum reference`. -->\n";

fn reference() -> String {
    let mut grammar = datum_cli::grammar().disable_help_subcommand(true);
    grammar.build();
    sections(&grammar, "datum")
}

/// One for each command under `parent`, whose own name is `path`.
fn sections(parent: &clap::Command, path: &str) -> String {
    let sections = parent.get_subcommands().filter(|command| !command.is_hide_set()).map(|command| {
        // The page lists these once, above.
        let own = command.clone().mut_args(|arg| {
            let is_common = ["json", "bus_url", "help"].contains(&arg.get_id().as_str());
            if is_common { arg.hide(true) } else { arg }
        });
        let help = own
            .term_width(100)
            .help_template("{usage-heading} {usage}\n\n{all-args}{after-help}")
            .render_help()
            .to_string();
        let help: Vec<_> = help.trim_end().lines().map(str::trim_end).collect();
        let help = help.join("\n").replace("\n\n\n\n", "\n\n");
        let (path, about) = (format!("{path} {}", command.get_name()), command.get_about().unwrap());
        format!("\n### {path}\n\n{about}.\n\n```text\n{help}\n```\n{}", sections(command, &path))
    });
    sections.collect()
}

#[test]
fn the_command_reference_is_current() -> Result {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/commands.md");
    let page = fs::read_to_string(&path)?;
    let (prose, written) = page.split_once(MARKER).context("docs/commands.md has lost its marker")?;
    let expected = reference();
    if env::var_os("UPDATE_DOCS").is_some() {
        return Ok(fs::write(path, format!("{prose}{MARKER}{expected}"))?);
    }
    assert!(written == expected, "docs/commands.md is stale: run `UPDATE_DOCS=1 cargo test -p datum reference`");
    Ok(())
}

#[test]
fn the_grammar_is_consistent() {
    datum_cli::grammar().debug_assert();
}
