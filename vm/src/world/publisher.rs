//! Publishes where a world is running, for a profiler on another thread. It reads no clock, and changes nothing that a graph
//! can see. `engine/profiling.rs` says what is published, and when.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use crate::bytecode::FunctionId;
use crate::heap::Meter;

const STEP: i64 = Meter::STEP as i64;
/// The work that one burst lasts for.
const BURST: i64 = 8 * STEP;
/// The mean work between bursts. It starts small, so that a short run has some, and grows until they cost little.
const FIRST_PERIOD: i64 = 256 * STEP;
const LAST_PERIOD: i64 = 256 * 1024 * STEP;
/// Each period is longer than the last by one part in this many.
const GROWTH: i64 = 64;

/// What a world is doing, in one word so that it is read whole. The high half says which entry runs, and the low half is the
/// index of its instruction, or 0 if that is not known.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Position(u64);

impl Position {
    pub const IDLE: Self = Self(0);
    /// In a frame, between its entries.
    pub const SCHEDULING: Self = Self(1 << 32);

    #[inline(always)]
    pub fn in_entry(function: FunctionId) -> Self {
        Self((u64::from(function.0) + 2) << 32)
    }

    #[inline(always)]
    pub fn at(self, instr: usize) -> Self {
        Self(self.0 >> 32 << 32 | instr as u64)
    }

    pub fn entry(self) -> Option<FunctionId> {
        ((self.0 >> 32) as u32).checked_sub(2).map(FunctionId)
    }

    pub fn instr(self) -> Option<usize> {
        Some(self.0 as u32 as usize).filter(|&instr| instr != 0)
    }
}

/// What a world shares with its profiler. Only the world's thread writes it.
#[derive(Default)]
pub struct Published {
    position: AtomicU64,
    /// The number of the frame that is running, or 0 between frames.
    frame: AtomicU64,
    /// For each position that a burst has seen, an estimate of all the work that was done there.
    work: Mutex<HashMap<u64, f64>>,
}

impl Published {
    #[inline(always)]
    pub fn position(&self) -> Position {
        Position(self.position.load(Relaxed))
    }

    #[inline(always)]
    pub fn set_position(&self, position: Position) {
        self.position.store(position.0, Relaxed);
    }

    pub fn begin_frame(&self, frame: u64) {
        self.frame.store(frame, Relaxed);
        self.set_position(Position::SCHEDULING);
    }

    pub fn end_frame(&self) {
        self.set_position(Position::IDLE);
        self.frame.store(0, Relaxed);
    }

    pub fn frame(&self) -> Option<u64> {
        Some(self.frame.load(Relaxed)).filter(|&frame| frame != 0)
    }

    pub fn work(&self) -> Vec<(Position, f64)> {
        self.lock_work().iter().map(|(&position, &work)| (Position(position), work)).collect()
    }

    fn lock_work(&self) -> MutexGuard<'_, HashMap<u64, f64>> {
        self.work.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The world's end of [`Published`], which also times the bursts.
pub struct Publisher {
    pub published: Arc<Published>,
    /// How far calls into and out of mods have moved the meter, which is no work.
    pub meter_shift: i64,
    /// The work until the next burst, in the meter's units. During a burst it is 0 or less.
    countdown: i64,
    period: i64,
    /// The state of a generator of its own, since a period that did not vary could keep in step with a loop.
    jitter: u64,
    /// The ops of the burst that is under way, each with its work.
    burst: Vec<(Position, usize)>,
}

impl Publisher {
    pub fn new() -> Self {
        Self {
            published: Arc::default(),
            meter_shift: 0,
            countdown: 0,
            period: FIRST_PERIOD,
            jitter: 0,
            burst: Vec::new(),
        }
    }

    /// Whether the profiler has gone.
    pub fn is_abandoned(&self) -> bool {
        Arc::strong_count(&self.published) == 1
    }

    /// The work until the next burst. During a burst it is 0 or less.
    #[inline(always)]
    pub fn countdown(&self) -> i64 {
        self.countdown
    }

    /// Notes one op of a burst, in the entry that is published.
    pub fn record(&mut self, instr: usize, work: usize) {
        self.burst.push((self.published.position().at(instr), work));
    }

    /// Counts work that has been done. If one op takes longer than a whole burst, that burst is missed and not moved, so every
    /// op is as likely to be seen as any other.
    #[inline(always)]
    pub fn spend(&mut self, work: i64) {
        self.countdown = self.countdown.saturating_sub(work);
        if self.countdown <= -BURST {
            self.end_burst();
        }
    }

    #[cold]
    fn end_burst(&mut self) {
        let scale = self.period as f64 / BURST as f64;
        let mut totals = self.published.lock_work();
        for (position, work) in self.burst.drain(..) {
            *totals.entry(position.0).or_default() += work as f64 * scale;
        }
        self.period = LAST_PERIOD.min(self.period + self.period / GROWTH);
        // Knuth's linear congruential generator, whose high bits are the good ones.
        self.jitter = self.jitter.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        self.countdown = self.period / 2 + (self.jitter >> 32) as i64 % self.period;
    }
}
