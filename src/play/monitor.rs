//! Judging the safety properties along one run.

use crate::ir::{PropertyId, PropertyKind};
use crate::model::{Model, Stepper, Trace, World};
use crate::value::Value;
use crate::vm::Failure;

/// A safety property that is false, or that fails.
#[derive(Clone, Debug)]
pub struct Breach {
    pub property: PropertyId,
    /// The first of its `for` values that does it.
    pub binding: Vec<Value>,
    pub failure: Option<Failure>,
}

pub struct Monitor<'m> {
    stepper: Stepper<'m>,
    /// Each safety property, with every combination of its `for` values.
    watched: Vec<(PropertyId, Bindings)>,
}

type Bindings = Result<Vec<Vec<Value>>, Failure>;

impl<'m> Monitor<'m> {
    pub fn new(model: &'m Model) -> Self {
        let mut stepper = Stepper::new(model).listening();
        let watched = (model.spec().properties.iter().enumerate())
            .filter(|(_, property)| property.kind.is_safety())
            .map(|(id, property)| (PropertyId::new(id), stepper.bindings(property)))
            .collect();
        Monitor { stepper, watched }
    }

    /// What a world breaks, and the step to it from `before`, in declaration order.
    pub fn breaches(&mut self, before: Option<&World>, world: &World) -> Vec<Breach> {
        let stepper = &mut self.stepper;
        stepper.set_before(before.unwrap_or(world));
        let mut at_rest = None;
        let breaches = self.watched.iter().filter_map(|(id, bindings)| {
            let property = &stepper.model().spec().properties[*id];
            let applies = match property.kind {
                PropertyKind::EveryStep => before.is_some(),
                PropertyKind::AtRest => *at_rest.get_or_insert_with(|| stepper.is_at_rest(world)),
                _ => true,
            };
            let breach = |binding: &[Value], failure| {
                Some(Breach { property: *id, binding: binding.to_vec(), failure })
            };
            match bindings {
                Err(failure) => breach(&[], Some(failure.clone())),
                Ok(_) if !applies => None,
                Ok(bindings) => bindings.iter().find_map(|binding| {
                    match stepper.evaluate(world, property.claim, None, binding) {
                        Ok(holds) if holds.is_true() => None,
                        result => breach(binding, result.err()),
                    }
                }),
            }
        });
        breaches.collect()
    }

    /// The first breach of each property along a trace, with the number of steps taken by then.
    pub fn watch(mut self, trace: &Trace) -> Vec<(usize, Breach)> {
        let steps = trace.steps.iter().chain(&trace.cycle).map(|step| &step.outcome);
        let ends = [&trace.start].into_iter().chain(steps);
        let mut found = Vec::new();
        for (at, end) in ends.take_while(|end| end.failure.is_none()).enumerate() {
            let before = at.checked_sub(1).map(|before| trace.world(before));
            for breach in self.breaches(before, &end.world) {
                self.watched.retain(|(id, _)| *id != breach.property);
                found.push((at, breach));
            }
        }
        found
    }
}
