use datum_contracts::Verdict::{Innocent, Stale, Unclear};

use crate::support::{START, TIDY, expect, expect_among, finder, shop};

#[test]
fn go() {
    let stale = [
        "func f(u *store.User) string { return u.Email }",
        "func f(all []User) { for _, row := range all { send(row.Email) } }",
        "import sq \"github.com/Masterminds/squirrel\"\nvar q = sq.Select(\"id\", \"email\").From(\"users\")",
        "var first = []*User{{ID: 1, Email: \"a\"}}",
        "func load() (*User, error)\nfunc f() { row, err := load(); send(row.Email) }",
        "func f() { db.Model(&User{}).Where(\"email = ?\", a) }",
        "func f() { where := []string{}; where = append(where, \"`email` = ?\"); run(\"SELECT id FROM users WHERE \" + join(where)) }",
        "func f() { order(usersTable + \".email\") }",
        "func f() { run(fmt.Sprintf(\"SELECT email FROM users LIMIT %d\", n)) }",
    ];
    expect(&shop(), "a.go", Stale, &stale);
    let innocent = [
        "import \"github.com/acme/api\"\nfunc f(it api.User) { send(it.Email) }",
        "func f(user *Invite) string { return user.Email }",
        "type Form struct { Email string `json:\"email\"` }\nfunc f(form Form) { send(form.Email, Form{Email: a}) }",
        "func f(email string) { u := User{ContactEmail: email} }",
        "func f() { where = append(where, \"email = ?\"); run(\"SELECT id FROM invites WHERE \" + join(where)) }",
        "type User struct { ID int; Email string `db:\"contact_email\"` }\nfunc f(u User) { send(u.Email) }",
    ];
    expect(&shop(), "a.go", Innocent, &innocent);
}

#[test]
fn rust() {
    let stale = [
        "fn f(who: &User) { assert_eq!(who.email, \"a\"); }",
        "fn f(all: Vec<User>) { all.iter().map(|it| it.email.clone()); }",
        "fn f(a: Option<User>) { if let Some(it) = a { send(&it.email) } }",
        "fn f() { let User { email, .. } = load()?; }",
        "impl User { fn new() -> Self { Self { email: a } } }",
        "impl User { fn to(&self) -> &str { &self.email } }",
        "fn f() { use crate::schema::users::dsl::*; users.filter(email.eq(a)); }",
        "#[diesel(table_name = users)]\nstruct Signup { email: String }",
        "fn f() { User::builder().id(1).email(a); }",
        "fn f() { users::table.filter(users::email.eq(a)); }",
        "fn f() {\n    use crate::schema::users::dsl::*;\n    users.filter(email.eq(a));\n}",
        "fn f() { let row = users::table.find(1).first::<User>(conn)?; send(row.email); }",
        "fn f(it: User) { json!({ \"to\": it.email }); }",
        "fn f() { sqlx::query!(\"SELECT email FROM users\"); }",
    ];
    expect(&shop(), "src/a.rs", Stale, &stale);
    let innocent = [
        "fn f(email: &str) { invites::table.filter(invites::email.eq(email)); }",
        "fn f(email: &str) {\n    use crate::schema::users::dsl::*;\n    users.filter(contact_email.eq(email));\n}",
        "use crate::email::send;\nmod email;\nfn f() { email::send(); }",
        "async fn f() { let user = query!(\"SELECT contact_email AS email FROM users\").fetch_one(db).await?; send(user.email) }",
        "struct Form { email: String }\nfn f(form: Form) { send(form.email) }",
    ];
    expect(&shop(), "src/a.rs", Innocent, &innocent);
}

#[test]
fn java() {
    let stale = [
        "class A { String f(User who) { return who.getEmail(); } }",
        "class A { private final List<User> all; void f() { for (var it : all) it.setEmail(a); } }",
        "class A { Object f(List<User> all) { return all.stream().map(User::getEmail); } }",
        "class A { UserRepository repo; Object f() { return repo.findByEmail(a); } }",
        "interface People extends JpaRepository<User, Long> { User findByEmail(String a); }",
        "interface A { @Query(\"select u from User u where u.email = :a\") User find(String a); }",
        "interface People extends JpaRepository<User, Long> { boolean existsByIdAndEmailIgnoreCase(long id, String a); }",
        "interface Pending extends JpaRepository<Invite, Long> { Invite findBySenderEmail(String a); }",
        "class A { void f() { var it = new User(); send(it.email); } }",
    ];
    expect(&shop(), "src/A.java", Stale, &stale);
    let innocent = [
        "class A { String f(Invite user, String email) { return user.getEmail() + email; } }",
        "package shop.web;\nimport com.vendor.model.User;\nclass A { String f(User it) { return it.getEmail(); } }",
        "interface People extends JpaRepository<User, Long> { User findByContactEmail(String a); }",
        "interface People extends JpaRepository<User, Long> { @Query(\"select u from User u where u.contactEmail = ?1\") User findByEmail(String a); }",
        "class Form { String email; String getEmail() { return email; } }",
        "record Form(String email) {}\nclass A { String f(Form form) { return form.email(); } }",
    ];
    expect(&shop(), "src/A.java", Innocent, &innocent);
}

#[test]
fn c_sharp() {
    let stale = [
        "class A { string F(User? who) => who?.Email.Trim(); }",
        "class A { void F() { _context.Users.Where(u => u.Id > 0).FirstOrDefault(u => u.Email == a); } }",
        "class A { void F() { var q = from u in db.Users where u.Id > 0 select u.Email; } }",
        "class A { bool F(User it) => it is { Email: not null }; }",
        "class A { void F() { Add(new User { Email = a }); } }",
        "class A { void F() { User it = new() { Email = a }; } }",
        "class A { async Task<User> Load() => null; async Task F() { var it = await this.Load(); Send(it.Email); } }",
    ];
    expect(&shop(), "src/A.cs", Stale, &stale);
    let innocent = [
        "class A { void F(string email) { _context.Invites.Where(u => u.Email == email); } }",
        "class Form { public string Email { get; set; } string To() => Email; }",
    ];
    expect(&shop(), "src/A.cs", Innocent, &innocent);
}

#[test]
fn a_struct_that_is_filled_by_hand_may_outlive_its_column() {
    let plain = "package models\ntype User struct { ID int; Email string }";
    let code = ["package web\nimport \"example.com/shop/models\"\nfunc f(u models.User) { send(u.Email) }"];
    for (model, edited, verdict) in [
        (plain, plain, Unclear),
        (plain, &*plain.replace("Email", "ContactEmail"), Stale),
        (&plain.replace("string", "string `db:\"email\"`"), &plain.replace("string", "string `db:\"email\"`"), Stale),
    ] {
        let base = [("migrations/1.sql", START), ("models/user.go", model)];
        let finder = finder(&base, &[("migrations/2.sql", TIDY), ("models/user.go", edited)]);
        expect_among(&[base[1], ("go.mod", "module example.com/shop")], &finder, "web/a.go", verdict, &code);
    }
}
