//! The shapes that these commands' results take: lists, pages and secrets.

use std::fmt::Display;
use std::io::{self, Write};

use datum_core::api::{Page, PageQuery};
use serde::Serialize;
use serde_json::json;

use crate::app::{App, terminal_safe};
use crate::error::CliError;
use crate::render::Table;

/// Something that is printed as one row of a table.
pub trait Listed: Serialize + Sized {
    /// Holds the list under `--json`.
    const KEY: &str;
    const HEADER: &[&str];

    fn add_row(&self, table: &mut Table);
}

/// An item of a history.
pub trait Paged: Listed {
    fn seq(&self) -> u64;
}

pub fn print_list<T: Listed>(app: &App, items: &[T], if_empty: impl Display) -> Result<(), CliError> {
    app.print_as(&json!({ T::KEY: items }), tabulate(items, if_empty))
}

/// Prints the answer to `query` oldest first, and says how to get the next page.
pub fn print_page<T: Paged>(
    app: &App,
    Page { mut items, more }: Page<T>,
    query: PageQuery,
    if_empty: impl Display,
) -> Result<(), CliError> {
    let onward = match items.last().filter(|_| more).map(T::seq) {
        Some(seq) if query.newest_first => format!("For earlier ones, use --before {seq}."),
        Some(seq) => format!("For later ones, use --after {seq}."),
        None => String::new(),
    };
    items.sort_by_key(T::seq);
    app.print_as(&json!({ T::KEY: items, "more": more }), tabulate(&items, if_empty) + &onward)
}

fn tabulate<T: Listed>(items: &[T], if_empty: impl Display) -> String {
    match items {
        [] => if_empty.to_string(),
        _ => Table::of(items, T::add_row).with_header(T::HEADER).to_string(),
    }
}

/// Leaves standard output to the secret, so that a script can capture it. `note` is for whoever is watching.
pub fn print_secret(app: &App, json: &impl Serialize, secret: &str, note: &str) -> Result<(), CliError> {
    app.print_as(json, secret)?;
    if !app.json {
        // The secret is out, so the command has succeeded whatever becomes of this.
        let _ = writeln!(io::stderr(), "{}", terminal_safe(note));
    }
    Ok(())
}

pub fn or_else(value: Option<impl Display>, otherwise: &str) -> String {
    value.map_or_else(|| otherwise.to_owned(), |value| value.to_string())
}
