//! Checks a node's exec links, and the cases of a `Switch`.

use bpvm_vm::bytecode::TypeId;
use foldhash::HashMap;

use super::builder::Builder;
use super::graph::{Action, Link, NodeId, Operand, Source};
use crate::declare::builtin::Flow;
use crate::declare::types::UNKNOWN;
use crate::declare::uses::{Referent, Side};
use crate::diagnostics::Problem;
use crate::model::keyword::qualified;
use crate::model::syntax::{Node, Text};
use crate::names::{Names, fold_case, loosely_equal};

pub fn link(builder: &mut Builder, id: NodeId, written: &Node) {
    if builder.problems.is_full() {
        return;
    }
    let signature = builder.graph.nodes[id].signature.clone();
    let outputs = &signature.exec_outputs;
    let kind = written.node.as_deref().unwrap_or_default();
    let is_switch = matches!(builder.graph.nodes[id].action, Action::Flow(Flow::Switch));
    let then = written.then.iter().map(|to| (then_output(outputs, is_switch, kind, to), to));
    let named = written.exec.iter().map(|link| {
        let refused = || Problem::new(link.key.span, format!("`{kind}` has no exec output `{}`", &*link.key));
        let pin = outputs.find(&link.key).one().copied();
        (pin.ok_or_else(|| refused().choices(&link.key, "its exec outputs are", outputs.names())), &link.value)
    });
    note_exits(builder, id, written);
    let mut taken = vec![None; outputs.len()];
    for (pin, to) in then.chain(named) {
        if builder.problems.is_full() {
            break;
        }
        match (pin, target(builder, to)) {
            (Ok(pin), Ok(link)) => {
                builder.graph.nodes[id].links[pin] = link;
                if let Some(first) = taken[pin].replace(to.span) {
                    let problem =
                        Problem::new(to.span, "this exec output is linked twice").also(first, "it also leads here");
                    builder.report(problem.help("a `Sequence` runs several chains in turn"));
                }
            }
            (pin, link) => {
                for problem in [pin.err(), link.err()].into_iter().flatten() {
                    builder.report(problem);
                }
            }
        }
    }
    if is_switch {
        builder.graph.nodes[id].action = Action::Switch(cases(builder, id, written));
    }
}

/// Notes the exec outputs that a node names. Those of a `Switch` are its cases, which are noted as constants.
fn note_exits(builder: &Builder, id: NodeId, written: &Node) {
    let node = &builder.graph.nodes[id];
    if builder.symbols.uses.is_recording() && !matches!(node.action, Action::Flow(Flow::Switch)) {
        for key in written.exec.iter().map(|link| &link.key) {
            if let Some(&pin) = node.signature.exec_outputs.find(key).one() {
                builder.note_exec_pin(key.word(), id, Side::Output, pin);
            }
        }
    }
}

/// Checks that each key of a node's `reroutes` names an exec output that has a link, or an input that has a wire.
pub fn check_reroutes(builder: &mut Builder, id: NodeId, written: &Node) {
    if written.reroutes.is_empty() {
        return;
    }
    let signature = builder.graph.nodes[id].signature.clone();
    let outputs = &signature.exec_outputs;
    let then = written.then.iter().map(|_| outputs.names().next().filter(|_| outputs.len() == 1).unwrap_or("Then"));
    let joined = Names::numbered(then.chain(written.exec.iter().chain(&written.wires).map(|entry| &*entry.key)));
    for key in written.reroutes.iter().map(|entry| &entry.key) {
        if let Some(&position) = joined.find(key).one() {
            note_reroute(builder, id, written, key, position);
            continue;
        }
        if builder.problems.is_full() {
            return;
        }
        let problem = Problem::new(key.span, format!("there is no link or wire at `{}` to reroute", &**key));
        builder.report(problem.choices(key, "there is one at", joined.names()));
    }
}

/// `position` is that of the link or wire among `then`, `exec` and `wires`.
fn note_reroute(builder: &Builder, id: NodeId, written: &Node, key: &Text, position: usize) {
    let keyed = position.checked_sub(usize::from(written.then.is_some()));
    if let Some(entry) = keyed.and_then(|keyed| written.exec.iter().chain(&written.wires).nth(keyed)) {
        builder.symbols.uses.note(key.word(), Referent::SameAs(entry.key.span));
    } else if let Some(&pin) = builder.graph.nodes[id].signature.exec_outputs.find(key).one() {
        builder.note_exec_pin(key.word(), id, Side::Output, pin);
    }
}

/// The exec output that a node's `then` means: its only one, or else the one called `Then`.
fn then_output(outputs: &Names<usize>, is_switch: bool, kind: &str, to: &Text) -> Result<usize, Problem> {
    if !is_switch {
        if outputs.is_empty() {
            return Err(Problem::new(to.span, format!("`{kind}` has no exec output for `then`")));
        } else if outputs.len() == 1 {
            return Ok(0);
        } else if let Some(&pin) = outputs.exact("Then") {
            return Ok(pin);
        }
    }
    let problem = Problem::new(to.span, format!("`then` does not say which exec output of `{kind}` it means"));
    Err(problem.listing("use `exec`, and name one of", outputs.names()))
}

/// Where `"id"` or `"id.Pin"` leads. A link to a node with a mistake leads nowhere.
fn target(builder: &Builder, text: &Text) -> Result<Option<Link>, Problem> {
    let (name, pin) = match qualified(text, text.slice(text)) {
        (Some(name), pin) => (name, Some(pin)),
        (None, name) => (name, None),
    };
    builder.refuse_former_id(name)?;
    builder.note_id(name);
    let node = match builder.ids.find(name.text).one() {
        Some(&Some(node)) => node,
        None if !builder.problems.is_full() => {
            let problem = Problem::new(name.span, format!("there is no node `{}` in this graph", name.text));
            return Err(problem.suggest(name.text, builder.ids.names()));
        }
        _ => return Ok(None),
    };
    let entered = &builder.graph.nodes[node];
    let inputs = &entered.signature.exec_inputs;
    if inputs.is_empty() {
        let problem = Problem::new(name.span, format!("the node `{}` has no exec input", name.text));
        return Err(match entered.action {
            Action::Event(_) => problem.help("to run an event, place a node that calls it by its name"),
            _ if entered.is_pure() => {
                problem.help("it is pure, so it runs whenever a node that is wired to it needs it")
            }
            _ => problem,
        });
    }
    let Some(pin) = pin else { return Ok(Some(Link { node, pin: 0 })) };
    let found =
        inputs.find(pin.text).one().inspect(|&&position| builder.note_exec_pin(pin, node, Side::Input, position));
    found.map(|&pin| Some(Link { node, pin })).ok_or_else(|| {
        let problem = Problem::new(pin.span, format!("the node `{}` has no exec input `{}`", name.text, pin.text));
        problem.choices(pin.text, "its exec inputs are", inputs.names())
    })
}

/// The constant that each exec output of a `Switch` stands for.
fn cases(builder: &mut Builder, id: NodeId, written: &Node) -> Vec<Option<Operand>> {
    let ty = builder.graph.nodes[id].params[0];
    let simple = [TypeId::BYTE, TypeId::INT, TypeId::INT64, TypeId::STRING, TypeId::NAME, TypeId::GAMEPLAY_TAG];
    if !simple.contains(&ty) && !builder.symbols.types.is_enum(ty) {
        if ty != UNKNOWN {
            let given = builder.symbols.types.spell_one(ty);
            let message =
                format!("a `Switch` is on a whole number, text, an enum or a gameplay tag, and this is on {given}");
            let problem = Problem::new(builder.subject.span, message);
            builder.report(if ty == TypeId::BOOL { problem.help("use a `Branch`") } else { problem });
        }
        return Vec::new();
    }
    let mut cases = Vec::new();
    let mut seen = HashMap::default();
    for key in written.exec.iter().map(|link| &link.key) {
        if builder.problems.is_full() {
            break;
        }
        let case = match case(builder, key, ty) {
            Ok(case) => case,
            Err(problem) => {
                builder.report(problem);
                cases.push(None);
                continue;
            }
        };
        // Two cases are equal if these are. `Default` has none.
        let identity = case.as_ref().map(|case| match &case.source {
            Source::Text(text) if ty == TypeId::NAME => fold_case(text).collect(),
            source => format!("{source:?}"),
        });
        if let Some(first) = seen.insert(identity, key.span) {
            let problem = Problem::new(key.span, format!("the case `{}` is there twice", &**key));
            builder.report(problem.also(first, "this is equal to it"));
        }
        cases.push(case);
    }
    cases
}

/// The constant that the key of an exec link spells, or `None` for `Default`.
fn case(builder: &mut Builder, key: &Text, ty: TypeId) -> Result<Option<Operand>, Problem> {
    let not_a_number =
        |_| Problem::new(key.span, format!("`{}` is not {}", &**key, builder.symbols.types.spell_one(ty)));
    let case = match ty {
        _ if &**key == "Default" => return Ok(None),
        TypeId::STRING | TypeId::NAME => Ok(builder.converter().convert(Operand::text(key), ty)),
        TypeId::GAMEPLAY_TAG => {
            let text = Operand::text(key);
            let mut converter = builder.converter();
            converter.require_declared_tags(&text, ty, key.span).map(|()| converter.convert(text, ty))
        }
        TypeId::BYTE => key.trim().parse::<u8>().map(|number| Operand::bits(ty, number)).map_err(not_a_number),
        TypeId::INT => key.trim().parse::<i32>().map(|number| Operand::bits(ty, number)).map_err(not_a_number),
        TypeId::INT64 => key.trim().parse::<i64>().map(|number| Operand::bits(ty, number)).map_err(not_a_number),
        _ => builder.converter().named(key.word(), ty),
    };
    match case {
        Err(problem) if loosely_equal(key, "Default") => {
            builder.problems.dismiss(problem);
            Ok(None)
        }
        case => case.map(Some),
    }
}
