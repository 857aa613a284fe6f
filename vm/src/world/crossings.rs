//! Switches between the accounts of mods, and the game's, as calls cross gates. Runs nothing.
//!
//! While a mod's own code runs, the meter and the limit on bytes are the mod's, so the usual checks enforce them. The game's code that a
//! mod calls has the game's limits, since the mod must not be able to cut it short, and the mod is charged afterwards.
//!
//! When one mod calls another, neither may be able to use up the other's steps. So the callee gets a whole allowance for that call, and
//! what it takes comes out of a separate one of the caller's. When that is spent, such calls are skipped, and no one is stopped.

use super::mods::SLACK;
use super::state::State;
use crate::bytecode::ModId;
use crate::fault::{Cause, OutOfMemory};
use crate::heap::Meter;
use crate::schema::Schema;

/// A mod that is called is counted at least once in this many frames. It can come to hold a block without allocating: by sharing one
/// that the game then replaces.
const FRAMES_BETWEEN_COUNTS: u64 = 32;

/// What [`State::leave_gate`] needs in order to go back to the caller's account.
#[derive(Clone, Copy)]
pub struct Crossing {
    running: Option<ModId>,
    paying: Option<ModId>,
    fuel: i64,
    outer_transitions: usize,
    /// If another mod is the caller, the steps that the callee had.
    own_fuel: Option<i64>,
}

impl State {
    /// Whether a call into this mod is to be made.
    pub fn may_enter(&self, callee: ModId) -> bool {
        let is_spent = |caller: ModId| caller != callee && self.mods.accounts[caller].guest_fuel < 0;
        !self.mods.accounts[callee].is_stopped && !self.mods.paying.is_some_and(is_spent)
    }

    /// Moves to the account of `callee`, which is the game's if it is `None`.
    pub fn enter_gate(&mut self, program: &Schema, callee: Option<ModId>) -> Crossing {
        let mods = &self.mods;
        let mut crossing = Crossing {
            running: mods.running,
            paying: mods.paying,
            fuel: self.heap.meter.left(),
            outer_transitions: mods.outer_transitions,
            own_fuel: None,
        };
        self.charge_payer();
        self.mods.has_spent = true;
        if let Some(id) = callee {
            if crossing.paying.is_some_and(|caller| caller != id) {
                let whole = Meter::allowance(program.code.modding.mods[id].limits.max_frame_steps);
                crossing.own_fuel = Some(std::mem::replace(&mut self.mods.accounts[id].fuel, whole));
            }
            if self.mods.accounts[id].calls == 0 {
                self.open_account(program, id);
            }
            self.mods.accounts[id].calls += 1;
        }
        let inside = Crossing {
            running: callee,
            paying: callee.or(crossing.paying),
            fuel: self.budget.per_entry,
            outer_transitions: self.in_transition.len(),
            own_fuel: None,
        };
        self.switch(program, inside);
        crossing
    }

    /// Goes back to the caller's account. Returns the callee, if it is a mod that turns out to be over a limit, and which that is.
    pub fn leave_gate(&mut self, program: &Schema, crossing: Crossing) -> Option<(ModId, Cause)> {
        self.charge_payer();
        let mut excess = None;
        if let Some(id) = self.mods.running {
            self.mods.accounts[id].calls -= 1;
            excess = self.close_account(program, id).map(|cause| (id, cause));
            if let Some((own_fuel, caller)) = crossing.own_fuel.zip(crossing.paying) {
                let left = std::mem::replace(&mut self.mods.accounts[id].fuel, own_fuel);
                let taken = Meter::allowance(program.code.modding.mods[id].limits.max_frame_steps).saturating_sub(left);
                self.mods.accounts[caller].guest_fuel = self.mods.accounts[caller].guest_fuel.saturating_sub(taken);
            }
        }
        self.switch(program, crossing);
        excess
    }

    /// Moves to the game's account if a mod is running, for code that no gate leads to: the host's, and what that calls.
    #[inline(always)]
    pub fn leave_mod(&mut self, program: &Schema) -> Option<Crossing> {
        self.mods.running.map(|_| self.enter_gate(program, None))
    }

    /// The limit that the running mod has passed through what the game did for it, if any.
    pub fn overdraft(&self, program: &Schema) -> Option<Cause> {
        let id = self.mods.running?;
        let account = &self.mods.accounts[id];
        if account.fuel < 0 {
            Some(Cause::Steps)
        } else if account.is_overdrawn {
            Some(Cause::Memory(OutOfMemory::Objects))
        } else {
            account.room(&program.code.modding.mods[id]).is_none().then_some(Cause::Memory(OutOfMemory::Budget))
        }
    }

    /// Counts a mod's bytes exactly.
    pub fn bytes_of_mod(&self, program: &Schema, id: ModId) -> usize {
        self.mods.accounts[id].constants + self.count_holdings(program, id).bytes
    }

    fn charge_payer(&mut self) {
        let Some(id) = self.mods.paying else { return };
        let account = &mut self.mods.accounts[id];
        let marks = &self.mods.marks;
        account.fuel = account.fuel.saturating_sub(marks.fuel.saturating_sub(self.heap.meter.left()));
        let growth = self.heap.memory().total().live.wrapping_sub(marks.live_bytes).cast_signed();
        // What it frees may have been the game's, so it earns no more than it was charged.
        account.grown = (account.grown + growth).max(-account.counted.cast_signed());
    }

    /// Sets the meter and the limit on bytes for the code that runs next.
    fn switch(&mut self, program: &Schema, next: Crossing) {
        let mods = &mut self.mods;
        if mods.running.is_none() {
            mods.marks.world_bytes = self.heap.memory().limits.bytes;
        }
        let live = self.heap.memory().total().live;
        let (fuel, bytes) = match next.running {
            Some(id) => {
                let room = mods.accounts[id].room(&program.code.modding.mods[id]).unwrap_or(0);
                (mods.accounts[id].fuel, live.saturating_add(room).min(mods.marks.world_bytes))
            }
            None => (next.fuel, mods.marks.world_bytes),
        };
        if let Some(publisher) = &mut self.publisher {
            publisher.meter_shift = publisher.meter_shift.wrapping_add(fuel.wrapping_sub(self.heap.meter.left()));
        }
        self.heap.meter.set(fuel);
        self.heap.memory_mut().set_budget(bytes);
        mods.running = next.running;
        mods.paying = next.paying;
        mods.outer_transitions = next.outer_transitions;
        mods.marks.fuel = fuel;
        mods.marks.live_bytes = live;
    }

    /// Brings an account up to date before an outermost call. Its estimate of bytes drifts, since the game frees what mods make.
    fn open_account(&mut self, program: &Schema, id: ModId) {
        let limit = program.code.modding.mods[id].limits.max_memory;
        let frame = self.clock.frame;
        let account = &mut self.mods.accounts[id];
        let is_new_frame = account.called_in.replace(frame) != Some(frame);
        let is_old = account.counted_in.is_none_or(|counted| frame.abs_diff(counted) >= FRAMES_BETWEEN_COUNTS);
        let has_drifted = account.grown > (limit / SLACK).cast_signed();
        if is_old || has_drifted || (is_new_frame && account.estimate() > limit / 2) {
            self.recount(program, id);
        }
    }

    /// Returns the limit that a mod is over as one of its calls ends, unless it has been stopped already.
    fn close_account(&mut self, program: &Schema, id: ModId) -> Option<Cause> {
        let limit = program.code.modding.mods[id].limits.max_memory;
        let is_over = |state: &Self| state.mods.accounts[id].calls == 0 && state.mods.accounts[id].estimate() > limit;
        if self.mods.accounts[id].is_stopped {
            return None;
        } else if is_over(self) {
            self.recount(program, id);
        }
        if is_over(self) {
            return Some(Cause::Memory(OutOfMemory::Budget));
        }
        (self.mods.accounts[id].fuel < 0).then_some(Cause::Steps)
    }

    /// The mod pays for the count, since it can bring one about. Its constants are kept where no count looks.
    fn recount(&mut self, program: &Schema, id: ModId) {
        if self.mods.is_starting {
            return;
        }
        let holdings = self.count_holdings(program, id);
        let account = &mut self.mods.accounts[id];
        account.counted = holdings.bytes;
        account.grown = 0;
        account.counted_in = Some(self.clock.frame);
        account.fuel = account.fuel.saturating_sub_unsigned(holdings.work as u64);
    }
}
