//! The three versions that a merge has of everything.

/// One of the two versions that are merged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Ours,
    Theirs,
}

/// A thing as the common ancestor has it, and as each side does.
#[derive(Clone, Copy, Debug, Default)]
pub struct Three<T> {
    /// The version that both sides started from.
    pub base: T,
    /// The version that is merged into.
    pub ours: T,
    /// The version whose changes are brought in.
    pub theirs: T,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Ours, Self::Theirs];

    pub fn other(self) -> Self {
        if self == Self::Ours { Self::Theirs } else { Self::Ours }
    }
}

impl<T> Three<T> {
    /// Converts each version.
    pub fn map<U>(self, mut convert: impl FnMut(T) -> U) -> Three<U> {
        Three { base: convert(self.base), ours: convert(self.ours), theirs: convert(self.theirs) }
    }

    /// Borrows each version.
    pub fn as_ref(&self) -> Three<&T> {
        Three { base: &self.base, ours: &self.ours, theirs: &self.theirs }
    }

    pub(crate) fn as_mut(&mut self) -> Three<&mut T> {
        Three { base: &mut self.base, ours: &mut self.ours, theirs: &mut self.theirs }
    }

    pub(crate) fn zip<U>(self, other: Three<U>) -> Three<(T, U)> {
        Three { base: (self.base, other.base), ours: (self.ours, other.ours), theirs: (self.theirs, other.theirs) }
    }

    /// Ours, theirs and the base.
    pub(crate) fn each(self) -> impl Iterator<Item = T> {
        [self.ours, self.theirs, self.base].into_iter()
    }

    pub(crate) fn side(self, side: Side) -> T {
        if side == Side::Ours { self.ours } else { self.theirs }
    }

    pub(crate) fn side_mut(&mut self, side: Side) -> &mut T {
        if side == Side::Ours { &mut self.ours } else { &mut self.theirs }
    }

    /// The side to take, unless both have changed in different ways. `same` gets the base first.
    pub(crate) fn winner(&self, same: impl Fn(&T, &T) -> bool) -> Option<Side> {
        if same(&self.ours, &self.theirs) || same(&self.base, &self.theirs) {
            Some(Side::Ours)
        } else {
            same(&self.base, &self.ours).then_some(Side::Theirs)
        }
    }
}

impl<T> Three<Option<T>> {
    /// All three, if none is missing.
    pub(crate) fn all(self) -> Option<Three<T>> {
        Some(Three { base: self.base?, ours: self.ours?, theirs: self.theirs? })
    }
}
