//! Talks to `git`.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use crate::text;

#[derive(Debug, thiserror::Error)]
#[error("git: {0}")]
pub struct GitError(pub String);

type Result<T> = std::result::Result<T, GitError>;

/// They hold git's own memory down, and keep a user's settings from changing its output.
const SETTINGS: [&str; 5] = [
    "core.packedGitLimit=128m",
    "core.packedGitWindowSize=16m",
    "core.quotePath=false",
    "diff.relative=false",
    "log.showSignature=false",
];

pub struct Repository(PathBuf);

/// One `git cat-file`, which serves every file that is read.
pub struct Blobs {
    child: Child,
    questions: ChildStdin,
    answers: BufReader<ChildStdout>,
    /// How many were asked for that the clone lacks.
    pub missing: usize,
}

impl Repository {
    pub fn at(folder: &Path) -> Self {
        Self(folder.into())
    }

    pub fn output(&self, arguments: &[&str]) -> Result<String> {
        let output = self.command(arguments).output().map_err(not_run)?;
        if !output.status.success() {
            return Err(GitError(text::decode(&output.stderr).trim().into()));
        }
        Ok(text::decode(&output.stdout).into())
    }

    /// For output that is too large to hold: gives `each` the parts between NULs.
    pub fn stream(&self, arguments: &[&str], mut each: impl FnMut(&str)) -> Result<()> {
        let (mut child, _, output) = self.start(arguments)?;
        for part in output.split(0) {
            each(&text::decode(&part.map_err(not_run)?));
        }
        if child.wait().map_err(not_run)?.success() {
            return Ok(());
        }
        Err(GitError(format!("`git {}` failed; is the clone damaged? Try `git fsck`", arguments[0])))
    }

    pub fn blobs(&self) -> Result<Blobs> {
        let (child, questions, answers) = self.start(&["cat-file", "--batch", "--follow-symlinks"])?;
        Ok(Blobs { child, questions, answers, missing: 0 })
    }

    fn start(&self, arguments: &[&str]) -> Result<(Child, ChildStdin, BufReader<ChildStdout>)> {
        let mut command = self.command(arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().map_err(not_run)?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (input, output) = pipes.ok_or_else(|| not_run(io::ErrorKind::BrokenPipe.into()))?;
        Ok((child, input, BufReader::new(output)))
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.arg("-C").arg(&self.0).args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        // A partial clone would fetch each missing file by itself.
        command.args(arguments).env("GIT_NO_LAZY_FETCH", "1");
        command
    }
}

impl Blobs {
    /// `None` if the clone lacks it.
    pub fn read(&mut self, id: &str) -> Result<Option<String>> {
        let content = self.ask(id).map_err(not_run)?;
        self.missing += usize::from(content.is_none());
        Ok(content.map(|bytes| text::decode(&bytes).into()))
    }

    fn ask(&mut self, id: &str) -> io::Result<Option<Vec<u8>>> {
        self.questions.write_all(format!("{id}\n").as_bytes())?;
        let mut header = String::new();
        if self.answers.read_line(&mut header)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        // The header is `ID blob SIZE`, `NAME missing`, or a broken link's `CAUSE SIZE`. A line feed follows the content.
        let Some((kind, Ok(size))) =
            header.trim_end().rsplit_once(' ').map(|(kind, size)| (kind, size.parse::<usize>()))
        else {
            return Ok(None);
        };
        let mut content = vec![0; size + 1];
        self.answers.read_exact(&mut content)?;
        content.pop();
        Ok(kind.contains(' ').then_some(content))
    }
}

impl Drop for Blobs {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn not_run(error: io::Error) -> GitError {
    GitError(format!("it could not be run: {error}"))
}
