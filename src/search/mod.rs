//! Exploring every world of a model.

mod findings;
mod options;

pub use findings::*;
pub use options::*;

pub fn check(_: &crate::model::Model, _: &Options) -> Result<Findings, Bug> {
    Err(Bug("this build has no search"))
}
