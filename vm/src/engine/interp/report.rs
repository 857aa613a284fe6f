//! Reports warnings and faults with the nodes that caused them, and unwinds an entry that has faulted.

use crate::bytecode::{Part, SiteId};
use crate::engine::executable::DecodedOp;
use crate::engine::machine::Machine;
use crate::fault::{Cause, Location, Report, Stop};
use crate::world::{Output, State};

/// A fault stops looking through its callers for loops once it has searched this many ops.
const MAX_OPS_SEARCHED: usize = 100_000;
/// A fault's stack trace is cut off at about this size.
const MAX_TRACE_BYTES: usize = 1 << 20;

impl Machine<'_> {
    /// Warns at the op that is running. In a strict world that is a fault.
    #[cold]
    pub(in crate::engine) fn warn(&mut self, message: String) -> Result<(), Stop> {
        self.warn_at(None, message)
    }

    /// Like [`Machine::warn`], but blames the node `origin` if there is one.
    #[cold]
    pub(in crate::engine) fn warn_at(&mut self, origin: Option<SiteId>, message: String) -> Result<(), Stop> {
        let decoded = self.decoded();
        let site = self.program.code.functions[decoded.function].sites[decoded.label];
        self.state.warn(self.program, site, origin, message)
    }

    /// Pops every frame of the entry, and reports the fault.
    ///
    /// # Safety
    /// The cursor must be valid, or outside any call.
    #[cold]
    pub(in crate::engine) unsafe fn unwind(&mut self, stop: &Stop) -> Box<Report> {
        let message = self.describe(&stop.0);
        let is_out_of_memory = matches!(*stop.0, Cause::Memory(_));
        let host_error = if let Cause::Host(error) = &*stop.0 { Some(error.clone()) } else { None };
        let mut report = Report { host_error, is_out_of_memory, ..Report::new(message, self.state.clock.frame) };
        let mut room = MAX_TRACE_BYTES;
        self.state.ran_out = matches!(*stop.0, Cause::Steps);
        let mut instr = self.at.instr;
        let mut this = 0;
        let mut searched = 0;
        let mut origin = if let Cause::Warning(_, origin) = *stop.0 { origin } else { None };
        while !self.is_outside() {
            // SAFETY: `instr` is the op that faulted, or a call in progress.
            let decoded = unsafe { self.decoded_at(instr) };
            // SAFETY: the cursor is inside a call, so it is valid, and `decoded` is in the running function.
            this = unsafe { self.this_or_none(decoded) };
            // A deep stack of long names could be far larger than the program.
            if room > 0 {
                for location in self.locations(decoded, origin.take()) {
                    room = room.saturating_sub(location.size());
                    if room == 0 {
                        break;
                    }
                    report.stack.push(location);
                }
            }
            if matches!(*stop.0, Cause::Steps) && room > 0 && searched < MAX_OPS_SEARCHED {
                searched += self.program.code.functions[decoded.function].ops.len();
                self.add_loops(decoded, &mut report.loops);
            }
            // SAFETY: this is the running function.
            unsafe { self.pop(&self.program.executable.functions[decoded.function], &[]) };
            // The caller's cursor is just after its call.
            instr = self.at.instr.wrapping_sub(1);
        }
        self.state.heap.cancel_loans(self.state.stack.entries);
        self.free_spare_storage(is_out_of_memory);
        self.state.emit(self.program, Output::Fault(report.clone()));
        self.observe_end(this);
        Box::new(report)
    }

    /// Frees storage that a runaway entry has grown, so that it does not count against the entries that follow.
    fn free_spare_storage(&mut self, is_out_of_memory: bool) {
        let State { stack, heap, objects, .. } = &mut *self.state;
        if stack.entries == 1 {
            stack.shrink(&mut heap.memory);
        }
        if is_out_of_memory {
            objects.columns.release_unused(&mut heap.memory);
        }
    }

    fn describe(&self, cause: &Cause) -> String {
        match cause {
            Cause::Steps => self.state.budget.exhaustion_message().unwrap_or_else(|| {
                format!("runaway loop: more than {} steps in one call from outside", self.state.settings.max_steps)
            }),
            &Cause::Memory(lack) => self.state.heap.memory.limits.describe(lack),
            Cause::Depth => format!("runaway recursion: more than {} nested calls", self.state.stack.depth),
            Cause::KeyDepth(limit) => format!("sets or maps are nested in one another's keys more than {limit} deep"),
            Cause::Message(message) | Cause::Warning(message, _) => message.clone(),
            Cause::Host(error) => error.0.to_string(),
        }
    }

    /// The op's node, or `origin` in its place, and the calls that were inlined around it.
    fn locations(&self, decoded: &DecodedOp, origin: Option<SiteId>) -> impl Iterator<Item = Location> {
        let code = &self.program.code;
        let site = code.functions[decoded.function].sites[decoded.label];
        let calls = std::iter::successors(code.sites[site].called_from, |&site| code.sites[site].called_from);
        std::iter::once(origin.unwrap_or(site)).chain(calls).map(|site| Location::of(code, site))
    }

    /// Adds the jumps that lead back over the op. The limit may trip anywhere in a loop's body, but these name the loop.
    fn add_loops(&self, decoded: &DecodedOp, loops: &mut Vec<Location>) {
        const MAX_LOOPS: usize = 8;
        let function = &self.program.code.functions[decoded.function];
        for (label, op) in function.ops.iter().skip(decoded.label.0 as usize) {
            op.parts(&mut |part| {
                if loops.len() < MAX_LOOPS && matches!(part, Part::Label(&target) if target <= decoded.label) {
                    let location = Location::of(&self.program.code, function.sites[label]);
                    if !loops.contains(&location) {
                        loops.push(location);
                    }
                }
            });
        }
    }
}
