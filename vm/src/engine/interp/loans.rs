//! Runs the ops that lend an element to a call. The [heap](crate::heap::Heap::lend) keeps the loans.
#![allow(unsafe_code)]

use super::address::Address;
use super::place::Intent;
use crate::bytecode::{IfMissing, Kind, Place, Root, Step};
use crate::engine::executable::DecodedOp;
use crate::engine::machine::Machine;
use crate::fault::Stop;
use crate::heap::{Hop, Lender, Path, View};

impl Machine<'_> {
    /// Runs `Lend`, and returns whether a loan has begun.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    pub(in crate::engine) unsafe fn lend(
        &mut self,
        decoded: &DecodedOp,
        inputs: &[u64],
        place: &Place,
    ) -> Result<bool, Stop> {
        // SAFETY: the place and the inputs are the current op's.
        let element = unsafe {
            self.recall(decoded, inputs, place, 0)?;
            self.try_resolve(decoded, inputs, place, Intent::Read)?
        };
        let Some(element) = element else { return Ok(false) };
        let owned = &self.program.shapes[place.ty].owned;
        // SAFETY: `owned` lists the owned slots of the element's type.
        if !unsafe { self.state.heap.is_worth_lending(element.slot(0), owned) } {
            return Ok(false);
        }
        // SAFETY: the place and the inputs are the current op's.
        let Some(root) = (unsafe { self.try_resolve_root(inputs, place.root) }) else { return Ok(false) };
        // SAFETY: this is the root of the current op's place.
        let path = unsafe { self.path(decoded, inputs, place, root) }?;
        let lender = Lender { entries: self.state.stack.entries, is_instance: !self.state.stack.holds(path.root) };
        // SAFETY: the path leads to the element. The loan ends before its root does: at `GiveBack`, or with the entry.
        Ok(unsafe { self.state.heap.lend(path, owned, lender) })
    }

    /// Runs `GiveBack`. The inputs end with `width` slots of the value, and then whether its loan began.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    pub(in crate::engine) unsafe fn give_back(
        &mut self,
        decoded: &DecodedOp,
        inputs: &[u64],
        place: &Place,
        width: usize,
    ) -> Result<(), Stop> {
        let Some((&is_lent, inputs)) = inputs.split_last() else { return Ok(()) };
        let is_lent = is_lent != 0;
        // SAFETY: the place and the inputs are the current op's.
        unsafe { self.recall(decoded, inputs, place, usize::from(is_lent)) }?;
        // An actor that the callee destroyed gets nothing back, but a chain of its own may still read the element.
        // SAFETY: the place and the inputs are the current op's.
        if is_lent && unsafe { self.try_resolve_root(inputs, place.root) }.is_none() {
            self.state.heap.recall_from_instances()?;
        }
        // SAFETY: without the flag, the inputs are those of a `Store` to the current op's place.
        unsafe { self.store(decoded, inputs, place, width, IfMissing::Skip) }?;
        if is_lent {
            self.state.heap.end_loan();
        }
        Ok(())
    }

    /// Recalls the loans that an op on this place could notice, except for the `spared` most recent.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    #[inline]
    pub(in crate::engine) unsafe fn recall(
        &mut self,
        decoded: &DecodedOp,
        inputs: &[u64],
        place: &Place,
        spared: usize,
    ) -> Result<(), Stop> {
        if !self.state.heap.has_loans() {
            return Ok(());
        }
        // SAFETY: the place and the inputs are the current op's.
        let Some(root) = (unsafe { self.try_resolve_root(inputs, place.root) }) else { return Ok(()) };
        if self.state.heap.has_loan_from(root.slot(0), spared) {
            // SAFETY: this is the root of the current op's place.
            let path = unsafe { self.path(decoded, inputs, place, root) }?;
            // SAFETY: the path was just taken from a live root.
            unsafe { self.state.heap.recall(&path, spared) }?;
        }
        Ok(())
    }

    /// The position in its container of each step of a place, up to the first that is missing.
    ///
    /// # Safety
    /// The arguments must be of the current op, and `root` must be the root of its place.
    unsafe fn path(&self, decoded: &DecodedOp, inputs: &[u64], place: &Place, root: Address) -> Result<Path, Stop> {
        let shapes = &*self.program.shapes;
        let mut path = Path { root: root.slot(0), hops: Vec::new(), width: None };
        let mut keys = &inputs[usize::from(matches!(place.root, Root::Object(..)))..];
        let mut value = match decoded.kind {
            // SAFETY: `decoded.kind` is the kind of the root's slot.
            Kind::Owned(ty) => Some(unsafe { View::single(shapes, ty, *path.root) }),
            _ => None,
        };
        for step in &place.steps {
            let Some(container) = value else { return Ok(path) };
            let (position, element, offset) = match *step {
                Step::Index { offset, .. } => {
                    let position = usize::try_from(keys[0]).unwrap_or(usize::MAX);
                    keys = &keys[1..];
                    (position, container.array().get(position), offset as usize)
                }
                Step::Key { ref key, offset } => {
                    // SAFETY: the next inputs are verified to be a key of this map.
                    let wanted = unsafe { View::new(shapes, container.shape().entry.item, keys.as_ptr()) };
                    keys = &keys[key.len()..];
                    let Some(position) = self.state.heap.find(container.sparse(), wanted)? else { return Ok(path) };
                    (position, container.sparse().at(position).and_then(|(_, value)| value), offset as usize)
                }
            };
            let Some(element) = element else { return Ok(path) };
            path.hops.push(Hop { position, offset });
            let leaf = element.shape().leaves.get(offset);
            // SAFETY: `leaf` is the type of the element's slot at this offset.
            value = leaf.map(|&leaf| unsafe { View::single(shapes, leaf, element.slots()[offset]) });
        }
        Ok(Path { width: Some(shapes[place.ty].width()), ..path })
    }
}
