//! Where an operand lives, as a type, so that a handler has no test for it; and the macros that choose those types.

use crate::engine::interp::address::Address;
use crate::engine::registers::Registers;

/// An operand as the linker sees it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arg {
    Slot(u32),
    Var(u32),
    Constant(u64),
}

impl Arg {
    /// The operand as an instruction holds it. The type of the handler says which variant it was.
    pub fn word(self) -> u64 {
        match self {
            Self::Slot(index) | Self::Var(index) => index.into(),
            Self::Constant(bits) => bits,
        }
    }
}

/// Up to four slot numbers in one word, with 16 bits for each.
#[derive(Clone, Copy)]
pub struct PackedSlots(pub u64);

impl PackedSlots {
    /// Returns `None` unless there are at most four operands, and all are slots whose numbers fit.
    pub fn of(args: &[Arg]) -> Option<Self> {
        if args.len() > 4 {
            return None;
        }
        let mut word = 0;
        for (index, &arg) in args.iter().enumerate() {
            let Arg::Slot(slot) = arg else { return None };
            word |= u64::from(u16::try_from(slot).ok()?) << (16 * index);
        }
        Some(Self(word))
    }

    /// # Safety
    /// These must be slots of the op at `at`, which must be valid, and there must be more than `index` of them.
    #[inline(always)]
    pub(super) unsafe fn cell(self, at: Registers, index: usize) -> *mut u64 {
        // SAFETY: the caller promises that this is a slot of the current op.
        unsafe { InFrame::cell(at, u32::from((self.0 >> (16 * index)) as u16)) }
    }
}

/// Where the root of a place lives.
#[derive(Clone, Copy)]
pub enum RootArg {
    Slot(u32),
    Var(u32),
    /// The first slot of what this `Ref` slot aliases.
    Ref(u32),
}

impl RootArg {
    pub fn index(self) -> u32 {
        let (Self::Slot(index) | Self::Var(index) | Self::Ref(index)) = self;
        index
    }
}

/// A location from which an operand can be read.
pub(super) trait Read {
    /// # Safety
    /// `at` must be valid, and `word` must be the [`Arg::word`] of an operand of its op that lives in this location.
    unsafe fn read(at: Registers, word: u64) -> u64;
}

/// A location that has an address, and so can be written too.
pub(super) trait Write {
    /// # Safety
    /// `at` must be valid, and `index` must be that of an operand of its op that lives in this location.
    unsafe fn cell(at: Registers, index: u32) -> *mut u64;
}

/// A location at which a place can start.
pub(super) trait ResolveRoot {
    /// Returns `None` if the place is missing.
    ///
    /// # Safety
    /// `at` must be valid, and `index` must be the [`RootArg::index`] of its op's place, whose root is in this location.
    unsafe fn resolve(at: Registers, index: u32) -> Option<*mut u64>;
}

/// A slot of the frame.
pub struct InFrame;
/// A variable of Self.
pub struct InSelf;
/// A constant in the instruction.
pub struct Immediate;
/// What a `Ref` slot of the frame points at.
pub struct Aliased;

impl Write for InFrame {
    #[inline(always)]
    unsafe fn cell(at: Registers, index: u32) -> *mut u64 {
        // SAFETY: the caller promises a verified slot of this frame.
        unsafe { at.frame.slot(index as usize) }
    }
}

impl Write for InSelf {
    #[inline(always)]
    unsafe fn cell(at: Registers, index: u32) -> *mut u64 {
        // SAFETY: the caller promises the offset of a verified field of Self's class.
        unsafe { at.this.slot(index as usize) }
    }
}

impl<T: Write> Read for T {
    #[inline(always)]
    unsafe fn read(at: Registers, word: u64) -> u64 {
        // SAFETY: the word is the operand's index, so the cell is a live slot.
        unsafe { *T::cell(at, word as u32) }
    }
}

impl Read for Immediate {
    #[inline(always)]
    unsafe fn read(_: Registers, word: u64) -> u64 {
        word
    }
}

impl<T: Write> ResolveRoot for T {
    #[inline(always)]
    unsafe fn resolve(at: Registers, index: u32) -> Option<*mut u64> {
        // SAFETY: the root is a slot or variable of the current op.
        unsafe { Some(T::cell(at, index)) }
    }
}

impl ResolveRoot for Aliased {
    #[inline(always)]
    unsafe fn resolve(at: Registers, index: u32) -> Option<*mut u64> {
        // SAFETY: the root is a `Ref` slot of the current op.
        let alias = unsafe { *InFrame::cell(at, index) };
        Address::of_alias(alias).map(|address| address.slot(0))
    }
}

/// Picks one instance of a generic handler. Each clause turns a value into a type or constant for those after it:
///
/// - `A: read(arg)`, `D: write(arg)` and `R: root(root_arg)` give the types above; `local` is like `read`, but takes no variable;
/// - `R: start(plan)`, `K: key(plan)` and `V: value(plan)` give the types for a [`Plan`](super::plan::Plan)'s forms;
/// - `R P: place(plan)` gives those for its root and its path; `container` does too, but only tells no steps from some;
/// - `N: one_of(value, [0 1 2])` gives a `usize`.
///
/// The result is `None` if a value has no instance.
macro_rules! specialise {
    (=> try $handler:expr) => {
        $handler
    };
    (=> $handler:expr) => {
        Some($handler as $crate::engine::threaded::instr::Handler)
    };
    ($name:ident: read($arg:expr) $($rest:tt)*) => {
        specialise!(@types $name, $arg, Arg [Slot InFrame Var InSelf Constant Immediate] ($($rest)*))
    };
    ($name:ident: local($arg:expr) $($rest:tt)*) => {
        specialise!(@types $name, $arg, Arg [Slot InFrame Constant Immediate] ($($rest)*))
    };
    ($name:ident: write($arg:expr) $($rest:tt)*) => {
        specialise!(@types $name, $arg, Arg [Slot InFrame Var InSelf] ($($rest)*))
    };
    ($name:ident: root($root_arg:expr) $($rest:tt)*) => {
        specialise!(@types $name, $root_arg, RootArg [Slot InFrame Var InSelf Ref Aliased] ($($rest)*))
    };
    ($name:ident: start($plan:expr) $($rest:tt)*) => {{
        use $crate::engine::threaded::{plan::RootForm, walk};
        specialise!(@forms $name, $plan.root.form, [
            RootForm::Direct => walk::Direct,
            RootForm::Ref => walk::ThroughRef,
            RootForm::Object => walk::ThroughHandle,
        ] ($($rest)*))
    }};
    ($root:ident $path:ident: place($plan:expr) $($rest:tt)*) => {{
        use $crate::engine::threaded::{plan::PathForm, walk::{AtRoot, ByKey, ThenIndex}};
        use $crate::heap::{BitsKey, NameKey};
        match $plan.path_form() {
            PathForm::Any => specialise!(@any $root $path ($($rest)*)),
            form => specialise!(@forms $path, form, [
                PathForm::Root => AtRoot,
                PathForm::Index => ThenIndex<AtRoot, 0>,
                PathForm::IndexIndex => ThenIndex<ThenIndex<AtRoot, 0>, 1>,
                PathForm::Bits => ByKey<BitsKey>,
                PathForm::BitsIndex => ThenIndex<ByKey<BitsKey>, 1>,
                PathForm::Name => ByKey<NameKey>,
            ] ($root: start($plan) $($rest)*)),
        }
    }};
    ($root:ident $path:ident: container($plan:expr) $($rest:tt)*) => {
        if $plan.step_count == 0 {
            type $path = $crate::engine::threaded::walk::AtRoot;
            specialise!($root: start($plan) $($rest)*)
        } else {
            specialise!(@any $root $path ($($rest)*))
        }
    };
    ($name:ident: key($plan:expr) $($rest:tt)*) => {{
        use $crate::heap::{BitsKey, KeyForm, NameKey, PairKey, PlainKey, TextKey};
        specialise!(@forms $name, ($plan.container.key, $plan.container.is_plain_pair), [
            (Some(KeyForm::Bits), true) => PairKey,
            (Some(KeyForm::Bits), false) => BitsKey,
            (Some(KeyForm::Name), _) => NameKey,
            (Some(KeyForm::Text), _) => TextKey,
            (Some(KeyForm::Plain { .. }), _) => PlainKey,
        ] ($($rest)*))
    }};
    ($name:ident: value($plan:expr) $($rest:tt)*) => {{
        use $crate::engine::threaded::{plan::ValueForm, values::{OneOwned, OnePlain, Several}};
        specialise!(@forms $name, $plan.value_form(), [
            ValueForm::OnePlain => OnePlain,
            ValueForm::OneOwned => OneOwned,
            ValueForm::TwoPlain => Several<2, false>,
            ValueForm::ThreePlain => Several<3, false>,
            ValueForm::Plain => Several<0, false>,
            ValueForm::Mixed => Several<0, true>,
        ] ($($rest)*))
    }};
    ($name:ident: one_of($value:expr, $numbers:tt) $($rest:tt)*) => {
        specialise!(@numbers $name, $value, $numbers ($($rest)*))
    };
    (@types $name:ident, $value:expr, $enum:ident [$($variant:ident $ty:ident)*] $rest:tt) => {
        match $value {
            $($crate::engine::threaded::operands::$enum::$variant(_) => {
                type $name = $crate::engine::threaded::operands::$ty;
                specialise! $rest
            })*
            #[allow(unreachable_patterns)]
            _ => None,
        }
    };
    (@any $root:ident $path:ident $rest:tt) => {{
        type $root = $crate::engine::threaded::walk::AnyRoot;
        type $path = $crate::engine::threaded::walk::AnySteps;
        specialise! $rest
    }};
    (@forms $name:ident, $value:expr, [$($form:pat => $ty:ty,)*] $rest:tt) => {
        match $value {
            $($form => {
                type $name = $ty;
                specialise! $rest
            })*
            #[allow(unreachable_patterns)]
            _ => None,
        }
    };
    (@numbers $name:ident, $value:expr, [$($number:literal)*] $rest:tt) => {
        match $value as usize {
            $($number => {
                const $name: usize = $number;
                specialise! $rest
            })*
            _ => None,
        }
    };
}
pub(super) use specialise;
