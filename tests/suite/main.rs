//! Every integration test, as one binary.

mod format;
mod syntax;
