//! The successors of a few worlds, in flat arrays.

use bytemuck::{Pod, Zeroable};

use super::label::{Flags, Label};
use crate::search::Setback;
use crate::search::watch::Brake;

/// The most worlds in a batch: few enough for its work to stay in the nearest cache.
pub const BATCH: usize = 64;

/// Where a successor comes from: an effect, whether that has posts, and a world of the batch.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Tag(pub(super) u32);

impl Tag {
    /// How many effects it can tell apart.
    pub(super) const EFFECTS: usize = 1 << 25;

    pub(super) fn new(effect: usize, has_posts: bool) -> Tag {
        Tag(((2 * effect + usize::from(has_posts)) * BATCH) as u32)
    }

    pub fn parent(self) -> usize {
        self.0 as usize % BATCH
    }

    pub(super) fn has_posts(self) -> bool {
        self.0 as usize & BATCH != 0
    }

    pub(super) fn effect(self) -> usize {
        self.0 as usize / (2 * BATCH)
    }
}

/// An outcome that is possible, but leads to no world that the search may store.
#[derive(Clone, Copy)]
pub struct Lost {
    /// Its position in the batch.
    pub world: usize,
    pub label: Label,
    pub loss: Loss,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loss {
    Fails,
    LeavesBound,
    BoundFails,
}

/// The successors of different worlds are mingled, but those of one world come in an order that
/// does not depend on the others. The arrays are longer than their contents.
#[derive(Default)]
pub struct Batch {
    pub(super) words: usize,

    pub(super) len: usize,
    pub(super) keys: Vec<u64>,
    pub(super) tags: Vec<Tag>,
    pub(super) worlds: usize,
    pub(super) flags: AllFlags,
    pub lost: Vec<Lost>,
}

pub(super) struct AllFlags(pub [Flags; BATCH]);

impl Default for AllFlags {
    fn default() -> Self {
        AllFlags([Flags::default(); BATCH])
    }
}

impl Batch {
    pub fn len(&self) -> usize {
        self.len
    }

    /// By world, of everything that is possible there.
    pub fn flags(&self) -> &[Flags] {
        &self.flags.0[..self.worlds]
    }

    pub fn keys(&self) -> &[u64] {
        &self.keys[..self.len * self.words]
    }

    pub fn keys_mut(&mut self) -> &mut [u64] {
        &mut self.keys[..self.len * self.words]
    }

    pub fn key(&self, successor: usize) -> &[u64] {
        &self.keys[successor * self.words..][..self.words]
    }

    pub fn tags(&self) -> &[Tag] {
        &self.tags[..self.len]
    }

    /// Moves to `lost` each successor that has a loss.
    pub fn lose(&mut self, losses: &[Option<Loss>], label: impl Fn(Tag) -> Label) {
        self.retain::<0>(|batch, at| {
            let tag = batch.tags[at];
            batch.lost.extend(losses[at].map(|loss| Lost {
                world: tag.parent(),
                label: label(tag),
                loss,
            }));
            losses[at].is_none()
        });
    }

    pub(super) fn begin(&mut self, words: usize, worlds: usize) {
        (self.words, self.worlds, self.len) = (words, worlds, 0);
        self.keys.resize(self.tags.len() * words, 0);
        self.flags = AllFlags::default();
        self.lost.clear();
    }

    #[inline]
    pub(super) fn reserve(&mut self, more: usize, brake: &Brake) -> Result<(), Setback> {
        if self.len + more > self.tags.len() {
            brake.afford(size_of_val(&self.keys[..]))?;
            self.tags.resize((self.len + more) * 3 / 2, Tag(0));
            self.keys.resize(self.tags.len() * self.words, 0);
        }
        Ok(())
    }

    pub(super) fn needs_sifting(&self) -> bool {
        self.flags.0.iter().fold(Flags::default(), |all, own| all | *own).has(Flags::NEEDS_SIFTING)
    }

    /// Takes out the outcomes that fail, and those that turned out to change nothing.
    pub(super) fn sift<const W: usize>(&mut self, keys: &[u64], label: impl Fn(Tag) -> Label) {
        let words = if W == 0 { self.words } else { W };
        self.flags = AllFlags::default();
        self.retain::<W>(|batch, at| {
            let (world, label) = (batch.tags[at].parent(), label(batch.tags[at]));
            let fails = label.flags().has(Flags::FAILS);
            if fails {
                batch.lost.push(Lost { world, label, loss: Loss::Fails });
            }
            let changes = batch.keys[at * words..][..words] != keys[world * words..][..words];
            batch.flags.0[world].0 |= label.flags().0 * u8::from(changes | fails);
            changes
        });
    }

    #[inline(always)]
    fn retain<const W: usize>(&mut self, mut keep: impl FnMut(&mut Batch, usize) -> bool) {
        let words = if W == 0 { self.words } else { W };
        let mut kept = 0;
        for at in 0..self.len {
            let is_kept = keep(self, at);
            self.keys.copy_within(at * words..at * words + words, kept * words);
            self.tags[kept] = self.tags[at];
            kept += usize::from(is_kept);
        }
        self.len = kept;
    }
}
