//! Finds the worlds that lie on fair loops.
//!
//! A strongly connected component holds a fair loop through all its worlds if each weakly fair move
//! is taken inside it or impossible somewhere in it, and each strongly fair move is taken inside it
//! or impossible all over it. If a weakly fair move fails that test, every part of the component
//! fails it too. If a strongly fair one does, what is left without the worlds that allow it is
//! searched again (Emerson and Lei).

use super::bits::Bits;
use super::moves::Moves;
use crate::search::Setback;
use crate::search::expand::Flags;

/// In `Finder::marks`. Any other mark is one more than the world's position on the stack.
const UNVISITED: u32 = 0;
const MEMBER: u32 = u32::MAX - 1;
const OUTSIDE: u32 = u32::MAX;

/// What the component in hand does with one move.
#[derive(Clone, Copy, Default)]
struct Usage {
    /// In how many worlds it is possible, and one more than the last of those.
    worlds: u32,
    last: u32,
    taken: bool,
    strong: bool,
}

struct Finder<'m, 'a, 's> {
    moves: &'m mut Moves<'a, 's>,
    /// A loop counts only if it has one of these worlds.
    must_meet: &'m Bits,
    marks: Vec<u32>,
    usages: Vec<Usage>,
    used: Vec<usize>,
    /// Parts of components, to be searched again.
    remnants: Vec<Vec<u32>>,
    fair: Vec<Vec<u32>>,
}

/// The largest sets of worlds within `region` that a fair loop goes all through.
pub fn fair_components(
    moves: &mut Moves,
    mut region: Bits,
    must_meet: &Bits,
) -> Result<Vec<Vec<u32>>, Setback> {
    let graph = moves.graph;
    // Most edges lead to later worlds, so one sweep back removes nearly all that leads to no loop.
    for world in (0..graph.worlds as u32).rev() {
        if region.has(world) && !graph.successors(world).iter().any(|next| region.has(*next)) {
            region.remove(world);
        }
    }
    if !region.meets(must_meet) {
        return Ok(Vec::new());
    }
    let marks =
        (0..graph.worlds as u32).map(|world| if region.has(world) { UNVISITED } else { OUTSIDE });
    let mut finder = Finder {
        moves,
        must_meet,
        marks: marks.collect(),
        usages: Vec::new(),
        used: Vec::new(),
        remnants: Vec::new(),
        fair: Vec::new(),
    };
    finder.search(region.iter())?;
    while let Some(remnant) = finder.remnants.pop() {
        remnant.iter().for_each(|world| finder.marks[*world as usize] = UNVISITED);
        finder.search(remnant.into_iter())?;
    }
    Ok(finder.fair)
}

impl Finder<'_, '_, '_> {
    /// Tarjan's algorithm, with its own stack of calls.
    fn search(&mut self, roots: impl Iterator<Item = u32>) -> Result<(), Setback> {
        let (graph, brake) = (self.moves.graph, self.moves.walker.setting.space.brake);
        let mut stack: Vec<u32> = Vec::new();
        // Each caller's mark, the edges that it has followed, and the least mark that it reaches.
        let mut callers: Vec<(u32, u32, u32)> = Vec::new();
        for root in roots {
            if self.marks[root as usize] != UNVISITED {
                continue;
            }
            stack.push(root);
            self.marks[root as usize] = 1;
            callers.push((1, 0, 1));
            'calls: while let Some((mut mark, followed, mut least)) = callers.pop() {
                brake.check()?;
                let mut edges = graph.successors(stack[mark as usize - 1]);
                let mut at = followed as usize;
                while let Some(&next) = edges.get(at) {
                    at += 1;
                    let seen = self.marks.get(next as usize).copied().unwrap_or(OUTSIDE);
                    if seen != UNVISITED {
                        least = least.min(seen);
                        continue;
                    }
                    callers.push((mark, at as u32, least));
                    stack.push(next);
                    (mark, least) = (stack.len() as u32, stack.len() as u32);
                    self.marks[next as usize] = mark;
                    (edges, at) = (graph.successors(next), 0);
                }
                if let Some(caller) = callers.last_mut().filter(|_| least < mark) {
                    caller.2 = caller.2.min(least);
                    continue 'calls;
                }
                let component = &mut stack[mark as usize - 1..];
                if component.len() > 1 && component.iter().any(|world| self.must_meet.has(*world)) {
                    self.examine(component)?;
                }
                stack
                    .drain(mark as usize - 1..)
                    .for_each(|world| self.marks[world as usize] = OUTSIDE);
            }
        }
        Ok(())
    }

    fn examine(&mut self, component: &mut [u32]) -> Result<(), Setback> {
        // In this order, the keys and edges are read from memory in one pass.
        component.sort_unstable();
        component.iter().for_each(|world| self.marks[*world as usize] = MEMBER);
        self.used.drain(..).for_each(|number| self.usages[number] = Usage::default());
        let Finder { marks, usages, used, .. } = self;
        self.moves.each(component, |world, label, target| {
            if label.flags().has(Flags::FAIR) {
                usages.resize(usages.len().max(label.number() + 1), Usage::default());
                let usage = &mut usages[label.number()];
                if usage.worlds == 0 {
                    used.push(label.number());
                    usage.strong = label.flags().has(Flags::STRONGLY_FAIR);
                }
                usage.worlds +=
                    u32::from(std::mem::replace(&mut usage.last, world + 1) != world + 1);
                usage.taken = usage.taken || marks.get(target as usize) == Some(&MEMBER);
            }
        })?;
        let untaken = || used.iter().map(|number| usages[*number]).filter(|usage| !usage.taken);
        if untaken().any(|usage| usage.worlds as usize == component.len()) {
            return Ok(());
        }
        if !untaken().any(|usage| usage.strong) {
            self.fair.push(component.to_vec());
            return Ok(());
        }
        self.moves.each(component, |world, label, _| {
            if usages.get(label.number()).is_some_and(|usage| usage.strong && !usage.taken) {
                marks[world as usize] = OUTSIDE;
            }
        })?;
        let remnant = component.iter().filter(|world| marks[**world as usize] == MEMBER);
        self.remnants.push(remnant.copied().collect());
        Ok(())
    }
}
