//! What every command is given: the station, the caller's context and standard output.

use std::fmt::Display;
use std::io::{self, Write};

use datum_hooks::api::{Context, Overview};
use datum_hooks::logins::Supplied;
use datum_hooks::{Control, Home};
use serde::Serialize;
use serde_json::Value;

use crate::error::CliError;

pub struct App {
    pub home: Home,
    /// `--json` was given.
    pub json: bool,
    /// From `--bus-url` or `DATUM_BUS_URL`.
    pub bus_url: Option<String>,
}

impl App {
    pub fn new(json: bool, bus_url: Option<String>) -> Result<Self, CliError> {
        Ok(Self { home: Home::from_env()?, json, bus_url: bus_url.filter(|url| !url.is_empty()) })
    }

    pub fn control(&self) -> Control {
        Control::new(self.home.clone())
    }

    pub fn context(&self) -> Result<Context, CliError> {
        let cwd = std::env::current_dir()
            .map_err(|cause| CliError::new(format!("cannot read the current folder: {cause}")))?;
        let conversation = std::env::var("CLAUDE_CODE_SESSION_ID").ok().filter(|id| !id.is_empty());
        Ok(Context { cwd, bus_url: self.bus_url.clone(), login: Supplied::from_env(), conversation })
    }

    /// This checkout, freshly scanned. Starts the station if need be.
    pub fn overview(&self) -> Result<Overview, CliError> {
        Ok(self.control().overview(&self.context()?)?)
    }

    /// Prints `value` as one line of JSON under `--json`, and otherwise as its text.
    pub fn print(&self, value: &(impl Serialize + Display)) -> Result<(), CliError> {
        self.print_as(value, value)
    }

    /// Prints `json` as one line under `--json`, and otherwise `text` with one final newline.
    pub fn print_as(&self, json: &impl Serialize, text: impl Display) -> Result<(), CliError> {
        let output = if self.json { json_line(json)? } else { terminal_safe(text) };
        Ok(writeln!(io::stdout(), "{output}")?)
    }

    /// Prints the result of a report, a JSON object or text, with whether the bus has it yet.
    pub fn print_report(&self, delivered: bool, mut json: Value, text: impl Display) -> Result<(), CliError> {
        json["delivered"] = delivered.into();
        let waiting = "The bus is away. This holds on this machine now, and is sent when the bus is back.";
        self.print_as(&json, format_args!("{text}\n{}", if delivered { "" } else { waiting }))
    }
}

/// The last line of defence for teammates' text: no control character but the newline gets out.
pub fn terminal_safe(text: impl Display) -> String {
    text.to_string().trim_end().chars().filter(|&c| c == '\n' || !c.is_control()).collect()
}

pub fn json_line(value: &impl Serialize) -> io::Result<String> {
    Ok(escape_controls(&serde_json::to_string(value)?))
}

/// Escapes the control characters that JSON allows in a string but a terminal would obey.
pub fn escape_controls(json: &str) -> String {
    let mut line = String::new();
    for c in json.chars() {
        if c.is_control() { line += &format!("\\u{:04x}", u32::from(c)) } else { line.push(c) }
    }
    line
}
