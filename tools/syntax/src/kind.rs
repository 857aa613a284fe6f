//! The kinds of tokens, and of the nodes that hold them.

/// What a [`Node`](crate::Node) is. The tokens come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// White space, with any line ends.
    Space,
    /// From `//` up to the line end.
    LineComment,
    /// From `/*` to its `*/`. They nest.
    BlockComment,
    /// Such as `#![enable(implicit_some)]`.
    Attribute,
    /// An identifier, perhaps raw. `true`, `None`, `inf` and bare variants are names too.
    Name,
    /// Anything that starts as a number does, with its sign. It may not be a valid one.
    Number,
    /// A string in double quotes, perhaps raw.
    String,
    /// Anything in single quotes, or a string of bytes.
    OtherLiteral,
    /// `(`, `[` or `{`.
    Open,
    /// `)`, `]` or `}`.
    Close,
    /// `:`.
    Colon,
    /// `,`.
    Comma,
    /// Text that is no token.
    Unknown,

    /// The root: one value, with the trivia around it.
    File,
    /// Entries in round brackets, perhaps after a name: a struct, a tuple, or `Some(..)`.
    Record,
    /// Entries in square brackets.
    List,
    /// Entries in braces.
    Map,
    /// A value, perhaps after a key and a colon. Its comma, and the trivia before and after it, belong to the group.
    Entry,
    /// Tokens that fit nowhere.
    Skipped,
}

impl Kind {
    /// Whether it is a leaf of the tree.
    pub fn is_token(self) -> bool {
        (self as u8) < Self::File as u8
    }

    /// Whether it is a comment.
    pub fn is_comment(self) -> bool {
        matches!(self, Self::LineComment | Self::BlockComment)
    }

    /// Whether it is white space, a comment or an attribute, which mean nothing.
    pub fn is_trivia(self) -> bool {
        self.is_comment() || matches!(self, Self::Space | Self::Attribute)
    }

    /// Whether it is a record, a list or a map.
    pub fn is_group(self) -> bool {
        matches!(self, Self::Record | Self::List | Self::Map)
    }

    /// Whether it is a token that is a value by itself.
    pub fn is_atom(self) -> bool {
        matches!(self, Self::Name | Self::Number | Self::String | Self::OtherLiteral)
    }
}
