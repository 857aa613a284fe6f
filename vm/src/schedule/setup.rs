//! Makes a new world's constants: its strings, its structs' defaults and its classes' templates.

use crate::engine::Linked;
use crate::fault::Report;
use crate::world::{Budget, Output, Scope, Settings, Stack, State};

/// All the constants together may take the steps of one entry, but no fewer than this plus one for each op of the
/// program.
const MIN_STEPS: u64 = 100_000;

impl State {
    /// Makes a world. A constant that cannot be made is left empty, and is a fault in the world's first output.
    pub fn new(program: &Linked, settings: Settings) -> Self {
        let mut state = Self::with_texts(program, &settings);
        state.make_constants(program);
        // Only forged bytecode can make an object here. A restore needs a new world to have no objects, waits or
        // timers.
        if state.objects.next_serial() > 0 {
            state.discard(program);
            state = Self::with_texts(program, &settings);
            let message = "a default makes an object, so all defaults are left empty".to_owned();
            state.emit(program, Output::Fault(Report::new(message, 0)));
        }
        state.mods.finish_constants(program);
        state.stack.shrink(state.heap.memory_mut());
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
}
