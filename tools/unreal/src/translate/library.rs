//! Calls of the functions that the `kismet` table has, and Unreal's operators.

use super::values::{binary_item, keyed, select_item};
use super::{Done, Translator};
use crate::declare::{Param, Routine, Schema, variant_key};
use crate::draft::{Expr, Form, Item, Typed};
use crate::kismet::{self, Function, Generics, Input};
use crate::standard::data;
use crate::types::Ty;
use bpvm_compiler::model::expression::{ExprKind, expression};
use bpvm_compiler::model::syntax::Text;

/// Inputs that change nothing without a screen, or that only a vector's `==` has use for.
const IDLE_PINS: [&str; 6] = ["bPrintToScreen", "bPrintToLog", "TextColor", "Duration", "Key", "ErrorTolerance"];

/// The values of a function's inputs, and the first item that it has added.
struct Scope<'f> {
    arguments: Vec<(&'f str, Expr)>,
    start: usize,
}

impl Translator<'_, '_> {
    pub(super) fn library_call(&mut self, class: &str, name: &str) -> Done {
        let node = self.node();
        if matches!(node.class, "PromotableOperator" | "CommutativeAssociativeBinaryOperator")
            && node.input("B").is_some()
        {
            return self.operator(class, name);
        }
        let function = kismet::find(class, name).find(|function| self.suits(function))?;
        let mut values = Vec::new();
        for input in &function.inputs {
            values.push(match (input.names[0], self.pin_for(input)) {
                ("Event", _) => Some(self.timer_event()?),
                ("self", _) => Some(self.target("Actor", true)),
                (_, Some(pin))
                    if input.ty == Ty::Name && !self.pin(pin).is_fed() && matches!(self.pin(pin).ty, Ty::Enum(_)) =>
                {
                    self.ignore(pin);
                    Some(Expr::Text(variant_key(&self.pin(pin).value).to_owned()).typed(Ty::Name))
                }
                (_, Some(pin)) if input.ty.is_container() => Some(self.read_place(pin)),
                (_, pin) => pin.map(|pin| self.input(pin)),
            });
        }
        self.ignore_idle_pins();
        let pins: Vec<Option<usize>> = function.outputs.iter().map(|(name, _)| self.output_for(name)).collect();
        let is_impure = self.is_impure(&function);
        let is_unread = !node.outputs().any(|(pin, _)| node.is_linked(pin));
        let wanted = |at: usize| {
            pins.get(at).copied().flatten().is_some_and(|pin| node.is_linked(pin))
                || at == 0 && (is_impure || is_unread)
        };
        let (arguments, generics) = self.arguments(&function, values);
        let results = match (node.is_pure(), is_impure) {
            (true, true) => self.apply_purely(name, &function, arguments, &generics),
            _ => self.apply(&function, arguments, &generics, &wanted),
        };
        let results: Vec<_> = results.into_iter().filter_map(|(at, value)| Some((pins[at]?, value))).collect();
        match (node.is_pure(), is_impure) {
            (false, false) => self.store(results, name),
            _ => results.into_iter().for_each(|(pin, value)| self.give(pin, value)),
        }
        if let (false, true) = (node.is_pure(), is_impure) {
            let item = self.items.iter().rposition(|item| !item.is_pure())?;
            self.begin(item);
            self.go_on(item);
        }
        Some(())
    }

    /// What a function of the table gives for one value, and its defaults.
    pub(super) fn library_value(&mut self, class: &str, name: &str, value: Typed) -> Option<Typed> {
        self.apply_to(&kismet::find(class, name).next()?, vec![Some(value)])
    }

    /// A part of a split pin. That of a transform is what Unreal's break node gives, which is not always the field.
    pub(super) fn part(&mut self, whole: Typed, name: &str, ty: &Ty) -> Typed {
        let function =
            kismet::find("KismetMathLibrary", "BreakTransform").find(|function| function.inputs[0].ty == whole.ty);
        let Some(function) = function.filter(|_| name == "Rotation") else { return self.field(whole, name, ty) };
        let (arguments, generics) = self.arguments(&function, vec![Some(whole)]);
        let mut results = self.apply(&function, arguments, &generics, &|at| function.outputs[at].0 == name);
        results.remove(0).1
    }

    /// Its function names only the operator, as the types come from its pins. It may have more than two of those.
    fn operator(&mut self, class: &str, name: &str) -> Done {
        let node = self.node();
        let (output, result) = node.outputs().next()?;
        let mut operands = node.inputs().filter(|(_, pin)| pin.name.len() == 1);
        let (first, pin) = operands.next()?;
        let (mut value, mut ty) = (self.input(first), pin.ty.clone());
        for (next, pin) in operands {
            let (function, is_swapped) = self.promoted(class, name, [&ty, &pin.ty], &result.ty)?;
            let mut values = vec![Some(value), Some(self.input(next))];
            if is_swapped {
                values.reverse();
            }
            values.extend(function.inputs[2..].iter().map(|input| self.pin_for(input).map(|pin| self.input(pin))));
            value = self.apply_to(&function, values)?;
            ty = value.ty.clone();
        }
        self.ignore_idle_pins();
        self.give(output, value);
        Some(())
    }

    /// The function for an operator on these types, and whether it takes them the other way round.
    fn promoted(&self, class: &str, name: &str, [a, b]: [&Ty; 2], result: &Ty) -> Option<(Function, bool)> {
        let operator = name.split('_').next().unwrap_or(name);
        let named = |a: &Ty, b: &Ty| {
            let word = |ty: &Ty| if let Ty::Struct(name) = ty { name.to_string() } else { format!("{ty:?}") };
            format!("{operator}_{}{}", word(a), word(b))
        };
        let mut names = Vec::new();
        if self.node().class == "PromotableOperator" {
            if let (Some(_), Some(_), Some(widest)) =
                (a.rank(), b.rank(), [a, b, result].into_iter().max_by_key(|ty| ty.rank()))
            {
                names.push((named(widest, widest), false));
            }
            names.push((named(a, b), false));
            names.extend(b.rank().map(|_| (named(a, &Ty::Float), false)));
            names.extend(a.rank().filter(|_| operator == "Multiply").map(|_| (named(b, &Ty::Float), true)));
            names.extend([(named(a, a), false), (named(b, b), false)]);
        }
        names.push((name.to_owned(), false));
        names.into_iter().find_map(|(name, is_swapped)| {
            let types = if is_swapped { [b, a] } else { [a, b] };
            let takes = |function: &Function| {
                function.inputs.len() >= 2
                    && function.inputs.iter().zip(types).all(|(input, ty)| self.can_convert(ty, &input.ty))
            };
            Some((kismet::find(class, &name).find(takes)?, is_swapped))
        })
    }

    fn pin_for(&self, input: &Input) -> Option<usize> {
        input.names.iter().find_map(|name| self.node().input(name))
    }

    fn output_for(&self, name: &str) -> Option<usize> {
        self.node().output(if self.node().class == "EaseFunction" { "Result" } else { name })
    }

    fn ignore_idle_pins(&mut self) {
        let idle = self.node().inputs().filter(|(_, pin)| IDLE_PINS.contains(&&*pin.name) && !pin.is_fed());
        idle.for_each(|(pin, _)| self.ignore(pin));
    }

    /// Whether the node has the function's pins. Those of one name differ between versions.
    fn suits(&self, function: &Function) -> bool {
        let (node, mut generics) = (self.node(), Generics::default());
        let takes = |input: &Input| match self.pin_for(input).map(|pin| &self.pin(pin).ty) {
            _ if matches!(input.names[0], "Event" | "self") => true,
            _ if input.wants_strings() && !self.pin_for(input).is_some_and(|pin| self.ignores_case(pin)) => false,
            Some(ty) => {
                generics.bind(&input.ty, ty);
                self.can_convert(ty, &generics.fill(&input.ty))
            }
            None => input.default.is_some() || input.ty == Ty::Bool,
        };
        let gives = |(pin, _)| {
            !node.is_linked(pin) || function.outputs.iter().any(|(name, _)| self.output_for(name) == Some(pin))
        };
        function.inputs.iter().all(takes)
            && node.outputs().all(gives)
            && !(node.is_pure() && function.outputs.is_empty())
    }

    fn is_impure(&self, function: &Function) -> bool {
        matches!(parse(&function.bodies[0]), ExprKind::Call { name, .. } if !self.standard.is_pure(name.text))
    }

    fn apply_to(&mut self, function: &Function, values: Vec<Option<Typed>>) -> Option<Typed> {
        let (arguments, generics) = self.arguments(function, values);
        self.apply(function, arguments, &generics, &|at| at == 0).pop().map(|(_, value)| value)
    }

    /// An expression for each input. One that has no value gets its default.
    fn arguments(&mut self, function: &Function, mut values: Vec<Option<Typed>>) -> (Vec<Expr>, Generics) {
        let mut generics = Generics::default();
        values.resize(function.inputs.len(), None);
        for (input, value) in function.inputs.iter().zip(&values) {
            value.iter().for_each(|value| generics.bind(&input.ty, &value.ty));
        }
        if let Some(remark) = function.remark() {
            self.differs(remark);
        }
        if let ([a, b], [Some(_), Some(_)], ExprKind::Chain(_, rest)) =
            (&function.inputs[..], &values[..], parse(&function.bodies[0]))
            && a.ty == b.ty
            && rest.len() == 1
            && (a.ty.rank().is_some() || a.ty == Ty::Name)
        {
            return (self.alike(values.into_iter().flatten().collect(), &a.ty), generics);
        }
        let argument = |(input, value): (&Input, Option<Typed>)| match (value, generics.fill(&input.ty), &input.default)
        {
            (Some(value), ..) if input.names[0] == "self" => value.expr,
            (Some(value), ty, _)
                if input.ty.is_container() || matches!(input.ty, Ty::Class(_)) && kismet::is_generic(&input.ty) =>
            {
                self.exact(value, &ty)
            }
            (Some(value), ty, _) if kismet::is_generic(&input.ty) => self.argument(value, &ty),
            (Some(value), ty, _) => self.operand(value, &ty),
            (None, ty, None) => self.program.schema.zero(&ty).expr,
            (None, ty, Some(default)) => {
                match self.evaluate(&parse(default), &Scope { arguments: Vec::new(), start: 0 }) {
                    number @ Expr::Number(_) => self.fit(number.typed(Ty::Int), &ty),
                    other => other,
                }
            }
        };
        (function.inputs.iter().zip(values).map(argument).collect(), generics)
    }

    /// The outputs that are `wanted`, with their positions.
    fn apply(
        &mut self,
        function: &Function,
        arguments: Vec<Expr>,
        generics: &Generics,
        wanted: &dyn Fn(usize) -> bool,
    ) -> Vec<(usize, Typed)> {
        let arguments = function.inputs.iter().map(|input| input.names[0]).zip(arguments).collect();
        let (scope, mut results) = (Scope { arguments, start: self.items.len() }, Vec::new());
        for (at, body) in function.bodies.iter().enumerate().filter(|&(at, _)| wanted(at)) {
            let expr = self.evaluate(&parse(body), &scope);
            results.extend(function.outputs.get(at).map(|(_, ty)| (at, expr.typed(generics.fill(ty)))));
        }
        results
    }

    /// For a node that is pure in Unreal and not here: wraps it in a pure function.
    fn apply_purely(
        &mut self,
        name: &str,
        function: &Function,
        arguments: Vec<Expr>,
        generics: &Generics,
    ) -> Vec<(usize, Typed)> {
        let inputs = keyed(function.inputs.iter().map(|input| Param::new(input.names[0], generics.fill(&input.ty))));
        let signature =
            Routine { name: name.to_owned(), inputs, ..Routine::pure([], generics.fill(&function.outputs[0].1)) };
        let routine = self.helper(signature, |this| {
            let names = function.inputs.iter().map(|input| Expr::atom(input.names[0])).collect();
            let result = this.apply(function, names, generics, &|at| at == 0).pop();
            let call = this.items.len() - 1;
            let done = this.returning(result.map_or(Expr::Unset, |(_, value)| value.expr));
            this.chain(call, "Then", done);
            call
        });
        vec![(0, self.invoke(&routine, arguments))]
    }

    fn evaluate(&mut self, kind: &ExprKind, scope: &Scope) -> Expr {
        let argument = |kind: &ExprKind| match kind {
            ExprKind::Name(name) => scope.arguments.iter().find(|(own, _)| own == name).map(|(_, expr)| expr.clone()),
            _ => None,
        };
        match kind {
            ExprKind::Bool(value) => Expr::Bool(*value),
            ExprKind::Integer(number) => Expr::number(number),
            ExprKind::Float(number) => Expr::Number(format!("{number:?}")),
            ExprKind::Text(text) => Expr::Text(text.clone()),
            ExprKind::Name(name) => argument(kind).unwrap_or_else(|| Expr::atom(*name)),
            ExprKind::Member(whole, name) => match (self.evaluate(&whole.kind, scope), &whole.kind) {
                (Expr::Output(item, _), ExprKind::Call { .. }) if self.has_output(item, name.text) => {
                    Expr::output(item, name.text)
                }
                (Expr::Atom(enumeration), _) if argument(&whole.kind).is_none() => {
                    Expr::Atom(format!("{enumeration}.{}", name.text))
                }
                (whole, _) => whole.member(name.text),
            },
            ExprKind::Call { name, arguments, .. } => {
                let arguments = arguments.iter().map(|each| self.evaluate(&each.kind, scope)).collect::<Vec<_>>();
                if !Schema::is_built_in(name.text) {
                    return self.shared(self.standard_item(name.text, arguments), scope);
                }
                let ty = Ty::structure(name.text);
                let given = self.program.schema.fields(&ty).map(|field| field.name.clone()).zip(arguments).collect();
                self.result_or_constant(self.make_item(&ty, given))
            }
            ExprKind::Unary(operator, operand) => match (operator.text, self.evaluate(&operand.kind, scope)) {
                ("Negate", Expr::Number(number)) if !number.starts_with('-') => Expr::Number(format!("-{number}")),
                (name, operand) => {
                    let symbol = if name == "Not" { "!" } else { "-" };
                    self.shared(Item::standard(name, Form::Prefix(symbol)).with("A", operand), scope)
                }
            },
            ExprKind::Chain(first, rest) => {
                rest.iter().fold(self.evaluate(&first.kind, scope), |left, (operator, right)| {
                    match (operator.text, left, self.evaluate(&right.kind, scope)) {
                        ("Equal", Expr::Text(a), Expr::Text(b)) if matches!(right.kind, ExprKind::Text(_)) => {
                            Expr::Bool(a == b)
                        }
                        ("Equal", Expr::Number(a), Expr::Number(b)) if is_integer(&a) && is_integer(&b) => {
                            Expr::Bool(a == b)
                        }
                        (name, left, right) => self.shared(binary_item(name, left, right), scope),
                    }
                })
            }
            ExprKind::Select(parts) => {
                let [condition, if_true, if_false] = &**parts;
                // An input that is wired to a node must run whichever is chosen.
                let runs = |arm: &ExprKind| argument(arm).is_some_and(|expr| !expr.outputs().is_empty());
                match self.evaluate(&condition.kind, scope) {
                    Expr::Bool(true) if !runs(&if_false.kind) => self.evaluate(&if_true.kind, scope),
                    Expr::Bool(false) if !runs(&if_true.kind) => self.evaluate(&if_false.kind, scope),
                    condition => {
                        let arms = [if_true, if_false].map(|arm| self.evaluate(&arm.kind, scope));
                        let [if_true, if_false] = arms;
                        self.shared(select_item(condition, if_true, if_false), scope)
                    }
                }
            }
            ExprKind::None | ExprKind::This | ExprKind::Index(..) | ExprKind::Array(_) => Expr::none(),
        }
    }

    fn has_output(&self, item: usize, name: &str) -> bool {
        self.standard
            .get(&self.items[item].kind)
            .is_some_and(|node| data(&node.outputs).iter().any(|pin| pin.name == name))
    }

    /// Adds an item, unless the function has added one like it.
    fn shared(&mut self, item: Item, scope: &Scope) -> Expr {
        match self.items[scope.start..].iter().position(|own| own.kind == item.kind && own.inputs == item.inputs) {
            Some(at) => Expr::Output(scope.start + at, item.first_output.0),
            None => self.result(item),
        }
    }
}

fn is_integer(number: &str) -> bool {
    number.parse::<i64>().is_ok()
}

fn parse(text: &Text) -> ExprKind<'_> {
    expression(text).expect("the table's expressions are well formed").kind
}
