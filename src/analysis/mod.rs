//! From files to a typed spec: imports, names, types, effects and lints.
//!
//! Every pass carries on after a mistake, so one run reports all of them and an editor has
//! answers about a file that is half typed.

mod builtins;
mod check;
mod coverage;
mod cycles;
mod database;
mod effects;
mod index;
mod lints;
mod modules;
mod problem;
#[cfg(test)]
mod tests;
mod types;

use std::io;
use std::path::Path;
use std::sync::Arc;

use crate::diagnostic::Diagnostic;
use crate::ir::Spec;
use crate::source::Sources;

pub(crate) use database::Database;

/// The passes recurse over trees as deep as the parser allows, which takes this much stack.
pub(crate) const STACK_SIZE: usize = 64 << 20;

/// Where a spec and its imports are read from.
pub trait Files: Send + Sync {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;
}

impl<F: Fn(&Path) -> io::Result<Vec<u8>> + Send + Sync> Files for F {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self(path)
    }
}

#[derive(Clone, Debug)]
pub struct Compiled {
    /// There is one unless a diagnostic is an error.
    pub spec: Option<Spec>,
    pub sources: Sources,
    /// In the order of their places.
    pub diagnostics: Vec<Diagnostic>,
}

/// Compiles the spec at `path`, with all that it imports.
pub fn compile(path: &Path, files: Arc<dyn Files>) -> Compiled {
    let run = || {
        let analysis = Database::new(files.clone()).analyse(path);
        Arc::unwrap_or_clone(analysis).compiled
    };
    std::thread::scope(|scope| {
        match std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, run) {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            // Where address space is capped, the caller's stack still serves any ordinary spec.
            Err(_) => run(),
        }
    })
}
