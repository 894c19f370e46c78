//! Every integration test, as one binary.

mod analysis;
mod fmt;
mod format;
mod language;
mod syntax;
mod vm;
