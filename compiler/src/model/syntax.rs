//! The graph model: what a file says, and where. Nothing in it has been checked beyond its shape.

use std::ops::{Deref, Range};

use super::decode::record;
use super::expression::Word;
use crate::diagnostics::Span;

record! {
    "a graph file"
    pub struct File {
        version: Option<Version>,
        imports: Vec<Text>,
        enums: Table<Vec<Text>>,
        structs: Table<Vec<Text>>,
        interfaces: Table<Table<Prototype>>,
        functions: Table<Function>,
        macros: Table<Macro>,
        blueprints: Table<Blueprint>,
        externs: Externs,
    }

    "`externs`"
    pub struct Externs {
        enums: Table<Vec<Text>>,
        structs: Table<Vec<Text>>,
        handles: Vec<Text>,
        interfaces: Table<Table<Prototype>>,
        events: Table<Vec<Text>>,
        nodes: Table<HostNode>,
        classes: Table<HostClass>,
    }

    "a host's class"
    pub struct HostClass {
        parent: Option<Text>,
        variables: Vec<Text>,
        properties: Table<Property>,
        events: Table<Vec<Text>>,
        methods: Table<HostNode>,
    }

    "a host's node"
    pub struct HostNode {
        pure: bool,
        latent: bool,
        calls_back: bool,
        inputs: Vec<Text>,
        exits: Vec<Text>,
        outputs: Vec<Text>,
        help: Option<Text>,
    }

    "a property"
    pub struct Property {
        r#type: Option<Text>,
        writable: bool,
        calls_back: bool,
        help: Option<Text>,
    }

    "a blueprint"
    pub struct Blueprint {
        parent: Option<Text>,
        implements: Vec<Text>,
        variables: Vec<Text>,
        defaults: Table<Text>,
        dispatchers: Table<Vec<Text>>,
        functions: Table<Function>,
        macros: Table<Macro>,
        graph: Graph,
        was: Table<Text>,
    }

    "an interface's function"
    pub struct Prototype {
        pure: bool,
        inputs: Vec<Text>,
        outputs: Vec<Text>,
    }

    "a function"
    pub struct Function {
        pure: bool,
        inputs: Vec<Text>,
        outputs: Vec<Text>,
        locals: Vec<Text>,
        graph: Graph,
    }

    "a macro"
    pub struct Macro {
        inputs: Vec<Text>,
        outputs: Vec<Text>,
        locals: Vec<Text>,
        graph: Graph,
    }

    "a node"
    pub struct Node {
        node: Option<Text>,
        values: Table<Value>,
        wires: Table<Text>,
        then: Option<Text>,
        exec: Table<Text>,
        params: Vec<Text>,
        at: Option<(f64, f64)>,
        size: Option<(f64, f64)>,
        comment: Option<Text>,
        allow: Vec<Text>,
        was: Option<Text>,
    }
}

/// Nodes by their ids.
pub type Graph = Table<Node>;

/// A map in the order of the file, with no key twice.
pub type Table<T> = Vec<Entry<T>>;

#[derive(Debug)]
pub struct Entry<T> {
    pub key: Text,
    pub value: T,
}

/// The format version, which is known to be one that this compiler reads.
#[derive(Debug)]
pub struct Version;

/// A constant typed into a pin.
#[derive(Debug)]
pub struct Value {
    pub literal: Literal,
    pub span: Span,
}

#[derive(Debug)]
pub enum Literal {
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(Box<str>),
}

/// A string of the file.
#[derive(Clone, Debug)]
pub struct Text {
    pub text: Box<str>,
    /// Covers the characters alone if they are written as they read, and else the whole literal.
    pub span: Span,
}

impl Text {
    /// Text that the compiler or the library supplies, and so has no mistakes to point at.
    pub fn supplied(text: &str) -> Self {
        Text { text: text.into(), span: Span::NOWHERE }
    }

    /// Where some of the text is written. Escapes shift the offsets, so with any it is the whole literal.
    pub fn part(&self, range: Range<usize>) -> Span {
        if self.span.range().len() != self.text.len() {
            return self.span;
        }
        let start = self.span.range().start;
        Span::new(self.span.file, start + range.start..start + range.end)
    }

    /// The whole text as a name.
    pub fn word(&self) -> Word<'_> {
        Word { text: &self.text, span: self.span }
    }

    /// `part`, which is a slice of this text, as a name without the white space around it.
    pub fn slice<'a>(&self, part: &'a str) -> Word<'a> {
        let text = part.trim();
        let start = text.as_ptr().addr() - self.text.as_ptr().addr();
        Word { text, span: self.part(start..start + text.len()) }
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}
