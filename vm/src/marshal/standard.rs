//! The built-in structs for grids, boxes, colours, time and tags, as Rust types. A host may have a `Color` or an `IntPoint` of
//! its own, even with the same fields, so these are [described](super::Description::Standard) apart from those.

use serde::{Deserialize, Serialize};

use super::describe::Declared;
use crate::dates::{SECOND, UNIX_EPOCH};

/// Like `data!`, for structs that graphs know by the name after `as`.
macro_rules! standard {
    ($($(#[$meta:meta])* struct $name:ident as $known:literal { $($(#[$doc:meta])* $field:ident: $ty:ty,)* })*) => {$(
        $(#[$meta])*
        #[derive(Serialize, Deserialize)]
        pub struct $name { $($(#[$doc])* pub $field: $ty),* }

        implement_data!(Standard $name: Declared::new($known), { $($field = stringify!($field) => $ty),* } skip {});
    )*};
}

standard! {
    /// A point in a plane, in whole numbers.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    struct IntPoint as "IntPoint" {
        /// The first coordinate.
        x: i32,
        /// The second coordinate.
        y: i32,
    }

    /// A point in space, in whole numbers.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    struct IntVector as "IntVector" {
        /// Forward.
        x: i32,
        /// Right.
        y: i32,
        /// Up.
        z: i32,
    }

    /// A graph's `Box`, whose sides lie along the axes.
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    struct BoundingBox as "Box" {
        /// The corner with the least coordinates.
        min: super::Vector,
        /// The corner with the greatest coordinates.
        max: super::Vector,
    }

    /// A colour as a screen or an image has it, in sRGB. The default is opaque black.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
    struct Color as "Color" {
        /// Red.
        r: u8,
        /// Green.
        g: u8,
        /// Blue.
        b: u8,
        /// Opacity.
        a: u8,
    }

    /// A length of time, which may be negative.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    struct Timespan as "Timespan" {
        /// In units of 100 nanoseconds.
        ticks: i64,
    }

    /// A moment in the Gregorian calendar. Graphs have no wall clock, so a host that wants them to know the date gives it.
    ///
    /// ```
    /// bpvm_vm::Library::<()>::new().pure("Now", [], || bpvm_vm::DateTime::from_unix_timestamp(1_000_000_000));
    /// ```
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    struct DateTime as "DateTime" {
        /// Since the start of the year 1, in units of 100 nanoseconds.
        ticks: i64,
    }

    /// A gameplay tag. A `BTreeSet` of them is a graph's `GameplayTagContainer`.
    #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
    struct GameplayTag as "GameplayTag" {
        /// Such as `Damage.Fire`, or `None`. Graphs ignore its case.
        tag_name: String,
    }

    /// A question about a container of gameplay tags.
    #[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
    struct GameplayTagQuery as "GameplayTagQuery" {
        /// Such as `ALL(Status.Burning, NONE(Immune.Fire))`.
        expression: String,
    }
}

impl Default for Color {
    fn default() -> Self {
        Self { r: 0, g: 0, b: 0, a: u8::MAX }
    }
}

impl Timespan {
    /// How many ticks make a second.
    pub const TICKS_PER_SECOND: i64 = SECOND;
}

impl DateTime {
    /// The moment that is this many seconds after the start of 1970.
    pub const fn from_unix_timestamp(seconds: i64) -> Self {
        Self { ticks: seconds.saturating_mul(SECOND).saturating_add(UNIX_EPOCH) }
    }

    /// The whole seconds since the start of 1970.
    pub const fn unix_timestamp(self) -> i64 {
        self.ticks.div_euclid(SECOND) - UNIX_EPOCH / SECOND
    }
}
