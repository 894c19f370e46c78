//! What the page needs to know of a design before any step: its cast, settings and source.

use std::ops::ControlFlow;

use serde_json::{Value as Json, json};

use crate::Design;
use crate::diagnostic::render_plain;
use crate::ir::{ConstantKind, Type};
use crate::model::{Model, Outcome, Stepper};
use crate::play::Ages;
use crate::report::Narrator;
use crate::syntax::{KEYWORDS, RESERVED};
use crate::value::Instance;

/// How many initial worlds are offered.
const MAX_STARTS: usize = 200;

/// An instance's position in the outline's `instances`.
pub(super) fn seat(model: &Model, instance: Instance) -> u32 {
    model.program.counts[..instance.actor.index()].iter().sum::<u32>() + instance.index
}

pub(super) fn outline(design: &Design) -> Json {
    let narrator = design.narrator();
    let (spec, header) = (narrator.spec(), narrator.header());
    let instances = design.model.instances().map(|instance| {
        let actor = &spec.actors[instance.actor];
        json!({
            "name": narrator.name(instance),
            "actor": actor.name,
            "doc": actor.doc,
            "icon": actor.look.icon,
            "zone": actor.look.zone.map(|zone| zone.index()),
            "order": actor.look.order,
        })
    });
    let zones = spec.zones.iter().map(|zone| {
        json!({
            "name": zone.name,
            "doc": zone.doc,
            "layout": zone.layout,
            "column": zone.column,
            "plain": zone.plain,
        })
    });
    let properties = spec.properties.iter().map(|property| {
        json!({ "name": property.name, "kind": property.kind.keyword(), "doc": property.doc })
    });
    let settings = header.settings().map(|(name, value)| setting(&narrator, name, &value));
    let scenarios = spec.scenarios.iter().map(|it| json!({ "title": it.title, "doc": it.doc }));
    let files = design.sources.files.iter().map(|it| json!({ "name": it.name, "text": *it.text }));
    let warnings = design.warnings.iter().map(|warning| render_plain(warning, &design.sources));
    json!({
        "title": spec.title,
        "doc": spec.doc,
        "variant": header.variant,
        "variants": Json::from_iter(spec.variants.iter().map(|case| &*spec.cases[*case].name)),
        "settings": Json::from_iter(settings),
        "instances": Json::from_iter(instances),
        "zones": Json::from_iter(zones),
        "properties": Json::from_iter(properties),
        "scenarios": Json::from_iter(scenarios),
        "starts": starts(&narrator),
        "files": Json::from_iter(files),
        "keywords": Json::from_iter(RESERVED.iter().chain(KEYWORDS.iter()).copied()),
        "warnings": Json::from_iter(warnings),
    })
}

/// A parameter or a budget. One with no `cases` is a number.
fn setting(narrator: &Narrator, name: &str, value: &str) -> Json {
    let spec = narrator.spec();
    let param = spec.constants.iter().find(|it| it.kind == ConstantKind::Param && it.name == name);
    let budget = spec.budgets.iter().find(|budget| budget.name == name);
    let cases: Vec<&str> = match param.map(|param| &param.ty) {
        Some(Type::Bool) => vec!["false", "true"],
        Some(Type::Data(data, _)) => {
            spec.data[*data].cases.iter().map(|case| &*spec.cases[*case].name).collect()
        }
        _ => Vec::new(),
    };
    let doc = param.map(|param| &param.doc).or(budget.map(|budget| &budget.doc));
    json!({ "name": name, "value": value, "cases": cases, "doc": doc })
}

fn starts(narrator: &Narrator) -> Vec<String> {
    let mut starts = Vec::new();
    Stepper::new(narrator.model).listening().each_start(|start| {
        starts.push(describe(narrator, &start));
        if starts.len() < MAX_STARTS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    starts
}

fn describe(narrator: &Narrator, start: &Outcome) -> String {
    super::choices::summary(&narrator.start(start, &Ages::new(narrator.model, start)), None)
}
