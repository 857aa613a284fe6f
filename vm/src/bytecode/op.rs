//! The instruction set, listed once. The compiler's passes work on these same ops, over virtual registers.
//!
//! An op reads all of its operands before it writes anything, so a destination may also be a source.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::parts::{HasParts, Part, PartMut};
use super::print::Print;
use super::{
    BinaryOp, Callee, Cell, ClassId, ExternId, FieldId, IfMissing, Label, Mark, NativeId, Operand, Place, Receiver,
    Slot, TypeId, Typed, UnaryOp, WaitId,
};

macro_rules! ops {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $ty:ty),* })*) => {
        #[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Op {
            $($(#[$doc])* $name { $($field: $ty),* },)*
        }

        impl Op {
            /// Visits everything that the op names, in the order of its fields.
            pub fn parts<'a>(&'a self, visit: &mut impl FnMut(Part<'a>)) {
                match self {
                    $(Self::$name { $($field),* } => { $($field.parts(visit);)* })*
                }
            }

            /// Like [`Op::parts`], for rewriting.
            pub fn parts_mut<'a>(&'a mut self, visit: &mut impl FnMut(PartMut<'a>)) {
                match self {
                    $(Self::$name { $($field),* } => { $($field.parts_mut(visit);)* })*
                }
            }

            pub(super) fn name_and_fields(&self) -> (&'static str, Vec<&dyn Print>) {
                match self {
                    $(Self::$name { $($field),* } => (stringify!($name), vec![$($field),*]),)*
                }
            }
        }
    };
}

ops! {
    /// Copies a slot of any kind but `Ref`. Moving zero into an owned slot is how a value is dropped.
    Move { dst: Cell, src: Operand }
    /// Hands an owned value over with no counting, and leaves `src` empty: so `src` is read *and* written.
    Take { dst: Cell, src: Slot }
    Unary { op: UnaryOp, dst: Cell, a: Operand }
    Binary { op: BinaryOp, dst: Cell, a: Operand, b: Operand }
    /// A move of `a` if `condition` is not zero, else of `b`.
    Select { dst: Cell, condition: Operand, a: Operand, b: Operand }

    /// Copies the value out of a place. A missing one warns and gives its type's default; `found` says which.
    Load { dst: Vec<Slot>, place: Place, found: Option<Slot> }
    Store { place: Place, src: Vec<Operand>, missing: IfMissing }
    /// The elements of an array, set or map, or the characters of a string. A missing place warns and gives 0.
    Length { dst: Slot, place: Place }
    /// Makes a `Ref` slot an alias of a place that has no steps. If the object is `None`, the alias is missing.
    Borrow { dst: Slot, place: Place }
    /// May take the strings and containers out of an element, so that a copy of it can be changed in place, and says whether
    /// it did. A fault puts the old value back. A missing place is skipped in silence, as by the next two.
    Lend { dst: Slot, place: Place }
    /// Puts the old values back in the lent elements that an op on this place could notice.
    Recall { place: Place }
    /// A [`Op::Recall`] and a store, which then ends the latest loan if `lent` is set.
    GiveBack { place: Place, src: Vec<Operand>, lent: Operand }

    /// A new container of type `ty`, from its elements' slots in order. For a map they are key, value, key, ...
    /// An element with no slots is given as one plain operand, which only counts it.
    Build { dst: Slot, ty: TypeId, items: Vec<Operand> }
    /// Joins the text of values of any type, so it is also `ToString` and `Format`.
    Concat { dst: Slot, parts: Vec<Typed> }
    /// Like [`Op::Concat`], onto the end of the string at a place, which a store would reach.
    Append { place: Place, parts: Vec<Typed> }
    /// Stores `stem + rest`, and may leave `stem` empty. If the place holds the stem already, that grows in place.
    Extend { place: Place, stem: Slot, rest: Operand }
    /// From a `String`.
    ToName { dst: Slot, text: Operand }
    /// `==` on any type. It is needed for all but numbers, enums and classes: a dead handle equals `None`.
    Equal { dst: Slot, a: Typed, b: Vec<Operand> }
    /// -1, 0 or 1, as string `a` sorts before, with or after `b`.
    Compare { dst: Slot, a: Operand, b: Operand }

    /// A jump to this op or an earlier one, of any kind, counts as a step, which is charged to the jump's site.
    Jump { target: Label }
    /// `test` must be a comparison.
    Branch { test: BinaryOp, a: Operand, b: Operand, then: Label, otherwise: Label }
    /// On a whole number. The cases are sorted.
    Switch { value: Operand, cases: Vec<(i64, Label)>, otherwise: Label }
    /// The arguments are copied into the first slots of a new frame. One for a `ref` parameter is a `Ref` slot.
    Call { results: Vec<Slot>, callee: Callee, receiver: Receiver, args: Vec<Operand> }
    /// Calls a delegate of type `signature`, and skips a dead or `None` one in silence. Its method must take exactly `args`, by value,
    /// and return nothing; so a delegate to any other function names the method of an adapter.
    Invoke { object: Operand, method: Operand, signature: TypeId, args: Vec<Operand> }
    /// Releases the frame's owned slots, too.
    Return { values: Vec<Operand> }
    /// Calls a library node. `subject` is the place on its `ref` pin, and `args` are its other inputs. If the subject
    /// is missing, even just a map's key, that warns, the node is skipped and its outputs are defaults.
    Native { results: Vec<Slot>, native: NativeId, subject: Option<Place>, args: Vec<Operand> }
    /// Calls a node of the host. If it is a member and its target is `None`, that warns, and the results are defaults.
    /// A latent one has no results but a `wait`, whose function takes them; it does nothing while that is waiting.
    Host { results: Vec<Slot>, node: ExternId, wait: Option<WaitId>, args: Vec<Operand> }

    /// The handle of Self, alive or not.
    This { dst: Slot }
    /// The handle, if it is alive and its class is or implements `class`; else `None`.
    Cast { dst: Slot, object: Operand, class: ClassId }
    /// A new instance of the class value `class`, with its defaults. It warns and gives `None` for `None`, a class
    /// outside `base`, or an actor's class when `base` is no actor's. For an actor, the code then calls `BeginPlay` and
    /// runs [`Op::FinishSpawn`].
    Create { dst: Slot, class: Operand, base: ClassId }
    /// Ends the latest unfinished spawn, and says whether the actor was destroyed meanwhile. If so, the code goes on as
    /// after [`Op::BeginDestroy`].
    FinishSpawn { dst: Slot }
    /// Starts to destroy an actor, and says whether it did: not during its `BeginPlay` or `EndPlay`, nor for `None`,
    /// which warns as a [`Receiver`] does. If it did, the code calls `EndPlay` and then runs [`Op::FinishDestroy`].
    BeginDestroy { dst: Slot, actor: Receiver }
    /// Ends the latest unfinished [`Op::BeginDestroy`]. A fault in between ends it too.
    FinishDestroy {}
    SetTickEnabled { actor: Receiver, enabled: Operand }
    /// Adds a delegate to a [dispatcher](super::Types::dispatcher), and says whether it did: not `None`, nor one that is there.
    Bind { added: Slot, place: Place, object: Operand, method: Operand }
    /// Removes a delegate from a dispatcher.
    Unbind { place: Place, object: Operand, method: Operand }
    /// Starts a wait of Self, and goes on. One that is already waiting is left alone, unless `restart` is set.
    Wait { wait: WaitId, seconds: Operand, restart: bool }
    CancelWait { wait: WaitId }

    /// Faults as an `Assert` whose condition is false, and shows each of the values under its name.
    Fail { message: Operand, condition: String, names: Vec<String>, values: Vec<Typed> }
    /// Tells the world's audit, if it has one. The arguments are plain.
    Audit { mark: Mark, args: Vec<Operand> }
    /// Tells the world's observer, if it has one.
    Observe { probe: Probe, value: Option<Typed> }
    /// Likewise, of the string `stem + rest`, which is never put together.
    ObserveJoined { probe: Probe, stem: Operand, rest: Operand }
}

/// Mostly an [`Event`](crate::Event) at the op's node.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Probe {
    /// A call does, which may be an entry from outside.
    Starts,
    Returns,
    Enters(Arc<str>),
    /// A latent node is entered again, because its wait is over.
    Resumes,
    Leaves(Arc<str>),
    Evaluates,
    Input(Arc<str>),
    Output(Arc<str>),
    /// Before an [`Op::Wait`], with its seconds.
    Waits {
        wait: WaitId,
        restart: bool,
    },
    /// With an object.
    Touches,
    /// Before and after an op that writes a variable: of the object that comes with it, or else of Self.
    Writes {
        field: FieldId,
        is_done: bool,
    },
    /// Likewise for an op that writes through a `Ref` slot, which may point into a variable that is borrowed.
    WritesAlias {
        alias: Operand,
        is_done: bool,
    },
    /// After an [`Op::Borrow`] of a variable: of the object that comes with it, or else of Self.
    Borrows(FieldId),
}

impl Op {
    /// Whether control never goes on to the next op.
    pub fn is_exit(&self) -> bool {
        matches!(self, Self::Jump { .. } | Self::Branch { .. } | Self::Switch { .. } | Self::Return { .. })
    }

    /// The place that the op reaches, if any.
    pub fn place(&self) -> Option<(&Place, Access)> {
        match self {
            Self::Load { place, .. } | Self::Length { place, .. } => Some((place, Access::Read)),
            Self::Borrow { place, .. } => Some((place, Access::Alias)),
            Self::Store { place, .. } if place.steps.is_empty() => Some((place, Access::Write)),
            Self::Store { place, .. }
            | Self::Append { place, .. }
            | Self::Bind { place, .. }
            | Self::Unbind { place, .. }
            | Self::Extend { place, .. }
            | Self::Lend { place, .. }
            | Self::Recall { place }
            | Self::GiveBack { place, .. }
            | Self::Native { subject: Some(place), .. } => Some((place, Access::Update)),
            _ => None,
        }
    }

    /// The place of [`Op::place`], for rewriting.
    pub fn place_mut(&mut self) -> Option<&mut Place> {
        match self {
            Self::Load { place, .. }
            | Self::Length { place, .. }
            | Self::Borrow { place, .. }
            | Self::Store { place, .. }
            | Self::Append { place, .. }
            | Self::Bind { place, .. }
            | Self::Unbind { place, .. }
            | Self::Extend { place, .. }
            | Self::Lend { place, .. }
            | Self::Recall { place }
            | Self::GiveBack { place, .. }
            | Self::Native { subject: Some(place), .. } => Some(place),
            _ => None,
        }
    }
}

/// What an op does to the value at the root of its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    /// Replaces it, unless the root is missing.
    Write,
    /// Reads it and changes it.
    Update,
    /// Nothing yet; whoever uses the alias may do anything.
    Alias,
}
