//! From a batch of keys to their successors, almost always without running the interpreter.

mod batch;
mod edits;
mod label;
mod nodes;
mod runs;

use foldhash::HashMap;

pub use batch::{Batch, Loss, Lost};
use edits::BundleId;
pub use label::{Flags, Label};
use nodes::Nodes;

use super::space::{Packer, Space};
use super::{Setback, by_width};
use crate::model::Limits;

pub struct Expander<'s> {
    space: &'s Space<'s>,
    nodes: Nodes<'s>,
    /// From a bundle and its slot's id to a mask; for longer keys, to its place in `long_masks`.
    posted: HashMap<u64, u64>,
    long_masks: Vec<u64>,
    /// Whether batches must say which move led to each successor.
    pub labelled: bool,
    /// In bytes. The caches are emptied when they outgrow it.
    pub allowance: usize,
}

impl<'s> Expander<'s> {
    pub fn new(space: &'s Space<'s>, limits: Limits) -> Self {
        Expander {
            space,
            nodes: Nodes::new(space, limits),
            posted: HashMap::default(),
            long_masks: Vec::new(),
            labelled: false,
            allowance: usize::MAX,
        }
    }

    /// By actor and step: whether it has been seen to do anything.
    pub fn ran(&self) -> &[Vec<bool>] {
        &self.nodes.runs.ran
    }

    /// Fills the batch with the successors of `keys`, whose slot ids are `rows`.
    pub fn expand(
        &mut self,
        keys: &[u64],
        rows: &[u32],
        packer: &mut Packer,
        batch: &mut Batch,
    ) -> Result<(), Setback> {
        let (words, slots) = (packer.words(), packer.format.fields());
        self.stay_within_allowance(words);
        if self.nodes.roots.is_empty() && !rows.is_empty() {
            self.nodes.prepare(&rows[..slots], packer)?;
        }
        batch.begin(words, self.labelled || self.nodes.needs_sifting);
        while let Some(world) = by_width!(words, batch.gather(&self.nodes, keys, rows, slots)) {
            self.nodes.prepare(&rows[world * slots..][..slots], packer)?;
            if self.nodes.needs_sifting && !batch.is_labelled() {
                batch.begin(words, true);
            }
        }
        by_width!(words, self.deliver_posts(rows, packer, batch))?;
        if self.nodes.needs_sifting {
            by_width!(words, batch.sift(keys));
        }
        Ok(())
    }

    fn deliver_posts<const W: usize>(
        &mut self,
        rows: &[u32],
        packer: &mut Packer,
        batch: &mut Batch,
    ) -> Result<(), Setback> {
        let words = if W == 0 { packer.words() } else { W };
        let (posts, successors) = batch.posts_and_keys();
        for &[successor, slot, bundle, _] in posts {
            let id = rows[slot as usize];
            let found = match self.posted.get(&(u64::from(bundle) << 32 | u64::from(id))) {
                Some(found) => *found,
                None => self.learn_post(BundleId(bundle), id, packer)?,
            };
            if W == 1 {
                successors[successor as usize] ^= found;
            } else {
                let key = &mut successors[successor as usize * words..][..words];
                let mask = &self.long_masks[found as usize..][..words];
                key.iter_mut().zip(mask).for_each(|(word, mask)| *word ^= mask);
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn learn_post(
        &mut self,
        bundle: BundleId,
        id: u32,
        packer: &mut Packer,
    ) -> Result<u64, Setback> {
        let edits = &mut self.nodes.runs.memo.edits;
        let next = edits.apply(self.space, bundle, id)?;
        let at = self.long_masks.len();
        self.long_masks.resize(at + packer.words(), 0);
        packer.flip(edits.bundles[bundle].slot, id ^ next, &mut self.long_masks[at..])?;
        let found = match packer.words() {
            1 => self.long_masks.pop().unwrap_or_default(),
            _ => at as u64,
        };
        self.posted.insert(u64::from(bundle.0) << 32 | u64::from(id), found);
        Ok(found)
    }

    fn stay_within_allowance(&mut self, words: usize) {
        let lower = self.nodes.runs.memo.bytes_used();
        let posted = 32 * self.posted.len() + size_of_val(&self.long_masks[..]);
        let deeply = lower >= self.allowance / 2;
        let crowded = self.nodes.bytes_used() >= self.allowance / 2;
        let reshaped = words != self.nodes.words();
        if deeply || crowded || reshaped {
            self.nodes.clear(words, deeply);
        }
        if deeply || posted >= self.allowance / 2 || reshaped {
            self.posted.clear();
            self.long_masks.clear();
        }
    }
}
