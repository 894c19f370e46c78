//! The language server, through its protocol.

mod client;
mod editing;
mod reading;
mod session;
