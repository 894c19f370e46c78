//! Reports for a terminal. The text has ANSI styles, which whoever prints it may strip.

mod check;
mod page;
mod run;
mod section;
mod stats;
mod story;

pub use check::{Look, check};
pub use page::{BAD, DEFAULT_WIDTH, DOUBTFUL, FAINT, GOOD, PLAIN, Page, STRONG};
pub use run::run;
pub use section::{Mark, Section, sections};
