//! Finds the contract that a person means by `users`, `User` or `db.users.email`.

use std::collections::BTreeSet;

use datum_core::{ContractId, Surface};
use datum_hooks::api::Overview;

use crate::error::CliError;
use crate::render::few;

/// How alike two names must be for one to be offered in place of the other.
const LIKENESS: f64 = 0.8;

/// The contract named by `typed`, among all that the workspace or this checkout has had.
pub fn resolve(overview: &Overview, typed: &str) -> Result<ContractId, CliError> {
    let surfaces = [&*overview.surface, &*overview.state.surface];
    let known = overview.state.contract_versions.keys().chain(overview.surface.contracts.keys()).collect();
    choose(typed, &known, &surfaces)
}

fn choose(typed: &str, known: &BTreeSet<&ContractId>, surfaces: &[&Surface]) -> Result<ContractId, CliError> {
    if let Some(exact) = typed.parse().ok().filter(|id| known.contains(id)) {
        return Ok(exact);
    }
    let named = |name: &str| -> Vec<&ContractId> {
        let matches = |id: &&ContractId| spellings(id, surfaces).any(|it| it.eq_ignore_ascii_case(name));
        known.iter().copied().filter(matches).collect()
    };
    let mut found = named(typed);
    if let (true, Some((owner, _member))) = (found.is_empty(), typed.rsplit_once('.')) {
        found = named(owner);
    }
    match found.as_slice() {
        [only] => Ok((*only).clone()),
        [] => {
            let hint = match closest(typed, known, surfaces) {
                Some(id) => format!("did you mean {id}? `datum registry` lists them all"),
                None => "`datum registry` lists them all".to_owned(),
            };
            Err(CliError::hinted(format!("no contract is named {typed:?}"), hint))
        }
        several => Err(CliError::hinted(format!("{typed:?} is ambiguous"), format!("name one of {}", few(several)))),
    }
}

fn spellings<'a>(id: &'a ContractId, surfaces: &'a [&Surface]) -> impl Iterator<Item = String> + 'a {
    let declared = surfaces.iter().filter_map(|surface| surface.contracts.get(id));
    [id.to_string(), id.name.clone()].into_iter().chain(declared.flat_map(|contract| contract.name.aliases.clone()))
}

fn closest<'a>(typed: &str, known: &BTreeSet<&'a ContractId>, surfaces: &[&Surface]) -> Option<&'a ContractId> {
    let likeness = |id| spellings(id, surfaces).map(|name| strsim::jaro(typed, &name)).fold(0.0, f64::max);
    let scored = known.iter().map(|&id| (likeness(id), id)).filter(|&(score, _)| score >= LIKENESS);
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, id)| id)
}

#[cfg(test)]
mod tests {
    use datum_core::{Contract, Name};

    use super::*;

    fn meaning(typed: &str) -> String {
        let ids = ["db.users", "db.redis", "dep.redis", "dep.socket.io", "dep.socket"];
        let ids = ids.map(|id| id.parse::<ContractId>().unwrap());
        let users = Contract { name: Name { name: "users".into(), aliases: vec!["Account".into()] }, ..<_>::default() };
        let surface = Surface { contracts: [(ids[0].clone(), users)].into() };
        match choose(typed, &ids.iter().collect(), &[&surface]) {
            Ok(id) => id.to_string(),
            Err(CliError::Failed(failure)) => failure.hint.unwrap(),
            Err(other) => panic!("{other:?}"),
        }
    }

    #[test]
    fn a_table_goes_by_its_id_name_model_or_member() {
        for typed in ["db.users", "users", "USERS", "Account", "users.email", "db.users.email"] {
            assert_eq!(meaning(typed), "db.users", "{typed}");
        }
    }

    #[test]
    fn a_dot_in_a_name_is_not_taken_for_a_member() {
        assert_eq!(meaning("socket.io"), "dep.socket.io");
    }

    #[test]
    fn doubt_is_never_settled_by_a_guess() {
        assert_eq!(meaning("redis"), "name one of db.redis, dep.redis");
        assert_eq!(meaning("usres"), "did you mean db.users? `datum registry` lists them all");
        assert_eq!(meaning("zebra"), "`datum registry` lists them all");
    }
}
