use datum_checkout::Location;

use crate::repo::*;

#[test]
fn a_workspace_is_named_by_its_file_then_its_origin_then_its_root_commit() {
    let (one, other) = (Repo::started(), Repo::empty());
    other.commit("README.md", "other");
    assert_ne!(one.open().workspace, other.open().workspace);
    assert_eq!(Repo::clone_of(&one).open().workspace, one.open().workspace);

    one.git(&["remote", "add", "origin", "git@git.example.com:acme/shop.git"]);
    other.git(&["remote", "add", "origin", "https://me:secret@git.example.com/acme/shop"]);
    assert_eq!(one.open().workspace, other.open().workspace);

    one.write("datum.json", r#"{"workspace": "upstream-shop"}"#);
    assert_eq!(one.open().workspace.as_str(), "upstream-shop");
}

#[test]
fn the_author_comes_from_git() {
    let repo = Repo::empty();
    repo.git(&["config", "user.name", "Zoë"]);
    repo.git(&["config", "user.email", "zoe@example.com"]);
    let checkout = repo.open();
    assert_eq!((checkout.author.name.as_str(), checkout.author.email.as_str()), ("Zoë", "zoe@example.com"));
    assert_eq!((checkout.refs.branch.as_deref(), &checkout.refs.head), (Some("main"), &None));
}

#[test]
fn a_path_belongs_to_its_innermost_worktree_even_before_it_exists() {
    let repo = Repo::started();
    repo.git(&["worktree", "add", "--detach", "inner"]);
    let location = Location::find(&repo.root.join("inner/new/../src/a.ts")).unwrap();
    assert_eq!((&location.root, &location.common_dir), (&repo.root.join("inner"), &repo.root.join(".git")));
    assert_eq!(repo.open().detached_worktrees().unwrap(), [location.root]);
}
