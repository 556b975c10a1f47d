use serde_json::Value;

use super::Run;

/// What the hooks of one tool call or event said, taken together.
#[derive(Debug, Default)]
pub struct Reply {
    /// The write was denied, or the stop blocked.
    pub denied: bool,
    /// A hook answered `allow`, which skips the user's permission prompt.
    pub granted: bool,
    /// A hook exited with an error.
    pub crashed: bool,
    /// What the model reads.
    pub said: Vec<String>,
    /// What only the user reads.
    pub warnings: Vec<String>,
}

impl Reply {
    pub fn text(&self) -> String {
        self.said.join("\n")
    }

    /// Whether the model reads all of `words`.
    pub fn mentions(&self, words: &[&str]) -> bool {
        let text = self.text();
        words.iter().all(|word| text.contains(word))
    }

    /// Whether the agent went on without hearing a thing.
    pub fn is_silent(&self) -> bool {
        !self.denied && !self.granted && !self.crashed && self.said.is_empty() && self.warnings.is_empty()
    }

    /// Reads one hook's answer as Claude Code does.
    pub fn absorb(&mut self, hook: Run) {
        if hook.code == Some(2) {
            self.denied = true;
            return self.said.push(hook.stderr);
        }
        self.crashed |= hook.code != Some(0);
        if hook.stdout.trim().is_empty() {
            return;
        }
        let Ok(output) = serde_json::from_str::<Value>(&hook.stdout) else { return self.said.push(hook.stdout) };
        let specific = &output["hookSpecificOutput"];
        self.denied |= specific["permissionDecision"] == "deny" || output["decision"] == "block";
        self.granted |= specific["permissionDecision"] == "allow";
        let texts = [&specific["permissionDecisionReason"], &specific["additionalContext"], &output["reason"]];
        self.said.extend(texts.into_iter().filter_map(Value::as_str).map(str::to_owned));
        self.warnings.extend(output["systemMessage"].as_str().map(str::to_owned));
    }
}
