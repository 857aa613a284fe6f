//! Turns trouble into warnings and faults that name their nodes, and unwinds an entry that has faulted.

use crate::bytecode::{Part, SiteId};
use crate::engine::executable::DecodedOp;
use crate::engine::machine::Machine;
use crate::fault::{Cause, Location, Report, Stop};
use crate::world::{Output, State};

/// After so many ops, a fault looks for loops in no further calls.
const MOST_SEARCHED: usize = 100_000;
/// About the most bytes of the stack in one fault.
const STACK_BYTES: usize = 1 << 20;

impl Machine<'_> {
    /// Warns at the op that is running. In a strict world that is a fault.
    #[cold]
    pub(in crate::engine) fn warn(&mut self, message: String) -> Result<(), Stop> {
        self.warn_at(None, message)
    }

    /// Likewise, but blames the node `origin` if there is one.
    #[cold]
    pub(in crate::engine) fn warn_at(&mut self, origin: Option<SiteId>, message: String) -> Result<(), Stop> {
        // SAFETY: only a running op warns.
        let decoded = unsafe { self.decoded() };
        let site = self.program.code.functions[decoded.function].sites[decoded.label];
        self.state.warn(self.program, site, origin, message)
    }

    /// Pops every frame of the entry, and reports the fault.
    #[cold]
    pub(in crate::engine) unsafe fn abandon(&mut self, stop: &Stop) -> Box<Report> {
        let (message, frame) = (self.describe(&stop.0), self.state.clock.frame);
        let is_out_of_memory = matches!(*stop.0, Cause::Memory(_));
        let host_error = if let Cause::Host(error) = &*stop.0 { Some(error.clone()) } else { None };
        let mut report = Report { host_error, is_out_of_memory, ..Report::new(message, frame) };
        let mut room = STACK_BYTES;
        self.state.ran_out = matches!(*stop.0, Cause::Steps);
        let (mut instr, mut this, mut searched) = (self.at.instr, 0, 0);
        let mut origin = if let Cause::Warning(_, origin) = *stop.0 { origin } else { None };
        while !self.is_outside() {
            let decoded = self.decoded_at(instr);
            this = if self.program.code.functions[decoded.function].class.is_some() { self.this() } else { 0 };
            // A deep stack of long names could be far larger than the program.
            if room > 0 {
                report.stack.extend(self.locations(decoded, origin.take()).take_while(|location| {
                    room = room.saturating_sub(location.size());
                    room > 0
                }));
            }
            if matches!(*stop.0, Cause::Steps) && room > 0 && searched < MOST_SEARCHED {
                searched += self.program.code.functions[decoded.function].ops.len();
                self.add_loops(decoded, &mut report.loops);
            }
            self.pop(&self.program.executable.functions[decoded.function], &[]);
            instr = self.at.instr.wrapping_sub(1);
        }
        self.state.heap.cancel_loans(self.state.stack.entries);
        self.give_up_spare_storage(is_out_of_memory);
        self.state.emit(self.program, Output::Fault(report.clone()));
        self.observe_end(this);
        Box::new(report)
    }

    /// So that a runaway entry leaves the world's footprint to those that follow.
    fn give_up_spare_storage(&mut self, is_out_of_memory: bool) {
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
        const MOST: usize = 8;
        let function = &self.program.code.functions[decoded.function];
        for (label, op) in function.ops.iter().skip(decoded.label.0 as usize) {
            op.parts(&mut |part| {
                if loops.len() < MOST && matches!(part, Part::Label(&target) if target <= decoded.label) {
                    let location = Location::of(&self.program.code, function.sites[label]);
                    loops.extend((!loops.contains(&location)).then_some(location));
                }
            });
        }
    }
}
