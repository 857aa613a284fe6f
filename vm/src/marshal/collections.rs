//! Rust's collections as a graph's arrays, sets and maps. Each crosses as a copy.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, Hash};

use super::data::{Data, implement, write_entries};
use super::describe::Description;
use super::sink::ValueSink;
use super::source::ValueSource;
use super::value::Value;
use crate::error::Error;

implement! {
    [T: Data] for Vec<T> as Vec<T::Lent<'a>>: Description::Array(T::describe),
        |source| source.items()?.map(T::read).collect(), |items, sink| write_items(sink, items);
    [T: Data] for VecDeque<T> as VecDeque<T::Lent<'a>>: Description::Array(T::describe),
        |source| source.items()?.map(T::read).collect(), |items, sink| write_items(sink, items);
    [T: Data] for Box<[T]> as Box<[T::Lent<'a>]>: Description::Array(T::describe),
        |source| source.items()?.map(T::read).collect(), |items, sink| write_items(sink, items);
    [T: Data, const N: usize] for [T; N] as [T::Lent<'a>; N]: Description::Array(T::describe),
        |source| Vec::<T>::read(source)?.try_into().map_err(|items: Vec<_>| wrong_length(items.len(), N)),
        |items, sink| write_items(sink, items);

    [T: for<'a> Data<Lent<'a> = T> + Ord] for BTreeSet<T> as Self: Description::Set(T::describe),
        |source| source.entries()?.map(|(item, _)| T::read(item)).collect(), |items, sink| write_items(sink, items);
    [K: for<'a> Data<Lent<'a> = K> + Ord, V: Data] for BTreeMap<K, V> as BTreeMap<K, V::Lent<'a>>:
        Description::Map(K::describe, V::describe),
        |source| source.entries()?.map(|(key, value)| Ok((K::read(key)?, V::read(value)?))).collect(),
        |entries, sink| write_entries(sink, entries.iter().map(|(key, value)| (key, Some(value))));

    // A graph sees the order of a set or map, and a hasher's order differs from run to run. So these are sorted first.
    [T: for<'a> Data<Lent<'a> = T> + Ord + Hash, S: BuildHasher + Default] for HashSet<T, S> as Self:
        Description::Set(T::describe),
        |source| source.entries()?.map(|(item, _)| T::read(item)).collect(),
        |items, sink| write_items(sink, BTreeSet::from_iter(items));
    [K: for<'a> Data<Lent<'a> = K> + Ord + Hash, V: Data, S: BuildHasher + Default]
        for HashMap<K, V, S> as HashMap<K, V::Lent<'a>, S>: Description::Map(K::describe, V::describe),
        |source| source.entries()?.map(|(key, value)| Ok((K::read(key)?, V::read(value)?))).collect(),
        |entries, sink| write_entries(sink, BTreeMap::from_iter(entries).into_iter().map(|(key, value)| (key, Some(value))));
}

fn write_items<'v, T: Data + 'v>(sink: ValueSink<'_>, items: impl IntoIterator<Item = &'v T>) -> Result<(), Error> {
    write_entries(sink, items.into_iter().map(|item| (item, None::<&bool>)))
}

#[cold]
fn wrong_length(length: usize, wanted: usize) -> Error {
    Error::Mismatch(format!("the array's length is {length}, and the host needs {wanted}"))
}

macro_rules! arrays {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        impl<T: Into<Value>, $($generics)*> From<$ty> for Value {
            fn from(items: $ty) -> Self {
                Self::Array(items.into_iter().map(Into::into).collect())
            }
        }
    )*};
}

arrays! {
    [] Vec<T>;
    [] VecDeque<T>;
    [] Box<[T]>;
    [] BTreeSet<T>;
    [const N: usize] [T; N];
}

impl<T: Into<Value> + Ord, S> From<HashSet<T, S>> for Value {
    fn from(items: HashSet<T, S>) -> Self {
        BTreeSet::from_iter(items).into()
    }
}

impl<K: Into<Value>, V: Into<Value>> From<BTreeMap<K, V>> for Value {
    fn from(entries: BTreeMap<K, V>) -> Self {
        Self::Map(entries.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
    }
}

impl<K: Into<Value> + Ord, V: Into<Value>, S> From<HashMap<K, V, S>> for Value {
    fn from(entries: HashMap<K, V, S>) -> Self {
        BTreeMap::from_iter(entries).into()
    }
}
