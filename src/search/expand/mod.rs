//! From a batch of keys to their successors, almost always without running the interpreter.

mod batch;
mod edits;
mod gather;
mod label;
mod nodes;
mod posts;
mod runs;
mod tiles;

pub use batch::{BATCH, Batch, Loss, Lost, Tag};
use gather::{WINDOW, Wave, Worlds};
pub use label::{Flags, Label};
use nodes::Nodes;
use posts::Posts;

use super::space::{Packer, Space};
use super::{Setback, by_width};
use crate::model::Limits;

pub struct Expander<'s> {
    space: &'s Space<'s>,
    nodes: Nodes<'s>,
    posts: Posts,
    waves: [Wave; 2],
    /// In bytes. The caches are emptied when they outgrow it.
    pub allowance: usize,
}

impl<'s> Expander<'s> {
    pub fn new(space: &'s Space<'s>, limits: Limits) -> Self {
        let nodes = Nodes::new(space, limits);
        Expander {
            space,
            nodes,
            posts: Posts::default(),
            waves: Default::default(),
            allowance: usize::MAX,
        }
    }

    /// By actor and step: whether it has been seen to do anything.
    pub fn ran(&self) -> &[Vec<bool>] {
        &self.nodes.runs.ran
    }

    /// The move behind a successor of the latest batch.
    pub fn label(&self, tag: Tag) -> Label {
        self.nodes.runs.memo.effects[tag.effect()].label
    }

    /// Fills the batch with the successors of `keys`, whose slot ids are `rows`. Unless it
    /// `needs_keys`, only their tags are sure to be right.
    pub fn expand(
        &mut self,
        keys: &[u64],
        rows: &[u32],
        packer: &mut Packer,
        batch: &mut Batch,
        needs_keys: bool,
    ) -> Result<(), Setback> {
        let (words, worlds) =
            (packer.words(), Worlds { keys, rows, slots: packer.format.fields() });
        self.stay_within_allowance(words);
        if self.nodes.roots.is_empty() {
            self.nodes.plant(worlds.row(0))?;
        }
        batch.begin(words, keys.len() / words);
        by_width!(words, self.gather(worlds, packer, batch))?;
        // Delivering posts interns values, which the plan counts. So whether it happens must depend
        // on these worlds alone, and not on what this thread met before.
        let needs_sifting = batch.needs_sifting();
        if !needs_keys && !needs_sifting {
            return Ok(());
        }
        let (posts, memo) = (&mut self.posts, &mut self.nodes.runs.memo);
        posts.collect(memo, worlds, batch);
        by_width!(words, posts.deliver(self.space, memo, packer, batch))?;
        if needs_sifting {
            by_width!(words, batch.sift(keys, |tag| memo.effects[tag.effect()].label));
        }
        Ok(())
    }

    fn gather<const W: usize>(
        &mut self,
        worlds: Worlds,
        packer: &mut Packer,
        batch: &mut Batch,
    ) -> Result<(), Setback> {
        let ([wave, next], nodes) = (&mut self.waves, &mut self.nodes);
        let (mut wave, mut next) = (wave, next);
        next.len = 0;
        nodes.roots.iter().for_each(|root| root.prefetch(worlds));
        for root in 0..nodes.roots.len() {
            if packer.format.is_constant(nodes.roots[root].slot.index())
                && nodes.roots[root].is_barren()
            {
                continue;
            }
            let mut from = 0;
            batch.reserve(3 * WINDOW, self.space.brake)?;
            while let Some(world) = nodes.roots[root].gather::<W>(worlds, from, batch, next) {
                nodes.build_root(root, worlds.row(world), packer)?;
                from = world;
            }
            while next.len > 0 {
                (wave, next, from) = (next, wave, 0);
                next.len = 0;
                batch.reserve(3 * WINDOW, self.space.brake)?;
                while let Some(position) = nodes.gather::<W>(wave, worlds, from, batch, next) {
                    let (world, link) = wave.lead(position);
                    nodes.build_child(root, link, worlds.row(world), packer)?;
                    from = position;
                }
            }
        }
        Ok(())
    }

    fn stay_within_allowance(&mut self, words: usize) {
        let memo = &self.nodes.runs.memo;
        let deeply =
            memo.bytes_used() >= self.allowance / 2 || memo.effects.len() > Tag::EFFECTS / 2;
        let reshaped = words != self.nodes.words();
        if deeply || reshaped || self.nodes.bytes_used() >= self.allowance {
            self.nodes.clear(words, deeply);
        }
        if deeply || reshaped || self.posts.bytes_used() >= self.allowance / 2 {
            self.posts.clear();
        }
    }
}
