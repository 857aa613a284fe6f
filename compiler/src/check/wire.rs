//! Checks a wire expression, and turns each call and operator in it into a node.

use bpvm_vm::bytecode::{Type, TypeId};
use bpvm_vm::catalog::{Body, Effect};

use super::argument::Argument;
use super::builder::{Builder, PENDING};
use super::graph::{Action, Input, NodeId, Operand, Source};
use super::placing::Placing;
use super::scope::placed_actor;
use super::template::Template;
use crate::declare::signature::Pin;
use crate::declare::types::{NONE, UNKNOWN};
use crate::declare::uses::{Referent, Side};
use crate::diagnostics::{Problem, Span};
use crate::model::expression::CONSTANTS;
use crate::model::expression::{Expr, ExprKind, expression};
use crate::model::syntax::{Literal, Text, Value, Word};
use crate::names::{Found, loosely_equal};

/// What a bare name in an expression stands for.
pub enum Binding {
    Node(NodeId),
    Place(Operand),
}

impl Builder<'_, '_> {
    pub fn wire(&mut self, text: &Text) -> Argument {
        match expression(text) {
            Ok(expr) => self.argument(&expr),
            Err(problem) => Argument::new(self.recover(Err(problem)), Span::NOWHERE),
        }
    }

    pub fn argument(&mut self, expr: &Expr) -> Argument {
        let input = self.expression(expr);
        Argument::new(self.recover(input), expr.span)
    }

    /// Applies a built-in node.
    pub fn operator(&mut self, name: Word, arguments: Vec<Argument>) -> Result<Input, Problem> {
        let template = self.resolver().builtin(name, Placing::Call { count: arguments.len(), written: &[] })?;
        Ok(self.step(template, name, arguments.into_iter().map(Some).collect(), false))
    }

    pub fn class_constant(&mut self, name: Word) -> Result<Input, Problem> {
        let class = self.symbols.expect_class(self.scope.home, name)?;
        Ok(Operand::bits(self.symbols.types.class(class), class.value()).into())
    }

    /// Resolves a bare name to a node, a local, a variable or a constant. An exact match beats a loose one.
    pub fn find(&self, word: Word) -> Option<Binding> {
        let constant = || self.scope.any_constant(self.symbols, word).map(Binding::Place);
        if self.scope.constant {
            return constant();
        }
        let name = word.text;
        let node = |&id: &Option<NodeId>| id.map_or(Binding::Place(Operand::UNKNOWN), Binding::Node);
        let exact = self.scope.exact(self.symbols, name).map(Binding::Place).or_else(|| self.ids.exact(name).map(node));
        let loose = || {
            let places =
                self.scope.loose(self.symbols, name).into_iter().map(|(name, place)| (name, Binding::Place(place)));
            Found::only(places.chain(self.ids.loose(name).map(|(name, id)| (name, node(id))))).one()
        };
        let imported = || self.scope.imported_constant(self.symbols, word).map(Binding::Place);
        exact.or_else(imported).or_else(loose).or_else(constant)
    }

    fn expression(&mut self, expr: &Expr) -> Result<Input, Problem> {
        if self.problems.is_full() {
            return Ok(Operand::UNKNOWN.into());
        }
        let span = expr.span;
        let mut arguments = |exprs: &[Expr]| exprs.iter().map(|expr| self.argument(expr)).collect::<Vec<_>>();
        let operand = match &expr.kind {
            &ExprKind::Bool(value) => Operand::bits(TypeId::BOOL, value),
            &ExprKind::Integer(value) => integer(value),
            &ExprKind::Float(value) => Operand::bits(TypeId::FLOAT, value),
            ExprKind::Text(text) => Operand::text(text),
            ExprKind::None => Operand::new(NONE, Source::Default),
            ExprKind::This => self.scope.this(span)?,
            ExprKind::Name(text) => self.name(Word { text, span })?,
            ExprKind::Member(whole, name) => return self.member(whole, *name),
            ExprKind::Index(container, index) => return self.element(container, index),
            ExprKind::Call { target, name, arguments } => return self.call(target.as_deref(), *name, arguments),
            ExprKind::Array(items) => {
                let arguments = arguments(items);
                return self.operator(Word { text: "MakeArray", span }, arguments);
            }
            ExprKind::Unary(operator, operand) => {
                let arguments = arguments(std::slice::from_ref(operand));
                return self.operator(*operator, arguments);
            }
            ExprKind::Select(operands) => {
                let arguments = arguments(&operands[..]);
                return self.operator(Word { text: "Select", span }, arguments);
            }
            ExprKind::Chain(first, rest) => return self.chain(first, rest),
        };
        Ok(operand.into())
    }

    fn chain(&mut self, first: &Expr, rest: &[(Word, Expr)]) -> Result<Input, Problem> {
        let mut left = self.argument(first);
        for (operator, right) in rest {
            if self.problems.is_full() {
                break;
            }
            let arguments = vec![left, self.argument(right)];
            left = Argument::new(self.operator(*operator, arguments)?, first.span.to(right.span));
        }
        Ok(left.input)
    }

    /// Fails if `name` is the former name of a node or a variable.
    fn refuse_former_name(&self, name: Word) -> Result<(), Problem> {
        if self.scope.constant || self.ids.exact(name.text).is_some() {
            return Ok(());
        }
        if self.scope.exact(self.symbols, name.text).is_none() {
            self.refuse_former_id(name)?;
        }
        self.scope.refuse_former_variable(self.symbols, name)
    }

    fn name(&mut self, name: Word) -> Result<Operand, Problem> {
        self.refuse_former_name(name)?;
        match self.find(name) {
            Some(Binding::Place(place)) => {
                self.scope.note_place(self.symbols, name, &place);
                Ok(place)
            }
            Some(Binding::Node(id)) => {
                self.note_id(name);
                self.pin(id, 0, name)
            }
            None if self.scope.constant => {
                let problem =
                    Problem::new(name.span, format!("a default is a constant, so it cannot name `{}`", name.text));
                Err(problem.suggest(name.text, self.symbols.constant_names.names()).help(format!(
                    "text has quotes, as in `'{}'`, and a variant comes after its enum and a dot",
                    name.text
                )))
            }
            None => {
                let place = self.scope.standard_variable(self.symbols, name.text).ok_or_else(|| self.unknown(name))?;
                self.scope.note_place(self.symbols, name, &place);
                Ok(place)
            }
        }
    }

    fn unknown(&self, Word { text, span }: Word) -> Problem {
        let problem = Problem::new(span, format!("there is no node or variable named `{text}`"));
        let problem = self.symbols.unless_inherited(self.scope.home, problem);
        let enums = || {
            self.symbols
                .type_layers(self.scope.home)
                .flat_map(|types| types.iter())
                .filter(|(_, (ty, _))| self.symbols.types.is_enum(*ty))
        };
        let owner = enums()
            .find(|(_, (ty, _))| self.symbols.variants.get(ty).is_some_and(|variants| variants.exact(text).is_some()));
        let ty = self.symbols.find_type(self.scope.home, text).map(|ty| &self.symbols.types[ty]);
        let help = match (text, ty, owner) {
            ("null" | "nil" | "nullptr" | "NULL", ..) => {
                return problem.replace(text, ["None"], "the lack of an object is written `None`".to_owned());
            }
            ("this", ..) => return problem.replace(text, ["Self"], "this object is written `Self`".to_owned()),
            (_, Some(Type::Object(_)), _) => {
                format!("`{text}` is a class: `Class({text})` is its value, and only its instances have variables")
            }
            (.., Some((owner, _))) => {
                let variant = format!("{owner}.{text}");
                return problem.replace(text, [&variant], format!("a variant comes after its enum: `{variant}`"));
            }
            _ => {
                let near =
                    self.scope.names(self.symbols).chain(enums().map(|(name, _)| &**name)).chain(self.ids.names());
                let constants = CONSTANTS.into_iter().filter(|word| loosely_equal(word, text));
                let problem = problem.suggest(text, constants.chain(near));
                return problem.help(format!("text in a wire has quotes: `'{text}'`"));
            }
        };
        problem.help(help)
    }

    fn pin(&mut self, id: NodeId, pin: usize, name: Word) -> Result<Operand, Problem> {
        let node = &self.graph.nodes[id];
        match node.outputs.get(pin) {
            None => Err(Problem::new(name.span, format!("the node `{}` has no data output", node.id))),
            // Only a cycle leaves an output untyped, and that has been reported.
            Some(&PENDING) => Ok(Operand::UNKNOWN),
            Some(_) if node.is_disabled => Ok(Operand::new(self.output(id, pin).ty, Source::Default)),
            Some(_) => Ok(self.output(id, pin)),
        }
    }

    fn member(&mut self, whole: &Expr, name: Word) -> Result<Input, Problem> {
        let ExprKind::Name(first) = whole.kind else {
            let whole = self.expression(whole)?;
            return self.part(whole, name);
        };
        let first = Word { text: first, span: whole.span };
        let named = self.find(first);
        let ty = self.symbols.look_up_type(self.scope.home, first);
        // It is an error if the name could mean either of two types.
        let enumeration = ty.map(|ty| ty.filter(|&ty| self.symbols.types.is_enum(ty))).transpose();
        if named.is_none()
            && let Some(ty) = enumeration
        {
            return self.variant(first, ty?, name);
        }
        let part = match named {
            Some(Binding::Node(id)) => {
                self.note_id(first);
                self.refuse_former_name(first).and_then(|()| self.node_member(id, name))
            }
            _ => self.name(first).and_then(|whole| self.part(whole.into(), name)),
        };
        match (part, enumeration) {
            // A variable `Mood` does not hide the variants of the enum `Mood`.
            (Err(problem), Some(ty)) => {
                self.problems.dismiss(problem);
                self.symbols.uses.withdraw(first);
                self.variant(first, ty?, name)
            }
            (part, _) => part,
        }
    }

    fn variant(&mut self, enumeration: Word, ty: TypeId, name: Word) -> Result<Input, Problem> {
        self.symbols.uses.note(enumeration, Referent::Type(ty));
        self.converter().named(name, ty).map(Input::from)
    }

    /// A pin of the node, or else a member of its first output.
    fn node_member(&mut self, id: NodeId, name: Word) -> Result<Input, Problem> {
        let node = self.graph.nodes[id].id.clone();
        let signature = self.graph.nodes[id].signature.clone();
        if let Some(&pin) = signature.outputs.find(name.text).one() {
            self.note_pin(name, id, Side::Output, pin);
            return self.pin(id, pin, name).map(Input::from);
        }
        let first = self.pin(id, 0, name)?;
        let has_members = matches!(self.symbols.types[first.ty], Type::Struct { .. } | Type::Object(_));
        self.part(first.into(), name).map_err(|problem| {
            let no_pin = || Problem::new(name.span, format!("the node `{node}` has no output `{}`", name.text));
            (if has_members { problem } else { no_pin() }).choices(
                name.text,
                "the node's outputs are",
                signature.outputs.names(),
            )
        })
    }

    /// A struct's field or an object's variable.
    fn part(&mut self, Input { steps, operand }: Input, name: Word) -> Result<Input, Problem> {
        let lacks = |what| {
            Problem::new(name.span, format!("`{}` has no {what} `{}`", self.symbols.types.spell(operand.ty), name.text))
        };
        let operand = match self.symbols.types[operand.ty] {
            _ if operand.ty == UNKNOWN => operand,
            Type::Object(class) => {
                let on_self = matches!(operand.source, Source::This);
                let reach = |field| {
                    if on_self { Source::Variable(field) } else { Source::Member(operand.clone().into(), field) }
                };
                if let Some(actor) = placed_actor(self.symbols, class, name.text, reach) {
                    self.scope.note_place(self.symbols, name, &actor);
                    return Ok(Input { steps, operand: actor });
                }
                let field = self.symbols.use_field(class, name, false, self.scope.access())?;
                if self.scope.constant && self.symbols.fields[field].property.is_some() {
                    let message = format!("`{}` is a property, so it cannot be part of a default", name.text);
                    return Err(Problem::new(name.span, message));
                }
                let source = if on_self { Source::Variable(field) } else { Source::Member(operand.into(), field) };
                Operand::new(self.symbols.fields[field].pin.ty, source)
            }
            _ if operand.ty == TypeId::TEXT => return Err(lacks("member").help("`ToString(...)` shows a text")),
            Type::Struct { .. } => {
                let declared = &self.symbols.structs[&operand.ty];
                let index = declared.names.find(name.text).one();
                let &index =
                    index.ok_or_else(|| lacks("field").choices(name.text, "its fields are", declared.names.names()))?;
                self.symbols.uses.note(name, Referent::Part(operand.ty, index));
                Operand::new(declared.fields[index].ty, Source::Field(operand.into(), index))
            }
            Type::String => return Err(lacks("member").help("nodes take text as an argument, as in `Len(...)`")),
            Type::Array(_) | Type::Set(_) | Type::Map(..) => {
                return Err(lacks("member").help("nodes take a container as an argument, as in `Length(...)`"));
            }
            _ => return Err(lacks("member")),
        };
        Ok(Input { steps, operand })
    }

    fn element(&mut self, container: &Expr, index: &Expr) -> Result<Input, Problem> {
        let Input { mut steps, operand } = self.argument(container).input;
        let key = self.argument(index);
        let (pin, item) = match self.symbols.types[operand.ty] {
            _ if operand.ty == UNKNOWN => return Ok(operand.into()),
            Type::Array(item) => (Pin::new("Index", TypeId::INT), item),
            Type::Map(key, value) => (Pin::new("Key", key), value),
            _ => {
                let given = self.symbols.types.spell_one(operand.ty);
                return Err(Problem::new(
                    container.span,
                    format!("only an array or a map has elements, and this is {given}"),
                ));
            }
        };
        let mut key = self.converter().argument(key, &pin, pin.ty)?;
        // An index that is a part of something is copied now. Only a bare variable is read as late as the element itself.
        if matches!(key.operand.unconverted().source, Source::Field(..) | Source::Member(..) | Source::Element(_)) {
            let name = Word { text: "Index", span: index.span };
            key = self.step(Template::copy(pin.ty), name, vec![Some(Argument::new(key, index.span))], false);
        }
        steps.append(&mut key.steps);
        Ok(Input { steps, operand: Operand::new(item, Source::Element(Box::new([operand, key.operand]))) })
    }

    fn call(&mut self, target: Option<&Expr>, name: Word, exprs: &[Expr]) -> Result<Input, Problem> {
        if let (None, "Class", [Expr { kind: ExprKind::Name(text), span }]) = (target, name.text, exprs) {
            return self.class_constant(Word { text, span: *span });
        }
        let target = target.map(|target| self.argument(target));
        let arguments: Vec<_> = exprs.iter().map(|expr| Some(self.argument(expr))).collect();
        let template = match target.as_ref().map(|target| (target.ty(), &self.symbols.types[target.ty()])) {
            _ if self.problems.is_full() => return Ok(Operand::UNKNOWN.into()),
            None => self.resolver().callable(name, Placing::Call { count: exprs.len(), written: exprs })?,
            Some((UNKNOWN, _)) => return Ok(Operand::UNKNOWN.into()),
            Some((_, &Type::Object(class))) => self.resolver().member(class, name)?,
            Some((ty, _)) => {
                let message = format!("only an object has functions, and this is {}", self.symbols.types.spell_one(ty));
                return Err(Problem::new(name.span, message)
                    .help(format!("a node takes it as an argument: `{}(...)`", name.text)));
            }
        };
        self.require_expression(&template, name)?;
        let has_target = target.is_some();
        let arguments = positional(&template, name, arguments, target)?;
        Ok(self.step(template, name, arguments, has_target))
    }

    fn require_expression(&self, template: &Template, name: Word) -> Result<(), Problem> {
        let refused = |reason: &str| Problem::new(name.span, format!("`{}` {reason}", name.text));
        let is_constant = || match template.action {
            Action::Catalog(index) => self.symbols.library.catalog.nodes()[index].forms.iter().all(|form| {
                let has_no_effect =
                    matches!(form.body, Body::Inline(_) | Body::Native { effect: Effect::None | Effect::Warns, .. });
                has_no_effect && !form.inputs.iter().any(|pin| pin.by_ref)
            }),
            _ => !matches!(template.action, Action::Call(_) | Action::Host { .. } | Action::Macro { .. }),
        };
        if !template.signature.is_pure() {
            Err(refused("has exec pins, so it cannot be part of an expression")
                .help("place it as a node, and wire its output"))
        } else if template.signature.outputs.is_empty() {
            Err(refused("has no output"))
        } else if self.scope.constant && !is_constant() {
            Err(refused("is not constant, so it cannot be part of a default")
                .help("set the value in `BeginPlay` instead"))
        } else {
            Ok(())
        }
    }
}

/// Puts arguments on the first pins of a node, and its target, if any, on the last.
pub fn positional(
    template: &Template,
    name: Word,
    mut arguments: Vec<Option<Argument>>,
    target: Option<Argument>,
) -> Result<Vec<Option<Argument>>, Problem> {
    let pins = &template.signature.form().inputs;
    let pins = &pins[..pins.len() - usize::from(target.is_some())];
    if let Some(Some(extra)) = arguments.get(pins.len()) {
        let message = format!("`{}` takes {} input{}", name.text, pins.len(), if pins.len() == 1 { "" } else { "s" });
        let problem = Problem::new(extra.span, message).label("one too many");
        return Err(problem.listing("its inputs are", pins.iter().map(|pin| &pin.name)));
    }
    arguments.resize_with(pins.len(), || None);
    arguments.extend(target.map(Some));
    Ok(arguments)
}

/// Whether an entry of `values` is a `None` that leaves a pin of this type as it is.
pub fn is_left_out(value: &Value, ty: &Type) -> bool {
    value.is_none && !matches!(ty, Type::Enum { variants, .. } if variants.iter().any(|variant| variant == "None"))
}

/// An entry of `values`.
pub fn value(value: &Value) -> Argument {
    let operand = match &value.literal {
        &Literal::Bool(value) => Operand::bits(TypeId::BOOL, value),
        &Literal::Integer(value) => integer(value),
        &Literal::Float(value) => Operand::bits(TypeId::FLOAT, value),
        Literal::Text(text) => Operand::text(text),
    };
    Argument { is_from_values: true, ..Argument::new(operand, value.span) }
}

fn integer(value: i64) -> Operand {
    Operand::bits(if i32::try_from(value).is_ok() { TypeId::INT } else { TypeId::INT64 }, value)
}
