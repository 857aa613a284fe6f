//! Handlers for one plain slot of an array's element, of a `ref` or of another object. The root is `x[1]`.

use super::operands::{Arg, Home, InFrame, Reach, Read, Write, specialise};
use super::{Instr, handler};
use crate::code::ClassId;
use crate::exec::place::Address;
use crate::exec::{Cursor, Machine};
use crate::heap::{self, Block, Packing};

/// By `Packing as usize`; and last, slots of a struct, for which `x[0]` says more.
const PACKINGS: [Packing; 4] = [Packing::Byte, Packing::Word, Packing::Slots, Packing::Slots];
const STRIDED: usize = 3;

/// How an element is found in its array.
#[derive(Clone, Copy)]
pub struct Element {
    pub packing: Packing,
    /// In slots, of an element that is not packed.
    pub width: u32,
    pub offset: u32,
}

impl Element {
    /// Its index in [`PACKINGS`], and its `x[0]`.
    fn encode(self) -> Option<(usize, u32)> {
        let form = if self.width > 1 { STRIDED } else { self.packing as usize };
        Some((form, u32::from(u16::try_from(self.width).ok()?) << 16 | self.offset))
    }
}

/// The slot `y` of the array at the root, if that is there.
#[inline(always)]
unsafe fn element<const FORM: usize, R: Reach, I: Read>(at: Cursor) -> Option<(Block, *mut u8)> {
    let ([shape, root], index, _) = at.operands();
    let (block, index) = (Block::of(*R::reach(at, root)?)?, I::read(at, index));
    if index >= block.header().len.into() {
        return None;
    }
    let bytes = match FORM {
        STRIDED => (index as usize * (shape >> 16) as usize + (shape & 0xFFFF) as usize) * 8,
        _ => index as usize * [1, 4, 8][FORM],
    };
    Some((block, block.data::<u8>().add(bytes)))
}

handler! {
    fn load_element[const FORM: usize, R: Reach, I: Read](at, run) {
        let Some((_, element)) = element::<FORM, R, I>(at) else { return run.bail(at) };
        *InFrame::cell(at, (*at.instr).z as u32) = PACKINGS[FORM].read(element);
        run.next(at)
    }
}

handler! {
    fn store_element[const FORM: usize, R: Reach, I: Read, A: Read](at, run) {
        let unshared = element::<FORM, R, I>(at).filter(|(block, _)| block.header().count == 1);
        let Some((_, element)) = unshared else { return run.bail(at) };
        PACKINGS[FORM].write(element, A::read(at, (*at.instr).z));
        run.next(at)
    }
}

handler! {
    /// Of a container.
    fn length[R: Reach](at, run) {
        let ([dst, root], ..) = at.operands();
        let Some(container) = R::reach(at, root) else { return run.bail(at) };
        *InFrame::cell(at, dst) = heap::len(*container) as u64;
        run.next(at)
    }
}

/// Slot `y` of what the `Ref` slot at the root aliases.
#[inline(always)]
unsafe fn aliased(at: Cursor) -> Option<*mut u64> {
    let ([_, root], offset, _) = at.operands();
    Address::of_alias(*InFrame::cell(at, root)).map(|address| address.slot(offset as usize))
}

/// The variable at offset `y` of the object at the root, if that is alive and of the class `x[0]`.
#[inline(always)]
unsafe fn variable<O: Write>(at: Cursor, machine: &Machine<'_>) -> Option<*mut u64> {
    let ([class, object], offset, _) = at.operands();
    let instance = machine.state.objects.get(*O::cell(at, object))?;
    machine.program.layout.descends(instance.class, ClassId(class)).then(|| instance.vars.as_ptr().add(offset as usize))
}

handler! {
    fn load_aliased(at, run) {
        let Some(slot) = aliased(at) else { return run.bail(at) };
        *InFrame::cell(at, (*at.instr).z as u32) = *slot;
        run.next(at)
    }
}

handler! {
    fn store_aliased[A: Read](at, run) {
        let Some(slot) = aliased(at) else { return run.bail(at) };
        *slot = A::read(at, (*at.instr).z);
        run.next(at)
    }
}

handler! {
    fn load_variable[O: Write](at, run) {
        let Some(slot) = variable::<O>(at, run.machine) else { return run.bail(at) };
        *InFrame::cell(at, (*at.instr).z as u32) = *slot;
        run.next(at)
    }
}

handler! {
    fn store_variable[O: Write, A: Read](at, run) {
        let Some(slot) = variable::<O>(at, run.machine) else { return run.bail(at) };
        *slot = A::read(at, (*at.instr).z);
        run.next(at)
    }
}

/// Whether a slot is loaded into the frame or stored.
#[derive(Clone, Copy)]
pub enum Transfer {
    Load(u32),
    Store(Arg),
}

impl Transfer {
    fn word(self) -> u64 {
        match self {
            Self::Load(dst) => dst.into(),
            Self::Store(src) => src.word(),
        }
    }
}

impl Instr {
    pub(super) fn element(transfer: Transfer, root: Home, index: Arg, element: Element) -> Option<Self> {
        let (form, shape) = element.encode()?;
        let handler = match transfer {
            Transfer::Load(_) => {
                specialise!(F: one_of(form, [0 1 2 3]) R: reach(root) I: read(index) => load_element::<F, R, I>)
            }
            Transfer::Store(src) => specialise!(
                F: one_of(form, [0 1 2 3]) R: reach(root) I: read(index) A: read(src) => store_element::<F, R, I, A>
            ),
        };
        Some(Self { handler: handler?, x: [shape, root.index()], y: index.word(), z: transfer.word() })
    }

    pub(super) fn length(dst: u32, root: Home) -> Option<Self> {
        Some(Self { handler: specialise!(R: reach(root) => length::<R>)?, x: [dst, root.index()], y: 0, z: 0 })
    }

    pub(super) fn aliased(transfer: Transfer, alias: u32, offset: u32) -> Option<Self> {
        let handler = match transfer {
            Transfer::Load(_) => load_aliased,
            Transfer::Store(src) => specialise!(A: read(src) => store_aliased::<A>)?,
        };
        Some(Self { handler, x: [0, alias], y: offset.into(), z: transfer.word() })
    }

    pub(super) fn variable(transfer: Transfer, object: Arg, class: ClassId, offset: u32) -> Option<Self> {
        let handler = match transfer {
            Transfer::Load(_) => specialise!(O: write(object) => load_variable::<O>),
            Transfer::Store(src) => specialise!(O: write(object) A: read(src) => store_variable::<O, A>),
        };
        Some(Self { handler: handler?, x: [class.0, object.word() as u32], y: offset.into(), z: transfer.word() })
    }
}
