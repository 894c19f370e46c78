//! Every integration test, as one binary.

mod analysis;
mod format;
mod syntax;
mod vm;
