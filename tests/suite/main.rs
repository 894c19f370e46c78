//! Every integration test, as one binary.

mod analysis;
mod fmt;
mod format;
mod language;
mod lsp;
mod syntax;
mod vm;
