//! `feynman run`.

use super::load::SpecArguments;
use super::output;
use crate::Refusal;
use crate::report::{RunReport, Status, text};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    spec: SpecArguments,

    /// Play just this scenario (repeatable)
    #[arg(long, value_name = "TITLE")]
    scenario: Vec<String>,

    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status, Refusal> {
    let report = output::refusing_as_json(arguments.json, play(arguments))?;
    if arguments.json {
        output::print_json(&report)?;
    } else {
        output::print(&text::run(&report, output::width()))?;
    }
    let passed = report.scenarios.iter().all(|scenario| scenario.passed);
    Ok(if passed { Status::Holds } else { Status::Broken })
}

fn play(arguments: &Arguments) -> Result<RunReport, Refusal> {
    let design = arguments.spec.load()?;
    let named = arguments.scenario.iter().map(|title| design.scenario(title).cloned());
    let named: Vec<_> = named.collect::<Result<_, _>>()?;
    Ok(design.run(if named.is_empty() { design.scenarios() } else { &named }))
}
