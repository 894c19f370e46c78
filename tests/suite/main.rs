//! Every integration test, as one binary.

mod analysis;
mod cli;
mod command;
mod conform;
#[cfg(unix)]
mod docs;
mod explore;
mod exports;
mod fmt;
mod format;
mod language;
mod library;
mod lsp;
mod reports;
mod scenarios;
mod simulate;
mod starting;
mod syntax;
mod vm;
