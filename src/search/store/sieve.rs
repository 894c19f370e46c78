//! Drops, without a branch, nearly all of the keys that are stored already.
//!
//! Whether a key is new cannot be predicted, and a wrong guess throws away the loads that were under
//! way. So keys go through in groups: one group's table lines are fetched while the one before has
//! its likely matches fetched from the log, and the one before that is compared. What is left is
//! almost always new, and its line is in the cache.

use super::pages::prefetch;
use super::table::{Line, Shards, hash, same};

const GROUP: usize = 64;

pub struct Sieve<'k> {
    keys: &'k [u64],
    words: usize,
    /// The position of the group to compare next.
    first: usize,
    /// For that group, each key's likely number.
    likely: [u32; GROUP],
    unsure: [u32; GROUP],
}

impl<'k> Sieve<'k> {
    #[inline(always)]
    pub fn new(keys: &'k [u64], words: usize, table: &Shards<&mut [Line]>) -> Self {
        let mut sieve = Sieve { keys, words, first: 0, likely: [0; GROUP], unsure: [0; GROUP] };
        sieve.group(0, words).chunks_exact(words).for_each(|key| table.prefetch(hash(key)));
        sieve.look_ahead(0, words, table, &[]);
        sieve
    }

    /// The positions of the next few keys that may be new.
    #[inline(always)]
    pub fn next<const W: usize>(
        &mut self,
        table: &Shards<&mut [Line]>,
        log: &[u64],
    ) -> Option<&[u32]> {
        let (words, first) = (if W == 0 { self.words } else { W }, self.first);
        if first * words >= self.keys.len() {
            return None;
        }
        let mut count = 0;
        let keys = self.group(first, words);
        for at in 0..keys.len() / words {
            let number = self.likely[at % GROUP] as usize;
            let stored = log.get(number * words..number * words + words);
            self.unsure[count % GROUP] = (first + at) as u32;
            count += usize::from(
                !stored.is_some_and(|stored| same(stored, &keys[at * words..][..words])),
            );
        }
        self.first += GROUP;
        self.look_ahead(self.first, words, table, log);
        Some(&self.unsure[..count])
    }

    #[inline(always)]
    fn look_ahead(&mut self, first: usize, words: usize, table: &Shards<&mut [Line]>, log: &[u64]) {
        let (keys, later) = (self.group(first, words), self.group(first + GROUP, words));
        for at in 0..keys.len() / words {
            later.get(at * words..at * words + words).inspect(|key| table.prefetch(hash(key)));
            let (number, _) = table.guess(hash(&keys[at * words..][..words]));
            prefetch(log.as_ptr().wrapping_add(number as usize * words));
            self.likely[at % GROUP] = number;
        }
    }

    #[inline(always)]
    fn group(&self, first: usize, words: usize) -> &'k [u64] {
        let rest = self.keys.get(first * words..).unwrap_or_default();
        &rest[..rest.len().min(GROUP * words)]
    }
}
