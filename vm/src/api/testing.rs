//! What `bpvm test` needs of a world, beyond what any host has.

use foldhash::HashSet;

use super::host::Host;
use super::missed_asserts;
use super::world::World;
use crate::bytecode::{AWAITED, FieldId, FunctionId, MethodId, MethodKind, Op, Operand, Role, Var};
use crate::engine::{HostState, Machine};
use crate::fault::Location;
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
    /// Starts to keep what [`World::missed_asserts`] needs. The program must have been compiled to be audited.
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

    /// Calls a function that has no Self and no parameters, and says whether it is one. A fault goes to the output.
    #[doc(hidden)]
    pub fn call_without_self(&mut self, host: &mut H::State<'_>, id: FunctionId) -> bool {
        let program = &*self.program.linked;
        // SAFETY: this is the state of this world's host, and only this world gets it.
        let host = unsafe { HostState::new(host) };
        let function = program.code.functions.get(id);
        if !function.is_some_and(|function| function.class.is_none() && function.signature.params.is_empty()) {
            return false;
        }
        // SAFETY: it takes no Self and no arguments.
        let _ = unsafe { Machine::new(program, &mut self.state, host).enter(id, std::ptr::null_mut(), &[], |_, _| ()) };
        self.state.end_request(program);
        true
    }

    /// The latent nodes at which an object is waiting, of those that an event's own chain leads to without a call.
    #[doc(hidden)]
    pub fn unfinished(&self, object: Object, event: FunctionId) -> Vec<Location> {
        let (program, code) = (&*self.program.linked, &self.program.linked.code);
        let Some(instance) = self.state.objects.get(object.handle) else { return Vec::new() };
        let layout = &program.layout.classes[instance.class];
        let is_set = |field: FieldId| {
            let (is_own, offset) = (layout.fields.contains(&field), program.layout.offset(Var { field, offset: 0 }));
            // SAFETY: the instance has the field.
            is_own
                && program.shapes[code.fields[field].ty].width() > 0
                && unsafe { instance.vars.add(offset).read() } != 0
        };
        let (mut pending, mut seen, mut waiting) = (vec![event], HashSet::default(), Vec::new());
        while let Some(function) = pending.pop().map(|function| &code.functions[function]) {
            let own = function.ops.items().iter().zip(function.sites.items());
            for (op, &site) in own.filter(|&(_, &site)| code.sites[site].called_from.is_none()) {
                let (field, resume) = match *op {
                    Op::Wait { wait, .. } | Op::Host { wait: Some(wait), .. } => {
                        (Some(code.waits[wait].field), Some(code.waits[wait].resume))
                    }
                    Op::Bind { method: Operand::Constant(value), .. } => {
                        let Some((id, method)) =
                            MethodId::of_value(value).and_then(|id| Some((id, code.methods.get(id)?)))
                        else {
                            continue;
                        };
                        let MethodKind::Resumes(_) = method.kind else { continue };
                        let awaited = format!("{}.{AWAITED}", method.name);
                        let is_awaited = |&field: &FieldId| {
                            let field = &code.fields[field];
                            (field.class, field.role, &field.name) == (method.owner, Role::Frame, &awaited)
                        };
                        (layout.fields.iter().copied().find(is_awaited), layout.function(id))
                    }
                    _ => continue,
                };
                if let Some(resume) = resume.filter(|&resume| seen.insert(resume)) {
                    pending.push(resume);
                    waiting.extend(field.is_some_and(is_set).then(|| Location::of(code, site)));
                }
            }
        }
        waiting
    }
}
