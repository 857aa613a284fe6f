//! Access to a running call's instruction pointer, frame slots and Self's variables.
//!
//! In a release build [`InstrPtr`] and [`SlotSpan`] are each one bare pointer. In a debug build they also carry the
//! bounds of the running function, and their accessors assert what the verifier guarantees. [`CurrentOp`] and
//! [`ProbedValue`] are what safe code is given.
#![allow(unsafe_code)]

use super::executable::{DecodedOp, Executable};
use super::machine::{Cursor, Machine};
use super::threaded::Instr;
use crate::bytecode::{Cell, Kind, ObjectEffect, Op, Operand, Receiver, Root, Slot, TypeId, WaitId};
use crate::schema::Schema;
use crate::world::{Handle, Shown, Stale, State, Waiter};

/// A [`Cursor`] with checked accessors.
#[derive(Clone, Copy)]
pub struct Registers {
    pub ip: InstrPtr,
    pub frame: SlotSpan,
    /// The variables of Self, indexed by [offset](crate::layout::Layout::offset).
    pub this: SlotSpan,
}

impl Registers {
    /// # Safety
    /// The cursor's instruction must be one of the executable's, which must outlive the result.
    #[inline(always)]
    #[cfg_attr(not(debug_assertions), expect(unused_variables))]
    pub(super) unsafe fn new(cursor: Cursor, executable: &Executable) -> Self {
        #[cfg(debug_assertions)]
        let bounds = executable.bounds_at(cursor.instr);
        Self {
            ip: InstrPtr {
                instr: cursor.instr,
                #[cfg(debug_assertions)]
                first: executable.instrs.as_ptr().wrapping_add(bounds.first_instr),
                #[cfg(debug_assertions)]
                len: bounds.instrs,
            },
            frame: SlotSpan {
                first: cursor.frame,
                #[cfg(debug_assertions)]
                len: bounds.frame_slots,
            },
            this: SlotSpan {
                first: cursor.this,
                #[cfg(debug_assertions)]
                len: bounds.self_slots,
            },
        }
    }

    #[inline(always)]
    pub(super) fn cursor(self) -> Cursor {
        Cursor { instr: self.ip.instr, frame: self.frame.first, this: self.this.first }
    }

    /// The same call, at the next instruction.
    ///
    /// # Safety
    /// As for [`InstrPtr::next`].
    #[inline(always)]
    pub unsafe fn next(self) -> Self {
        // SAFETY: the caller's promise is the same.
        Self { ip: unsafe { self.ip.next() }, ..self }
    }
}

/// The instruction pointer. Invariant: it points at an instruction of a live [`Executable`].
#[derive(Clone, Copy)]
pub struct InstrPtr {
    instr: *const Instr,
    /// The function's first instruction.
    #[cfg(debug_assertions)]
    first: *const Instr,
    /// How many instructions the function has.
    #[cfg(debug_assertions)]
    len: usize,
}

impl InstrPtr {
    #[inline(always)]
    pub fn as_ptr(self) -> *const Instr {
        self.instr
    }

    /// # Safety
    /// The op must be able to fall through to the next.
    #[inline(always)]
    pub unsafe fn next(self) -> Self {
        // SAFETY: the verifier makes each function end in an op that does not fall through.
        Self { instr: unsafe { self.instr.add(1) }, ..self }.checked()
    }

    /// # Safety
    /// `bytes` must be the distance to one of the op's labels.
    #[inline(always)]
    pub unsafe fn jump(self, bytes: isize) -> Self {
        // SAFETY: the verifier keeps each label inside its function.
        Self { instr: unsafe { self.instr.byte_offset(bytes) }, ..self }.checked()
    }

    #[inline(always)]
    fn checked(self) -> Self {
        #[cfg(debug_assertions)]
        assert!(
            self.instr.addr().wrapping_sub(self.first.addr()) / size_of::<Instr>() < self.len,
            "an instruction is outside its function"
        );
        self
    }
}

/// The slots of a frame, or of an instance.
#[derive(Clone, Copy)]
pub struct SlotSpan {
    first: *mut u64,
    #[cfg(debug_assertions)]
    len: usize,
}

impl SlotSpan {
    #[inline(always)]
    pub fn as_ptr(self) -> *mut u64 {
        self.first
    }

    /// The address of one slot.
    ///
    /// # Safety
    /// The span must come from a valid cursor, and `index` from verified code for that cursor's function.
    #[inline(always)]
    pub unsafe fn slot(self, index: usize) -> *mut u64 {
        #[cfg(debug_assertions)]
        assert!(index < self.len, "a slot is outside its frame or instance");
        // SAFETY: the verifier refuses any slot outside the frame, and any field that the function's class lacks.
        unsafe { self.first.add(index) }
    }

    /// The address at which a value starts. An empty struct has no slots, so it may start at the span's end.
    ///
    /// # Safety
    /// As for [`SlotSpan::slot`].
    #[inline(always)]
    pub unsafe fn value(self, index: usize) -> *mut u64 {
        #[cfg(debug_assertions)]
        assert!(index <= self.len, "a value is outside its frame or instance");
        // SAFETY: the verifier refuses any place that leads outside the frame or the instance.
        unsafe { self.first.add(index) }
    }
}

impl Machine<'_> {
    #[inline(always)]
    pub(super) fn registers(&self) -> Registers {
        // SAFETY: a machine's cursor is always at one of its program's instructions.
        unsafe { Registers::new(self.at, &self.program.executable) }
    }

    /// Moves the cursor to the next op.
    ///
    /// # Safety
    /// The cursor must be valid, and its op must be able to fall through.
    #[inline(always)]
    pub(super) unsafe fn next_op(&mut self) {
        // SAFETY: the caller promises that the op falls through.
        self.at.instr = unsafe { self.registers().ip.next() }.as_ptr();
    }

    /// The address of a slot in the running frame.
    ///
    /// # Safety
    /// `slot` must be of the current op.
    #[inline(always)]
    pub(super) unsafe fn slot(&self, slot: Slot) -> *mut u64 {
        // SAFETY: the current op's slots are verified for this frame.
        unsafe { self.registers().frame.slot(slot.0 as usize) }
    }

    /// The address of a slot that owns nothing, and so can be overwritten with no release.
    ///
    /// # Safety
    /// `slot` must be of the current op, and not owned.
    #[inline(always)]
    pub(super) unsafe fn plain_slot(&self, slot: Slot) -> *mut u64 {
        debug_assert!(!self.is_owned(slot), "a slot that should be plain is owned");
        // SAFETY: the caller promises that the slot is the current op's.
        unsafe { self.slot(slot) }
    }

    /// The address of a slot that owns a string or a container.
    ///
    /// # Safety
    /// `slot` must be of the current op, and owned.
    #[inline(always)]
    pub(super) unsafe fn owned_slot(&self, slot: Slot) -> *mut u64 {
        debug_assert!(self.is_owned(slot), "a slot that should be owned is plain");
        // SAFETY: the caller promises that the slot is the current op's.
        unsafe { self.slot(slot) }
    }

    pub(super) fn is_owned(&self, slot: Slot) -> bool {
        matches!(self.program.code.functions[self.decoded().function].slots[slot], Kind::Owned(_))
    }

    /// The address of one of Self's slots.
    ///
    /// # Safety
    /// The cursor must be valid, and `offset` that of a field of the running function's class.
    #[inline(always)]
    pub(super) unsafe fn var(&self, offset: usize) -> *mut u64 {
        // SAFETY: a valid cursor's Self has the function's class.
        unsafe { self.registers().this.slot(offset) }
    }

    /// The address of an op's destination.
    ///
    /// # Safety
    /// `cell` must be of the current op.
    #[inline(always)]
    pub(super) unsafe fn cell(&self, cell: Cell) -> *mut u64 {
        match cell {
            // SAFETY: the slot is the current op's.
            Cell::Slot(slot) => unsafe { self.slot(slot) },
            // SAFETY: the current op names only fields of its function's class.
            Cell::Var(var) => unsafe { self.var(self.program.layout.offset(var)) },
        }
    }

    /// The value of an operand, borrowed: its refcount is not raised.
    ///
    /// # Safety
    /// `operand` must be of the current op.
    #[inline]
    pub unsafe fn read(&self, operand: Operand) -> u64 {
        match operand {
            // SAFETY: the slot is the current op's.
            Operand::Slot(slot) => unsafe { *self.slot(slot) },
            // SAFETY: the current op names only fields of its function's class.
            Operand::Var(var) => unsafe { *self.var(self.program.layout.offset(var)) },
            Operand::Constant(bits) => bits,
            Operand::Text(text) => self.state.texts[text.0 as usize],
        }
    }

    /// The handle of Self, alive or not.
    ///
    /// # Safety
    /// The cursor must be valid, and the running function must have a class.
    #[inline]
    pub unsafe fn this(&self) -> Handle {
        // SAFETY: Self is an instance, and an instance's first slot is its handle.
        unsafe { *self.var(0) }
    }

    /// The handle of Self, or 0 in a function that has no class.
    ///
    /// # Safety
    /// The cursor must be valid, and `decoded` an op of the running function.
    #[inline(always)]
    pub(super) unsafe fn this_or_none(&self, decoded: &DecodedOp) -> Handle {
        // SAFETY: the running function has a class.
        if self.program.code.functions[decoded.function].class.is_some() { unsafe { self.this() } } else { 0 }
    }

    /// The handle of the object that a receiver names, alive or not.
    ///
    /// # Safety
    /// `receiver` must be of the current op, and may be Self only if the running function has a class.
    #[inline]
    pub(super) unsafe fn handle_of(&self, receiver: Receiver) -> Handle {
        match receiver {
            // SAFETY: the caller promises a class.
            Receiver::This => unsafe { self.this() },
            // SAFETY: the receiver is an operand of the current op.
            Receiver::Object(object) | Receiver::Quiet(object) => unsafe { self.read(object) },
        }
    }

    /// Self as a waiter at a latent node. Returns `None` if it is waiting there already, unless the wait is to restart.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    #[inline]
    pub(super) unsafe fn waiter(&self, wait: WaitId, restart: bool) -> Option<Waiter> {
        let offset = self.wait_offset(wait);
        // SAFETY: the verifier allows a wait only in a function whose class has its field.
        let may_start = restart || unsafe { *self.var(offset) } == 0;
        // SAFETY: Self's class has the wait's field, at this offset, and Self is of this world.
        may_start.then(|| unsafe { Waiter::new(self.this(), wait, offset) })
    }

    /// Cancels Self's wait at a latent node, if it is waiting there, and tells the host if that had a live ticket.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    pub(super) unsafe fn cancel_wait(&mut self, wait: WaitId, why: Stale) {
        // SAFETY: the verifier allows a wait only in a function whose class has its field, and nothing else borrows that.
        let field = unsafe { &mut *self.var(self.wait_offset(wait)) };
        self.state.cancel_wait(self.program, field, why);
        self.host.tell_of_stale(self.state);
    }
}

/// A machine that is about to run an op. Its methods find their own operands in that op, so none can be given a wrong one.
///
/// Invariant: the cursor is valid. It cannot move while the machine is borrowed.
#[derive(Clone, Copy)]
pub struct CurrentOp<'m, 'w> {
    machine: &'m Machine<'w>,
}

impl<'m, 'w> CurrentOp<'m, 'w> {
    /// # Safety
    /// The cursor must be valid.
    #[inline]
    pub(super) unsafe fn new(machine: &'m Machine<'w>) -> Self {
        debug_assert!(!machine.is_outside());
        Self { machine }
    }

    #[inline]
    pub fn machine(self) -> &'m Machine<'w> {
        self.machine
    }

    #[inline]
    pub fn op(self) -> &'w Op {
        // SAFETY: a valid cursor is at an op, which the program owns.
        unsafe { &*self.machine.decoded().op }
    }

    /// The handle of Self, or 0 in a function that has no class.
    #[inline]
    pub fn this(self) -> Handle {
        // SAFETY: the cursor is valid, and this is the op at it.
        unsafe { self.machine.this_or_none(self.machine.decoded()) }
    }

    /// The object that the op calls, destroys or sets the tick of, or else 0.
    #[inline]
    pub fn receiver(self) -> Handle {
        let (ObjectEffect::Enters(receiver) | ObjectEffect::BeginsDestroy(receiver) | ObjectEffect::SetsTick(receiver)) =
            self.op().objects()
        else {
            return 0;
        };
        match receiver {
            Receiver::This => self.this(),
            // SAFETY: the operand is the current op's.
            Receiver::Object(object) | Receiver::Quiet(object) => unsafe { self.machine.read(object) },
        }
    }

    /// The object whose variable the op's place starts at, or else 0.
    #[inline]
    pub fn place_owner(self) -> Handle {
        match self.op().place().map(|(place, _)| place.root) {
            Some(Root::Var(_)) => self.this(),
            // SAFETY: the operand is the current op's.
            Some(Root::Object(object, _)) => unsafe { self.machine.read(object) },
            Some(Root::Slot(_) | Root::Ref(..)) | None => 0,
        }
    }
}

/// The value that a probe was given. Invariant: the slots are what [`Shown::new`] requires.
#[derive(Clone, Copy)]
pub struct ProbedValue<'a> {
    program: &'a Schema,
    ty: TypeId,
    slots: &'a [u64],
}

impl<'a> ProbedValue<'a> {
    /// # Safety
    /// As for [`Shown::new`].
    pub(super) unsafe fn new(program: &'a Schema, ty: TypeId, slots: &'a [u64]) -> Self {
        Self { program, ty, slots }
    }

    pub fn shown(self, state: &'a State) -> Shown<'a> {
        // SAFETY: this is the type's invariant.
        unsafe { Shown::new(self.program, state, self.ty, self.slots) }
    }
}
