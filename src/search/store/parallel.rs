//! Adds many threads' keys to the store, with the numbers that one thread would have given them.
//!
//! Each shard of the table has one owner, which probes that shard's keys in their order and enters
//! the new ones under provisional numbers. Once every owner has said which keys won, a key's number
//! is just its rank among the winners, so the log and the table can be filled side by side.

use super::table::{Line, Place, Shards, hash, same, scale};
use super::{LINES_AHEAD, Sieve, Store, put_all};
use crate::search::crew::Crew;
use crate::search::{Setback, by_width};

/// Keys to add, in order.
#[derive(Default)]
#[repr(align(128))]
pub struct Parcel {
    pub keys: Vec<u64>,
    /// By shard.
    bins: Vec<Bin>,
}

/// Aligned, as are the others here, so that no two threads write to one cache line.
#[derive(Default)]
#[repr(align(128))]
struct Bin {
    keys: Vec<u64>,
    /// Where each is in the parcel.
    positions: Vec<u32>,
}

/// What the owners need, kept from round to round.
#[derive(Default)]
pub struct Merger {
    owners: Vec<Owner>,
}

#[derive(Default)]
#[repr(align(128))]
struct Owner {
    /// Its keys from all parcels.
    keys: Vec<u64>,
    /// Where each is among the round's keys. Each parcel starts at a multiple of 64.
    positions: Vec<u32>,
    /// Each winner's position, and its entry in the table.
    winners: Vec<(u32, Place)>,
    /// A bit for each position that it won.
    won: Vec<u64>,
    /// By parcel.
    wins: Vec<u32>,
}

impl Parcel {
    pub fn sort_into_bins(&mut self, store: &Store) {
        self.bins.resize_with(store.shards, Bin::default);
        for bin in &mut self.bins {
            // Another core has these lines. Claiming them in one burst is quicker than one by one.
            bin.keys.fill(0);
            bin.positions.fill(0);
            std::hint::black_box(&bin);
            bin.keys.clear();
            bin.positions.clear();
        }
        by_width!(store.words, self.fill_bins(store.words));
    }

    fn fill_bins<const W: usize>(&mut self, words: usize) {
        let shards = self.bins.len();
        for (position, key) in self.keys.chunks_exact(if W == 0 { words } else { W }).enumerate() {
            let bin = &mut self.bins[scale(hash(key), shards)];
            bin.keys.extend_from_slice(key);
            bin.positions.push(position as u32);
        }
    }
}

impl Store<'_> {
    /// As [`Store::absorb`] of each parcel in turn.
    pub fn absorb_together(
        &mut self,
        parcels: &[Parcel],
        merger: &mut Merger,
        crew: &Crew,
    ) -> Result<(), Setback> {
        let sizes = parcels.iter().map(|parcel| (parcel.keys.len() / self.words).div_ceil(64));
        let starts = running_sums(sizes);
        self.reserve(64 * starts[parcels.len()], crew)?;
        merger.owners.resize_with(self.shards, Owner::default);
        by_width!(self.words, self.probe(parcels, &starts, &mut merger.owners, crew));
        by_width!(self.words, self.number(parcels, &starts, &merger.owners, crew));
        Ok(())
    }

    fn probe<const W: usize>(
        &mut self,
        parcels: &[Parcel],
        starts: &[usize],
        owners: &mut [Owner],
        crew: &Crew,
    ) {
        let (stored, log, stated) = (self.len, self.log.view::<u64>(), self.words);
        let tables = each_shard(self.table.view_mut(), self.per_shard);
        crew.each(tables.zip(owners), |shard, (mut table, owner)| {
            let words = if W == 0 { stated } else { W };
            owner.collect(shard, parcels, starts);
            let Owner { keys, positions, winners, won, wins } = owner;
            let key_of = |number: u32| match (number as usize).checked_sub(stored) {
                Some(provisional) => &keys[provisional * words..][..words],
                None => &log[number as usize * words..][..words],
            };
            let mut sieve = Sieve::new(keys, words, &table);
            while let Some(unsure) = sieve.next::<W>(&table, &log[..stored * words]) {
                for at in unsure.iter().map(|at| *at as usize) {
                    let key = &keys[at * words..][..words];
                    if let Err(line) = table.find(hash(key), |number| same(key_of(number), key)) {
                        winners.push((
                            positions[at],
                            table.put(line, hash(key), (stored + at) as u32),
                        ));
                        won[positions[at] as usize / 64] |= 1 << (positions[at] % 64);
                    }
                }
            }
            let count = |parcel: &[usize]| {
                won[parcel[0]..parcel[1]].iter().map(|w| w.count_ones()).sum::<u32>()
            };
            wins.extend(starts.windows(2).map(count));
        });
    }

    fn number<const W: usize>(
        &mut self,
        parcels: &[Parcel],
        starts: &[usize],
        owners: &[Owner],
        crew: &Crew,
    ) {
        let (stored, stated) = (self.len, self.words);
        let wins = |parcel: usize| owners.iter().map(|owner| owner.wins[parcel] as usize).sum();
        let ranks = running_sums((0..parcels.len()).map(wins));
        let share = |thread: usize| thread * parcels.len() / owners.len();
        let mut free = &mut self.log.view_mut::<u64>()[stored * stated..];
        let logs = (0..owners.len()).map(|thread| {
            let length = (ranks[share(thread + 1)] - ranks[share(thread)]) * stated;
            free.split_off_mut(..length).unwrap_or_default()
        });
        let tables = each_shard(self.table.view_mut(), self.per_shard);
        crew.each(tables.zip(logs), |thread, (mut table, log)| {
            let words = if W == 0 { stated } else { W };
            let mut won = owners[0].won.clone();
            for owner in &owners[1..] {
                won.iter_mut().zip(&owner.won).for_each(|(all, own)| *all |= own);
            }
            let before = running_sums(won.iter().map(|bits| bits.count_ones() as usize));
            let winners = &owners[thread].winners;
            for (at, &(position, place)) in winners.iter().enumerate() {
                winners.get(at + LINES_AHEAD).inspect(|(_, place)| table.prefetch_place(*place));
                let (word, below) = (position as usize / 64, (1 << (position % 64)) - 1);
                let rank = before[word] + (won[word] & below).count_ones() as usize;
                table.renumber(place, (stored + rank) as u32);
            }
            let mut places = log.chunks_exact_mut(words);
            for parcel in share(thread)..share(thread + 1) {
                let groups = parcels[parcel].keys.chunks(64 * words);
                for (keys, mut bits) in groups.zip(won[starts[parcel]..].iter().copied()) {
                    for place in places.by_ref().take(bits.count_ones() as usize) {
                        place.copy_from_slice(
                            &keys[bits.trailing_zeros() as usize * words..][..words],
                        );
                        bits &= bits - 1;
                    }
                }
            }
        });
        self.len += ranks[parcels.len()];
    }

    /// Fills an empty table from the log: a stretch at a time is sorted by shard, then entered.
    pub(super) fn rebuild_together<const W: usize>(&mut self, crew: &Crew) {
        const STRETCH: usize = 1 << 16;
        let (log, stated, shards) = (self.log.view::<u64>(), self.words, self.shards);
        let mut sorted = vec![vec![Vec::<(u64, u32)>::new(); shards + 8]; shards];
        for first in (0..self.len).step_by(STRETCH * shards) {
            let len = self.len;
            crew.each(sorted.iter_mut(), |thread, bins| {
                let words = if W == 0 { stated } else { W };
                let start = len.min(first + thread * STRETCH);
                let keys = log[start * words..len.min(start + STRETCH) * words].chunks_exact(words);
                bins.iter_mut().for_each(Vec::clear);
                for (hash, number) in keys.map(hash).zip(start as u32..) {
                    bins[scale(hash, shards)].push((hash, number));
                }
            });
            crew.each(each_shard(self.table.view_mut(), self.per_shard), |shard, mut table| {
                sorted.iter().for_each(|bins| put_all(&mut table, bins[shard].iter().copied()));
            });
        }
    }
}

impl Owner {
    fn collect(&mut self, shard: usize, parcels: &[Parcel], starts: &[usize]) {
        self.keys.clear();
        self.positions.clear();
        self.winners.clear();
        self.wins.clear();
        self.won.clear();
        self.won.resize(starts[parcels.len()], 0);
        for (parcel, start) in parcels.iter().zip(starts) {
            let bin = &parcel.bins[shard];
            self.keys.extend_from_slice(&bin.keys);
            self.positions.extend(bin.positions.iter().map(|at| 64 * *start as u32 + at));
        }
    }
}

fn each_shard(lines: &mut [Line], per_shard: usize) -> impl Iterator<Item = Shards<&mut [Line]>> {
    let total = lines.len();
    let shards = lines.chunks_exact_mut(per_shard).enumerate();
    shards.map(move |(shard, lines)| Shards { lines, first: shard * per_shard, total, per_shard })
}

/// Zero, and then the sum after each size.
fn running_sums(sizes: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut sum = 0;
    let sums = sizes.map(|size| {
        sum += size;
        sum
    });
    std::iter::once(0).chain(sums).collect()
}
