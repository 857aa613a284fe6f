//! A graph on its way to being text: bpvm's nodes, before they have ids and before any is folded into a wire.

use super::report::Origin;
use super::types::Ty;
use super::unreal::End;

/// What is wired to a pin. Anything that runs is an [`Item`], so an expression can be copied without running twice.
#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Bool(bool),
    Number(String),
    Text(String),
    /// A name, or a constant that needs no brackets around it.
    Atom(String),
    Output(usize, String),
    Member(Box<Expr>, String),
    Index(Box<[Expr; 2]>),
    /// The default of a type that has no literal. The pin is left alone.
    Unset,
    /// An output of a node that is not translated yet, because it depends on the one that reads it.
    Later(End),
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

    /// How a wire spells a literal or an atom.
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

    /// The parts that have no others in them.
    pub fn leaves(&mut self) -> Vec<&mut Expr> {
        match self {
            Expr::Member(whole, _) => whole.leaves(),
            Expr::Index(both) => both.iter_mut().flat_map(Expr::leaves).collect(),
            _ => vec![self],
        }
    }

    /// The items that it reads, and at which pins.
    pub fn outputs(&self) -> Vec<(usize, &str)> {
        match self {
            Expr::Output(item, pin) => vec![(*item, pin)],
            Expr::Member(whole, _) => whole.outputs(),
            Expr::Index(both) => both.iter().flat_map(Expr::outputs).collect(),
            _ => Vec::new(),
        }
    }

    /// Of the text in it.
    pub fn bytes(&self) -> usize {
        match self {
            Expr::Number(text) | Expr::Text(text) | Expr::Atom(text) | Expr::Output(_, text) => text.len(),
            Expr::Member(whole, name) => whole.bytes() + name.len(),
            Expr::Index(both) => both[0].bytes() + both[1].bytes(),
            Expr::Bool(_) | Expr::Unset | Expr::Later(_) => 1,
        }
    }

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

/// One of bpvm's nodes.
#[derive(Debug, Default)]
pub struct Item {
    /// Its `node` field.
    pub kind: String,
    pub form: Form,
    /// Whether `kind` means a standard node, which no name of the program may then hide.
    pub is_standard: bool,
    pub inputs: Vec<(String, Expr)>,
    /// Its first output, and whether it has others.
    pub first_output: (String, bool),
    /// `Then` stands for the only exec output, whatever its name.
    pub links: Vec<(String, Goal)>,
    pub params: Vec<String>,
    /// What its id is made from, if not from its kind.
    pub stem: Option<String>,
    /// The node of Unreal's that it is a part of.
    pub origin: Origin,
    /// Whether it stands for that node, and so has its position, comment and notes.
    pub is_main: bool,
    pub at: Option<(i64, i64)>,
    pub size: Option<(i64, i64)>,
    pub comment: String,
}

/// How an item may be written.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Form {
    /// As a node, with exec pins.
    #[default]
    Impure,
    /// As a node where chains start.
    Start,
    /// As a node, with no exec pins.
    Pure,
    /// Also as a call of this name, with its inputs in order.
    Call(String),
    /// Also as such a call on its last input.
    Method(String),
    /// Also as an operator, with its symbol and how tightly it binds.
    Binary(&'static str, u8),
    Prefix(&'static str),
    Select,
    Array,
}

/// An item and an exec input of it, which is empty for the first.
#[derive(Clone, Debug)]
pub struct Goal(pub usize, pub String);

impl Goal {
    pub fn first(item: usize) -> Self {
        Goal(item, String::new())
    }
}

impl Item {
    pub fn new(kind: impl Into<String>, form: Form) -> Self {
        Item { kind: kind.into(), form, first_output: ("ReturnValue".to_owned(), false), ..Item::default() }
    }

    pub fn impure(kind: impl Into<String>) -> Self {
        Item::new(kind, Form::Impure)
    }

    pub fn standard(kind: &str, form: Form) -> Self {
        Item { is_standard: true, ..Item::new(kind, form) }
    }

    pub fn with(mut self, pin: &str, expr: Expr) -> Self {
        self.inputs.push((pin.to_owned(), expr));
        self
    }

    pub fn leading(mut self, pin: &str, goal: usize) -> Self {
        self.links.push((pin.to_owned(), Goal::first(goal)));
        self
    }

    pub fn named(self, stem: impl Into<String>) -> Self {
        Item { stem: Some(stem.into()), ..self }
    }

    pub fn is_pure(&self) -> bool {
        !matches!(self.form, Form::Impure | Form::Start)
    }
}

/// A string as a wire expression spells it.
fn text_literal(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'").replace('\n', "\\n").replace('\t', "\\t"))
}
