//! Bytecode, its compiler and its interpreter. It knows nothing of the search.

mod host;

pub use host::{Halted, Host, Mark, State};
