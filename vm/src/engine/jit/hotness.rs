//! Keeps a hotness counter for each OSR entry, and compiles an entry when its counter runs down. Runs no code.
#![forbid(unsafe_code)]

use std::cmp::Reverse;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU32};
use std::sync::{Mutex, OnceLock, PoisonError};

use super::compiler::{Compiler, OnFailure};
use super::control_flow::{has_loop, loop_headers};
use super::leaf::Leaf;
use super::strategy::Strategy;
use super::tables::CallTarget;
use super::translate::{EntryKind, Environment};
use crate::bytecode::{Function, FunctionId, Id, Label, Table};
use crate::engine::linked::Linked;
use crate::world::LINK;

/// Compiling one op takes about as long as interpreting this many jumps and calls, with the ops between them.
const DEFAULT_THRESHOLD: u32 = 1000;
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
    /// Every function that may be inlined. They are found when the first function is compiled.
    leaves: OnceLock<Vec<Leaf>>,
    compiler: Mutex<Compiler>,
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
    /// Only tests give a hotness threshold. With 0, every function is compiled at once.
    ///
    /// The error says why this system cannot run native code.
    pub fn new(program: &Linked, threshold: Option<u32>) -> Result<Self, String> {
        let is_checked = cfg!(debug_assertions) || threshold.is_some();
        let compiler = Compiler::new(if is_checked { OnFailure::Abort } else { OnFailure::Interpret })?;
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
        let jit = Self {
            osr_entries: osr_entries.into(),
            threshold,
            call_targets: call_targets.collect(),
            leaves: OnceLock::new(),
            compiler: Mutex::new(compiler),
        };

        if threshold == 0 {
            let leaves = jit.hottest_leaves(program);
            for (id, function) in program.code.functions.iter() {
                if is_small_enough(function) {
                    jit.compile(program, id, Label(0), &leaves);
                }
            }
        }
        Ok(jit)
    }

    /// How many OSR entries have native code.
    #[cfg(feature = "testing")]
    pub fn compiled(&self) -> usize {
        self.osr_entries.iter().filter(|entry| !entry.code.load(Relaxed).is_null()).count()
    }

    /// The candidates for inlining, ordered by how far the counters at their first ops have run down.
    #[cold]
    pub(super) fn hottest_leaves(&self, program: &Linked) -> Vec<&Leaf> {
        const MAX_LEAVES: usize = 64;

        let functions = &program.code.functions;
        let leaves = self.leaves.get_or_init(|| functions.ids().filter_map(|id| Leaf::of(program, id)).collect());
        let mut ranked = Vec::new();
        for (index, leaf) in leaves.iter().enumerate() {
            let entry = &self.osr_entries[program.executable.functions[leaf.function].entry];
            let countdown = entry.countdown.load(Relaxed);
            let initial = initial_countdown(&functions[leaf.function], self.threshold);
            if countdown < initial || countdown == OsrEntry::HOT {
                ranked.push((Reverse(initial.saturating_sub(countdown)), index));
            }
        }
        if ranked.len() > MAX_LEAVES {
            ranked.select_nth_unstable(MAX_LEAVES);
            ranked.truncate(MAX_LEAVES);
        }
        ranked.sort_unstable();
        ranked.into_iter().map(|(_, index)| &leaves[index]).collect()
    }

    /// Compiles the OSR entry at `label`. If that gives no code, the whole function stays with the interpreter.
    #[cold]
    pub(super) fn compile(&self, program: &Linked, id: FunctionId, label: Label, leaves: &[&Leaf]) {
        let function = &program.code.functions[id];
        let linked_function = &program.executable.functions[id];
        let entries = &self.osr_entries[linked_function.entry..][..function.ops.len()];
        let mut compiler = self.compiler.lock().unwrap_or_else(PoisonError::into_inner);
        // Another thread may have compiled it while this one waited.
        if !entries[label.index()].code.load(Acquire).is_null() {
            return;
        }

        let environment = Environment { program, call_targets: self.call_targets.items(), leaves };
        let code = if label == Label(0) {
            let for_calls = compiler.compile(environment, id, EntryKind::Call);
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
                compiler.compile(environment, id, EntryKind::Loop(label))
            }
        } else {
            compiler.compile(environment, id, EntryKind::Loop(label))
        };

        match code {
            Some(_) if self.threshold > 0 && !is_worth_entering(program, function) => {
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
fn is_worth_entering(program: &Linked, function: &Function) -> bool {
    const MIN_OPS_PER_SLOW_PATH: usize = 4;

    let count = |wanted| function.ops.items().iter().filter(|op| Strategy::of(program, op) == wanted).count();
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
