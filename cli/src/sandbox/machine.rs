//! One engineer's machine, sealed off from the real one.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{Seek, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::Agent;

/// Paths from a checkout's root, each with its text.
pub type Files<'a> = [(&'a str, &'a str)];

/// A private home, Datum home and bus address. Dropping it stops its station and deletes it all.
pub struct Machine {
    pub root: PathBuf,
    /// The whole environment of every process that it starts.
    pub env: BTreeMap<&'static str, OsString>,
    _folder: TempDir,
}

/// A finished process.
#[derive(Debug)]
pub struct Run {
    pub command: String,
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Machine {
    /// A machine on which `executable`, whatever its name, is the `datum` on the `PATH`.
    pub fn new(executable: &Path) -> Result<Self> {
        let folder = TempDir::with_prefix("datum-").context("cannot make a temporary folder")?;
        let root = folder.path().canonicalize()?;
        let (home, bin) = (root.join("home"), root.join("bin"));
        fs::create_dir(&home)?;
        fs::create_dir(&bin)?;
        std::os::unix::fs::symlink(executable, bin.join("datum"))?;

        let inherited = env::var_os("PATH").unwrap_or_default();
        let env = BTreeMap::from([
            ("PATH", env::join_paths([bin].into_iter().chain(env::split_paths(&inherited)))?),
            ("HOME", home.into()),
            ("DATUM_HOME", root.join("datum").into()),
            ("DATUM_BUS_URL", format!("http://127.0.0.1:{}", free_port()?).into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("LANG", "C.UTF-8".into()),
        ]);
        Ok(Self { root, env, _folder: folder })
    }

    pub fn command(&self, cwd: &Path, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(cwd).env_clear().envs(&self.env).stdin(Stdio::null());
        command
    }

    /// Runs `datum`, whatever its exit status.
    pub fn try_datum(&self, cwd: &Path, args: &[&str]) -> Result<Run> {
        Run::of(self.command(cwd, "datum").args(args))
    }

    /// Runs `datum`, which must succeed, and gives its output.
    pub fn datum(&self, cwd: &Path, args: &[&str]) -> Result<String> {
        self.try_datum(cwd, args)?.success()
    }

    /// Runs `git`, which must succeed, and gives its output.
    pub fn git(&self, cwd: &Path, args: &[&str]) -> Result<String> {
        Run::of(self.command(cwd, "git").args(args))?.success()
    }

    /// Commits everything in the checkout.
    pub fn commit(&self, checkout: &Path, message: &str) -> Result<()> {
        self.git(checkout, &["add", "--all"])?;
        self.git(checkout, &["commit", "--allow-empty", "--message", message]).map(drop)
    }

    /// A repository of `human`'s with no commit and no remote, on `main`.
    pub fn repository(&self, name: &str, human: &str) -> Result<PathBuf> {
        let checkout = self.root.join(name);
        self.git(&self.root, &["init", "--initial-branch=main", name])?;
        self.identify(&checkout, human)?;
        Ok(checkout)
    }

    /// A bare repository whose `main` holds `files` and what `datum init` adds.
    pub fn origin(&self, name: &str, files: &Files) -> Result<PathBuf> {
        let origin = self.root.join(format!("{name}.git"));
        self.git(&self.root, &["init", "--bare", "--initial-branch=main", &origin.to_string_lossy()])?;
        let first = self.repository(&format!("{name}-first"), "founder")?;
        self.git(&first, &["remote", "add", "origin", &origin.to_string_lossy()])?;
        put(&first, files)?;
        self.commit(&first, "Start")?;
        self.git(&first, &["push", "--set-upstream", "origin", "main"])?;
        self.datum(&first, &["init"])?;
        self.commit(&first, "Add Datum")?;
        self.git(&first, &["push"])?;
        Ok(origin)
    }

    /// A fresh clone on the branch `HUMAN/work`, after `datum init`.
    pub fn checkout(&self, origin: &Path, human: &str) -> Result<PathBuf> {
        let name = format!("{}-{human}", origin.file_stem().unwrap_or_default().display());
        let checkout = self.root.join(&name);
        self.git(&self.root, &["clone", &origin.to_string_lossy(), &name])?;
        self.identify(&checkout, human)?;
        self.git(&checkout, &["switch", "--create", &format!("{human}/work")])?;
        self.datum(&checkout, &["init"])?;
        Ok(checkout)
    }

    /// A fresh [checkout](Self::checkout) with an agent's session started in it.
    pub fn agent(&self, origin: &Path, human: &str) -> Result<Agent<'_>> {
        Agent::start(self, &self.checkout(origin, human)?)
    }

    pub fn identify(&self, checkout: &Path, human: &str) -> Result<()> {
        self.git(checkout, &["config", "user.name", human])?;
        self.git(checkout, &["config", "user.email", &format!("{human}@example.com")]).map(drop)
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        // Should this fail, the station still exits once its home is deleted.
        let _ = self.try_datum(&self.root, &["down"]);
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Result<Self> {
        let words = [command.get_program()].into_iter().chain(command.get_args());
        let line = words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ");
        let output = command.output().with_context(|| format!("cannot run `{line}`"))?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ok(Self {
            command: line,
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        })
    }

    pub fn with_stdin(command: &mut Command, stdin: impl AsRef<[u8]>) -> Result<Self> {
        // Unlike a pipe, a file cannot block on a process that does not read it.
        let mut input = tempfile::tempfile()?;
        input.write_all(stdin.as_ref())?;
        input.rewind()?;
        Self::of(command.stdin(input))
    }

    /// Its output, if it exited 0.
    pub fn success(self) -> Result<String> {
        ensure!(self.code == Some(0), "`{}` failed: {}", self.command, (self.stderr + &self.stdout).trim());
        Ok(self.stdout)
    }
}

/// Writes `files` under `root`, making their folders.
pub fn put(root: &Path, files: &Files) -> Result<()> {
    for (name, text) in files {
        let path = root.join(name);
        fs::create_dir_all(path.parent().unwrap_or(root))?;
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

/// A loopback port that nothing had a moment ago.
pub fn free_port() -> Result<u16> {
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port())
}
