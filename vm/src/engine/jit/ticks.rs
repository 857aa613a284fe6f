//! Ticks consecutive actors in a loop around their native `Tick`s, which sets up the entry only once.
#![allow(unsafe_code)]

use std::sync::atomic::Ordering::Acquire;

use super::hotness::Jit;
use super::runtime::{self, Context, NativeCode, SIDE_EXIT};
use crate::bytecode::{ClassId, FunctionId};
use crate::engine::interp::stack::{Link, link_of};
use crate::engine::linked::Linked;
use crate::engine::machine::{IdleMachine, Machine};
use crate::engine::threaded::MAX_FUEL_PER_RUN;
use crate::fault::Stop;
use crate::heap::Meter;
use crate::spans::span;
use crate::world::{Position, Ticker};

impl IdleMachine<'_> {
    /// Ticks each of these actors, in order.
    ///
    /// # Safety
    /// `jit` must have been made for this machine's program, and the actors must come from this world's tick list.
    pub(in crate::engine) unsafe fn tick_with(&mut self, jit: &Jit, mut tickers: &[Ticker]) {
        while let Some(&first) = tickers.first() {
            self.tick_late_before(first.serial);
            if compiled_tick(jit, self.program, first.class).is_none() || self.is_burst_near() {
                self.tick(first);
                tickers = &tickers[1..];
            } else if self.state.publisher.is_none() {
                // SAFETY: the caller vouches for `jit` and the actors, and `as_entry` cleans up after a fault.
                let _ = unsafe { self.as_entry(|machine| machine.tick_while_compiled::<false>(jit, &mut tickers)) };
            } else {
                // SAFETY: as above.
                let _ = unsafe { self.as_entry(|machine| machine.tick_while_compiled::<true>(jit, &mut tickers)) };
                self.reserve = 0;
                self.publish(|_| Position::SCHEDULING);
            }
        }
    }
}

impl Machine<'_> {
    /// Ticks actors from the front of the list, and removes them. It stops at one whose `Tick` has no code, or after a side
    /// exit. If the world is `PROFILED`, it also stops where a burst is near.
    ///
    /// # Safety
    /// As for [`IdleMachine::tick_with`], inside [`Machine::as_entry`].
    #[inline(always)]
    unsafe fn tick_while_compiled<const PROFILED: bool>(
        &mut self,
        jit: &Jit,
        tickers: &mut &[Ticker],
    ) -> Result<(), Stop> {
        let outside = self.at;
        let depth_left = self.depth_left;
        // This cannot fail, since every limit allows at least one call.
        self.count_call()?;
        let allowance = self.fuel();
        let delta = self.state.tick_delta.to_bits();
        let mut context = Context::new(self);
        let program = self.program;
        while let [ticker, rest @ ..] = *tickers
            && !self.state.tick_list.has_late_before(ticker.serial)
            && !(PROFILED && self.is_burst_near())
            && let Some((function, code, frame_bytes)) = compiled_tick(jit, program, ticker.class)
        {
            *tickers = rest;
            let Some(this) = self.state.begin_turn(*ticker) else { continue };
            span!(DEBUG, "event", name = program.code.functions[function].name);
            let mut fuel = allowance;
            if PROFILED {
                self.publish(|_| Position::in_entry(function));
                fuel = fuel.min(self.countdown());
                self.reserve = allowance - fuel;
            }
            // SAFETY: a function that native code may call is not wide, so stack room covers its frame and link. The verifier
            // gives `Tick` one plain parameter, in slot 0, and no outputs. `this` is an instance of its class.
            let outcome = unsafe {
                let frame = outside.frame.byte_sub(frame_bytes);
                link_of(frame).write(Link { caller: outside, results: std::ptr::null() });
                *frame = delta;
                code(context.lend(self), frame, this.as_ptr(), fuel, u64::from(depth_left - 1))
            };
            if outcome == SIDE_EXIT {
                // SAFETY: native code has just taken a side exit, and the outermost frame was linked above.
                unsafe {
                    let arrival = self.finish_side_exit()?;
                    if !PROFILED {
                        return self.run_from(jit, arrival);
                    }
                    self.count_down_since(allowance);
                    return self.run_with_bursts();
                }
            }
            if PROFILED {
                self.count_down(allowance - self.reserve - outcome + Meter::STEP as i64);
            }
        }
        self.at = outside;
        self.depth_left = depth_left;
        Ok(())
    }

    #[inline(always)]
    fn is_burst_near(&self) -> bool {
        self.countdown() <= MAX_FUEL_PER_RUN
    }
}

/// The `Tick` of a class, its code and the bytes of its frame, if it has been compiled.
#[inline(always)]
fn compiled_tick(jit: &Jit, program: &Linked, class: ClassId) -> Option<(FunctionId, NativeCode, usize)> {
    let function = program.layout.classes[class].tick?;
    let target = &jit.call_targets[function];
    let address = target.code.load(Acquire);
    // SAFETY: a code pointer in a `Jit` is null or comes from its compiler.
    (!address.is_null()).then(|| (function, unsafe { runtime::code_at(address) }, target.frame_bytes as usize))
}
