//! The hot loops, which copy tiles into a batch.
//!
//! They take one root, or one wave of links, across all the worlds of the batch, and copy each tile
//! whole whether it is full or not. So they have no branch that a processor cannot predict, which
//! would cost far more than the wasted copies. Positions are masked into windows of a fixed size,
//! which lets the compiler drop the bounds checks.

use super::batch::{BATCH, Batch, Tag};
use super::label::Flags;
use super::nodes::{Nodes, Root};
use super::tiles::{Head, TILE};
use crate::search::store::prefetch;

/// The most successors that one loop can add.
pub const WINDOW: usize = BATCH * TILE;

/// With more tiles than this, a root is unlikely to be in the nearer caches.
const MANY_TILES: usize = 4096;

/// The worlds in hand.
#[derive(Clone, Copy)]
pub struct Worlds<'w> {
    pub keys: &'w [u64],
    pub rows: &'w [u32],
    pub slots: usize,
}

impl<'w> Worlds<'w> {
    pub fn row(&self, world: usize) -> &'w [u32] {
        &self.rows[world * self.slots..][..self.slots]
    }
}

/// The links that worlds are to follow next, each in the high half beside its world.
pub struct Wave {
    pub len: usize,
    leads: [u64; BATCH],
}

impl Default for Wave {
    fn default() -> Self {
        Wave { len: 0, leads: [0; BATCH] }
    }
}

impl Wave {
    /// The world and the link.
    pub fn lead(&self, at: usize) -> (usize, u32) {
        let lead = self.leads[at % BATCH];
        (lead as usize % BATCH, (lead >> 32) as u32)
    }
}

impl Root {
    /// Whether it has tiles, and none gives anything.
    pub fn is_barren(&self) -> bool {
        self.tiles.len() > 0 && !self.has_outcomes && !self.has_links
    }
    pub fn prefetch(&self, worlds: Worlds) {
        let (heads, masks) = (&self.tiles.heads, &self.tiles.masks);
        if heads.len() > MANY_TILES {
            for id in worlds.rows[self.slot.index()..].iter().step_by(worlds.slots) {
                let at = *id as usize & (heads.len() - 1);
                prefetch(heads.as_ptr().wrapping_add(at));
                prefetch(masks.as_ptr().wrapping_add(at * (masks.len() / heads.len())));
            }
        }
    }

    /// Goes through the worlds from `from`, and gives the first that lacks its tile.
    #[inline(never)]
    pub fn gather<const W: usize>(
        &self,
        worlds: Worlds,
        from: usize,
        batch: &mut Batch,
        next: &mut Wave,
    ) -> Option<usize> {
        match (self.has_outcomes, self.has_links) {
            (false, _) => self.gather_some::<W, false, true>(worlds, from, batch, next),
            (true, false) => self.gather_some::<W, true, false>(worlds, from, batch, next),
            (true, true) => self.gather_some::<W, true, true>(worlds, from, batch, next),
        }
    }

    #[inline(always)]
    fn gather_some<const W: usize, const OUTCOMES: bool, const LINKS: bool>(
        &self,
        worlds: Worlds,
        from: usize,
        batch: &mut Batch,
        next: &mut Wave,
    ) -> Option<usize> {
        let Some(last) = self.tiles.len().checked_sub(1) else { return Some(from) };
        let (words, end) = (if W == 0 { batch.words } else { W }, batch.worlds.min(BATCH));
        let (tiles, slot) = (self.tiles.reader(words), self.slot.index());
        let (mut pen, mut world) = (Pen::new(batch, worlds.keys, words, next), from);
        assert!(
            slot < worlds.slots
                && end * worlds.slots <= worlds.rows.len()
                && end * words <= worlds.keys.len()
        );
        while world < end {
            // SAFETY: the assertion shows that each world before `end` has a row with this slot.
            let id = unsafe { *worlds.rows.get_unchecked(world * worlds.slots + slot) };
            let Some(tile) = tiles.get(id as usize & last, id) else { break };
            if OUTCOMES {
                pen.copy::<W>(tile, world);
            }
            if LINKS {
                pen.follow(tile.0, world);
            }
            world += 1;
        }
        (batch.len, next.len) = pen.finish();
        (world < end).then_some(world)
    }
}

impl Nodes<'_> {
    /// Goes through a wave from `from`, and gives the position of the first lead that lacks its tile.
    #[inline(never)]
    pub fn gather<const W: usize>(
        &self,
        wave: &Wave,
        worlds: Worlds,
        from: usize,
        batch: &mut Batch,
        next: &mut Wave,
    ) -> Option<usize> {
        let words = if W == 0 { batch.words } else { W };
        let (tiles, links) = (self.children.reader(words), &self.links[..]);
        let (mut pen, mut position) = (Pen::new(batch, worlds.keys, words, next), from);
        while position < wave.len {
            let (world, number) = wave.lead(position);
            let link = &links[number as usize];
            let id = worlds.rows[world * worlds.slots + link.slot.index()] & link.heeded;
            let at = if id < link.dense {
                (link.first_child + id) as usize
            } else {
                self.sparse_children
                    .get(u64::from(number) << 32 | u64::from(id))
                    .unwrap_or(u64::MAX) as usize
            };
            let Some(tile) = tiles.get(at, id) else { break };
            pen.copy::<W>(tile, world);
            pen.follow(tile.0, world);
            position += 1;
        }
        (batch.len, next.len) = pen.finish();
        (position < wave.len).then_some(position)
    }
}

/// Where a loop writes.
struct Pen<'p> {
    words: usize,
    parents: &'p [u64],
    keys: &'p mut [u64],
    tags: &'p mut [Tag],
    flags: &'p mut [Flags; BATCH],
    leads: &'p mut [u64; BATCH],
    first: usize,
    written: usize,
    led: usize,
}

impl<'p> Pen<'p> {
    #[inline(always)]
    fn new(batch: &'p mut Batch, parents: &'p [u64], words: usize, next: &'p mut Wave) -> Self {
        Pen {
            words,
            parents,
            keys: &mut batch.keys[batch.len * words..][..(WINDOW + TILE) * words],
            tags: &mut batch.tags[batch.len..][..WINDOW + TILE],
            flags: &mut batch.flags.0,
            leads: &mut next.leads,
            first: batch.len,
            written: 0,
            led: next.len,
        }
    }

    #[inline(always)]
    fn copy<const W: usize>(&mut self, (head, masks): (&Head, &[u64]), world: usize) {
        if W == 0 && head.outcomes == 0 {
            return;
        }
        let (words, at) = (self.words, self.written % WINDOW);
        let key = &self.parents[world * words..world * words + words];
        if W == 0 {
            // Long keys cost too much to copy unless they are wanted.
            for outcome in 0..usize::from(head.outcomes) {
                let successor = &mut self.keys[(at + outcome) * words..][..words];
                let mask = &masks[outcome * words..][..words];
                (0..words).for_each(|word| successor[word] = key[word] ^ mask[word]);
            }
        } else {
            let successors: [[u64; W]; TILE] = std::array::from_fn(|outcome| {
                std::array::from_fn(|word| key[word] ^ masks[outcome * W + word])
            });
            self.keys[at * W..][..TILE * W].copy_from_slice(successors.as_flattened());
        }
        let tags =
            wide::u32x4::from_array(bytemuck::cast(head.tags)) | wide::u32x4::splat(world as u32);
        self.tags[at..][..TILE].copy_from_slice(bytemuck::cast_slice(&tags.to_array()));
        self.written += usize::from(head.outcomes);
        self.flags[world % BATCH].0 |= head.flags.0;
    }

    #[inline(always)]
    fn follow(&mut self, head: &Head, world: usize) {
        self.leads[self.led % BATCH] = u64::from(head.next) << 32 | world as u64;
        self.led += usize::from(head.next != 0);
    }

    /// The lengths of the batch and of the next wave.
    #[inline(always)]
    fn finish(self) -> (usize, usize) {
        (self.first + self.written, self.led)
    }
}
