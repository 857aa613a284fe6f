//! A type for each kind of index, and the table that only that type can index.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

/// An index into one kind of [`Table`].
pub trait Id: Copy {
    fn at(index: usize) -> Self;
    fn index(self) -> usize;
}

/// Declares index types.
#[doc(hidden)]
#[macro_export]
macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, ::serde::Serialize, ::serde::Deserialize)]
        pub struct $name(pub u32);

        impl $crate::bytecode::Id for $name {
            #[inline]
            fn at(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// A class or an interface.
    ClassId;
    /// A node of the host that the program uses.
    ExternId;
    /// A part of an instance: a variable, a dispatcher, a value of its event frame or a wait.
    FieldId;
    /// A source file.
    FileId;
    /// A body of code.
    FunctionId;
    /// Where a jump leads: an op in bytecode, a block in the compiler.
    Label;
    /// A name and signature that classes answer to, each with a function of its own.
    MethodId;
    /// A library node that the program calls, with its types filled in.
    NativeId;
    /// A node of a graph, at one placing of its macro.
    SiteId;
    /// Eight bytes of a call's frame; a virtual register in the compiler.
    Slot;
    /// A constant string.
    TextId;
    /// A type. Equal types have equal ids.
    TypeId;
    /// A placed latent node.
    WaitId;
}

impl ClassId {
    pub const OBJECT: Self = Self(0);
    pub const ACTOR: Self = Self(1);
    pub const COMPONENT: Self = Self(2);

    /// The class as the value of a `Class` pin, where 0 is `None`.
    pub fn value(self) -> u64 {
        u64::from(self.0) + 1
    }
}

impl MethodId {
    pub const BEGIN_PLAY: Self = Self(0);
    pub const TICK: Self = Self(1);
    pub const END_PLAY: Self = Self(2);

    /// The inverse of [`MethodId::value`]. The method may not exist.
    #[inline]
    pub fn of_value(value: u64) -> Option<Self> {
        u32::try_from(value).ok()?.checked_sub(1).map(Self)
    }

    /// The method as the second slot of a delegate, where 0 is `None`.
    pub fn value(self) -> u64 {
        u64::from(self.0) + 1
    }
}

/// A vector that is indexed by `I`.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Table<I, T> {
    items: Vec<T>,
    #[serde(skip)]
    index: PhantomData<fn(I)>,
}

impl<I: Id, T> Table<I, T> {
    pub fn push(&mut self, item: T) -> I {
        self.items.push(item);
        I::at(self.items.len() - 1)
    }

    pub fn get(&self, id: I) -> Option<&T> {
        self.items.get(id.index())
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + ExactSizeIterator + use<I, T> {
        (0..self.items.len()).map(I::at)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (I, &T)> + ExactSizeIterator {
        self.ids().zip(&self.items)
    }

    pub fn items(&self) -> &[T] {
        &self.items
    }

    pub fn items_mut(&mut self) -> &mut [T] {
        &mut self.items
    }

    pub fn shrink_to_fit(&mut self) {
        self.items.shrink_to_fit();
    }

    pub fn into_items(self) -> Vec<T> {
        self.items
    }
}

impl<I, T> Default for Table<I, T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<I, T> From<Vec<T>> for Table<I, T> {
    fn from(items: Vec<T>) -> Self {
        Self { items, index: PhantomData }
    }
}

impl<I, T> FromIterator<T> for Table<I, T> {
    fn from_iter<Items: IntoIterator<Item = T>>(items: Items) -> Self {
        Vec::from_iter(items).into()
    }
}

impl<I: Id, T> Index<I> for Table<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: I) -> &T {
        &self.items[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for Table<I, T> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.items[id.index()]
    }
}

impl<I, T: fmt::Debug> fmt::Debug for Table<I, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.items.fmt(f)
    }
}
