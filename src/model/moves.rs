//! One step that an instance might take, and what can stand in its way.

use super::Letter;
use crate::ir::{BudgetId, Fairness, FunctionId, Spec, Step, StepId};
use crate::value::{Instance, Value};
use crate::vm::Failure;

/// One step, as fairness counts them: a declared step with one set of inputs and one message.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Move {
    pub instance: Instance,
    /// `None` is the drop of a message that is cut off.
    pub step: Option<StepId>,
    /// The message and its sender if it is on one, then the inputs. Inputs are missing where the
    /// step was blocked or failed before they were known.
    pub arguments: Vec<Value>,
}

impl Move {
    pub fn declared<'s>(&self, spec: &'s Spec) -> Option<&'s Step> {
        self.step.map(|step| &spec.actors[self.instance.actor].steps[step])
    }

    /// The message that it is on.
    pub fn letter(&self, spec: &Spec) -> Option<Letter> {
        match &self.arguments[..self.first_input(spec)] {
            [message, Value::Instance(from)] => {
                Some(Letter { from: *from, to: self.instance, message: message.clone() })
            }
            _ => None,
        }
    }

    pub fn inputs(&self, spec: &Spec) -> &[Value] {
        &self.arguments[self.first_input(spec)..]
    }

    pub fn fairness(&self, spec: &Spec) -> Fairness {
        self.declared(spec).map_or(Fairness::Weak, |step| step.fairness)
    }

    pub fn is_fault(&self, spec: &Spec) -> bool {
        self.declared(spec).is_some_and(|step| step.kind.is_fault())
    }

    fn first_input(&self, spec: &Spec) -> usize {
        if self.declared(spec).is_some_and(|step| step.kind.messages().is_empty()) { 0 } else { 2 }
    }
}

/// Whether `atMost` and `spend` clauses count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Limits {
    Apply,
    /// As if they were deleted: nothing is counted or spent.
    Lifted,
    /// They block nothing, but each budget is still counted down, as far as 0.
    Tallied,
}

/// Why a step is not possible.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Down,
    /// It is a `restart`.
    NotDown,
    TimerNotSet,
    /// Its receiver is down, or the link at this position is false.
    CutOff {
        link: Option<usize>,
    },
    AtMost,
    Budget(BudgetId),
    /// The input at this position has nothing to choose from.
    NoInput(usize),
    Guard(FunctionId),
    /// Every outcome fails a `require`, or has nothing to `choose`.
    NoOutcome,
}

/// How a move stands before its guards are judged.
#[derive(Clone, Debug)]
pub enum Offer {
    Open,
    Blocked(Obstacle),
    /// An input or a link failed.
    Failed(Failure),
}
