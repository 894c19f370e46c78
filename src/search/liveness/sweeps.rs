//! Reachability by sweeps over the worlds in order.
//!
//! A sweep reads the edges as they lie in memory and keeps its state in bits that fit in the cache,
//! so it is many times quicker than a walk. Most edges lead to later worlds, so few are needed.

use super::bits::Bits;
use super::graph::Graph;

/// After this many sweeps back, a component is left to Tarjan's algorithm.
const MOST_SWEEPS: usize = 16;

/// Adds to `reached`, which is within `region`, all that it leads to there.
pub fn spread(graph: &Graph, region: &Bits, reached: &mut Bits) {
    let mut unreached = region.without(reached);
    // Worlds behind the front wait for the next sweep; but once sweeps have cost enough, a walk
    // takes over, so that the time stays linear.
    let mut pending = reached.clone();
    for _ in 0..MOST_SWEEPS {
        for word in 0..pending.0.len() {
            while let Some(world) = pending.take_from(word) {
                graph.successors(world).iter().for_each(|next| unreached.pass(*next, &mut pending));
            }
        }
    }
    let mut behind: Vec<u32> = pending.iter().collect();
    while let Some(world) = behind.pop() {
        for &next in graph.successors(world) {
            if unreached.has(next) {
                unreached.remove(next);
                behind.push(next);
            }
        }
    }
    *reached = region.without(&unreached);
}

/// Removes nearly all of the worlds that lead to no loop.
pub fn trim(graph: &Graph, region: &mut Bits) {
    for world in (0..graph.worlds as u32).rev() {
        if region.has(world) && !region.has_any(graph.successors(world)) {
            region.remove(world);
        }
    }
}

/// The strongly connected component of a world within `region`, if a few sweeps settle it.
pub fn component(graph: &Graph, region: &Bits, pivot: u32) -> Option<Bits> {
    let mut component = Bits::empty(graph.worlds);
    component.insert(pivot);
    let mut reached = component.clone();
    spread(graph, region, &mut reached);
    let mut undecided: Vec<u32> = reached.without(&component).iter().collect();
    for _ in 0..MOST_SWEEPS {
        let count = undecided.len();
        undecided.reverse();
        undecided.retain(|world| {
            let leads_back = component.has_any(graph.successors(*world));
            !(leads_back && component.insert(*world))
        });
        if undecided.len() == count {
            return Some(component);
        }
    }
    None
}
