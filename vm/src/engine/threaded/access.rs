//! Handlers for the plain slots of an array's element, of a `ref` or of another object. The root is `x[1]`, and what is
//! loaded or stored is `z`.

use super::operands::{Arg, Home, InFrame, Reach, Read, Slots, Write, specialise};
use super::{Cursor, Instr, Then, Work, handle, handler};
use crate::bytecode::ClassId;
use crate::engine::interp::place::Address;
use crate::engine::machine::Machine;
use crate::heap::{self, Block, Packing};

/// By `Packing as usize`; and last, slots of a struct, for which `x[0]` says more.
const PACKINGS: [Packing; 4] = [Packing::Byte, Packing::Word, Packing::Slots, Packing::Slots];
const STRIDED: usize = 3;

/// An element of an array, or some slots of one.
#[derive(Clone, Copy)]
pub struct Element {
    pub root: Home,
    pub index: Arg,
    pub packing: Packing,
    /// In slots, of an element that is not packed.
    pub width: u32,
    pub offset: u32,
}

impl Element {
    /// Its index in [`PACKINGS`].
    pub fn form(self) -> usize {
        if self.width > 1 { STRIDED } else { self.packing as usize }
    }

    fn instr(self, handler: super::Handler, z: u64) -> Option<Instr> {
        let shape = u32::from(u16::try_from(self.width).ok()?) << 16 | self.offset;
        Some(Instr { handler, x: [shape, self.root.index()], y: self.index.word(), z })
    }
}

/// The block of the array at the root, and the address of an element, if that is there.
#[inline(always)]
unsafe fn element<const FORM: usize, R: Reach>(at: Cursor, index: u64) -> Option<(Block, *mut u8)> {
    let [shape, root] = (*at.instr).x;
    let block = Block::of(*R::reach(at, root)?).filter(|block| index < block.header().len.into())?;
    let bytes = match FORM {
        STRIDED => (index as usize * (shape >> 16) as usize + (shape & 0xFFFF) as usize) * 8,
        _ => index as usize * [1, 4, 8][FORM],
    };
    Some((block, block.data::<u8>().add(bytes)))
}

/// The address of an element that may be written.
#[inline(always)]
unsafe fn unshared<const FORM: usize, R: Reach>(at: Cursor, index: u64) -> Option<*mut u8> {
    element::<FORM, R>(at, index).filter(|(block, _)| block.header().refcount == 1).map(|(_, element)| element)
}

/// The index is `y`.
pub struct LoadElement<const FORM: usize, const SLOTS: usize, R, I>(R, I);
pub struct StoreElement<const FORM: usize, R, I, A>(R, I, A);
/// `ArraySwap`, of the elements `y` and `z`.
struct Swap<const FORM: usize, R, I, J>(R, I, J);

impl<const FORM: usize, const SLOTS: usize, R: Reach, I: Read> Work for LoadElement<FORM, SLOTS, R, I> {
    #[inline(always)]
    unsafe fn work(at: Cursor) -> Option<()> {
        let (_, index, dst) = at.operands();
        let (_, element) = element::<FORM, R>(at, I::read(at, index))?;
        (0..SLOTS).for_each(|slot| *Slots(dst).cell(at, slot) = PACKINGS[FORM].read(element.add(slot * 8)));
        Some(())
    }
}

impl<const FORM: usize, R: Reach, I: Read, A: Read> Work for StoreElement<FORM, R, I, A> {
    #[inline(always)]
    unsafe fn work(at: Cursor) -> Option<()> {
        let (_, index, src) = at.operands();
        PACKINGS[FORM].write(unshared::<FORM, R>(at, I::read(at, index))?, A::read(at, src));
        Some(())
    }
}

impl<const FORM: usize, R: Reach, I: Read, J: Read> Work for Swap<FORM, R, I, J> {
    #[inline(always)]
    unsafe fn work(at: Cursor) -> Option<()> {
        let (_, a, b) = at.operands();
        let (a, b) = (unshared::<FORM, R>(at, I::read(at, a))?, unshared::<FORM, R>(at, J::read(at, b))?);
        let (first, second) = (PACKINGS[FORM].read(a), PACKINGS[FORM].read(b));
        PACKINGS[FORM].write(a, second);
        PACKINGS[FORM].write(b, first);
        Some(())
    }
}

handler! {
    /// `ArrayAdd`, of `y`, whose index goes to the slot `x[0]`.
    fn push[const FORM: usize, R: Reach, A: Read](at, run) {
        let ([dst, root], item, _) = at.operands();
        let block = R::reach(at, root).and_then(|array| Block::of(*array));
        let has_room = |block: &Block| block.header().refcount == 1 && block.header().len < block.header().capacity;
        let Some(block) = block.filter(has_room) else { return run.bail(at) };
        let index = block.header().len;
        PACKINGS[FORM].write(block.data::<u8>().add(index as usize * [1, 4, 8][FORM]), A::read(at, item));
        block.header().len = index + 1;
        *InFrame::cell(at, dst) = index.into();
        run.next(at)
    }
}

handler! {
    /// Of a container, into the slot `x[0]`.
    fn length[R: Reach](at, run) {
        let ([dst, root], ..) = at.operands();
        let Some(container) = R::reach(at, root) else { return run.bail(at) };
        *InFrame::cell(at, dst) = heap::len(*container) as u64;
        run.next(at)
    }
}

/// Finds the first of some slots, and the stride to the next.
trait Holder {
    unsafe fn find(at: Cursor, machine: &Machine<'_>) -> Option<Address>;
}

/// From slot `y` of what the `Ref` slot at the root aliases.
struct OfAlias;
/// Of the object at the root, if that is alive and of the class `x[0]`. `y` holds the stride and the offset.
struct OfObject<O>(O);

impl Holder for OfAlias {
    #[inline(always)]
    unsafe fn find(at: Cursor, _: &Machine<'_>) -> Option<Address> {
        let ([_, root], offset, _) = at.operands();
        Some(Address::of_alias(*InFrame::cell(at, root))?.skip(offset as usize))
    }
}

impl<O: Write> Holder for OfObject<O> {
    #[inline(always)]
    unsafe fn find(at: Cursor, machine: &Machine<'_>) -> Option<Address> {
        let ([class, object], place, _) = at.operands();
        let instance = machine.state.objects.get(*O::cell(at, object))?;
        let first = instance.vars.as_ptr().wrapping_add(place as u32 as usize);
        machine
            .program
            .layout
            .descends(instance.class, ClassId(class))
            .then(|| Address::of(first, (place >> 32) as usize))
    }
}

handler! {
    fn load[const SLOTS: usize, H: Holder](at, run) {
        let Some(from) = H::find(at, run.machine) else { return run.bail(at) };
        // All are read first, since a `ref` may alias the slots that are written.
        let values: [u64; SLOTS] = std::array::from_fn(|slot| from.slot(slot).read_volatile());
        (0..SLOTS).for_each(|slot| *Slots((*at.instr).z).cell(at, slot) = values[slot]);
        run.next(at)
    }
}

handler! {
    fn store[H: Holder, A: Read](at, run) {
        let Some(to) = H::find(at, run.machine) else { return run.bail(at) };
        *to.slot(0) = A::read(at, (*at.instr).z);
        run.next(at)
    }
}

handler! {
    /// Of the object `y` to the class `x[1]`, into the slot `x[0]`.
    fn cast[A: Read](at, run) {
        let ([dst, class], object, _) = at.operands();
        *InFrame::cell(at, dst) = run.machine.cast(A::read(at, object), ClassId(class));
        run.next(at)
    }
}

/// Some slots that are loaded into the frame, or one that is stored.
#[derive(Clone, Copy)]
pub enum Transfer {
    Load(Slots, usize),
    Store(Arg),
}

impl Transfer {
    fn word(self) -> u64 {
        match self {
            Self::Load(dst, _) => dst.0,
            Self::Store(src) => src.word(),
        }
    }

    fn through<H: Holder>(self) -> Option<super::Handler> {
        match self {
            Self::Load(_, slots) => specialise!(N: one_of(slots, [1 2 3 4]) => load::<N, H>),
            Self::Store(src) => specialise!(A: read(src) => store::<H, A>),
        }
    }
}

impl Instr {
    pub(super) fn element(transfer: Transfer, element: Element) -> Option<Self> {
        let (form, Element { root, index, .. }) = (element.form(), element);
        let handler = match transfer {
            Transfer::Load(_, 1) => specialise!(
                F: one_of(form, [0 1 2 3]) R: reach(root) I: read(index) => handle::<Then<LoadElement<F, 1, R, I>>>
            ),
            Transfer::Load(_, slots) => specialise!(
                N: one_of(slots, [2 3 4]) R: reach(root) I: read(index) => handle::<Then<LoadElement<STRIDED, N, R, I>>>
            ),
            Transfer::Store(src) => specialise!(
                F: one_of(form, [0 1 2 3]) R: reach(root) I: read(index) A: read(src)
                => handle::<Then<StoreElement<F, R, I, A>>>
            ),
        };
        element.instr(handler?, transfer.word())
    }

    pub(super) fn swap(element: Element, other: Arg) -> Option<Self> {
        let handler = specialise!(
            F: one_of(element.form(), [0 1 2]) R: reach(element.root) I: write(element.index) J: write(other)
            => handle::<Then<Swap<F, R, I, J>>>
        );
        element.instr(handler?, other.word())
    }

    /// The element's `index` is the item.
    pub(super) fn push(dst: u32, element: Element) -> Option<Self> {
        let Element { root, index: item, .. } = element;
        let handler = specialise!(F: one_of(element.form(), [0 1 2]) R: reach(root) A: read(item) => push::<F, R, A>)?;
        Some(Self { handler, x: [dst, root.index()], y: item.word(), z: 0 })
    }

    pub(super) fn length(dst: u32, root: Home) -> Option<Self> {
        Some(Self { handler: specialise!(R: reach(root) => length::<R>)?, x: [dst, root.index()], y: 0, z: 0 })
    }

    pub(super) fn aliased(transfer: Transfer, alias: u32, offset: u32) -> Option<Self> {
        Some(Self { handler: transfer.through::<OfAlias>()?, x: [0, alias], y: offset.into(), z: transfer.word() })
    }

    pub(super) fn variable(
        transfer: Transfer,
        object: Arg,
        class: ClassId,
        offset: u32,
        stride: usize,
    ) -> Option<Self> {
        let handler = specialise!(O: write(object) => try transfer.through::<OfObject<O>>())?;
        let y = (stride as u64) << 32 | u64::from(offset);
        Some(Self { handler, x: [class.0, object.word() as u32], y, z: transfer.word() })
    }

    pub(super) fn cast(dst: u32, object: Arg, class: ClassId) -> Option<Self> {
        Some(Self { handler: specialise!(A: write(object) => cast::<A>)?, x: [dst, class.0], y: object.word(), z: 0 })
    }
}
