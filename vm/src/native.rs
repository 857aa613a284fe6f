//! What a library node sees of the machine while it runs. All of it is safe: a node that asks for a pin or a type that
//! it did not declare panics.

use std::cell::Cell;

use crate::bytecode::{Bits, ClassId, Code, FunctionId, Kind, Label, MethodId, SiteId, TypeId};
use crate::fault::{Cause, Stop};
use crate::heap::{self, ArrayMut, Case, Comparer, Sameness, SparseMut, SparseView, View};
use crate::node_table::{NodeTable, NodeTag};
use crate::schema::Schema;
use crate::world::{Clock, Handle, Output, Schedule, State, Timer, TimerState, Timers};

/// The elements of work in setting, pausing or clearing a timer.
const TIMER_WORK: usize = 128;
/// The most bytes that listing actors takes for each.
const LISTING_BYTES: usize = 48;

pub type NativeFn = fn(&mut Call<'_>) -> Result<(), Stop>;

/// Library nodes, and the functions that run the native ones.
#[derive(Clone, Default)]
pub struct Registry {
    pub nodes: NodeTable,
    /// Indexed by [`Body::Native`](crate::node_table::Body::Native).
    pub natives: Vec<NativeFn>,
}

/// A native function, with the pin types that one program uses it at.
pub struct LinkedNative {
    pub run: NativeFn,
    pub tag: Option<NodeTag>,
    pub subject: Option<TypeId>,
    /// Each pin's type, and its first slot among the arguments; for the `ref` pin that is out of range.
    pub inputs: Box<[(TypeId, usize)]>,
    pub outputs: Box<[(TypeId, usize)]>,
    /// The slots of all its arguments.
    pub width: usize,
    pub result_kinds: Box<[Kind]>,
}

/// One call of a library node. Pins are numbered as the node's form lists them, the `ref` pin included.
pub struct Call<'a> {
    program: &'a Schema,
    state: &'a mut State,
    /// The calling op. Its node is looked up only for a warning or an audit.
    op: (FunctionId, Label),
    native: &'a LinkedNative,
    /// Hold counts of their own, if the node has a `ref` pin.
    args: &'a [u64],
    /// The place on the `ref` pin; null if there is none.
    subject: *mut u64,
    /// Start as zeros.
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
    fn site(&self) -> SiteId {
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
        self.input(pin).text()
    }

    /// The offset in bytes of a character of an input that is a string. The position is at most its length.
    #[inline(always)]
    pub fn byte_offset(&self, pin: usize, position: usize) -> Result<usize, Stop> {
        self.state.heap.byte_offset(self.input(pin), position)
    }

    /// The value on the `ref` pin.
    #[inline(always)]
    pub fn subject(&self) -> View<'_> {
        let ty = self.subject_type();
        // SAFETY: the verifier matched the place to this type, and changing it takes `&mut self`.
        unsafe { View::new(&self.program.shapes, ty, self.subject) }
    }

    /// Overwrites a `ref` pin that holds no string or container.
    pub fn set_subject(&mut self, value: impl Bits) {
        assert!(self.subject().shape().owned.is_empty());
        // SAFETY: the slot is plain.
        unsafe { *self.subject = value.to_slot() };
    }

    /// Empties the container on the `ref` pin, and frees its storage.
    pub fn clear_subject(&mut self) {
        assert!(!self.subject().shape().owned.is_empty());
        // SAFETY: the slot is owned.
        unsafe { self.state.heap.replace(self.subject, 0) };
    }

    /// The array on the `ref` pin.
    #[inline(always)]
    pub fn array(&mut self) -> ArrayMut<'_> {
        let ty = self.subject_type();
        // SAFETY: the place has this type, and the only views that outlast this borrow are of counted arguments.
        unsafe { ArrayMut::new(&mut self.state.heap, &self.program.shapes, ty, &mut *self.subject) }
    }

    /// The set or map on the `ref` pin.
    #[inline(always)]
    pub fn sparse(&mut self) -> SparseMut<'_> {
        let ty = self.subject_type();
        // SAFETY: as in `array`.
        unsafe { SparseMut::new(&mut self.state.heap, &self.program.shapes, ty, &mut *self.subject) }
    }

    #[inline(always)]
    fn subject_type(&self) -> TypeId {
        self.native.subject.expect("a node with a `ref` pin")
    }

    /// Sets an output that is a number, `Bool`, enum or handle. An output that is never set is all zeros.
    #[inline(always)]
    pub fn set(&self, pin: usize, value: impl Bits) {
        self.set_slots(pin, &[value.to_slot()]);
    }

    /// Sets an output that holds no string or container, such as a `Vector`.
    #[inline(always)]
    pub fn set_slots(&self, pin: usize, slots: &[u64]) {
        let (ty, offset) = self.native.outputs[pin];
        let shape = &self.program.shapes[ty];
        assert!(shape.owned.is_empty() && shape.width() == slots.len());
        self.results[offset..].iter().zip(slots).for_each(|(result, &slot)| result.set(slot));
    }

    /// Sets an output, once, to a copy of a value.
    #[inline(always)]
    pub fn set_value(&self, pin: usize, value: View<'_>) {
        let (ty, offset) = self.native.outputs[pin];
        assert!(value.ty() == ty || value.shape().erased == self.program.shapes[ty].erased);
        self.results[offset..].iter().zip(value.slots()).for_each(|(result, &slot)| result.set(slot));
        // SAFETY: the view's shape says which slots are owned.
        unsafe { heap::retain_at(value.slots().as_ptr(), &value.shape().owned) };
    }

    /// Sets an output, once, to its type's default.
    #[inline(always)]
    pub fn set_default(&self, pin: usize) {
        let ty = self.native.outputs[pin].0;
        let default = self.state.heap.default_of(ty);
        // SAFETY: a default is a value of its type, and lasts as long as the world.
        self.set_value(pin, unsafe { View::new(&self.program.shapes, ty, default.as_ptr()) });
    }

    /// Sets an output that is a string or name.
    pub fn set_text(&mut self, pin: usize, text: &str) -> Result<(), Stop> {
        let ((ty, offset), heap) = (self.native.outputs[pin], &mut self.state.heap);
        assert!(matches!(ty, TypeId::STRING | TypeId::NAME));
        let text = if ty == TypeId::NAME { heap.name(text)? } else { heap.text(text)? };
        // SAFETY: both are strings.
        unsafe { heap.replace(self.results[offset].as_ptr(), text) };
        Ok(())
    }

    /// An output that is an array, to be filled.
    pub fn output_array(&mut self, pin: usize) -> ArrayMut<'_> {
        let (ty, offset) = self.native.outputs[pin];
        // SAFETY: the result has this type, and nothing else reaches it during this borrow.
        unsafe { ArrayMut::new(&mut self.state.heap, &self.program.shapes, ty, &mut *self.results[offset].as_ptr()) }
    }

    /// An output that is a set or map, to be filled.
    pub fn output_sparse(&mut self, pin: usize) -> SparseMut<'_> {
        let (ty, offset) = self.native.outputs[pin];
        // SAFETY: as in `output_array`.
        unsafe { SparseMut::new(&mut self.state.heap, &self.program.shapes, ty, &mut *self.results[offset].as_ptr()) }
    }

    /// Whether a search for `b` finds `a`.
    #[inline(always)]
    pub fn matches(&self, a: View<'_>, b: View<'_>, case: Case) -> Result<bool, Stop> {
        if a.shape().form == heap::Form::Integer {
            return Ok(a.get::<u64>() == b.get::<u64>());
        }
        let is_alive = |handle| self.state.objects.get(handle).is_some();
        Comparer::new(&self.state.heap, Sameness::Search(&is_alive)).with_case(case).same(a, b)
    }

    /// As `==` has it, but for the case of strings.
    pub fn equal_ignoring_case(&self, a: View<'_>, b: View<'_>) -> Result<bool, Stop> {
        let is_alive = |handle| self.state.objects.get(handle).is_some();
        Comparer::new(&self.state.heap, Sameness::Equal(&is_alive)).with_case(Case::Ignored).same(a, b)
    }

    /// The position of a key in a set or map.
    #[inline(always)]
    pub fn find(&self, sparse: SparseView<'_>, key: View<'_>) -> Result<Option<usize>, Stop> {
        self.state.heap.find(sparse, key)
    }

    /// Likewise, of a key whose strings may differ in case.
    pub fn find_ignoring_case(&self, sparse: SparseView<'_>, key: View<'_>) -> Result<Option<usize>, Stop> {
        self.state.heap.find_ignoring_case(sparse, key)
    }

    /// Counts work on so many elements toward the limit on steps. Copying and growing count themselves.
    #[inline(always)]
    pub fn work(&self, elements: usize) -> Result<(), Stop> {
        self.state.heap.meter.spend(elements)
    }

    /// Faults unless the budget has room for so many bytes. Ask before building anything large outside the heap.
    pub fn need(&self, bytes: usize) -> Result<(), Stop> {
        self.state.heap.memory.afford(bytes)?;
        self.need_scratch(bytes)
    }

    /// Faults unless the node may take so many bytes while it runs, which the budget does not count.
    pub fn need_scratch(&self, bytes: usize) -> Result<(), Stop> {
        Ok(self.state.heap.memory.afford_scratch(bytes)?)
    }

    /// As [`Call::need`], for text.
    pub fn need_text(&self, bytes: usize) -> Result<(), Stop> {
        Ok(self.state.heap.memory.afford_text(bytes)?)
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

/// The world.
impl Call<'_> {
    pub fn print(&mut self, text: &str) -> Result<(), Stop> {
        // The host gets a copy, and is likely to make another.
        self.need_scratch(text.len() * 2)?;
        self.state.heap.meter.charge(text.len());
        let frame = self.clock().frame;
        self.state.emit(self.program, Output::Line { frame, text: text.to_owned() });
        Ok(())
    }

    pub fn clock(&self) -> Clock {
        self.state.clock
    }

    /// The next 64 bits from the world's generator.
    pub fn random(&mut self) -> u64 {
        self.state.random()
    }

    pub fn quit(&mut self) {
        self.state.quit = true;
    }

    pub fn ask_for_collection(&mut self) {
        self.state.collector.is_asked = true;
    }

    /// Whether `class` is `base`, descends from it or implements it.
    pub fn is_a(&self, class: ClassId, base: ClassId) -> bool {
        self.program.layout.is_a(class, base)
    }

    /// `None` if the handle reads as `None`.
    pub fn class_of(&self, handle: u64) -> Option<ClassId> {
        self.state.objects.get(handle).map(|instance| instance.class)
    }

    pub fn display_name(&self, handle: u64) -> String {
        self.state.display_name(self.program, handle)
    }

    /// The live actors that are of a class value, in spawn order.
    pub fn actors_of(&self, class: u64) -> Result<Vec<u64>, Stop> {
        let Self { program, state, .. } = self;
        let Some(base) = program.code.class_of_value(class) else { return Ok(Vec::new()) };
        state.heap.meter.charge(program.code.classes.len() * 8);
        let classes = program.code.classes.ids().filter(|&class| program.layout.is_a(class, base));
        self.need_scratch(classes.map(|class| state.objects.listed(class) * LISTING_BYTES).sum())?;
        Ok(state.actors_of(program, base))
    }

    /// Sets or replaces the timer of a delegate, to fire first after so many seconds. Gives what its `TimerHandle` holds,
    /// which is 0 if the delegate is `None`.
    pub fn set_timer(&mut self, delegate: View<'_>, schedule: Schedule, first: f64) -> Result<u64, Stop> {
        let state = &*self.state;
        let (object, method) = (delegate.slots()[0], delegate.slots()[1]);
        if state.objects.get(object).is_none() {
            self.audit_timer((object, method), 0, schedule.looping);
            return Ok(0);
        }
        let timer = Timer::new((object, method), schedule, TimerState::Running { deadline: state.clock.time + first });
        let id = self.change_timers(|timers, memory| timers.set(memory, timer))?;
        self.audit_timer((object, method), id, schedule.looping);
        Ok(id)
    }

    pub fn pause_timer(&mut self, id: u64) {
        let now = self.clock().time;
        self.change_timers(|timers, memory| timers.pause(memory, id, now));
        let state = &mut *self.state;
        if let Some(audit) = &mut state.audit
            && let Some(timer) = state.timers.get(id)
        {
            audit.pause_timer(&state.objects, (timer.object, timer.method));
        }
    }

    /// To a test's audit, this starts the timer as setting it does.
    pub fn unpause_timer(&mut self, id: u64) {
        let state = &mut *self.state;
        let Some(&Timer { object, method, schedule, state: TimerState::Paused { .. }, .. }) = state.timers.get(id)
        else {
            return;
        };
        state.timers.unpause(id, state.clock.time);
        self.audit_timer((object, method), id, schedule.looping);
    }

    pub fn clear_timer(&mut self, id: u64) {
        self.change_timers(|timers, memory| timers.clear(memory, id));
        if let Some(audit) = &mut self.state.audit {
            audit.clear_timer(id);
        }
    }

    /// Tells the audit, if there is one, that the running node has set a delegate's timer. The id is 0 if its object is dead.
    #[inline]
    fn audit_timer(&mut self, (object, method): (Handle, u64), id: u64, is_looping: bool) {
        if self.state.audit.is_none() {
            return;
        }
        let site = self.site();
        if let (Some(audit), Some(method)) = (&mut self.state.audit, MethodId::of_value(method)) {
            audit.set_timer(&self.state.objects, site, (object, method), id, is_looping);
        }
    }

    fn change_timers<T>(&mut self, change: impl FnOnce(&mut Timers, &mut heap::Memory) -> T) -> T {
        let state = &mut *self.state;
        state.timers.shifted = 0;
        let outcome = change(&mut state.timers, &mut state.heap.memory);
        state.heap.meter.charge(TIMER_WORK);
        state.heap.meter.charge_bytes(state.timers.shifted);
        outcome
    }

    /// For asking.
    pub fn timers(&mut self) -> &mut Timers {
        &mut self.state.timers
    }
}
