//! Every world that has been seen, exactly.
//!
//! Each key is stored once, in a log in the order of discovery, and its position there is the
//! world's number. The table holds only numbers, and a match is always confirmed against the log.

mod pages;
mod parallel;
mod recent;
mod sieve;
mod table;

use std::hint::select_unpredictable;
use std::ops::Range;

use pages::Pages;
pub use pages::prefetch;
pub use parallel::{Merger, Parcel};
pub use recent::Recent;
use sieve::Sieve;
use table::{Line, PER_LINE, Shards, hash, same};

use super::crew::Crew;
use super::watch::Brake;
use super::{Setback, Stop, by_width};

/// How many keys ahead the table's lines are fetched.
const LINES_AHEAD: usize = 48;

/// Numbers are 32 bits, with a few to spare for marks.
const MOST_WORLDS: usize = 4_000_000_000;

/// In place of a number, for a key that is not stored.
pub const UNKNOWN: u32 = u32::MAX;

pub struct Store<'s> {
    brake: &'s Brake,
    words: usize,
    len: usize,
    is_truncated: bool,
    log: Pages,
    table: Pages,
    shards: usize,
    per_shard: usize,
}

impl<'s> Store<'s> {
    pub fn new(brake: &'s Brake, shards: usize) -> Result<Self, Setback> {
        // Room is kept in the table as a whole, so a shard must be too large to fill up by chance.
        let per_shard = 256;
        let log = brake.allocated(Pages::new(1 << 16))?;
        let table = brake.allocated(Pages::new(shards * per_shard * size_of::<Line>()))?;
        Ok(Store { brake, words: 1, len: 0, is_truncated: false, log, table, shards, per_shard })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn keys(&self, worlds: Range<usize>) -> &[u64] {
        &self.log.view()[worlds.start * self.words..worlds.end * self.words]
    }

    pub fn key(&self, world: u32) -> &[u64] {
        self.keys(world as usize..world as usize + 1)
    }

    /// Forgets the later worlds. Nothing may be added afterwards.
    pub fn truncate(&mut self, len: usize) {
        (self.len, self.is_truncated) = (len, true);
    }

    pub fn is_truncated(&self) -> bool {
        self.is_truncated
    }

    /// Gives back the table's memory. Only the log may be used afterwards.
    pub fn close(&mut self) {
        if let Ok(empty) = Pages::new(0) {
            self.table = empty;
        }
    }

    /// Pads every key with zeros.
    pub fn widen(&mut self, words: usize) -> Result<(), Setback> {
        self.brake.afford(self.len * (words - self.words) * size_of::<u64>())?;
        self.reserve_log(self.len * words)?;
        let (log, former) = (self.log.view_mut::<u64>(), self.words);
        for world in (0..self.len).rev() {
            log.copy_within(world * former..(world + 1) * former, world * words);
            log[world * words + former..(world + 1) * words].fill(0);
        }
        self.words = words;
        Ok(())
    }

    /// Appends those of the keys that are new, in order.
    pub fn absorb(&mut self, keys: &[u64], crew: &Crew) -> Result<(), Setback> {
        self.reserve(keys.len() / self.words, crew)?;
        by_width!(self.words, self.absorb_reserved(keys));
        Ok(())
    }

    /// Appends each key's number. If `all_stored`, most need no look at the log.
    pub fn look_up(&self, keys: &[u64], all_stored: bool, numbers: &mut Vec<u32>) {
        for keys in keys.chunks(512 * self.words) {
            by_width!(self.words, self.look_up_keys(keys, all_stored, numbers));
        }
    }

    fn look_up_keys<const W: usize>(&self, keys: &[u64], all_stored: bool, numbers: &mut Vec<u32>) {
        let words = if W == 0 { self.words } else { W };
        let (log, lines) = (self.log.view::<u64>(), self.table.view::<Line>());
        let table = Shards { lines, first: 0, total: lines.len(), per_shard: self.per_shard };
        let first = numbers.len();
        numbers.resize(first + keys.len() / words, UNKNOWN);
        let key = |at: usize| keys.get(at * words..at * words + words);
        (0..LINES_AHEAD).filter_map(key).for_each(|key| table.prefetch(hash(key)));
        for (at, number) in numbers[first..].iter_mut().enumerate() {
            key(at + LINES_AHEAD).inspect(|key| table.prefetch(hash(key)));
            let (likely, is_sole) = table.guess(hash(&keys[at * words..][..words]));
            let is_sure = is_sole & all_stored;
            prefetch(log.as_ptr().wrapping_add(select_unpredictable(
                is_sure,
                0,
                likely as usize * words,
            )));
            *number = select_unpredictable(is_sure, likely, UNKNOWN);
        }
        // The rest are settled apart, so that their branches and misses do not hold up the others.

        for (key, number) in keys.chunks_exact(words).zip(&mut numbers[first..]) {
            if *number == UNKNOWN {
                let found =
                    table.find(hash(key), |n| same(&log[n as usize * words..][..words], key));
                *number =
                    found.ok().filter(|number| (*number as usize) < self.len).unwrap_or(UNKNOWN);
            }
        }
    }

    #[inline(never)]
    fn absorb_reserved<const W: usize>(&mut self, keys: &[u64]) {
        let words = if W == 0 { self.words } else { W };
        let (log, lines) = (self.log.view_mut::<u64>(), self.table.view_mut::<Line>());
        let total = lines.len();
        let mut table = Shards { lines, first: 0, total, per_shard: self.per_shard };
        let mut len = self.len;
        let is_it = |log: &[u64], number: u32, key: &[u64]| {
            same(&log[number as usize * words..][..words], key)
        };
        let mut sieve = Sieve::new(keys, words, &table);
        while let Some(unsure) = sieve.next::<W>(&table, &log[..len * words]) {
            for key in unsure.iter().map(|at| &keys[*at as usize * words..][..words]) {
                let hash = hash(key);
                if let Err(line) = table.find(hash, |number| is_it(log, number, key)) {
                    table.put(line, hash, len as u32);
                    log[len * words..][..words].copy_from_slice(key);
                    len += 1;
                }
            }
        }
        self.len = len;
    }

    /// Makes room for this many more worlds.
    fn reserve(&mut self, more: usize, crew: &Crew) -> Result<(), Setback> {
        let wanted = self.len + more;
        if wanted > MOST_WORLDS {
            return Err(Setback::Stopped(Stop::States(MOST_WORLDS as u64)));
        }
        self.reserve_log(wanted * self.words)?;
        let mut per_shard = self.per_shard;
        while wanted > self.shards * per_shard * PER_LINE * 27 / 32 {
            // While memory is no concern, fewer rebuilds are worth more than a fuller table.
            per_shard *= if self.shards * per_shard <= 1 << 14 { 4 } else { 2 };
        }
        if per_shard > self.per_shard {
            let bytes = self.shards * per_shard * size_of::<Line>();
            self.brake.afford(bytes - self.table.bytes())?;
            // The new pages are untouched until the old ones are gone, so both never count at once.
            self.table = self.brake.allocated(Pages::new(bytes))?;
            self.per_shard = per_shard;
            by_width!(self.words, self.rebuild(crew));
        }
        Ok(())
    }

    fn reserve_log(&mut self, words: usize) -> Result<(), Setback> {
        let bytes = words * size_of::<u64>();
        if bytes > self.log.bytes() {
            self.brake.allocated(self.log.grow(bytes.next_power_of_two()))?;
        }
        Ok(())
    }

    fn rebuild<const W: usize>(&mut self, crew: &Crew) {
        if crew.is_started() {
            return self.rebuild_together::<W>(crew);
        }
        let words = if W == 0 { self.words } else { W };
        let (log, lines) = (self.log.view::<u64>(), self.table.view_mut::<Line>());
        let total = lines.len();
        let mut table = Shards { lines, first: 0, total, per_shard: self.per_shard };
        let hashes = log[..self.len * words].chunks_exact(words).map(hash);
        put_all(&mut table, hashes.zip(0..));
    }
}

#[inline(always)]
fn put_all(table: &mut Shards<&mut [Line]>, entries: impl Iterator<Item = (u64, u32)> + Clone) {
    let mut ahead = entries.clone().skip(LINES_AHEAD);
    for (hash, number) in entries {
        ahead.next().inspect(|(hash, _)| table.prefetch(*hash));
        table.put_new(hash, number);
    }
}
