use datum_core::Change;

use super::{outline, tables};
use crate::changes::expect;
use crate::support::{changes, edited};

const BASE: (&str, &str) = (
    "common/models.py",
    "from django.db import models

class Stamped(models.Model):
    created = models.DateTimeField()

    class Meta:
        abstract = True
",
);
const PATH: &str = "shop/models.py";
const MODELS: &str = "from django.conf import settings
from django.db import models
from common.models import Stamped
from . import fields

class Maker(models.Model):
    name = fields.CharField(max_length=40)

    class Meta:
        db_table = 'makers'

class Item(Stamped):
    class State(models.TextChoices):
        NEW = 'new', 'New'
        SOLD = 'sold', 'Sold'

    title = models.TextField(null=True)
    maker = models.ForeignKey('shop.Maker', models.CASCADE, related_name='items')
    state = models.CharField(choices=State.choices)
";
const FIRST: (&str, &str) = (
    "shop/migrations/0001_initial.py",
    "from django.db import migrations, models

class Migration(migrations.Migration):
    operations = [
        migrations.CreateModel('Maker', [('id', models.AutoField(primary_key=True)),
            ('name', shop.fields.CharField(max_length=40))], options={'db_table': 'makers'}),
        migrations.CreateModel(name='Item', fields=[
            ('id', models.AutoField(primary_key=True)),
            ('created', models.DateTimeField()),
            ('title', models.TextField(null=True)),
            ('maker', models.ForeignKey(to='shop.maker', on_delete=models.CASCADE)),
            ('state', models.CharField()),
        ]),
    ]
",
);
const NEXT: &str = "shop/migrations/0002_next.py";
const SHOP: [(&str, &str); 3] = [BASE, (PATH, MODELS), FIRST];

fn migration(operations: &str) -> String {
    format!(
        "class Migration(migrations.Migration):\n    dependencies = [('shop', '0001_initial')]\n    operations = [\n{operations}\n]\n"
    )
}

#[test]
fn models_and_migrations_describe_the_same_tables() {
    for files in [&SHOP[..], &SHOP[..2]] {
        assert_eq!(tables(files), ["makers", "shop_item", "shop_item_state"]);
        assert_eq!(
            outline(files, "shop_item"),
            [
                "Item",
                "id: auto not null",
                "created: datetime not null",
                "title: text",
                "maker_id/maker: foreign key not null -> makers",
                "state: char not null -> shop_item_state",
            ]
        );
        assert_eq!(outline(files, "makers")[3], "items -> shop_item");
    }
}

#[test]
fn children_and_proxies_have_their_parents_fields() {
    let more = format!(
        "{MODELS}
class User(AbstractUser):
    motto = models.TextField(db_column='tagline')
class Book(Item):
    readers = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name='+')
class Bargain(Item):
    class Meta:
        proxy = True
class ItemForm(forms.Form):
    title = forms.CharField()
"
    );
    let files = [BASE, (PATH, &*more)];
    assert_eq!(tables(&files), ["makers", "shop_book", "shop_item", "shop_item_state", "shop_user"]);
    assert_eq!(outline(&files, "shop_item")[0], "Item Bargain");
    assert_eq!(outline(&files, "shop_user")[2], "tagline/motto: text not null");
    let book = outline(&files, "shop_book");
    assert_eq!([&book[3], &book[6]], ["title: text", "readers -> shop_user"]);
}

#[test]
fn operations_become_changes() {
    let cases: &[(&str, &[&str])] = &[
        (
            "migrations.RenameField('item', 'maker', 'brand')",
            &["db.shop_item.maker_id is now brand_id (brand in code)"],
        ),
        ("migrations.RemoveField(model_name='maker', name='name')", &["db.makers.name was dropped"]),
        (
            "migrations.AddField('item', 'size', models.IntegerField(null=True))",
            &["db.shop_item.size was added (integer)"],
        ),
        (
            "migrations.AlterField('item', 'title', models.TextField())",
            &["db.shop_item.title went from text to text not null"],
        ),
        ("migrations.AlterField('item', 'title', models.TextField(null=True, blank=True))", &[]),
        ("migrations.RenameModel('Item', 'Ware')", &["db.shop_item is now shop_ware (Ware in code)"]),
        ("migrations.RenameModel('Maker', 'Brand')", &["the model Maker of db.makers is now Brand"]),
        ("migrations.AlterModelTable('maker', None)", &["db.makers is now shop_maker (Maker in code)"]),
        ("migrations.DeleteModel('Maker')", &["db.makers was dropped"]),
        ("migrations.CreateModel('Cheap', [], {'proxy': True}), migrations.DeleteModel('Cheap')", &[]),
        ("migrations.RunSQL('ALTER TABLE makers DROP name', 'DROP TABLE makers')", &["db.makers.name was dropped"]),
        ("migrations.RunSQL(migrations.RunSQL.noop, reverse_sql='DROP TABLE makers')", &[]),
        (
            "migrations.SeparateDatabaseAndState(state_operations=[migrations.RemoveField('item', 'title')])",
            &["db.shop_item.title was dropped"],
        ),
        (
            "migrations.AlterField('item', 'title', models.TextField(null=True, db_column='title')),
             migrations.RenameField('item', 'title', 'label')",
            &["db.shop_item.title is now label"],
        ),
    ];
    for (operations, expected) in cases {
        expect(&SHOP, &[(&[(NEXT, &migration(operations))], expected)]);
    }
}

#[test]
fn a_rename_is_one_change_whichever_file_states_it() {
    let (model, operation) =
        (MODELS.replace("maker =", "brand ="), migration("migrations.RenameField('item', 'maker', 'brand')"));
    let (model, operation) = ((PATH, &*model), (NEXT, &*operation));
    let both = changes(&SHOP, &[model, operation]);
    assert_eq!(
        (&both[0].owner.aliases[..], &both[0].subject().aliases[..]),
        (&["Item".into()][..], &["maker".into()][..])
    );
    for base in [&SHOP[..], &SHOP[..2]] {
        for edits in [&[model, operation][..], &[model], &[operation]] {
            assert_eq!(changes(base, edits).iter().map(Change::key).collect::<Vec<_>>(), [both[0].key()], "{edits:?}");
        }
    }
    assert!(edited(&SHOP, &[operation]).surface().reflects(&both[0]));
}

#[test]
fn edits_to_models_become_changes() {
    let edit = |from, to| MODELS.replace(from, to);
    expect(
        &SHOP,
        &[
            (&[(BASE.0, &BASE.1.replace("created", "added"))], &["db.shop_item.created is now added"]),
            (&[(PATH, &edit("        SOLD = 'sold', 'Sold'\n", ""))], &["db.shop_item_state.sold was dropped"]),
            (&[(PATH, &edit("'items'", "'wares'"))], &["db.makers.items is now wares"]),
            (
                &[(PATH, &edit("null=True)", "null=True)  # Deprecated: use name"))],
                &["db.shop_item.title is deprecated"],
            ),
            (
                &[(PATH, &edit("null=True", "null=True, help_text=_('Deprecated.')"))],
                &["db.shop_item.title is deprecated"],
            ),
            (
                &[(PATH, &edit("    state = models.CharField(choices=State.choices)\n", ""))],
                &["db.shop_item.state was dropped"],
            ),
        ],
    );
}

#[test]
fn refactoring_changes_nothing() {
    let (makers, items) = MODELS.split_at(MODELS.find("class Item").unwrap());
    let imports = &makers[..makers.find("class Maker").unwrap()];
    let rename = migration("migrations.RenameField('item', 'title', 'label')");
    let squashed = FIRST
        .1
        .replace("title", "label")
        .replace("    operations", "    replaces = [('shop', '0001_initial'), ('shop', '0002_next')]\n    operations");
    let squashed = ("shop/migrations/0001_squashed_0002_next.py", &*squashed);
    expect(&[FIRST, (NEXT, &rename)], &[(&[squashed], &[]), (&[squashed, (FIRST.0, "-"), (NEXT, "-")], &[])]);
    expect(
        &SHOP,
        &[
            (
                &[
                    (PATH, "-"),
                    ("shop/models/maker.py", makers),
                    ("shop/models/stock/item.py", &format!("{imports}{items}")),
                ],
                &[],
            ),
            (&[(BASE.0, "-")], &[]),
            (&[(PATH, &MODELS.replace("models.TextField(null=True)", "long_text()"))], &[]),
            (&[(PATH, &format!("{imports}from .elsewhere import Maker\n{items}"))], &[]),
            (&[(PATH, &format!("\u{feff}{}", MODELS.replace('\n', "\r\n")))], &[]),
        ],
    );
}

#[test]
fn a_field_that_moves_to_the_parent_is_not_lost() {
    let book = |body| format!("{MODELS}class Book(Item):\n    pages = models.IntegerField()\n    {body}\n");
    let isbn = "isbn = models.TextField()";
    let moved = book("pass").replace("    title =", &format!("    {isbn}\n    title ="));
    let removal = migration("migrations.RemoveField('book', 'isbn')");
    let edits = [(PATH, &*moved), (NEXT, &*removal)];
    expect(&[BASE, FIRST, (PATH, &book(isbn))], &[(&edits, &["db.shop_item.isbn was added (text not null)"])]);
}

#[test]
fn a_model_that_moves_to_another_app_keeps_its_name() {
    let deletion = migration("migrations.SeparateDatabaseAndState([], [migrations.DeleteModel('Maker')])");
    let creation = |options| {
        migration(&format!(
            "migrations.CreateModel('Maker', [('id', models.AutoField()), ('name', models.CharField(max_length=40))], {options})"
        ))
    };
    let moved =
        |options| changes(&[FIRST], &[(NEXT, &deletion), ("firms/migrations/0001_initial.py", &creation(options))]);
    assert_eq!(moved("{'db_table': 'makers'}"), []);
    assert_eq!(
        moved("{}").iter().map(ToString::to_string).collect::<Vec<_>>(),
        ["db.makers is now firms_maker (Maker in code)"]
    );
}
