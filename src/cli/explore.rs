//! `feynman explore`.

use std::io::ErrorKind;
use std::net::{Ipv4Addr, TcpListener};

use super::load::SpecArguments;
use super::output;
use crate::Refusal;
use crate::diagnostic::{Diagnostic, harmless};
use crate::explore::{Session, Watched, serve};
use crate::report::Status;

/// Tried first, so that an address from last time still works.
const USUAL_PORT: u16 = 4339;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    spec: SpecArguments,

    /// Listen on this port; 0 is any free one [default: 4339, or any if that is taken]
    #[arg(long, value_name = "N")]
    port: Option<u16>,

    /// Print the address, and do not open a browser
    #[arg(long)]
    no_open: bool,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status, Refusal> {
    let (origin, settings) = (arguments.spec.origin()?, arguments.spec.settings());
    let watched = Watched::new(origin.path, origin.files)?;
    let design = watched.checked.design(&settings)?;
    output::diagnostics(&design.warnings, &design.sources);

    let listener = listen(arguments.port)?;
    let address = format!("http://{}/", listener.local_addr().map_err(cannot_serve)?);
    let title = harmless(&design.model.spec().title);
    let built_in = if origin.built_in { " (built-in example)" } else { "" };
    output::print(&format!("Exploring {title}{built_in} at {address}\n"))?;
    output::tell("Ctrl-C stops it.\n");
    if !arguments.no_open && open::that_detached(&address).is_err() {
        output::tell("No browser would start. Open the address in one yourself.\n");
    }
    serve(listener, Session::new(watched, settings)).map_err(cannot_serve)?;
    Ok(Status::Holds)
}

fn listen(port: Option<u16>) -> Result<TcpListener, Refusal> {
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    let Some(port) = port else {
        return bind(USUAL_PORT).or_else(|_| bind(0)).map_err(cannot_serve);
    };
    bind(port).map_err(|error| {
        let mistake = Diagnostic::error(match error.kind() {
            ErrorKind::AddrInUse => format!("port {port} is already in use"),
            _ => format!("cannot listen on port {port}: {error}"),
        });
        mistake.hint("choose another, or leave `--port` out to get a free one").into()
    })
}

fn cannot_serve(error: std::io::Error) -> Refusal {
    Diagnostic::error(format!("cannot serve the explorer: {error}")).into()
}
