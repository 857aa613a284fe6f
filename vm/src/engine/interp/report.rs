//! Reports warnings and faults with the nodes that caused them.
#![forbid(unsafe_code)]

use crate::bytecode::{Op, Part, SiteId};
use crate::engine::executable::DecodedOp;
use crate::engine::machine::Machine;
use crate::fault::{Cause, Location, Report, Stop};
use crate::world::{Handle, Output};

/// A fault stops looking through its callers for loops once it has searched this many ops.
const MAX_OPS_SEARCHED: usize = 100_000;
/// A fault's stack trace is cut off at about this size.
const MAX_TRACE_BYTES: usize = 1 << 20;

/// The report of a fault, while the calls that it ends are added to it, innermost first.
pub(super) struct Trace {
    report: Report,
    /// How many more bytes the stack trace may take.
    room: usize,
    /// The node to blame in place of the innermost op's own.
    origin: Option<SiteId>,
    /// Whether the steps ran out, in which case the report names the loops.
    wants_loops: bool,
    ops_searched: usize,
}

impl Machine<'_> {
    /// Reports the failure of a host's closure that no node has called, and which so ends no entry.
    #[cold]
    pub(super) fn report_host_failure(&mut self, closure: &str, stop: Stop) -> Box<Report> {
        let (reason, host_error) = match *stop.0 {
            Cause::Host(error) => (error.0.to_string(), Some(error)),
            Cause::Message(message) => (message, None),
            _ => ("out of memory".to_owned(), None),
        };
        let report =
            Report { host_error, ..Report::new(format!("{closure} failed: {reason}"), self.state.clock.frame) };
        self.state.emit(self.program, Output::Fault(report.clone()));
        Box::new(report)
    }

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

    /// Starts the report of a fault, before any of its calls is popped.
    pub(super) fn begin_trace(&mut self, stop: &Stop) -> Trace {
        let running = self.state.mods.running;
        let stopped = running.and_then(|id| self.state.stop_mod(self.program, id, &stop.0));
        let message = stopped.unwrap_or_else(|| self.describe(&stop.0));
        let is_out_of_memory = matches!(*stop.0, Cause::Memory(_));
        let host_error = if let Cause::Host(error) = &*stop.0 { Some(error.clone()) } else { None };
        let report = Report { host_error, is_out_of_memory, ..self.state.report(self.program, message) };
        let ran_out = matches!(*stop.0, Cause::Steps);
        self.state.ran_out = ran_out && self.state.mods.paying.is_none();
        let origin = if let Cause::Warning(_, origin) = *stop.0 { origin } else { None };
        Trace { report, room: MAX_TRACE_BYTES, origin, wants_loops: ran_out, ops_searched: 0 }
    }

    /// Adds a call that is at this op.
    pub(super) fn trace_call(&self, trace: &mut Trace, decoded: &DecodedOp) {
        if matches!(self.program.code.functions[decoded.function].ops.items(), [Op::Gate { .. }, _, _, _] if decoded.label.0 > 0)
        {
            // A gate that made a plain call has the place of its callee.
            return;
        }
        // A deep stack of long names could be far larger than the program.
        if trace.room > 0 {
            for location in self.locations(decoded, trace.origin.take()) {
                trace.room = trace.room.saturating_sub(location.size());
                if trace.room == 0 {
                    break;
                }
                trace.report.stack.push(location);
            }
        }
        if trace.wants_loops && trace.room > 0 && trace.ops_searched < MAX_OPS_SEARCHED {
            trace.ops_searched += self.program.code.functions[decoded.function].ops.len();
            self.add_loops(decoded, &mut trace.report.loops);
        }
    }

    /// Sends the report to the world's output and its observer. `this` was the Self of the outermost call.
    pub(super) fn finish_trace(&mut self, trace: Trace, stop: &Stop, this: Handle) -> Box<Report> {
        if let Cause::Reported(report) = &*stop.0 {
            self.observe_end(this);
            return report.clone();
        }
        let report = trace.report;
        self.state.emit(self.program, Output::Fault(report.clone()));
        self.observe_end(this);
        Box::new(report)
    }

    fn describe(&self, cause: &Cause) -> String {
        match cause {
            Cause::Steps => self.state.budget.exhaustion_message().unwrap_or_else(|| {
                format!("runaway loop: more than {} steps in one call from outside", self.state.settings.max_steps)
            }),
            &Cause::Memory(lack) => self.state.heap.memory().limits.describe(lack),
            Cause::Depth => format!("runaway recursion: more than {} nested calls", self.state.stack.depth),
            Cause::KeyDepth(limit) => format!("sets or maps are nested in one another's keys more than {limit} deep"),
            Cause::Message(message) | Cause::Warning(message, _) => message.clone(),
            Cause::Host(error) => error.0.to_string(),
            Cause::Reported(report) => report.message.clone(),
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
