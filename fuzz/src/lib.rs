//! What the fuzz targets share.

use std::io;
use std::path::Path;
use std::sync::Arc;

use feynman::diagnostic::{Diagnostic, render_plain};
use feynman::source::Sources;
use feynman::{Checked, Design, Refusal, Settings};

/// Compiles a spec as far as a model. It can import only the standard library.
pub fn design(bytes: &[u8]) -> Result<Design, Refusal> {
    let (root, bytes) = (Path::new("spec.fey"), bytes.to_vec());
    let files = move |path: &Path| match path == root {
        true => Ok(bytes.clone()),
        false => Err(io::ErrorKind::NotFound.into()),
    };
    Checked::new(root, Arc::new(files))?.design(&Settings::default())
}

/// Every place must be inside its file, and every diagnostic safe to show on a terminal.
pub fn assert_presentable(diagnostics: &[Diagnostic], sources: &Sources) {
    for diagnostic in diagnostics {
        let labels = diagnostic.labels.iter().map(|label| label.span);
        for span in labels.chain(diagnostic.fixes.iter().map(|fix| fix.span)) {
            assert!(sources.file(span.file).text.get(span.range()).is_some(), "{diagnostic:?}");
        }
        let shown = render_plain(diagnostic, sources);
        assert!(!shown.contains(|it: char| it.is_control() && it != '\n'), "{shown:?}");
    }
}
