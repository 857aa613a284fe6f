//! Runs the ops that lend an element to a call. The [heap](crate::heap::Heap::lend) keeps the loans.

use super::place::{Address, Intent};
use crate::bytecode::{IfMissing, Kind, Place, Root, Step};
use crate::engine::executable::DecodedOp;
use crate::engine::machine::Machine;
use crate::fault::Stop;
use crate::heap::{Hop, Lender, Path, View};

impl Machine<'_> {
    /// Says whether a loan has begun.
    pub(in crate::engine) unsafe fn lend(
        &mut self,
        decoded: &DecodedOp,
        inputs: &[u64],
        place: &Place,
    ) -> Result<bool, Stop> {
        self.recall(decoded, inputs, place, 0)?;
        let Some(element) = self.find(decoded, inputs, place, Intent::Read)? else { return Ok(false) };
        let owned = &self.program.shapes[place.ty].owned;
        if !self.state.heap.is_worth_lending(element.slot(0), owned) {
            return Ok(false);
        }
        let Some(root) = self.find_root(inputs, place.root) else { return Ok(false) };
        let path = self.path(decoded, inputs, place, root)?;
        let lender = Lender { entries: self.state.stack.entries, is_instance: !self.state.stack.holds(path.root) };
        Ok(self.state.heap.lend(path, owned, lender))
    }

    /// The inputs end with so many slots of the value, and then whether its loan began.
    pub(in crate::engine) unsafe fn give_back(
        &mut self,
        decoded: &DecodedOp,
        inputs: &[u64],
        place: &Place,
        width: usize,
    ) -> Result<(), Stop> {
        let Some((&is_lent, inputs)) = inputs.split_last() else { return Ok(()) };
        self.recall(decoded, inputs, place, usize::from(is_lent != 0))?;
        // An actor that the callee destroyed gets nothing back, but a chain of its own may still read the element.
        if is_lent != 0 && self.find_root(inputs, place.root).is_none() {
            self.state.heap.recall_from_instances()?;
        }
        self.store(decoded, inputs, place, width, IfMissing::Skip)?;
        if is_lent != 0 {
            self.state.heap.end_loan();
        }
        Ok(())
    }

    /// Recalls the loans that an op on this place could notice, other than so many of the latest.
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
        let Some(root) = self.find_root(inputs, place.root) else { return Ok(()) };
        if self.state.heap.has_loan_from(root.slot(0), spared) {
            let path = self.path(decoded, inputs, place, root)?;
            self.state.heap.recall(&path, spared)?;
        }
        Ok(())
    }

    /// The positions that a place's steps lead to, for as far as they are there.
    unsafe fn path(&self, decoded: &DecodedOp, inputs: &[u64], place: &Place, root: Address) -> Result<Path, Stop> {
        let shapes = &*self.program.shapes;
        let mut path = Path { root: root.slot(0), hops: Vec::new(), width: None };
        let mut keys = &inputs[usize::from(matches!(place.root, Root::Object(..)))..];
        let mut value = match decoded.kind {
            Kind::Owned(ty) => Some(View::single(shapes, ty, *path.root)),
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
                    let wanted = View::new(shapes, container.shape().entry.item, keys.as_ptr());
                    keys = &keys[key.len()..];
                    let Some(position) = self.state.heap.find(container.sparse(), wanted)? else { return Ok(path) };
                    (position, container.sparse().at(position).and_then(|(_, value)| value), offset as usize)
                }
            };
            let Some(element) = element else { return Ok(path) };
            path.hops.push(Hop { position, offset });
            let leaf = element.shape().leaves.get(offset);
            value = leaf.map(|&leaf| View::single(shapes, leaf, element.slots()[offset]));
        }
        Ok(Path { width: Some(shapes[place.ty].width()), ..path })
    }
}
