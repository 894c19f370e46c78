//! How a row of small numbers is packed into a key of whole words.
//!
//! A field that outgrows its bits takes the key's next free one. So a field's bits are scattered,
//! but a key that is stored never has to change.

/// The bits of one field that lie in one word.
#[derive(Clone, Copy)]
struct Stretch {
    mask: u64,
    field: u32,
    word: u32,
    /// How many of the field's bits come before these.
    shift: u32,
}

#[derive(Clone)]
pub struct Format {
    words: usize,
    next_bit: usize,
    /// From one bit to the next; above one only in tests.
    stride: usize,
    /// Whether the processor gathers scattered bits in one instruction. If not, each stretch is
    /// kept contiguous.
    gathers: bool,
    bits: Vec<u32>,
    stretches: Vec<Stretch>,
    /// By field, its positions in `stretches`.
    owned: Vec<Vec<u32>>,
}

/// The key needs another word.
pub struct Full;

impl Format {
    pub fn new(fields: usize, sparse: bool) -> Format {
        Format {
            words: 1,
            next_bit: 0,
            stride: if sparse { 23 } else { 1 },
            gathers: !sparse && gather::is_available(),
            bits: vec![0; fields],
            stretches: Vec::new(),
            owned: vec![Vec::new(); fields],
        }
    }

    pub fn words(&self) -> usize {
        self.words
    }

    pub fn fields(&self) -> usize {
        self.bits.len()
    }

    pub fn is_as_grown_as(&self, other: &Format) -> bool {
        (self.fields(), self.words, self.next_bit) == (other.fields(), other.words, other.next_bit)
    }

    pub fn widen(&mut self) {
        self.words += 1 + self.words / 8;
    }

    pub fn fits(&self, field: usize, number: u32) -> bool {
        u64::from(number) >> self.bits[field] == 0
    }

    pub fn make_room(&mut self, field: usize, number: u32) -> Result<(), Full> {
        while !self.fits(field, number) {
            let (word, bit) = ((self.next_bit / 64) as u32, 1 << (self.next_bit % 64));
            if word as usize >= self.words {
                return Err(Full);
            }
            match self.owned[field].last().map(|at| &mut self.stretches[*at as usize]) {
                Some(last) if last.word == word && (self.gathers || last.mask << 1 & bit != 0) => {
                    last.mask |= bit;
                }
                _ => {
                    self.owned[field].push(self.stretches.len() as u32);
                    let shift = self.bits[field];
                    self.stretches.push(Stretch { mask: bit, field: field as u32, word, shift });
                }
            }
            self.bits[field] += 1;
            self.next_bit += self.stride;
        }
        Ok(())
    }

    /// Flips the bits of a field that are set in `number`, which must fit.
    pub fn flip(&self, field: usize, number: u32, key: &mut [u64]) {
        for stretch in self.owned[field].iter().map(|at| &self.stretches[*at as usize]) {
            let (mut mask, mut rest) = (stretch.mask, number >> stretch.shift);
            while mask != 0 && rest != 0 {
                let lowest = mask & mask.wrapping_neg();
                key[stretch.word as usize] ^= lowest * u64::from(rest & 1);
                mask ^= lowest;
                rest >>= 1;
            }
        }
    }

    /// Replaces `rows` with each key's fields in turn.
    pub fn unpack(&self, keys: &[u64], rows: &mut Vec<u32>) {
        rows.clear();
        rows.resize(keys.len() / self.words * self.fields(), 0);
        if self.gathers {
            gather::unpack(self, keys, rows);
        } else {
            self.unpack_with(keys, rows, |word, mask| (word & mask) >> mask.trailing_zeros());
        }
    }

    #[inline(always)]
    fn unpack_with(&self, keys: &[u64], rows: &mut [u32], gather: impl Fn(u64, u64) -> u64) {
        for &Stretch { mask, field, word, shift } in &self.stretches {
            let rows = rows.chunks_exact_mut(self.fields());
            for (row, key) in rows.zip(keys.chunks_exact(self.words)) {
                row[field as usize] |= (gather(key[word as usize], mask) as u32) << shift;
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod gather {
    use std::arch::x86_64::_pext_u64;

    pub fn is_available() -> bool {
        is_x86_feature_detected!("bmi2")
    }

    pub fn unpack(format: &super::Format, keys: &[u64], rows: &mut [u32]) {
        #[target_feature(enable = "bmi2")]
        fn with_bmi2(format: &super::Format, keys: &[u64], rows: &mut [u32]) {
            format.unpack_with(keys, rows, |word, mask| _pext_u64(word, mask));
        }
        assert!(is_available());
        // SAFETY: the processor has just been seen to support the instructions.
        unsafe { with_bmi2(format, keys, rows) }
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod gather {
    pub fn is_available() -> bool {
        false
    }

    pub fn unpack(_: &super::Format, _: &[u64], _: &mut [u32]) {
        unreachable!("only x86-64 gathers bits")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_keep_their_meaning_as_fields_grow() {
        for sparse in [false, true] {
            let mut random = fastrand::Rng::with_seed(1);
            let mut format = Format::new(7, sparse);
            let (mut keys, mut wanted) = (Vec::new(), Vec::new());
            for round in 0..200 {
                let row: Vec<u32> = (0..7).map(|_| random.u32(..=1 << (round / 7))).collect();
                let mut key = vec![0; 100];
                for (field, number) in row.iter().enumerate() {
                    while format.make_room(field, *number).is_err() {
                        format.widen();
                    }
                    format.flip(field, *number, &mut key);
                }
                keys.push(key);
                wanted.extend(row);
            }
            let keys: Vec<u64> =
                keys.iter().flat_map(|key| key[..format.words()].to_vec()).collect();
            let mut rows = Vec::new();
            format.unpack(&keys, &mut rows);
            assert_eq!(rows, wanted);
        }
    }
}
