//! Ticks a run of actors of one class by a loop around their native `Tick`, which sets up the entry only once.

use std::sync::atomic::Ordering::Acquire;

use super::Jit;
use super::runtime::{Context, LEFT, NativeCode};
use crate::bytecode::{ClassId, MethodId};
use crate::engine::executable::LinkedFunction;
use crate::engine::linked::Linked;
use crate::engine::machine::Machine;
use crate::fault::Stop;
use crate::world::Ticker;

impl Jit {
    /// A class's `Tick`, if that has been compiled.
    #[inline]
    fn tick<'p>(&self, program: &'p Linked, class: ClassId) -> Option<(&'p LinkedFunction, NativeCode)> {
        let function = program.layout.classes[class].function(MethodId::TICK)?;
        let code = Some(self.callees[function].code.load(Acquire)).filter(|code| !code.is_null())?;
        // SAFETY: only the compiler's functions are stored there.
        Some((&program.executable.functions[function], unsafe { super::runtime::code_at(code) }))
    }
}

impl Machine<'_> {
    /// Gives each actor its turn.
    pub fn tick_with(&mut self, jit: &Jit, mut tickers: &[Ticker]) {
        while let Some(&first) = tickers.first() {
            self.tick_late_before(first.serial);
            match jit.tick(self.program, first.class) {
                // SAFETY: the function is the class's, and the verifier holds it to one plain parameter and no outputs.
                Some(tick) => _ = unsafe { self.as_entry(|machine| machine.tick_run(jit, tick, &mut tickers)) },
                None => {
                    self.tick(first);
                    tickers = &tickers[1..];
                }
            }
        }
    }

    /// Takes at least one actor off the list, and stops after one that needed the interpreter to finish.
    #[inline(always)]
    unsafe fn tick_run(
        &mut self,
        jit: &Jit,
        (routine, code): (&LinkedFunction, NativeCode),
        tickers: &mut &[Ticker],
    ) -> Result<(), Stop> {
        let (outside, depth_left, class) = (self.at, self.depth_left, tickers[0].class);
        let instrs = self.program.executable.instrs.as_ptr();
        // No limit is below one call.
        let frame = self.frame_for(routine)?;
        self.push(routine, frame, outside.this, instrs, std::ptr::null())?;
        let (fuel, delta) = (self.fuel(), self.state.clock.delta.to_bits());
        let mut context = Context::new(self);
        while let [ticker, rest @ ..] = *tickers
            && ticker.class == class
            && !self.state.tick_list.has_late_before(ticker.serial)
        {
            *tickers = rest;
            let Some(this) = self.state.begin_turn(*ticker) else { continue };
            *frame = delta;
            if code(context.of(self), frame, this.as_ptr(), fuel, u64::from(depth_left - 1)) == LEFT {
                return self.take_over().and_then(|()| self.run_with(jit));
            }
        }
        (self.at, self.depth_left) = (outside, depth_left);
        Ok(())
    }
}
