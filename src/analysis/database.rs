//! The salsa queries, which the command line runs once and the editor runs after each edit.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;

use super::check::{self, Senders};
use super::index::Index;
use super::modules::{self, Contents, Modules};
use super::problem::Problems;
use super::{Compiled, Files, cycles, effects, lints};
use crate::diagnostic::Diagnostic;
use crate::source::FileId;
use crate::syntax::{self, Parsed};

#[salsa::input]
struct File {
    path: PathBuf,
    contents: Contents,
}

#[salsa::db]
trait Db: salsa::Database {
    /// Reads the file the first time that it is asked for.
    fn file(&self, path: &Path) -> File;
}

#[salsa::db]
pub(crate) struct Database {
    storage: salsa::Storage<Self>,
    files: Arc<dyn Files>,
    known: Mutex<HashMap<PathBuf, File>>,
}

/// All that is known of one spec.
#[derive(Clone)]
pub(crate) struct Analysis {
    pub compiled: Compiled,
    pub modules: Arc<Modules>,
    pub index: Index,
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl Db for Database {
    fn file(&self, path: &Path) -> File {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        *known
            .entry(path.to_owned())
            .or_insert_with(|| File::new(self, path.to_owned(), modules::read(path, &*self.files)))
    }
}

impl Database {
    pub fn new(files: Arc<dyn Files>) -> Self {
        Self { storage: salsa::Storage::default(), files, known: Mutex::default() }
    }

    pub fn analyse(&self, path: &Path) -> Arc<Analysis> {
        analysis(self, self.file(path)).clone()
    }
}

#[salsa::tracked(no_eq)]
fn parsed(db: &dyn Db, file: File, id: FileId) -> Arc<Parsed> {
    Arc::new(syntax::parse(id, file.contents(db).as_deref().unwrap_or_default()))
}

#[salsa::tracked(no_eq)]
fn imports(db: &dyn Db, root: File) -> Arc<Modules> {
    Arc::new(modules::load(root.path(db), &|path, id| {
        let file = db.file(path);
        Ok((file.contents(db).clone()?, parsed(db, file, id).clone()))
    }))
}

#[salsa::tracked]
fn senders(db: &dyn Db, root: File) -> Senders {
    check::senders(imports(db, root))
}

#[salsa::tracked(no_eq)]
fn analysis(db: &dyn Db, root: File) -> Arc<Analysis> {
    let modules = imports(db, root).clone();
    let mut checked = check::check(&modules, senders(db, root));
    let mut problems: Problems = std::mem::take(&mut checked.problems);
    problems.extend(modules.problems.iter().cloned());
    effects::judge(&checked.spec, &checked.roles, &modules.sources, &mut problems);
    cycles::refuse(&checked.spec, &mut problems);

    // Near a syntax error the tree is a guess, and so is anything that seems wrong with it.
    problems.retain(|(at, _)| !modules.list[at.file.0 as usize].parsed.is_doubtful(*at));

    let syntax_errors = modules.list.iter().flat_map(|module| &module.parsed.diagnostics);
    let mut diagnostics: Vec<Diagnostic> = syntax_errors.cloned().collect();
    diagnostics.extend(problems.into_iter().map(|(at, problem)| problem.diagnostic(at)));
    diagnostics.extend(modules.unreadable.clone());
    let sound = !diagnostics.iter().any(Diagnostic::is_error);
    // A mistake can hide a use, so only a spec without one is told what it never uses.
    if sound {
        let warnings = lints::warnings(&checked.spec, &checked.index);
        diagnostics.extend(warnings.into_iter().map(|(at, problem)| problem.diagnostic(at)));
    }
    // The functions of one step each declare its inputs, and so each find a mistake in them.
    let place = |diagnostic: &Diagnostic| diagnostic.labels.first().map(|label| label.span);
    diagnostics.sort_by_key(place);
    diagnostics.dedup_by(|a, b| place(a) == place(b) && a.message == b.message);

    let spec = sound.then_some(checked.spec);
    let compiled = Compiled { spec, sources: modules.sources.clone(), diagnostics };
    Arc::new(Analysis { compiled, modules, index: checked.index })
}
