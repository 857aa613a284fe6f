//! What `bpvm test` needs of a world, beyond what any host has.

use foldhash::HashSet;

use super::{Host, Object, World};
use crate::code::{AWAITED, FieldId, FunctionId, MethodId, MethodKind, Op, Operand, Role, Var};
use crate::exec::Machine;
use crate::fault::Location;

impl<H: Host> World<H> {
    /// Calls a function that has no Self and no parameters, and says whether it is one. A fault goes to the output.
    #[doc(hidden)]
    pub fn call_without_self(&mut self, host: &mut H::State<'_>, id: FunctionId) -> bool {
        let (program, host) = (&*self.program.linked, std::ptr::from_mut(host).cast());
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
