//! One call of a library node: typed, checked access to its pins.
//!
//! The invariant of [`Call`], which its constructor's caller promises: the arguments, the `ref` pin's place and the
//! results hold values of the types that its [`LinkedNative`] lists.
#![allow(unsafe_code)]

use std::cell::Cell;

use crate::bytecode::{Bits, Code, FunctionId, Kind, Label, SiteId, TypeId};
use crate::fault::{Cause, Stop};
use crate::heap::{self, ArrayMut, ArrayView, Case, Comparer, Meter, Sameness, SparseMut, SparseView, View};
use crate::node_table::NodeTag;
use crate::schema::Schema;
use crate::world::State;

pub type NativeFn = fn(&mut Call<'_>) -> Result<(), Stop>;

/// A native function, with the pin types that one program uses it at.
pub struct LinkedNative {
    pub run: NativeFn,
    pub tag: Option<NodeTag>,
    /// The type of the `ref` pin, if it has one.
    pub subject: Option<TypeId>,
    /// Each input's type, and its first slot among the arguments. The `ref` pin's is out of range, so reading it
    /// panics.
    pub inputs: Box<[(TypeId, usize)]>,
    /// Each output's type, and its first slot among the results.
    pub outputs: Box<[(TypeId, usize)]>,
    /// The slots of all its arguments.
    pub width: usize,
    pub result_kinds: Box<[Kind]>,
}

/// One call of a library node. Pins are numbered as the node's form lists them, the `ref` pin included.
pub struct Call<'a> {
    pub(super) program: &'a Schema,
    pub(super) state: &'a mut State,
    /// The calling op. Its node is looked up only for a warning or an audit.
    op: (FunctionId, Label),
    native: &'a LinkedNative,
    /// The inputs. If the node has a `ref` pin they hold their own references, so that changing it cannot free them.
    args: &'a [u64],
    /// The place on the `ref` pin; null if there is none.
    subject: *mut u64,
    /// The outputs, which start as zeros.
    results: &'a [Cell<u64>],
}

impl<'a> Call<'a> {
    /// # Safety
    /// The arguments, the subject and the results fit the native's pins, and are as their fields here describe them.
    #[inline(always)]
    pub unsafe fn new(
        program: &'a Schema,
        state: &'a mut State,
        op: (FunctionId, Label),
        native: &'a LinkedNative,
        args: &'a [u64],
        subject: *mut u64,
        results: &'a mut [u64],
    ) -> Self {
        Self { program, state, op, native, args, subject, results: Cell::from_mut(results).as_slice_of_cells() }
    }

    /// The node that is being run.
    pub(super) fn site(&self) -> SiteId {
        let (function, label) = self.op;
        self.program.code.functions[function].sites[label]
    }

    /// An input other than the `ref` pin. It stays as it is whatever the node changes.
    #[inline(always)]
    pub fn input(&self, pin: usize) -> View<'a> {
        let (ty, offset) = self.native.inputs[pin];
        // SAFETY: the verifier matched the arguments to these types.
        unsafe { View::new(&self.program.shapes, ty, self.args[offset..].as_ptr()) }
    }

    /// An input that is a number, `Bool`, enum or handle.
    #[inline(always)]
    pub fn get<T: Bits>(&self, pin: usize) -> T {
        T::from_slot(self.args[self.native.inputs[pin].1])
    }

    /// An input that is a string or name.
    #[inline(always)]
    pub fn text(&self, pin: usize) -> &'a str {
        self.string(pin).text()
    }

    /// Like [`Call::input`], for a string or name, whose width need not be looked up.
    #[inline(always)]
    pub fn string(&self, pin: usize) -> View<'a> {
        let (ty, offset) = self.native.inputs[pin];
        assert!(matches!(ty, TypeId::STRING | TypeId::NAME));
        // SAFETY: the verifier matched the argument to this type, which takes one slot.
        unsafe { View::single(&self.program.shapes, ty, self.args[offset]) }
    }

    /// The offset in bytes of a character of an input that is a string. The position is at most its length.
    #[inline(always)]
    pub fn byte_offset(&self, pin: usize, position: usize) -> Result<usize, Stop> {
        let string = self.string(pin);
        if string.is_ascii() { Ok(position) } else { self.state.heap.byte_offset(string, position) }
    }

    /// The value on the `ref` pin.
    #[inline(always)]
    pub fn subject(&self) -> View<'_> {
        let ty = self.subject_type();
        // SAFETY: the verifier matched the place to this type, and changing it takes `&mut self`.
        unsafe { View::new(&self.program.shapes, ty, self.subject) }
    }

    /// Overwrites a `ref` pin that holds no string or container.
    #[inline(always)]
    pub fn set_subject(&mut self, value: impl Bits) {
        assert!(self.subject().shape().owned.is_empty());
        // SAFETY: `subject` has checked that there is a place, which takes one slot, and that slot holds no reference.
        unsafe { *self.subject = value.to_slot() };
    }

    /// Empties the container on the `ref` pin, and frees its storage.
    #[inline]
    pub fn clear_subject(&mut self) {
        assert!(!self.subject().shape().owned.is_empty());
        // SAFETY: `subject` has checked that there is a place. Its one slot is owned, and 0 is an empty value of any
        // type.
        unsafe { self.state.heap.replace(self.subject, 0) };
    }

    /// The array on the `ref` pin.
    #[inline(always)]
    pub fn array(&mut self) -> ArrayMut<'_> {
        let ty = self.subject_type();
        // SAFETY: the place has this type, and the only views that outlast this borrow are of arguments, which hold
        // their own references.
        unsafe { ArrayMut::new(&mut self.state.heap, &self.program.shapes, ty, &mut *self.subject) }
    }

    /// The set or map on the `ref` pin.
    #[inline(always)]
    pub fn sparse(&mut self) -> SparseMut<'_> {
        let ty = self.subject_type();
        // SAFETY: the place has this type, and the only views that outlast this borrow are of arguments, which hold
        // their own references.
        unsafe { SparseMut::new(&mut self.state.heap, &self.program.shapes, ty, &mut *self.subject) }
    }

    #[inline(always)]
    fn subject_type(&self) -> TypeId {
        self.native.subject.expect("a node with a `ref` pin")
    }

    /// Sets an output that is a number, `Bool`, enum or handle. An output that is never set is all zeros.
    #[inline(always)]
    pub fn set(&self, pin: usize, value: impl Bits) {
        let (_, offset) = self.native.outputs[pin];
        assert!(self.native.result_kinds[offset] == Kind::Plain);
        self.results[offset].set(value.to_slot());
    }

    /// Sets an output that holds no string or container, such as a `Vector`.
    #[inline(always)]
    pub fn set_slots(&self, pin: usize, slots: &[u64]) {
        let (ty, offset) = self.native.outputs[pin];
        let shape = &self.program.shapes[ty];
        assert!(shape.owned.is_empty() && shape.width() == slots.len());
        for (result, &slot) in self.results[offset..].iter().zip(slots) {
            result.set(slot);
        }
    }

    /// Sets an output, once, to a copy of a value.
    #[inline(always)]
    pub fn set_value(&self, pin: usize, value: View<'_>) {
        let (ty, offset) = self.native.outputs[pin];
        assert!(value.ty() == ty || value.shape().erased == self.program.shapes[ty].erased);
        let results = &self.results[offset..][..value.slots().len()];
        // SAFETY: the results are cells, of which no view exists. The view keeps its value alive, and its shape says which
        // slots are owned.
        unsafe {
            heap::copy_slots(results.as_ptr().cast_mut().cast(), value.slots());
            heap::retain_at(value.slots().as_ptr(), &value.shape().owned);
        }
    }

    /// Sets an output, once, to its type's default.
    #[inline(always)]
    pub fn set_default(&self, pin: usize) {
        let ty = self.native.outputs[pin].0;
        let default = self.state.heap.default_of(ty);
        // SAFETY: a default is a value of its type, and lasts as long as the world.
        self.set_value(pin, unsafe { View::new(&self.program.shapes, ty, default.as_ptr()) });
    }

    /// Sets an output that is a string or name, or the stored form of one that is a `Text`.
    #[inline]
    pub fn set_text(&mut self, pin: usize, text: &str) -> Result<(), Stop> {
        let (ty, offset) = self.native.outputs[pin];
        self.set_text_at(offset, ty, text)
    }

    /// Sets an output that is a struct of one string or name.
    pub fn set_wrapped_text(&mut self, pin: usize, text: &str) -> Result<(), Stop> {
        let (ty, offset) = self.native.outputs[pin];
        self.set_text_at(offset, self.program.shapes[ty].leaves[0], text)
    }

    /// `ty` is the type of the results' slot at `offset`.
    #[inline]
    fn set_text_at(&mut self, offset: usize, ty: TypeId, text: &str) -> Result<(), Stop> {
        let heap = &mut self.state.heap;
        assert!(matches!(ty, TypeId::STRING | TypeId::NAME | TypeId::TEXT));
        let text = if ty == TypeId::NAME { heap.name(text)? } else { heap.text(text)? };
        // SAFETY: the slot is a string or name, so it is owned, and `text` is a new value of the same type.
        unsafe { heap.replace(self.results[offset].as_ptr(), text) };
        Ok(())
    }

    /// Sets an output to the text that `write` puts in the world's buffer, which is given room for `bytes`.
    #[inline]
    pub fn build_text(&mut self, pin: usize, bytes: usize, write: impl FnOnce(&mut String)) -> Result<(), Stop> {
        let mut text = self.state.take_scratch();
        text.reserve_exact(bytes);
        write(&mut text);
        self.set_text(pin, &text)?;
        self.state.return_scratch(text);
        Ok(())
    }

    /// An output that is an array, to be filled.
    #[inline]
    pub fn output_array(&mut self, pin: usize) -> ArrayMut<'_> {
        let (ty, offset) = self.native.outputs[pin];
        // SAFETY: the result has this type, and nothing else reaches it during this borrow.
        unsafe { ArrayMut::new(&mut self.state.heap, &self.program.shapes, ty, &mut *self.results[offset].as_ptr()) }
    }

    /// An output that is a set or map, to be filled.
    pub fn output_sparse(&mut self, pin: usize) -> SparseMut<'_> {
        let (ty, offset) = self.native.outputs[pin];
        // SAFETY: the result has this type, and nothing else reaches it during this borrow.
        unsafe { SparseMut::new(&mut self.state.heap, &self.program.shapes, ty, &mut *self.results[offset].as_ptr()) }
    }

    /// The position of the first element, from `start` on, that a search for `item` finds.
    #[inline]
    pub fn search(
        &self,
        array: ArrayView<'_>,
        start: usize,
        item: View<'_>,
        case: Case,
    ) -> Result<Option<usize>, Stop> {
        self.state.heap.search(array, start, item, case, &|handle| self.state.objects.get(handle).is_some())
    }

    /// Whether the values are equal as `==` has it, except that the case of strings is ignored.
    pub fn equal_ignoring_case(&self, a: View<'_>, b: View<'_>) -> Result<bool, Stop> {
        let is_alive = |handle| self.state.objects.get(handle).is_some();
        Comparer::new(&self.state.heap, Sameness::Equal(&is_alive)).with_case(Case::Ignored).same(a, b)
    }

    /// The position of a key in a set or map.
    #[inline(always)]
    pub fn find(&self, sparse: SparseView<'_>, key: View<'_>) -> Result<Option<usize>, Stop> {
        self.state.heap.find(sparse, key)
    }

    /// The position of a key in a set or map, ignoring the case of its strings.
    pub fn find_ignoring_case(&self, sparse: SparseView<'_>, key: View<'_>) -> Result<Option<usize>, Stop> {
        self.state.heap.find_ignoring_case(sparse, key)
    }

    /// Counts work on this many elements toward the limit on steps. Copying and growing count themselves.
    #[inline(always)]
    pub fn work(&self, elements: usize) -> Result<(), Stop> {
        self.meter().spend(elements)
    }

    #[inline(always)]
    pub fn meter(&self) -> &Meter {
        &self.state.heap.meter
    }

    /// Faults unless the budget has room for this many bytes. Ask before building anything large outside the heap.
    #[inline]
    pub fn need(&self, bytes: usize) -> Result<(), Stop> {
        self.state.heap.memory().afford(bytes)?;
        self.need_scratch(bytes)
    }

    /// Faults unless the node may take this many bytes of scratch space while it runs. The budget does not count them.
    #[inline]
    pub fn need_scratch(&self, bytes: usize) -> Result<(), Stop> {
        Ok(self.state.heap.memory().afford_scratch(bytes)?)
    }

    /// Faults unless a string of this many bytes fits both the budget and the limit on one string.
    #[inline]
    pub fn need_text(&self, bytes: usize) -> Result<(), Stop> {
        Ok(self.state.heap.memory().afford_text(bytes)?)
    }

    /// Warns at this node. In a strict world that is a fault, which the node must pass on.
    pub fn warn(&mut self, message: impl Into<String>) -> Result<(), Stop> {
        self.state.warn(self.program, self.site(), None, message.into())
    }

    /// A fault at this node, for it to return.
    pub fn fault(&self, message: impl Into<String>) -> Stop {
        Cause::Message(message.into()).into()
    }

    /// The types and names of the program.
    pub fn code(&self) -> &'a Code {
        &self.program.code
    }
}
