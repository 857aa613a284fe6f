//! Handlers for sets and maps whose keys and values are one plain slot each. The root is `x[1]`, and the key is `y`.

use super::dispatch::handler;
use super::instr::{Handler, Instr};
use super::operands::{Arg, InFrame, Read, ResolveRoot, RootArg, Write, specialise};
use crate::engine::registers::Registers;
use crate::heap::PlainEntries;

/// A set or map, and the key to look up in it.
#[derive(Clone, Copy)]
pub struct KeyAccess {
    root: RootArg,
    key: Arg,
    /// The slots of an entry's value: 0 for a set, 1 for a map.
    values: usize,
}

impl KeyAccess {
    /// `entry_size` is in bytes, and includes one slot for the hash chain's link and one for the key.
    pub fn new(root: RootArg, key: Arg, entry_size: usize) -> Option<Self> {
        Some(Self { root, key, values: (entry_size / 8).checked_sub(2)? })
    }

    fn instr(self, handler: Option<Handler>, found: u32, z: u64) -> Option<Instr> {
        Some(Instr { handler: handler?, x: [found, self.root.index()], y: self.key.word(), z })
    }
}

/// The table of the container at the root, and the key. Returns `None` if the container has no table yet.
///
/// # Safety
/// `at` must be valid, and its instruction must come from [`KeyAccess::instr`], for these parameters.
#[inline(always)]
unsafe fn entries<const VALUES: usize, R: ResolveRoot, K: Read>(at: Registers) -> Option<(PlainEntries<VALUES>, u64)> {
    let ([_, root], key, _) = at.operands();
    // SAFETY: by the encoding, the root is a set or map of plain entries with `VALUES` value slots, and `y` is the op's key.
    unsafe { Some((PlainEntries::of(*R::resolve(at, root)?)?, K::read(at, key))) }
}

handler! {
    /// Writes a map's value, or 0, to the slot `z`, and then whether the key is there to the slot `x[0]`.
    fn find[const VALUES: usize, R: ResolveRoot, K: Read](at, run) {
        // SAFETY: by the encoding, the instruction is a `KeyAccess` whose other words are the op's plain operands. The op falls
        // through, and nothing is written before the slow path.
        unsafe {
            let Some((entries, key)) = entries::<VALUES, R, K>(at) else { return run.slow_path(at) };
            let ([found, _], _, dst) = at.operands();
            let value = entries.get(&run.machine.state.heap, key);
            *InFrame::cell(at, dst as u32) = value.unwrap_or(0);
            *InFrame::cell(at, found) = value.is_some().into();
            run.next(at)
        }
    }
}

handler! {
    /// Adds the key. A map's value is `z`.
    fn add[const VALUES: usize, R: ResolveRoot, K: Read, A: Read](at, run) {
        let heap = &run.machine.state.heap;
        // SAFETY: by the encoding, the instruction is a `KeyAccess` whose other words are the op's plain operands. The op falls
        // through, and an addition that fails has changed nothing.
        unsafe {
            let value = A::read(at, at.z());
            match entries::<VALUES, R, K>(at).and_then(|(entries, key)| entries.add_in_place(heap, key, value)) {
                Some(()) => run.next(at),
                None => run.slow_path(at),
            }
        }
    }
}

handler! {
    /// Removes the key, and writes whether it was there to the slot `x[0]`.
    fn remove[const VALUES: usize, R: ResolveRoot, K: Read](at, run) {
        let heap = &run.machine.state.heap;
        // SAFETY: by the encoding, the instruction is a `KeyAccess` whose other words are the op's plain operands. The op falls
        // through, and a removal that fails has changed nothing.
        unsafe {
            let removed = entries::<VALUES, R, K>(at).and_then(|(entries, key)| entries.remove_in_place(heap, key));
            let Some(removed) = removed else { return run.slow_path(at) };
            *InFrame::cell(at, at.x()[0]) = removed.into();
            run.next(at)
        }
    }
}

impl Instr {
    pub(super) fn find(access: KeyAccess, value: Option<u32>, found: u32) -> Option<Self> {
        let KeyAccess { root, key, values } = access;
        let handler = specialise!(V: one_of(values, [0 1]) R: root(root) K: write(key) => find::<V, R, K>);
        access.instr(handler, found, value.unwrap_or(found).into())
    }

    pub(super) fn add(access: KeyAccess, value: Arg) -> Option<Self> {
        let KeyAccess { root, key, values } = access;
        let handler =
            specialise!(V: one_of(values, [0 1]) R: root(root) K: write(key) A: read(value) => add::<V, R, K, A>);
        access.instr(handler, 0, value.word())
    }

    pub(super) fn remove(access: KeyAccess, found: u32) -> Option<Self> {
        let KeyAccess { root, key, values } = access;
        access.instr(specialise!(V: one_of(values, [0 1]) R: root(root) K: write(key) => remove::<V, R, K>), found, 0)
    }
}
