//! Whole worlds.

use std::rc::Rc;

use feynman::ir::{CaseId, Delivery};
use feynman::value::{Instance, Value};

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct World {
    pub shared: Vec<Value>,
    pub budgets: Vec<i64>,
    /// In declaration and index order.
    pub locals: Vec<Rc<Local>>,
    /// Sorted by [`Letter::place`], with each queue head first.
    pub letters: Vec<Letter>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Local {
    pub instance: Instance,
    pub variables: Vec<Value>,
    pub timers: Vec<bool>,
    /// By step.
    pub counts: Vec<i64>,
    pub is_up: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Letter {
    pub from: Instance,
    pub to: Instance,
    pub message: Value,
    pub is_ordered: bool,
    pub is_duplicating: bool,
}

impl Letter {
    pub fn new(from: Instance, to: Instance, message: Value, delivery: Delivery) -> Letter {
        let is_ordered = delivery == Delivery::Ordered;
        Letter { from, to, message, is_ordered, is_duplicating: delivery == Delivery::Duplicating }
    }

    /// The same for the letters of one queue, and for copies.
    fn place(&self) -> (Instance, Instance, Option<&Value>) {
        (self.from, self.to, (!self.is_ordered).then_some(&self.message))
    }

    pub fn is_one_of(&self, messages: &[CaseId]) -> bool {
        matches!(&self.message, Value::Case(case, _) if messages.contains(case))
    }
}

impl World {
    fn position(&self, instance: Instance) -> usize {
        self.locals.iter().position(|local| local.instance == instance).unwrap()
    }

    pub fn local(&self, instance: Instance) -> &Local {
        &self.locals[self.position(instance)]
    }

    pub fn local_mut(&mut self, instance: Instance) -> &mut Local {
        let at = self.position(instance);
        Rc::make_mut(&mut self.locals[at])
    }

    pub fn send(&mut self, letter: Letter) {
        if !(letter.is_duplicating && self.letters.contains(&letter)) {
            let behind = self.letters.partition_point(|other| other.place() <= letter.place());
            self.letters.insert(behind, letter);
        }
    }

    /// The positions of the queues' heads, and of one copy of every other letter.
    pub fn takeable(&self) -> impl Iterator<Item = usize> {
        let letters = &self.letters;
        (0..letters.len()).filter(|&at| at == 0 || letters[at - 1].place() != letters[at].place())
    }

    pub fn renamed(&self, rename: &impl Fn(Instance) -> Instance) -> World {
        let values = |values: &[Value]| values.iter().map(|value| value.renamed(rename)).collect();
        let mut world = self.clone();
        world.shared = values(&self.shared);
        for local in &mut world.locals {
            let local = Rc::make_mut(local);
            (local.instance, local.variables) = (rename(local.instance), values(&local.variables));
        }
        world.locals.sort_by_key(|local| local.instance);
        for letter in &mut world.letters {
            (letter.from, letter.to) = (rename(letter.from), rename(letter.to));
            letter.message = letter.message.renamed(rename);
        }
        world.letters.sort_by(|a, b| a.place().cmp(&b.place()));
        world
    }
}
