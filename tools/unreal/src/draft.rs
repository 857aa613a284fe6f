//! The importer's intermediate form: a graph as a list of bpvm's nodes, before they have ids and before any is folded
//! into a wire expression. Items refer to one another by index.

use crate::report::{Origin, one_line};
use crate::t3d::PinRef;
use crate::types::Ty;

/// The value wired to a pin. Every computation is an [`Item`] that an expression only refers to, so copying an
/// expression never makes anything run twice.
#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Bool(bool),
    Number(String),
    Text(String),
    /// A name, or a constant that needs no brackets around it.
    Atom(String),
    /// An output pin of the item at this index.
    Output(usize, String),
    Member(Box<Expr>, String),
    /// An array and an index into it.
    Index(Box<[Expr; 2]>),
    /// The default of a type that has no literal. The pin is left out of the text.
    Unset,
    /// A forward reference, in a cycle, to an output of a node that is not translated yet.
    Forward(PinRef),
}

impl Expr {
    pub fn atom(text: impl Into<String>) -> Self {
        Expr::Atom(text.into())
    }

    pub fn number(number: impl ToString) -> Self {
        Expr::Number(number.to_string())
    }

    pub fn member(self, name: &str) -> Self {
        Expr::Member(Box::new(self), name.to_owned())
    }

    pub fn none() -> Self {
        Expr::atom("None")
    }

    pub fn this() -> Self {
        Expr::atom("Self")
    }

    pub fn output(item: usize, pin: &str) -> Self {
        Expr::Output(item, pin.to_owned())
    }

    pub fn typed(self, ty: Ty) -> Typed {
        Typed { expr: self, ty }
    }

    /// The text of a literal or an atom in a wire expression. `None` for anything else.
    pub fn spelling(&self) -> Option<String> {
        match self {
            Expr::Bool(value) => Some(value.to_string()),
            Expr::Number(text) | Expr::Atom(text) => Some(text.clone()),
            Expr::Text(text) => Some(text_literal(text)),
            _ => None,
        }
    }

    pub fn is_literal(&self) -> bool {
        matches!(self, Expr::Bool(_) | Expr::Number(_) | Expr::Text(_))
    }

    /// The subexpressions that contain no others.
    pub fn leaves(&mut self) -> Vec<&mut Expr> {
        match self {
            Expr::Member(whole, _) => whole.leaves(),
            Expr::Index(both) => both.iter_mut().flat_map(Expr::leaves).collect(),
            _ => vec![self],
        }
    }

    /// The item and pin of each output that the expression reads.
    pub fn outputs(&self) -> Vec<(usize, &str)> {
        match self {
            Expr::Output(item, pin) => vec![(*item, pin)],
            Expr::Member(whole, _) => whole.outputs(),
            Expr::Index(both) => both.iter().flat_map(Expr::outputs).collect(),
            _ => Vec::new(),
        }
    }

    /// Roughly the length of the expression's text, for the size budget.
    pub fn bytes(&self) -> usize {
        match self {
            Expr::Number(text) | Expr::Text(text) | Expr::Atom(text) | Expr::Output(_, text) => text.len(),
            Expr::Member(whole, name) => whole.bytes() + name.len(),
            Expr::Index(both) => both[0].bytes() + both[1].bytes(),
            Expr::Bool(_) | Expr::Unset | Expr::Forward(_) => 1,
        }
    }

    /// The number of operands and operators.
    pub fn size(&self) -> usize {
        match self {
            Expr::Member(whole, _) => 1 + whole.size(),
            Expr::Index(both) => 1 + both[0].size() + both[1].size(),
            _ => 1,
        }
    }
}

/// An expression, and the type that bpvm's compiler will find it to have.
#[derive(Clone, Debug)]
pub struct Typed {
    pub expr: Expr,
    pub ty: Ty,
}

/// One of bpvm's nodes in a draft. Each of Unreal's nodes becomes any number of items.
#[derive(Debug, Default)]
pub struct Item {
    /// The `node` field in the graph file.
    pub kind: String,
    pub notation: Notation,
    /// Whether `kind` names a standard node, which no name in the program may then shadow.
    pub is_standard: bool,
    pub inputs: Vec<(String, Expr)>,
    /// The name of the first data output.
    pub first_output: String,
    pub has_more_outputs: bool,
    /// Each linked exec output, and where it leads. A sole exec output is called `Then`, whatever its real name.
    pub links: Vec<(String, ExecTarget)>,
    /// The parameter declarations of a custom event.
    pub params: Vec<String>,
    /// The text to derive its id from, in place of `kind`.
    pub stem: Option<String>,
    /// The Unreal node that it was translated from.
    pub origin: Origin,
    /// Whether it is the one item that carries that node's position, comment and notes.
    pub is_main: bool,
    pub at: Option<(i64, i64)>,
    pub size: Option<(i64, i64)>,
    pub comment: String,
    pub is_disabled: bool,
    /// The points that the link or wire of a pin passes.
    pub reroutes: Vec<(String, Vec<(i64, i64)>)>,
    /// For a timeline: whether it plays by itself, and the name and RON of each track.
    pub autoplay: bool,
    pub tracks: Vec<(String, String)>,
}

/// How an item may be written: always as a node, and for some variants also inside a wire expression.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Notation {
    /// As a node, with exec pins.
    #[default]
    Impure,
    /// As a node where chains start.
    Start,
    /// As a node, with no exec pins.
    Pure,
    /// A call of this function, with the inputs as arguments.
    Call(String),
    /// A call of this method, with the last input as receiver.
    Method(String),
    /// A binary operator, with its symbol and precedence.
    Binary(&'static str, u8),
    Prefix(&'static str),
    Select,
    Array,
}

/// Where an exec link leads.
#[derive(Clone, Debug)]
pub struct ExecTarget {
    pub item: usize,
    /// The name of the item's exec input, or empty for its first.
    pub pin: String,
}

impl ExecTarget {
    pub fn first(item: usize) -> Self {
        ExecTarget { item, pin: String::new() }
    }
}

impl Item {
    pub fn new(kind: impl Into<String>, notation: Notation) -> Self {
        Item { kind: kind.into(), notation, first_output: "ReturnValue".to_owned(), ..Item::default() }
    }

    pub fn impure(kind: impl Into<String>) -> Self {
        Item::new(kind, Notation::Impure)
    }

    pub fn standard(kind: &str, notation: Notation) -> Self {
        Item { is_standard: true, ..Item::new(kind, notation) }
    }

    /// Adds a data input.
    pub fn with(mut self, pin: &str, expr: Expr) -> Self {
        self.inputs.push((pin.to_owned(), expr));
        self
    }

    /// Links the exec output `pin` to the first exec input of another item.
    pub fn linked_to(mut self, pin: &str, target: usize) -> Self {
        self.links.push((pin.to_owned(), ExecTarget::first(target)));
        self
    }

    pub fn named(self, stem: impl Into<String>) -> Self {
        Item { stem: Some(stem.into()), ..self }
    }

    pub fn is_pure(&self) -> bool {
        !matches!(self.notation, Notation::Impure | Notation::Start)
    }
}

/// A RON string. The `ron` crate is not used for this, because it would also escape every apostrophe, with which wire
/// expressions quote text, and the combining marks of many scripts.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", one_line(&text.replace('\\', "\\\\").replace('"', "\\\"")))
}

/// A string as a wire expression spells it.
fn text_literal(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'").replace('\n', "\\n").replace('\t', "\\t"))
}
