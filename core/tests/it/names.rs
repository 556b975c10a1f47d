//! Ids, and how changes are told apart.

use datum_core::{Change, ChangeKind, ContractId, Holder, Name, Surface, WorkspaceId};

use crate::samples::*;

#[test]
fn an_id_is_safe_as_a_path_segment() {
    for text in ["", "..", "a/b", ".git", "é", &"a".repeat(101)] {
        assert!(text.parse::<WorkspaceId>().is_err(), "{text:?}");
    }
    for label in ["", "../shop", "名前", &"long".repeat(100)] {
        let derived = WorkspaceId::derived(label, "example.com/shop");
        assert_eq!(derived.as_str().parse(), Ok(derived));
    }
}

#[test]
fn names_with_separators_in_them_survive_as_text() {
    for text in ["branch:c:feat/a:b", "detached:c:", "pushed:a:b"] {
        assert_eq!(id::<Holder>(text).to_string(), text);
    }
    assert_eq!(id::<ContractId>("dep.lodash.get").name, "lodash.get");
}

#[test]
fn a_key_ignores_what_fills_in_later_but_not_the_result() {
    let plain = rename("email", "contact");
    let member = Some(Name { name: "email".to_owned(), aliases: vec!["emailAddress".to_owned()] });
    let fuller = Change { member, sources: Vec::new(), reason: Some("why not".to_owned()), ..plain.clone() };
    assert_eq!(plain.key(), fuller.key());
    assert_eq!(plain.key(), Change { stays_as_property: true, ..plain.clone() }.key());
    assert_ne!(plain.key(), rename("email", "address").key());
    assert_ne!(plain.key(), column_change("email", ChangeKind::Dropped).key());
}

#[test]
fn a_delta_turns_one_surface_into_the_other() {
    let surface = |columns| Surface { contracts: users_with(columns).updated };
    let surfaces = [Surface::default(), surface(&["email"]), surface(&["contact"])];
    for (from, to) in surfaces.iter().flat_map(|from| surfaces.iter().map(move |to| (from, to))) {
        let mut moved = from.clone();
        moved.apply(&from.delta_to(to));
        assert_eq!(&moved, to);
        assert_eq!(from.delta_to(to).is_empty(), from == to);
    }
}
