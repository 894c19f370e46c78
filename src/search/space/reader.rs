//! Decodes just the cells that code asks for, and notes which parts those were.

use super::{Home, PartId, Space, Split};
use crate::model::{CellId, Source};
use crate::value::Value;

pub struct Reader<'s> {
    pub space: &'s Space<'s>,
    /// The world, and the one before it.
    sides: [Side; 2],
    /// The parts of the world that were read since it was set, in the order of first use.
    pub read: Vec<PartId>,
    /// Counts the worlds, so that marks need no clearing.
    visit: u64,
    /// By part, the visit in which it was last read.
    read_in: Vec<u64>,
}

struct Side {
    row: Vec<u32>,
    /// By part, the id whose value is in the cells.
    loaded: Vec<u32>,
    /// By cell, the visit in which it was last seen to be current.
    current_in: Vec<u64>,
}

impl<'s> Reader<'s> {
    pub fn new(space: &'s Space<'s>) -> Self {
        let parts = space.layout.parts.len();
        let side = || Side {
            row: Vec::new(),
            loaded: vec![u32::MAX; parts],
            current_in: vec![0; space.model.shape.len()],
        };
        Reader {
            space,
            sides: [side(), side()],
            read: Vec::new(),
            visit: 0,
            read_in: vec![0; parts],
        }
    }

    /// Turns to another world. The draft must have no changes.
    pub fn visit(&mut self, row: &[u32], before: &[u32]) {
        for (side, row) in self.sides.iter_mut().zip([row, before]) {
            side.row.clear();
            side.row.extend_from_slice(row);
        }
        self.read.clear();
        self.visit += 1;
    }

    /// Counts a part as read by something other than code.
    pub fn note(&mut self, part: PartId) {
        if std::mem::replace(&mut self.read_in[part.index()], self.visit) != self.visit {
            self.read.push(part);
        }
    }

    #[inline(never)]
    fn bring_up_to_date(&mut self, past: bool, cell: CellId, cells: &mut [Value]) {
        let (space, side) = (self.space, &mut self.sides[usize::from(past)]);
        let home = space.layout.home(cell);
        let mut stale = false;
        for part in home.parts(None) {
            let id = space.part_in(&side.row, part);
            stale |= std::mem::replace(&mut side.loaded[part.index()], id) != id;
        }
        let values = |part: PartId| space.values(part, side.loaded[part.index()]);
        match home {
            Home::Whole(part) if stale => {
                for (cell, value) in space.layout.parts[*part].cells.iter().zip(values(*part)) {
                    cells[cell.index()] = value;
                }
            }
            Home::Split(_) if stale => {
                cells[cell.index()] = Split::join(home.parts(None).flat_map(values));
            }
            _ => {}
        }
        side.current_in[cell.index()] = self.visit;
    }
}

impl Source for Reader<'_> {
    #[inline]
    fn load(&mut self, past: bool, cell: CellId, key: Option<&Value>, cells: &mut [Value]) {
        if self.sides[usize::from(past)].current_in[cell.index()] != self.visit {
            self.bring_up_to_date(past, cell, cells);
        }
        self.space.layout.home(cell).parts(key).for_each(|part| self.note(part));
    }

    fn defers(&self, cell: CellId) -> bool {
        let layout = &self.space.layout;
        matches!(layout.home(cell), Home::Whole(part) if layout.parts[*part].cells.len() == 1)
    }
}
