//! The command line: one file for each command, and what they share.
//!
//! A command is `fn run(&Arguments) -> Result<Status, Refusal>`.

mod check;
mod explore;
mod files;
mod fmt;
mod limits;
mod load;
mod lsp;
mod output;
mod progress;
mod run;
mod test;

use std::process::ExitCode;

use clap::{ColorChoice, Parser, Subcommand};

use crate::report::Status;
use crate::{Refusal, with_stack};

const AFTER_HELP: &str = "\
Examples:
  feynman check lease-lock                    Check a built-in example
  feynman check design.fey --variant fixed    Check one variant of your own spec
  feynman check design.fey --set nodes=4      Change a parameter

Exit status: 0 all holds, 1 something is broken, 2 refused, 3 incomplete or untested.";

/// Finds the bugs in the design of a distributed system, by trying every order of events.
#[derive(Parser)]
#[command(name = "feynman", version, after_help = AFTER_HELP, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto", display_order = 900)]
    color: ColorChoice,
}

#[derive(Subcommand)]
enum Command {
    /// Explore every world of a spec, and judge its properties
    Check(check::Arguments),
    /// Run the `expect` blocks of specs
    Test(test::Arguments),
    /// Play a spec's scenarios, and tell their steps
    Run(run::Arguments),
    /// Step through a design by hand, in the browser
    Explore(explore::Arguments),
    /// Lay out specs in the one standard way
    Fmt(fmt::Arguments),
    /// Run the language server, on standard input and output
    Lsp(lsp::Arguments),
}

impl Command {
    fn run(&self) -> Result<Status, Refusal> {
        match self {
            Command::Check(arguments) => check::run(arguments),
            Command::Test(arguments) => test::run(arguments),
            Command::Run(arguments) => run::run(arguments),
            Command::Lsp(arguments) => lsp::run(arguments),
            Command::Explore(arguments) => explore::run(arguments),
            Command::Fmt(arguments) => fmt::run(arguments),
        }
    }
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    output::set_color(cli.color);
    let status = with_stack(|| cli.command.run()).unwrap_or_else(|refusal| {
        output::diagnostics(&refusal.diagnostics, &refusal.sources);
        Status::Refused
    });
    ExitCode::from(status as u8)
}
