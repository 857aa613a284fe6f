//! Where an operand lives, as a type, so that a handler has no test for it; and the macros that choose those types.

use crate::engine::interp::place::Address;
use crate::engine::machine::Cursor;

/// An operand as the linker sees it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arg {
    Slot(u32),
    Var(u32),
    Constant(u64),
}

impl Arg {
    pub fn word(self) -> u64 {
        match self {
            Self::Slot(index) | Self::Var(index) => index.into(),
            Self::Constant(bits) => bits,
        }
    }
}

/// Up to four slots near the start of the frame, in one word.
#[derive(Clone, Copy)]
pub struct Slots(pub u64);

impl Slots {
    pub fn of(args: &[Arg]) -> Option<Self> {
        let mut packed = args.get(..4).unwrap_or(args).iter().rev().map(|arg| match *arg {
            Arg::Slot(slot) => u16::try_from(slot).ok().filter(|_| args.len() <= 4),
            _ => None,
        });
        packed.try_fold(0, |word, slot| Some(word << 16 | u64::from(slot?))).map(Self)
    }

    #[inline(always)]
    pub(super) unsafe fn cell(self, at: Cursor, index: usize) -> *mut u64 {
        InFrame::cell(at, u32::from((self.0 >> (16 * index)) as u16))
    }
}

/// Where the root of a place lives.
#[derive(Clone, Copy)]
pub enum Home {
    Slot(u32),
    Var(u32),
    /// The first slot of what this `Ref` slot aliases.
    Ref(u32),
}

impl Home {
    pub fn index(self) -> u32 {
        let (Self::Slot(index) | Self::Var(index) | Self::Ref(index)) = self;
        index
    }
}

pub(super) trait Read {
    unsafe fn read(at: Cursor, word: u64) -> u64;
}

pub(super) trait Write {
    unsafe fn cell(at: Cursor, index: u32) -> *mut u64;
}

pub(super) trait Reach {
    /// `None` if the place is missing.
    unsafe fn reach(at: Cursor, index: u32) -> Option<*mut u64>;
}

pub struct InFrame;
pub struct InSelf;
pub struct Immediate;
pub struct Aliased;

impl Write for InFrame {
    #[inline(always)]
    unsafe fn cell(at: Cursor, index: u32) -> *mut u64 {
        at.frame.add(index as usize)
    }
}

impl Write for InSelf {
    #[inline(always)]
    unsafe fn cell(at: Cursor, index: u32) -> *mut u64 {
        at.this.add(index as usize)
    }
}

impl<T: Write> Read for T {
    #[inline(always)]
    unsafe fn read(at: Cursor, word: u64) -> u64 {
        *T::cell(at, word as u32)
    }
}

impl Read for Immediate {
    #[inline(always)]
    unsafe fn read(_: Cursor, word: u64) -> u64 {
        word
    }
}

impl<T: Write> Reach for T {
    #[inline(always)]
    unsafe fn reach(at: Cursor, index: u32) -> Option<*mut u64> {
        Some(T::cell(at, index))
    }
}

impl Reach for Aliased {
    #[inline(always)]
    unsafe fn reach(at: Cursor, index: u32) -> Option<*mut u64> {
        Address::of_alias(*InFrame::cell(at, index)).map(|address| address.slot(0))
    }
}

/// Picks one instance of a generic handler. Each clause turns a value into a type or constant for those after it:
///
/// - `A: read(arg)`, `D: write(arg)` and `R: reach(home)` give the types above; `local` is `read` less variables;
/// - `N: one_of(value, [0 1 2])` gives a `usize`.
///
/// The result is `None` if a value has no instance.
macro_rules! specialise {
    (=> try $handler:expr) => {
        $handler
    };
    (=> $handler:expr) => {
        Some($handler as $crate::engine::threaded::Handler)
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
    ($name:ident: reach($home:expr) $($rest:tt)*) => {
        specialise!(@types $name, $home, Home [Slot InFrame Var InSelf Ref Aliased] ($($rest)*))
    };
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
