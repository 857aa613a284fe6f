//! The tree of what one string of a file holds, tied to the file's bytes.

use std::borrow::Cow;
use std::ops::Range;

use crate::string::{Offsets, Str};
use crate::tree::{Node, Tree};

/// An expression, a declaration or a type in a string.
///
/// ```
/// let file = bpvm_syntax::Tree::parse(r#""'\u{f6}' + Gold""#);
/// let wire = file.value().unwrap().string().unwrap().expression();
/// let gold = wire.tree().root().tokens().last().unwrap();
/// assert_eq!(&file.text()[wire.locate(gold.range())], "Gold");
/// ```
pub struct Embedded<'t> {
    tree: Tree<'t>,
    /// The byte of the file after the opening quote.
    start: usize,
    offsets: Offsets,
}

impl<'t> Str<'t> {
    /// Parses it as a wire expression.
    pub fn expression(self) -> Embedded<'t> {
        self.embedded(Tree::expression)
    }

    /// Parses it as a declaration.
    pub fn declaration(self) -> Embedded<'t> {
        self.embedded(Tree::declaration)
    }

    /// Parses it as a type.
    pub fn type_name(self) -> Embedded<'t> {
        self.embedded(Tree::type_name)
    }

    fn embedded(self, parse: impl FnOnce(Cow<'t, str>) -> Tree<'t>) -> Embedded<'t> {
        Embedded { tree: parse(self.value()), start: self.inside().start, offsets: self.offsets() }
    }
}

impl<'t> Embedded<'t> {
    /// The tree, whose text is the string's [value](Str::value).
    pub fn tree(&self) -> &Tree<'t> {
        &self.tree
    }

    /// The bytes of the file in which this range of the tree is written.
    pub fn locate(&self, range: Range<usize>) -> Range<usize> {
        let Range { start, end } = self.offsets.written(range);
        self.start + start..self.start + end
    }

    /// The token that is written at this byte of the file.
    pub fn token_at(&self, offset: usize) -> Node<'_> {
        self.tree.token_at(self.offsets.in_value(offset.saturating_sub(self.start)))
    }
}
