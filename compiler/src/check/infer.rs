//! Overload resolution and type inference for one node: chooses the form that its arguments fit, and works out what its
//! type parameters stand for.

use bpvm_vm::bytecode::TypeId;
use bpvm_vm::catalog::Bound;
use smallvec::SmallVec;

use super::argument::Argument;
use super::convert::{fits, mismatch};
use super::gameplay_tags::is_written_as_text;
use super::graph::{Action, Graph, Node};
use crate::declare::builtin::{Arithmetic, Computation};
use crate::declare::signature::{Form, Pin, PinRole};
use crate::declare::types::{NONE, NOTHING, OTHER, Params, TypeList, TypeRules, UNKNOWN, WILDCARD};
use crate::diagnostics::Problem;
use crate::model::syntax::Word;

/// The types of a node's pins at one placing.
pub struct Typing {
    pub form: usize,
    pub params: Params,
    pub inputs: TypeList,
    pub outputs: TypeList,
}

pub struct Inference<'f> {
    pub types: &'f mut TypeRules,
    pub graph: &'f Graph,
    pub node: &'f Node,
    pub name: Word<'f>,
    /// One argument for each pin. Those that do not decide the node's types may be left out.
    pub arguments: &'f [Option<Argument>],
}

impl<'f> Inference<'f> {
    /// Infers the node's types. After an error, the pins whose types vary get the error type.
    pub fn run(&mut self) -> (Typing, Option<Problem>) {
        if self.open().any(|(_, argument)| argument.ty() == UNKNOWN) {
            return (self.error_typing(), None);
        }
        match self.choose() {
            Ok(typing) => (typing, None),
            Err(problem) => (self.error_typing(), Some(problem)),
        }
    }

    fn error_typing(&self) -> Typing {
        let signature = &self.node.signature;
        let Form { inputs, outputs, .. } = signature.form();
        let inputs = (0..inputs.len()).map(|pin| signature.fixed_input(self.types, pin).unwrap_or(UNKNOWN)).collect();
        let outputs =
            (0..outputs.len()).map(|pin| signature.fixed_output(self.types, pin).unwrap_or(UNKNOWN)).collect();
        Typing { form: 0, params: [UNKNOWN; 2], inputs, outputs }
    }

    /// The arguments on pins whose types vary, each with the index of its pin.
    fn open(&self) -> impl Iterator<Item = (usize, &'f Argument)> {
        let given = self.arguments.iter().enumerate().filter_map(|(pin, argument)| Some((pin, argument.as_ref()?)));
        given.filter(|&(pin, _)| self.node.signature.fixed_input(self.types, pin).is_none())
    }

    /// Takes the first form that fits. If none does, some nodes try again with arguments converted to text.
    fn choose(&mut self) -> Result<Typing, Problem> {
        let forms = &self.node.signature.forms;
        if forms.len() == 1 {
            return self.instantiate(0);
        }
        let open: SmallVec<[_; 4]> = self.open().collect();
        let allows_text = match self.node.action {
            Action::Compute(Computation::Arithmetic(Arithmetic::Add)) => {
                open.iter().any(|(_, each)| each.ty() == TypeId::STRING)
            }
            Action::Catalog(_) => true,
            _ => false,
        };
        if let Some(typing) = self.first_fit(&open, false) {
            return Ok(typing);
        }
        if allows_text && let Some(typing) = self.first_fit(&open, true) {
            return Ok(typing);
        }
        Err(self.no_form(&open))
    }

    /// The first form that takes all the `open` arguments. With `as_text`, a `String` pin takes any value.
    fn first_fit(&mut self, open: &[(usize, &Argument)], as_text: bool) -> Option<Typing> {
        // `1 + 2` is no sum of bytes, though either could go on a `Byte` pin. Only a place makes a constant beside it a byte.
        let changes_a_byte =
            open.iter().any(|&(pin, each)| each.ty() == TypeId::BYTE && self.node.pins()[pin].by_ref());
        for (index, form) in self.node.signature.forms.iter().enumerate() {
            let Ok(typing) = self.instantiate(index) else { continue };
            let takes = |&(pin, argument): &(usize, &Argument)| {
                let operand = &argument.input.operand;
                let ty = typing.inputs[pin];
                let is_place = form.inputs[pin].role == PinRole::Ref && self.graph.is_place(operand);
                if is_place || form.inputs[pin].ty == TypeId::BYTE && !changes_a_byte {
                    return operand.ty == ty;
                }
                as_text && ty == TypeId::STRING
                    || argument.names_a(self.types, ty)
                    || fits(self.types, self.graph, operand, ty)
            };
            if open.iter().all(takes) {
                return Some(typing);
            }
        }
        None
    }

    fn instantiate(&mut self, index: usize) -> Result<Typing, Problem> {
        let form = &self.node.signature.forms[index];
        let mut params = [form.settled.unwrap_or(NOTHING), NOTHING];
        for (param, pattern) in [WILDCARD, OTHER].into_iter().enumerate().take(form.arity(self.types)) {
            params[param] = self.bind(form, param, pattern)?;
        }
        let mut fill = |pins: &[Pin]| {
            let filled =
                pins.iter().map(|pin| self.types.fill(pin.ty, params).map_err(|error| error.at(self.name.span)));
            filled.collect::<Result<TypeList, _>>()
        };
        Ok(Typing { form: index, params, inputs: fill(&form.inputs)?, outputs: fill(&form.outputs)? })
    }

    /// Infers one type parameter. A container or a by-reference argument fixes it exactly. Otherwise it is the common type of
    /// the plain arguments.
    fn bind(&mut self, form: &Form, param: usize, pattern: TypeId) -> Result<TypeId, Problem> {
        let mut exact = None;
        let mut loose = Vec::new();
        let mut mentioned = None;
        for (pin, argument) in form.inputs.iter().zip(self.arguments) {
            if self.types.mentions(pin.ty, param) {
                mentioned = mentioned.or(Some((pin, argument)));
            }
            match argument {
                Some(argument) if pin.ty == pattern && pin.role != PinRole::Ref => loose.push(argument),
                Some(argument) => self.types.infer(pin.ty, argument.ty(), &mut |bound, ty| {
                    if bound == param && exact.is_none_or(|earlier| earlier == NOTHING) {
                        exact = Some(ty);
                    }
                }),
                None => {}
            }
        }
        let builds = matches!(self.node.action, Action::Compute(Computation::Build(_)));
        let ty = match (exact, mentioned) {
            (Some(ty), _) if ty != NOTHING => ty,
            (None, Some((pin, Some(argument)))) if pin.ty != pattern => {
                return Err(mismatch(self.types, argument, &pin.name, pin.ty));
            }
            (None, Some((pin, _))) if loose.is_empty() && !builds => {
                let message = format!("`{}` needs a wire on `{}`, which fixes its type", self.name.text, pin.name);
                return Err(Problem::new(self.name.span, message));
            }
            _ => self.common(loose)?,
        };
        self.require(ty, form.bounds[param])?;
        // The items of a literal stay `None` until it meets a pin, which may want classes or delegates.
        Ok(if ty == NONE && !(builds && self.node.inline) { TypeId::OBJECT } else { ty })
    }

    /// The common type of some arguments. Wires go first, since a string in `values` may name a value of their type.
    fn common(&mut self, mut arguments: Vec<&Argument>) -> Result<TypeId, Problem> {
        if arguments.iter().any(|argument| is_written_as_text(argument.ty())) {
            arguments.retain(|argument| argument.input.operand.constant_text().is_none());
        }
        arguments.sort_by_key(|argument| argument.is_from_values);
        let mut ty = NOTHING;
        let mut wired = false;
        for argument in &arguments {
            wired |= !argument.is_from_values;
            ty = match self.types.common(ty, argument.ty()) {
                Some(common) => common,
                None if argument.names_a(self.types, ty)
                    || wired && argument.is_from_values && ty == TypeId::STRING =>
                {
                    ty
                }
                None => {
                    let [earlier, this] = [ty, argument.ty()].map(|ty| self.types.spell_one(ty));
                    let problem = Problem::new(argument.span, format!("{earlier} and {this} have no type in common"));
                    return Err(problem.label(format!("this is {this}")));
                }
            };
        }
        Ok(ty)
    }

    fn require(&self, ty: TypeId, bound: Bound) -> Result<(), Problem> {
        if self.types.satisfies(ty, bound) {
            return Ok(());
        }
        let wanted = match bound {
            Bound::Enum => "an enum",
            Bound::Flags => "an enum of at most 32 variants",
            Bound::Any | Bound::Ordered => "numbers, enums, strings and structs of them",
        };
        let message = format!("`{}` works on {wanted}, not on `{}`", self.name.text, self.types.spell(ty));
        let problem = Problem::new(self.name.span, message);
        Err(match (ty, bound) {
            (TypeId::TEXT, Bound::Ordered) => {
                problem.help("to sort by what is shown, use `ArraySortBy` with `ToString` in its `Key`")
            }
            _ => problem,
        })
    }

    fn no_form(&self, open: &[(usize, &Argument)]) -> Problem {
        let given: Vec<_> = open.iter().map(|(_, argument)| self.types.spell_one(argument.ty())).collect();
        let mut problem = match &given[..] {
            [] => Problem::new(self.name.span, format!("`{}` needs a wire, which fixes its type", self.name.text)),
            given => Problem::new(self.name.span, format!("`{}` cannot take {}", self.name.text, given.join(" and "))),
        };
        let spell = |form: &Form| {
            let spell = |&(pin, _): &(usize, _)| match form.inputs[pin].ty {
                WILDCARD if form.bounds[0] == Bound::Enum => "enum".to_owned(),
                ty => self.types.spell(ty),
            };
            open.iter().map(spell).collect::<Vec<_>>().join(", ")
        };
        if !open.is_empty() {
            let mut forms: Vec<_> = self.node.signature.forms.iter().map(spell).collect();
            forms.dedup();
            problem = problem.listing("it takes one of", forms);
        }
        problem
    }
}
