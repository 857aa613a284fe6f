//! Runs a kernel on one block of instances.

use foldhash::HashSet;

use super::kernel::{Action, Column, End, Holder, Kernel, Map, Spill, Stretch};
use super::loops::{Chunk, Loop, Stream};
use super::{Mask, each};
use crate::bytecode::{FunctionId, Kind, Label, NativeId};
use crate::engine::linked::Linked;
use crate::engine::machine::Machine;
use crate::heap::{self, Block};
use crate::layout::{COLUMN, LANES};
use crate::world::{Handle, Objects};

const CHUNKS: usize = COLUMN / 8;

/// After this many jumps backward, a block's lanes all leave, so that the interpreter can count their steps.
const MOST_ROUNDS: u64 = 4096;

/// What running blocks needs and leaves behind, kept for its capacity.
#[derive(Default)]
pub struct Bench {
    /// A column for each slot of the frame.
    frame: Vec<Chunk>,
    /// For each stretch, the lanes that wait at its start.
    waiting: Vec<Mask>,
    arguments: Vec<u64>,
    pub leavers: Vec<Leaver>,
    /// The frames of the leavers, end to end.
    pub frames: Vec<u64>,
    /// Every object that a lane has looked at through a handle.
    pub seen: HashSet<Handle>,
    /// The calls and jumps backward of all the lanes.
    pub steps: u64,
    #[cfg(feature = "jit")]
    pub costs: super::costs::Costs,
}

impl Bench {
    pub fn clear(&mut self) {
        self.leavers.clear();
        self.frames.clear();
        self.seen.clear();
        self.steps = 0;
        #[cfg(feature = "jit")]
        self.costs.clear();
    }

    /// Takes over what another thread's blocks left behind.
    #[cfg(feature = "threads")]
    pub fn absorb(&mut self, other: &mut Self) {
        let first = self.frames.len();
        self.leavers.extend(other.leavers.drain(..).map(|leaver| Leaver { frame: first + leaver.frame, ..leaver }));
        self.frames.append(&mut other.frames);
        self.seen.extend(other.seen.drain());
        self.steps += std::mem::take(&mut other.steps);
    }
}

/// A call that the interpreter must finish.
#[derive(Clone, Copy)]
pub struct Leaver {
    pub serial: u64,
    pub this: *mut u64,
    pub at: (FunctionId, Label),
    /// Where its slots start in [`Bench::frames`].
    pub frame: usize,
}

// SAFETY: a leaver's pointer is used only during the frame that made it.
unsafe impl Send for Bench {}

/// What a kernel has of its world.
pub enum Access<'a, 'w> {
    Whole(&'a mut Machine<'w>),
    /// On one of several threads, where no library node can be called.
    #[cfg(feature = "threads")]
    Objects(&'a Objects),
}

impl Access<'_, '_> {
    #[inline(always)]
    pub fn objects(&self) -> &Objects {
        match self {
            Self::Whole(machine) => &machine.state.objects,
            #[cfg(feature = "threads")]
            Self::Objects(objects) => objects,
        }
    }

    /// Says whether the node ran. If not, the lanes leave, and the interpreter runs it.
    unsafe fn call(&mut self, native: NativeId, args: &[u64], subject: *mut u64, results: &mut [u64]) -> bool {
        match self {
            Self::Whole(machine) => machine.plain_native(native, args, subject, results).is_ok(),
            #[cfg(feature = "threads")]
            Self::Objects(_) => false,
        }
    }
}

pub struct BlockRun<'a, 'm, 'w> {
    pub world: &'a mut Access<'m, 'w>,
    pub program: &'w Linked,
    pub max_steps: u64,
    pub bench: &'a mut Bench,
    pub kernel: &'w Kernel,
    pub delta: &'a Chunk,
    /// The block's first column.
    pub vars: *mut u64,
}

impl BlockRun<'_, '_, '_> {
    /// # Safety
    /// The lanes are live instances of a class whose `Tick` the kernel is.
    pub unsafe fn run(&mut self, lanes: Mask) {
        let slots = self.program.code.functions[self.kernel.function].slots.len();
        if self.bench.frame.len() < slots * CHUNKS {
            self.bench.frame.resize(slots * CHUNKS, Chunk([0; _]));
        }
        if self.kernel.delta_until.is_none() {
            self.bench.frame[..LANES / 8].fill(*self.delta);
        }
        #[cfg(feature = "jit")]
        self.bench.costs.add_actors(lanes);
        // The last block left no lane waiting.
        self.bench.waiting.resize(self.kernel.stretches.len(), 0);
        self.bench.waiting[0] = lanes;
        self.bench.steps += u64::from(lanes.count_ones());
        let mut rounds = self.max_steps.wrapping_sub(1).min(MOST_ROUNDS);
        // The earliest stretch with lanes goes first, so the rest wait for them at the join.
        let (mut index, mut running) = (0, lanes);
        while running != 0 {
            let (stretch, mask) = (&self.kernel.stretches[index], std::mem::take(&mut self.bench.waiting[index]));
            let mut next = index + 1;
            if mask != 0 {
                #[cfg(feature = "jit")]
                self.bench.costs.add(stretch, mask);
                let going_on = if rounds == 0 {
                    self.leave(mask, stretch.first)
                } else {
                    self.stretch(stretch, mask, mask == running, &mut next)
                };
                running ^= mask ^ going_on;
                if next <= index {
                    rounds -= 1;
                    self.bench.steps += u64::from(going_on.count_ones());
                }
            }
            index = next;
        }
    }

    /// Gives the lanes that go on to another stretch, and lowers `next` to the earliest of those.
    #[inline]
    unsafe fn stretch(&mut self, stretch: &Stretch, mut mask: Mask, is_alone: bool, next: &mut usize) -> Mask {
        for (action, label) in &stretch.actions {
            let leaving = match *action {
                Action::Map(Map { loops, dst, ref operands, spill, .. }) => {
                    let spills = spill == Spill::Always || (is_alone && spill == Spill::WhenAlone);
                    let mask = if spills { Mask::MAX } else { mask };
                    loops(self.stream(dst).first, &self.streams(operands), mask);
                    continue;
                }
                Action::Guard { test, ref operands } => self.test(test, operands, mask),
                _ => self.lane_by_lane(action, mask),
            };
            if leaving != 0 {
                self.leave(leaving, *label);
                mask ^= leaving;
            }
        }
        match stretch.end {
            End::Return => 0,
            End::Leave(label) => self.leave(mask, label),
            End::Split { ref tests, otherwise } => {
                let mut rest = mask;
                for (test, operands, target) in tests {
                    let passed = if rest == 0 { break } else { self.test(*test, operands, rest) };
                    self.send(passed, *target, next);
                    rest ^= passed;
                }
                self.send(rest, otherwise, next);
                mask
            }
        }
    }

    #[inline(always)]
    fn send(&mut self, lanes: Mask, target: usize, next: &mut usize) {
        if lanes != 0 {
            self.bench.waiting[target] |= lanes;
            *next = target.min(*next);
        }
    }

    #[inline(always)]
    unsafe fn test(&mut self, test: Loop, operands: &[Column; 3], mask: Mask) -> Mask {
        test(std::ptr::null_mut(), &self.streams(operands), mask)
    }

    #[inline(always)]
    unsafe fn streams(&mut self, &[a, b, c]: &[Column; 3]) -> [Stream; 3] {
        [self.stream(a), self.stream(b), self.stream(c)]
    }

    #[inline(always)]
    unsafe fn stream(&mut self, column: Column) -> Stream {
        match column {
            Column::Slot(slot) => Stream { first: self.bench.frame.as_mut_ptr().add(slot as usize * CHUNKS), step: 1 },
            Column::Var(slot) => Stream { first: self.vars.add(slot as usize * COLUMN).cast(), step: 1 },
            Column::Delta => Stream { first: std::ptr::from_ref(self.delta).cast_mut(), step: 0 },
            Column::Constant(index) => {
                Stream { first: self.kernel.constants.as_ptr().add(index as usize).cast_mut(), step: 0 }
            }
        }
    }

    /// Runs an action that no vector can, and gives the lanes that must leave instead.
    #[inline(never)]
    unsafe fn lane_by_lane(&mut self, action: &Action, mask: Mask) -> Mask {
        let program = self.program;
        let frame: *mut u64 = self.bench.frame.as_mut_ptr().cast();
        let write = |dst: Column, lane: usize, value: u64| {
            if let Column::Slot(slot) = dst {
                *frame.add(slot as usize * COLUMN + lane) = value;
            }
        };
        match *action {
            Action::Length { dst, container } => self.with_holder(container, mask, |lane, slot| {
                write(dst, lane, heap::len(*slot) as u64);
                true
            }),
            Action::Variables { ref dst, from } => {
                let stride = program.layout.stride(from.var.field);
                self.with_holder(from, mask, |lane, first| {
                    dst.iter().enumerate().for_each(|(offset, &dst)| write(dst, lane, *first.add(offset * stride)));
                    true
                })
            }
            Action::Element { ref dst, array, ty, index, offset } => {
                let (entry, indices) = (&program.shapes[ty].entry, self.stream(index));
                self.with_holder(array, mask, |lane, slot| {
                    let index = *indices.lane(lane);
                    let Some(block) = Block::of(*slot).filter(|_| index < heap::len(*slot) as u64) else {
                        return false;
                    };
                    let element = block.data::<u8>().add(index as usize * entry.size + offset as usize * 8);
                    dst.iter()
                        .enumerate()
                        .for_each(|(slot, &dst)| write(dst, lane, entry.packing.read(element.add(slot * 8))));
                    true
                })
            }
            Action::Cast { dst, object, class } => {
                let (objects, mut last) = (self.stream(object), (0, 0));
                for lane in each(mask) {
                    if *objects.lane(lane) != last.0 {
                        last = (
                            *objects.lane(lane),
                            self.world.objects().cast(&program.layout, *objects.lane(lane), class),
                        );
                        self.bench.seen.insert(last.0);
                    }
                    write(dst, lane, last.1);
                }
                0
            }
            Action::Native { ref dst, native, ref args, subject } => {
                let mut slots = std::mem::take(&mut self.bench.arguments);
                let mut failed = 0;
                for (nth, lane) in each(mask).enumerate() {
                    if nth == 0 || !args.is_empty() || subject.is_some() {
                        let subject = subject.map_or(std::ptr::null_mut(), |subject| self.stream(subject).lane(lane));
                        slots.clear();
                        slots.extend(args.iter().map(|&arg| *self.stream(arg).lane(lane)).chain(dst.iter().map(|_| 0)));
                        let (args, results) = slots.split_at_mut(args.len());
                        if !self.world.call(native, args, subject, results) {
                            failed = mask >> lane << lane;
                            break;
                        }
                    }
                    dst.iter().zip(&slots[args.len()..]).for_each(|(&dst, &result)| write(dst, lane, result));
                }
                self.bench.arguments = slots;
                failed
            }
            Action::Map(_) | Action::Guard { .. } => unreachable!("these have loops"),
        }
    }

    /// Shows `visit` each lane's variable. Gives the lanes that have none, or that it refuses.
    #[inline(always)]
    unsafe fn with_holder(
        &mut self,
        holder: Holder,
        mask: Mask,
        mut visit: impl FnMut(usize, *const u64) -> bool,
    ) -> Mask {
        let (code, layout) = (&self.program.code, &self.program.layout);
        let (offset, mut failed) = (layout.offset(holder.var), 0);
        let Some(object) = holder.object else {
            each(mask).filter(|&lane| !visit(lane, self.vars.add(offset + lane))).for_each(|lane| failed |= 1 << lane);
            return failed;
        };
        // Neighbours mostly look at the same object.
        let (handles, mut last) = (self.stream(object), (0, None));
        for lane in each(mask) {
            let handle = *handles.lane(lane);
            if handle != last.0 {
                let instance = self.world.objects().get(handle);
                let instance =
                    instance.filter(|instance| layout.descends(instance.class, code.fields[holder.var.field].class));
                last = (handle, instance.map(|instance| instance.vars.as_ptr().add(offset)));
                self.bench.seen.insert(handle);
            }
            if !last.1.is_some_and(|slot| visit(lane, slot)) {
                failed |= 1 << lane;
            }
        }
        failed
    }

    /// Puts lanes aside, to resume at this op. Gives the empty mask.
    #[inline(never)]
    unsafe fn leave(&mut self, lanes: Mask, label: Label) -> Mask {
        let kinds = self.program.code.functions[self.kernel.function].slots.items();
        let Bench { frame, frames, leavers, .. } = &mut *self.bench;
        for lane in each(lanes) {
            let this = self.vars.add(lane);
            let serial = self.world.objects().get_including_dead(*this).map_or(0, |instance| instance.serial);
            leavers.push(Leaver { serial, this, at: (self.kernel.function, label), frame: frames.len() });
            let value = |slot: usize| match slot {
                0 if self.kernel.delta_until.is_some_and(|until| label <= until) => self.delta.0[0],
                _ => frame[slot * CHUNKS + lane / 8].0[lane % 8],
            };
            frames.extend(
                kinds.iter().enumerate().map(|(slot, &kind)| if kind == Kind::Plain { value(slot) } else { 0 }),
            );
        }
        0
    }
}
