//! The edges between stored worlds, found by expanding them again against the finished table.
//!
//! Only targets are kept, and only for worlds where some promise may be open. The few worlds whose
//! moves matter are expanded once more, which gives their edges in the same order.

use super::bits::Bits;
use crate::ir::PropertyKind;
use crate::search::Setback;
use crate::search::expand::{BATCH, Flags, Loss};
use crate::search::judge::Answer;
use crate::search::levels::Levels;
use crate::search::scout::Scout;
use crate::search::store::{Store, prefetch};

/// Worlds are kept in blocks of this many, which threads fill apart.
const BLOCK: usize = 4096;

/// The sets that every block has, before two for each promise.
const AT_REST: usize = 0;
const FAILS: usize = 1;
const LEAVES: usize = 2;
const SETS: usize = 3;

#[derive(Default)]
struct Block {
    /// By world, where its edges start; and then where the last one's end.
    starts: Vec<u32>,
    targets: Vec<u32>,
    sets: Vec<Bits>,
}

pub struct Graph {
    blocks: Vec<Block>,
    /// The worlds before this have their edges.
    pub worlds: usize,
    pub at_rest: Bits,
    /// Some outcome there fails, or leaves the bound.
    pub fails: Bits,
    pub leaves: Bits,
    /// By promise: where its premise is true, and where its claim is false.
    pub promises: Vec<(Bits, Bits)>,
}

impl Graph {
    /// A setback leaves the graph with just the first worlds.
    pub fn build(levels: &mut Levels) -> (Graph, Result<(), Setback>) {
        levels.refresh();
        let (store, expanded, crew) = (&levels.store, levels.expanded, levels.crew);
        let is_whole = expanded == store.len() && !store.is_truncated();
        let mut blocks: Vec<_> = (0..expanded.div_ceil(BLOCK)).map(|_| Block::default()).collect();
        let result = crew.share(&mut levels.scouts, blocks.iter_mut(), |scout, at, block| {
            *block =
                Block::build(scout, store, at * BLOCK..expanded.min((at + 1) * BLOCK), is_whole)?;
            Ok(())
        });
        blocks.truncate(blocks.iter().take_while(|block| !block.starts.is_empty()).count());
        let mut join = |set: usize| {
            Bits(
                blocks
                    .iter_mut()
                    .flat_map(|block| std::mem::take(&mut block.sets[set]).0)
                    .collect(),
            )
        };
        let promises = 0..levels.setting.agenda.promises.len();
        let graph = Graph {
            at_rest: join(AT_REST),
            fails: join(FAILS),
            leaves: join(LEAVES),
            promises: promises.map(|at| (join(SETS + 2 * at), join(SETS + 2 * at + 1))).collect(),
            worlds: expanded.min(blocks.len() * BLOCK),
            blocks,
        };
        (graph, result)
    }

    #[inline]
    pub fn prefetch(&self, world: u32) {
        let block = self.blocks.get(world as usize / BLOCK);
        block.inspect(|block| prefetch(block.starts.as_ptr().wrapping_add(world as usize % BLOCK)));
    }

    /// Some may be past `worlds`.
    #[inline]
    pub fn successors(&self, world: u32) -> &[u32] {
        let (block, at) = (&self.blocks[world as usize / BLOCK], world as usize % BLOCK);
        &block.targets[block.starts[at] as usize..block.starts[at + 1] as usize]
    }
}

impl Block {
    fn build(
        scout: &mut Scout,
        store: &Store,
        worlds: std::ops::Range<usize>,
        is_whole: bool,
    ) -> Result<Block, Setback> {
        let (walker, judge) = (&mut scout.walker, &mut scout.world.judge);
        let (agenda, size) = (walker.setting.agenda, walker.setting.batch_size());
        let anywhere = agenda.goals.iter().any(|goal| goal.kind == PropertyKind::EventuallyAlways);
        let mut sets = vec![Bits::empty(worlds.len()); SETS + 2 * agenda.promises.len()];
        let (mut starts, mut wanted, mut words) =
            (Vec::with_capacity(worlds.len() + 1), Vec::new(), Vec::new());
        starts.push(0);
        let (mut edges, length) = (0, walker.packer.words());

        for first in worlds.clone().step_by(size) {
            walker.expand(store.keys(first..worlds.end.min(first + size)))?;
            judge.pack(&walker.rows, &mut words)?;
            // By world: how many successors it has, and then where its next one goes.
            let mut places = [0; BATCH];
            walker.batch.tags().iter().for_each(|tag| places[tag.parent()] += 1);
            let mut are_open = [false; BATCH];
            let (batch, offset) = (&walker.batch, first - worlds.start);
            for (at, word) in words.iter().enumerate() {
                let verdict = judge.of_world(*word, || walker.row(at))?;
                let (answers, world) = (&judge.verdicts[verdict as usize], (offset + at) as u32);
                let mut is_open = anywhere;
                for (promise, sets) in agenda.promises.iter().zip(sets[SETS..].chunks_exact_mut(2))
                {
                    if promise.premise.is_none_or(|premise| answers[premise] == Answer::True) {
                        sets[0].insert(world);
                    }
                    if answers[promise.claim] == Answer::False {
                        is_open |= sets[1].insert(world);
                    }
                }
                if !batch.flags()[at].has(Flags::FAIR) {
                    sets[AT_REST].insert(world);
                }
                are_open[at] = is_open;
                edges += std::mem::replace(&mut places[at], edges) * u32::from(is_open);
                starts.push(edges);
            }
            // The successors of the other worlds all go to one spare place at the end.
            wanted.resize((edges as usize + 1) * length, 0);
            for (key, tag) in batch.keys().chunks_exact(length).zip(batch.tags()) {
                let place = if are_open[tag.parent()] { places[tag.parent()] } else { edges };
                places[tag.parent()] += 1;
                match key {
                    [only] => wanted[place as usize] = *only,
                    _ => wanted[place as usize * length..][..length].copy_from_slice(key),
                }
            }
            for lost in &batch.lost {
                let set = if lost.loss == Loss::LeavesBound { LEAVES } else { FAILS };
                sets[set].insert((offset + lost.world) as u32);
            }
        }
        let mut targets = Vec::with_capacity(edges as usize);
        store.look_up(&wanted[..edges as usize * length], is_whole, &mut targets);

        Ok(Block { starts, targets, sets })
    }
}
