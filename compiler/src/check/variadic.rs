//! Works out the pins of variadic nodes, such as `Sequence`, `MakeArray` and `Format`, from those that a placing uses.

use super::graph::Action;
use super::placing::{Placing, keys};
use super::template::Template;
use super::text;
use crate::declare::builtin::{Computation, EnumOperation, Flow, format_pieces};
use crate::declare::signature::{Form, Pin, PinRole, Signature};
use crate::diagnostics::Problem;
use crate::model::syntax::{Text, Word};
use crate::names::{Names, number_after};

/// How many numbered pins a node may have without naming them all.
const MAX_NUMBERED: usize = 4096;

/// The template with the pins that this placing has.
pub fn with_pins(template: Template, name: Word, placing: Placing) -> Result<Template, Problem> {
    let signature = &template.signature;
    let exec_outputs: Vec<String> = match (&template.action, placing) {
        (Action::Flow(Flow::Sequence), Placing::Node(node)) => {
            let mut numbers: Vec<_> = node.exec.iter().filter_map(|link| number_after("Then", &link.key)).collect();
            numbers.extend([0, 1]);
            numbers.sort_unstable();
            numbers.dedup();
            numbers.into_iter().map(|number| format!("Then{number}")).collect()
        }
        (Action::Flow(Flow::MultiGate), Placing::Node(node)) => {
            let count = count(&["Out"], node.exec.iter().map(|link| &link.key))?;
            (0..count).map(|number| format!("Out{number}")).collect()
        }
        (Action::Flow(Flow::Switch), Placing::Node(node)) => {
            node.exec.iter().map(|link| link.key.to_string()).collect()
        }
        (&Action::Compute(Computation::Build(group)), _) => return build(template, group, PinRole::Value, placing),
        (Action::Compute(Computation::Enum(EnumOperation::Bitmask)), _) => {
            return build(template, &["Flag"], PinRole::Optional, placing);
        }
        (Action::Compute(Computation::Format), _) => return format(signature.form(), name, placing),
        (&Action::Compute(Computation::Text(kind)), _) => return text::template(kind, signature.form(), name, placing),
        _ => return Ok(template),
    };
    let exec_inputs: Vec<&str> = signature.exec_inputs.names().collect();
    let signature = Signature::new(&exec_inputs, exec_outputs, signature.forms.clone());
    Ok(Template::new(template.action, signature))
}

/// One more than the highest number among pins such as `Item0`.
fn count<'t>(prefixes: &[&str], pins: impl Iterator<Item = &'t Text>) -> Result<usize, Problem> {
    let number = |pin: &'t Text| Some((prefixes.iter().find_map(|prefix| number_after(prefix, pin))?, pin.span));
    let numbers: Vec<_> = pins.filter_map(number).collect();
    match numbers.iter().max() {
        Some(&(highest, span)) if highest >= numbers.len().max(MAX_NUMBERED) => {
            Err(Problem::new(span, format!("a node that skips pins may have at most {MAX_NUMBERED}")))
        }
        highest => Ok(highest.map_or(0, |(number, _)| number + 1)),
    }
}

/// The template of `MakeArray`, `MakeSet`, `MakeMap` or `MakeBitmask`. `group` has the prefixes of the pins for one item.
fn build(template: Template, group: &[&str], role: PinRole, placing: Placing) -> Result<Template, Problem> {
    let groups = match placing {
        Placing::Call { count, .. } => count.div_ceil(group.len()),
        Placing::Node(node) => count(group, keys(node))?,
    };
    let Form { inputs, outputs, bounds, .. } = template.signature.form();
    let pins = |number| {
        group.iter().zip(inputs).map(move |(prefix, pin)| Pin::new(format!("{prefix}{number}"), pin.ty).with_role(role))
    };
    let form = Form { bounds: *bounds, ..Form::new((0..groups).flat_map(pins).collect(), outputs.clone()) };
    Ok(Template::new(template.action.clone(), Signature::simple(true, vec![form])))
}

/// The template of a `Format` node, with an input for each name in its text.
fn format(form: &Form, name: Word, placing: Placing) -> Result<Template, Problem> {
    let pin = &form.inputs[0];
    let text = placing.constant_text(&pin.name, 0).ok_or_else(|| {
        Problem::new(name.span, "`Format` needs constant text on its pin `Format`").help("such as `Hello, {Name}`")
    })?;
    let pieces = format_pieces(&text);
    if pieces.iter().any(|&(_, hole)| hole == Some(&*pin.name)) {
        return Err(
            Problem::new(name.span, "`{Format}` would be the pin that holds the text").help("give it another name")
        );
    }
    let mut inputs = vec![pin.clone()];
    let mut positions = Names::numbered([pin.name.clone()]);
    let mut position = |name: &str| match positions.insert(name, inputs.len()) {
        Err(&earlier) => earlier,
        Ok(()) => {
            inputs.push(Pin::new(name, pin.ty));
            inputs.len() - 1
        }
    };
    let pieces = pieces.into_iter().map(|(piece, name)| (piece.into(), name.map(&mut position))).collect();
    Ok(Template::simple(Action::Format(pieces), true, inputs, form.outputs.clone()))
}
