//! The visited table: from a key's hash to the numbers of the worlds that might have that key.
//!
//! A line is one cache line, with twelve one-byte tags and twelve numbers. A full line overflows
//! into the next one of its shard, so a shard's owner never touches another's memory.

use bytemuck::{Pod, Zeroable};
use wide::u8x16;

use super::pages::prefetch;

pub const PER_LINE: usize = 12;

/// The golden ratio, as a multiplier for hashing.
pub const ODD: u64 = 0x9e37_79b9_7f4a_7c15;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Line {
    /// Zero where unused. The last byte counts the entries.
    tags: [u8; 16],
    numbers: [u32; PER_LINE],
}

impl Line {
    #[inline(always)]
    fn len(&self) -> usize {
        self.tags[15].into()
    }

    /// A bit for each entry with this tag.
    #[inline(always)]
    fn matches(&self, tag: u8) -> u32 {
        u8x16::from_array(self.tags).simd_eq(u8x16::splat(tag)).to_bitmask() & ((1 << PER_LINE) - 1)
    }

    #[inline(always)]
    fn number(&self, matches: u32) -> u32 {
        self.numbers[(matches.trailing_zeros() as usize).min(PER_LINE - 1)]
    }
}

/// Adding words of zeros to a key leaves its hash as it was.
#[inline(always)]
pub fn hash(key: &[u64]) -> u64 {
    let fold = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        product as u64 ^ (product >> 64) as u64
    };
    let mut factor = ODD;
    let sum = key[1..].iter().fold(key[0], |sum, word| {
        factor = factor.wrapping_mul(ODD);
        sum.wrapping_add(fold(*word, factor))
    });
    fold(sum, ODD)
}

/// Compares without a call or a branch, which pays for keys of a few words.
#[inline(always)]
pub fn same(a: &[u64], b: &[u64]) -> bool {
    a.iter().zip(b).fold(0, |differences, (a, b)| differences | a ^ b) == 0
}

/// Which of `among` equal ranges a hash falls in.
#[inline(always)]
pub fn scale(hash: u64, among: usize) -> usize {
    ((u128::from(hash) * among as u128) >> 64) as usize
}

#[inline(always)]
fn tag(hash: u64) -> u8 {
    (hash as u8).max(1)
}

/// Some whole shards of the table.
pub struct Shards<L> {
    pub lines: L,
    /// The position in the table of the first of `lines`.
    pub first: usize,
    /// The lines of the whole table.
    pub total: usize,
    /// A power of two.
    pub per_shard: usize,
}

/// An entry of a [`Shards`].
#[derive(Clone, Copy)]
pub struct Place {
    line: u32,
    entry: u32,
}

impl<L: AsRef<[Line]>> Shards<L> {
    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        scale(hash, self.total) - self.first
    }

    #[inline(always)]
    fn after(&self, line: usize) -> usize {
        line & !(self.per_shard - 1) | (line + 1) & (self.per_shard - 1)
    }

    #[inline(always)]
    pub fn prefetch(&self, hash: u64) {
        prefetch(self.lines.as_ref().as_ptr().wrapping_add(self.home(hash)));
    }

    /// The first number with this hash's tag in its own line; or any number, if there is none.
    /// Also whether no other entry could have this hash.
    /// If the search will have to go on in the next line, that is fetched.
    #[inline(always)]
    pub fn guess(&self, hash: u64) -> (u32, bool) {
        let line = &self.lines.as_ref()[self.home(hash)];
        let matches = line.matches(tag(hash));
        prefetch(
            std::ptr::from_ref(line)
                .wrapping_add(usize::from((matches == 0) & (line.len() == PER_LINE))),
        );
        let is_sole =
            (matches != 0) & (matches & matches.wrapping_sub(1) == 0) & (line.len() < PER_LINE);
        (std::hint::select_unpredictable(matches != 0, line.number(matches), 0), is_sole)
    }

    /// The number that `is_it`; or else the line that has room for it.
    #[inline(always)]
    pub fn find(&self, hash: u64, is_it: impl Fn(u32) -> bool) -> Result<u32, usize> {
        let mut at = self.home(hash);
        loop {
            let line = &self.lines.as_ref()[at];
            let mut matches = line.matches(tag(hash));
            while matches != 0 {
                if is_it(line.number(matches)) {
                    return Ok(line.number(matches));
                }
                matches &= matches - 1;
            }
            if line.len() < PER_LINE {
                return Err(at);
            }
            at = self.after(at);
        }
    }
}

impl Shards<&mut [Line]> {
    /// Adds an entry to a line that has room.
    #[inline(always)]
    pub fn put(&mut self, at: usize, hash: u64, number: u32) -> Place {
        let line = &mut self.lines[at];
        let entry = line.len();
        line.numbers[entry] = number;
        line.tags[entry] = tag(hash);
        line.tags[15] += 1;
        Place { line: at as u32, entry: entry as u32 }
    }

    /// Adds a key that is known to be absent.
    #[inline(always)]
    pub fn put_new(&mut self, hash: u64, number: u32) {
        let mut at = self.home(hash);
        while self.lines[at].len() == PER_LINE {
            at = self.after(at);
        }
        self.put(at, hash, number);
    }

    pub fn prefetch_place(&self, place: Place) {
        prefetch(self.lines.as_ptr().wrapping_add(place.line as usize));
    }

    pub fn renumber(&mut self, place: Place, number: u32) {
        self.lines[place.line as usize].numbers[place.entry as usize] = number;
    }
}
