//! What native code is given, and the functions that it calls. None of them unwinds.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::bytecode::{BinaryOp, ClassId, Op, Specialise, UnaryOp};
use crate::engine::interp::stack::{Link, link_of};
use crate::engine::machine::{Cursor, Machine};
use crate::engine::threaded::Instr;
use crate::fault::Cause;
use crate::heap::{Block, PlainEntries, Shape};
use crate::world::Instance;

/// Takes a frame that is ready, Self, the fuel and how many more calls may nest. Fuel is what the
/// [`Meter`](crate::heap::Meter) has left, or -1 for anything less than none.
///
/// It gives the fuel that is left, with its outputs just below its frame's link, counted, and its own slots released. Or it
/// gives [`LEFT`], with the machine at the op to go on from, and a link in each frame that native code has made.
pub type NativeCode = unsafe extern "C" fn(*mut Context, *mut u64, *mut u64, i64, u64) -> i64;

pub const LEFT: i64 = -2;

/// # Safety
/// The [compiler](super::Compiler::compile) gave this address.
#[inline(always)]
pub unsafe fn code_at(address: *mut u8) -> NativeCode {
    std::mem::transmute::<*mut u8, NativeCode>(address)
}

/// The bytes of the host's stack that native calls may take, in the outermost entry and in each that a host node makes.
const OUTER_STACK: usize = 128 << 10;
const INNER_STACK: usize = 4 << 10;

#[repr(C)]
pub struct Context {
    machine: *mut Machine<'static>,
    /// Native code makes no call while the processor's stack pointer is below this.
    pub stack_limit: usize,
    pub texts: *const u64,
    /// The table of objects, which moves as it grows.
    pub instances: *const Instance,
    pub instance_count: usize,
    /// What [`find`] found.
    pub found: u64,
}

impl Context {
    #[inline(always)]
    pub fn new(machine: &Machine<'_>) -> Self {
        let (here, allowance) = (0_u8, if machine.state.stack.entries > 1 { INNER_STACK } else { OUTER_STACK });
        let mut this = Self {
            machine: std::ptr::null_mut(),
            stack_limit: (&raw const here).addr().saturating_sub(allowance),
            texts: machine.state.texts.as_ptr(),
            instances: std::ptr::null(),
            instance_count: 0,
            found: 0,
        };
        this.find_instances(machine);
        this
    }

    #[inline(always)]
    fn find_instances(&mut self, machine: &Machine<'_>) {
        let entries = machine.state.objects.instances.entries();
        (self.instances, self.instance_count) = (entries.as_ptr(), entries.len());
    }

    /// Lends the machine for one call.
    #[inline(always)]
    pub fn of(&mut self, machine: &mut Machine<'_>) -> *mut Self {
        self.machine = std::ptr::from_mut(machine).cast();
        self
    }
}

impl Machine<'_> {
    #[inline(always)]
    pub(super) fn fuel(&self) -> i64 {
        self.state.heap.meter.left().max(-1)
    }
}

/// Declares functions that first put the machine at an op, as the interpreter would have it.
macro_rules! at_an_op {
    ($($(#[$doc:meta])* fn $name:ident($context:ident, $machine:ident) $body:block)*) => {$(
        $(#[$doc])*
        pub unsafe extern "C" fn $name(
            $context: *mut Context,
            frame: *mut u64,
            this: *mut u64,
            fuel: i64,
            depth_left: u64,
            instr: *const Instr,
        ) -> i64 {
            let $machine = &mut *(*$context).machine;
            ($machine.at, $machine.depth_left) = (Cursor { instr, frame, this }, depth_left as u32);
            $machine.state.heap.meter.set(fuel);
            $body
        }
    )*};
}

at_an_op! {
    /// Runs an op that goes on to the next. Gives the fuel, or after a fault [`LEFT`].
    fn perform(context, machine) {
        // The host's own panics are caught nearer to it, so this is for a bug in a library node.
        let outcome = catch_unwind(AssertUnwindSafe(|| machine.step())).unwrap_or_else(|panic| {
            machine.state.keep_panic(panic);
            Err(Cause::Message("a node panicked".to_owned()).into())
        });
        (*context).find_instances(machine);
        match outcome {
            Ok(()) => machine.fuel(),
            Err(stop) => {
                machine.stop = Some(stop);
                LEFT
            }
        }
    }

    /// Hands an op, untouched, to the interpreter.
    fn leave(context, machine) {
        LEFT
    }

    /// Faults at a jump.
    fn run_out(context, machine) {
        machine.stop = Some(Cause::Steps.into());
        LEFT
    }
}

/// Links the frame of a callee that has left to its caller, which is at `instr`. A call that returns never needs that.
pub unsafe extern "C" fn link(
    context: *mut Context,
    frame: *mut u64,
    this: *mut u64,
    instr: *const Instr,
    callee: *mut u64,
) -> i64 {
    let results = match &*(*(*context).machine).decoded_at(instr).op {
        Op::Call { results, .. } => &**results,
        _ => &[],
    };
    link_of(callee).write(Link { caller: Cursor { instr: instr.add(1), frame, this }, results: results.as_ptr() });
    LEFT
}

/// Of a block whose last count is gone.
pub unsafe extern "C" fn destroy(context: *mut Context, block: u64) -> i64 {
    (*(*context).machine).state.heap.destroy(Block::of(block).unwrap_unchecked());
    0
}

/// A new instance of a class that may be made; or 0, having changed nothing, if there is no memory for it.
pub unsafe extern "C" fn create(context: *mut Context, class: u64) -> u64 {
    let machine = &mut *(*context).machine;
    let handle = machine.state.create_to_spawn(machine.program, ClassId(class as u32)).unwrap_or(0);
    (*context).find_instances(machine);
    handle
}

/// Likewise, an array whose elements the caller writes.
pub unsafe extern "C" fn new_array(context: *mut Context, shape: *const Shape, len: usize) -> u64 {
    (*(*context).machine).state.heap.unfilled_array(&*shape, len).map_or(0, Block::slot)
}

/// What [`add`] and [`remove`] give, having changed nothing, in an uncommon case.
pub const UNCOMMON: i64 = -1;

/// Says whether the key is there.
pub unsafe extern "C" fn find<const VALUES: usize>(context: *mut Context, entries: u64, key: u64) -> i64 {
    let value =
        PlainEntries::<VALUES>::of(entries).and_then(|entries| entries.get(&(*(*context).machine).state.heap, key));
    (*context).found = value.unwrap_or(0);
    value.is_some().into()
}

pub unsafe extern "C" fn add<const VALUES: usize>(context: *mut Context, entries: u64, key: u64, value: u64) -> i64 {
    let heap = &(*(*context).machine).state.heap;
    PlainEntries::<VALUES>::of(entries)
        .and_then(|entries| entries.add_in_place(heap, key, value))
        .map_or(UNCOMMON, |()| 0)
}

/// Says whether the key was there.
pub unsafe extern "C" fn remove<const VALUES: usize>(context: *mut Context, entries: u64, key: u64) -> i64 {
    let heap = &(*(*context).machine).state.heap;
    PlainEntries::<VALUES>::of(entries)
        .and_then(|entries| entries.remove_in_place(heap, key))
        .map_or(UNCOMMON, i64::from)
}

/// Gives the address of a function that applies an operator to slots, for which it does not warn.
pub struct Unary;
/// Likewise.
pub struct Binary;

impl Specialise for Unary {
    type Output = *const ();

    fn with<const OP: usize>(self) -> *const () {
        extern "C" fn apply<const OP: usize>(a: u64) -> u64 {
            UnaryOp::ALL[OP].apply(a).unwrap_or(0)
        }
        apply::<OP> as *const ()
    }
}

impl Specialise for Binary {
    type Output = *const ();

    fn with<const OP: usize>(self) -> *const () {
        extern "C" fn apply<const OP: usize>(a: u64, b: u64) -> u64 {
            BinaryOp::ALL[OP].apply(a, b).unwrap_or(0)
        }
        apply::<OP> as *const ()
    }
}
