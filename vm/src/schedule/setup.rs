//! Makes a new world's constants: its strings, its structs' defaults and its classes' templates.

use crate::bytecode::ClassId;
use crate::engine::{HostState, Linked, Machine};
use crate::fault::Report;
use crate::heap;
use crate::world::{Budget, Output, Scope, Settings, Stack, State};

/// All the constants together may take the steps of one entry, and at least so many and one for each op of the program.
const LEAST_STEPS: u64 = 100_000;

impl State {
    /// A constant that cannot be made is a fault in the world's first output, and is left empty.
    pub fn new(program: &Linked, settings: Settings) -> Self {
        let mut state = Self::with_texts(program, &settings);
        state.make_defaults(program);
        program.code.classes.ids().for_each(|class| state.make_template(program, class));
        // Only forged code can have made one. A restore needs a world with no objects, and so with no waits or timers.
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

    /// Its defaults and templates are all zeros, and it is ready to make them.
    fn with_texts(program: &Linked, settings: &Settings) -> Self {
        // Constants are no part of any entry, so a host's tight limits on those must not cut them short.
        let usual = Settings::default();
        let mut state =
            Self::empty(program, program.frame_sizes(), Settings { max_depth: usual.max_depth, ..settings.clone() });
        let steps = if settings.max_steps == 0 { usual.max_steps } else { settings.max_steps };
        let least = LEAST_STEPS + program.executable.instrs.len() as u64;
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
            // SAFETY: the verifier holds the function to no Self, no parameters, and outputs of this type.
            unsafe {
                let default = Machine::new(program, self, HostState::NONE).enter_on_budget(
                    function,
                    std::ptr::null_mut(),
                    &[],
                    |_, slots| {
                        heap::retain_at(slots.as_ptr(), &shape.owned);
                        slots.into()
                    },
                );
                self.heap.set_default(ty, default);
            }
        }
    }

    /// Runs the class's setup on a stand-in that starts as its parent's template, and has no handle.
    fn make_template(&mut self, program: &Linked, class: ClassId) {
        let (declared, layout) = (&program.code.classes[class], &program.layout.classes[class]);
        let mut stand_in = vec![0; layout.width * layout.stride];
        let inherited = declared.parent.map_or(&[][..], |parent| self.objects.template(parent));
        stand_in.iter_mut().step_by(layout.stride).zip(inherited).for_each(|(slot, &value)| *slot = value);
        // SAFETY: a class's slots start with its parent's, and the verifier holds each function to this class and to no
        // parameters.
        unsafe {
            layout.owned.iter().for_each(|&slot| _ = heap::retain(stand_in[slot as usize * layout.stride]));
            for &setup in &declared.setup {
                Machine::new(program, self, HostState::NONE).enter_on_budget(
                    setup,
                    stand_in.as_mut_ptr(),
                    &[],
                    |_, _| (),
                );
            }
            let template = stand_in.into_iter().step_by(layout.stride).collect();
            self.objects.set_template(&mut self.heap, class, layout, template);
        }
    }
}
