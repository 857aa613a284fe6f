//! One frame, in its fixed order: time, ticks, waits, timers, collection.

use std::ptr::NonNull;

use super::queue::Due;
use super::{Clock, Handle, State, Ticker, Waiter};
use crate::code::MethodId;
use crate::exec::Machine;
use crate::lanes::Crowd;
use crate::program::Linked;

/// What running frames keeps from one to the next, so as not to work it out or allocate it again.
#[derive(Default)]
pub struct Frames {
    due: Vec<Due<Waiter>>,
    crowd: Crowd,
}

impl Frames {
    pub fn run(&mut self, program: &Linked, state: &mut State, host: *mut (), seconds: f64) {
        if state.clock.frame == 0 {
            end(program, state);
        }
        let time = state.clock.time + seconds;
        state.clock = Clock { frame: state.clock.frame + 1, time, delta: seconds };
        // Choosing them first leaves out every wait and timer that this frame starts.
        state.waits.take_due(time, &mut self.due);
        state.timers.begin_frame(time);

        let (tickers, changed) = state.roster.begin_frame(&mut state.objects);
        let mut machine = Machine::new(program, state, host);
        self.crowd.tick(&mut machine, &tickers, changed);
        machine.tick_late_before(u64::MAX);
        machine.state.roster.end_frame(tickers);

        for entry in self.due.drain(..) {
            let State { waits, objects, heap, .. } = &mut *machine.state;
            if let Some(this) = waits.finish(objects, &mut heap.memory, &entry) {
                let ticket = machine.state.take_ticket(entry.order);
                let args = ticket.as_ref().and_then(|ticket| ticket.outputs.as_deref()).unwrap_or_default();
                // SAFETY: the object has the wait's field, so it is of the class that the verifier holds `resume` to. That
                // has parameters only if a host node started the wait, and then the ticket was completed with them.
                let _ = unsafe { machine.enter(program.code.waits[entry.what.wait].resume, this, args, |_, _| ()) };
                ticket.inspect(|ticket| machine.state.release_ticket(program, ticket));
            }
        }
        while let Some((object, method)) = machine.state.timers.next_firing(&mut machine.state.heap.memory, time) {
            if let Some(method) = MethodId::of_value(method) {
                machine.notify(object, method, &[]);
            }
        }
        end(program, state);
    }
}

fn end(program: &Linked, state: &mut State) {
    state.bury(program);
    if state.collector.is_due() {
        state.collect(program);
    }
}

impl State {
    /// Gives the actor's slots, if it is to tick.
    #[inline]
    pub fn begin_turn(&mut self, ticker: Ticker) -> Option<NonNull<u64>> {
        self.roster.begin_turn(ticker.serial);
        self.objects.get(ticker.handle).filter(|instance| instance.tick_enabled).map(|instance| instance.vars)
    }
}

impl Machine<'_> {
    /// The turns of these actors, one by one.
    #[inline]
    pub fn tick_each(&mut self, tickers: &[Ticker]) {
        #[cfg(feature = "jit")]
        if let Some(jit) = self.program.jit.get() {
            return self.tick_with(jit, tickers);
        }
        tickers.iter().for_each(|&ticker| self.tick(ticker));
    }

    /// One actor's turn, and those of any that were enabled in this frame and come before it.
    #[inline]
    pub fn tick(&mut self, ticker: Ticker) {
        self.tick_late_before(ticker.serial);
        self.take_turn(ticker);
    }

    #[inline]
    pub fn tick_late_before(&mut self, serial: u64) {
        while let Some(late) = self.state.roster.late_before(serial) {
            self.take_turn(late);
        }
    }

    #[inline]
    fn take_turn(&mut self, ticker: Ticker) {
        if self.state.begin_turn(ticker).is_some() {
            self.notify(ticker.handle, MethodId::TICK, &[self.state.clock.delta.to_bits()]);
        }
    }

    /// Calls a method, if the object is alive and has a body for it that takes so many plain slots.
    #[inline]
    pub fn notify(&mut self, object: Handle, method: MethodId, args: &[u64]) {
        let Some((function, this)) = self.delegate(object, method.value()) else { return };
        if self.program.executable.functions[function].plain_params == Some(args.len()) {
            // SAFETY: the function is the object's own, and any bits suit a plain parameter.
            let _ = unsafe { self.enter(function, this, args, |_, _| ()) };
        }
    }
}
