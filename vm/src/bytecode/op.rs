//! The instruction set, listed once with the effects of each op. The compiler's passes work on these same ops, over
//! virtual registers.
//!
//! An op reads all of its operands before it writes anything, so a destination may also be a source.
//!
//! # An entry of `ops!`
//!
//! ```text
//! /// What it does.
//! Length { dst: Slot, place: Place as Read }
//!     => { flow: Next, purity: PureIfPresent, calls: Nothing, objects: Untouched }
//! ```
//!
//! The types of the fields say what the op reads and writes: an [`Operand`] is read, a [`Slot`] or [`Cell`] is written,
//! and a [`Label`] is jumped to. A [`Place`] must be followed by `as` and its [`Access`]. A slot that the op reads and
//! may leave empty is followed by `[taken]`.
//!
//! The second line declares the other effects. All four are required, and each is an expression that may use the
//! fields.
//!
//! | key | says | type | read by |
//! | --- | --- | --- | --- |
//! | `flow` | whether it ends a basic block | `ControlFlow` | [`Op::is_exit`] |
//! | `purity` | whether it may warn, or change more than it names | [`Purity`] | [`Op::purity`] |
//! | `calls` | which code it may run | [`CallEffect`] | [`Op::calls`] |
//! | `objects` | which objects it may create, enter or destroy | [`ObjectEffect`] | [`Op::objects`] |
//!
//! Code that must be right for every op asks these methods, and keeps no list of ops of its own.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use thin_vec::ThinVec;

use super::effects::{Access, CallEffect, ControlFlow, ObjectEffect, Purity};
use super::parts::{HasParts, Part, PartMut, PlaceField};
use super::print::Print;
use super::{
    BinaryOp, Callee, Cell, Claim, ClassId, ExternId, FieldId, IfMissing, Label, Mark, MethodId, NativeId, Operand,
    Place, Receiver, Slot, Symbol, TypeId, Typed, UnaryOp, WaitId,
};

macro_rules! ops {
    ($(
        $(#[$doc:meta])*
        $name:ident { $($field:ident: $ty:ty $(as $access:ident)? $([$taken:ident])?),* }
            => { flow: $flow:ident, purity: $purity:expr, calls: $calls:expr, objects: $objects:expr }
    )*) => {
        #[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Op {
            $($(#[$doc])* $name { $($field: $ty),* },)*
        }

        impl Op {
            /// Visits everything that the op names, in the order of its fields.
            ///
            /// Each visitor has its own copy of this, with one caller, so inlining it costs no space.
            #[inline(always)]
            pub fn parts<'a>(&'a self, visit: &mut impl FnMut(Part<'a>)) {
                match self {
                    $(Self::$name { $($field),* } => { $($field.parts(visit);)* })*
                }
            }

            /// Like [`Op::parts`], for rewriting.
            #[inline(always)]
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

        // Each arm binds all of its op's fields, and an entry's expressions use only some of them.
        #[allow(unused_variables)]
        impl Op {
            /// Whether control never goes on to the next op.
            #[inline]
            pub fn is_exit(&self) -> bool {
                match self {
                    $(Self::$name { .. } => ControlFlow::$flow == ControlFlow::Exit,)*
                }
            }

            /// The place that the op reaches, if any, and what it does to the value at the root.
            #[inline]
            pub fn place(&self) -> Option<(&Place, Access)> {
                match self {
                    $(Self::$name { $($field),* } => {
                        None$($(.or($field.place().map(|place| (place, Access::$access.at_root_of(place)))))?)*
                    })*
                }
            }

            /// The place of [`Op::place`], for rewriting.
            #[inline]
            pub fn place_mut(&mut self) -> Option<&mut Place> {
                match self {
                    // The access is named only to select the fields that have one.
                    $(Self::$name { $($field),* } => None$($(.or((Access::$access, $field.place_mut()).1))?)*,)*
                }
            }

            /// The slot that the op reads and may leave empty. [`Op::parts`] lists it as written.
            #[inline]
            pub fn taken(&self) -> Option<Slot> {
                match self {
                    $(Self::$name { $($field),* } => None$($(.or({ let $taken = *$field; Some($taken) }))?)*,)*
                }
            }

            /// Whether the op does anything but write the cells that it names.
            #[inline]
            pub fn purity(&self) -> Purity {
                use Purity::*;
                match self {
                    $(Self::$name { $($field),* } => $purity,)*
                }
            }

            /// The code that the op may run.
            #[inline]
            pub fn calls(&self) -> CallEffect {
                use CallEffect::*;
                match self {
                    $(Self::$name { $($field),* } => $calls,)*
                }
            }

            /// What the op does to an object, other than through its place.
            #[inline]
            pub fn objects(&self) -> ObjectEffect {
                use ObjectEffect::*;
                match self {
                    $(Self::$name { $($field),* } => $objects,)*
                }
            }
        }

        $(const _: () = {
            let places = <[bool]>::len(&[$($(matches!(Access::$access, _),)?)*]);
            assert!(places == 0 $(+ <$ty as HasParts>::PLACES)*, "a `Place` must be followed by `as` and its access");
            assert!(places <= 1, "an op has at most one place");
        };)*
    };
}

ops! {
    /// Copies a slot of any kind but `Ref`. Moving zero into an owned slot is how a value is dropped.
    Move { dst: Cell, src: Operand }
        => { flow: Next, purity: Pure, calls: Nothing, objects: Untouched }
    /// Moves an owned value without changing its refcount, and leaves `src` empty: so `src` is read *and* written.
    Take { dst: Cell, src: Slot [taken] }
        => { flow: Next, purity: Impure, calls: Nothing, objects: Untouched }
    Unary { op: UnaryOp, dst: Cell, a: Operand }
        => { flow: Next, purity: Purity::unless(op.may_warn()), calls: Nothing, objects: Untouched }
    Binary { op: BinaryOp, dst: Cell, a: Operand, b: Operand }
        => { flow: Next, purity: binary_purity(*op, *b), calls: Nothing, objects: Untouched }
    /// A move of `a` if `condition` is not zero, else of `b`.
    Select { dst: Cell, condition: Operand, a: Operand, b: Operand }
        => { flow: Next, purity: Pure, calls: Nothing, objects: Untouched }

    /// Copies the value out of a place. A missing one warns and gives its type's default; `found` says which.
    Load { dst: ThinVec<Slot>, place: Place as Read, found: Option<Slot> }
        => { flow: Next, purity: PureIfPresent, calls: Nothing, objects: Untouched }
    Store { place: Place as Write, src: ThinVec<Operand>, missing: IfMissing }
        => { flow: Next, purity: PureIfPresent, calls: Nothing, objects: Untouched }
    /// Counts the elements of an array, set or map, or the characters of a string. A missing place warns and gives 0.
    Length { dst: Slot, place: Place as Read }
        => { flow: Next, purity: PureIfPresent, calls: Nothing, objects: Untouched }
    /// Makes a `Ref` slot an alias of a place that has no steps. If the object is `None`, the alias is missing.
    Borrow { dst: Slot, place: Place as Alias }
        => { flow: Next, purity: Pure, calls: Nothing, objects: Untouched }
    /// Starts a *loan*: may take the strings and containers out of an element, so that a copy of it holds the only
    /// reference and can be changed in place. `dst` says whether it did. A fault puts the old value back. This op and
    /// the next two skip a missing place without a warning.
    Lend { dst: Slot, place: Place as Update }
        => { flow: Next, purity: Impure, calls: Nothing, objects: Untouched }
    /// Restores the old values of the lent elements that an op on this place could see.
    Recall { place: Place as Update }
        => { flow: Next, purity: Impure, calls: Nothing, objects: Untouched }
    /// A [`Op::Recall`] and a store, which then ends the latest loan if `lent` is set.
    GiveBack { place: Box<Place> as Update, src: ThinVec<Operand>, lent: Operand }
        => { flow: Next, purity: Impure, calls: Nothing, objects: Untouched }

    /// A new container of type `ty`, from its elements' slots in order. For a map they are key, value, key, ...
    /// An element with no slots is given as one plain operand, which serves only to count the elements.
    Build { dst: Slot, ty: TypeId, items: ThinVec<Operand> }
        => { flow: Next, purity: Pure, calls: Nothing, objects: Untouched }
    /// Copies the default of a type, which the world has made once. This is how a graph reads a constant or a table.
    LoadDefault { dst: ThinVec<Slot>, ty: TypeId }
        => { flow: Next, purity: Pure, calls: Nothing, objects: Untouched }
    /// Joins the text of values of any type, so it is also `ToString` and `Format`.
    Concat { dst: Slot, parts: ThinVec<Typed> }
        => { flow: Next, purity: Pure, calls: Nothing, objects: Untouched }
    /// Like [`Op::Concat`], but appends to the string at a place. It reaches the place as [`Op::Store`] does.
    Append { place: Place as Update, parts: ThinVec<Typed> }
        => { flow: Next, purity: PureIfPresent, calls: Nothing, objects: Untouched }
    /// Stores `stem + rest`, and may leave `stem` empty. If the place holds `stem` already, that string grows in place.
    Extend { place: Place as Update, stem: Slot [taken], rest: Operand }
        => { flow: Next, purity: Impure, calls: Nothing, objects: Untouched }
    /// Converts a `String` to a `Name`.
    ToName { dst: Slot, text: Operand }
        => { flow: Next, purity: Pure, calls: Nothing, objects: Untouched }
    /// `==` on any type. It is needed for all but numbers, enums and classes: a dead handle equals `None`.
    Equal { dst: Slot, a: Typed, b: ThinVec<Operand> }
        => { flow: Next, purity: Pure, calls: Nothing, objects: Untouched }
    /// -1, 0 or 1, as string `a` sorts before, with or after `b`.
    Compare { dst: Slot, a: Operand, b: Operand }
        => { flow: Next, purity: Pure, calls: Nothing, objects: Untouched }

    /// A jump to this op or an earlier one, of any kind, counts as a step, which is charged to the jump's site.
    Jump { target: Label }
        => { flow: Exit, purity: Impure, calls: Nothing, objects: Untouched }
    /// `test` must be a comparison.
    Branch { test: BinaryOp, a: Operand, b: Operand, then: Label, otherwise: Label }
        => { flow: Exit, purity: Impure, calls: Nothing, objects: Untouched }
    /// Jumps by the value of an integer. The cases are sorted.
    Switch { value: Operand, cases: ThinVec<(i64, Label)>, otherwise: Label }
        => { flow: Exit, purity: Impure, calls: Nothing, objects: Untouched }
    /// The arguments are copied into the first slots of a new frame. One for a `ref` parameter is a `Ref` slot.
    Call { results: ThinVec<Slot>, callee: Callee, receiver: Receiver, args: ThinVec<Operand> }
        => { flow: Next, purity: Impure, calls: Graph(*callee), objects: Enters(*receiver) }
    /// Calls a delegate of type `signature`, and skips a dead or `None` one in silence. Its method must take exactly
    /// `args`, by value, and return nothing; so a delegate to any other function names the method of an adapter.
    Invoke { object: Operand, method: Operand, signature: TypeId, args: ThinVec<Operand> }
        => { flow: Next, purity: Impure, calls: Delegate(*signature), objects: Enters(Receiver::Quiet(*object)) }
    /// Returns from the function, and releases the frame's owned slots.
    Return { values: ThinVec<Operand> }
        => { flow: Exit, purity: Impure, calls: Nothing, objects: Untouched }
    /// Calls a library node. `subject` is the place on its `ref` pin, and `args` are its other inputs. It reaches the
    /// subject as [`Op::Store`] does, adding a missing key. If that fails, the node is skipped and its outputs are defaults.
    Native { results: ThinVec<Slot>, native: NativeId, subject: Option<Place> as Update, args: ThinVec<Operand> }
        => { flow: Next, purity: native_purity(*native, subject), calls: Nothing, objects: Untouched }
    /// Calls a node of the host. If it is a member and its target is `None`, that warns, and the results are defaults.
    /// A latent one has no results but a `wait`, whose function takes them. While that is waiting it does nothing,
    /// unless its extern restarts.
    Host { results: ThinVec<Slot>, node: ExternId, wait: Option<WaitId>, args: ThinVec<Operand> }
        => { flow: Next, purity: Impure, calls: Host(*node), objects: Untouched }

    /// The handle of Self, alive or not.
    This { dst: Slot }
        => { flow: Next, purity: Pure, calls: Nothing, objects: Untouched }
    /// The handle, if it is alive and its class is or implements `class`; else `None`.
    Cast { dst: Slot, object: Operand, class: ClassId }
        => { flow: Next, purity: Pure, calls: Nothing, objects: Untouched }
    /// A new instance of the class value `class`, with its defaults. It warns and gives `None` for `None`, a class
    /// outside `base`, or the class of an actor or component when `base` is none. For those, the code then runs
    /// [`Op::FinishSpawn`]: for an actor, after the calls of its [`Lifecycle`](super::Lifecycle).
    Create { dst: Slot, class: Operand, base: ClassId }
        => { flow: Next, purity: Impure, calls: Nothing, objects: Creates }
    /// Runs the host's spawn hooks on the object of the latest unfinished spawn. They may read and write its variables, and
    /// no others. `owner` is the actor that a new component is for, or `None`.
    AnnounceSpawn { owner: Operand }
        => { flow: Next, purity: Impure, calls: Nothing, objects: Creates }
    /// Ends the latest unfinished spawn, and says whether the actor was destroyed meanwhile. If so, the code goes on as
    /// after [`Op::BeginDestroy`].
    FinishSpawn { dst: Slot }
        => { flow: Next, purity: Impure, calls: Nothing, objects: Creates }
    /// Starts to destroy an actor, and says whether it did: not during its `BeginPlay` or `EndPlay`, nor for `None`,
    /// which warns as a [`Receiver`] does. If it did, the code calls `EndPlay` and then runs [`Op::FinishDestroy`].
    BeginDestroy { dst: Slot, actor: Receiver }
        => { flow: Next, purity: Impure, calls: Nothing, objects: BeginsDestroy(*actor) }
    /// Ends the latest unfinished [`Op::BeginDestroy`], after the host's destroy hooks, which may read the object's
    /// variables. A fault in between ends it too.
    FinishDestroy {}
        => { flow: Next, purity: Impure, calls: Nothing, objects: FinishesDestroy }
    SetTickEnabled { actor: Receiver, enabled: Operand }
        => { flow: Next, purity: Impure, calls: Nothing, objects: SetsTick(*actor) }
    /// Adds a delegate to a [dispatcher](super::Types::dispatcher), and says whether it did: not `None`, nor one that
    /// is there.
    Bind { added: Slot, place: Box<Place> as Update, object: Operand, method: Operand }
        => { flow: Next, purity: Impure, calls: Nothing, objects: Untouched }
    /// Removes a delegate from a dispatcher.
    Unbind { place: Box<Place> as Update, object: Operand, method: Operand }
        => { flow: Next, purity: Impure, calls: Nothing, objects: Untouched }
    /// Starts a wait of Self, and goes on. One that is already waiting is left alone, unless `restart` is set.
    Wait { wait: WaitId, seconds: Operand, restart: bool }
        => { flow: Next, purity: Impure, calls: Nothing, objects: Untouched }
    /// Drops a wait of Self. The host of a ticket hears whether that is because a state is being left.
    CancelWait { wait: WaitId, leaves_state: bool }
        => { flow: Next, purity: Impure, calls: Nothing, objects: Untouched }
    /// Sets a new timer that calls a method with copies of `args`, also for its `ref` parameters, and gives the timer's
    /// id. That is 0 if the object does not have the method, or is `None`, which warns unless `quiet` is set.
    CallLater { dst: Slot, method: MethodId, args: ThinVec<Operand>, object: Operand, seconds: Operand, quiet: bool }
        => { flow: Next, purity: Impure, calls: Nothing, objects: Untouched }

    /// The value of a class or a method. Only a mod has this op, which the linker replaces with a move of the linked value.
    Symbol { dst: Slot, symbol: Symbol }
        => { flow: Next, purity: Pure, calls: Nothing, objects: Untouched }
    /// If the callee is on another account than the running code, a mod's or the game's, calls it on Self as an entry of its own,
    /// and sets `done`. A fault in a mod then gives defaults. Otherwise it only clears `done`, and the code makes a plain call.
    Gate { done: Slot, results: ThinVec<Slot>, callee: Callee, args: ThinVec<Operand> }
        => { flow: Next, purity: Impure, calls: Anything, objects: Untouched }
    /// Faults unless the claim holds for the running mod. The arguments are plain.
    Vet { claim: Claim, args: ThinVec<Operand> }
        => { flow: Next, purity: Impure, calls: Nothing, objects: Untouched }

    /// Faults as an `Assert` whose condition is false, and shows each of the values under its name.
    Fail { message: Operand, condition: String, names: ThinVec<String>, values: ThinVec<Typed> }
        => { flow: Next, purity: Impure, calls: Nothing, objects: Untouched }
    /// Tells the world's audit, if it has one. The arguments are plain.
    Audit { mark: Mark, args: ThinVec<Operand> }
        => { flow: Next, purity: Impure, calls: Nothing, objects: Untouched }
    /// Tells the world's observer, if it has one.
    Observe { probe: Probe, value: Option<Typed> }
        => { flow: Next, purity: Impure, calls: Nothing, objects: Untouched }
    /// Like [`Op::Observe`], with the string `stem + rest` as its value. The two parts are never joined.
    ObserveJoined { probe: Probe, stem: Operand, rest: Operand }
        => { flow: Next, purity: Impure, calls: Nothing, objects: Untouched }
}

// Ops are most of the memory of a program and of compiling it. So their lists take one word, and the three rare ops
// that would be larger than this box their place.
const _: () = assert!(size_of::<Op>() <= 64);

/// Only the second operand can make an operator warn, so a constant there settles the question.
fn binary_purity(op: BinaryOp, b: Operand) -> Purity {
    match b {
        Operand::Constant(b) => Purity::unless(op.apply(0, b).is_none()),
        _ => Purity::unless(op.may_warn()),
    }
}

/// A library node with a subject may find it missing, and then warns.
fn native_purity(native: NativeId, subject: &Option<Place>) -> Purity {
    if subject.is_some() { Purity::Impure } else { Purity::PureIfNodeIs(native) }
}

/// What an [`Op::Observe`] reports. Most probes become an [`Event`](crate::Event) at the op's node.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Probe {
    /// A call starts. It may come from another graph or from the host.
    Starts,
    Returns,
    Enters(Arc<str>),
    /// A latent node is entered again, because its wait is over.
    Resumes,
    Leaves(Arc<str>),
    Evaluates,
    Input(Arc<str>),
    Output(Arc<str>),
    /// Comes before an [`Op::Wait`]. The probe's value is the seconds.
    Waits {
        wait: WaitId,
        restart: bool,
    },
    /// The node uses an object, which is the probe's value.
    Touches,
    /// Comes before and after an op that writes a variable. The probe's value is the object; with none, it is Self.
    Writes {
        field: FieldId,
        is_done: bool,
    },
    /// Comes before and after an op that writes through a `Ref` slot, which may point into a borrowed variable.
    WritesAlias {
        alias: Operand,
        is_done: bool,
    },
    /// Comes after an [`Op::Borrow`] of a variable. The probe's value is the object; with none, it is Self.
    Borrows(FieldId),
}
