//! From the explanations of so many events to those of one more.

use std::cell::Cell;

use super::coupling::{Coupling, Sources};
use super::judge::Judge;
use super::leeway::Leeway;
use super::matcher::{Choice, Matcher};
use super::node::{Cause, Node, Pool};
use super::{Event, Log, is_logged};
use crate::ir::StepId;
use crate::model::{Limits, Outcome};
use crate::search::{Brake, Stop};
use crate::value::Instance;

/// For each node that a level may keep, how many it may reach by hidden steps.
const HIDDEN_PER_NODE: usize = 32;
/// Copying this many messages, or parts of a value, counts as trying one more world.
const PARTS_PER_WORLD: usize = 32;

/// Counts the worlds that are tried, and ends the search at a limit.
pub(super) struct Meter<'a> {
    pub brake: &'a Brake,
    pub most: u64,
    pub tried: Cell<u64>,
}

impl Meter<'_> {
    fn charge(&self, worlds: usize) -> Result<(), Stop> {
        self.tried.set(self.tried.get() + worlds as u64);
        let too_many = (self.tried.get() > self.most).then_some(Stop::States(self.most));
        too_many.or_else(|| self.brake.stop()).map_or(Ok(()), Err)
    }
}

/// How much of a level to keep.
#[derive(Clone, Copy)]
pub(super) struct Beam {
    pub width: usize,
    /// Whether it is worth a little work to learn that nothing is left out.
    pub is_whole: bool,
    /// Whether to go on with the other logs where one is at a dead end.
    pub is_tolerant: bool,
}

pub(super) struct Level {
    /// If no node gets further, those that were tried.
    pub nodes: Vec<Node>,
    /// Whether they explain one more event; or what stopped the work.
    pub progress: Result<bool, Stop>,
    /// Whether any node may have been left out.
    pub is_cut: bool,
}

pub(super) struct Climber<'a> {
    pub logs: &'a [Log],
    pub leeway: &'a Leeway<'a>,
    pub coupling: Coupling<'a>,
    pub matcher: Matcher<'a>,
    pub meter: &'a Meter<'a>,
    /// For each instance that has any, the steps that it may take unlogged.
    hidden: Vec<Vec<Event>>,
    choices: Vec<Choice>,
}

impl<'a> Climber<'a> {
    pub fn new(
        (logs, hidden): (&'a [Log], &[(Instance, StepId)]),
        (leeway, judge, limits): (&'a Leeway, &'a Judge, Limits),
        meter: &'a Meter,
    ) -> Self {
        let hidden = leeway.model.instances().map(|instance| unlogged(leeway, instance, hidden));
        let hidden: Vec<_> = hidden.filter(|events| !events.is_empty()).collect();
        let coupling = Coupling::new(leeway, logs, &hidden, judge);
        let matcher = Matcher::new(leeway, judge, limits);
        Climber { logs, leeway, coupling, matcher, meter, hidden, choices: Vec::new() }
    }

    /// The initial worlds that a run may begin in.
    pub fn first_level(&mut self, starts: &[Outcome]) -> Vec<Node> {
        let mut pool = Pool::default();
        for (start, outcome) in (0..).zip(starts) {
            let mut node = Node::new(self.leeway.model, outcome, self.logs.len(), start);
            self.matcher.enter(&mut node);
            if self.matcher.may_start() {
                pool.insert(node, self.leeway);
            }
        }
        pool.into_nodes()
    }

    /// Tries the nodes in order, and after them what hidden steps lead to, breadth first.
    pub fn climb(&mut self, nodes: Vec<Node>, beam: Beam) -> Level {
        let most_here = nodes.len().saturating_add(beam.width.saturating_mul(HIDDEN_PER_NODE));
        let (mut here, mut next) = (Pool::of(nodes), Pool::default());
        let (mut at, mut is_cut) = (0, false);
        while at < here.nodes.len() {
            if next.count >= beam.width || at >= most_here {
                is_cut = true;
                break;
            }
            match self.expand(at, (&mut here, &mut next), beam) {
                Ok(is_complete) => is_cut |= !is_complete,
                Err(stop) => {
                    return Level { nodes: here.into_nodes(), progress: Err(stop), is_cut };
                }
            }
            at += 1;
        }
        let progress = next.count > 0;
        let nodes = if progress { next } else { here }.into_nodes();
        Level { nodes, progress: Ok(progress), is_cut }
    }

    /// Adds a node's successors to the pools. Says whether that was all of them.
    fn expand(
        &mut self,
        at: usize,
        (here, next): (&mut Pool, &mut Pool),
        beam: Beam,
    ) -> Result<bool, Stop> {
        self.meter.charge(1)?;
        let Some(node) = &mut here.nodes[at] else { return Ok(true) };
        let room = beam.width - next.count;
        self.matcher.enter(node);
        let is_complete = self.gather(node, room, beam);
        let mut choices = std::mem::take(&mut self.choices);
        // The usual case: the node itself moves on, so that nothing in it is copied.
        if at + 1 == here.nodes.len()
            && let [Choice { cause: Cause::Log(_), .. }] = choices[..]
            && let Some((mut node, choice)) = here.nodes[at].take().zip(choices.pop())
        {
            self.matcher.take(&mut node, choice);
            next.insert(node, self.leeway);
        } else if let Some(parent) = here.nodes[at].clone().filter(|_| !choices.is_empty()) {
            let size = parent.network.size();
            for choice in choices.drain(..) {
                let written = choice.delta.writes.iter().map(|(_, value)| value.extent().parts);
                self.meter.charge((size + written.sum::<usize>()) / PARTS_PER_WORLD)?;
                let pool = if choice.cause == Cause::Hidden { &mut *here } else { &mut *next };
                let mut node = parent.clone();
                self.matcher.take(&mut node, choice);
                pool.insert(node, self.leeway);
            }
        }
        self.choices = choices;
        Ok(is_complete)
    }

    /// Fills `choices`, with at most `room` events. Says whether that was all of them.
    fn gather(&mut self, node: &Node, room: usize, beam: Beam) -> bool {
        let (matcher, choices, logs) = (&mut self.matcher, &mut self.choices, self.logs.len());
        let most = room + usize::from(beam.is_whole);
        let mut tried = Sources::new();
        choices.clear();
        loop {
            let mut sources = self.coupling.select(node, &tried);
            sources.retain(|source| !tried.contains(source));
            for log in sources.iter().filter(|source| **source < logs) {
                let event = self.logs[*log].event(node.positions[*log] as usize);
                if matcher.gather(node, (event, Cause::Log(*log as u32)), most, choices).is_break()
                {
                    choices.truncate(room);
                    return false;
                }
            }
            tried.extend_from_slice(&sources);
            if !beam.is_tolerant || !choices.is_empty() || sources.is_empty() {
                break;
            }
        }
        let mut hidden =
            tried.iter().filter_map(|it| self.hidden.get(it.checked_sub(logs)?)).peekable();
        if choices.len() >= room {
            return hidden.peek().is_none();
        }
        for event in hidden.flatten() {
            _ = matcher.gather(node, (event, Cause::Hidden), usize::MAX, choices);
        }
        true
    }
}

/// An instance's hidden steps; and the network's faults too, unless they are inferred.
fn unlogged(leeway: &Leeway, instance: Instance, hidden: &[(Instance, StepId)]) -> Vec<Event> {
    let (model, mut events) = (leeway.model, Vec::new());
    for (id, step) in (0..).map(StepId).zip(&model.spec().actors[instance.actor].steps) {
        let is_hidden = hidden.binary_search(&(instance, id)).is_ok();
        if is_hidden || !(is_logged(step) || leeway.infers) {
            let messages = step.kind.messages();
            let ons = messages.iter().copied().map(Some).chain(messages.is_empty().then_some(None));
            events.extend(ons.map(|on| Event::open(instance, Some(id), on)));
        }
    }
    if !leeway.infers && (model.shape.stops(instance.actor) || !model.spec().links.is_empty()) {
        let receives = leeway.declared(instance).receives.iter();
        events.extend(receives.map(|case| Event::open(instance, None, Some(*case))));
    }
    events
}
