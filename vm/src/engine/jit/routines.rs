//! The Rust functions that do one op's work for native code, without the interpreter. None of them unwinds.
//!
//! Those that take a context need it to be [lent](super::runtime#a-lent-context).
#![allow(unsafe_code)]

use super::runtime::{Context, borrow};
use crate::bytecode::{BinaryOp, ClassId, Kind, Specialise, TypeId, UnaryOp};
use crate::engine::executable::DecodedOp;
use crate::engine::machine::Machine;
use crate::heap::{self, Block, EntryLayout, Key, RawMap, Shape};
use crate::native::{Call, LinkedNative};

/// Returned by a routine that has changed nothing, when its op must take the slow path. It is neither a `bool` nor an address,
/// and every address is greater.
pub const NEEDS_SLOW_PATH: u64 = 2;

/// Frees a string or container.
///
/// # Safety
/// `context` must be lent, and `block` must be a block of its heap whose refcount has just reached zero.
pub unsafe extern "C" fn destroy(context: *mut Context, block: u64) -> i64 {
    // SAFETY: the context is lent. The block is not null, and nothing refers to it any more.
    unsafe {
        let (_, machine) = borrow(context);
        machine.state.heap.destroy(Block::of(block).unwrap_unchecked());
    }
    0
}

/// Returns the handle of a new instance of the class value `class`. If that would warn or fault, changes nothing and returns 0.
/// The fuel that is left goes to [`Context::fuel`].
///
/// # Safety
/// `context` must be lent, and `base` must be that of an `Op::Create` of its program.
pub unsafe extern "C" fn create(context: *mut Context, fuel: i64, class: u64, base: u64) -> u64 {
    // SAFETY: the context is lent.
    let (context, machine) = unsafe { borrow(context) };
    let Ok(class) = machine.program.creatable(class, ClassId(base as u32)) else { return 0 };
    machine.set_fuel(fuel);
    let handle = machine.state.create_to_spawn(machine.program, class).unwrap_or(0);
    context.reload_instances(machine);
    context.fuel = machine.fuel();
    handle
}

/// Returns a new array. If there is no memory for it, changes nothing and returns 0.
///
/// # Safety
/// `context` must be lent, and `shape` must be an array shape of its program. The caller must write all `len` elements
/// before anything reads or frees the array.
pub unsafe extern "C" fn new_array(context: *mut Context, shape: *const Shape, len: usize) -> u64 {
    // SAFETY: the context is lent, the program outlives its code, and the caller fills the array.
    unsafe {
        let (_, machine) = borrow(context);
        machine.state.heap.unfilled_array(&*shape, len).map_or(0, Block::slot)
    }
}

/// Returns the slots of a type's default.
///
/// # Safety
/// `context` must be lent, and `ty` must be a type of its program.
pub unsafe extern "C" fn default_of(context: *mut Context, ty: u64) -> *const u64 {
    // SAFETY: the context is lent.
    let (_, machine) = unsafe { borrow(context) };
    machine.state.heap.default_of(TypeId(ty as u32)).as_ptr()
}

/// Calls a library node. Returns the fuel, or [`SIDE_EXIT`](super::runtime::SIDE_EXIT) after a fault, when the outputs own
/// nothing.
///
/// # Safety
/// `context` must be lent, and `node` must be what the op `decoded` calls. `slots` must be zeros for its outputs, and then its
/// arguments. Those and `subject` must be as [`Call::new`] requires.
pub unsafe extern "C" fn call_node(
    context: *mut Context,
    fuel: i64,
    decoded: &DecodedOp,
    node: &LinkedNative,
    subject: *mut u64,
    slots: *mut u64,
) -> i64 {
    // SAFETY: the context is lent.
    let (context, machine) = unsafe { borrow(context) };
    machine.set_fuel(fuel);
    // SAFETY: the caller has written that many slots, which nothing else uses.
    let slots = unsafe { std::slice::from_raw_parts_mut(slots, node.result_kinds.len() + node.width) };
    let (outputs, args) = slots.split_at_mut(node.result_kinds.len());
    let site = (decoded.function, decoded.label);
    let run = |machine: &mut Machine<'_>| {
        // SAFETY: the caller promises that the slots and the subject fit the node's pins.
        (node.run)(&mut unsafe { Call::new(machine.program, machine.state, site, node, args, subject, outputs) })?;
        machine.state.heap.meter.check()
    };
    let instr =
        |machine: &Machine<'_>| machine.program.executable.functions[decoded.function].entry + decoded.label.0 as usize;
    let outcome = machine.mark(instr, |machine| machine.catching_panics(run));
    if outcome.is_err() {
        for (&output, _) in outputs.iter().zip(&node.result_kinds).filter(|&(_, &kind)| kind != Kind::Plain) {
            // SAFETY: the node has left zero or a reference in each owned output, which native code will not read.
            unsafe { machine.state.heap.release(output) };
        }
    }
    context.resume(machine, outcome)
}

/// Declares routines on one key of a set or map. The body gives `None` for [`NEEDS_SLOW_PATH`].
macro_rules! keyed {
    ($($(#[$doc:meta])* fn $name:ident($map:ident, $heap:ident, $key:ident) $body:block)*) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        /// `context` must be lent. `map` must be a set or map of its heap with this layout, and `K` must be for its keys. `key` is
        /// a live key if [`Key::WIDTH`] is 1, and otherwise the address of one. To change the map, its slot must be writable.
        pub unsafe extern "C" fn $name<K: Key>(context: *mut Context, map: u64, entry: &EntryLayout, key: u64) -> u64 {
            let $key = if K::WIDTH == Some(1) { &raw const key } else { std::ptr::with_exposed_provenance(key as usize) };
            // SAFETY: the context is lent, and the caller vouches for the map and the key, which is all that `RawMap` asks.
            let result: Option<u64> = unsafe {
                let $heap = &mut borrow(context).1.state.heap;
                let $map = RawMap::<K>::new(map, entry);
                $body
            };
            result.unwrap_or(NEEDS_SLOW_PATH)
        }
    )*};
}

keyed! {
    /// Returns the address of a key's value, 0 if the key is missing, or [`NEEDS_SLOW_PATH`].
    fn find(map, heap, key) {
        map.find(heap, key).map(|value| value.map_or(0, |value| value.expose_provenance().get() as u64))
    }

    /// Returns the address of a key's value, which is zeros if the key is new, or [`NEEDS_SLOW_PATH`].
    fn find_or_add(map, heap, key) {
        map.find_or_add(heap, key).map(|value| value.expose_provenance().get() as u64)
    }

    /// Removes a key. Returns whether it was there, or [`NEEDS_SLOW_PATH`].
    fn remove(map, heap, key) {
        map.remove(heap, key).map(u64::from)
    }
}

/// Returns whether two names are equal, or [`NEEDS_SLOW_PATH`].
///
/// # Safety
/// Both must be live names.
pub unsafe extern "C" fn same_name(a: u64, b: u64) -> u64 {
    // SAFETY: the caller's promise is the same.
    unsafe { heap::same_name(a, b) }.map_or(NEEDS_SLOW_PATH, u64::from)
}

/// Returns whether two strings are equal, or [`NEEDS_SLOW_PATH`].
///
/// # Safety
/// Both must be live strings.
pub unsafe extern "C" fn same_text(a: u64, b: u64) -> u64 {
    // SAFETY: the caller's promise is the same.
    unsafe { heap::same_text(a, b) }.map_or(NEEDS_SLOW_PATH, u64::from)
}

/// Selects the function that applies a unary operator to a slot. The caller must rule out operands that would warn.
pub struct UnaryFunction;
/// Selects the function that applies a binary operator to slots. The caller must rule out operands that would warn.
pub struct BinaryFunction;

impl Specialise for UnaryFunction {
    type Output = *const ();

    fn with<const OP: usize>(self) -> *const () {
        extern "C" fn apply<const OP: usize>(a: u64) -> u64 {
            UnaryOp::ALL[OP].apply(a).unwrap_or(0)
        }
        apply::<OP> as *const ()
    }
}

impl Specialise for BinaryFunction {
    type Output = *const ();

    fn with<const OP: usize>(self) -> *const () {
        extern "C" fn apply<const OP: usize>(a: u64, b: u64) -> u64 {
            BinaryOp::ALL[OP].apply(a, b).unwrap_or(0)
        }
        apply::<OP> as *const ()
    }
}
