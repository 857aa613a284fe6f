//! The nodes that are named after an enum: `Mood(2)` or `Make Mood`, and `ForEach Mood`.

use bpvm_vm::bytecode::TypeId;

use super::graph::Action;
use super::kinds::KindResolver;
use super::placing::Placing;
use super::template::Template;
use crate::declare::builtin::{Computation, EnumOperation};
use crate::declare::signature::{Form, Pin, Signature};
use crate::declare::uses::Referent;
use crate::diagnostics::Problem;
use crate::model::syntax::Word;
use crate::names::loosely_equal;

impl KindResolver<'_, '_> {
    /// Resolves a name that stands for no other node. These come last, so that a function `MakeMood` keeps its meaning.
    pub fn of_enum(&mut self, name: Word, placing: Placing) -> Result<Option<Template>, Problem> {
        let (verb, text) = match (placing, name.text.rsplit_once(' ')) {
            (Placing::Call { .. }, _) => ("Make", name.text),
            (Placing::Node(_), Some(words)) => words,
            (Placing::Node(_), None) => return Ok(None),
        };
        let is_loop = loosely_equal(verb, "ForEach");
        if !is_loop && !loosely_equal(verb, "Make") {
            return Ok(None);
        }
        let written = Word { text, ..name };
        let found = self.symbols.look_up_type(self.scope.home, written)?;
        let Some(ty) = found.filter(|&ty| self.symbols.types.is_enum(ty)) else { return Ok(None) };
        self.symbols.uses.note(written, Referent::Type(ty));
        if is_loop { self.each_variant(ty, name, placing).map(Some) } else { Ok(Some(variant_at(ty))) }
    }

    /// The standard macro for a loop over variants, with its type settled beforehand.
    fn each_variant(&mut self, ty: TypeId, name: Word, placing: Placing) -> Result<Template, Problem> {
        let Template { action, signature, .. } = self.builtin(Word { text: "ForEachEnumValue", ..name }, placing)?;
        let inputs = self.symbols.fill_pins(&signature.form().inputs, [ty; 2]);
        let outputs = self.symbols.fill_pins(&signature.form().outputs, [ty; 2]);
        let form = Form { settled: Some(ty), ..Form::new(inputs, outputs) };
        let exec_inputs: Vec<&str> = signature.exec_inputs.names().collect();
        Ok(Template::new(action, Signature::new(&exec_inputs, signature.exec_outputs.names(), vec![form])))
    }
}

fn variant_at(ty: TypeId) -> Template {
    let outputs = vec![Pin::new("ReturnValue", ty), Pin::new("IsValid", TypeId::BOOL)];
    Template::simple(
        Action::Compute(Computation::Enum(EnumOperation::At)),
        true,
        vec![Pin::new("Value", TypeId::INT)],
        outputs,
    )
}
