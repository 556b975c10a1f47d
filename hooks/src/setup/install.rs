//! What `datum init` adds to a checkout, and `datum uninstall` takes away.

use std::path::Path;

use datum_checkout::{DEFAULT_BUS_URL, Location, PROJECT_FILE, Settings, parse_bus_url};

use super::agents::{AGENTS, Agent, main_checkout};
use super::document::{Document, value_of};
use super::finding::{Finding, quoted};
use super::plan::{BrokenFile, Plan, read_exactly};
use super::wiring::{unwire, unwired_events, wire};
use crate::api::Failure;

/// The checkout that holds `cwd`.
pub fn locate(cwd: &Path) -> Result<Location, Failure> {
    Location::find(cwd).ok_or_else(|| {
        Failure::new(format!("{} is not in a git repository", cwd.display()))
            .with_hint("change to your repository, or make one with `git init`")
    })
}

/// Plans whatever the checkout still lacks. `bus_url` replaces the one in `datum.json`.
pub fn install(location: &Location, bus_url: Option<&str>) -> Result<Plan, Failure> {
    Settings::load(&location.root).map_err(|error| Failure::new(error).with_hint(BrokenFile::HINT))?;
    let mut plan = Plan::default();
    for agent in AGENTS {
        for path in agent.settings_files(location) {
            let document = Document::open(&path)?;
            if wire(&document, agent)? {
                plan.change(&path, document.original.as_deref(), Some(document.text()));
            }
        }
    }
    write_project_file(&mut plan, &location.root.join(PROJECT_FILE), bus_url.map(committable).transpose()?)?;
    edit_exclusions(&mut plan, location, |mut text, lines| {
        if !text.contains(lines) {
            text += if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
            text += lines;
        }
        text
    })?;
    Ok(plan)
}

/// Plans the removal of what [`install`] adds. A `datum.json` that someone has edited stays.
pub fn uninstall(location: &Location) -> Result<Plan, Failure> {
    let mut plan = Plan::default();
    for path in AGENTS.iter().flat_map(|agent| agent.settings_files(location)) {
        let document = Document::open(&path)?;
        if unwire(&document) {
            let is_needed = !document.is_empty() || path.is_symlink();
            plan.change(&path, document.original.as_deref(), is_needed.then(|| document.text()));
        }
    }
    if let Some(project) = Document::open(&location.root.join(PROJECT_FILE)).ok().filter(is_as_written) {
        plan.change(&project.path, project.original.as_deref(), None);
    }
    edit_exclusions(&mut plan, location, |text, lines| text.replace(lines, ""))?;
    Ok(plan)
}

/// Whether each settings file holds the hooks. One that cannot be read is left to the agent's own checks.
pub fn check_wiring(location: &Location) -> Vec<Finding> {
    const CHECK: &str = "wiring";
    let mut findings = Vec::new();
    for agent in AGENTS {
        let effects = ["so teammates' agents are not fenced", "so agents started in a subdirectory are not fenced"];
        for (path, effect) in agent.settings_files(location).iter().zip(effects) {
            let Ok(document) = Document::open(path) else { continue };
            let unwired = unwired_events(&document, agent);
            findings.push(if unwired.is_empty() {
                Finding::ok(CHECK, format!("{} has Datum's hooks", path.display()))
            } else {
                let message = format!("{} has no working hook for {}, {effect}", path.display(), unwired.join(", "));
                Finding::problem(CHECK, message, "datum init")
            });
        }
    }
    if main_checkout(location).is_none() {
        let message = "in a worktree of a bare repository, only agents started at its root load the hooks";
        findings.push(Finding::note(CHECK, message).with_fix(format!("cd {}", quoted(&location.root))));
    }
    findings
}

fn committable(bus_url: &str) -> Result<&str, Failure> {
    let url = parse_bus_url(bus_url).map_err(Failure::new)?;
    if url.username().is_empty() && url.password().is_none() {
        return Ok(bus_url.trim());
    }
    Err(Failure::new(format!("the bus URL holds a login, and {PROJECT_FILE} is meant to be committed"))
        .with_hint("give the URL without the part before the @"))
}

fn write_project_file(plan: &mut Plan, path: &Path, bus_url: Option<&str>) -> Result<(), BrokenFile> {
    if !path.exists() {
        plan.change(path, read_exactly(path)?.as_deref(), Some(project_text(bus_url.unwrap_or(DEFAULT_BUS_URL))));
    } else if let Some(bus_url) = bus_url {
        let project = Document::open(path)?;
        match project.find(&["bus_url"]) {
            Some(setting) => setting.set_value(bus_url.into()),
            None => drop(project.settings.append("bus_url", bus_url.into())),
        }
        plan.change(path, project.original.as_deref(), Some(project.text()));
    }
    Ok(())
}

fn project_text(bus_url: &str) -> String {
    format!("{:#}\n", serde_json::json!({ "bus_url": bus_url, "workspace": "auto" }))
}

fn is_as_written(project: &Document) -> bool {
    let bus_url = project.find(&["bus_url"]).map(|setting| value_of(&setting)).unwrap_or_default();
    // Git may have checked it out with CRLF.
    bus_url.as_str().is_some_and(|url| project_text(url).lines().eq(project.text().lines()))
}

/// The clone's own ignore list keeps local settings out of commits with no change to a tracked file.
fn edit_exclusions(
    plan: &mut Plan,
    location: &Location,
    edit: impl Fn(String, &str) -> String,
) -> Result<(), BrokenFile> {
    let lines = |agent: &Agent| format!("# Added by datum init\n/{}\n", agent.local_settings);
    let path = location.common_dir.join("info/exclude");
    let before = read_exactly(&path)?;
    let after = AGENTS.iter().fold(before.clone().unwrap_or_default(), |text, agent| edit(text, &lines(agent)));
    if before.is_some() || !after.is_empty() {
        plan.change(&path, before.as_deref(), Some(after));
    }
    Ok(())
}
