use datum_contracts::read;
use datum_core::ContractKind;

use super::{outline, tables};
use crate::changes::expect;
use crate::support::changes;

const SCHEMA: (&str, &str) = (
    "db/schema.rb",
    r#"ActiveRecord::Schema[7.1].define(version: 1) do
  create_table "people", force: :cascade do |t|
    t.string "name", limit: 40, null: false
    t.index ["name"], name: "by_name"
  end
  create_table "tales", id: false do |t|
    t.bigint "author_id"
    t.text "body"
  end
  add_foreign_key "tales", "people", column: "author_id"
end
"#,
);
const STORY: (&str, &str) =
    ("app/models/story.rb", "class Story < ApplicationRecord\n  self.table_name = 'tales'\n  include Authored\nend\n");
const APP: [(&str, &str); 5] = [
    SCHEMA,
    STORY,
    ("app/models/person.rb", "class Person < ApplicationRecord\n  has_many :stories, dependent: :destroy\nend\n"),
    ("app/models/editor.rb", "class Editor < Person\nend\n"),
    (
        "app/models/concerns/authored.rb",
        "module Authored\n  included do\n    belongs_to :author, class_name: 'Person'\n  end\nend\n",
    ),
];
const NEXT: &str = "db/migrate/20260104120000_next.rb";

fn migration(up: &str) -> String {
    format!(
        "class Next < ActiveRecord::Migration[7.1]\n  def up\n    {up}\n  end\n  def down\n    drop_table :people\n  end\n  private\n  def forget(name = :body)\n    remove_column :tales, name\n  end\nend\n"
    )
}

#[test]
fn models_add_classes_and_associations_to_the_schema() {
    assert_eq!(outline(&APP, "tales"), ["Story", "author_id: bigint -> people", "body: text", "author -> people"]);
    assert_eq!(
        outline(&APP, "people"),
        ["Editor Person", "id: bigint not null", "name: string(40) not null", "stories -> tales"]
    );
    assert_eq!(tables(&[SCHEMA, STORY, (NEXT, &migration("drop_table :tales"))]), ["people"]);
}

#[test]
fn only_the_way_up_counts() {
    let dropped = &["db.tales.body was dropped"][..];
    for (up, expected) in [
        ("remove_column :tales, :body, :text", dropped),
        ("safety_assured { remove_columns 'tales', 'body' }", dropped),
        ("remove_columns :tales, *%i[body], type: :text", dropped),
        ("forget", dropped),
        ("%i[body].each { |name| forget(name) }", dropped),
        ("change_table(:tales) { |t| t.remove :body }", dropped),
        ("execute <<~SQL.squish\n      ALTER TABLE tales DROP COLUMN body\n    SQL", dropped),
        ("reversible do |way|\n way.up { forget }\n way.down { drop_table :tales }\n end", dropped),
        ("remove_reference :tales, :author, foreign_key: true", &["db.tales.author_id was dropped"]),
        ("rename_column :tales, :body, :text", &["db.tales.body is now text"]),
        ("[Tale].each { |model| rename_column model.table_name, :body, :text }", &["db.tales.body is now text"]),
        (
            "add_column :tales, :text, :text\n execute 'UPDATE tales SET text = body'\n forget",
            &["db.tales.body is now text"],
        ),
        ("rename_table :people, :users", &["db.people is now users"]),
        ("drop_table :tales do |t|\n t.text :body\n end", &["db.tales was dropped"]),
        ("create_join_table :tales, :people", &["db.people_tales was added"]),
        (
            "add_reference :tales, :topic, polymorphic: true",
            &["db.tales.topic_id was added (bigint)", "db.tales.topic_type was added (string)"],
        ),
        ("change_column_comment :tales, :body, from: nil, to: 'Deprecated'", &["db.tales.body is deprecated"]),
        ("change_column_null :tales, :body, false", &["db.tales.body went from text to text not null"]),
        ("add_index :tales, :body\n Story.update_all(body: '')", &[]),
    ] {
        expect(&APP, &[(&[(NEXT, &migration(up))], expected)]);
    }
}

#[test]
fn migrations_after_a_deploy_belong_to_the_same_series() {
    let first = migration("create_table :notes do |t|\n t.text :a, :b\n t.references :person\n t.timestamps\n end");
    let files = [
        ("db/migrate/20250101000000_a.rb", &*first),
        ("db/post_migrate/20250102000000_b.rb", &migration("rename_column :notes, :a, :c")),
        ("db/migrate/20250103000000_c.rb", &migration("change_column :notes, :c, :string, null: false")),
        SCHEMA,
    ];
    assert_eq!(
        outline(&files, "notes")[2..6],
        ["c: string not null", "b: text", "person_id: bigint -> people", "created_at: datetime not null"]
    );
}

#[test]
fn a_dump_and_its_migration_are_one_change() {
    let (dump, up) =
        (SCHEMA.1.replace("body", "prose"), migration("# Reads better.\n    rename_column :tales, :body, :prose"));
    let found = changes(&APP, &[(SCHEMA.0, &dump), (NEXT, &up)]);
    assert_eq!((found.len(), found[0].reason.as_deref()), (1, Some("Reads better.")));
    assert_eq!(found[0].sources, [NEXT, SCHEMA.0]);
    expect(&APP, &[(&[(SCHEMA.0, &dump)], &["db.tales.body is now prose"])]);
}

#[test]
fn a_dump_that_is_being_written_is_not_read() {
    for text in ["", &SCHEMA.1[..SCHEMA.1.find("  create_table \"tales").unwrap()]] {
        assert!(read(&[ContractKind::Db], SCHEMA.0, text).is_err(), "{text}");
    }
}

#[test]
fn an_association_can_take_over_the_name_of_a_column() {
    let (model, up) = (STORY.1.replace("include Authored", "has_one :body, class_name: 'Person'"), migration("forget"));
    expect(&APP, &[(&[(STORY.0, &model), (NEXT, &up), (SCHEMA.0, &SCHEMA.1.replace("t.text \"body\"", ""))], &[])]);
}

#[test]
fn a_model_can_deprecate_a_column_but_drop_nothing() {
    let ignoring = STORY.1.replace("include Authored", "self.ignored_columns += %w[body long_gone]");
    expect(&APP, &[(&[(STORY.0, &ignoring)], &["db.tales.body is deprecated"]), (&[(STORY.0, "-")], &[])]);
}
