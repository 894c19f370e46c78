//! A spec language and model checker for distributed systems.

pub mod analysis;
pub mod diagnostic;
pub mod format;
mod ids;
pub mod ir;
pub mod source;
pub mod syntax;
pub mod value;
pub mod vm;
