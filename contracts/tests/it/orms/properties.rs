//! Retired names that a model still offers.

use crate::support::changes;

/// For each member, whether `users.gravatar_hash` stays as a property of the model once a migration drops it.
#[track_caller]
fn expect(stays: bool, path: &str, model: &str, members: &[&str]) {
    let start = ("migrations/0001_start.sql", "CREATE TABLE users (id int, gravatar_hash text);");
    let drop = ("migrations/0002_drop.sql", "ALTER TABLE users DROP COLUMN gravatar_hash;");
    for member in members {
        let found = changes(&[start], &[drop, (path, &model.replace("MEMBER", member))]);
        let dropped = found.iter().find(|change| change.path() == "db.users.gravatar_hash").unwrap();
        assert_eq!(dropped.stays_as_property, stays, "{member}");
    }
}

#[test]
fn python_properties_and_synonyms() {
    let django = "from django.db import models\nclass Shared(models.Model):\n    MEMBER\n    class Meta:
        abstract = True\nclass User(Shared):\n    class Meta:\n        db_table = 'users'\n";
    expect(true, "app/models.py", django, &["@property\n    def gravatar_hash(self): return ''"]);
    expect(false, "app/models.py", django, &["gravatar_hash = models.TextField()", "gravatar_hash = None", "pass"]);
    let alchemy = "import sqlalchemy\nclass User(Base):\n    __tablename__ = 'users'\n    MEMBER\n";
    let offers = ["@hybrid_property\n    def gravatar_hash(self): return ''", "gravatar_hash = synonym('id')"];
    expect(true, "app/models.py", alchemy, &offers);
    expect(false, "app/models.py", alchemy, &["gravatar_hash = Column(Text)"]);
}

#[test]
fn rails_methods_and_macros() {
    let (path, model) = ("app/models/user.rb", "class User < ApplicationRecord\n  MEMBER\nend\n");
    let offers = [
        "def gravatar_hash\n  end",
        "alias_attribute :gravatar_hash, :id",
        "delegate :bio, :gravatar_hash, to: :profile",
        "attr_accessor :gravatar_hash",
        "store_accessor :settings, :gravatar_hash",
        "store :settings, accessors: [:gravatar_hash]",
    ];
    expect(true, path, model, &offers);
    let others = [
        "def self.gravatar_hash\n  end",
        "alias_attribute :avatar, :gravatar_hash",
        "delegate :gravatar_hash, to: :profile, prefix: true",
        "store_accessor :gravatar_hash, :size",
        "validates :gravatar_hash, presence: true",
    ];
    expect(false, path, model, &others);
}

#[test]
fn eloquent_accessors() {
    let path = "app/Models/User.php";
    let model = "<?php\nuse Illuminate\\Database\\Eloquent\\Model;\nclass User extends Model {\n  MEMBER\n}\n";
    let offers = [
        "public function getGravatarHashAttribute() { return ''; }",
        "protected function gravatarHash(): Attribute { return Attribute::get(fn () => ''); }",
        "public $gravatar_hash;",
    ];
    expect(true, path, model, &offers);
    expect(false, path, model, &["protected $fillable = ['gravatar_hash'];"]);
}

#[test]
fn typeorm_getters_and_unmapped_fields() {
    let model = "import { Entity } from 'typeorm';\n@Entity('users')\nexport class User {\n  MEMBER\n}\n";
    expect(true, "user.entity.ts", model, &["get gravatar_hash() { return ''; }", "gravatar_hash?: string;"]);
    expect(false, "user.entity.ts", model, &["@Column() gravatar_hash: string;"]);
}

#[test]
fn exported_types_that_are_named_for_the_table() {
    let go = "package models\ntype User struct {\n  ID int\nMEMBER\n";
    let offers = ["}\nfunc (u User) GravatarHash() string { return \"\" }", "GravatarHash string `db:\"-\"`\n}"];
    expect(true, "models/user.go", go, &offers);
    expect(false, "models/user.go", go, &["GravatarHash string\n}"]);
    let java = "public class User {\n  MEMBER\n  public String getGravatarHash() { return null; }\n}\n";
    expect(true, "model/User.java", java, &["", "@Transient private String gravatarHash;"]);
    expect(false, "model/User.java", java, &["private String gravatarHash;"]);
}

#[test]
fn a_field_name_that_passes_to_another_column() {
    let model = |fields: &str| format!("model Link {{\n  id Int @id\n{fields}\n}}\n");
    let stays = |fields| {
        let found = changes(&[("schema.prisma", &model("savedAt DateTime"))], &[("schema.prisma", &model(fields))]);
        found.iter().find(|change| change.retires_a_name()).unwrap().stays_as_property
    };
    assert!(stays("firstSavedAt DateTime @map(\"savedAt\")\nsavedAt DateTime @map(\"lastSavedAt\")"));
    assert!(!stays("savedAt DateTime @map(\"saved_at\")"));
}

#[test]
fn a_model_name_that_passes_to_another_table() {
    let model = |name: &str, table: &str| format!("model {name} {{\n  id Int @id\n  @@map(\"{table}\")\n}}\n");
    let after = model("OldNote", "notes") + &model("Note", "notes_v2");
    let found = changes(&[("schema.prisma", &model("Note", "notes"))], &[("schema.prisma", &after)]);
    assert!(found.iter().find(|change| change.retires_a_name()).unwrap().stays_as_property);
}
