//! Chooses the form of a node that its inputs fit, and what its type parameters stand for.

use bpvm_vm::bytecode::{Type, TypeId};
use bpvm_vm::catalog::Bound;

use super::convert::{fits, mismatch};
use super::graph::{Action, Graph, Input, Node};
use crate::declare::builtin::{Arithmetic, Computation};
use crate::declare::signature::{Form, Pin, PinRole};
use crate::declare::types::{NONE, NOTHING, OTHER, Params, TypeRules, UNKNOWN, WILDCARD};
use crate::diagnostics::{Problem, Span};
use crate::model::expression::Word;

/// What is given for an input pin, before it is converted to the pin's type.
pub struct Argument {
    pub input: Input,
    pub span: Span,
    /// Whether it is from `values`, where a string may name a variant or a class.
    pub typed_in: bool,
}

impl Argument {
    pub fn new(input: impl Into<Input>, span: Span) -> Self {
        Argument { input: input.into(), span, typed_in: false }
    }

    pub fn ty(&self) -> TypeId {
        self.input.operand.ty
    }

    /// Whether it is a string that stands for a value of type `ty` by its name.
    pub fn names_a(&self, types: &TypeRules, ty: TypeId) -> bool {
        self.typed_in && self.ty() == TypeId::STRING && (types.is_enum(ty) || matches!(types[ty], Type::Class(_)))
    }
}

/// The types of a node's pins at one placing.
pub struct Typing {
    pub form: usize,
    pub params: Params,
    pub inputs: Vec<TypeId>,
    pub outputs: Vec<TypeId>,
}

pub struct Fitter<'f> {
    pub types: &'f mut TypeRules,
    pub graph: &'f Graph,
    pub node: &'f Node,
    pub name: Word<'f>,
    /// One for each pin. Those that do not decide the node's types may be left out.
    pub arguments: &'f [Option<Argument>],
}

impl<'f> Fitter<'f> {
    /// After a mistake, the pins that it leaves open are of unknown type.
    pub fn fit(&mut self) -> (Typing, Option<Problem>) {
        let signature = &self.node.signature;
        let chosen = if self.open().any(|(_, argument)| argument.ty() == UNKNOWN) {
            Err(None)
        } else {
            self.choose().map_err(Some)
        };
        match chosen {
            Ok(typing) => (typing, None),
            Err(problem) => {
                let Form { inputs, outputs, .. } = signature.form();
                let inputs =
                    (0..inputs.len()).map(|pin| signature.fixed_input(self.types, pin).unwrap_or(UNKNOWN)).collect();
                let outputs =
                    (0..outputs.len()).map(|pin| signature.fixed_output(self.types, pin).unwrap_or(UNKNOWN)).collect();
                (Typing { form: 0, params: [UNKNOWN; 2], inputs, outputs }, problem)
            }
        }
    }

    /// The arguments on pins whose types vary, with the positions of those.
    fn open(&self) -> impl Iterator<Item = (usize, &'f Argument)> {
        let given = self.arguments.iter().enumerate().filter_map(|(pin, argument)| Some((pin, argument.as_ref()?)));
        given.filter(|&(pin, _)| self.node.signature.fixed_input(self.types, pin).is_none())
    }

    fn choose(&mut self) -> Result<Typing, Problem> {
        let forms = &self.node.signature.forms;
        if forms.len() == 1 {
            return self.instantiate(0);
        }
        let open: Vec<_> = self.open().collect();
        let as_text = match self.node.action {
            Action::Compute(Computation::Arithmetic(Arithmetic::Add)) => {
                open.iter().any(|(_, each)| each.ty() == TypeId::STRING)
            }
            Action::Catalog(_) => true,
            _ => false,
        };
        let attempts = [false, true].into_iter().take(1 + usize::from(as_text));
        for (as_text, form) in attempts.flat_map(|as_text| (0..forms.len()).map(move |form| (as_text, form))) {
            let Ok(typing) = self.instantiate(form) else { continue };
            let takes = |&(pin, argument): &(usize, &Argument)| {
                let (operand, ty) = (&argument.input.operand, typing.inputs[pin]);
                if forms[form].inputs[pin].role == PinRole::Ref && self.graph.is_place(operand) {
                    return operand.ty == ty;
                }
                as_text && ty == TypeId::STRING
                    || argument.names_a(self.types, ty)
                    || fits(self.types, self.graph, operand, ty)
            };
            if open.iter().all(takes) {
                return Ok(typing);
            }
        }
        Err(self.no_form(&open))
    }

    fn instantiate(&mut self, index: usize) -> Result<Typing, Problem> {
        let form = &self.node.signature.forms[index];
        let mut params = [NOTHING; 2];
        for (param, pattern) in [WILDCARD, OTHER].into_iter().enumerate().take(form.arity(self.types)) {
            params[param] = self.bind(form, param, pattern)?;
        }
        let mut fill = |pins: &[Pin]| {
            let filled =
                pins.iter().map(|pin| self.types.fill(pin.ty, params).map_err(|error| error.at(self.name.span)));
            filled.collect::<Result<Vec<_>, _>>()
        };
        Ok(Typing { form: index, params, inputs: fill(&form.inputs)?, outputs: fill(&form.outputs)? })
    }

    /// What one type parameter stands for: as a container or place says, else the wires, and then the values.
    fn bind(&mut self, form: &Form, param: usize, pattern: TypeId) -> Result<TypeId, Problem> {
        let (mut exact, mut loose, mut mentioned) = (None, Vec::new(), None);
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

    fn common(&mut self, mut arguments: Vec<&Argument>) -> Result<TypeId, Problem> {
        arguments.sort_by_key(|argument| argument.typed_in);
        let (mut ty, mut wired) = (NOTHING, false);
        for argument in &arguments {
            wired |= !argument.typed_in;
            ty = match self.types.common(ty, argument.ty()) {
                Some(common) => common,
                None if argument.names_a(self.types, ty) || wired && argument.typed_in && ty == TypeId::STRING => ty,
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
        let wanted = if bound == Bound::Enum { "an enum" } else { "numbers, strings and structs of them" };
        let message = format!("`{}` works on {wanted}, not on `{}`", self.name.text, self.types.spell(ty));
        Err(Problem::new(self.name.span, message))
    }

    fn no_form(&self, open: &[(usize, &Argument)]) -> Problem {
        let given: Vec<_> = open.iter().map(|(_, argument)| self.types.spell_one(argument.ty())).collect();
        let mut problem = match &given[..] {
            [] => Problem::new(self.name.span, format!("`{}` needs a wire, which fixes its type", self.name.text)),
            given => Problem::new(self.name.span, format!("`{}` cannot take {}", self.name.text, given.join(" and "))),
        };
        let spell = |form: &Form| {
            open.iter().map(|&(pin, _)| self.types.spell(form.inputs[pin].ty)).collect::<Vec<_>>().join(", ")
        };
        if !open.is_empty() {
            let mut forms: Vec<_> = self.node.signature.forms.iter().map(spell).collect();
            forms.dedup();
            problem = problem.listing("it takes one of", forms);
        }
        problem
    }
}
