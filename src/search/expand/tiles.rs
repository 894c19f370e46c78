//! Tiles: the fixed-size pieces that remembered outcomes are kept in.

use super::batch::Tag;
use super::label::Flags;

/// The outcomes in a tile.
pub const TILE: usize = 4;

#[derive(Clone, Copy)]
#[repr(align(32))]
pub struct Head {
    pub tags: [Tag; TILE],
    /// The id that it is for.
    pub id: u32,
    /// The link to follow next; zero for none.
    pub next: u32,
    pub outcomes: u8,
    pub flags: Flags,
}

impl Head {
    pub const MISSING: Head =
        Head { tags: [Tag(0); TILE], id: u32::MAX, next: 0, outcomes: 0, flags: Flags(0) };
}

#[derive(Default)]
pub struct Tiles {
    pub heads: Vec<Head>,
    /// For each tile, a key's worth of words for each place in it.
    pub masks: Vec<u64>,
}

impl Tiles {
    pub fn len(&self) -> usize {
        self.heads.len()
    }

    pub fn resize(&mut self, tiles: usize, words: usize) {
        self.heads.resize(tiles, Head::MISSING);
        self.masks.resize(tiles * TILE * words, 0);
    }

    /// Adds missing tiles, and gives the position of the first.
    pub fn extend(&mut self, tiles: usize, words: usize) -> usize {
        self.resize(self.len() + tiles, words);
        self.len() - tiles
    }

    pub fn set(&mut self, at: usize, head: Head, masks: &[u64], words: usize) {
        self.heads[at] = head;
        self.masks[at * TILE * words..][..masks.len()].copy_from_slice(masks);
    }

    #[inline(always)]
    pub fn reader(&self, words: usize) -> Reader<'_> {
        assert!(self.masks.len() == self.heads.len() * TILE * words);
        Reader { heads: &self.heads, masks: &self.masks, size: TILE * words }
    }

    pub fn bytes_used(&self) -> usize {
        size_of_val(&self.heads[..]) + size_of_val(&self.masks[..])
    }
}

pub struct Reader<'t> {
    heads: &'t [Head],
    /// Exactly `size` words for each head.
    masks: &'t [u64],
    size: usize,
}

impl<'t> Reader<'t> {
    /// The head and masks at a position, if the tile there is for this id.
    #[inline(always)]
    pub fn get(&self, at: usize, id: u32) -> Option<(&'t Head, &'t [u64])> {
        let head = self.heads.get(at).filter(|head| head.id == id)?;
        // SAFETY: there is a head at this position, and so there are its masks.
        Some((head, unsafe { self.masks.get_unchecked(at * self.size..(at + 1) * self.size) }))
    }
}
