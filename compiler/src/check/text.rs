//! Checks the constants that become a `Text`. Only a constant can be a source to translate, since a tool must find it.

use bpvm_vm::bytecode::TypeId;
use bpvm_vm::internal::text::{Message, verbatim};

use super::graph::{Action, Operand, Source};
use super::placing::Placing;
use super::template::Template;
use crate::declare::builtin::{TextKind, format_pieces};
use crate::declare::signature::{Form, Pin};
use crate::diagnostics::Problem;
use crate::model::syntax::Word;
use crate::names::Names;

/// A constant text to translate.
pub fn translatable(context: &str, source: &str) -> Operand {
    Operand::new(TypeId::TEXT, Source::Text(Message { context, source, plural: "" }.encode().into()))
}

/// A constant text that is the same in every language.
pub fn untranslated(text: &str) -> Operand {
    Operand::new(TypeId::TEXT, Source::Text((*verbatim(text)).into()))
}

/// The template of `Text`, `FormatText` or `PluralText`. An input for each name in the sources goes before `Context`.
pub fn template(kind: TextKind, form: &Form, name: Word, placing: Placing) -> Result<Template, Problem> {
    let constant = |pin: &Pin, position| {
        placing.constant_text(&pin.name, position).ok_or_else(|| {
            let problem =
                Problem::new(name.span, format!("`{}` needs constant text on its pin `{}`", name.text, pin.name));
            problem.help("`ToText` shows any string untranslated, and `WithArgument` fills in any `Text`")
        })
    };
    let (context_pin, first_pins) = form.inputs.split_last().expect("`Context` is the last pin");
    let is_plural = kind == TextKind::Plural;
    let source = constant(&first_pins[0], 0)?;
    let plural = if is_plural { constant(&first_pins[1], 1)? } else { String::new() };
    if is_plural && (source.is_empty() || plural.is_empty()) {
        return Err(Problem::new(name.span, format!("`{}` needs text in both `Singular` and `Plural`", name.text)));
    }

    let first_argument = if is_plural { 2 } else { 1 };
    let constant_pins = || first_pins[..first_argument].iter().chain([context_pin]);
    let mut inputs = first_pins.to_vec();
    let mut positions = Names::numbered(inputs.iter().map(|pin| pin.name.clone()));
    let patterns = if kind == TextKind::Plain { &[][..] } else { &[&source, &plural][..] };
    for argument in patterns.iter().flat_map(|pattern| format_pieces(pattern)).filter_map(|(_, name)| name) {
        if constant_pins().any(|pin| *pin.name == *argument) {
            let message = format!("`{{{argument}}}` would be a pin that `{}` has already", name.text);
            return Err(Problem::new(name.span, message).help("give it another name"));
        } else if positions.insert(argument, inputs.len()).is_ok() {
            inputs.push(Pin::new(argument, TypeId::STRING));
        }
    }

    let arguments = first_argument..inputs.len();
    // An argument such as `{context}` takes the key that would otherwise match `Context` loosely.
    let is_hidden = positions.find(&context_pin.name).one().is_some();
    let has_context = placing.gives(&context_pin.name, inputs.len(), is_hidden);
    let context = if has_context { constant(context_pin, inputs.len())? } else { String::new() };
    inputs.push(context_pin.clone());
    let message = Message { context: &context, source: &source, plural: &plural }.encode().into();
    Ok(Template::simple(Action::Text { kind, message, arguments }, true, inputs, form.outputs.clone()))
}
