//! The project's own specs, under every switch.

use std::path::Path;
use std::sync::Arc;

use feynman::ir::PropertyId;
use feynman::{Checked, Options, Settings, with_stack};

use crate::compare::Solved;
use crate::trial::{SWITCHES, engine, usual};

fn load(path: &Path) -> Checked {
    Checked::new(path, Arc::new(|path: &Path| std::fs::read(path))).unwrap()
}

/// Compares each `expect` that has at most `WORLDS` worlds, and gives their number.
fn compare_folder(folder: &str) -> usize {
    let most_worlds = std::env::var("WORLDS").map_or(1000, |text| text.parse().unwrap());
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut compared = 0;
    for path in paths.filter(|path| path.extension().is_some_and(|end| end == "fey")) {
        let checked = load(&path);
        for settings in checked.spec.expectations.iter().map(|expectation| &expectation.settings) {
            // A million turns of a loop, in each of the searches, would take most of the time.
            if settings.variant.as_deref() == Some("endlessLoop") {
                continue;
            }
            let Some(solved) = Solved::new(&checked, settings, most_worlds) else { continue };
            let design = checked.design(settings).unwrap();
            let switches = (0..SWITCHES).map(|bit| 1 << bit).chain([0, !0, !1]);
            for (bits, symmetry) in
                switches.map(|bits| (bits, true)).chain([(0, false), (!1, false)])
            {
                let (engine, fewest_faults) = (engine(bits), bits == !1);
                let options =
                    Options { engine, symmetry, fewest_faults, threads: Some(2), ..usual() };
                if let Err(complaint) = solved.search(&design, &options) {
                    panic!("{} with {settings:?}: {complaint}", path.display());
                }
            }
            compared += 1;
        }
    }
    println!("{folder}: {compared} expectations compared");
    compared
}

#[test]
fn the_cases_get_the_true_verdicts_under_every_switch() {
    assert!(with_stack(|| compare_folder("tests/cases")) >= 100);
}

#[test]
fn the_examples_and_benchmarks_get_the_true_verdicts_under_every_switch() {
    assert!(with_stack(|| compare_folder("examples") + compare_folder("bench")) >= 4);
}

#[test]
fn symmetry_stores_one_world_for_each_class() {
    let managers =
        |count: &str| Settings { variant: None, values: vec![("managers".into(), count.into())] };
    let fixed = Settings { variant: Some("fixed".into()), values: Vec::new() };
    let pinned = [
        ("bench/two-phase.fey", managers("3"), 80),
        ("bench/two-phase.fey", managers("5"), 314),
        ("bench/paxos.fey", Settings::default(), 17_916),
        ("examples/lease-lock.fey", fixed, 7_532),
    ];
    with_stack(|| {
        for (path, settings, classes) in &pinned {
            let design = load(Path::new(path)).design(settings).unwrap();
            let properties = (0..).map(PropertyId).zip(&design.model.spec().properties);
            let only =
                Vec::from_iter(properties.filter(|(_, p)| !p.kind.is_liveness()).map(|(id, _)| id));
            for bits in [0, !1] {
                let options = Options { only: only.clone(), engine: engine(bits), ..usual() };
                assert_eq!(design.check(&options).unwrap().states, *classes, "{path}");
            }
        }
    });
}
