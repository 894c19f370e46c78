//! Fair runs that never keep a promise. Each list of flags is by world.

use std::collections::BTreeSet;

use feynman::ir::{Fairness, PropertyKind};

use super::{Cost, Graph};

/// The fewest steps in which a run can be in each world with the promise made and not yet kept.
pub fn open(
    graph: &Graph,
    kind: PropertyKind,
    premise: Option<&[bool]>,
    unmet: &[bool],
) -> Vec<Option<usize>> {
    let depth = |at: usize| graph.nodes[at].cost.steps;
    let is_made = |at: usize| match kind {
        PropertyKind::EventuallyAlways => true,
        PropertyKind::Eventually => unmet[at] && depth(at) == 0,
        _ => unmet[at] && premise.is_none_or(|premise| premise[at]),
    };
    let mut open: Vec<_> = (0..unmet.len()).map(|at| is_made(at).then(|| depth(at))).collect();
    loop {
        let before = open.clone();
        for (at, node) in graph.nodes.iter().enumerate() {
            let Some(steps) = open[at] else { continue };
            for (_, next) in node.steps().filter(|(_, next)| unmet[*next]) {
                open[next] = Some(open[next].map_or(steps + 1, |known| known.min(steps + 1)));
            }
        }
        if open == before {
            return open;
        }
    }
}

/// The way to each open world that is on a fair loop of open worlds, one of them unmet.
pub fn lassos(graph: &Graph, open: &[Option<usize>], unmet: &[bool]) -> Vec<Cost> {
    let mut regions = vec![BTreeSet::from_iter((0..open.len()).filter(|at| open[*at].is_some()))];
    let mut costs = Vec::new();
    while let Some(region) = regions.pop() {
        for component in components(graph, &region) {
            // A run that stays here does best by going everywhere in it, and by taking every step.
            let nodes = || component.iter().map(|at| &graph.nodes[*at]);
            let inner = nodes().flat_map(|node| node.steps()).filter(|s| component.contains(&s.1));
            let taken: BTreeSet<_> = inner.map(|(taken, _)| taken).collect();
            let passed_over = |at: &usize, fairness| {
                let possible = graph.nodes[*at].edges.iter().map(|edge| edge.0);
                BTreeSet::from_iter(
                    possible.filter(|m| graph.fairness[*m] == fairness && !taken.contains(m)),
                )
            };
            let weak = component.iter().map(|at| passed_over(at, Fairness::Weak));
            let allowed =
                component.iter().filter(|at| passed_over(at, Fairness::Strong).is_empty());
            let allowed: BTreeSet<_> = allowed.copied().collect();
            if allowed != component {
                regions.push(allowed);
            } else if weak.reduce(|a, b| &a & &b).unwrap().is_empty()
                && component.iter().any(|at| unmet[*at])
            {
                let cost = |at: &usize| Cost { steps: open[*at].unwrap(), ..graph.nodes[*at].cost };
                costs.extend(component.iter().map(cost));
            }
        }
    }
    costs
}

/// The largest sets of a region's worlds that can all reach each other, by Kosaraju's algorithm.
fn components(graph: &Graph, region: &BTreeSet<usize>) -> Vec<BTreeSet<usize>> {
    let mut forwards = vec![Vec::new(); graph.nodes.len()];
    let mut backwards = forwards.clone();
    for &at in region {
        for (_, next) in graph.nodes[at].steps().filter(|(_, next)| region.contains(next)) {
            forwards[at].push(next);
            backwards[next].push(at);
        }
    }
    let (mut finished, mut seen) = (Vec::new(), vec![false; graph.nodes.len()]);
    region.iter().for_each(|at| visit(*at, &forwards, &mut seen, &mut finished));
    seen.fill(false);
    let components = finished.into_iter().rev().map(|at| {
        let mut component = Vec::new();
        visit(at, &backwards, &mut seen, &mut component);
        BTreeSet::from_iter(component)
    });
    components.filter(|component| !component.is_empty()).collect()
}

fn visit(at: usize, edges: &[Vec<usize>], seen: &mut [bool], finished: &mut Vec<usize>) {
    if !std::mem::replace(&mut seen[at], true) {
        edges[at].iter().for_each(|next| visit(*next, edges, seen, finished));
        finished.push(at);
    }
}
