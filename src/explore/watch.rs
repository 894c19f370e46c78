//! A spec that is compiled again whenever one of its files changes.

use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use crate::analysis::Files;
use crate::{Checked, Refusal};

/// Each file that the compiler asked for, with what it held if it could be read.
type Readings = Vec<(PathBuf, Option<Vec<u8>>)>;

pub struct Watched {
    path: PathBuf,
    files: Arc<dyn Files>,
    readings: Readings,
    /// The last version that compiled.
    pub checked: Checked,
    /// Why the present version does not.
    pub(super) problem: Option<String>,
    /// How many versions have compiled since the first.
    pub(super) revision: u64,
}

impl Watched {
    pub fn new(path: PathBuf, files: Arc<dyn Files>) -> Result<Watched, Refusal> {
        let (checked, readings) = compile(&path, files.clone());
        Ok(Watched { path, files, readings, checked: checked?, problem: None, revision: 0 })
    }

    /// Comparing contents works on any file system, however an editor saves.
    pub(super) fn refresh(&mut self) {
        if self.readings.iter().all(|(path, bytes)| self.files.read(path).ok() == *bytes) {
            return;
        }
        let (checked, readings) = compile(&self.path, self.files.clone());
        self.readings = readings;
        self.problem = checked.as_ref().err().map(Refusal::to_string);
        if let Ok(checked) = checked
            && checked.sources != self.checked.sources
        {
            self.checked = checked;
            self.revision += 1;
        }
    }
}

fn compile(path: &Path, files: Arc<dyn Files>) -> (Result<Checked, Refusal>, Readings) {
    let (note, noted) = mpsc::channel();
    let noting = move |path: &Path| {
        let bytes = files.read(path);
        let _ = note.send((path.to_owned(), bytes.as_ref().ok().cloned()));
        bytes
    };
    let checked = Checked::new(path, Arc::new(noting));
    (checked, noted.try_iter().collect())
}
