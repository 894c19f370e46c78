//! Views of a list that grows, without decoding it.
//!
//! What `count`, `all` and their like give for a list with one more element depends only on what they
//! gave before, and on that element. So the views are the states of an automaton that reads the
//! list's bytes. Histories that are judged one after another mostly begin alike, and the states along
//! the last one are kept.

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::search::space::codec;

/// The transitions are forgotten when there are this many.
const MOST_TRANSITIONS: usize = 100_000;

const LONGEST_SEEN: usize = 64;

#[derive(Default)]
pub struct Automaton {
    transitions: HashMap<(u32, SmallVec<[u8; 16]>), u32>,
    /// The elements of the last list.
    bytes: Vec<u8>,
    /// For each of its prefixes that is known, from the empty one: its length in bytes, and its view.
    states: Vec<(usize, u32)>,
}

impl Automaton {
    /// The view of these encoded elements. `see` gives that of so many of the first, if it can.
    pub fn run(
        &mut self,
        elements: &[u8],
        mut see: impl FnMut(usize) -> Option<u32>,
    ) -> Option<u32> {
        let common = self.bytes.iter().zip(elements).take_while(|(a, b)| a == b).count();
        while self.states.last().is_some_and(|(end, _)| *end > common) {
            self.states.pop();
        }
        self.bytes.truncate(common);
        self.bytes.extend_from_slice(&elements[common..]);
        if self.states.is_empty() {
            self.states.push((0, see(0)?));
        }
        if self.transitions.len() >= MOST_TRANSITIONS {
            self.transitions.clear();
        }
        loop {
            let (start, view) = self.states[self.states.len() - 1];
            if start == elements.len() {
                return Some(view);
            }
            let end = start + codec::length(&elements[start..]);
            let key = (view, SmallVec::from_slice(&elements[start..end]));
            let next = match self.transitions.get(&key) {
                Some(next) => *next,
                // Seeing every prefix of a long list would take time in its square.
                None if self.states.len() > LONGEST_SEEN && end < elements.len() => return None,
                None => *self.transitions.entry(key).or_insert(see(self.states.len())?),
            };
            self.states.push((end, next));
        }
    }
}
