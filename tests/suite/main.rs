//! Every integration test, as one binary.

mod analysis;
mod cli;
mod command;
#[cfg(unix)]
mod docs;
mod exports;
mod fmt;
mod format;
mod language;
mod library;
mod lsp;
mod reports;
mod scenarios;
mod starting;
mod syntax;
mod vm;
