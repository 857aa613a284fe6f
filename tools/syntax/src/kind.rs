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
    /// In an expression, text in single quotes.
    Quoted,
    /// A prefix or binary operator, or an angle bracket of a type.
    Operator,
    /// `.`.
    Dot,
    /// `?`.
    Question,
    /// The `=` before a default.
    Equals,
    /// The `ref` before a parameter's name.
    Ref,
    /// Text that is no token.
    Unknown,

    /// The root: one value, expression, declaration or type, with the trivia around it.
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

    /// An expression, a dot and a name.
    Member,
    /// An expression, and another in square brackets.
    Index,
    /// Expressions in square brackets.
    Array,
    /// A name and its arguments, perhaps after an expression and a dot.
    Call,
    /// The expressions that a call is given, with their round brackets.
    Arguments,
    /// An expression in round brackets.
    Parenthesised,
    /// An operator and an expression.
    Unary,
    /// Expressions with operators between them, which apply from left to right. So a long sum is not deep.
    Chain,
    /// `condition ? a : b`.
    Select,
    /// `[ref] Name: Type [= default]`.
    Declaration,
    /// A name, perhaps with types in angle brackets.
    Type,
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

    /// Whether it is an expression, in the tree of one. The name of a member or of a call has such a kind too.
    pub fn is_expression(self) -> bool {
        matches!(self, Self::Name | Self::Number | Self::Quoted | Self::Array | Self::Parenthesised)
            || matches!(self, Self::Member | Self::Index | Self::Call | Self::Unary | Self::Chain | Self::Select)
    }

    /// Whether it is a token that is a value by itself.
    pub fn is_atom(self) -> bool {
        matches!(self, Self::Name | Self::Number | Self::String | Self::OtherLiteral)
    }
}
