//! What `bpvm test` needs of a world, beyond what any host has.

use foldhash::HashSet;

use super::host::Host;
use super::missed_asserts;
use super::world::World;
use crate::bytecode::{AWAITED, Code, FieldId, FunctionId, MethodId, MethodKind, Op, Operand, Role};

use crate::fault::Location;
use crate::layout::ClassLayout;
use crate::world::Object;

/// An `Assert` that has never run, and a wait of the test's that leads to it.
pub struct MissedAssert {
    /// The `Assert`.
    pub assert: Location,
    /// The latent node, or the node that set the timer.
    pub wait: Location,
    /// Whether the wait's object is dead.
    pub is_dropped: bool,
}

impl<H: Host> World<H> {
    /// Starts to record what [`World::missed_asserts`] needs. The program must have been compiled with auditing on.
    #[doc(hidden)]
    pub fn start_audit(&mut self) {
        self.state.audit = Some(Box::default());
    }

    /// Runs `call` as the test itself, which owns the waits that start in it.
    #[doc(hidden)]
    pub fn as_test<T>(&mut self, subject: Option<Object>, call: impl FnOnce(&mut Self) -> T) -> T {
        self.state.audit.get_or_insert_default().enter_test(subject.map_or(0, |subject| subject.handle));
        let outcome = call(self);
        self.state.audit.get_or_insert_default().leave();
        outcome
    }

    /// The `Assert`s that have never run, of those that the test's pending waits lead to, in the order of the files.
    #[doc(hidden)]
    pub fn missed_asserts(&self) -> Vec<MissedAssert> {
        let program = &*self.program.linked;
        let (Some(graph), Some(audit)) = (&program.code.audit, &self.state.audit) else { return Vec::new() };
        let mut missed = Vec::new();
        for (site, wait) in missed_asserts::missed_asserts(program, graph, &self.state, audit) {
            let assert = Location::of(&program.code, site);
            missed.push(MissedAssert {
                assert,
                wait: Location::of(&program.code, wait.site),
                is_dropped: wait.is_dropped,
            });
        }
        missed.sort_by_cached_key(|each| (each.assert.file.clone(), each.assert.line, each.assert.column));
        missed
    }

    /// Calls a function that has no Self and no parameters, or returns `false` if it is no such function. A fault goes to the
    /// output.
    #[doc(hidden)]
    pub fn call_without_self(&mut self, host: &mut H::State<'_>, id: FunctionId) -> bool {
        self.world_with_host(host).call_without_self(id)
    }

    /// The latent nodes at which an object is still waiting. Only those count that `event`'s own chain reaches without a call.
    #[doc(hidden)]
    pub fn unfinished(&self, object: Object, event: FunctionId) -> Vec<Location> {
        let program = &*self.program.linked;
        let code = &program.code;
        let Some(instance) = self.state.objects.get(object.handle) else { return Vec::new() };
        let layout = &program.layout.classes[instance.class];
        let is_set = |field: FieldId| {
            let field = self.state.objects.field(program, object.handle, field);
            field.and_then(|field| field.slots().next()).is_some_and(|slot| slot != 0)
        };
        let mut pending = vec![event];
        let mut seen = HashSet::default();
        let mut waiting = Vec::new();
        while let Some(function) = pending.pop() {
            let function = &code.functions[function];
            let ops = function.ops.items().iter().zip(function.sites.items());
            for (op, &site) in ops.filter(|&(_, &site)| code.sites[site].called_from.is_none()) {
                if let Some((field, resume)) = wait_started_by(op, code, layout)
                    && seen.insert(resume)
                {
                    pending.push(resume);
                    if field.is_some_and(is_set) {
                        waiting.push(Location::of(code, site));
                    }
                }
            }
        }
        waiting
    }
}

/// If an op starts a wait: the field that is not zero while it waits, and the function that resumes it.
fn wait_started_by(op: &Op, code: &Code, layout: &ClassLayout) -> Option<(Option<FieldId>, FunctionId)> {
    match *op {
        Op::Wait { wait, .. } | Op::Host { wait: Some(wait), .. } => {
            Some((Some(code.waits[wait].field), code.waits[wait].resume))
        }
        // A `WaitFor` binds its own continuation to the dispatcher.
        Op::Bind { method: Operand::Constant(value), .. } => {
            let id = MethodId::of_value(value)?;
            let method = code.methods.get(id)?;
            let MethodKind::Resumes(_) = method.kind else { return None };
            let awaited = format!("{}.{AWAITED}", method.name);
            let is_awaited = |&field: &FieldId| {
                let field = &code.fields[field];
                field.class == method.owner && field.role == Role::Frame && field.name == awaited
            };
            Some((layout.fields.iter().copied().find(is_awaited), layout.function(id)?))
        }
        _ => None,
    }
}
