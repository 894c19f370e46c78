//! The keys that one thread passed on lately. Most successors are among them, since two steps that
//! commute lead to the same world from two worlds that are next to each other in the log.

use std::cell::Cell;

use super::pages::prefetch;
use super::table::ODD;
use crate::search::by_width;

/// In words. A larger one drops more keys, but falls out of the processor's caches.
const SIZE: usize = 1 << 16;

/// It starts out full of the key of all zeros, which belongs to the first world that was packed.
pub struct Recent {
    keys: Vec<u64>,
    places: Vec<u32>,
}

impl Default for Recent {
    fn default() -> Self {
        Recent { keys: vec![0; SIZE], places: Vec::new() }
    }
}

impl Recent {
    /// Drops the keys that were seen lately, moves the others to the front, and gives their length.
    pub fn filter(&mut self, keys: &mut [u64], words: usize) -> usize {
        by_width!(words, self.filter_keys(keys, words))
    }

    #[inline(never)]
    fn filter_keys<const W: usize>(&mut self, keys: &mut [u64], words: usize) -> usize {
        let words = if W == 0 { words } else { W };
        if words > SIZE {
            return keys.len();
        }
        let place = |key: &[u64]| {
            let hash = key
                .iter()
                .fold(0, |hash: u64, word| (hash.rotate_left(27) ^ word).wrapping_mul(ODD));
            (((hash >> 32) * (SIZE / words) as u64) >> 32) as u32 * words as u32
        };
        self.places.clear();
        self.places.extend(
            keys.chunks_exact(words)
                .map(place)
                .inspect(|at| prefetch(self.keys.as_ptr().wrapping_add(*at as usize))),
        );
        let (recent, keys) = (&mut self.keys[..SIZE], Cell::from_mut(keys).as_slice_of_cells());
        let mut kept = 0;
        for (key, at) in keys.chunks_exact(words).zip(&self.places) {
            let place = &mut recent[*at as usize % SIZE..][..words];
            let mut differences = 0;
            for ((place, word), front) in place.iter_mut().zip(key).zip(&keys[kept..kept + words]) {
                differences |= std::mem::replace(place, word.get()) ^ word.get();
                front.set(word.get());
            }
            kept += words * usize::from(differences != 0);
        }
        kept
    }
}
