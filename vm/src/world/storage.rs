//! The operations on a world that pair its objects, texts or tickets with its heap, and so need `unsafe`.
//!
//! They rest on two facts: all the parts of a [`State`] belong to one world, and `Objects::check_program` proves that a
//! [`Schema`] is the one which that world was made for.
#![allow(unsafe_code)]

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;

use super::instances::Handle;
use super::objects::ObjectGraph;
use super::shown::Shown;
use super::state::State;
use super::tickets::Resumption;
use crate::bytecode::{ClassId, FieldId, Role, TypeId, Var};
use crate::heap::{Bindings, OutOfMemory, View};
use crate::schema::Schema;

impl State {
    /// Makes an instance as a copy of its class's template. [`State::create`] does the rest.
    #[inline]
    pub(super) fn allocate_instance(&mut self, program: &Schema, class: ClassId) -> Result<Handle, OutOfMemory> {
        self.objects.check_program(program);
        // SAFETY: the heap is this world's, and the layout is the class's in this world's program.
        unsafe { self.objects.create(&mut self.heap, class, &program.layout.classes[class]) }
    }

    /// Frees the dead objects, unless a call is under way.
    #[inline]
    pub fn free_dead(&mut self, program: &Schema) {
        self.objects.check_program(program);
        while self.stack.is_empty()
            && let Some(handle) = self.pending_free.pop()
        {
            if !self.roots.is_empty() {
                self.roots.remove(&handle);
            }
            self.listeners.forget(handle);
            // SAFETY: the heap and the layouts are this world's. The stack is empty, so there is no Self and no `ref`.
            unsafe { self.objects.free(&mut self.heap, handle, &program.layout.classes) };
        }
    }

    /// Frees all that the world holds, and then drops it.
    pub fn discard(mut self, program: &Schema) {
        // SAFETY: a running graph borrows its world, and this one is owned.
        unsafe { self.clear(program) };
    }

    /// Frees every object and constant, and runs no `EndPlay`.
    ///
    /// # Safety
    /// No graph is running in this world. The stack cannot prove that, since a panic may have left entries on it.
    pub unsafe fn clear(&mut self, program: &Schema) {
        self.objects.check_program(program);
        let handles: Vec<Handle> = self.objects.instances.iter().map(|(handle, _)| handle).collect();
        for handle in handles {
            self.kill(program, handle);
            // SAFETY: the heap and the layouts are this world's, and the caller promises that nothing is running.
            unsafe { self.objects.free(&mut self.heap, handle, &program.layout.classes) };
        }
        for (class, layout) in program.layout.classes.iter() {
            // SAFETY: the heap is this world's, and the layout is the class's.
            unsafe { self.objects.clear_template(&mut self.heap, class, layout) };
        }
        self.objects.columns.release_unused(self.heap.memory_mut());
        for ty in program.shapes.ids() {
            // SAFETY: `None` stands for zeros, which are a value of every type.
            unsafe { self.heap.set_default(ty, None) };
        }
        for text in &mut self.texts {
            // SAFETY: each constant string holds one reference, and is left empty.
            unsafe { self.heap.release(std::mem::take(text)) };
        }
    }

    /// Runs the mark phase of a collection.
    pub(super) fn mark_reachable(&mut self, program: &Schema) -> Result<(), OutOfMemory> {
        // SAFETY: the objects and the heap are this world's.
        let graph = unsafe { ObjectGraph::new(program, &mut self.objects, &self.heap) };
        self.collector.marker.mark(graph, self.heap.memory(), self.roots.keys().copied())
    }

    /// Releases the values that a ticket was fired or completed with.
    pub fn release_outputs(&mut self, program: &Schema, outputs: Resumption) {
        self.objects.check_program(program);
        let params = &program.resume_params[outputs.wait];
        // SAFETY: a `Resumption` holds values of these parameters, and they are consumed here.
        unsafe { self.heap.release_at(outputs.slots.as_ptr(), &params.owned) };
    }

    /// A dispatcher's bindings, and a test of whether a handle is alive.
    ///
    /// # Safety
    /// The program is this world's, and `vars` are the slots of one of its instances whose class has the dispatcher.
    pub unsafe fn bindings<'a>(
        &'a mut self,
        program: &'a Schema,
        vars: NonNull<u64>,
        field: FieldId,
    ) -> (Bindings<'a>, impl Fn(u64) -> bool) {
        let slots = [0, 1].map(|offset| vars.as_ptr().wrapping_add(program.layout.offset(Var { field, offset })));
        let ty = program.code.fields[field].ty;
        let Self { heap, objects, .. } = self;
        // SAFETY: the caller promises that the instance has this dispatcher, so these are its two slots.
        let bindings = unsafe { Bindings::new(heap, &program.shapes, ty, slots) };
        (bindings, |object| objects.get(object).is_some())
    }

    /// Like [`State::bindings`], for an object that may be dead. `None` if it has been freed, or has no such dispatcher.
    pub fn checked_bindings<'a>(
        &'a mut self,
        program: &'a Schema,
        object: Handle,
        field: FieldId,
    ) -> Option<(Bindings<'a>, impl Fn(u64) -> bool)> {
        self.objects.check_program(program);
        let instance = self.objects.get_including_dead(object)?;
        let declared = &program.code.fields[field];
        if declared.role != Role::Dispatcher || !program.layout.descends(instance.class, declared.class) {
            return None;
        }
        // SAFETY: the program, the field's role and the instance's class have all just been checked.
        Some(unsafe { self.bindings(program, instance.vars, field) })
    }

    /// Calls `look` while each element that is on loan to a `ref` parameter is visible in its container. Catches a
    /// panic.
    pub(super) fn with_loans_shown(&mut self, look: impl FnOnce(&Self)) -> std::thread::Result<()> {
        // SAFETY: `look` cannot change the world, and the loans are hidden again below even if it panics.
        let shown = unsafe { self.heap.show_loans() };
        let outcome = catch_unwind(AssertUnwindSafe(|| look(self)));
        // SAFETY: nothing has changed the heap since `show_loans`.
        unsafe { self.heap.hide_loans(shown) };
        outcome
    }
}

impl<'a> Shown<'a> {
    /// Shows the value that a probe op was given.
    ///
    /// # Safety
    /// The slots are a value of the type, or two strings that are shown joined. They stay alive and unchanged for `'a`.
    pub(crate) unsafe fn new(program: &'a Schema, state: &'a State, ty: TypeId, slots: &'a [u64]) -> Self {
        let suffix = if ty == TypeId::STRING { slots.get(1).copied().unwrap_or(0) } else { 0 };
        // SAFETY: the caller promises that the slots start with a value of the type.
        let value = unsafe { View::new(&program.shapes, ty, slots.as_ptr()) };
        // SAFETY: this is the caller's second string, or 0, which is the empty one.
        let suffix = unsafe { View::single(&program.shapes, TypeId::STRING, suffix) };
        Self::of_value(program, state, value, suffix)
    }
}
