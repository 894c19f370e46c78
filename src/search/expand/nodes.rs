//! The upper cache: from the ids of slots straight to what may happen, as masks to XOR into a key.
//!
//! A node stands for some tasks, given the ids of the slots on the way to it. It lists the outcomes
//! that those ids settle, and forks on a further slot for the tasks that read one. A change to a
//! slot that was not read, such as a message sent, is a *post*, looked up for each world.

use std::ops::Range;

use foldhash::HashMap;

use super::label::{Flags, Label};
use super::runs::{Memo, Runs, TaskId};
use crate::model::Limits;
use crate::search::Setback;
use crate::search::space::{Packer, SlotId, Space};

/// Outcomes and posts are copied this many at a time, wanted or not, which saves a branch that no
/// processor can predict. Their arenas end with as many spare entries.
pub const STRIDE: usize = 4;

/// A root with more ids than this keeps only the latest nodes.
const MOST_ROOT_NODES: usize = 1 << 20;

/// A fork on a slot with at most this many ids finds its children by position.
const MOST_DENSE: u32 = 64;

#[derive(Clone, Copy)]
#[repr(align(32))]
pub struct Node {
    /// The id that it is for.
    pub id: u32,
    pub first_outcome: u32,
    pub outcomes: u32,
    pub first_post: u32,
    pub posts: u32,
    pub first_fork: u32,
    pub forks: u32,
    pub flags: Flags,
}

impl Node {
    const MISSING: Node = Node {
        id: u32::MAX,
        first_outcome: 0,
        outcomes: 0,
        first_post: 0,
        posts: 0,
        first_fork: 0,
        forks: 0,
        flags: Flags(0),
    };

    pub fn fork_range(&self) -> Range<u32> {
        self.first_fork..self.first_fork + self.forks
    }
}

/// The outcome within its node, the slot, the bundle, and padding to a vector register.
pub type Post = [u32; 4];

pub struct Root {
    pub slot: SlotId,
    /// By the low bits of the id.
    pub nodes: Vec<Node>,
    tasks: Vec<TaskId>,
}

pub struct Fork {
    pub slot: SlotId,
    /// Where the children for the lowest `dense` ids are in `Nodes::children`.
    first_child: u32,
    dense: u32,
    tasks: Range<u32>,
}

pub struct Nodes<'s> {
    space: &'s Space<'s>,
    pub runs: Runs<'s>,
    words: usize,
    pub roots: Vec<Root>,
    /// A key's worth of words for each outcome.
    pub masks: Vec<u64>,
    pub labels: Vec<Label>,
    pub posts: Vec<Post>,
    pub forks: Vec<Fork>,
    children: Vec<Node>,
    sparse_children: HashMap<(u32, u32), Node>,
    fork_tasks: Vec<TaskId>,
    /// Whether some outcome fails, or might change nothing.
    pub needs_sifting: bool,
    /// By slot: whether it is on the way to the node being built.
    known: Vec<bool>,
    agenda: Vec<TaskId>,
    deferred: Vec<(SlotId, TaskId)>,
}

impl<'s> Nodes<'s> {
    pub fn new(space: &'s Space<'s>, limits: Limits) -> Self {
        Nodes {
            space,
            runs: Runs::new(space, limits),
            words: 0,
            roots: Vec::new(),
            masks: Vec::new(),
            labels: Vec::new(),
            posts: Vec::new(),
            forks: Vec::new(),
            children: Vec::new(),
            sparse_children: HashMap::default(),
            fork_tasks: Vec::new(),
            needs_sifting: false,
            known: vec![false; space.layout.slots.len()],
            agenda: Vec::new(),
            deferred: Vec::new(),
        }
    }

    pub fn words(&self) -> usize {
        self.words
    }

    pub fn bytes_used(&self) -> usize {
        let children = size_of::<Node>() * (self.children.len() + 2 * self.sparse_children.len());
        let forks = size_of_val(&self.forks[..]) + size_of_val(&self.fork_tasks[..]);
        let outcomes = size_of_val(&self.masks[..]) + size_of_val(&self.labels[..]);
        children + forks + outcomes + size_of_val(&self.posts[..])
    }

    /// Forgets every node, and with `deeply` what the model said too.
    pub fn clear(&mut self, words: usize, deeply: bool) {
        if deeply {
            self.runs.memo = Memo::default();
        }
        self.words = words;
        self.roots.clear();
        self.forks.clear();
        self.children.clear();
        self.sparse_children.clear();
        self.fork_tasks.clear();
        self.trim(0, 0);
        self.pad();
    }

    #[inline(always)]
    pub fn child(&self, fork: u32, row: &[u32]) -> Option<&Node> {
        let Fork { slot, first_child, dense, .. } = self.forks[fork as usize];
        let id = row[slot.index()];
        if id < dense {
            Some(&self.children[(first_child + id) as usize]).filter(|child| child.id == id)
        } else {
            self.sparse_children.get(&(fork, id))
        }
    }

    /// Builds whatever nodes this world lacks.
    pub fn prepare(&mut self, row: &[u32], packer: &mut Packer) -> Result<(), Setback> {
        if self.roots.is_empty() {
            self.plant(row)?;
        }
        self.known.fill(false);
        let mut path = Vec::new();
        for at in 0..self.roots.len() {
            let slot = self.roots[at].slot;
            self.known[slot.index()] = true;
            let root = self.root_node(at, row, packer)?;
            path.push((slot, root.fork_range()));
            while let Some((slot, forks)) = path.last_mut() {
                let Some(fork) = forks.next() else {
                    self.known[slot.index()] = false;
                    path.pop();
                    continue;
                };
                let slot = self.forks[fork as usize].slot;
                self.known[slot.index()] = true;
                path.push((slot, self.child_node(fork, row, packer)?.fork_range()));
            }
        }
        Ok(())
    }

    /// Gives each task to the root of the slot that it reads first; but an instance that has one
    /// slot has all its tasks there.
    fn plant(&mut self, row: &[u32]) -> Result<(), Setback> {
        let (space, layout) = (self.space, &self.space.layout);
        let mut roots: Vec<Root> = Vec::new();
        let mut positions = HashMap::default();
        for instance in space.model.instances() {
            for task in self.runs.tasks_of(instance) {
                let own = layout.first_part(instance);
                let part = match space.plan.grain(instance.actor).apart {
                    true => self.runs.result(task, row, |_| false)?.err().unwrap_or(own),
                    false => own,
                };
                let slot = layout.parts[part].slot;
                let at = *positions.entry(slot).or_insert_with(|| {
                    roots.push(Root { slot, nodes: vec![Node::MISSING], tasks: Vec::new() });
                    roots.len() - 1
                });
                roots[at].tasks.push(task);
            }
        }
        self.roots = roots;
        Ok(())
    }

    fn root_node(&mut self, at: usize, row: &[u32], packer: &mut Packer) -> Result<Node, Setback> {
        let root = &mut self.roots[at];
        let id = row[root.slot.index()];
        let wanted = (id as usize + 1).next_power_of_two().min(MOST_ROOT_NODES);
        if root.nodes.len() < wanted {
            root.nodes.resize(wanted, Node::MISSING);
        }
        let place = id as usize & (root.nodes.len() - 1);
        if root.nodes[place].id != id {
            self.agenda.clear();
            self.agenda.extend(root.tasks.iter().rev());
            self.roots[at].nodes[place] = self.build(id, row, packer)?;
        }
        Ok(self.roots[at].nodes[place])
    }

    fn child_node(&mut self, fork: u32, row: &[u32], packer: &mut Packer) -> Result<Node, Setback> {
        if let Some(child) = self.child(fork, row) {
            return Ok(*child);
        }
        let Fork { slot, first_child, dense, ref tasks } = self.forks[fork as usize];
        let id = row[slot.index()];
        self.agenda.clear();
        self.agenda.extend(self.fork_tasks[tasks.start as usize..tasks.end as usize].iter().rev());
        let child = self.build(id, row, packer)?;
        if id < dense {
            self.children[(first_child + id) as usize] = child;
        } else {
            self.sparse_children.insert((fork, id), child);
        }
        Ok(child)
    }

    /// Makes the node for the tasks on the agenda.
    fn build(&mut self, id: u32, row: &[u32], packer: &mut Packer) -> Result<Node, Setback> {
        let (first_outcome, first_post) = (self.labels.len() - STRIDE, self.posts.len() - STRIDE);
        self.trim(first_outcome, first_post);
        let worked = self.work_off_agenda(row, packer, first_outcome);
        let labels = &self.labels[first_outcome..];
        let mut node = Node {
            id,
            first_outcome: first_outcome as u32,
            outcomes: labels.len() as u32,
            first_post: first_post as u32,
            posts: (self.posts.len() - first_post) as u32,
            first_fork: self.forks.len() as u32,
            forks: 0,
            flags: labels.iter().fold(Flags::default(), |flags, label| flags | label.flags()),
        };
        self.pad();
        worked?;
        self.deferred.sort_by_key(|(slot, _)| *slot);
        for tasks in self.deferred.chunk_by(|a, b| a.0 == b.0) {
            let (slot, first_task) = (tasks[0].0, self.fork_tasks.len() as u32);
            let ids = self.space.slot_values(slot);
            let dense = if ids > MOST_DENSE { 0 } else { ids.max(4).next_power_of_two() };
            let first_child = self.children.len() as u32;
            self.children.extend((0..dense).map(|_| Node::MISSING));
            self.fork_tasks.extend(tasks.iter().map(|(_, task)| *task));
            let tasks = first_task..self.fork_tasks.len() as u32;
            self.forks.push(Fork { slot, first_child, dense, tasks });
            node.forks += 1;
        }
        Ok(node)
    }

    fn work_off_agenda(
        &mut self,
        row: &[u32],
        packer: &mut Packer,
        first_outcome: usize,
    ) -> Result<(), Setback> {
        let parts = &self.space.layout.parts;
        self.deferred.clear();
        while let Some(task) = self.agenda.pop() {
            let known = &self.known;
            match self.runs.result(task, row, |part| known[parts[part].slot.index()])? {
                Err(part) => self.deferred.push((parts[part].slot, task)),
                Ok(leaf) => {
                    self.agenda.extend(self.runs.memo.subtasks[leaf.subtasks].iter().rev());
                    for effect in leaf.effects {
                        self.add_outcome(effect, row, packer, first_outcome)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn add_outcome(
        &mut self,
        effect: usize,
        row: &[u32],
        packer: &mut Packer,
        first_outcome: usize,
    ) -> Result<(), Setback> {
        let memo = &mut self.runs.memo;
        let effect = &memo.effects[effect];
        let (outcome, posts) = (self.labels.len(), self.posts.len());
        self.masks.resize((outcome + 1) * self.words, 0);
        let mask = &mut self.masks[outcome * self.words..];
        let mut surely_changes = false;
        for &bundle in &memo.bundles[effect.bundles.clone()] {
            let slot = memo.edits.bundles[bundle].slot;
            if self.known[slot.index()] {
                let id = row[slot.index()];
                let difference = id ^ memo.edits.apply(self.space, bundle, id)?;
                packer.flip(slot, difference, mask)?;
                surely_changes |= difference != 0;
            } else {
                surely_changes |= memo.edits.always_changes(self.space, bundle);
                self.posts.push([(outcome - first_outcome) as u32, slot.0, bundle.0, 0]);
            }
        }
        if surely_changes || self.posts.len() > posts || effect.label.flags().has(Flags::FAILS) {
            self.needs_sifting |= !surely_changes;
            self.labels.push(effect.label);
        } else {
            self.masks.truncate(outcome * self.words);
        }
        Ok(())
    }

    fn trim(&mut self, outcomes: usize, posts: usize) {
        self.masks.truncate(outcomes * self.words);
        self.labels.truncate(outcomes);
        self.posts.truncate(posts);
    }

    fn pad(&mut self) {
        self.labels.extend([Label::default(); STRIDE]);
        self.masks.resize(self.labels.len() * self.words, 0);
        self.posts.extend([Post::default(); STRIDE]);
    }
}
