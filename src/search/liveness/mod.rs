//! Judges the liveness properties on the explored worlds.
//!
//! All four kinds are one question. A promise is *made* in some worlds, and stays *open* along the
//! steps within a region. It is broken if, while open, a run can rest or go round a fair loop.

mod bits;
mod cycle;
mod graph;
mod loops;
mod moves;
mod sweeps;

use bits::Bits;
pub use cycle::Edge;
use graph::Graph;
use moves::Moves;

use super::levels::Levels;
use super::notes::Rank;
use super::walker::spent_in;
use super::{Doubt, Setback};
use crate::ir::PropertyKind;

/// A way to a world, and a loop from there back to it that is empty if the run rests.
pub struct Lasso {
    pub rank: Rank,
    pub binding: usize,
    pub way: Vec<u32>,
    pub cycle: Vec<Edge>,
}

/// What was found for one goal.
#[derive(Default)]
pub struct Ruling {
    pub lasso: Option<Lasso>,
    pub doubt: Option<Doubt>,
}

/// A generous guess at the memory that judging will take.
pub fn bytes_needed(worlds: u64, transitions: u64) -> u64 {
    24 * worlds + 4 * transitions
}

/// One ruling for each goal, liveness or not.
pub fn judge(levels: &mut Levels) -> Result<Vec<Ruling>, Setback> {
    let (agenda, brake) = (levels.setting.agenda, levels.setting.space.brake);
    let mut rulings: Vec<Ruling> = agenda.goals.iter().map(|_| Ruling::default()).collect();
    if agenda.promises.is_empty() {
        levels.store.close();
        return Ok(rulings);
    }
    let (graph, built) = Graph::build(levels);
    let cut_short = Setback::stop(built)?;
    levels.store.close();
    brake.wind_up();
    for (at, promise) in agenda.promises.iter().enumerate() {
        let ruling = &mut rulings[promise.goal];
        let stop = Setback::stop(Inquiry::new(levels, &graph, at).rule(levels, ruling))?;
        ruling.doubt = stop.or(cut_short).map(Doubt::Stopped).or(ruling.doubt);
    }
    Ok(rulings)
}

struct Inquiry<'g> {
    graph: &'g Graph,
    binding: usize,
    /// Where the claim is false.
    unmet: &'g Bits,
    region: Bits,
    made: Bits,
}

impl<'g> Inquiry<'g> {
    fn new(levels: &Levels, graph: &'g Graph, at: usize) -> Self {
        let agenda = levels.setting.agenda;
        let (promise, (premise, unmet)) = (&agenda.promises[at], &graph.promises[at]);
        let first = |end: usize| Bits::up_to(end.min(graph.worlds), graph.worlds);
        let (region, made) = match agenda.goals[promise.goal].kind {
            PropertyKind::EventuallyAlways => (first(usize::MAX), first(usize::MAX)),
            PropertyKind::Eventually => (unmet.clone(), unmet.and(&first(levels.level(0).end))),
            _ => (unmet.clone(), unmet.and(premise)),
        };
        Inquiry { graph, binding: promise.binding, unmet, region, made }
    }

    fn rule(&self, levels: &mut Levels, ruling: &mut Ruling) -> Result<(), Setback> {
        levels.setting.space.brake.check()?;
        let (graph, mut open) = (self.graph, self.made.clone());
        sweeps::spread(graph, &self.region, &mut open);
        let fails = open.meets(&graph.fails).then_some(Doubt::StepFails);
        ruling.doubt =
            fails.or(ruling.doubt).or(open.meets(&graph.leaves).then_some(Doubt::LeavesBound));

        let rests = graph.at_rest.and(self.unmet).and(&open);
        let mut moves = Moves::new(graph, &levels.store, &mut levels.scouts[0].walker);
        let components = loops::fair_components(&mut moves, open, self.unmet)?;
        let mut ends = rests.clone();
        components.iter().flatten().for_each(|world| _ = ends.insert(*world));
        let Some((rank, tail)) = self.nearest(levels, &ends) else { return Ok(()) };
        if ruling.lasso.as_ref().is_some_and(|best| best.rank <= rank) {
            return Ok(());
        }
        let end = tail[tail.len() - 1];
        let mut moves = Moves::new(graph, &levels.store, &mut levels.scouts[0].walker);
        let cycle = match components.iter().find(|worlds| worlds.binary_search(&end).is_ok()) {
            Some(component) if !rests.has(end) => {
                cycle::through(&mut moves, component, end, self.unmet)?
            }
            _ => Vec::new(),
        };
        let brake = levels.setting.space.brake;
        let mut way = brake.without_limits(|| levels.way_to(tail[0]))?;
        way.extend(&tail[1..]);
        ruling.lasso = Some(Lasso { rank, binding: self.binding, way, cycle });
        Ok(())
    }

    /// The best of `ends` to reach with the promise open, and the way there from where it was made.
    fn nearest(&self, levels: &Levels, ends: &Bits) -> Option<(Rank, Vec<u32>)> {
        ends.iter().next()?;
        let (setting, walker) = (levels.setting, &levels.scouts[0].walker);
        let mut parents = vec![u32::MAX; self.graph.worlds];
        let mut made = self.made.iter().peekable();
        let (mut frontier, mut best) = (Vec::new(), None::<(Rank, u32)>);
        for depth in 0.. {
            let level_end = levels.level(depth).end;
            while let Some(world) = made.next_if(|world| (*world as usize) < level_end) {
                if std::mem::replace(&mut parents[world as usize], world) == u32::MAX {
                    frontier.push(world);
                }
            }
            let ranked = frontier.iter().filter(|world| ends.has(**world)).map(|world| {
                let spent = spent_in(setting.space, &walker.row_of(levels.store.key(*world)));
                (Rank::new(depth, spent, setting.options.fewest_faults), *world)
            });
            best = ranked.chain(best).min();
            let best_to_come = Rank::new(depth + 1, 0, setting.options.fewest_faults);
            let is_over = frontier.is_empty() && made.peek().is_none();
            if is_over || best.is_some_and(|(rank, _)| rank < best_to_come) {
                break;
            }
            for world in std::mem::take(&mut frontier) {
                for &next in self.graph.successors(world) {
                    if self.region.has(next) && parents[next as usize] == u32::MAX {
                        parents[next as usize] = world;
                        frontier.push(next);
                    }
                }
            }
        }
        let (rank, end) = best?;
        let back = |world: &u32| Some(parents[*world as usize]).filter(|parent| parent != world);
        let mut tail: Vec<_> = std::iter::successors(Some(end), back).collect();
        tail.reverse();
        Some((rank, tail))
    }
}
