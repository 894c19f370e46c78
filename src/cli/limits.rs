//! The flags that say how much a search may use.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::search::Options;

const MAX_THREADS: u64 = 1024;
/// By convention, 128 plus the number of the signal.
const INTERRUPTED: i32 = 130;

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
pub(super) struct Resources {
    /// Use this many threads [default: every core]
    #[arg(long, value_name = "N", value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..=MAX_THREADS))]
    pub threads: Option<usize>,

    /// Stop after this long, such as 30s, 5m or 2h
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub time_limit: Option<Duration>,

    /// Stop at this much memory, such as 512MiB or 2GiB [default: 75% of what is available]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub memory_limit: Option<u64>,
}

impl Resources {
    pub fn options(&self) -> Options {
        let Resources { threads, time_limit, memory_limit } = *self;
        Options { threads, time_limit, memory_limit, interrupt: interrupt(), ..Options::default() }
    }
}

/// A flag that Ctrl-C sets. A second Ctrl-C ends the process at once. Call it just once.
pub(super) fn interrupt() -> Arc<AtomicBool> {
    let flag = Arc::new(AtomicBool::new(false));
    let seen = flag.clone();
    // With no handler, Ctrl-C still ends the process.
    let _ = ctrlc::set_handler(move || {
        if seen.swap(true, Ordering::Relaxed) {
            std::process::exit(INTERRUPTED);
        }
    });
    flag
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let units = [("ms", 0.001), ("", 1.0), ("s", 1.0), ("m", 60.0), ("min", 60.0), ("h", 3600.0)];
    let seconds =
        amount(text, &units).and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or("write a time such as 500ms, 30s, 5m or 2h")
}

fn size(text: &str) -> Result<u64, &'static str> {
    let [k, m, g, t] = [1, 2, 3, 4].map(|power| 1024f64.powi(power));
    let binary =
        [("kib", k), ("mib", m), ("gib", g), ("tib", t), ("k", k), ("m", m), ("g", g), ("t", t)];
    let decimal = [("b", 1.0), ("", 1.0), ("kb", 1e3), ("mb", 1e6), ("gb", 1e9), ("tb", 1e12)];
    match amount(text, &binary).or(amount(text, &decimal)) {
        Some(bytes) if bytes >= 1e6 => Ok(bytes as u64),
        _ => Err("write a size of 1MB or more, such as 512MiB or 2GiB"),
    }
}

/// A number times its unit.
fn amount(text: &str, units: &[(&str, f64)]) -> Option<f64> {
    let number = text.trim_end_matches(|character: char| character.is_ascii_alphabetic());
    let (_, scale) =
        units.iter().find(|(unit, _)| unit.eq_ignore_ascii_case(&text[number.len()..]))?;
    number.trim().parse().ok().filter(|number: &f64| *number >= 0.0).map(|number| number * scale)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_and_sizes_take_units() {
        let times = ["1.5s", "250ms", "2m", "7"].map(|text| duration(text).unwrap().as_millis());
        assert_eq!(times, [1_500, 250, 120_000, 7_000]);
        let sizes = ["2GiB", "512 mib", "1.5GB", "64M"].map(|text| size(text).unwrap());
        assert_eq!(sizes, [2 << 30, 512 << 20, 1_500_000_000, 64 << 20]);
        assert!(
            ["", "s", "-1s", "1e400", "3 days", "nan"].iter().all(|text| duration(text).is_err())
        );
        assert!(["512", "GiB", "-1GiB", "2XB"].iter().all(|text| size(text).is_err()));
    }
}
