//! Turns the syntax trees of wire expressions and declarations into the forms that are checked. Knows no names and no types.

use bpvm_syntax::{Kind, Node, Tree, binary_operator, unquoted};

use super::explain::expression_error;
use super::syntax::{Text, Word};
use crate::diagnostics::{Problem, Span};

/// The reserved words of expressions.
pub const CONSTANTS: [&str; 4] = ["true", "false", "None", "Self"];

/// A wire expression, borrowing its names from the text.
#[derive(Debug)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExprKind<'a> {
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(String),
    None,
    This,
    Name(&'a str),
    Member(Box<Expr<'a>>, Word<'a>),
    Index(Box<Expr<'a>>, Box<Expr<'a>>),
    Array(Vec<Expr<'a>>),
    Call {
        target: Option<Box<Expr<'a>>>,
        name: Word<'a>,
        arguments: Vec<Expr<'a>>,
    },
    /// A prefix operator, by the name of its node.
    Unary(Word<'a>, Box<Expr<'a>>),
    /// Operators to apply from left to right, by the names of their nodes. A list, so that a long sum is not deep.
    Chain(Box<Expr<'a>>, Vec<(Word<'a>, Expr<'a>)>),
    Select(Box<[Expr<'a>; 3]>),
}

/// `[ref] Name: Type [= default]`.
#[derive(Debug)]
pub struct Declaration<'a> {
    pub by_ref: bool,
    pub name: Word<'a>,
    pub ty: TypeName<'a>,
    /// An expression, not yet parsed.
    pub default: Option<Text>,
}

/// `Name` or `Name<Argument, ...>`.
#[derive(Debug)]
pub struct TypeName<'a> {
    pub name: Word<'a>,
    pub arguments: Vec<TypeName<'a>>,
}

/// Parses the whole of `text` as an expression. The error is its first mistake.
pub fn expression(text: &Text) -> Result<Expr<'_>, Problem> {
    let tree = Tree::expression(&**text);
    Converter(text).expression(outermost(text, &tree, usize::MAX)?)
}

/// Parses the whole of `text` as a declaration. A mistake in its default is found when that is parsed in turn.
pub fn declaration(text: &Text) -> Result<Declaration<'_>, Problem> {
    let tree = Tree::declaration(&**text);
    let child = |kind| tree.outermost()?.children().find(|child| child.kind() == kind);
    let default = child(Kind::Equals).map(|sign| sign.range().end..text.len());
    outermost(text, &tree, default.as_ref().map_or(usize::MAX, |default| default.start))?;
    Ok(Declaration {
        by_ref: child(Kind::Ref).is_some(),
        name: Converter(text).word(child(Kind::Name).expect(WHOLE)),
        ty: Converter(text).type_name(child(Kind::Type).expect(WHOLE)),
        default: default.map(|range| text.excerpt(range)),
    })
}

/// Parses a type that stands alone.
pub fn type_name(text: &Text) -> Result<TypeName<'_>, Problem> {
    let tree = Tree::type_name(&**text);
    Ok(Converter(text).type_name(outermost(text, &tree, usize::MAX)?))
}

/// How tightly the binary operator with this symbol binds.
pub fn precedence(symbol: &str) -> Option<u8> {
    binary_operator(symbol).map(|(_, precedence)| precedence)
}

const WHOLE: &str = "a tree with no mistakes lacks nothing";

/// What `tree` holds, unless it has a mistake that starts before `end`.
fn outermost<'t>(text: &Text, tree: &'t Tree, end: usize) -> Result<Node<'t>, Problem> {
    match tree.mistakes().first() {
        Some(mistake) if mistake.range.start < end => Err(expression_error(text, mistake)),
        _ => Ok(tree.outermost().expect(WHOLE)),
    }
}

/// Converts the nodes of a tree of this text that has no mistakes.
#[derive(Clone, Copy)]
struct Converter<'a>(&'a Text);

impl<'a> Converter<'a> {
    fn expression(self, node: Node) -> Result<Expr<'a>, Problem> {
        let Word { text, span } = self.word(node);
        let kind = match node.kind() {
            Kind::Name => match text {
                "true" | "false" => ExprKind::Bool(text == "true"),
                "None" => ExprKind::None,
                "Self" => ExprKind::This,
                _ => ExprKind::Name(text),
            },
            Kind::Number => match text.parse() {
                Ok(whole) => ExprKind::Integer(whole),
                Err(_) if text.contains(['.', 'e', 'E']) => ExprKind::Float(text.parse().expect(WHOLE)),
                Err(_) => return Err(Problem::too_large_for_int64(span)),
            },
            Kind::Quoted => ExprKind::Text(unquoted(text).expect(WHOLE)),
            Kind::Array => ExprKind::Array(self.list(node)?),
            _ => self.compound(node)?,
        };
        Ok(Expr { kind, span })
    }

    fn compound(self, node: Node) -> Result<ExprKind<'a>, Problem> {
        let is_punctuation =
            |kind| matches!(kind, Kind::Space | Kind::Dot | Kind::Open | Kind::Close | Kind::Question | Kind::Colon);
        let mut parts = node.children().filter(|child| !is_punctuation(child.kind()));
        let first = parts.next().expect(WHOLE);
        let mut next = || parts.next().expect(WHOLE);
        let boxed = |node| self.expression(node).map(Box::new);
        Ok(match node.kind() {
            Kind::Member => ExprKind::Member(boxed(first)?, self.word(next())),
            Kind::Index => ExprKind::Index(boxed(first)?, boxed(next())?),
            Kind::Call => match (next(), parts.next()) {
                (name, Some(arguments)) => ExprKind::Call {
                    target: Some(boxed(first)?),
                    name: self.word(name),
                    arguments: self.list(arguments)?,
                },
                (arguments, None) => {
                    ExprKind::Call { target: None, name: self.word(first), arguments: self.list(arguments)? }
                }
            },
            Kind::Unary => {
                let text = if first.text() == "-" { "Negate" } else { "Not" };
                ExprKind::Unary(Word { text, ..self.word(first) }, boxed(next())?)
            }
            Kind::Select => ExprKind::Select(Box::new([
                self.expression(first)?,
                self.expression(next())?,
                self.expression(next())?,
            ])),
            Kind::Chain => {
                let first = boxed(first)?;
                let mut rest = Vec::new();
                while let (Some(operator), Some(operand)) = (parts.next(), parts.next()) {
                    let (text, _) = binary_operator(operator.text()).expect(WHOLE);
                    rest.push((Word { text, ..self.word(operator) }, self.expression(operand)?));
                }
                ExprKind::Chain(first, rest)
            }
            _parenthesised => self.expression(first)?.kind,
        })
    }

    fn list(self, node: Node) -> Result<Vec<Expr<'a>>, Problem> {
        node.children().filter(|child| child.kind().is_expression()).map(|item| self.expression(item)).collect()
    }

    fn type_name(self, node: Node) -> TypeName<'a> {
        let mut children = node.children();
        let name = self.word(children.next().expect(WHOLE));
        let arguments = children.filter(|child| child.kind() == Kind::Type).map(|argument| self.type_name(argument));
        TypeName { name, arguments: arguments.collect() }
    }

    fn word(self, node: Node) -> Word<'a> {
        let range = node.range();
        Word { text: &self.0.text[range.clone()], span: self.0.part(range) }
    }
}

/// Visits each bare name in an expression, along with the name after its dot.
pub fn mentions(expr: &Expr, member: Option<&str>, visit: &mut impl FnMut(&str, Option<&str>)) {
    let inner: Vec<&Expr> = match &expr.kind {
        ExprKind::Name(name) => return visit(name, member),
        ExprKind::Member(whole, name) => return mentions(whole, Some(name.text), visit),
        ExprKind::Index(container, index) => vec![container, index],
        ExprKind::Array(items) => items.iter().collect(),
        ExprKind::Call { target: None, name: Word { text: "Class", .. }, arguments }
            if matches!(arguments[..], [Expr { kind: ExprKind::Name(_), .. }]) =>
        {
            return;
        }
        ExprKind::Call { target, arguments, .. } => target.as_deref().into_iter().chain(arguments).collect(),
        ExprKind::Unary(_, operand) => vec![operand],
        ExprKind::Chain(first, rest) => std::iter::once(&**first).chain(rest.iter().map(|(_, right)| right)).collect(),
        ExprKind::Select(operands) => operands.iter().collect(),
        _ => return,
    };
    for expr in inner {
        mentions(expr, None, visit);
    }
}
