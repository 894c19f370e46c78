//! The explorer: a page that shows a design running, served live or saved as one file.
//!
//! All meaning is worked out here, from the one `model`. The page in `page/` only draws it.

mod checking;
mod choices;
mod exhibit;
mod history;
mod keys;
mod outline;
mod scene;
mod server;
mod session;
mod truth;
mod viewer;
mod watch;

pub use exhibit::{Exhibit, Verdicts};
pub use server::serve;
pub use session::Session;
pub use viewer::viewer;
pub use watch::Watched;
