//! The limits on running code, which keep any spec from hanging or exhausting memory.

use super::failure::{FailureKind, Fallible, Fault};
use crate::value::Value;

/// Of all actors together.
pub const MAX_INSTANCES: usize = 1_000;
/// Loop turns, calls and choices.
pub const MAX_FUEL: usize = 1_000_000;
pub const MAX_CALL_DEPTH: usize = 1_000;
pub const MAX_ELEMENTS: usize = 1_000_000;
/// In bytes.
pub const MAX_STRING: usize = 1_000_000;
/// The values inside one value, at any depth, counting each as often as it appears.
pub const MAX_PARTS: usize = 10_000_000;
/// Of values inside each other.
pub const MAX_NESTING: usize = 1_000;
/// What fuel does not count. Calling a lambda is one operation, making an element is four, and
/// comparing or moving four elements is one. So one step can take at most 400 MB for its values.
pub const MAX_WORK: usize = 100_000_000;
/// For all calls under way.
pub(super) const MAX_REGISTERS: usize = 1 << 24;

/// What running code may still use.
#[derive(Clone, Copy, Debug)]
pub(super) struct Meter {
    pub fuel: i64,
    pub work: i64,
}

impl Default for Meter {
    fn default() -> Self {
        Meter { fuel: MAX_FUEL as i64, work: MAX_WORK as i64 }
    }
}

impl Meter {
    /// Counts a loop turn, a call or a choice.
    #[inline(always)]
    pub fn burn(&mut self) -> Fallible {
        self.fuel -= 1;
        ensure(self.fuel >= 0, || FailureKind::OutOfFuel)
    }

    #[inline(always)]
    pub fn work(&mut self, operations: usize) -> Fallible {
        self.work -= operations as i64;
        ensure(self.work >= 0, || FailureKind::TooMuchWork)
    }

    /// Counts values that are compared or moved.
    #[inline]
    pub fn scan(&mut self, parts: usize) -> Fallible {
        self.work(parts / 4)
    }

    /// Counts values that are made or copied.
    #[inline]
    pub fn make(&mut self, values: usize) -> Fallible {
        self.work(4 * values)
    }

    /// Counts a new record or collection of so many items, and the memory that it takes itself.
    #[inline]
    pub fn allocate(&mut self, items: usize) -> Fallible {
        self.make(items + 3)
    }

    /// To be asked before allocating a collection.
    pub fn collection(&mut self, elements: usize) -> Fallible {
        ensure(elements <= MAX_ELEMENTS, || FailureKind::TooManyElements)?;
        self.allocate(elements)
    }

    /// Counts a binary search for each of these parts among so many elements.
    #[inline]
    pub fn search(&mut self, parts: usize, elements: usize) -> Fallible {
        self.scan(parts * (usize::BITS - elements.leading_zeros()) as usize)
    }

    /// Refuses a value that has grown too large.
    #[inline]
    pub fn admit(&mut self, value: &Value) -> Fallible {
        let extent = value.extent();
        ensure(extent.parts <= MAX_PARTS, || FailureKind::ValueTooLarge)?;
        if extent.depth > MAX_NESTING {
            self.work(extent.parts)?;
            value.remeasure();
            ensure(value.extent().depth <= MAX_NESTING, || FailureKind::ValueTooDeep)?;
        }
        Ok(())
    }

    pub fn is_spent(&self) -> bool {
        self.fuel < 0 || self.work < 0
    }
}

#[inline(always)]
pub(super) fn ensure(holds: bool, otherwise: impl FnOnce() -> FailureKind) -> Fallible {
    if holds { Ok(()) } else { Err(fail(otherwise)) }
}

#[cold]
#[inline(never)]
fn fail(kind: impl FnOnce() -> FailureKind) -> Fault {
    kind().into()
}
