//! The storage for the stack of graph calls, which is separate from the host's native stack.
//!
//! It grows downward and never moves, because a `ref` may point into it. Below each frame's slots lies its link to
//! its caller, and below that the running op may keep its inputs.
//!
//! A function is *narrow* if a call of it takes at most [`NARROW`] slots, and otherwise *wide*. Below the running frame
//! there is always room for as many narrow frames as calls may still nest, so the check of the depth is also the check
//! for overflow. Only a call of a wide function checks for room, and it may start a new segment. Each segment repeats
//! the room for narrow frames. If that would be too large, the first segment has spare room for wide frames instead.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use super::settings::Settings;
use crate::heap::{Holding, Limits, MemoryMut, OutOfMemory};

/// The slots of the link from a frame back to its caller, which is four pointers.
pub const LINK: usize = size_of::<[*const (); 4]>().div_ceil(8);

/// A function is *wide* if a call of it takes more slots than this.
pub const NARROW: usize = 256;

/// How deep host nodes may call back into graphs.
pub const MAX_ENTRIES: u32 = 50;
/// Besides its calls, an entry needs room for its arguments as values and as aliases, and for its outputs.
const ENTRY_PARTS: usize = 3;

/// Segments are added only if the room for narrow frames fits this many times into the limit on wide ones.
const MIN_REPEATS: usize = 8;

/// What a stack must know of a program's functions.
#[derive(Clone, Copy)]
pub struct FrameSizes {
    /// The most slots that a call of a function that is not wide takes.
    pub narrow_reach: usize,
    /// The most slots that a function's parameters, or its outputs, take.
    pub widest_signature: usize,
    pub has_wide: bool,
    /// Whether entries may nest: the program has mods, or calls its host, which may call back into graphs.
    pub calls_host: bool,
}

/// Where the next entry from outside starts.
#[derive(Clone, Copy)]
pub struct StackTop {
    pub frame: *mut u64,
    pub depth_left: u32,
}

pub struct Stack {
    /// In the order in which nested calls use them.
    segments: Vec<Segment>,
    /// The slots at the start of the first segment that are there for wide frames. They count toward the footprint only
    /// as calls reach them.
    spare: usize,
    is_spare_used: bool,
    /// Whether [`Stack::renew`] should replace the first segment, to free the pages of its spare room.
    needs_renewal: bool,
    /// The slots that each call of a function that is not wide is allowed.
    narrow: usize,
    /// The slots that entries from outside need besides their calls.
    for_entries: usize,
    /// How many calls may nest.
    pub depth: u32,
    /// How many entries from outside are under way.
    pub entries: u32,
    pub top: StackTop,
}

// SAFETY: the pointers lead only into `segments`, which this value owns.
unsafe impl Send for Stack {}

/// A run of slots that this value owns. It starts as zeros, because bytecode may read a plain slot that it has not
/// written.
struct Segment(NonNull<[u64]>);

impl Segment {
    /// Asks for zeroed memory, so that the system need not commit the pages that no call reaches.
    fn new(slots: usize) -> Option<Self> {
        let layout = Layout::array::<u64>(slots).ok().filter(|_| slots > 0)?;
        // SAFETY: the layout's size is not zero, since `slots > 0`.
        let first = NonNull::new(unsafe { alloc::alloc_zeroed(layout) })?;
        Some(Self(NonNull::slice_from_raw_parts(first.cast(), slots)))
    }

    fn start(&self) -> *mut u64 {
        self.0.cast().as_ptr()
    }

    fn end(&self) -> *mut u64 {
        self.start().wrapping_add(self.0.len())
    }

    /// Whether the address is in this segment. Its end counts, since a frame with no slots may lie there.
    fn holds(&self, slot: *mut u64) -> bool {
        (self.start()..=self.end()).contains(&slot)
    }
}

impl Drop for Segment {
    fn drop(&mut self) {
        // SAFETY: `Segment::new` got this from the global allocator with the layout of a `[u64]` of this length, which
        // is what a `Box` frees, and nothing else owns it.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

impl Stack {
    pub fn new(sizes: FrameSizes, settings: &Settings) -> Self {
        let narrow = sizes.narrow_reach.max(LINK);
        let nesting = if sizes.calls_host { MAX_ENTRIES as usize } else { 1 };
        let for_entries = (nesting * sizes.widest_signature + MAX_ENTRIES as usize * LINK) * ENTRY_PARTS;
        let mut depth = (Self::first_bytes(settings) / 8 / narrow).clamp(1, settings.max_depth.max(1) as usize);
        let limit = Limits::stack_bytes(settings.max_memory) / 8;
        let spare_for = |depth| if sizes.has_wide && depth * narrow > limit / MIN_REPEATS { limit } else { 0 };
        let first = loop {
            // There is room for one more frame than the depth, since a call writes its arguments before the depth is
            // checked.
            match Segment::new((depth + 1) * narrow + for_entries + spare_for(depth)) {
                Some(first) => break first,
                None if depth > 1 => depth /= 2,
                None => alloc::handle_alloc_error(Layout::new::<u64>()),
            }
        };
        let top = StackTop { frame: first.end(), depth_left: depth as u32 };
        let spare = spare_for(depth);
        Self {
            segments: vec![first],
            spare,
            is_spare_used: false,
            needs_renewal: false,
            narrow,
            for_entries,
            depth: depth as u32,
            entries: 0,
            top,
        }
    }

    /// The most bytes that frames take in the first segment.
    pub fn first_bytes(settings: &Settings) -> usize {
        let wanted = (settings.max_depth.max(1) as usize).saturating_mul(NARROW * 8);
        wanted.min(Limits::stack_bytes(settings.max_memory))
    }

    /// Whether the address is in the stack.
    pub fn holds(&self, slot: *mut u64) -> bool {
        self.segments.iter().any(|segment| segment.holds(slot))
    }

    /// Frees all segments but the first. They must hold no frame.
    pub fn shrink(&mut self, mut memory: MemoryMut<'_>) {
        self.segments.truncate(1);
        // The first segment is still in use, so its spare room counts until `renew` replaces it.
        self.needs_renewal = self.is_spare_used;
        if !self.needs_renewal {
            memory.release_holding(Holding::WideFrames);
        }
    }

    /// Frees the pages of the spare room that [`Stack::shrink`] could not. No machine may point into the stack.
    #[inline]
    pub fn renew(&mut self, memory: MemoryMut<'_>) {
        if self.needs_renewal
            && self.is_empty()
            && let Some(untouched) = Segment::new(self.segments[0].0.len())
        {
            self.top.frame = untouched.end();
            self.segments = vec![untouched];
            self.is_spare_used = false;
            self.shrink(memory);
        }
    }

    /// The frame for a wide call: below the caller's if there is room, and otherwise in the next segment.
    /// The frame has `slots` slots, and the call takes `reach` in all.
    #[inline(never)]
    pub fn wide_frame(
        &mut self,
        slots: usize,
        reach: usize,
        caller: *mut u64,
        depth_left: u32,
        mut memory: MemoryMut<'_>,
    ) -> Result<*mut u64, OutOfMemory> {
        let needed = reach + (depth_left as usize + 1) * self.narrow + self.for_entries;
        let current = self.segments.iter().position(|segment| segment.holds(caller)).expect("a frame is in the stack");
        let room = (caller.addr() - self.segments[current].start().addr()) / 8;
        if let Some(left) = room.checked_sub(LINK + needed) {
            if current == 0 && left < self.spare {
                memory.hold(Holding::WideFrames, (self.spare - left) * 8)?;
                self.is_spare_used = true;
            }
            return Ok(caller.wrapping_sub(LINK + slots));
        }
        if self.segments.get(current + 1).is_none_or(|next| next.0.len() < needed) {
            self.segments.truncate(current + 1);
            // Doubling keeps the segments few.
            let earlier: usize = self.segments[1..].iter().map(|segment| segment.0.len()).sum();
            memory.hold(Holding::WideFrames, (self.spare + 2 * earlier + needed) * 8)?;
            self.segments.push(Segment::new(earlier + needed).ok_or(OutOfMemory::Allocator)?);
        }
        Ok(self.segments[current + 1].end().wrapping_sub(slots))
    }

    /// Whether there is room for another entry.
    #[inline]
    pub fn can_nest(&self) -> bool {
        self.entries < MAX_ENTRIES
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.entries == 0
    }
}
