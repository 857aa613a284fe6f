//! Handlers for sets and maps whose keys and values are one plain slot each. The root is `x[1]`, and the key is `y`.

use super::operands::{Arg, Home, InFrame, Reach, Read, Write, specialise};
use super::{Cursor, Handler, Instr, handler};
use crate::heap::PlainEntries;

/// A key in a set or map.
#[derive(Clone, Copy)]
pub struct Keyed {
    root: Home,
    key: Arg,
    /// 0 for a set, 1 for a map.
    values: usize,
}

impl Keyed {
    /// `entry_size` is in bytes, with the link and the key.
    pub fn new(root: Home, key: Arg, entry_size: usize) -> Option<Self> {
        Some(Self { root, key, values: (entry_size / 8).checked_sub(2)? })
    }

    fn instr(self, handler: Option<Handler>, found: u32, z: u64) -> Option<Instr> {
        Some(Instr { handler: handler?, x: [found, self.root.index()], y: self.key.word(), z })
    }
}

/// The entries at the root, unless there have never been any, and the key.
#[inline(always)]
unsafe fn entries<const VALUES: usize, R: Reach, K: Read>(at: Cursor) -> Option<(PlainEntries<VALUES>, u64)> {
    let ([_, root], key, _) = at.operands();
    Some((PlainEntries::of(*R::reach(at, root)?)?, K::read(at, key)))
}

handler! {
    /// Says in the slot `x[0]` whether the key is there. Before that, a map's value goes to the slot `z`.
    fn find[const VALUES: usize, R: Reach, K: Read](at, run) {
        let Some((entries, key)) = entries::<VALUES, R, K>(at) else { return run.bail(at) };
        let (([found, _], _, dst), value) = (at.operands(), entries.get(&run.machine.state.heap, key));
        *InFrame::cell(at, dst as u32) = value.unwrap_or(0);
        *InFrame::cell(at, found) = value.is_some().into();
        run.next(at)
    }
}

handler! {
    /// A map's value is `z`.
    fn add[const VALUES: usize, R: Reach, K: Read, A: Read](at, run) {
        let (heap, value) = (&run.machine.state.heap, A::read(at, (*at.instr).z));
        match entries::<VALUES, R, K>(at).and_then(|(entries, key)| entries.add_in_place(heap, key, value)) {
            Some(()) => run.next(at),
            None => run.bail(at),
        }
    }
}

handler! {
    /// Says in the slot `x[0]` whether the key was there.
    fn remove[const VALUES: usize, R: Reach, K: Read](at, run) {
        let heap = &run.machine.state.heap;
        let removed = entries::<VALUES, R, K>(at).and_then(|(entries, key)| entries.remove_in_place(heap, key));
        let Some(removed) = removed else { return run.bail(at) };
        *InFrame::cell(at, (*at.instr).x[0]) = removed.into();
        run.next(at)
    }
}

impl Instr {
    pub(super) fn find(keyed: Keyed, value: Option<u32>, found: u32) -> Option<Self> {
        let Keyed { root, key, values } = keyed;
        let handler = specialise!(V: one_of(values, [0 1]) R: reach(root) K: write(key) => find::<V, R, K>);
        keyed.instr(handler, found, value.unwrap_or(found).into())
    }

    pub(super) fn add(keyed: Keyed, value: Arg) -> Option<Self> {
        let Keyed { root, key, values } = keyed;
        let handler =
            specialise!(V: one_of(values, [0 1]) R: reach(root) K: write(key) A: read(value) => add::<V, R, K, A>);
        keyed.instr(handler, 0, value.word())
    }

    pub(super) fn remove(keyed: Keyed, found: u32) -> Option<Self> {
        let Keyed { root, key, values } = keyed;
        keyed.instr(specialise!(V: one_of(values, [0 1]) R: reach(root) K: write(key) => remove::<V, R, K>), found, 0)
    }
}
