//! Diagrams: all that the picture of a graph shows, with nothing measured or placed.

use std::ops::Range;

use bpvm_compiler::Severity;
use bpvm_compiler::model::syntax::Literal;
use bpvm_compiler::names::Name;
use foldhash::HashMap;

/// The picture of one graph.
#[derive(Default)]
pub struct Diagram {
    pub name: Name,
    /// The kind of graph, such as "function".
    pub what: &'static str,
    pub is_standard: bool,
    /// The path of its file.
    pub file: String,
    /// Where its name is written.
    pub position: Position,
    /// One for each node, in the order of the file.
    pub cards: Vec<Card>,
    pub wires: Vec<Wire>,
    /// The points that the file leads a wire through, with the index of that wire.
    pub reroutes: Vec<(usize, Vec<Point>)>,
    /// In a comparison, the wires that only one version has, by their indices.
    pub verdicts: HashMap<usize, Verdict>,
    /// The problems of the graph as a whole.
    pub annotations: Vec<Annotation>,
}

/// A line and a column.
pub type Position = (u32, u32);

/// The box that stands for a node.
#[derive(Clone, Default)]
pub struct Card {
    pub id: Name,
    pub title: String,
    pub kind: CardKind,
    pub is_latent: bool,
    pub is_disabled: bool,
    /// The graph that it calls or places.
    pub opens: Option<Name>,
    pub inputs: Vec<Socket>,
    pub outputs: Vec<Socket>,
    pub comment: Option<String>,
    pub at: Option<Point>,
    pub size: Option<Point>,
    /// Where the node is in its file.
    pub written: Range<Position>,
    pub annotations: Vec<Annotation>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CardKind {
    Event,
    /// Where a function or macro starts or ends.
    Terminal,
    Call,
    Pure,
    Flow,
    Variable,
    Cast,
    Struct,
    Comment,
    /// Its `node` has a mistake, so it has only the pins that the file uses.
    #[default]
    Unknown,
}

/// A pin, as it is drawn on a card.
#[derive(Clone)]
pub struct Socket {
    pub name: Name,
    /// Its type, as a declaration spells it. `None` for an exec pin, or if the type is unknown.
    pub ty: Option<Name>,
    pub shape: Shape,
    pub colour: Colour,
    pub field: Option<Field>,
    /// The colour of a wire that ends here, if any does.
    pub wire: Option<Colour>,
    /// Sockets are drawn from the lowest rank to the highest.
    pub rank: usize,
    /// Whether to leave it out unless it is used.
    pub is_minor: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Exec,
    Single,
    Reference,
    Delegate,
    Array,
    Set,
    /// A map, with the colour of its values.
    Map(Colour),
}

/// A colour, as CSS spells it.
pub type Colour = &'static str;

pub const OBJECT_COLOUR: Colour = "#1cb3f5";

/// The text on an input.
#[derive(Clone)]
pub enum Field {
    Default(String),
    Value(String),
    Expression(String),
}

#[derive(Clone, Copy)]
pub struct Wire {
    pub from: Endpoint,
    pub to: Endpoint,
    pub is_exec: bool,
}

/// A card, and one of its outputs or inputs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Endpoint {
    pub card: usize,
    pub socket: usize,
}

/// A diagnostic or a change, as it is shown on a card or a diagram.
#[derive(Clone)]
pub struct Annotation {
    pub tone: Tone,
    pub message: String,
    pub help: Option<String>,
}

/// The kind of an annotation, which gives it its colour.
#[derive(Clone, Copy)]
pub enum Tone {
    Problem(Severity),
    Change(Verdict),
}

/// What happened to a card or a wire between two versions.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Added,
    Removed,
    Changed,
    Moved,
}

/// A position in pixels, to the right and down. Integers make a picture the same on every machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Point {
    pub x: i64,
    pub y: i64,
}

impl std::ops::Add for Point {
    type Output = Point;

    fn add(self, other: Point) -> Point {
        Point { x: self.x + other.x, y: self.y + other.y }
    }
}

impl Card {
    pub fn is_pure(&self) -> bool {
        self.inputs.iter().chain(&self.outputs).all(|socket| socket.shape != Shape::Exec)
    }
}

impl Socket {
    pub fn exec(name: impl Into<Name>) -> Self {
        Socket { shape: Shape::Exec, colour: "#ffffff", rank: 0, ..Socket::untyped(name) }
    }

    pub fn untyped(name: impl Into<Name>) -> Self {
        let name = name.into();
        let shape = Shape::Single;
        Socket { name, ty: None, shape, colour: "#9a9fa8", field: None, wire: None, rank: usize::MAX, is_minor: false }
    }
}

impl Field {
    pub fn value(literal: &Literal) -> Self {
        Field::Value(match literal {
            Literal::Bool(value) => value.to_string(),
            Literal::Integer(value) => value.to_string(),
            Literal::Float(value) => format!("{value:?}"),
            Literal::Text(text) => text.to_string(),
        })
    }

    pub fn expression(text: &str) -> Self {
        Field::Expression(text.trim().to_owned())
    }

    pub fn text(&self) -> &str {
        let (Field::Default(text) | Field::Value(text) | Field::Expression(text)) = self;
        text
    }
}
