//! The check before an agent says that it is done: what it wrote may have gone stale since.

use datum_checkout::read_text;

use super::conversation::Conversation;
use super::draft::Draft;
use super::visit::Visit;
use crate::api::{Failure, Outcome};
use crate::dialect::Answer;

/// An agent that cannot fix a use must still be able to hand back to its user.
const MAX_BLOCKS: u8 = 3;

#[derive(Default)]
pub(super) struct Guard {
    /// One for each checkout with stale work.
    reasons: Vec<String>,
}

impl Guard {
    /// Looks at what the branch adds to the files that the conversation wrote in this checkout.
    pub fn inspect(&mut self, visit: &mut Visit) -> Result<(), Failure> {
        if !visit.site.checkout.settings.guard || visit.is_paused() {
            return Ok(());
        }
        let sight = visit.site.sight(&visit.view);
        let (root, checkout) = (visit.site.root(), &visit.site.checkout);
        let written = visit.conversation.memory.places.get(root).into_iter().flat_map(|place| &place.written);
        let texts = written.filter_map(|path| Some((path.as_str(), read_text(&root.join(path)).ok()??)));
        let (paths, texts): (Vec<_>, Vec<_>) = texts.filter(|(_, text)| sight.finder.mentions(text)).unzip();
        let bases = match &checkout.change_set.base {
            Some(base) => checkout.texts_at(base, &paths).map_err(Failure::new)?,
            None => vec![String::new(); paths.len()],
        };
        let mut findings = Vec::new();
        for ((path, text), base) in paths.into_iter().zip(texts).zip(bases) {
            let draft = Draft::between(path.as_ref(), base, text);
            findings.extend(visit.stale_uses(&sight, path, &draft, None));
        }
        findings.retain(|finding| finding.outcome == Outcome::Deny);
        self.reasons.extend(visit.deny(&sight, findings, true));
        Ok(())
    }

    pub fn conclude(self, conversation: &mut Conversation, is_repeat: bool, answer: &mut Answer) {
        let before = conversation.memory.blocks;
        let blocks = match before {
            _ if self.reasons.is_empty() => 0,
            // Having let the agent go, it starts afresh in the next turn.
            _ if before > MAX_BLOCKS && !is_repeat => 1,
            _ => before.saturating_add(1),
        };
        if blocks != before {
            conversation.memory.edit().blocks = blocks;
        }
        let reasons = self.reasons.join("\n");
        if (1..=MAX_BLOCKS).contains(&blocks) {
            answer.objection =
                Some(format!("Datum: work from this session has gone stale. Fix it before you finish.\n{reasons}"));
        } else if blocks == MAX_BLOCKS + 1 {
            answer.warnings.push(format!("Datum let the agent finish with stale work.\n{reasons}"));
        }
    }
}
