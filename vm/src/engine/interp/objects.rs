//! Runs the ops on objects: making, destroying and casting them, their bindings and their waits.
#![forbid(unsafe_code)]

use crate::bytecode::{ClassId, Receiver, Var, WaitId};
use crate::engine::linked::Linked;
use crate::engine::machine::Machine;
use crate::fault::Stop;
use crate::heap::Bindings;
use crate::world::{Handle, Life, Objects, State, Waiter, is_due};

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
        } else if layout.classes[class].has_lifecycle != layout.classes[base].has_lifecycle {
            let kind = if layout.classes[class].is_actor { "an actor" } else { "a component" };
            Err(format!("`{}` is {kind}", name(class)))
        } else if code.classes[class].is_abstract {
            Err(format!("`{}` is abstract", name(class)))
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

    /// Runs `BeginDestroy` on the actor that `receiver` names, and returns whether the destruction has begun.
    pub(in crate::engine) fn begin_destroy(&mut self, receiver: Receiver, actor: Handle) -> Result<bool, Stop> {
        Ok(self.check_receiver(receiver, actor, "DestroyActor")? && self.start_destroying(actor))
    }

    /// Like [`State::begin_destroy`]. A deferred actor has had no `BeginPlay`, so it dies at once, with no `EndPlay`.
    pub fn start_destroying(&mut self, actor: Handle) -> bool {
        if self.state.is_deferred(actor) {
            self.state.in_transition.push(actor);
            self.finish_destroy();
            return false;
        }
        self.state.begin_destroy(actor)
    }

    /// Runs `AnnounceSpawn`.
    #[inline]
    pub(in crate::engine) fn announce_latest_spawn(&mut self, owner: Handle) {
        if let Some(&object) = self.state.in_transition.last() {
            self.announce_spawn(object, owner);
        }
    }

    /// Finishes the spawns and destructions that an entry has left unfinished, until only `remaining` are left.
    ///
    /// An actor that was destroyed during its `BeginPlay` still gets its `EndPlay`. That runs on the steps which the
    /// entry has left, so a chain of faults cannot take longer than one entry may.
    #[cold]
    pub(in crate::engine) fn finish_transitions(&mut self, remaining: usize) {
        while let Some(&actor) = self.state.in_transition.get(remaining..).and_then(<[_]>::last) {
            let is_pending =
                self.state.objects.get(actor).is_some_and(|instance| instance.life == Life::PendingDestroy);
            if self.state.finish_spawn() {
                if is_pending && self.state.heap.meter.left() >= 0 && self.state.stack.can_nest() {
                    let crossing = self.state.leave_mod(self.program);
                    self.as_idle().notify_of_end(actor);
                    if let Some(crossing) = crossing {
                        self.state.leave_gate(self.program, crossing);
                    }
                }
                self.finish_destroy();
            }
        }
    }

    /// Runs `SetTickEnabled` on the actor that `receiver` names.
    pub(in crate::engine) fn set_tick_enabled(
        &mut self,
        receiver: Receiver,
        actor: Handle,
        enabled: bool,
    ) -> Result<(), Stop> {
        if self.check_receiver(receiver, actor, "SetTickEnabled")? {
            self.state.set_tick_enabled(self.program, actor, enabled);
        }
        Ok(())
    }

    /// Whether an op goes on to act on its object. If that is None, and the receiver is not quiet, warns in the name of `node`.
    fn check_receiver(&mut self, receiver: Receiver, object: Handle, node: &str) -> Result<bool, Stop> {
        if matches!(receiver, Receiver::Object(_)) && self.state.objects.get(object).is_none() {
            self.warn(format!("cannot call `{node}` on None"))?;
            return Ok(false);
        }
        Ok(true)
    }

    /// Runs `Wait`, which schedules the waiter, if there is one, to resume after `seconds`.
    #[inline]
    pub(in crate::engine) fn wait(&mut self, waiter: Option<Waiter>, seconds: f64) -> Result<(), Stop> {
        let Some(waiter) = waiter else { return Ok(()) };
        let wait = waiter.wait();
        let deadline = self.wait_deadline(wait, seconds);
        let state = &mut *self.state;
        let may_resume_now = state.ticking_since.is_some() && !self.program.code.waits[wait].until_next_frame;
        if may_resume_now && is_due(deadline, state.clock.time) {
            state.waits.start_due(&mut state.objects, state.heap.memory_mut(), waiter, deadline)?;
        } else {
            state.waits.start(&mut state.objects, state.heap.memory_mut(), waiter, deadline)?;
        }
        Ok(())
    }

    /// Like [`Machine::wait`], for a wait in real time.
    #[inline(never)]
    pub(in crate::engine) fn wait_in_real_time(&mut self, waiter: Option<Waiter>, seconds: f64) -> Result<(), Stop> {
        let Some(waiter) = waiter else { return Ok(()) };
        let State { waits, objects, heap, clock, ticking_since, .. } = &mut *self.state;
        let is_ticking = ticking_since.is_some();
        let start = if is_ticking { (clock.real_time - clock.real_delta).max(0.0) } else { clock.real_time };
        let deadline = start + seconds.max(0.0);
        let may_resume_now = is_ticking && is_due(deadline, clock.real_time);
        Ok(waits.start_in_real_time(objects, heap.memory_mut(), waiter, deadline, may_resume_now)?)
    }

    /// The deadline, in game time, of a wait that starts now. For one in real time, that assumes no pause or dilation.
    #[inline]
    pub(in crate::engine) fn wait_deadline(&self, wait: WaitId, seconds: f64) -> f64 {
        match self.state.ticking_since {
            // Not-a-number counts as no time.
            Some(start) if !self.program.code.waits[wait].until_next_frame => start + seconds.max(0.0),
            _ => self.state.clock.time + seconds.max(0.0),
        }
    }

    /// The offset of the field in which an instance records that it is at this wait.
    #[inline]
    pub(in crate::engine) fn wait_offset(&self, wait: WaitId) -> usize {
        self.program.layout.offset(Var { field: self.program.code.waits[wait].field, offset: 0 })
    }
}

/// Binds or unbinds the delegate that is the last two inputs, and returns whether that added a binding.
pub(super) fn rebind(dispatcher: Option<(Bindings<'_>, &Objects)>, inputs: &[u64], bind: bool) -> Result<bool, Stop> {
    let Some((mut bindings, objects)) = dispatcher else { return Ok(false) };
    let is_alive = |object| objects.get(object).is_some();
    let Some(&delegate) = inputs.last_chunk().filter(|[object, _]| is_alive(*object)) else { return Ok(false) };
    if bind {
        return Ok(bindings.add(delegate, is_alive)?);
    }
    bindings.remove(delegate)?;
    Ok(false)
}
