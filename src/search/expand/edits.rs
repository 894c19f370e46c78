//! Changes to one slot, as functions from its id to its next id.

use foldhash::HashMap;

use crate::ids::id;
use crate::ir::Delivery;
use crate::model::Patch;
use crate::search::Setback;
use crate::search::space::{PartId, SlotId, Space, codec};
use crate::vm::limits::MAX_ELEMENTS;

id!(BundleId => Bundle);
id!(PatchId => Patch);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Edit {
    /// The part gets this id.
    Set(u32),
    Patch(PatchId),
}

/// All that one outcome does to one slot, in order.
pub struct Bundle {
    pub slot: SlotId,
    edits: Box<[(PartId, Edit)]>,
}

#[derive(Default)]
pub struct Edits {
    pub bundles: Vec<Bundle>,
    bundle_ids: HashMap<Box<[(PartId, Edit)]>, BundleId>,
    patches: Vec<Patch>,
    patch_ids: HashMap<Patch, PatchId>,
    /// For parts that share a slot, whose ids recur under many ids of the slot.
    patched: HashMap<(PartId, PatchId, u32), u32>,
    bytes: Vec<u8>,
}

impl Edits {
    pub fn patch(&mut self, patch: &Patch) -> Edit {
        Edit::Patch(self.patch_ids.get(patch).copied().unwrap_or_else(|| {
            let id = PatchId::new(self.patches.len());
            self.patches.push(patch.clone());
            self.patch_ids.insert(patch.clone(), id);
            id
        }))
    }

    pub fn bundle(&mut self, slot: SlotId, edits: &[(PartId, Edit)]) -> BundleId {
        self.bundle_ids.get(edits).copied().unwrap_or_else(|| {
            let id = BundleId::new(self.bundles.len());
            self.bundles.push(Bundle { slot, edits: edits.into() });
            self.bundle_ids.insert(edits.into(), id);
            id
        })
    }

    pub fn apply(&mut self, space: &Space, bundle: BundleId, id: u32) -> Result<u32, Setback> {
        let Bundle { slot, edits } = &self.bundles[bundle];
        let first = space.layout.slots[*slot].first();
        let mut parts = space.parts_of(*slot, id);
        let shares = parts.len() > 1;
        for &(part, edit) in edits {
            let id = &mut parts[part.index() - first.index()];
            *id = match edit {
                Edit::Set(next) => next,
                Edit::Patch(patch) => match self.patched.get(&(part, patch, *id)) {
                    Some(next) => *next,
                    None => {
                        let next =
                            patched(space, part, *id, &self.patches[patch], &mut self.bytes)?;
                        if shares {
                            self.patched.insert((part, patch, *id), next);
                        }
                        next
                    }
                },
            };
        }
        Ok(space.intern_slot(*slot, &parts))
    }

    /// Whether a bundle of patches changes its slot whatever is there. `false` is always safe.
    pub fn always_changes(&self, space: &Space, bundle: BundleId) -> bool {
        let [(_, Edit::Patch(patch))] = self.bundles[bundle].edits[..] else { return false };
        matches!(&self.patches[patch], Patch::Send { message, .. }
            if space.model.delivery(message) != Delivery::Duplicating)
    }

    pub fn bytes_used(&self) -> usize {
        150 * (self.bundles.len() + self.patches.len()) + 24 * self.patched.len()
    }
}

fn patched(
    space: &Space,
    part: PartId,
    id: u32,
    patch: &Patch,
    bytes: &mut Vec<u8>,
) -> Result<u32, Setback> {
    space.brake.check()?;
    bytes.clear();
    if let Patch::Append(element) = patch {
        codec::encode(element, bytes);
        if let Some(longer) = space.extend(part, id, bytes) {
            return Ok(longer);
        }
        bytes.clear();
    }
    let former = space.bytes(part, id);
    if !matches!(patch, Patch::Append(element) if codec::push(&former, element, bytes)) {
        let mut value = codec::decode(&mut &former[..]);
        patch.apply(space.model, &mut value);
        codec::encode(&value, bytes);
    }
    // Every element takes a byte at least.
    if matches!(patch, Patch::Append(_)) && bytes.len() > MAX_ELEMENTS {
        return Err(Setback::Undefer);
    }
    Ok(space.intern_bytes(part, bytes))
}
