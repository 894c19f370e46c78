//! `feynman completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, output};
use crate::Refusal;
use crate::report::Status;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The shell that will read the script
    shell: Shell,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status, Refusal> {
    // The generator panics if it cannot write, so it never gets the real output.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Cli::command(), "feynman", &mut script);
    output::print_bytes(&script)?;
    Ok(Status::Holds)
}
