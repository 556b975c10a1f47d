//! Fits contracts and changes to the limits of the log, where one that is refused takes all others with it.

use datum_core::limits::{LIST, NAME_BYTES, TEXT_BYTES};
use datum_core::{Change, ChangeKind, Contract, Name};

/// `None` if its own name is absurd.
pub(crate) fn fit_contract(mut contract: Contract) -> Option<Contract> {
    contract.members.retain_mut(|member| {
        member.value.iter_mut().for_each(cut);
        member.target.take_if(|target| !is_name(&target.name));
        fit_name(&mut member.name)
    });
    contract.value.iter_mut().for_each(cut);
    cut(&mut contract.source);
    fit_name(&mut contract.name).then_some(contract)
}

/// `None` if the name of its subject is absurd.
pub(crate) fn fit_change(mut change: Change) -> Option<Change> {
    match &mut change.kind {
        ChangeKind::Added { value } => value.iter_mut().for_each(cut),
        ChangeKind::Retyped { from, to } | ChangeKind::Bumped { from, to } => [from, to].into_iter().for_each(cut),
        ChangeKind::Renamed { to } => {
            // The old name is gone all the same.
            if !fit_name(to) {
                change.kind = ChangeKind::Dropped;
            }
        }
        ChangeKind::Dropped | ChangeKind::Deprecated => {}
    }
    change.reason.iter_mut().for_each(cut);
    change.sources.truncate(LIST);
    change.sources.iter_mut().for_each(cut);
    let is_named = fit_name(&mut change.owner) && change.member.as_mut().is_none_or(fit_name);
    (is_named && change.scope.as_deref().is_none_or(is_name)).then_some(change)
}

/// Leaves out absurd aliases, and says whether the name itself will do.
fn fit_name(name: &mut Name) -> bool {
    name.aliases.retain(|alias| is_name(alias));
    is_name(&name.name)
}

fn is_name(name: &str) -> bool {
    name.len() <= NAME_BYTES && !name.trim().is_empty() && !name.contains('\0')
}

fn cut(text: &mut String) {
    text.retain(|character| character != '\0');
    text.truncate(text.floor_char_boundary(TEXT_BYTES.min(NAME_BYTES)));
}
