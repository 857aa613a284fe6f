//! Handlers that load and store plain slots of an array's element, of a `ref` or of another object. These commonest places fit
//! in an instruction, and so are quicker than the others in [`places`](super::places). The root of the place is `x[1]`, and the destination of a load, or the value of a store, is `z`.

use super::dispatch::{FastPath, Then, handle, handler};
use super::instr::{Handler, Instr};
use super::operands::{Arg, InFrame, PackedSlots, Read, ResolveRoot, RootArg, Write, specialise};
use crate::bytecode::ClassId;
use crate::engine::interp::address::Address;
use crate::engine::machine::Machine;
use crate::engine::registers::Registers;
use crate::heap::{self, Block, Packing};

/// What a handler's `PACKING` parameter stands for: a `Packing as usize`, or else [`STRIDED`].
const PACKINGS: [Packing; 4] = [Packing::Byte, Packing::Word, Packing::Slots, Packing::Slots];
/// The elements have several slots. `x[0]` holds their width in its high half, and the offset to access in its low half.
const STRIDED: usize = 3;

/// An element of an array, or some slots of one.
#[derive(Clone, Copy)]
pub struct Element {
    pub root: RootArg,
    pub index: Arg,
    pub packing: Packing,
    /// The element's width in slots, if it is not packed.
    pub width: u32,
    /// The first slot to access, within the element.
    pub offset: u32,
}

impl Element {
    /// Its index in [`PACKINGS`].
    pub fn packing_index(self) -> usize {
        if self.width > 1 { STRIDED } else { self.packing as usize }
    }

    fn instr(self, handler: Handler, z: u64) -> Option<Instr> {
        let width_and_offset = u32::from(u16::try_from(self.width).ok()?) << 16 | self.offset;
        Some(Instr { handler, x: [width_and_offset, self.root.index()], y: self.index.word(), z })
    }
}

/// The block of the array at the root, and the address of an element. Returns `None` if there is no such element.
///
/// # Safety
/// `at` must be valid, and its instruction's `x` must come from [`Element::instr`], for this packing and root.
#[inline(always)]
unsafe fn element<const PACKING: usize, R: ResolveRoot>(at: Registers, index: u64) -> Option<(Block, *mut u8)> {
    let [width_and_offset, root] = at.x();
    // SAFETY: the root is verified to be an array, so it holds zero or a live block.
    let block = unsafe { Block::of(*R::resolve(at, root)?).filter(|block| index < block.header().len.into()) }?;
    let bytes = match PACKING {
        STRIDED => (index as usize * (width_and_offset >> 16) as usize + (width_and_offset & 0xFFFF) as usize) * 8,
        _ => index as usize * [1, 4, 8][PACKING],
    };
    // SAFETY: the index is below the length, and the size of an element is the array's own.
    Some((block, unsafe { block.data::<u8>().add(bytes) }))
}

/// The address of an element that may be written in place, because nothing shares its array.
///
/// # Safety
/// As for [`element`].
#[inline(always)]
unsafe fn unshared<const PACKING: usize, R: ResolveRoot>(at: Registers, index: u64) -> Option<*mut u8> {
    // SAFETY: the caller's promise is the same, and `element` returns a live block.
    unsafe { element::<PACKING, R>(at, index).filter(|(block, _)| block.header().refcount == 1) }
        .map(|(_, element)| element)
}

/// Loads `SLOTS` slots of the element whose index is `y`.
pub struct LoadElement<const PACKING: usize, const SLOTS: usize, R, I>(R, I);
/// Stores one slot of the element whose index is `y`.
pub struct StoreElement<const PACKING: usize, R, I, A>(R, I, A);
/// Runs `ArraySwap` on the elements whose indices are `y` and `z`.
struct Swap<const PACKING: usize, R, I, J>(R, I, J);

impl<const PACKING: usize, const SLOTS: usize, R: ResolveRoot, I: Read> FastPath for LoadElement<PACKING, SLOTS, R, I> {
    #[inline(always)]
    unsafe fn run(at: Registers) -> Option<()> {
        let (_, index, dst) = at.operands();
        // SAFETY: by the encoding, `x` and `y` are the op's array and index.
        let (_, element) = unsafe { element::<PACKING, R>(at, I::read(at, index)) }?;
        for slot in 0..SLOTS {
            // SAFETY: the verifier has matched the `SLOTS` plain destinations in `z` to slots of the element.
            unsafe { *PackedSlots(dst).cell(at, slot) = PACKINGS[PACKING].read(element.add(slot * 8)) };
        }
        Some(())
    }
}

impl<const PACKING: usize, R: ResolveRoot, I: Read, A: Read> FastPath for StoreElement<PACKING, R, I, A> {
    #[inline(always)]
    unsafe fn run(at: Registers) -> Option<()> {
        let (_, index, src) = at.operands();
        // SAFETY: by the encoding, the words are the op's array, index and plain value. Nothing else owns the element.
        unsafe { PACKINGS[PACKING].write(unshared::<PACKING, R>(at, I::read(at, index))?, A::read(at, src)) };
        Some(())
    }
}

impl<const PACKING: usize, R: ResolveRoot, I: Read, J: Read> FastPath for Swap<PACKING, R, I, J> {
    #[inline(always)]
    unsafe fn run(at: Registers) -> Option<()> {
        let (_, a, b) = at.operands();
        // SAFETY: by the encoding, the words are the op's array and indices. Both elements exist, and are unshared and plain.
        unsafe {
            let a = unshared::<PACKING, R>(at, I::read(at, a))?;
            let b = unshared::<PACKING, R>(at, J::read(at, b))?;
            let first = PACKINGS[PACKING].read(a);
            let second = PACKINGS[PACKING].read(b);
            PACKINGS[PACKING].write(a, second);
            PACKINGS[PACKING].write(b, first);
        }
        Some(())
    }
}

handler! {
    /// Runs `ArrayAdd` of the item `y`, whose index goes to the slot `x[0]`.
    fn push[const PACKING: usize, R: ResolveRoot, A: Read](at, run) {
        let ([dst, root], item, _) = at.operands();
        // SAFETY: by the encoding, the root is an array, so it holds zero or a live block.
        let block = unsafe {
            let has_room = |block: &Block| block.header().refcount == 1 && block.header().len < block.header().capacity;
            R::resolve(at, root).and_then(|array| Block::of(*array)).filter(has_room)
        };
        let Some(block) = block else {
            // SAFETY: the cursor is valid, and nothing has changed.
            return unsafe { run.slow_path(at) };
        };
        // SAFETY: the block is unshared and has room for one more element. By the encoding, the item and the result are the
        // op's own plain operands, and the op falls through.
        unsafe {
            let index = block.header().len;
            PACKINGS[PACKING].write(block.data::<u8>().add(index as usize * [1, 4, 8][PACKING]), A::read(at, item));
            block.header().len = index + 1;
            *InFrame::cell(at, dst) = index.into();
            run.next(at)
        }
    }
}

/// Writes the length of the container at the root to the slot `x[0]`.
pub struct Length<R>(R);

impl<R: ResolveRoot> FastPath for Length<R> {
    #[inline(always)]
    unsafe fn run(at: Registers) -> Option<()> {
        let [dst, root] = at.x();
        // SAFETY: by the encoding, the root is a container, and `x[0]` is a plain slot.
        unsafe { *InFrame::cell(at, dst) = heap::len(*R::resolve(at, root)?) as u64 };
        Some(())
    }
}

/// Finds the slots of a place that is not an element.
trait Locate {
    /// Returns `None` if the place is missing.
    ///
    /// # Safety
    /// The encoding invariant must hold for `at` and this type.
    unsafe fn find(at: Registers, machine: &Machine<'_>) -> Option<Address>;
}

/// The place starts `y` slots into what the `Ref` slot at the root points at.
struct OfAlias;
/// The place is a variable of the object at the root, which must be alive and of the class `x[0]`. `y` holds the stride in its
/// high half, and the offset in its low half.
struct OfObject<O>(O);

impl Locate for OfAlias {
    #[inline(always)]
    unsafe fn find(at: Registers, _: &Machine<'_>) -> Option<Address> {
        let ([_, root], offset, _) = at.operands();
        // SAFETY: by the encoding, the root is a slot of the op.
        let alias = unsafe { *InFrame::cell(at, root) };
        Some(Address::of_alias(alias)?.skip(offset as usize))
    }
}

impl<O: Write> Locate for OfObject<O> {
    #[inline(always)]
    unsafe fn find(at: Registers, machine: &Machine<'_>) -> Option<Address> {
        let ([class, object], place, _) = at.operands();
        // SAFETY: by the encoding, the root is an operand of the op.
        let vars = machine.vars_of(unsafe { *O::cell(at, object) }, ClassId(class))?;
        Some(Address::of(vars.wrapping_add(place as u32 as usize), (place >> 32) as usize))
    }
}

handler! {
    /// Loads `SLOTS` slots from the place that `H` finds.
    fn load[const SLOTS: usize, H: Locate](at, run) {
        // SAFETY: by the encoding, the place has `SLOTS` plain slots, as do the destinations in `z`, and the op falls through.
        unsafe {
            let Some(from) = H::find(at, run.machine) else { return run.slow_path(at) };
            // All are read first, since a `ref` may alias the slots that are written.
            let values: [u64; SLOTS] = std::array::from_fn(|slot| from.slot(slot).read_volatile());
            for (slot, &value) in values.iter().enumerate() {
                *PackedSlots(at.z()).cell(at, slot) = value;
            }
            run.next(at)
        }
    }
}

handler! {
    /// Loads one slot from the place that `H` finds, and says so in a second.
    fn load_found[H: Locate](at, run) {
        // SAFETY: by the encoding, the place is one plain slot, `z` is two plain destinations, and the op falls through.
        unsafe {
            let Some(from) = H::find(at, run.machine) else { return run.slow_path(at) };
            *PackedSlots(at.z()).cell(at, 0) = *from.slot(0);
            *PackedSlots(at.z()).cell(at, 1) = 1;
            run.next(at)
        }
    }
}

handler! {
    /// Stores one slot in the place that `H` finds.
    fn store[H: Locate, A: Read](at, run) {
        // SAFETY: by the encoding, the place is one plain slot, `z` is the op's value, and the op falls through.
        unsafe {
            let Some(to) = H::find(at, run.machine) else { return run.slow_path(at) };
            *to.slot(0) = A::read(at, at.z());
            run.next(at)
        }
    }
}

handler! {
    /// Casts the object `y` to the class `x[1]`, into the slot `x[0]`.
    fn cast[A: Read](at, run) {
        let ([dst, class], object, _) = at.operands();
        // SAFETY: by the encoding, the words are the op's own plain operands, and the op falls through.
        unsafe {
            *InFrame::cell(at, dst) = run.machine.cast(A::read(at, object), ClassId(class));
            run.next(at)
        }
    }
}

/// A load into a number of slots of the frame, or a store of one value.
#[derive(Clone, Copy)]
pub enum Transfer {
    Load(PackedSlots, usize),
    /// A load of one slot, and the slot that says whether it was found.
    LoadFound(PackedSlots),
    Store(Arg),
}

impl Transfer {
    fn word(self) -> u64 {
        match self {
            Self::Load(dst, _) | Self::LoadFound(dst) => dst.0,
            Self::Store(src) => src.word(),
        }
    }

    fn through<H: Locate>(self) -> Option<Handler> {
        match self {
            Self::Load(_, slots) => specialise!(N: one_of(slots, [1 2 3 4]) => load::<N, H>),
            Self::LoadFound(_) => specialise!(=> load_found::<H>),
            Self::Store(src) => specialise!(A: read(src) => store::<H, A>),
        }
    }
}

impl Instr {
    pub(super) fn element(transfer: Transfer, element: Element) -> Option<Self> {
        let packing = element.packing_index();
        let Element { root, index, .. } = element;
        let handler = match transfer {
            Transfer::Load(_, 1) => specialise!(
                P: one_of(packing, [0 1 2 3]) R: root(root) I: read(index) => handle::<Then<LoadElement<P, 1, R, I>>>
            ),
            Transfer::Load(_, slots) => specialise!(
                N: one_of(slots, [2 3 4]) R: root(root) I: read(index) => handle::<Then<LoadElement<STRIDED, N, R, I>>>
            ),
            Transfer::LoadFound(_) => None,
            Transfer::Store(src) => specialise!(
                P: one_of(packing, [0 1 2 3]) R: root(root) I: read(index) A: read(src)
                => handle::<Then<StoreElement<P, R, I, A>>>
            ),
        };
        element.instr(handler?, transfer.word())
    }

    pub(super) fn swap(element: Element, other: Arg) -> Option<Self> {
        let handler = specialise!(
            P: one_of(element.packing_index(), [0 1 2]) R: root(element.root) I: write(element.index) J: write(other)
            => handle::<Then<Swap<P, R, I, J>>>
        );
        element.instr(handler?, other.word())
    }

    /// Here `element.index` holds the item to add.
    pub(super) fn push(dst: u32, element: Element) -> Option<Self> {
        let Element { root, index: item, .. } = element;
        let handler =
            specialise!(P: one_of(element.packing_index(), [0 1 2]) R: root(root) A: read(item) => push::<P, R, A>)?;
        Some(Self { handler, x: [dst, root.index()], y: item.word(), z: 0 })
    }

    pub(super) fn length(dst: u32, root: RootArg) -> Option<Self> {
        Some(Self {
            handler: specialise!(R: root(root) => handle::<Then<Length<R>>>)?,
            x: [dst, root.index()],
            y: 0,
            z: 0,
        })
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
