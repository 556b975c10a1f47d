use datum_contracts::{Finder, Verdict};

use super::{NOTHING, after, outline, told};
use crate::support::{changes, edited, expect, finder, shop};

const CLUB: &str = r#"
type Query { viewer: Member, team(id: ID!, slug: String): Team, node: Node, find(where: [Filter!]): [Member!]! }
type Mutation { promote(role: Role): Member }
interface Node { id: ID! }
type Member implements Node { id: ID!, avatar: String }
type Team implements Node { id: ID!, avatar: String, members: [Member!]! }
type Badge { id: ID!, label: String }
input Filter { nick: String, role: Role }
enum Role { GUEST, ADMIN }
"#;

fn reshaped() -> String {
    let edits =
        [("avatar: String }", "avatarUrl: String }"), (", slug: String", ""), ("nick: String, ", ""), ("GUEST, ", "")];
    edits.iter().fold(CLUB.replace("Badge", "Medal"), |text, (from, to)| text.replace(from, to))
}

/// For a checkout that lacks the changes, and for one that has them.
fn finders() -> [Finder; 2] {
    let reshaped = reshaped();
    let (base, edits) = ([("schema.graphql", CLUB)], [("schema.graphql", &*reshaped)]);
    [finder(&base, &edits), Finder::new(edited(&base, &edits).surface().clone(), changes(&base, &edits))]
}

#[test]
fn tells_changes_to_fields_arguments_values_and_types() {
    let expected = [
        "api.Badge is now Medal",
        "api.Filter.nick was removed",
        "api.Member.avatar is now avatarUrl",
        "api.QueryTeamArgs.slug was removed",
        "api.Role.GUEST was removed",
    ];
    assert_eq!(after("schema.graphql", CLUB, CLUB, &reshaped()), expected);
    assert_eq!(after("schema.graphql", CLUB, "(role: Role)", ""), ["api.MutationPromoteArgs.role was removed"]);
    assert_eq!(
        after("schema.graphql", CLUB, "label: String", "label: String!"),
        ["api.Badge.label went from String to String!"]
    );
    let deprecated = CLUB.replace("label: String", r#"label: String @deprecated(reason: "Use the id.")"#);
    let found = changes(&[("schema.graphql", CLUB)], &[("schema.graphql", &deprecated)]);
    assert_eq!(found[0].reason.as_deref(), Some("Use the id."));
}

#[test]
fn a_field_can_move_to_an_extension() {
    let rest = CLUB.replace(", label: String", "");
    let edits = [("schema.graphql", &*rest), ("badge.graphql", "extend type Badge { label: String }")];
    assert_eq!(told(&[("schema.graphql", CLUB)], &edits), NOTHING);
    assert_eq!(told(&edits, &[("badge.graphql", "-")]), ["api.Badge.label was removed"]);
}

#[test]
fn reads_strings_but_no_operations() {
    let script = "const typeDefs = gql`\n  type Query {}\n  type Pet { name: String }\n  ${more}\n`;";
    let files = [("schema.js", script), ("me.graphql", "query Me {\n  type\n}")];
    assert_eq!(outline(&files), ["Pet object: name", "Query object:"]);
}

#[test]
fn finds_the_parent_of_a_selection() {
    let stale = [
        "{ viewer { avatar } }",
        "query Q($id: ID! = 1, $all: [Int!]) { crew: team(id: $id) @skip(if: true) { id members { face: avatar } } }",
        "fragment Face on Member { ...Other avatar }",
        "query { node { ... on Team { id } ... on Member { avatar } } }",
        "query { viewer { ... @include(if: $x) { avatar } } }",
        "mutation { promote(role: GUEST) { id } }",
        "query { find(where: [{ role: ADMIN }, { nick: \"é\" }]) { id } }",
        "query { find(where: { role: GUEST }) { id } }",
        "query Q($role: Role = GUEST) { viewer { id } }",
        "query { team(slug: \"a\") { id } }",
        "query { node { ... on Badge { id } } }",
        "query A { team { id } }\n\nquery B { viewer { id\n avatar",
    ];
    let innocent = [
        "{ team { members { id } avatar } }",
        "{ viewer { avatar: avatarUrl } }",
        "{ viewer { id # avatar\n } }",
        "query avatar($avatar: ID) { team(id: \"avatar\") { ...avatar } }",
        "query Badge { viewer { id @cached(slug: 1) } }",
        "type Other { avatar: String }",
    ];
    for finder in finders() {
        expect(&finder, "web/q.graphql", Verdict::Stale, &stale);
        expect(&finder, "web/q.graphql", Verdict::Innocent, &innocent);
        expect(&finder, "web/q.graphql", Verdict::Unclear, &["{ repository { owner { avatar } } }"]);
    }
}

#[test]
fn finds_documents_in_strings() {
    let [finder, _] = finders();
    for (path, text) in [
        ("a.ts", "const q = gql`\n ${FACE}\n query { viewer { ${more} avatar } }`;"),
        ("a.ts", "const q = `#graphql\n fragment F on Member { avatar }`;"),
        ("a.js", "post({ query: '{ viewer { avatar } }' });"),
        ("a.py", "Q = \"\"\"\nquery Me {\n  viewer { avatar }\n}\n\"\"\"\n"),
        ("a.go", "package a\nconst q = `query { viewer { avatar } }`\n"),
        ("A.java", "class A { String q = \"query {\\n viewer {\" + \" avatar } }\"; }"),
        ("a.rb", "Q = <<~GRAPHQL\n  query { viewer { avatar } }\nGRAPHQL\n"),
    ] {
        expect(&finder, path, Verdict::Stale, &[text]);
    }
    expect(&finder, "a.ts", Verdict::Innocent, &["gql`query { team { avatar } viewer { avatar: avatarUrl } }`"]);
}

#[test]
fn roots_may_have_other_names() {
    let schema = "schema { query: Root }\ntype Root { me: Member }\ntype Member { id: ID, avatar: String }";
    let finder = finder(&[("s.graphql", schema)], &[("s.graphql", &schema.replace(", avatar: String", ""))]);
    expect(&finder, "q.gql", Verdict::Stale, &["{ me { avatar } }"]);
}

#[test]
fn changes_to_tables_and_exported_types_do_not_reach_documents() {
    expect(&shop(), "q.graphql", Verdict::Innocent, &["{ users { email } }"]);
    let types = "export interface Member { id: string; avatar: string }";
    let finder = finder(&[("types.ts", types)], &[("types.ts", &types.replace("avatar: string", ""))]);
    expect(&finder, "q.graphql", Verdict::Innocent, &["fragment F on Member { avatar }"]);
}
