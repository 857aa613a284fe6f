//! Runs the ops that keep mods apart from their game: `Gate` and `Vet`.
#![allow(unsafe_code)]

use crate::bytecode::{Callee, Claim, FunctionId, ModId, Right, Slot};
use crate::engine::machine::{Machine, Outcome};
use crate::fault::{Cause, Location, Report, Stop};
use crate::heap;
use crate::world::{Crossing, Handle, Listeners, MAX_ENTRIES, Output, StackTop, State};

/// A mod may call the game only if this many more entries can nest, so that it cannot make the game's code fail for lack of them.
const SPARE_ENTRIES: u32 = 10;

impl Machine<'_> {
    /// Runs `Gate`, and returns whether it made the call.
    ///
    /// # Safety
    /// The arguments must be of the current op, and `inputs` must be at the top of the scratch area.
    #[inline(never)]
    pub(in crate::engine) unsafe fn pass_gate(
        &mut self,
        callee: Callee,
        inputs: &[u64],
        results: &[Slot],
    ) -> Result<bool, Stop> {
        let program = self.program;
        let function = match callee {
            Callee::Function(function) => Some(function),
            Callee::Method(method) => {
                // SAFETY: the verifier allows a method on Self only in a function that has a class.
                let instance = self.state.objects.get_including_dead(unsafe { self.this() });
                instance.and_then(|instance| program.layout.classes[instance.class].function(method))
            }
        };
        let owner = function.and_then(|function| program.code.modding.owner(function));
        let Some(function) = function.filter(|_| owner != self.state.mods.running) else { return Ok(false) };
        self.check_room_to_leave()?;
        self.state.heap.recall_from_instances()?;

        // SAFETY: stack room covers an op's inputs and results together.
        let outputs = unsafe { self.zeroed_below(inputs.len(), results.len()) };
        let top = StackTop { frame: outputs.as_mut_ptr(), depth_left: self.depth_left };
        let outer = std::mem::replace(&mut self.state.stack.top, top);
        // SAFETY: the op is verified as a call on Self, and the new entry starts below its inputs and outputs.
        let outcome = unsafe { self.enter_on_account(owner, function, inputs, outputs) };
        self.state.stack.top = outer;

        let linked = &program.executable.functions[function];
        // If the gate is an entry's first call, the fault is the entry's, and a host that made the call gets it.
        let has_caller = self.depth_left + 1 < outer.depth_left;
        match outcome {
            // SAFETY: the outputs own their references, and the results are verified against them.
            Ok(()) => unsafe { self.deliver(outputs, &linked.output_kinds, results, Ok(())) }?,
            // SAFETY: the results are verified against the function's outputs.
            Err(_) if owner.is_some() && has_caller => unsafe {
                self.write_defaults(linked.output_types.iter().copied(), results)
            },
            Err(report) => return Err(Cause::Reported(report).into()),
        }
        self.check_account().map(|()| true)
    }

    /// Goes back into the mod that has called a host's node.
    #[cold]
    pub(super) fn return_to_mod(&mut self, crossing: Crossing) -> Result<(), Stop> {
        self.state.leave_gate(self.program, crossing);
        self.check_account()
    }

    /// Fails if the running mod has passed a limit while other code ran for it.
    fn check_account(&self) -> Result<(), Stop> {
        match self.state.mods.running {
            Some(id) if self.state.mods.accounts[id].is_stopped => Err(Cause::Reported(self.refusal(id)).into()),
            _ => self.state.overdraft(self.program).map_or(Ok(()), |cause| Err(cause.into())),
        }
    }

    /// Runs a function as an entry of its own, on its owner's account, and fills `outputs` with owned values if it succeeds.
    ///
    /// # Safety
    /// Self and `args` must fit the function, and `outputs` must be as wide as its outputs. The stack's top must lie below both.
    unsafe fn enter_on_account(
        &mut self,
        owner: Option<ModId>,
        function: FunctionId,
        args: &[u64],
        outputs: &mut [u64],
    ) -> Outcome {
        let program = self.program;
        if let Some(id) = owner.filter(|&id| !self.state.may_enter(id)) {
            return Err(self.refusal(id));
        }
        let kinds = &program.executable.functions[function].output_kinds;
        let keep = |_: &State, values: &[u64]| {
            for ((output, &value), kind) in outputs.iter_mut().zip(values).zip(kinds) {
                // SAFETY: an owned output of a call is zero or a live block.
                *output = if kind.is_owned() { unsafe { heap::retain(value) } } else { value };
            }
        };
        let crossing = self.state.enter_gate(program, owner);
        // SAFETY: this is the world's own program. A new machine is outside any call, and the caller vouches for the rest.
        let outcome =
            unsafe { Machine::new_unchecked(program, self.state, self.host).enter(function, self.at.this, args, keep) };
        if let Some((id, cause)) = self.state.leave_gate(program, crossing) {
            self.report_excess(id, &cause, Some(function));
        }
        outcome
    }

    /// Fails if a call through a gate could not nest. A mod must leave the game half of the depth.
    fn check_room_to_leave(&self) -> Result<(), Stop> {
        let stack = &self.state.stack;
        let (entries, depth) = match self.state.mods.running {
            Some(_) => (MAX_ENTRIES - SPARE_ENTRIES, stack.depth / 2),
            None => (MAX_ENTRIES, 0),
        };
        if stack.entries < entries && self.depth_left >= depth {
            return Ok(());
        }
        Err(Cause::Message("runaway recursion: calls between a mod and its game nest too deeply".to_owned()).into())
    }

    /// What a call into a stopped mod fails with. It goes to no output, since the stop has been reported.
    #[cold]
    fn refusal(&self, id: ModId) -> Box<Report> {
        let name = &self.program.code.modding.mods[id].name;
        let report = Report::new(format!("the mod `{name}` is stopped"), self.state.clock.frame);
        Box::new(Report { mod_name: Some(name.clone()), ..report })
    }

    /// Stops a mod that was found to be over a limit outside its own code, or as `function` returned.
    #[cold]
    fn report_excess(&mut self, id: ModId, cause: &Cause, function: Option<FunctionId>) {
        let code = &self.program.code;
        let Some(message) = self.state.stop_mod(self.program, id, cause) else { return };
        let stack = function
            .and_then(|function| code.functions[function].sites.items().first())
            .into_iter()
            .map(|&site| Location::of(code, site));
        let mod_name = Some(code.modding.mods[id].name.clone());
        let report = Report { stack: stack.collect(), mod_name, ..Report::new(message, self.state.clock.frame) };
        self.state.emit(self.program, Output::Fault(report));
    }

    /// Charges a timer that had nothing to call to the mod that set it, if one did.
    pub fn charge_empty_firing(&mut self, method: u64) {
        if let Some(id) = self.state.charge_empty_firing(self.program, method) {
            self.report_excess(id, &Cause::Steps, None);
        }
    }

    /// Runs `Vet`.
    pub(in crate::engine) fn vet(&self, claim: Claim, inputs: &[u64]) -> Result<(), Stop> {
        let Some(id) = self.state.mods.running else { return Ok(()) };
        let code = &self.program.code;
        let linked = &code.modding.mods[id];
        let is_own =
            |object: Handle| self.state.objects.get(object).is_none() || self.state.mods.accounts[id].owns(object);
        let refusal = match (claim, inputs) {
            (Claim::Object, &[object]) if !is_own(object) => "a mod may do this only to its own objects".to_owned(),
            (Claim::Transition, _) if self.state.in_transition.len() <= self.state.mods.outer_transitions => {
                "a mod may finish only its own spawns".to_owned()
            }
            (Claim::Delegate, &[object, method]) => {
                let is_own_listener = method > Listeners::FIRST_TAG && is_own(object);
                let is_none = method == 0 && self.state.objects.get(object).is_none();
                if is_none || linked.has_method(method) || is_own_listener {
                    return Ok(());
                }
                "a mod may use only the delegates that it has made".to_owned()
            }
            (Claim::Class, &[value]) => {
                let right = |class| code.modding.exports.as_ref()?.classes.get(&class).copied();
                let is_closed = |class: &_| !linked.classes.contains(class) && right(*class) != Some(Right::Full);
                let Some(class) = code.class_of_value(value).filter(is_closed) else { return Ok(()) };
                format!("the game does not let mods make a `{}`", code.classes[class].name)
            }
            _ => return Ok(()),
        };
        Err(Cause::Message(refusal).into())
    }
}
