//! Runs the ops on objects: making, destroying and casting them, their bindings and their waits.

use super::place::Intent;
use crate::bytecode::{ClassId, MethodId, Place, Receiver, Var, WaitId};
use crate::engine::executable::DecodedOp;
use crate::engine::linked::Linked;
use crate::engine::machine::Machine;
use crate::fault::Stop;
use crate::heap::Bindings;
use crate::world::{Handle, Life, Waiter, is_due};

impl Linked {
    /// The class that a value names, if [`Op::Create`](crate::bytecode::Op::Create) may make one; or else why not.
    #[inline]
    pub(in crate::engine) fn creatable(&self, class: u64, base: ClassId) -> Result<ClassId, String> {
        let code = &self.code;
        let layout = &self.layout;
        let name = |class: ClassId| &code.classes[class].name;
        let class = code.class_of_value(class).ok_or("its class is None")?;
        if !layout.descends(class, base) || code.classes[class].is_interface {
            Err(format!("`{}` is not a kind of `{}`", name(class), name(base)))
        } else if layout.classes[class].is_actor != layout.classes[base].is_actor {
            Err(format!("`{}` is an actor", name(class)))
        } else {
            Ok(class)
        }
    }
}

impl Machine<'_> {
    /// The object if it is alive and of the class, and otherwise None.
    #[inline]
    pub fn cast(&self, object: Handle, class: ClassId) -> Handle {
        self.state.objects.cast(&self.program.layout, object, class)
    }

    /// Runs `Create`. A class that cannot be made gives a warning and None.
    #[inline]
    pub(in crate::engine) fn create(&mut self, class: u64, base: ClassId) -> Result<Handle, Stop> {
        match self.program.creatable(class, base) {
            Ok(class) => Ok(self.state.create_to_spawn(self.program, class)?),
            Err(refusal) => {
                let verb = if self.program.layout.classes[base].is_actor { "spawn" } else { "construct" };
                self.warn(format!("cannot {verb} an object: {refusal}")).map(|()| 0)
            }
        }
    }

    /// Runs `BeginDestroy`, and returns whether the destruction has begun.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    pub(in crate::engine) unsafe fn begin_destroy(&mut self, actor: Receiver) -> Result<bool, Stop> {
        // SAFETY: the receiver is the current op's.
        let actor = unsafe { self.receiver(actor, "DestroyActor") }?;
        Ok(actor.is_some_and(|actor| self.state.begin_destroy(actor)))
    }

    /// Finishes the spawns and destructions that an entry has left unfinished, until only `remaining` are left.
    ///
    /// An actor that was destroyed during its `BeginPlay` still gets its `EndPlay`. That runs on the steps which the
    /// entry has left, so a chain of faults cannot take longer than one entry may.
    #[cold]
    pub(in crate::engine) fn finish_transitions(&mut self, remaining: usize) {
        while let Some(&actor) = self.state.in_transition[remaining..].last() {
            let is_pending =
                self.state.objects.get(actor).is_some_and(|instance| instance.life == Life::PendingDestroy);
            if self.state.finish_spawn() {
                if is_pending && self.state.heap.meter.left() >= 0 && self.state.stack.can_nest() {
                    self.notify(actor, MethodId::END_PLAY, &[]);
                }
                self.state.finish_destroy(self.program);
            }
        }
    }

    /// # Safety
    /// The arguments must be of the current op.
    pub(in crate::engine) unsafe fn set_tick_enabled(&mut self, actor: Receiver, enabled: bool) -> Result<(), Stop> {
        // SAFETY: the receiver is the current op's.
        if let Some(actor) = unsafe { self.receiver(actor, "SetTickEnabled") }? {
            self.state.set_tick_enabled(self.program, actor, enabled);
        }
        Ok(())
    }

    /// The object that an op acts on. If that is None, and the receiver is not quiet, warns in the name of `node`.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    unsafe fn receiver(&mut self, receiver: Receiver, node: &str) -> Result<Option<Handle>, Stop> {
        let object = match receiver {
            // SAFETY: the verifier allows Self as a receiver only in a function that has a class.
            Receiver::This => unsafe { self.this() },
            // SAFETY: the receiver is an operand of the current op.
            Receiver::Object(object) | Receiver::Quiet(object) => unsafe { self.read(object) },
        };
        if matches!(receiver, Receiver::Object(_)) && self.state.objects.get(object).is_none() {
            self.warn(format!("cannot call `{node}` on None"))?;
            return Ok(None);
        }
        Ok(Some(object))
    }

    /// Binds or unbinds the delegate that is the last two inputs, and returns whether that added a binding.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    pub(in crate::engine) unsafe fn rebind(
        &mut self,
        decoded: &DecodedOp,
        inputs: &[u64],
        place: &Place,
        bind: bool,
    ) -> Result<bool, Stop> {
        // SAFETY: the place is the current op's.
        let Some(address) = unsafe { self.resolve_or_warn(decoded, inputs, place, Intent::Change) }? else {
            return Ok(false);
        };
        let is_alive = |object| self.state.objects.get(object).is_some();
        let Some(&delegate) = inputs.last_chunk().filter(|[object, _]| is_alive(*object)) else { return Ok(false) };
        let slots = [address.slot(0), address.slot(1)];
        // SAFETY: the place is verified to be a dispatcher, whose two slots these are.
        let mut bindings = unsafe { Bindings::new(&mut self.state.heap, &self.program.shapes, place.ty, slots) };
        if bind {
            return Ok(bindings.add(delegate, is_alive)?);
        }
        bindings.remove(delegate)?;
        Ok(false)
    }

    /// Runs `Wait`, which schedules Self to resume after `seconds`.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    #[inline]
    pub(in crate::engine) unsafe fn wait(&mut self, wait: WaitId, seconds: f64, restart: bool) -> Result<(), Stop> {
        // SAFETY: the wait is the current op's.
        let Some(waiter) = (unsafe { self.waiter(wait, restart) }) else { return Ok(()) };
        let deadline = self.wait_deadline(wait, seconds);
        let state = &mut *self.state;
        let may_resume_now = state.ticking_since.is_some() && !self.program.code.waits[wait].until_next_frame;
        if may_resume_now && is_due(deadline, state.clock.time) {
            state.waits.start_due(&mut state.objects, &mut state.heap.memory, waiter, deadline)?;
        } else {
            state.waits.start(&mut state.objects, &mut state.heap.memory, waiter, deadline)?;
        }
        Ok(())
    }

    /// The deadline of a wait that starts now.
    #[inline]
    pub(in crate::engine) fn wait_deadline(&self, wait: WaitId, seconds: f64) -> f64 {
        match self.state.ticking_since {
            // Not-a-number counts as no time.
            Some(start) if !self.program.code.waits[wait].until_next_frame => start + seconds.max(0.0),
            _ => self.state.clock.time + seconds.max(0.0),
        }
    }

    /// Self as a waiter at a latent node. Returns `None` if it is waiting there already, unless the wait is to restart.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    #[inline]
    pub(in crate::engine) unsafe fn waiter(&self, wait: WaitId, restart: bool) -> Option<Waiter> {
        let offset = self.wait_offset(wait);
        // SAFETY: the verifier allows a wait only in a function whose class has its field.
        let may_start = restart || unsafe { *self.var(offset) } == 0;
        // SAFETY: Self's class has the wait's field, at this offset, and Self is of this world.
        may_start.then(|| unsafe { Waiter::new(self.this(), wait, offset) })
    }

    /// # Safety
    /// The arguments must be of the current op.
    pub(in crate::engine) unsafe fn cancel_wait(&mut self, wait: WaitId) {
        // SAFETY: the verifier allows a wait only in a function whose class has its field, and nothing else borrows that.
        let field = unsafe { &mut *self.var(self.wait_offset(wait)) };
        self.state.cancel_wait(self.program, field);
    }

    /// The offset of the field in which an instance records that it is at this wait.
    #[inline]
    fn wait_offset(&self, wait: WaitId) -> usize {
        self.program.layout.offset(Var { field: self.program.code.waits[wait].field, offset: 0 })
    }
}
