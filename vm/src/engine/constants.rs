//! Runs the functions that make a world's defaults and templates, and stores their results.
#![allow(unsafe_code)]

use foldhash::HashSet;

use super::host_state::HostState;
use super::linked::Linked;
use super::machine::Machine;
use super::prepared::PreparedCall;
use crate::bytecode::ClassId;
use crate::heap;
use crate::world::State;

impl State {
    /// Makes the default of each struct, and then the template of each class.
    ///
    /// # Panics
    /// If the world was not made for this program, or is running a graph.
    pub fn make_constants(&mut self, program: &Linked) {
        self.objects.check_program(program);
        assert!(self.stack.is_empty(), "a running graph may have borrowed the old constants");
        self.make_defaults(program);
        for class in program.code.classes.ids() {
            self.make_template(program, class);
        }
    }

    fn make_defaults(&mut self, program: &Linked) {
        let first = &program.code.default_order;
        let listed: HashSet<_> = first.iter().collect();
        for ty in first.iter().copied().chain(program.shapes.ids().filter(|ty| !listed.contains(ty))) {
            let Some(function) = program.code.types.default_function(ty) else { continue };
            let shape = &program.shapes[ty];
            let keep = |_: &_, slots: &[u64]| {
                // SAFETY: the slots are the function's outputs, which the verifier requires to be a value of this type.
                unsafe { heap::retain_at(slots.as_ptr(), &shape.owned) };
                Box::from(slots)
            };
            let mut machine = Machine::new(program, self, HostState::NONE);
            let machine = machine.as_idle();
            // SAFETY: the verifier requires a default's function to have no Self and no parameters.
            let default = unsafe { PreparedCall::new(machine, function, std::ptr::null_mut(), &[]) }.run(keep);
            // SAFETY: these are the same outputs, with the references that `keep` took.
            unsafe { self.heap.set_default(ty, default) };
        }
    }

    /// Runs the class's setup functions on a prototype: an instance with no handle, which starts as its parent's
    /// template.
    fn make_template(&mut self, program: &Linked, class: ClassId) {
        let declared = &program.code.classes[class];
        let layout = &program.layout.classes[class];
        let mut prototype = vec![0; layout.width * layout.stride];
        if let Some(parent) = declared.parent {
            for (slot, &value) in self.objects.template(parent).iter().enumerate() {
                prototype[slot * layout.stride] = value;
            }
        }
        for &slot in &layout.owned {
            // SAFETY: a class's slots start with its parent's, so this is zero, or a value that the parent's template
            // holds.
            unsafe { heap::retain(prototype[slot as usize * layout.stride]) };
        }
        for &setup in &declared.setup {
            let mut machine = Machine::new(program, self, HostState::NONE);
            let machine = machine.as_idle();
            // SAFETY: the verifier requires a setup function to be of this class and to have no parameters, and the
            // prototype is laid out as an instance of the class.
            unsafe { PreparedCall::new(machine, setup, prototype.as_mut_ptr(), &[]) }.run(|_, _| ());
        }
        let template = prototype.into_iter().step_by(layout.stride).collect();
        // SAFETY: the heap and the layout are this world's, and verified code has left a value of its type in each
        // field.
        unsafe { self.objects.set_template(&mut self.heap, class, layout, template) };
    }
}
