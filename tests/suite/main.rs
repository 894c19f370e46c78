//! Every integration test, as one binary.

mod analysis;
mod cli;
mod command;
mod exports;
mod fmt;
mod format;
mod language;
mod lsp;
mod reports;
mod scenarios;
mod syntax;
mod vm;
