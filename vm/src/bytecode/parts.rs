//! Walks over what an op names, so that a pass which only cares about reads, writes or jumps needs no case for each op.

use super::{
    BinaryOp, Callee, Cell, Claim, ClassId, ExternId, IfMissing, Label, Mark, MethodId, NativeId, Operand, Place,
    Probe, Receiver, Root, Slot, Step, Symbol, ThinVec, TypeId, Typed, UnaryOp, Var, WaitId,
};

macro_rules! part {
    ($(#[$doc:meta])* $name:ident $($mut:tt)?) => {
        $(#[$doc])*
        #[derive(Debug)]
        pub enum $name<'a> {
            /// Read, also as an index, key, handle or receiver.
            In(&'a $($mut)? Operand),
            /// Written. The source of [`Op::Take`](super::Op::Take) is one too, though it is read first.
            Out(&'a $($mut)? Slot),
            /// Written: a slot, or a variable of Self.
            Cell(&'a $($mut)? Cell),
            /// The slot at the root of a place; [`Op::place`](super::Op::place) says what is done to it.
            Root(&'a $($mut)? Slot),
            /// The `Ref` slot at the root of a place, which is read.
            Ref(&'a $($mut)? Slot),
            /// The variable at the root of a place, of Self or of another object.
            Var(&'a $($mut)? Var),
            Label(&'a $($mut)? Label),
        }
    };
}

part!(
    /// Something that an op names.
    Part
);
part!(
    /// Something that an op names, to be rewritten.
    PartMut mut
);

/// A type that a field of an op can have.
pub(super) trait HasParts {
    /// How many places the type holds. `ops!` checks that the access to each is declared.
    const PLACES: usize = 0;

    fn parts<'a>(&'a self, _visit: &mut impl FnMut(Part<'a>)) {}
    fn parts_mut<'a>(&'a mut self, _visit: &mut impl FnMut(PartMut<'a>)) {}
}

/// Implements `parts` and `parts_mut` from one body, in which `P` is the kind of part and `walk!` descends.
macro_rules! walks {
    ($($(for<$param:ident>)? impl $ty:ty $([places: $places:expr])?: |$this:ident, $visit:ident| $body:expr;)*) => {$(
        impl$(<$param: HasParts>)? HasParts for $ty {
            $(const PLACES: usize = $places;)?

            #[inline(always)]
            fn parts<'a>(&'a self, $visit: &mut impl FnMut(Part<'a>)) {
                #[allow(unused_imports)]
                use {HasParts as _, Part as P};
                #[allow(unused_macros)]
                macro_rules! walk {
                    ($inner:expr) => { HasParts::parts($inner, $visit) };
                }
                let $this = self;
                $body
            }

            #[inline(always)]
            fn parts_mut<'a>(&'a mut self, $visit: &mut impl FnMut(PartMut<'a>)) {
                #[allow(unused_imports)]
                use {HasParts as _, PartMut as P};
                #[allow(unused_macros)]
                macro_rules! walk {
                    ($inner:expr) => { HasParts::parts_mut($inner, $visit) };
                }
                let $this = self;
                $body
            }
        }
    )*};
}

walks! {
    impl Operand: |operand, visit| visit(P::In(operand));
    impl Slot: |slot, visit| visit(P::Out(slot));
    impl Cell: |cell, visit| visit(P::Cell(cell));
    impl Label: |label, visit| visit(P::Label(label));
    impl (i64, Label): |case, visit| {
        let (_, label) = case;
        visit(P::Label(label))
    };
    impl Typed: |typed, visit| {
        let Typed { slots, .. } = typed;
        walk!(slots)
    };
    impl Receiver: |receiver, visit| if let Receiver::Object(object) | Receiver::Quiet(object) = receiver {
        walk!(object)
    };
    impl Probe: |probe, visit| if let Probe::WritesAlias { alias, .. } = probe {
        walk!(alias)
    };
    impl Step: |step, visit| match step {
        Step::Index { index, .. } => walk!(index),
        Step::Key { key, .. } => walk!(key),
    };
    impl Place [places: 1]: |place, visit| {
        let Place { root, steps, .. } = place;
        match root {
            Root::Slot(slot) => visit(P::Root(slot)),
            Root::Ref(slot, _) => visit(P::Ref(slot)),
            Root::Var(var) => visit(P::Var(var)),
            Root::Object(object, var) => {
                walk!(object);
                visit(P::Var(var));
            }
        }
        walk!(steps)
    };
    for<T> impl ThinVec<T> [places: T::PLACES]: |items, visit| for item in items {
        walk!(item)
    };
    for<T> impl Option<T> [places: T::PLACES]: |item, visit| if let Some(item) = item {
        walk!(item)
    };
}

impl<T: HasParts> HasParts for Box<T> {
    const PLACES: usize = T::PLACES;

    #[inline(always)]
    fn parts<'a>(&'a self, visit: &mut impl FnMut(Part<'a>)) {
        T::parts(self, visit)
    }

    #[inline(always)]
    fn parts_mut<'a>(&'a mut self, visit: &mut impl FnMut(PartMut<'a>)) {
        T::parts_mut(self, visit)
    }
}

impl HasParts for BinaryOp {}
impl HasParts for Callee {}
impl HasParts for Claim {}
impl HasParts for ClassId {}
impl HasParts for ExternId {}
impl HasParts for IfMissing {}
impl HasParts for Mark {}
impl HasParts for MethodId {}
impl HasParts for NativeId {}
impl HasParts for String {}
impl HasParts for Symbol {}
impl HasParts for TypeId {}
impl HasParts for UnaryOp {}
impl HasParts for WaitId {}
impl HasParts for bool {}

/// A field that holds an op's place.
pub(super) trait PlaceField {
    fn place(&self) -> Option<&Place>;
    fn place_mut(&mut self) -> Option<&mut Place>;
}

impl PlaceField for Place {
    #[inline]
    fn place(&self) -> Option<&Place> {
        Some(self)
    }

    #[inline]
    fn place_mut(&mut self) -> Option<&mut Place> {
        Some(self)
    }
}

impl PlaceField for Option<Place> {
    #[inline]
    fn place(&self) -> Option<&Place> {
        self.as_ref()
    }

    #[inline]
    fn place_mut(&mut self) -> Option<&mut Place> {
        self.as_mut()
    }
}
