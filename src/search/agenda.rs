//! Turns a spec's properties, `final`s and `bound`s into questions, and says what each answer means.

use super::Options;
use super::group::Group;
use super::judge::{Answer, Optician, Question};
use super::notes::Event;
use crate::ir::{FunctionId, PropertyId, PropertyKind};
use crate::model::{Model, Stepper};
use crate::value::Value;
use crate::vm::Failure;

/// A property that is to be judged.
pub struct Goal {
    pub property: PropertyId,
    pub kind: PropertyKind,
    /// Its `for` values, unless working those out failed.
    pub bindings: Result<Vec<Vec<Value>>, Failure>,
    /// For each binding, the first that a renaming turns it into. That one stands for it.
    pub orbits: Vec<usize>,
}

/// Questions that are asked together.
#[derive(Default)]
pub struct Sheet {
    pub questions: Vec<Question>,
    /// By question: the event of its being false, true, and of its failing.
    meanings: Vec<[Option<Event>; 3]>,
}

/// One binding of a liveness property, with positions in `Agenda::world`.
pub struct Promise {
    pub goal: usize,
    pub binding: usize,
    pub premise: Option<usize>,
    pub claim: usize,
}

#[derive(Default)]
pub struct Agenda {
    pub goals: Vec<Goal>,
    /// Asked of every world, of worlds at rest, and of every step.
    pub world: Sheet,
    pub rest: Sheet,
    pub step: Sheet,
    pub bounds: Sheet,
    pub finals: Sheet,
    pub promises: Vec<Promise>,
}

pub fn chosen(model: &Model, options: &Options) -> impl Iterator<Item = PropertyId> {
    let all = (0..model.spec().properties.len()).map(PropertyId::new);
    all.filter(|id| options.only.is_empty() || options.only.contains(id))
}

impl Agenda {
    /// `searched` is a copy of `plain`, and gains the functions that the questions need.
    pub fn new(plain: &Model, searched: &mut Model, options: &Options, group: &Group) -> Agenda {
        let mut agenda = Agenda::default();
        let optician = &mut Optician::new(searched);
        for id in chosen(plain, options) {
            agenda.add_goal(plain, optician, id, group);
        }
        for bound in &plain.spec().bounds {
            agenda.bounds.add(optician, *bound, &[Vec::new()], |_| [None; 3]);
        }
        for condition in plain.spec().finals.iter().filter(|_| options.stuck) {
            agenda.finals.add(optician, *condition, &[Vec::new()], |_| [None; 3]);
        }
        agenda
    }

    fn add_goal(&mut self, plain: &Model, optician: &mut Optician, id: PropertyId, group: &Group) {
        let (property, goal) = (&plain.spec().properties[id], self.goals.len());
        let bindings = Stepper::new(plain).bindings(property);
        let lists = bindings.as_deref().unwrap_or_default();
        let orbits = group.orbits(lists);
        let sheet = match property.kind {
            PropertyKind::AtRest => &mut self.rest,
            PropertyKind::EveryStep => &mut self.step,
            _ => &mut self.world,
        };
        let fails = Some(Event::Fails(goal));
        let premises = property.premise.map(|premise| {
            // A safety property's premise is part of its claim, which fails wherever it does.
            let meaning =
                [None, Some(Event::Tested(goal)), fails.filter(|_| property.kind.is_liveness())];
            sheet.add(optician, premise, lists, |_| meaning)
        });
        let claims = sheet.add(optician, property.claim, lists, |binding| match property.kind {
            PropertyKind::Reachable => [None, Some(Event::Reaches(goal, orbits[binding])), fails],
            kind if kind.is_safety() => [Some(Event::Breaks(goal)), None, fails],
            _ => [None, None, fails],
        });
        if property.kind.is_liveness() {
            let distinct = (0..lists.len()).filter(|binding| orbits[*binding] == *binding);
            self.promises.extend(distinct.map(|binding| Promise {
                goal,
                binding,
                premise: premises.map(|first| first + binding),
                claim: claims + binding,
            }));
        }
        self.goals.push(Goal { property: id, kind: property.kind, bindings, orbits });
    }
}

impl Sheet {
    pub fn events(&self, answers: &[Answer]) -> impl Iterator<Item = Event> {
        self.meanings.iter().zip(answers).filter_map(|(meaning, answer)| meaning[*answer as usize])
    }

    /// Adds a question for each list of arguments, and gives the position of the first.
    fn add(
        &mut self,
        optician: &mut Optician,
        function: FunctionId,
        lists: &[Vec<Value>],
        meaning: impl Fn(usize) -> [Option<Event>; 3],
    ) -> usize {
        let first = self.questions.len();
        self.questions.extend(Question::all(optician, function, lists));
        self.meanings.extend((0..lists.len()).map(meaning));
        first
    }
}
