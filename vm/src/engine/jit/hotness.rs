//! Keeps a hotness counter for each OSR entry, and has an entry compiled when its counter runs down. Runs no code.
#![forbid(unsafe_code)]

use std::cmp::Reverse;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicU32};
use std::sync::{Arc, Mutex, PoisonError};

use super::analysis::strategies;
use super::background::{Background, Priority, Request};
use super::compiler::{Compiler, OnFailure};
use super::control_flow::{has_loop, loop_headers};
use super::inlining::{Inliner, is_small};
use super::route::Route;
use super::strategy::Strategy;
use super::tables::CallTarget;
use super::translate::{EntryKind, Environment};
use crate::bytecode::{Function, FunctionId, Id, Label, Table};
use crate::engine::linked::Linked;
use crate::world::LINK;

/// Compiling one op takes about ten times as long as interpreting this many jumps and calls, with the ops between them. It
/// can start that early because another thread does it.
const DEFAULT_THRESHOLD: u32 = 100;
/// A side exit for want of a callee's code leaves all its callers to the interpreter too, so it counts as this many.
const MISSED_CALL: u32 = 2048;
/// Cranelift's time grows faster than a function's size, so a longer function is always interpreted.
const MAX_OPS: usize = 20_000;
/// A frame must be small enough for offsets of 32 bits.
const MAX_SLOTS: usize = 1 << 20;
/// The cost of compiling an empty function, as a number of ops.
const FIXED_COST: usize = 64;

/// The native tier of one program, shared by all of its worlds and threads.
///
/// Each code pointer in it is null, or is a [`NativeCode`](super::runtime::NativeCode) that `compiler` made for that op
/// or function of the program. The code refers to the program by address, so it may run only with that program.
pub struct Jit {
    /// One for each threaded instruction, at the same index.
    pub(super) osr_entries: Box<[OsrEntry]>,
    /// How many jumps and calls are interpreted, for each op of a function, before the function is compiled.
    threshold: u32,
    pub(super) call_targets: Table<FunctionId, CallTarget>,
    profiles: Table<FunctionId, Profile>,
    compiler: Mutex<Compiler>,
    /// `None` under a test's threshold, when each entry is compiled on the thread that finds it hot.
    background: Option<Background>,
}

/// What is known of one function's calls.
struct Profile {
    /// How many runs of handlers have started at its first op.
    samples: AtomicU32,
    /// The [`Priority`] of its request to the background thread, or 0. It has at most one at a time, since the code for one
    /// entry often makes that for another needless.
    priority: AtomicU8,
    is_small: bool,
}

/// From where the interpreter came to an OSR entry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::engine) enum Arrival {
    Host,
    Interpreter,
    /// Native code took a side exit to call this function.
    NativeCode,
}

/// An op at which the interpreter may switch to native code. It looks here between two runs of threaded handlers.
pub(super) struct OsrEntry {
    /// Null until it has been compiled.
    pub code: AtomicPtr<u8>,
    /// How many more jumps and calls to interpret from here before compiling, or one of the constants below. Threads
    /// may lose one another's updates, which only delays compiling.
    pub countdown: AtomicU32,
}

impl OsrEntry {
    /// The op starts no function or loop, so the interpreter steps on to one that does.
    pub const INELIGIBLE: u32 = 0;
    /// The entry is compiled when it is next reached.
    pub const HOT: u32 = 1;
    /// The function cannot be compiled, or is quicker to interpret.
    pub const NEVER: u32 = u32::MAX;

    fn new(countdown: u32) -> Self {
        Self { code: AtomicPtr::default(), countdown: AtomicU32::new(countdown) }
    }
}

impl Jit {
    /// The threshold that it was made with.
    pub fn hotness_threshold(&self) -> Option<u32> {
        self.background.is_none().then_some(self.threshold)
    }

    /// Only tests give a hotness threshold. With 0, every function is compiled at once.
    ///
    /// The error says why this system cannot run native code.
    pub fn new(program: &Arc<Linked>, threshold: Option<u32>) -> Result<Self, String> {
        let is_checked = cfg!(debug_assertions) || threshold.is_some();
        let compiler = Compiler::new(if is_checked { OnFailure::Abort } else { OnFailure::Interpret })?;
        let background = threshold.is_none().then(|| Background::new(Arc::downgrade(program)));
        let threshold = threshold.unwrap_or(DEFAULT_THRESHOLD);

        // The first instruction belongs to no function: an outermost call returns to it.
        let mut osr_entries = vec![OsrEntry::new(OsrEntry::NEVER)];
        for function in program.code.functions.items() {
            osr_entries.extend(osr_entries_of(function, threshold));
        }
        let call_targets = program.executable.functions.items().iter().map(|linked_function| CallTarget {
            code: AtomicPtr::default(),
            frame_bytes: ((linked_function.slots + LINK) * 8) as u32,
            shape: linked_function.shape,
        });
        let profile =
            |id| Profile { samples: AtomicU32::new(0), priority: AtomicU8::new(0), is_small: is_small(program, id) };
        let jit = Self {
            osr_entries: osr_entries.into(),
            threshold,
            call_targets: call_targets.collect(),
            profiles: program.code.functions.ids().map(profile).collect(),
            compiler: Mutex::new(compiler),
            background,
        };

        if threshold == 0 {
            let hot = jit.hottest_small_functions();
            for (id, function) in program.code.functions.iter() {
                if is_small_enough(function) {
                    jit.compile(program, id, Label(0), &hot);
                }
            }
        }
        Ok(jit)
    }

    /// How many OSR entries have native code, once every request so far has been served.
    #[cfg(feature = "testing")]
    pub fn compiled(&self) -> usize {
        if let Some(background) = &self.background {
            background.drain();
        }
        self.osr_entries.iter().filter(|entry| !entry.code.load(Relaxed).is_null()).count()
    }

    #[inline]
    pub(super) fn compiles_in_background(&self) -> bool {
        self.background.is_some()
    }

    /// Charges `work` jumps and calls to an entry that has no code yet, which is the op `at`.
    pub(super) fn count(&self, program: &Linked, entry: &OsrEntry, at: Request, arrival: Arrival, work: u32) {
        let profile = &self.profiles[at.function];
        if at.label == Label(0) {
            profile.samples.store(profile.samples.load(Relaxed).saturating_add(1), Relaxed);
        }
        let work = if arrival == Arrival::NativeCode { MISSED_CALL } else { work };
        let before = entry.countdown.load(Relaxed);
        let countdown = before.saturating_sub(work).max(OsrEntry::HOT);
        // The compiler's thread may have just given up on the entry, and that must stand.
        if before == OsrEntry::NEVER || entry.countdown.compare_exchange(before, countdown, Relaxed, Relaxed).is_err() {
            return;
        }
        if let (OsrEntry::HOT, Some(background)) = (countdown, &self.background)
            && profile.priority.fetch_max(self.priority(program, at, arrival) as u8, Relaxed) == 0
        {
            background.submit(at);
        }
    }

    fn priority(&self, program: &Linked, at: Request, arrival: Arrival) -> Priority {
        let may_be_inlined = self.profiles[at.function].is_small;
        match arrival {
            Arrival::NativeCode => Priority::High,
            Arrival::Interpreter if may_be_inlined || self.is_callable(program, at.function) => Priority::Low,
            Arrival::Interpreter | Arrival::Host => Priority::Normal,
        }
    }

    /// Whether a function has code for its first op.
    fn is_callable(&self, program: &Linked, id: FunctionId) -> bool {
        !self.osr_entries[program.executable.functions[id].entry].code.load(Relaxed).is_null()
    }

    /// Compiles a hot entry on this thread, unless there is a background one. Returns whether it did.
    #[inline]
    pub(super) fn compile_in_foreground(&self, program: &Linked, at: Request) -> bool {
        if self.background.is_none() {
            self.compile(program, at.function, at.label, &self.hottest_small_functions());
        }
        self.background.is_none()
    }

    /// Serves the most urgent request to the background thread. Returns whether there was one.
    pub(super) fn serve_request(&self, program: &Linked) -> bool {
        let priority = |id| self.profiles[id].priority.load(Relaxed);
        let Some(request) = self.background.as_ref().and_then(|background| background.next(priority)) else {
            return false;
        };
        let id = request.function;
        let profile = &self.profiles[id];
        // If the function is called again and again, the code for its start will run its loops too.
        let is_called_often = profile.samples.load(Relaxed) > 1 && !self.is_callable(program, id);
        let label = if is_called_often { Label(0) } else { request.label };
        self.compile(program, id, label, &self.hottest_small_functions());

        // Another of its entries is compiled only if it is still hot now.
        let initial = initial_countdown(&program.code.functions[id], self.threshold);
        for entry in self.entries_of(program, id) {
            if !matches!(entry.countdown.load(Relaxed), OsrEntry::INELIGIBLE | OsrEntry::NEVER) {
                entry.countdown.store(initial, Relaxed);
            }
        }
        profile.priority.store(0, Relaxed);
        true
    }

    /// The candidates for inlining, hottest first. Under a threshold that leaves no time for samples, any is one.
    #[cold]
    fn hottest_small_functions(&self) -> Vec<FunctionId> {
        const MAX_CANDIDATES: usize = 64;

        let small = self.profiles.iter().filter(|(_, profile)| profile.is_small);
        let sampled = small.map(|(id, profile)| (Reverse(profile.samples.load(Relaxed)), id));
        let mut ranked: Vec<_> = sampled.filter(|&(Reverse(samples), _)| samples > 0 || self.threshold <= 1).collect();
        if ranked.len() > MAX_CANDIDATES {
            ranked.select_nth_unstable(MAX_CANDIDATES);
            ranked.truncate(MAX_CANDIDATES);
        }
        ranked.sort_unstable();
        ranked.into_iter().map(|(_, id)| id).collect()
    }

    fn entries_of(&self, program: &Linked, id: FunctionId) -> &[OsrEntry] {
        &self.osr_entries[program.executable.functions[id].entry..][..program.code.functions[id].ops.len()]
    }

    /// Compiles the OSR entry at `label`. If that gives no code, the whole function stays with the interpreter.
    #[cold]
    fn compile(&self, program: &Linked, id: FunctionId, label: Label, hot: &[FunctionId]) {
        let function = &program.code.functions[id];
        let linked_function = &program.executable.functions[id];
        let entries = self.entries_of(program, id);
        let mut compiler = self.compiler.lock().unwrap_or_else(PoisonError::into_inner);
        // Another thread may have compiled it while this one waited.
        if !entries[label.index()].code.load(Acquire).is_null() {
            return;
        }

        let mut compile = |entry| {
            let inliner = &Inliner::new(program, hot);
            compiler.compile(Environment { program, call_targets: self.call_targets.items(), inliner }, id, entry)
        };
        let code = if label == Label(0) {
            let for_calls = compile(EntryKind::Call);
            // Only the interpreter checks that a wide frame fits on the stack, so native code may not call such a
            // function.
            if let Some(code) = for_calls
                && !linked_function.is_wide()
            {
                self.call_targets[id].code.store(code, Release);
            }
            // The code for calls starts by clearing slots. If a loop also starts here, its slots must be kept.
            if linked_function.cleared.is_empty() || !loop_headers(function)[0] {
                for_calls
            } else {
                compile(EntryKind::Loop(label))
            }
        } else {
            compile(EntryKind::Loop(label))
        };

        match code {
            Some(_) if self.threshold > 0 && !is_worth_entering(program, id) => {
                entries[0].countdown.store(OsrEntry::NEVER, Relaxed);
            }
            Some(code) => entries[label.index()].code.store(code, Release),
            None => {
                for entry in entries {
                    entry.countdown.store(OsrEntry::NEVER, Relaxed);
                }
            }
        }
    }
}

fn is_small_enough(function: &Function) -> bool {
    function.ops.len() <= MAX_OPS && function.slots.len() <= MAX_SLOTS
}

/// Whether the interpreter gains by switching to the function's native code. The switch costs a little, and so does
/// each slow path. A native caller always gains.
fn is_worth_entering(program: &Linked, id: FunctionId) -> bool {
    const MIN_OPS_PER_SLOW_PATH: usize = 4;

    let function = &program.code.functions[id];
    let strategies = strategies(program, id, &Route::of_all(program, id));
    let count = |wanted| strategies.items().iter().filter(|&&strategy| strategy == wanted).count();
    let is_mostly_inline = function.ops.len() > count(Strategy::SlowPath) * MIN_OPS_PER_SLOW_PATH;
    is_mostly_inline || count(Strategy::Call) > 0 || has_loop(function)
}

/// The counter that each OSR entry of a function starts with. With a threshold of 1, an entry is hot from the start.
fn initial_countdown(function: &Function, threshold: u32) -> u32 {
    let cost = (function.ops.len() + FIXED_COST) as u32;
    threshold.saturating_sub(1).saturating_mul(cost).clamp(OsrEntry::HOT, OsrEntry::NEVER - 1)
}

/// One entry for each op of the function.
fn osr_entries_of(function: &Function, threshold: u32) -> impl Iterator<Item = OsrEntry> {
    let countdown = initial_countdown(function, threshold);
    let is_compilable = is_small_enough(function);
    loop_headers(function).into_iter().enumerate().map(move |(index, is_header)| {
        if !is_compilable {
            OsrEntry::new(OsrEntry::NEVER)
        } else if is_header || index == 0 {
            OsrEntry::new(countdown)
        } else {
            OsrEntry::new(OsrEntry::INELIGIBLE)
        }
    })
}
