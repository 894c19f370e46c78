//! The keys that one thread passed on lately. Most successors are among them, since two steps that
//! commute lead to the same world from two worlds that are next to each other in the log.

use super::table::{hash, scale};
use crate::search::by_width;

/// In words. It must stay in the processor's second-level cache.
const SIZE: usize = 1 << 15;

/// It starts out full of the key of all zeros, which belongs to the first world that was packed.
pub struct Recent {
    keys: Vec<u64>,
}

impl Default for Recent {
    fn default() -> Self {
        Recent { keys: vec![0; SIZE] }
    }
}

impl Recent {
    /// Drops the keys that were seen lately, moves the others to the front, and gives their length.
    pub fn filter(&mut self, keys: &mut [u64], words: usize) -> usize {
        by_width!(words, self.filter_keys(keys, words))
    }

    fn filter_keys<const W: usize>(&mut self, keys: &mut [u64], words: usize) -> usize {
        let words = if W == 0 { words } else { W };
        if words > SIZE {
            return keys.len();
        }
        let recent = &mut self.keys[..SIZE];
        let mut kept = 0;
        for at in (0..keys.len()).step_by(words) {
            let key = &keys[at..at + words];
            let place = &mut recent[scale(hash(key), SIZE / words) * words..][..words];
            let is_new = place.iter().zip(key).fold(0, |differs, (a, b)| differs | a ^ b) != 0;
            place.copy_from_slice(key);
            keys[kept..kept + words].copy_from_slice(place);
            kept += words * usize::from(is_new);
        }
        kept
    }
}
