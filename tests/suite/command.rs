//! Running the `feynman` binary as a user does.

use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{}{}", self.out, self.err))
    }

    /// The results and the exit status, for a snapshot.
    pub fn shown(&self) -> String {
        format!("{}[exit {}]\n", self.out, self.status)
    }
}

/// The command, in the project's folder and for a terminal of 80 columns with no colour.
pub fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_feynman"));
    command.args(arguments).current_dir(env!("CARGO_MANIFEST_DIR")).env("COLUMNS", "80");
    command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
    command
}

pub fn finish(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ran { status: output.status.code().unwrap_or_else(|| panic!("it was killed: {err}")), out, err }
}

pub fn feynman(arguments: &[&str]) -> Ran {
    finish(&mut command(arguments))
}

/// An empty folder that is removed afterwards.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Folder {
        Folder(tempfile::tempdir().unwrap())
    }

    /// With `spec.fey` in it.
    pub fn with_spec(text: impl AsRef<[u8]>) -> Folder {
        let folder = Folder::new();
        folder.write("spec.fey", text);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn feynman(&self, arguments: &[&str]) -> Ran {
        finish(command(arguments).current_dir(self.0.path()))
    }
}

pub fn project_file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

/// Asserts that a generated file has this text, or writes it under `INSTA_UPDATE=always`.
pub fn keep_current(path: &Path, text: &str) {
    let found = std::fs::read_to_string(path).unwrap_or_default();
    if found == text {
        return;
    }
    let updating = std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always");
    let diff = similar::TextDiff::from_lines(found.as_str(), text).unified_diff().to_string();
    assert!(updating, "{} is out of date; INSTA_UPDATE=always mends it\n{diff}", path.display());
    std::fs::write(path, text).unwrap();
}
