//! The parts of a source file that run when it migrates up.

use std::ops::Range;

use crate::names::words;
use crate::syntax::{Form, Node, Role};
use crate::text::listed;

const DOWN_WORDS: &str = "down downgrade rollback revert undo reverse backward backwards teardown";
/// What a runner calls the function that empties a database.
const RESETS: &str = "reset resetDatabase resetDb reset_database reset_db dropAll drop_all dropAllTables wipe";
/// These take the way up and then the way down.
const REGISTRARS: &str = "Register MustRegister RegisterTx MustRegisterTx AddMigration AddMigrationContext \
    AddMigrationNoTx AddMigrationNoTxContext AddNamedMigration AddNamedMigrationContext NewGoMigration step";
/// How far a chain of helpers that only the way down calls is followed.
const HELPER_DEPTH: usize = 3;
const MOST_MENTIONS: usize = 256;

/// In the order of the text, each node before those inside it.
pub(super) fn nodes(root: Node) -> Vec<Node> {
    let mut nodes = outside(root.descendants(), is_down);
    for _ in 0..HELPER_DEPTH {
        let is_running = |name: &Node| {
            let from = nodes.partition_point(|node| node.range().start < name.range().start);
            nodes[from..].iter().take_while(|node| node.range().start == name.range().start).any(|node| node == name)
        };
        let serves_only_down = |node: Node| {
            let is_declaration = matches!(node.form(), Form::Function | Form::Let);
            let Some(name) = node.child(Role::Name).filter(|_| is_declaration) else { return false };
            let mentions = name.namesakes(name.text()).take(MOST_MENTIONS);
            let mut mentions = mentions.filter(|mention| *mention != name).peekable();
            mentions.peek().is_some() && !mentions.any(|mention| is_running(&mention))
        };
        let kept = outside(nodes.iter().copied(), serves_only_down);
        if kept.len() == nodes.len() {
            break;
        }
        nodes = kept;
    }
    nodes
}

/// Without the nodes that are left out, and all that is inside them.
fn outside<'t>(nodes: impl Iterator<Item = Node<'t>>, is_left_out: impl Fn(Node) -> bool) -> Vec<Node<'t>> {
    let mut left_out: Range<usize> = 0..0;
    let is_kept = |node: &Node| {
        if !left_out.contains(&node.range().start) && is_left_out(*node) {
            left_out = node.range();
        }
        !left_out.contains(&node.range().start)
    };
    nodes.filter(is_kept).collect()
}

fn is_down(node: Node) -> bool {
    let Some(parent) = node.parent() else { return false };
    match node.form() {
        Form::Function | Form::Let | Form::Assign | Form::Pair | Form::Field if node.name().is_some_and(names_down) => {
            true
        }
        // `{ sql: "...", kind: Kind::Down }`.
        Form::Map => ["kind", "direction"].iter().filter_map(|key| node.option(key)).any(|way| names_down(way.word())),
        _ if matches!(node.role(), Role::Arguments | Role::Block) => {
            parent.called().is_some_and(|name| listed(DOWN_WORDS, name))
        }
        // `case Down:`.
        _ if node.kind().ends_with("_case") || node.kind() == "match_arm" => {
            node.first().is_some_and(|way| listed(DOWN_WORDS, way.word()))
        }
        _ => parent.is(Form::Arguments) && is_registered_last(node, parent),
    }
}

fn is_registered_last(argument: Node, arguments: Node) -> bool {
    let call = arguments.parent().filter(|call| call.called().is_some_and(|name| listed(REGISTRARS, name)));
    let Some(all) = call.map(|call| call.arguments().take(4).collect::<Vec<_>>()) else { return false };
    // A name or a number before one function makes that function the way up.
    let is_label = |up: &Node| up.text().parse::<u64>().is_ok() || up.string().is_some_and(|text| !text.contains(' '));
    matches!(all[..], [.., up, down] if down == argument && !is_label(&up) && (up.form() == down.form() || !up.is(Form::Text)))
}

fn names_down(name: &str) -> bool {
    let words = words(name);
    let is_down = |word: &String| listed(DOWN_WORDS, word.trim_end_matches(|digit: char| digit.is_ascii_digit()));
    let is_up = words.first().is_some_and(|first| listed("up upgrade", first.trim_end_matches(char::is_numeric)));
    !is_up && words.first().into_iter().chain(words.last()).any(is_down) || listed(RESETS, name)
}
