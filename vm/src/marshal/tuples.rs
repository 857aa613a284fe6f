//! Tuples. One that is the whole of a call's parameters or outputs is a pin for each item; anywhere else it is a struct.

use super::data::Data;
use super::describe::{Description, ITEMS, PinTypes};
use super::flat::{Flat, Packer, Unpacker};
use super::pins::for_each_arity;
use super::sink::ValueSink;
use super::source::ValueSource;
use super::value::Value;
use crate::error::Error;
use crate::world::{Reader, Writer};

macro_rules! tuple {
    () => {};
    ($($item:ident)+) => {
        #[allow(non_snake_case)]
        #[diagnostic::do_not_recommend]
        impl<$($item: Data),+> Data for ($($item,)+) {
            type Lent<'a> = ($($item::Lent<'a>,)+);

            fn describe() -> Description {
                Description::Tuple(const { &[$($item::describe),+] })
            }

            #[inline]
            fn read<'a>(source: ValueSource<'a, '_>) -> Result<Self::Lent<'a>, Error> {
                let mut fields = source.fields();
                Ok(($($item::read(fields.take_next()?)?,)+))
            }

            #[inline]
            fn write(&self, sink: ValueSink<'_>) -> Result<(), Error> {
                let ($($item,)+) = self;
                let mut fields = sink.fields();
                $($item.write(fields.take_next()?)?;)+
                Ok(())
            }

            const FLAT: Flat = Flat::EMPTY$(.and($item::FLAT))+;

            #[inline(always)]
            fn unpack<'a>(slots: &mut Unpacker<'_>) -> Option<Self::Lent<'a>> {
                Some(($($item::unpack(slots)?,)+))
            }

            #[inline(always)]
            fn pack(&self, slots: &mut Packer<'_>) {
                let ($($item,)+) = self;
                $($item.pack(slots);)+
            }

            fn describe_pins() -> PinTypes {
                PinTypes { types: vec![$($item::describe()),+], ..PinTypes::default() }
            }

            #[inline]
            fn read_pins<'a>(row: &mut Reader<'a, '_>) -> Result<Self::Lent<'a>, Error> {
                Ok(($($item::read(row.take_next()?)?,)+))
            }

            #[inline]
            fn write_pins(&self, row: &mut Writer<'_>) -> Result<(), Error> {
                let ($($item,)+) = self;
                $($item.write(row.take_next()?)?;)+
                Ok(())
            }
        }

        #[allow(non_snake_case)]
        impl<$($item: Into<Value>),+> From<($($item,)+)> for Value {
            fn from(($($item,)+): ($($item,)+)) -> Self {
                Self::Struct(ITEMS.into_iter().map(str::to_owned).zip([$($item.into()),+]).collect())
            }
        }
    };
}
for_each_arity!(tuple);
