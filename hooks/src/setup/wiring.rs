//! Datum's entries under the `hooks` key of a settings file.

use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp};
use jsonc_parser::json;
use serde_json::Value;

use super::agents::{Agent, Event};
use super::document::{Document, property, value_of};
use super::plan::BrokenFile;

pub(super) const PROGRAM: &str = "datum";
/// Keys that keep a hook from seeing every call, or from denying one.
const DISARMING_KEYS: [&str; 4] = ["async", "asyncRewake", "if", "once"];

/// One of Datum's hooks, with all that encloses it.
struct Entry {
    event: CstObjectProp,
    group: CstObject,
    hook: CstNode,
}

/// Leaves exactly one hook for each of the agent's events. Gives whether anything changed.
pub(super) fn wire(document: &Document, agent: &Agent) -> Result<bool, BrokenFile> {
    let mut outdated = entries(document);
    let mut changed = false;
    for event in agent.events {
        if let Some(current) = outdated.iter().position(|entry| entry.is_current(agent, event)) {
            outdated.remove(current);
        } else {
            groups_of(document, event)?.append(group(agent, event));
            changed = true;
        }
    }
    changed |= !outdated.is_empty();
    outdated.into_iter().for_each(Entry::remove);
    Ok(changed)
}

/// Removes Datum's hooks, and whatever held nothing else. Gives whether there were any.
pub(super) fn unwire(document: &Document) -> bool {
    let ours = entries(document);
    let changed = !ours.is_empty();
    ours.into_iter().for_each(Entry::remove);
    if let Some(hooks) = document.find(&["hooks"]).filter(|hooks| changed && holds_nothing(hooks)) {
        hooks.remove();
    }
    changed
}

/// The events on which the file lacks a hook that works.
pub(super) fn unwired_events(document: &Document, agent: &Agent) -> Vec<&'static str> {
    let ours = entries(document);
    let unwired = agent.events.iter().filter(|event| !ours.iter().any(|entry| entry.is_current(agent, event)));
    unwired.map(|event| event.name).collect()
}

fn group(agent: &Agent, event: &Event) -> CstInputValue {
    let (dialect, timeout) = (agent.dialect, agent.timeout_seconds);
    let hook = json!({ "type": "command", "command": PROGRAM, "args": ["hook", dialect], "timeout": timeout });
    match event.matcher {
        Some(matcher) => json!({ "matcher": matcher, "hooks": [hook] }),
        None => json!({ "hooks": [hook] }),
    }
}

fn groups_of(document: &Document, event: &Event) -> Result<CstArray, BrokenFile> {
    let hooks = document.find(&["hooks"]).unwrap_or_else(|| document.settings.append("hooks", json!({})));
    let events = hooks.object_value().ok_or_else(|| document.fault(&hooks, "\"hooks\" must be an object"))?;
    let groups = property(&events, event.name).unwrap_or_else(|| events.append(event.name, json!([])));
    groups.array_value().ok_or_else(|| document.fault(&groups, format!("{:?} must be a list", event.name)))
}

fn entries(document: &Document) -> Vec<Entry> {
    let events = document.find(&["hooks"]).and_then(|hooks| hooks.object_value());
    let mut entries = Vec::new();
    for event in events.iter().flat_map(CstObject::properties) {
        for group in elements(&event).iter().filter_map(CstNode::as_object) {
            let hooks = property(&group, "hooks").map(|hooks| elements(&hooks)).unwrap_or_default();
            let ours = hooks.into_iter().filter(|hook| hook.to_serde_value().is_some_and(|hook| is_ours(&hook)));
            entries.extend(ours.map(|hook| Entry { event: event.clone(), group: group.clone(), hook }));
        }
    }
    entries
}

/// A command line that does more than run the hook, or that names a path, is the user's own.
fn is_ours(hook: &Value) -> bool {
    let command = hook["command"].as_str().unwrap_or_default().split_whitespace();
    let args = hook["args"].as_array().into_iter().flatten().filter_map(Value::as_str);
    matches!(command.chain(args).collect::<Vec<_>>()[..], [PROGRAM, "hook"] | [PROGRAM, "hook", _])
}

fn elements(list: &CstObjectProp) -> Vec<CstNode> {
    list.array_value().map(|array| array.elements()).unwrap_or_default()
}

/// Whether its object or list has neither a member nor a comment.
fn holds_nothing(container: &CstObjectProp) -> bool {
    let children = container.value().map(|value| value.children()).unwrap_or_default();
    children.iter().all(|child| child.is_token() || child.is_whitespace() || child.is_newline())
}

impl Entry {
    fn is_current(&self, agent: &Agent, event: &Event) -> bool {
        let hook = self.hook.to_serde_value().unwrap_or_default();
        let matcher = property(&self.group, "matcher").map(|matcher| value_of(&matcher));
        self.event.decoded_name().as_deref() == Some(event.name)
            && matcher == event.matcher.map(Value::from)
            && hook["type"] == "command"
            && hook["args"] == serde_json::json!(["hook", agent.dialect])
            && hook["timeout"] == agent.timeout_seconds
            && DISARMING_KEYS.iter().all(|key| matches!(hook[key], Value::Null | Value::Bool(false)))
    }

    fn remove(self) {
        self.hook.remove();
        if property(&self.group, "hooks").is_some_and(|hooks| holds_nothing(&hooks)) {
            self.group.remove();
        }
        if holds_nothing(&self.event) {
            self.event.remove();
        }
    }
}
