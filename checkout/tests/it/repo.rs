use std::fs;
use std::path::PathBuf;
use std::process::Command;

use datum_checkout::{Checkout, Location};
use tempfile::TempDir;

pub const START: &str = "CREATE TABLE users (id int, email text);\n";
pub const RENAME: &str = "ALTER TABLE users RENAME COLUMN email TO contact_email;\n";
pub const RENAMED: &str = "db.users.email is now contact_email";

pub struct Repo {
    pub root: PathBuf,
    _folder: TempDir,
}

impl Repo {
    pub fn empty() -> Self {
        let folder = TempDir::new().unwrap();
        let repo = Self { root: folder.path().canonicalize().unwrap(), _folder: folder };
        repo.git(&["init", "--initial-branch=main"]);
        repo
    }

    /// One commit on `main`, which makes the table `users`.
    pub fn started() -> Self {
        let repo = Self::empty();
        repo.commit("migrations/1_start.sql", START);
        repo
    }

    pub fn clone_of(origin: &Self) -> Self {
        let repo = Self::empty();
        repo.git(&["remote", "add", "origin", origin.root.to_str().unwrap()]);
        repo.git(&["pull", "origin", "main"]);
        repo
    }

    pub fn git(&self, args: &[&str]) -> String {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=asha", "-c", "user.email=asha@example.com"]).args(args).current_dir(&self.root);
        let output = git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1").output().unwrap();
        assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    pub fn write(&self, path: &str, text: &str) {
        let file = self.root.join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    pub fn commit(&self, path: &str, text: &str) {
        self.write(path, text);
        self.git(&["add", "--all"]);
        self.git(&["commit", "--message", path]);
    }

    pub fn open(&self) -> Checkout {
        Checkout::open(Location::find(&self.root).unwrap()).unwrap()
    }
}

pub fn changes(checkout: &Checkout) -> Vec<String> {
    checkout.change_set.changes.iter().map(ToString::to_string).collect()
}
