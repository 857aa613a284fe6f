//! `Option` on a pin: a type's own `None` if it has one, and otherwise a struct of `IsSet` and `Value`, as in Unreal.

use super::data::{Data, implement};
use super::describe::Description;
use super::sink::ValueSink;
use super::source::ValueSource;
use super::value::Value;
use crate::error::Error;

implement! {
    [T: Data] for Option<T> as Option<T::Lent<'a>>:
        if T::NONE.is_some() { T::describe() } else { Description::Optional(T::describe) },
        |source| read::<T>(source), |option, sink| write(option.as_ref(), sink);
}

#[inline]
fn read<'a, T: Data>(source: ValueSource<'a, '_>) -> Result<Option<T::Lent<'a>>, Error> {
    if T::NONE.is_some() {
        return if T::is_none(source) { Ok(None) } else { T::read(source).map(Some) };
    }
    let mut fields = source.fields();
    if bool::read(fields.take_next()?)? { T::read(fields.take_next()?).map(Some) } else { Ok(None) }
}

#[inline]
fn write<T: Data>(option: Option<&T>, sink: ValueSink<'_>) -> Result<(), Error> {
    if T::NONE.is_some() {
        // A sink starts as zeros, which is `None`.
        return option.map_or(Ok(()), |value| value.write(sink));
    }
    let mut fields = sink.fields();
    option.is_some().write(fields.take_next()?)?;
    match option {
        Some(value) => value.write(fields.take_next()?),
        None => fields.write_defaults(1),
    }
}

impl<T: Data + Into<Value>> From<Option<T>> for Value {
    fn from(option: Option<T>) -> Self {
        if let Some(none) = T::NONE {
            return option.map_or_else(|| none.clone(), Into::into);
        }
        let is_set = ("IsSet".to_owned(), option.is_some().into());
        Self::Struct([is_set].into_iter().chain(option.map(|value| ("Value".to_owned(), value.into()))).collect())
    }
}
