//! Tells from a world alone whether a fault has happened on the way to it.

use super::notes::Event;
use super::space::Space;
use super::walker::number_in;
use crate::ir::{BudgetId, Step, StepId};
use crate::model::{CellId, Model};
use crate::vm::State;

pub struct Evidence {
    /// Counts and budgets that only faults change, with their values at the start.
    marks: Vec<(CellId, i64)>,
    /// Whether some fault leaves no such mark.
    has_gaps: bool,
}

impl Evidence {
    pub fn new(model: &Model) -> Evidence {
        let steps = || model.spec().actors.iter().flat_map(|actor| &actor.steps);
        let for_faults = |budget: &BudgetId| {
            steps().filter(|step| step.spends.contains(budget)).all(|step| step.kind.is_fault())
        };
        let budgets = (0..model.spec().budgets.len()).map(BudgetId::new).filter(for_faults);
        let whole =
            |b: BudgetId| (model.shape.cell(State::Budget(b)), model.program.budgets[b.index()]);
        let mut marks: Vec<_> = budgets.map(whole).collect();
        for instance in model.instances() {
            let steps = model.spec().actors[instance.actor].steps.iter().enumerate();
            let counted = steps.filter(|(_, step)| step.kind.is_fault() && step.at_most.is_some());
            marks.extend(counted.map(|(id, _)| (model.shape.count(instance, StepId::new(id)), 0)));
        }
        let leaves_mark =
            |step: &Step| step.at_most.is_some() || step.spends.iter().any(for_faults);
        Evidence { marks, has_gaps: steps().any(|step| step.kind.is_fault() && !leaves_mark(step)) }
    }

    /// What to note of a world that only a limit keeps from being stuck.
    pub fn of_fault(&self, space: &Space, row: &[u32]) -> Option<Event> {
        if self.marks.iter().any(|(cell, start)| number_in(space, row, *cell) != *start) {
            Some(Event::Masked)
        } else {
            self.has_gaps.then_some(Event::MaskedPerhaps)
        }
    }
}
