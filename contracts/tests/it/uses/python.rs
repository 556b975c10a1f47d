use datum_contracts::Verdict::{Innocent, Stale, Unclear};

use crate::support::{Files, expect, expect_among, finder, shop};

const MODELS: &str = "from django.db import models

class Article(models.Model):
    title = models.CharField(max_length=80)
    editor = models.ForeignKey('Writer', on_delete=models.CASCADE, related_name='edited')

class Writer(models.Model):
    title = models.CharField(max_length=80)

class Comment(models.Model):
    article = models.ForeignKey(Article, on_delete=models.CASCADE)
    title = models.CharField(max_length=80)
";
const BLOG: Files = &[("blog/models.py", MODELS)];

fn blog() -> datum_contracts::Finder {
    finder(BLOG, &[("blog/models.py", &MODELS.replacen("title", "headline", 1))])
}

#[test]
fn django_queries() {
    let stale = [
        "Article.objects.filter(title__icontains=q)",
        "from .models import Article\nArticle.objects.create(title='a')",
        "from blog import models\nmodels.Article(title='a')",
        "Comment.objects.order_by('-article__title')",
        "Comment.objects.filter(Q(article__title='a') | ~Q(id=1))",
        "Writer.objects.filter(edited__title='a')",
        "Article.objects.published().exclude(title='')",
        "Article.objects.annotate(n=Length('title'))",
        "Article.objects.values('id', 'title')",
        "get_object_or_404(Article, title=t)",
        "def f(pk):\n    found = get_object_or_404(Article, pk=pk)\n    return found.title",
        "def f():\n    row, created = Article.objects.get_or_create(pk=1)\n    return row.title",
        "titles = [a.title for a in Article.objects.all()]",
        "def f(comment):\n    return f'{comment.article.title}'",
        "def f(x: Article | None):\n    return getattr(x, 'title')",
        "article.save(update_fields=['title'])",
        "class ArticleAdmin(ModelAdmin):\n    def label(self, obj):\n        return obj.title",
        "class Form(ModelForm):\n    class Meta:\n        model = Article\n        fields = ('id', 'title')",
        "@admin.register(Article)\nclass Admin(ModelAdmin):\n    search_fields = ['title']",
        "class DraftFactory(DjangoModelFactory):\n    title = 'a'\n    class Meta:\n        model = Article",
        "class T(TestCase):\n    def setUp(self):\n        self.one = Article.objects.create()\n    def test(self):\n        assert self.one.title",
    ];
    expect_among(BLOG, &blog(), "blog/views.py", Stale, &stale);
    let innocent = [
        "Comment.objects.filter(article=article, title=word.title())",
        "Article.objects.filter(editor__title='a')",
        "Article.objects.filter(comment__title='a').order_by('editor__title')",
        "Article.objects.annotate(title=F('headline')).order_by('title')",
        "def f(title):\n    '''The title of an article.'''\n    return Article(headline=title)",
        "def page(title): ...\npage(title=article.headline)",
        "def f(article):\n    return article.editor.title",
        "class S(ModelSerializer):\n    title = CharField(source='headline')\n    class Meta:\n        model = Article\n        fields = ['title']",
        "def f(request):\n    return request.POST['title']",
        "class Form(ModelForm):\n    class Meta:\n        model = Comment\n        fields = ['title']",
    ];
    expect_among(BLOG, &blog(), "blog/views.py", Innocent, &innocent);
    expect_among(
        BLOG,
        &blog(),
        "blog/views.py",
        Unclear,
        &["def f(thing):\n    return thing.title", "rows.filter(title='a')"],
    );
}

#[test]
fn a_model_reads_its_own_fields() {
    let with = |model: &str| {
        MODELS.replace(
            &format!("class {model}(models.Model):\n"),
            &format!("class {model}(models.Model):\n    def __str__(self):\n        return self.title\n"),
        )
    };
    let added = |model| {
        blog()
            .added_uses("blog/models.py", MODELS, &with(model), &())
            .iter()
            .map(|found| found.verdict)
            .collect::<Vec<_>>()
    };
    assert_eq!((added("Article"), added("Writer")), (vec![Stale], vec![]));
}

#[test]
fn sqlalchemy_queries() {
    let stale = [
        "from sqlalchemy import select\nq = select(User).where(User.email == a)",
        "db.session.query(User).filter_by(email=a).first()",
        "User.query.filter_by(email=a)",
        "def f(db):\n    return db.execute(select(User)).scalar_one().email",
        "def f(session):\n    row = session.get(User, 1)\n    return row.email",
        "def f(db):\n    for row in db.query(User).all():\n        send(row.email)",
        "def load() -> Optional[User]: ...\nsend(load().email)",
    ];
    expect(&shop(), "app/find.py", Stale, &stale);
    let innocent = [
        "db.query(Invite).filter_by(email=a)",
        "select(Invite.email).join(User)",
        "import email\nemail.utils.parse(a)",
    ];
    expect(&shop(), "app/find.py", Innocent, &innocent);
}

#[test]
fn fixtures_name_their_tables() {
    let record =
        |model| format!("[{{\n  \"model\": \"blog.{model}\",\n  \"fields\": {{\n    \"title\": \"a\"\n  }}\n}}]");
    expect(&blog(), "blog/fixtures/start.json", Stale, &[&record("article")]);
    expect(&blog(), "blog/fixtures/start.json", Innocent, &[&record("comment")]);
    expect(&shop(), "test/fixtures/users.yml", Stale, &["one:\n  email: a\n"]);
    expect(&shop(), "test/fixtures/invites.yml", Innocent, &["one:\n  email: a\n"]);
    expect(&shop(), "test/fixtures/users.yml", Innocent, &["one:\n  settings:\n    email: true\n  nickname: email\n"]);
}

#[test]
fn a_name_that_stays_as_a_property_can_be_read_but_not_queried() {
    let property = "    headline = models.CharField(max_length=80)\n\n    @property\n    def title(self):\n        return self.headline\n\n";
    let kept = finder(
        BLOG,
        &[("blog/models.py", &MODELS.replacen("    title = models.CharField(max_length=80)\n", property, 1))],
    );
    expect_among(BLOG, &kept, "blog/views.py", Unclear, &["show(article.title)"]);
    expect_among(BLOG, &kept, "blog/views.py", Stale, &["Article.objects.filter(title='a')"]);
}
