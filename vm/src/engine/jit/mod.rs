//! The native tier: compiles what is hot with Cranelift, and moves between that and the interpreter.
//!
//! Native code uses the interpreter's frames, and does only the common case of each op. For the rest it either calls
//! [`Machine::step`] and goes on, or *leaves*: every native call returns at once, and the interpreter carries on from that op
//! with the same frames. So warnings, faults and limits are written once, and the host's stack is never more than a cache
//! of the machine's. The interpreter comes back in at a [`Point`]: the start of a function or of a loop.

mod compiler;
mod demand;
mod quiet;
mod runtime;
mod ticks;
mod translate;

use std::cmp::Reverse;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU32};
use std::sync::{Mutex, OnceLock, PoisonError};

use self::compiler::{Compiler, Leaf, Start};
use self::demand::{Treatment, treatment};
use self::runtime::{Context, LEFT};
use self::translate::Setting;
use super::interp::stack::{Link, link_of};
use super::linked::Linked;
use super::machine::Machine;
use crate::bytecode::{Function, FunctionId, Id, Label, Part, Table};
use crate::fault::Stop;
use crate::world::LINK;

/// Cranelift's time grows faster than a function's size, so a longer one is always interpreted.
const MOST_OPS: usize = 20_000;
/// What compiling any function costs, as a number of ops.
const FIXED_COST: usize = 64;

pub struct Jit {
    /// One for each instruction.
    points: Box<[Point]>,
    /// For each op of a function.
    patience: u32,
    callees: Table<FunctionId, Callee>,
    /// Every function that may be inlined. They are found when the first function is compiled.
    leaves: OnceLock<Vec<Leaf>>,
    compiler: Mutex<Compiler>,
}

/// What the interpreter does when it gets to an op between bursts.
struct Point {
    /// Null until it has been compiled.
    code: AtomicPtr<u8>,
    /// How many more breaths are spent from here before it is compiled, or one of the constants. Threads may lose one
    /// another's counts, which only delays that.
    patience: AtomicU32,
}

impl Point {
    /// Native code cannot start here, so the interpreter steps on to where it can.
    const BETWEEN: u32 = 0;
    const DUE: u32 = 1;
    /// The function cannot be compiled, or is quicker to interpret.
    const NEVER: u32 = u32::MAX;
}

/// What native code needs in order to call a function.
#[repr(C)]
struct Callee {
    /// Null until it has been compiled.
    code: AtomicPtr<u8>,
    /// The bytes of its frame and its link.
    size: u32,
    /// As in its [`LinkedFunction`](super::executable::LinkedFunction).
    shape: u32,
}

impl Jit {
    /// Compiling an op takes about as long as interpreting so many jumps and calls, with the ops between them.
    pub const PATIENCE: u32 = 1000;

    /// With no patience, every function is compiled at once. The error says why there can be no native code here.
    pub fn new(program: &Linked, patience: Option<u32>) -> Result<Self, String> {
        let patience = patience.unwrap_or(Self::PATIENCE);
        let points = program.code.functions.items().iter().flat_map(|function| patiences(function, patience));
        let point = |patience| Point { code: AtomicPtr::default(), patience: AtomicU32::new(patience) };
        let callees = program.executable.functions.items().iter().map(|routine| Callee {
            code: AtomicPtr::default(),
            size: ((routine.slots + LINK) * 8) as u32,
            shape: routine.shape,
        });
        let (points, compiler) = ([Point::NEVER].into_iter().chain(points).map(point).collect(), Compiler::new()?);
        let jit = Self {
            points,
            patience,
            callees: callees.collect(),
            leaves: OnceLock::new(),
            compiler: Mutex::new(compiler),
        };
        if patience == 0 {
            let (functions, leaves) = (program.code.functions.iter(), jit.leaves(program));
            functions
                .filter(|(_, function)| is_small(function))
                .for_each(|(id, _)| jit.compile(program, (id, Label(0)), &leaves));
        }
        Ok(jit)
    }

    /// How many starts of functions and loops have native code.
    #[cfg(feature = "testing")]
    pub fn compiled(&self) -> usize {
        self.points.iter().filter(|point| !point.code.load(Relaxed).is_null()).count()
    }

    /// The hottest that may be inlined, by how much of the patience at their starts is spent.
    #[cold]
    fn leaves(&self, program: &Linked) -> Vec<&Leaf> {
        const MOST: usize = 64;

        let all =
            self.leaves.get_or_init(|| program.code.functions.ids().filter_map(|id| Leaf::of(program, id)).collect());
        let heat = |(index, leaf): (usize, &Leaf)| {
            let left = self.points[program.executable.functions[leaf.function].entry].patience.load(Relaxed);
            let first = first_patience(&program.code.functions[leaf.function], self.patience);
            (left < first || left == Point::DUE).then(|| (Reverse(first.saturating_sub(left)), index))
        };
        let mut warm: Vec<_> = all.iter().enumerate().filter_map(heat).collect();
        if warm.len() > MOST {
            warm.select_nth_unstable(MOST);
            warm.truncate(MOST);
        }
        warm.sort_unstable();
        warm.into_iter().map(|(_, index)| &all[index]).collect()
    }

    /// If that fails, as when the system has no more memory to give, the function stays with the interpreter.
    #[cold]
    fn compile(&self, program: &Linked, (id, label): (FunctionId, Label), leaves: &[&Leaf]) {
        let (function, routine) = (&program.code.functions[id], &program.executable.functions[id]);
        let points = &self.points[routine.entry..][..function.ops.len()];
        let mut compiler = self.compiler.lock().unwrap_or_else(PoisonError::into_inner);
        if !points[label.index()].code.load(Acquire).is_null() {
            return;
        }
        let setting = Setting { program, callees: self.callees.items(), leaves };
        let mut compile = |start| compiler.compile(setting, id, start);
        let code = if label == Label(0) {
            let called = compile(Start::Call);
            // Only the interpreter checks that a wide frame fits.
            if let Some(code) = called.filter(|_| !routine.is_wide()) {
                self.callees[id].code.store(code, Release);
            }
            // A call clears slots that a loop must find as it left them.
            if routine.cleared.is_empty() || !loops(function)[0] { called } else { compile(Start::Loop(label)) }
        } else {
            compile(Start::Loop(label))
        };
        match code {
            Some(_) if self.patience > 0 && !is_worth_entering(program, function) => {
                points[0].patience.store(Point::NEVER, Relaxed)
            }
            Some(code) => points[label.index()].code.store(code, Release),
            None => points.iter().for_each(|point| point.patience.store(Point::NEVER, Relaxed)),
        }
    }
}

/// Its frame must also be small enough for offsets of 32 bits.
fn is_small(function: &Function) -> bool {
    function.ops.len() <= MOST_OPS && function.slots.len() <= 1 << 20
}

/// Whether the interpreter gains by going to native code, which pays a little for that and for each op that it hands back.
/// A native caller always does.
fn is_worth_entering(program: &Linked, function: &Function) -> bool {
    const OPS_FOR_EACH_HANDED_BACK: usize = 4;

    let count = |wanted| function.ops.items().iter().filter(|op| treatment(program, op) == wanted).count();
    let is_inline = function.ops.len() > count(Treatment::Performed) * OPS_FOR_EACH_HANDED_BACK;
    is_inline || count(Treatment::Called) > 0 || loops(function).contains(&true)
}

/// With 1, a point is compiled when it is first reached.
fn first_patience(function: &Function, for_each_op: u32) -> u32 {
    for_each_op
        .saturating_sub(1)
        .saturating_mul((function.ops.len() + FIXED_COST) as u32)
        .clamp(Point::DUE, Point::NEVER - 1)
}

/// The first patience of each of a function's points.
fn patiences(function: &Function, for_each_op: u32) -> impl Iterator<Item = u32> {
    let (cost, is_small) = (first_patience(function, for_each_op), is_small(function));
    loops(function).into_iter().enumerate().map(move |(label, is_loop)| match is_small {
        true if is_loop || label == 0 => cost,
        true => Point::BETWEEN,
        false => Point::NEVER,
    })
}

/// For each op, whether a jump leads back to it.
fn loops(function: &Function) -> Vec<bool> {
    let mut is_loop = vec![false; function.ops.len()];
    for (label, op) in function.ops.iter().filter(|(_, op)| op.is_exit()) {
        op.parts(&mut |part| {
            if let Part::Label(&target) = part {
                is_loop[target.index()] |= target <= label;
            }
        });
    }
    is_loop
}

impl Machine<'_> {
    /// Runs until the entry's first call returns.
    #[inline]
    pub(super) unsafe fn run_with(&mut self, jit: &Jit) -> Result<(), Stop> {
        let mut stepped = 0;
        while !self.is_outside() {
            let point =
                jit.points.get_unchecked(self.at.instr.offset_from_unsigned(self.program.executable.instrs.as_ptr()));
            let code = point.code.load(Acquire);
            if code.is_null() && point.patience.load(Relaxed) == Point::NEVER {
                self.advance()?;
            } else if code.is_null() {
                self.warm(jit, point, &mut stepped)?;
            } else if !self.run_code(code) {
                self.take_over()?;
            }
        }
        Ok(())
    }

    /// Passes on the fault that native code left with, or else runs the op that it left at, which may itself be a point.
    #[inline(never)]
    unsafe fn take_over(&mut self) -> Result<(), Stop> {
        self.stop.take().map_or_else(|| self.step(), Err)
    }

    /// Interprets from a point with no code. A burst ends at a jump or a call that the count picks, so the points that
    /// follow the ends of bursts are a fair sample of where the time goes.
    #[inline(never)]
    unsafe fn warm(&mut self, jit: &Jit, point: &Point, stepped: &mut u32) -> Result<(), Stop> {
        /// What a burst costs besides its breaths.
        const OVERHEAD: u32 = 8;

        match point.patience.load(Relaxed) {
            Point::BETWEEN => self.step().map(|()| *stepped += 1),
            Point::NEVER => Ok(()),
            Point::DUE => {
                let decoded = self.decoded();
                jit.compile(self.program, (decoded.function, decoded.label), &jit.leaves(self.program));
                Ok(())
            }
            patience => {
                let spent = self.advance()? + OVERHEAD + std::mem::take(stepped);
                point.patience.store(patience.saturating_sub(spent).max(Point::DUE), Relaxed);
                Ok(())
            }
        }
    }

    /// Runs native code from the cursor, and says whether its function returned. If not, the cursor is where it left.
    #[inline(always)]
    unsafe fn run_code(&mut self, code: *mut u8) -> bool {
        let (at, depth_left, fuel) = (self.at, self.depth_left, self.fuel());
        let routine = &self.program.executable.functions[self.decoded().function];
        let fuel = runtime::code_at(code)(Context::new(self).of(self), at.frame, at.this, fuel, depth_left.into());
        if fuel == LEFT {
            return false;
        }
        self.state.heap.meter.set(fuel);
        let (Link { caller, results }, kinds) = (link_of(at.frame).read_volatile(), &*routine.output_kinds);
        (self.at, self.depth_left) = (caller, depth_left + 1);
        if !kinds.is_empty() {
            let outputs = std::slice::from_raw_parts(at.frame.sub(LINK + kinds.len()), kinds.len());
            let _ = self.deliver(outputs, kinds, std::slice::from_raw_parts(results, kinds.len()), Ok(()));
        }
        true
    }
}
