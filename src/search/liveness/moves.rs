//! Which moves are possible in stored worlds, and where they lead.

use super::graph::Graph;
use crate::search::Setback;
use crate::search::expand::{Families, Label};
use crate::search::store::{Store, UNKNOWN};
use crate::search::walker::Walker;

pub struct Moves<'a, 's> {
    pub graph: &'a Graph,
    pub store: &'a Store<'s>,
    pub walker: &'a mut Walker<'s>,
    keys: Vec<u64>,
    families: Families,
}

impl<'a, 's> Moves<'a, 's> {
    pub fn new(graph: &'a Graph, store: &'a Store<'s>, walker: &'a mut Walker<'s>) -> Self {
        Moves { graph, store, walker, keys: Vec::new(), families: Families::default() }
    }

    /// Visits each outcome in each of the worlds: the world, the move, and the world it leads to.
    /// That is [`UNKNOWN`] for one that fails or leaves the bound.
    pub fn each(
        &mut self,
        worlds: &[u32],
        mut visit: impl FnMut(u32, Label, u32),
    ) -> Result<(), Setback> {
        for worlds in worlds.chunks(self.walker.setting.batch_size()) {
            self.keys.clear();
            worlds.iter().for_each(|world| self.keys.extend_from_slice(self.store.key(*world)));
            self.walker.expand(&self.keys)?;
            self.walker.batch.lost.sort_by_key(|lost| lost.world);
            let batch = &self.walker.batch;
            self.families.sort(batch);
            let mut lost = batch.lost.iter().peekable();
            for (at, &world) in worlds.iter().enumerate() {
                for (successor, target) in self.families.of(at).zip(self.graph.successors(world)) {
                    visit(world, self.walker.expander.label(batch.tags()[successor]), *target);
                }
                while let Some(lost) = lost.next_if(|lost| lost.world == at) {
                    visit(world, lost.label, UNKNOWN);
                }
            }
        }
        Ok(())
    }

    pub fn of(&mut self, world: u32) -> Result<Vec<(Label, u32)>, Setback> {
        let mut outcomes = Vec::new();
        self.each(&[world], |_, label, target| outcomes.push((label, target)))?;
        Ok(outcomes)
    }
}
