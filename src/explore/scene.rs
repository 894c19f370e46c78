//! One world as the stage draws it.

use foldhash::HashMap;
use serde::Serialize;

use super::choices::{Button, Menu, Menus};
use super::history::History;
use super::outline::seat;
use super::truth::{Standing, Truth, standing, truths};
use crate::ir::{BudgetId, Delivery, FunctionId, SharedId, TimerId, VarId, Variable};
use crate::model::{Letter, Obstacle, Stepper, World};
use crate::play::Ages;
use crate::report::{Narrator, Reasoner};
use crate::value::{Instance, Value};
use crate::vm::State;

/// How many messages, rows of a card, and ends of cut links are drawn.
const MAX_FLIGHTS: usize = 300;
const MAX_ROWS: usize = 100;
const MAX_LINKED: usize = 64;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Scene {
    cards: Vec<Card>,
    flights: Vec<Flight>,
    /// How many messages are in flight besides.
    more_flights: usize,
    budgets: Vec<Budget>,
    shared: Vec<Reading>,
    /// From and to.
    cuts: Vec<[u32; 2]>,
    truths: Vec<Truth>,
    standing: Option<Standing>,
}

#[derive(Serialize)]
struct Card {
    up: bool,
    status: Option<String>,
    mood: Option<String>,
    rows: Vec<String>,
    /// Those that are set.
    timers: Vec<Timer>,
    variables: Vec<Reading>,
    buttons: Vec<Button>,
}

#[derive(Serialize)]
struct Timer {
    name: String,
    after: Option<String>,
}

#[derive(Serialize)]
struct Reading {
    name: String,
    value: String,
    /// By the last step.
    changed: bool,
}

#[derive(Serialize)]
struct Budget {
    name: String,
    left: String,
    whole: String,
}

/// A message in flight. Copies in a bag are one flight; those in a queue are not.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Flight {
    from: u32,
    to: u32,
    name: String,
    text: String,
    tone: Option<String>,
    copies: usize,
    /// How many are ahead of it in its queue.
    ahead: usize,
    cut_off: bool,
    sent_at: Option<usize>,
    menu: Option<Menu>,
}

struct Painter<'a> {
    narrator: &'a Narrator<'a>,
    stepper: Stepper<'a>,
    before: &'a World,
    world: &'a World,
    menus: Menus,
}

impl Scene {
    /// The world that a history ends in.
    pub fn new(reasoner: &mut Reasoner, history: &History, ages: &Ages, menus: Menus) -> Scene {
        let (narrator, world) = (reasoner.narrator, &history.end().world);
        let (model, spec) = (narrator.model, narrator.spec());
        let (stepper, before) = (Stepper::new(model), history.before().unwrap_or(world));
        let mut painter = Painter { narrator, stepper, before, world, menus };
        let budgets = spec.budgets.iter().enumerate().map(|(id, budget)| Budget {
            name: budget.name.clone(),
            left: narrator.value(world.get(model, State::Budget(BudgetId::new(id)))),
            whole: model.program.budgets[id].to_string(),
        });
        let (flights, more_flights) = painter.flights(ages);
        let standing = standing(reasoner, history);
        Scene {
            cards: model.instances().map(|instance| painter.card(instance)).collect(),
            flights,
            more_flights,
            budgets: budgets.collect(),
            shared: painter.readings(&spec.shared, |id| State::Shared(SharedId::new(id))),
            cuts: painter.cuts(),
            truths: truths(reasoner, history),
            standing,
        }
    }
}

impl Painter<'_> {
    fn card(&mut self, instance: Instance) -> Card {
        let (narrator, world) = (self.narrator, self.world);
        let actor = &narrator.spec().actors[instance.actor];
        let is = |state| world.get(narrator.model, state).is_true();
        let timers = (0..).map(TimerId).zip(&actor.timers);
        let timers = timers.filter(|(id, _)| is(State::Timer(instance, *id)));
        let timers = timers.map(|(_, it)| Timer { name: it.name.clone(), after: it.after.clone() });
        Card {
            up: is(State::Up(instance)),
            status: self.display(actor.look.status, instance).pop(),
            mood: self.display(actor.look.mood, instance).pop(),
            rows: self.display(actor.look.rows, instance),
            timers: timers.collect(),
            variables: self.readings(&actor.variables, |id| State::Var(instance, VarId::new(id))),
            buttons: self.menus.buttons.remove(&instance).unwrap_or_default(),
        }
    }

    /// The lines of one key of `display`, or its error.
    fn display(&mut self, function: Option<FunctionId>, instance: Instance) -> Vec<String> {
        let narrator = self.narrator;
        let line = |value: Value| match &value {
            Value::String(text) => narrator.sentence(text),
            other => narrator.value(other),
        };
        match function.map(|it| self.stepper.evaluate(self.world, it, Some(instance), &[])) {
            None | Some(Ok(Value::None)) => Vec::new(),
            Some(Ok(rows @ (Value::List(_) | Value::Set(_) | Value::Bag(_)))) => {
                let more = rows.size().checked_sub(MAX_ROWS).filter(|more| *more > 0);
                let more = more.map(|more| format!("… and {more} more"));
                rows.elements().take(MAX_ROWS).map(line).chain(more).collect()
            }
            Some(Ok(value)) => vec![line(value)],
            Some(Err(failure)) => vec![format!("`display` fails: {}", narrator.failure(&failure))],
        }
    }

    fn readings(&self, variables: &[Variable], state: impl Fn(usize) -> State) -> Vec<Reading> {
        let read = |(id, variable): (usize, &Variable)| {
            let [old, new] =
                [self.before, self.world].map(|w| w.get(self.narrator.model, state(id)));
            let value = self.narrator.value(new);
            Reading { name: variable.name.clone(), value, changed: old != new }
        };
        variables.iter().enumerate().map(read).collect()
    }

    /// Oldest first, and how many are left out.
    fn flights(&mut self, ages: &Ages) -> (Vec<Flight>, usize) {
        let (narrator, model) = (self.narrator, self.narrator.model);
        let (mut flights, mut more) = (Vec::<Flight>::new(), 0);
        let mut bagged: HashMap<&Letter, usize> = HashMap::default();
        let mut queues: HashMap<_, (&Letter, usize)> = HashMap::default();
        for letter in ages.letters() {
            if let Some(at) = bagged.get(letter) {
                flights[*at].copies += 1;
                continue;
            }
            if flights.len() == MAX_FLIGHTS {
                more += 1;
                continue;
            }
            let (mut menu, mut ahead) = (self.menus.letters.remove(letter), 0);
            if model.delivery(&letter.message) == Delivery::Ordered {
                let (head, length) = queues.entry((letter.from, letter.to)).or_insert((letter, 0));
                ahead = std::mem::replace(length, *length + 1);
                if ahead > 0 {
                    let why = format!("it is queued behind {}", narrator.value(&head.message));
                    menu = Some(Menu::refusing(format!("gets {}", narrator.letter(letter)), why));
                }
            } else {
                bagged.insert(letter, flights.len());
            }
            let message = narrator.message(letter);
            flights.push(Flight {
                from: seat(model, letter.from),
                to: seat(model, letter.to),
                name: message.name,
                text: message.text,
                tone: message.tone,
                copies: 1,
                ahead,
                cut_off: matches!(self.stepper.cut_off(self.world, letter), Ok(Some(_))),
                sent_at: ages.sent_at(letter),
                menu,
            });
        }
        (flights, more)
    }

    fn cuts(&mut self) -> Vec<[u32; 2]> {
        let model = self.narrator.model;
        let linked = if model.spec().links.is_empty() { 0 } else { MAX_LINKED };
        let ends = || model.instances().take(linked);
        let pairs = ends().flat_map(|from| ends().map(move |to| (from, to)));
        let cut = pairs.filter(|&(from, to)| {
            let why = self.stepper.cut_off(self.world, &Letter { from, to, message: Value::None });
            from != to && matches!(why, Ok(Some(Obstacle::CutOff { link: Some(_) })))
        });
        cut.map(|(from, to)| [seat(model, from), seat(model, to)]).collect()
    }
}
