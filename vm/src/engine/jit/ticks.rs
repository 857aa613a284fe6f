//! Ticks consecutive actors of one class in a loop around their native `Tick`, which sets up the call only once.
#![allow(unsafe_code)]

use std::sync::atomic::Ordering::Acquire;

use super::hotness::Jit;
use super::runtime::{self, Context, NativeCode, SIDE_EXIT};
use crate::bytecode::{ClassId, MethodId};
use crate::engine::executable::LinkedFunction;
use crate::engine::linked::Linked;
use crate::engine::machine::{IdleMachine, Machine};
use crate::fault::Stop;
use crate::world::Ticker;

impl IdleMachine<'_> {
    /// Ticks each of these actors, in order.
    ///
    /// # Safety
    /// `jit` must have been made for this machine's program, and the actors must come from this world's tick list.
    pub(in crate::engine) unsafe fn tick_with(&mut self, jit: &Jit, mut tickers: &[Ticker]) {
        while let Some(&first) = tickers.first() {
            self.tick_late_before(first.serial);
            if let Some((linked_function, code)) = compiled_tick(jit, self.program, first.class) {
                // SAFETY: this is the `Tick` of the first actor's class, and `as_entry` cleans up after a fault.
                let _ = unsafe {
                    self.as_entry(|machine| machine.tick_same_class(jit, linked_function, code, &mut tickers))
                };
            } else {
                self.tick(first);
                tickers = &tickers[1..];
            }
        }
    }
}

impl Machine<'_> {
    /// Ticks actors from the front of the list, and removes them. It takes at least one, and stops at another class or
    /// after a side exit.
    ///
    /// # Safety
    /// As for [`IdleMachine::tick_with`], inside [`Machine::as_entry`]. `linked_function` and `code` must be the first
    /// actor's `Tick`.
    #[inline(always)]
    unsafe fn tick_same_class(
        &mut self,
        jit: &Jit,
        linked_function: &LinkedFunction,
        code: NativeCode,
        tickers: &mut &[Ticker],
    ) -> Result<(), Stop> {
        let outside = self.at;
        let depth_left = self.depth_left;
        let class = tickers[0].class;
        let instrs = self.program.executable.instrs.as_ptr();
        // Neither call can fail, since every limit allows at least one call.
        // SAFETY: the frame is made for this function. The verifier allows `Tick` no outputs, so it needs no result
        // slots.
        let frame = unsafe {
            let frame = self.frame_for(linked_function)?;
            self.push(linked_function, frame, outside.this, instrs, std::ptr::null())?;
            frame
        };
        let fuel = self.fuel();
        let delta = self.state.clock.delta.to_bits();
        let mut context = Context::new(self);
        while let [ticker, rest @ ..] = *tickers
            && ticker.class == class
            && !self.state.tick_list.has_late_before(ticker.serial)
        {
            *tickers = rest;
            let Some(this) = self.state.begin_turn(*ticker) else { continue };
            // SAFETY: the verifier gives `Tick` one plain parameter, in slot 0, and `this` is an instance of its class.
            let outcome = unsafe {
                *frame = delta;
                code(context.lend(self), frame, this.as_ptr(), fuel, u64::from(depth_left - 1))
            };
            if outcome == SIDE_EXIT {
                // SAFETY: native code has just taken a side exit, and `push` linked the outermost frame.
                unsafe {
                    self.finish_side_exit()?;
                    return self.run_with(jit);
                }
            }
        }
        self.at = outside;
        self.depth_left = depth_left;
        Ok(())
    }
}

/// The `Tick` of a class, if it has been compiled.
#[inline]
fn compiled_tick<'p>(jit: &Jit, program: &'p Linked, class: ClassId) -> Option<(&'p LinkedFunction, NativeCode)> {
    let function = program.layout.classes[class].function(MethodId::TICK)?;
    let address = jit.call_targets[function].code.load(Acquire);
    if address.is_null() {
        return None;
    }
    // SAFETY: a code pointer in a `Jit` is null or comes from its compiler.
    let code = unsafe { runtime::code_at(address) };
    Some((&program.executable.functions[function], code))
}
