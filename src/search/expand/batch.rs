//! The successors of a few worlds, in flat arrays, and the hot loop that fills them.

use std::ops::Range;

use super::label::{Flags, Label};
use super::nodes::{Node, Nodes, Post, STRIDE};

/// An outcome that is possible, but leads to no world that the search may store.
#[derive(Clone, Copy)]
pub struct Lost {
    /// Its position in the batch.
    pub world: usize,
    pub label: Label,
    pub loss: Loss,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loss {
    Fails,
    LeavesBound,
    BoundFails,
}

/// The arrays are longer than their contents, so that filling them needs no care at the end.
#[derive(Default)]
pub struct Batch {
    words: usize,
    labelled: bool,
    keys: Vec<u64>,
    labels: Vec<Label>,
    posts: Vec<Post>,
    post_count: usize,
    /// By world: where its successors end.
    ends: Vec<u32>,
    /// By world, of everything that is possible there.
    pub flags: Vec<Flags>,
    /// By world.
    pub lost: Vec<Lost>,
    /// The forks that are still to be followed.
    pending: Vec<Range<u32>>,
}

impl Batch {
    pub fn len(&self) -> usize {
        self.ends.last().map_or(0, |end| *end as usize)
    }

    pub fn keys(&self) -> &[u64] {
        &self.keys[..self.len() * self.words]
    }

    pub fn keys_mut(&mut self) -> &mut [u64] {
        let length = self.len() * self.words;
        &mut self.keys[..length]
    }

    /// The positions of one world's successors.
    pub fn of(&self, world: usize) -> Range<usize> {
        let start = world.checked_sub(1).map_or(0, |before| self.ends[before]);
        start as usize..self.ends[world] as usize
    }

    pub fn keys_of(&self, world: usize) -> &[u64] {
        &self.keys[self.of(world).start * self.words..self.of(world).end * self.words]
    }

    pub fn key(&self, successor: usize) -> &[u64] {
        &self.keys[successor * self.words..][..self.words]
    }

    /// Meaningful only if the expander is `labelled`.
    pub fn label(&self, successor: usize) -> Label {
        self.labels[successor]
    }

    /// Moves to `lost` each successor that `judge` has a loss for, given its position.
    pub fn lose(&mut self, mut judge: impl FnMut(usize) -> Option<Loss>) {
        let words = self.words;
        let (mut start, mut kept) = (0, 0);
        for (world, end) in self.ends.iter_mut().enumerate() {
            for at in start..*end as usize {
                match judge(at) {
                    Some(loss) => self.lost.push(Lost { world, label: self.labels[at], loss }),
                    None => {
                        self.keys.copy_within(at * words..(at + 1) * words, kept * words);
                        self.labels[kept] = self.labels[at];
                        kept += 1;
                    }
                }
            }
            start = std::mem::replace(end, kept as u32) as usize;
        }
        self.lost.sort_by_key(|lost| lost.world);
    }

    pub(super) fn is_labelled(&self) -> bool {
        self.labelled
    }

    pub(super) fn begin(&mut self, words: usize, labelled: bool) {
        (self.words, self.labelled, self.post_count) = (words, labelled, 0);
        self.keys.resize(self.labels.len() * words, 0);
        self.ends.clear();
        self.flags.clear();
        self.lost.clear();
    }

    pub(super) fn posts_and_keys(&mut self) -> (&[Post], &mut [u64]) {
        (&self.posts[..self.post_count], &mut self.keys)
    }

    /// Goes on through the worlds, applying masks and listing posts, until one lacks a node.
    pub(super) fn gather<const W: usize>(
        &mut self,
        nodes: &Nodes,
        keys: &[u64],
        rows: &[u32],
        slots: usize,
    ) -> Option<usize> {
        let words = if W == 0 { self.words } else { W };
        let mut cursor = Cursor { outcomes: self.len(), posts: self.post_count, flags: Flags(0) };
        self.pending.clear();
        for world in self.ends.len()..keys.len() / words {
            let (key, row) = (&keys[world * words..][..words], &rows[world * slots..][..slots]);
            let first_id = (world * slots) as u32;
            for root in &nodes.roots {
                let id = row[root.slot.index()];
                let mut node = &root.nodes[id as usize & (root.nodes.len() - 1)];
                if node.id != id {
                    return Some(world);
                }
                let mut forks = 0..0;
                loop {
                    self.copy::<W>(nodes, node, key, first_id, &mut cursor);
                    if node.forks > 0 {
                        if !forks.is_empty() {
                            self.pending.push(forks);
                        }
                        forks = node.fork_range();
                    } else if forks.is_empty() {
                        let Some(earlier) = self.pending.pop() else { break };
                        forks = earlier;
                    }
                    match nodes.child(forks.start, row) {
                        Some(child) => node = child,
                        None => return Some(world),
                    }
                    forks.start += 1;
                }
            }
            self.ends.push(cursor.outcomes as u32);
            self.flags.push(std::mem::take(&mut cursor.flags));
            self.post_count = cursor.posts;
        }
        None
    }

    #[inline(always)]
    fn copy<const W: usize>(
        &mut self,
        nodes: &Nodes,
        node: &Node,
        key: &[u64],
        first_id: u32,
        cursor: &mut Cursor,
    ) {
        let words = if W == 0 { self.words } else { W };
        let (outcomes, posts) = (node.outcomes as usize, node.posts as usize);
        if cursor.outcomes + outcomes + STRIDE > self.labels.len()
            || cursor.posts + posts + STRIDE > self.posts.len()
        {
            self.grow(cursor.outcomes + outcomes, cursor.posts + posts);
        }
        // Long keys cost too much to copy unless they are wanted.
        let stride = if W == 0 { 1 } else { STRIDE };
        let mut done = 0;
        while done < outcomes || (W != 0 && done == 0) {
            let (from, to) = (node.first_outcome as usize + done, cursor.outcomes + done);
            let masks = &nodes.masks[from * words..][..stride * words];
            let successors = &mut self.keys[to * words..][..stride * words];
            for at in 0..stride * words {
                successors[at] = key[if W == 0 { at } else { at % W }] ^ masks[at];
            }
            if self.labelled {
                self.labels[to..][..stride].copy_from_slice(&nodes.labels[from..][..stride]);
            }
            done += stride;
        }
        let offset = [cursor.outcomes as u32, first_id, 0, 0];
        let mut done = 0;
        while done < posts || done == 0 {
            let from = &nodes.posts[node.first_post as usize + done..][..STRIDE];
            let to = &mut self.posts[cursor.posts + done..][..STRIDE];
            for at in 0..STRIDE {
                to[at] = (wide::u32x4::from(from[at]) + wide::u32x4::from(offset)).to_array();
            }
            done += STRIDE;
        }
        cursor.outcomes += outcomes;
        cursor.posts += posts;
        cursor.flags = cursor.flags | node.flags;
    }

    #[cold]
    fn grow(&mut self, outcomes: usize, posts: usize) {
        let roomy = |wanted: usize, had: usize| had.max((wanted + STRIDE).next_power_of_two());
        self.labels.resize(roomy(outcomes, self.labels.len()), Label::default());
        self.keys.resize(self.labels.len() * self.words, 0);
        self.posts.resize(roomy(posts, self.posts.len()), Post::default());
    }

    /// Takes out the outcomes that fail, and those that turned out to change nothing.
    pub(super) fn sift<const W: usize>(&mut self, keys: &[u64]) {
        let words = if W == 0 { self.words } else { W };
        let (mut start, mut kept) = (0, 0);
        for (world, key) in keys.chunks_exact(words).enumerate() {
            let mut flags = Flags::default();
            for at in start..self.ends[world] as usize {
                let label = self.labels[at];
                if label.flags().has(Flags::FAILS) {
                    self.lost.push(Lost { world, label, loss: Loss::Fails });
                    flags = flags | label.flags();
                }
                let changes = self.keys[at * words..][..words] != *key;
                self.keys.copy_within(at * words..at * words + words, kept * words);
                self.labels[kept] = label;
                flags = flags | Flags(label.flags().0 * u8::from(changes));
                kept += usize::from(changes);
            }
            start = std::mem::replace(&mut self.ends[world], kept as u32) as usize;
            self.flags[world] = flags;
        }
    }
}

struct Cursor {
    outcomes: usize,
    posts: usize,
    flags: Flags,
}
