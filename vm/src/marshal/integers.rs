//! The integers that graphs have no type for. Each crossing checks the range, so none of them is [flat](super::Flat).

use std::fmt::Display;

use super::data::{Data, implement};
use super::describe::Description;
use super::sink::ValueSink;
use super::source::ValueSource;
use super::value::Value;
use crate::bytecode::{Bits, TypeId};
use crate::error::Error;

macro_rules! integers {
    ($($($ty:ident)* => $own:ident;)*) => {$($(
        implement! {
            for $ty as Self: Description::Integer(<$own as Data>::describe),
                |source| read(source, stringify!($ty)), |number, sink| write(*number, sink);
        }

        /// A number that no `Int64` holds becomes a `Float`, which no integer pin accepts.
        impl From<$ty> for Value {
            #[allow(clippy::unnecessary_fallible_conversions, reason = "only some of the types always fit")]
            fn from(number: $ty) -> Self {
                $own::try_from(number).map_or(Self::Float(number as f64), Self::from)
            }
        }
    )*)*};
}

integers! {
    i8 i16 u16 => i32;
    u32 u64 usize isize i128 u128 => i64;
}

#[inline]
fn read<T: TryFrom<i64>>(source: ValueSource<'_, '_>, rust_type: &str) -> Result<T, Error> {
    let number = match source.view.ty() {
        TypeId::INT64 => source.view.get::<i64>(),
        _ => source.view.get::<i32>().into(),
    };
    T::try_from(number).map_err(|_| out_of_range(&number, &format!("the host's `{rust_type}`")))
}

#[inline]
fn write<T: Copy + Display + TryInto<u8> + TryInto<i32> + TryInto<i64>>(
    number: T,
    sink: ValueSink<'_>,
) -> Result<(), Error> {
    let bits = match sink.ty() {
        TypeId::BYTE => number.try_into().ok().map(u8::to_slot),
        TypeId::INT => number.try_into().ok().map(i32::to_slot),
        TypeId::INT64 => number.try_into().ok().map(i64::to_slot),
        _ => return sink.expect(false),
    };
    match bits {
        Some(bits) => sink.plain(bits),
        None => Err(out_of_range(&number, &format!("`{}`", sink.program().code.spell(sink.ty())))),
    }
}

#[cold]
fn out_of_range(number: &dyn Display, ty: &str) -> Error {
    Error::Mismatch(format!("{number} is out of range for {ty}"))
}
