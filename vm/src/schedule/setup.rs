//! Makes a new world's constants: its strings, its structs' defaults and its classes' templates.
#![allow(unsafe_code)]

use crate::bytecode::ClassId;
use crate::engine::{HostState, Linked, Machine, PreparedCall};
use crate::fault::Report;
use crate::heap;
use crate::world::{Budget, Output, Scope, Settings, Stack, State};

/// All the constants together may take the steps of one entry, but no fewer than this plus one for each op of the
/// program.
const MIN_STEPS: u64 = 100_000;

impl State {
    /// Makes a world. A constant that cannot be made is left empty, and is a fault in the world's first output.
    pub fn new(program: &Linked, settings: Settings) -> Self {
        let mut state = Self::with_texts(program, &settings);
        state.make_defaults(program);
        for class in program.code.classes.ids() {
            state.make_template(program, class);
        }
        // Only forged bytecode can make an object here. A restore needs a new world to have no objects, waits or
        // timers.
        if state.objects.next_serial() > 0 {
            // SAFETY: every call that made a constant has returned.
            unsafe { state.clear(program) };
            state = Self::with_texts(program, &settings);
            let message = "a default makes an object, so all defaults are left empty".to_owned();
            state.emit(program, Output::Fault(Report::new(message, 0)));
        }
        state.stack.shrink(&mut state.heap.memory);
        state.stack = Stack::new(program.frame_sizes(), &settings);
        state.budget = Budget::none(settings.max_steps);
        state.settings = settings;
        state
    }

    /// A world that has its strings, and a budget and a stack for making its other constants, which are still zeros.
    fn with_texts(program: &Linked, settings: &Settings) -> Self {
        // Constants are no part of any entry, so a host's tight limits on entries must not cut them short.
        let usual = Settings::default();
        let mut state =
            Self::empty(program, program.frame_sizes(), Settings { max_depth: usual.max_depth, ..settings.clone() });
        let steps = if settings.max_steps == 0 { usual.max_steps } else { settings.max_steps };
        let least = MIN_STEPS + program.executable.instrs.len() as u64;
        state.budget = Budget::new(Scope::Constants, steps.max(least), 0);
        state.make_texts(program);
        state
    }

    fn make_texts(&mut self, program: &Linked) {
        for (index, text) in program.code.texts.items().iter().enumerate() {
            let Ok(text) = self.heap.text(text) else {
                let message = "out of memory: the program's own text is over the budget".to_owned();
                let report = Report { is_out_of_memory: true, ..Report::new(message, 0) };
                return self.emit(program, Output::Fault(report));
            };
            self.texts[index] = text;
        }
    }

    fn make_defaults(&mut self, program: &Linked) {
        for (ty, shape) in program.shapes.iter() {
            let Some(function) = program.code.types.default_function(ty) else { continue };
            let keep = |_: &_, slots: &[u64]| {
                // SAFETY: the slots are the function's outputs, which the verifier requires to be a value of this type.
                unsafe { heap::retain_at(slots.as_ptr(), &shape.owned) };
                Box::from(slots)
            };
            let mut machine = Machine::new(program, self, HostState::NONE);
            // SAFETY: the verifier requires a default's function to have no Self and no parameters.
            let default = unsafe { PreparedCall::new(&mut machine, function, std::ptr::null_mut(), &[]) }.run(keep);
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
            // SAFETY: the verifier requires a setup function to be of this class and to have no parameters, and the
            // prototype is laid out as an instance of the class.
            unsafe { PreparedCall::new(&mut machine, setup, prototype.as_mut_ptr(), &[]) }.run(|_, _| ());
        }
        let template = prototype.into_iter().step_by(layout.stride).collect();
        // SAFETY: the heap and the layout are this world's, and verified code has left a value of its type in each
        // field.
        unsafe { self.objects.set_template(&mut self.heap, class, layout, template) };
    }
}
