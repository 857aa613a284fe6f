//! Runs a kernel on one block of instances.
//!
//! The private `unsafe fn`s here need a *running block*: the conditions of [`BlockRun::run`] hold, and the scratch
//! frame has a column for each slot of the kernel's function. Their columns, ops and basic blocks must be the kernel's
//! own, and their masks must have only lanes that `run` was given.
#![allow(unsafe_code)]

use super::kernel::{BasicBlock, Column, Kernel, KernelOp, MapOp, Terminator, Unmasked, VarRef};
use super::loops::{CHUNK_LANES, Chunk, LoopFn, Stream};
use super::mask::{Mask, lanes_in};
use super::scratch::{Scratch, SideExit};
use crate::bytecode::{Kind, Label, NativeId};
use crate::engine::linked::Linked;
use crate::engine::machine::Machine;
use crate::heap::{self, Block};
use crate::layout::{COLUMN, LANES};
use crate::world::{Objects, Position, Published};

const CHUNKS_PER_COLUMN: usize = COLUMN / CHUNK_LANES;

/// After this many back edges, all the lanes of a block take side exits, so that the interpreter can count their steps.
const MAX_BACK_EDGES: u64 = 4096;

// SAFETY: only the pointer keeps this from being `Send`. `BlockRun::side_exit` takes it from a block of the world, and
// it is followed only by the thread that runs that world, later in the same batch.
unsafe impl Send for SideExit {}

/// The part of its world that a kernel can reach.
pub enum WorldAccess<'a, 'w> {
    Machine(&'a mut Machine<'w>),
    /// The kernel runs on one of several threads, and can call no library node.
    #[cfg(feature = "threads")]
    Objects(&'a Objects),
}

impl WorldAccess<'_, '_> {
    #[inline(always)]
    pub fn objects(&self) -> &Objects {
        match self {
            Self::Machine(machine) => &machine.state.objects,
            #[cfg(feature = "threads")]
            Self::Objects(objects) => objects,
        }
    }

    /// Calls a library node, and says whether it ran. If not, the lane must take a side exit.
    ///
    /// # Safety
    /// As for [`Machine::plain_native`].
    unsafe fn call(&mut self, native: NativeId, args: &[u64], subject: *mut u64, results: &mut [u64]) -> bool {
        match self {
            // SAFETY: the caller meets the same conditions.
            Self::Machine(machine) => unsafe { machine.plain_native(native, args, subject, results) }.is_ok(),
            #[cfg(feature = "threads")]
            Self::Objects(_) => false,
        }
    }
}

/// One run of a kernel on a block.
pub struct BlockRun<'a, 'm, 'w> {
    pub world: &'a mut WorldAccess<'m, 'w>,
    pub program: &'w Linked,
    /// The most steps that one lane may take, or 0 for no limit.
    pub max_steps: u64,
    pub scratch: &'a mut Scratch,
    pub kernel: &'w Kernel,
    pub delta: &'a Chunk,
    /// The block's first column.
    pub vars: *mut u64,
    pub published: Option<&'a Published>,
}

impl BlockRun<'_, '_, '_> {
    /// Runs these lanes until each has returned or taken a side exit.
    ///
    /// # Safety
    /// `vars` must be a block in `world`, of a class whose `Tick` is `kernel` in `program`. The lanes must be live
    /// instances. Meanwhile no other thread may use what the kernel writes, or write what it reads.
    pub unsafe fn run(&mut self, lanes: Mask) {
        let slots = self.program.code.functions[self.kernel.function].slots.len();
        if self.scratch.frame.len() < slots * CHUNKS_PER_COLUMN {
            self.scratch.frame.resize(slots * CHUNKS_PER_COLUMN, Chunk([0; _]));
        }
        if self.kernel.delta_until.is_none() {
            self.scratch.frame[..LANES / CHUNK_LANES].fill(*self.delta);
        }
        #[cfg(feature = "jit")]
        self.scratch.costs.add_actors(lanes);
        // The previous block left no lane waiting, so the masks that remain are empty.
        self.scratch.waiting.resize(self.kernel.basic_blocks.len(), 0);
        self.scratch.waiting[0] = lanes;
        self.scratch.steps += u64::from(lanes.count_ones());

        let mut back_edges_left = self.max_steps.wrapping_sub(1).min(MAX_BACK_EDGES);
        let mut running = lanes;
        // The earliest basic block that has lanes runs first, so the other lanes wait for those at the join.
        let mut index = 0;
        while running != 0 {
            let basic_block = &self.kernel.basic_blocks[index];
            let mask = std::mem::take(&mut self.scratch.waiting[index]);
            let mut next = index + 1;
            if mask != 0 {
                #[cfg(feature = "jit")]
                self.scratch.costs.add_basic_block(basic_block, mask);
                // SAFETY: the frame is now large enough, so the block is running. Every waiting mask is part of
                // `lanes`.
                let continuing = unsafe {
                    if back_edges_left == 0 {
                        self.side_exit(mask, basic_block.first);
                        0
                    } else {
                        self.run_basic_block(basic_block, mask, mask == running, &mut next)
                    }
                };
                running ^= mask ^ continuing;
                if next <= index {
                    back_edges_left -= 1;
                    self.scratch.steps += u64::from(continuing.count_ones());
                }
            }
            index = next;
        }
    }

    /// Returns the lanes that go on to another basic block, and lowers `next` to the earliest of their targets.
    /// `is_converged` says that no lanes are waiting elsewhere.
    ///
    /// # Safety
    /// The block must be running.
    #[inline]
    unsafe fn run_basic_block(
        &mut self,
        basic_block: &BasicBlock,
        mut mask: Mask,
        is_converged: bool,
        next: &mut usize,
    ) -> Mask {
        self.mark(basic_block.first);
        for (op, label) in &basic_block.ops {
            self.mark(*label);
            let exiting = match *op {
                KernelOp::Map(MapOp { run, dst, ref operands, unmasked, .. }) => {
                    let ignores_mask =
                        unmasked == Unmasked::Always || (is_converged && unmasked == Unmasked::WhenConverged);
                    let mask = if ignores_mask { Mask::MAX } else { mask };
                    debug_assert!(matches!(dst, Column::Slot(_) | Column::Var(_)));
                    // SAFETY: the columns are the kernel's, and a map's destination is a whole column of plain slots.
                    unsafe { run(self.stream(dst).first, &self.streams(operands), mask) };
                    continue;
                }
                // SAFETY: the test and its columns are the kernel's.
                KernelOp::Guard { test, ref operands } => unsafe { self.test(test, operands, mask) },
                // SAFETY: the op is the kernel's.
                _ => unsafe { self.run_scalar(op, mask) },
            };
            if exiting != 0 {
                // SAFETY: these lanes are part of the mask.
                unsafe { self.side_exit(exiting, *label) };
                mask ^= exiting;
            }
        }
        match basic_block.terminator {
            Terminator::Return => 0,
            Terminator::SideExit(label) => {
                // SAFETY: the mask has only lost lanes.
                unsafe { self.side_exit(mask, label) };
                0
            }
            Terminator::Branch { ref cases, otherwise } => {
                let mut undecided = mask;
                for case in cases {
                    if undecided == 0 {
                        break;
                    }
                    // SAFETY: the test and its columns are the kernel's.
                    let passed = unsafe { self.test(case.test, &case.operands, undecided) };
                    self.enqueue(passed, case.target, next);
                    undecided ^= passed;
                }
                self.enqueue(undecided, otherwise, next);
                mask
            }
        }
    }

    /// Publishes the op that takes the time, if the world is being profiled.
    #[inline(always)]
    fn mark(&self, label: Label) {
        if let Some(published) = self.published {
            let function = self.kernel.function;
            let instr = self.program.executable.functions[function].entry + label.0 as usize;
            published.set_position(Position::in_entry(function).at(instr));
        }
    }

    /// Makes lanes wait at the basic block `target`.
    #[inline(always)]
    fn enqueue(&mut self, lanes: Mask, target: usize, next: &mut usize) {
        if lanes != 0 {
            self.scratch.waiting[target] |= lanes;
            *next = target.min(*next);
        }
    }

    /// Returns the lanes of the mask that pass.
    ///
    /// # Safety
    /// The block must be running, and `test` must be a test rather than a map.
    #[inline(always)]
    unsafe fn test(&mut self, test: LoopFn, operands: &[Column; 3], mask: Mask) -> Mask {
        // SAFETY: the streams are valid, and a test does not use its destination.
        unsafe { test(std::ptr::null_mut(), &self.streams(operands), mask) }
    }

    /// # Safety
    /// The block must be running.
    #[inline(always)]
    unsafe fn streams(&mut self, columns: &[Column; 3]) -> [Stream; 3] {
        let &[a, b, c] = columns;
        // SAFETY: the caller meets the same conditions.
        unsafe { [self.stream(a), self.stream(b), self.stream(c)] }
    }

    /// The memory of a column. It is valid until the run ends.
    ///
    /// # Safety
    /// The block must be running.
    #[inline(always)]
    unsafe fn stream(&mut self, column: Column) -> Stream {
        match column {
            Column::Slot(slot) => {
                debug_assert!((slot as usize + 1) * CHUNKS_PER_COLUMN <= self.scratch.frame.len());
                // SAFETY: the verifier keeps slots inside the frame, which has a column for each.
                let first = unsafe { self.scratch.frame.as_mut_ptr().add(slot as usize * CHUNKS_PER_COLUMN) };
                Stream { first, step: 1 }
            }
            Column::Var(slot) => {
                // SAFETY: the verifier keeps variables inside the instance, and its block has a column for each slot.
                let first = unsafe { self.vars.add(slot as usize * COLUMN) };
                Stream { first: first.cast(), step: 1 }
            }
            Column::Delta => Stream { first: std::ptr::from_ref(self.delta).cast_mut(), step: 0 },
            Column::Constant(index) => {
                debug_assert!((index as usize) < self.kernel.constants.len());
                // SAFETY: the translator takes the index from the constant that it has just pushed.
                let first = unsafe { self.kernel.constants.as_ptr().add(index as usize) };
                Stream { first: first.cast_mut(), step: 0 }
            }
        }
    }

    /// Runs an op that has no vector loop, one lane at a time. Returns the lanes that must take a side exit instead.
    ///
    /// # Safety
    /// The block must be running.
    #[inline(never)]
    unsafe fn run_scalar(&mut self, op: &KernelOp, mask: Mask) -> Mask {
        let program = self.program;
        let frame_words = self.scratch.frame.len() * CHUNK_LANES;
        let frame: *mut u64 = self.scratch.frame.as_mut_ptr().cast();
        let write = |dst: Column, lane: usize, value: u64| {
            if let Column::Slot(slot) = dst {
                debug_assert!(slot as usize * COLUMN + lane < frame_words);
                // SAFETY: this is called only with the op's destinations, which are inside the frame, and the mask's
                // lanes.
                unsafe { *frame.add(slot as usize * COLUMN + lane) = value };
            }
        };
        match *op {
            // SAFETY: the verifier has checked that the variable is a container, so it holds a live block or null.
            KernelOp::Length { dst, container } => unsafe {
                self.for_each_variable(container, mask, |lane, slot| {
                    write(dst, lane, heap::len(*slot) as u64);
                    true
                })
            },
            KernelOp::Variables { ref dst, from } => {
                let stride = program.layout.stride(from.var.field);
                // SAFETY: the verifier has checked that the variable has a slot for each destination, `stride` words
                // apart.
                unsafe {
                    self.for_each_variable(from, mask, |lane, first| {
                        for (offset, &dst) in dst.iter().enumerate() {
                            write(dst, lane, *first.add(offset * stride));
                        }
                        true
                    })
                }
            }
            KernelOp::Element { ref dst, array, ty, index, offset } => {
                let entry = &program.shapes[ty].entry;
                // SAFETY: the verifier has checked that the variable is an array of type `ty`, whose elements have a
                // slot for each destination from `offset` on. The index is checked against the length here.
                unsafe {
                    let indices = self.stream(index);
                    self.for_each_variable(array, mask, |lane, slot| {
                        let index = *indices.lane(lane);
                        let Some(block) = Block::of(*slot).filter(|_| index < heap::len(*slot) as u64) else {
                            return false;
                        };
                        let element = block.data::<u8>().add(index as usize * entry.size + offset as usize * 8);
                        for (slot, &dst) in dst.iter().enumerate() {
                            write(dst, lane, entry.packing.read(element.add(slot * 8)));
                        }
                        true
                    })
                }
            }
            KernelOp::Cast { dst, object, class } => {
                // SAFETY: the column is the kernel's.
                let handles = unsafe { self.stream(object) };
                // Neighbouring lanes mostly have the same handle, so the last result is kept.
                let mut last_handle = 0;
                let mut last_result = 0;
                for lane in lanes_in(mask) {
                    // SAFETY: the stream is valid, and the lane comes from a mask.
                    let handle = unsafe { *handles.lane(lane) };
                    if handle != last_handle {
                        last_handle = handle;
                        last_result = self.world.objects().cast(&program.layout, handle, class);
                        self.scratch.seen.insert(handle);
                    }
                    write(dst, lane, last_result);
                }
                0
            }
            KernelOp::Native { ref dst, native, ref args, subject } => {
                let mut slots = std::mem::take(&mut self.scratch.node_slots);
                let mut failed = 0;
                for (nth, lane) in lanes_in(mask).enumerate() {
                    // A node with no inputs gives every lane the same results, so it runs only once.
                    if nth == 0 || !args.is_empty() || subject.is_some() {
                        // SAFETY: the columns are the kernel's. The translator admits only nodes whose pins are all
                        // plain, and the verifier has matched the arguments, subject and results to those pins.
                        let has_run = unsafe {
                            let subject =
                                subject.map_or(std::ptr::null_mut(), |subject| self.stream(subject).lane(lane));
                            let inputs = args.iter().map(|&arg| *self.stream(arg).lane(lane));
                            slots.clear();
                            slots.extend(inputs.chain(dst.iter().map(|_| 0)));
                            let (args, results) = slots.split_at_mut(args.len());
                            self.world.call(native, args, subject, results)
                        };
                        if !has_run {
                            // This lane and all later ones exit.
                            failed = mask >> lane << lane;
                            break;
                        }
                    }
                    for (&dst, &result) in dst.iter().zip(&slots[args.len()..]) {
                        write(dst, lane, result);
                    }
                }
                self.scratch.node_slots = slots;
                failed
            }
            KernelOp::Map(_) | KernelOp::Guard { .. } => unreachable!("these have vector loops"),
        }
    }

    /// Calls `visit` with each lane and the address of its variable. Returns the lanes whose object is missing, and
    /// those for which `visit` returns false.
    ///
    /// # Safety
    /// The block must be running.
    #[inline(always)]
    unsafe fn for_each_variable(
        &mut self,
        variable: VarRef,
        mask: Mask,
        mut visit: impl FnMut(usize, *const u64) -> bool,
    ) -> Mask {
        let code = &self.program.code;
        let layout = &self.program.layout;
        let offset = layout.offset(variable.var);
        let mut failed = 0;
        let Some(object) = variable.object else {
            for lane in lanes_in(mask) {
                // SAFETY: the variable is one of Self's, so `offset` is the start of one of the block's columns.
                if !visit(lane, unsafe { self.vars.add(offset + lane) }) {
                    failed |= 1 << lane;
                }
            }
            return failed;
        };
        // SAFETY: the column is the kernel's.
        let handles = unsafe { self.stream(object) };
        // Neighbouring lanes mostly have the same handle, so the last lookup is kept.
        let mut last_handle = 0;
        let mut last_address = None;
        for lane in lanes_in(mask) {
            // SAFETY: the stream is valid, and the lane comes from a mask.
            let handle = unsafe { *handles.lane(lane) };
            if handle != last_handle {
                let instance = self.world.objects().get(handle);
                let instance =
                    instance.filter(|instance| layout.descends(instance.class, code.fields[variable.var.field].class));
                last_handle = handle;
                // SAFETY: the instance descends from the variable's class, so it has the variable at this offset.
                last_address = instance.map(|instance| unsafe { instance.vars.as_ptr().add(offset) });
                self.scratch.seen.insert(handle);
            }
            if !last_address.is_some_and(|address| visit(lane, address)) {
                failed |= 1 << lane;
            }
        }
        failed
    }

    /// Saves the frames of these lanes, for the interpreter to resume at the op `label`.
    ///
    /// # Safety
    /// The block must be running.
    #[inline(never)]
    unsafe fn side_exit(&mut self, lanes: Mask, label: Label) {
        let function = self.kernel.function;
        let kinds = self.program.code.functions[function].slots.items();
        let has_delta = self.kernel.delta_until.is_some_and(|until| label <= until);
        let Scratch { frame, exit_frames, side_exits, .. } = &mut *self.scratch;
        for lane in lanes_in(lanes) {
            // SAFETY: a lane is inside the block's first column.
            let this = unsafe { self.vars.add(lane) };
            // SAFETY: the lane is an instance, whose first slot is its handle.
            let handle = unsafe { *this };
            let serial = self.world.objects().get_including_dead(handle).map_or(0, |instance| instance.serial);
            side_exits.push(SideExit { serial, this, function, label, frame_start: exit_frames.len() });
            exit_frames.extend(kinds.iter().enumerate().map(|(slot, &kind)| match kind {
                Kind::Plain if slot == 0 && has_delta => self.delta.0[0],
                Kind::Plain => frame[slot * CHUNKS_PER_COLUMN + lane / CHUNK_LANES].0[lane % CHUNK_LANES],
                // A kernel fills no other kind of slot.
                _ => 0,
            }));
        }
    }
}
