//! Calls of the functions that the `kismet` table has, and Unreal's operators.

use super::evaluate::Scope;
use super::translator::{GraphTranslator, Translated};
use crate::declare::{Param, Routine, keyed, variant_key};
use crate::draft::{Expr, Typed};
use crate::kismet::{self, Function, Generics, Input};
use crate::types::Ty;
use bpvm_compiler::model::expression::{ExprKind, expression};
use bpvm_compiler::model::syntax::Text;

/// Inputs that are dropped without a note: they only affect the screen or physics, or only matter to a vector's `==`.
const IGNORED_PINS: [&str; 9] = [
    "bPrintToScreen",
    "bPrintToLog",
    "TextColor",
    "Duration",
    "Key",
    "ErrorTolerance",
    "bTeleport",
    "bTeleportPhysics",
    "bWeldSimulatedBodies",
];

impl GraphTranslator<'_, '_> {
    /// Translates a call by the first line of the table that matches the node's pins.
    pub(super) fn library_call(&mut self, class: &str, name: &str) -> Translated {
        let node = self.node();
        if matches!(node.class, "PromotableOperator" | "CommutativeAssociativeBinaryOperator")
            && node.input("B").is_some()
        {
            return self.operator(class, name);
        }
        let function = kismet::find(class, name).find(|function| self.matches_pins(function))?;
        let mut values = Vec::new();
        let mut for_each = None;
        for input in &function.inputs {
            values.push(match (input.names[0], self.pin_for(input)) {
                ("Event", _) => Some(self.timer_event()?),
                ("self", _) => {
                    let mut target = self.target(input.ty.class()?, self.is_impure(&function) && !node.is_disabled());
                    if target.ty.is_container() && self.takes_one_target(&function) {
                        let item = self.add(self.standard_item("ForEachLoop", vec![target.expr]));
                        target = Expr::output(item, "ArrayElement").typed(input.ty.clone());
                        for_each = Some(item);
                    }
                    Some(target)
                }
                (_, Some(pin))
                    if input.ty == Ty::Name
                        && !self.pin(pin).is_wired_or_split()
                        && matches!(self.pin(pin).ty, Ty::Enum(_)) =>
                {
                    self.ignore(pin);
                    Some(Expr::Text(variant_key(&self.pin(pin).value).to_owned()).typed(Ty::Name))
                }
                (_, Some(pin)) if input.ty.is_container() => Some(self.read_place(pin)),
                (_, pin) => pin.map(|pin| self.input(pin)),
            });
        }
        self.skip_ignored_pins();
        let pins: Vec<Option<usize>> = function.outputs.iter().map(|(name, _)| self.output_for(name)).collect();
        let is_impure = self.is_impure(&function);
        let is_unread = !node.outputs().any(|(pin, _)| node.is_linked(pin));
        let wanted = |at: usize| {
            pins.get(at).copied().flatten().is_some_and(|pin| node.is_linked(pin))
                || at == 0 && (is_impure || is_unread)
        };
        let (arguments, generics) = self.arguments(&function, values);
        let results = if node.is_pure() && is_impure {
            self.apply_purely(name, &function, arguments, &generics)
        } else {
            self.apply(&function, arguments, &generics, &wanted)
        };
        let results: Vec<_> = results.into_iter().filter_map(|(at, value)| Some((pins[at]?, value))).collect();
        if !node.is_pure() && !is_impure {
            self.store(results, name);
        } else {
            for (pin, value) in results {
                self.set_output(pin, value);
            }
        }
        if !node.is_pure() && is_impure {
            let item = self.items.iter().rposition(|item| !item.is_pure())?;
            self.map_first_exec_input(for_each.unwrap_or(item));
            match for_each {
                Some(for_each) => {
                    self.link_items(for_each, "LoopBody", item);
                    self.map_exec_output(for_each, "Completed", node.output("then")?);
                }
                None => self.map_first_exec_output(item),
            }
        }
        Some(())
    }

    /// Applies a function of the table to `value`, with defaults for its other inputs.
    pub(super) fn library_value(&mut self, class: &str, name: &str, value: Typed) -> Option<Typed> {
        self.apply_to(&kismet::find(class, name).next()?, vec![Some(value)])
    }

    /// The value of one part of a split output. A transform's rotation goes through `BreakTransform`, as it does in
    /// Unreal, which normalises the angles. So do the parts of a time, which are not its fields.
    pub(super) fn part(&mut self, whole: Typed, name: &str, ty: &Ty) -> Typed {
        let Some(owner) = time_name(&whole.ty).or((name == "Rotation").then_some("Transform")) else {
            return self.field(whole, name, ty);
        };
        let function = kismet::find("KismetMathLibrary", &format!("Break{owner}")).find(|function| {
            function.inputs[0].ty == whole.ty && function.outputs.iter().any(|&(output, _)| output == name)
        });
        let Some(function) = function else { return self.field(whole, name, ty) };
        let (arguments, generics) = self.arguments(&function, vec![Some(whole)]);
        let mut results = self.apply(&function, arguments, &generics, &|at| function.outputs[at].0 == name);
        results.remove(0).1
    }

    /// The value of a split input, if it is a time. `parts` are its pins, by name.
    pub(super) fn make_time(&mut self, ty: &Ty, parts: &[(&str, usize)]) -> Option<Typed> {
        let function = kismet::find("KismetMathLibrary", &format!("Make{}", time_name(ty)?)).next()?;
        let part = |input: &Input| parts.iter().find(|(name, _)| input.names.contains(name));
        let values = function.inputs.iter().map(|input| part(input).map(|&(_, pin)| self.input(pin))).collect();
        self.apply_to(&function, values)
    }

    /// Translates an operator node, folding its operands from the left. The node's function name gives only the
    /// operator, and the types come from its pins.
    fn operator(&mut self, class: &str, name: &str) -> Translated {
        let node = self.node();
        let (output, result) = node.outputs().next()?;
        let mut operands = node.inputs().filter(|(_, pin)| pin.name.len() == 1);
        let (first, pin) = operands.next()?;
        let mut value = self.input(first);
        let mut ty = pin.ty.clone();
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
        self.skip_ignored_pins();
        self.set_output(output, value);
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
            if a.rank().is_some()
                && b.rank().is_some()
                && let Some(widest) = [a, b, result].into_iter().max_by_key(|ty| ty.rank())
            {
                names.push((named(widest, widest), false));
            }
            names.push((named(a, b), false));
            if b.rank().is_some() {
                names.push((named(a, &Ty::Float), false));
            }
            if a.rank().is_some() && operator == "Multiply" {
                names.push((named(b, &Ty::Float), true));
            }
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

    fn skip_ignored_pins(&mut self) {
        let idle =
            self.node().inputs().filter(|(_, pin)| IGNORED_PINS.contains(&&*pin.name) && !pin.is_wired_or_split());
        for (pin, _) in idle {
            self.ignore(pin);
        }
    }

    /// Whether the node's pins match this overload. A function's pins differ between versions of Unreal.
    fn matches_pins(&self, function: &Function) -> bool {
        let node = self.node();
        let mut generics = Generics::default();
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
        let is_impure = |body| matches!(parse(body), ExprKind::Call { name, .. } if !self.standard.is_pure(name.text));
        function.bodies.iter().any(is_impure)
    }

    /// Whether the function sets a tick setting. Those nodes have any `Object` as their `Target`, but no array.
    fn takes_one_target(&self, function: &Function) -> bool {
        function.bodies.iter().any(|body| {
            let ExprKind::Call { name, .. } = parse(body) else { return false };
            let mut inputs = self.standard.get(name.text).into_iter().flat_map(|node| &node.inputs);
            inputs.any(|pin| pin.name == "Target" && pin.ty == "Object")
        })
    }

    fn apply_to(&mut self, function: &Function, values: Vec<Option<Typed>>) -> Option<Typed> {
        let (arguments, generics) = self.arguments(function, values);
        self.apply(function, arguments, &generics, &|at| at == 0).pop().map(|(_, value)| value)
    }

    /// Binds the type parameters, and converts each value for its input. An input with no value gets its default.
    fn arguments(&mut self, function: &Function, mut values: Vec<Option<Typed>>) -> (Vec<Expr>, Generics) {
        let mut generics = Generics::default();
        values.resize(function.inputs.len(), None);
        for (input, value) in function.inputs.iter().zip(&values) {
            if let Some(value) = value {
                generics.bind(&input.ty, &value.ty);
            }
        }
        if let Some(remark) = function.remark() {
            self.note_difference(remark);
        }
        // The two operands of a plain operator only need to meet at a common type.
        if let [a, b] = &function.inputs[..]
            && let [Some(_), Some(_)] = &values[..]
            && let ExprKind::Chain(_, rest) = parse(&function.bodies[0])
            && a.ty == b.ty
            && rest.len() == 1
            && (a.ty.rank().is_some() || a.ty == Ty::Name)
        {
            return (self.unify(values.into_iter().flatten().collect(), &a.ty), generics);
        }
        let argument = |(input, value): (&Input, Option<Typed>)| match (value, generics.fill(&input.ty), &input.default)
        {
            (Some(value), ..) if input.names[0] == "self" => value.expr,
            (Some(value), ty, _)
                if input.ty.is_container() || matches!(input.ty, Ty::Class(_)) && kismet::is_generic(&input.ty) =>
            {
                self.coerce_exact(value, &ty)
            }
            (Some(value), ty, _) if kismet::is_generic(&input.ty) => self.coerce_argument(value, &ty),
            (Some(value), ty, _) => self.coerce_operand(value, &ty),
            (None, ty, None) => self.program.schema.zero(&ty).expr,
            (None, ty, Some(default)) => {
                match self.evaluate(&parse(default), &Scope { arguments: Vec::new(), start: 0 }) {
                    number @ Expr::Number(_) => self.coerce(number.typed(Ty::Int), &ty),
                    other => other,
                }
            }
        };
        (function.inputs.iter().zip(values).map(argument).collect(), generics)
    }

    /// Expands the bodies of the `wanted` outputs and any that has no output. Returns each value with its output's index.
    fn apply(
        &mut self,
        function: &Function,
        arguments: Vec<Expr>,
        generics: &Generics,
        wanted: &dyn Fn(usize) -> bool,
    ) -> Vec<(usize, Typed)> {
        let arguments = function.inputs.iter().map(|input| input.names[0]).zip(arguments).collect();
        let scope = Scope { arguments, start: self.items.len() };
        let mut results = Vec::new();
        for (at, body) in
            function.bodies.iter().enumerate().filter(|&(at, _)| wanted(at) || at >= function.outputs.len())
        {
            let expr = self.evaluate(&parse(body), &scope);
            if let Some((_, ty)) = function.outputs.get(at) {
                results.push((at, expr.typed(generics.fill(ty))));
            }
        }
        results
    }

    /// Wraps an impure function in a pure helper, for a node that is pure in Unreal.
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
            let done = this.add_return(result.map_or(Expr::Unset, |(_, value)| value.expr));
            this.link_items(call, "Then", done);
            call
        });
        vec![(0, self.invoke(&routine, arguments))]
    }
}

/// The name of a type whose split pin has the parts of its `Make` function.
fn time_name(ty: &Ty) -> Option<&'static str> {
    ["Timespan", "DateTime"].into_iter().find(|&time| matches!(ty, Ty::Struct(name) if **name == *time))
}

fn parse(text: &Text) -> ExprKind<'_> {
    expression(text).expect("the table's expressions are well formed").kind
}
