//! Checks a node's exec links, and the cases of a `Switch`.

use bpvm_vm::bytecode::TypeId;
use foldhash::HashMap;

use super::builder::Builder;
use super::graph::{Action, Link, NodeId, Operand, Source};
use crate::declare::builtin::Flow;
use crate::declare::types::UNKNOWN;
use crate::diagnostics::Problem;
use crate::model::keyword::qualified;
use crate::model::syntax::{Node, Text};
use crate::names::fold_case;
use crate::names::loosely_equal;

pub fn link(builder: &mut Builder, id: NodeId, written: &Node) {
    if builder.problems.is_full() {
        return;
    }
    let signature = builder.graph.nodes[id].signature.clone();
    let (outputs, kind) = (&signature.exec_outputs, written.node.as_deref().unwrap_or_default());
    let is_switch = matches!(builder.graph.nodes[id].action, Action::Flow(Flow::Switch));
    let then = written.then.iter().map(|to| {
        let only = (outputs.len() == 1).then_some(0).or(outputs.exact("Then").copied()).filter(|_| !is_switch);
        let refused = || match outputs.is_empty() && !is_switch {
            true => Problem::new(to.span, format!("`{kind}` has no exec output for `then`")),
            false => Problem::new(to.span, format!("`then` does not say which exec output of `{kind}` it means"))
                .listing("use `exec`, and name one of", outputs.names()),
        };
        (only.ok_or_else(refused), to)
    });
    let named = written.exec.iter().map(|link| {
        let refused = || Problem::new(link.key.span, format!("`{kind}` has no exec output `{}`", &*link.key));
        let pin = outputs.find(&link.key).one().copied();
        (pin.ok_or_else(|| refused().choices(&link.key, "its exec outputs are", outputs.names())), &link.value)
    });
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
            (pin, link) => pin.err().into_iter().chain(link.err()).for_each(|problem| builder.report(problem)),
        }
    }
    if is_switch {
        builder.graph.nodes[id].action = Action::Switch(cases(builder, id, written));
    }
}

/// Where `"id"` or `"id.Pin"` leads. A link to a node with a mistake leads nowhere.
fn target(builder: &Builder, text: &Text) -> Result<Option<Link>, Problem> {
    let (name, pin) = match qualified(text, text.slice(text)) {
        (Some(name), pin) => (name, Some(pin)),
        (None, name) => (name, None),
    };
    builder.refuse_former_id(name)?;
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
    inputs.find(pin.text).one().map(|&pin| Some(Link { node, pin })).ok_or_else(|| {
        let problem = Problem::new(pin.span, format!("the node `{}` has no exec input `{}`", name.text, pin.text));
        problem.choices(pin.text, "its exec inputs are", inputs.names())
    })
}

/// The constant that each exec output of a `Switch` stands for.
fn cases(builder: &mut Builder, id: NodeId, written: &Node) -> Vec<Option<Operand>> {
    let ty = builder.graph.nodes[id].params[0];
    if ![TypeId::INT, TypeId::INT64, TypeId::STRING, TypeId::NAME].contains(&ty) && !builder.symbols.types.is_enum(ty) {
        if ty != UNKNOWN {
            let given = builder.symbols.types.spell_one(ty);
            let message = format!("a `Switch` is on an `Int`, a `String`, a `Name` or an enum, and this is on {given}");
            let problem = Problem::new(builder.at.span, message);
            builder.report(if ty == TypeId::BOOL { problem.help("use a `Branch`") } else { problem });
        }
        return Vec::new();
    }
    let (mut cases, mut seen) = (Vec::new(), HashMap::default());
    for key in written.exec.iter().map(|link| &link.key) {
        if builder.problems.is_full() {
            break;
        }
        let case = case(builder, key, ty).map_err(|problem| builder.report(problem));
        let identity = case.as_ref().ok().map(|case| match case.as_ref().map(|case| &case.source) {
            Some(Source::Text(text)) if ty == TypeId::NAME => Some(fold_case(text).collect()),
            source => source.map(|source| format!("{source:?}")),
        });
        if let Some(first) = identity.and_then(|identity| seen.insert(identity, key.span)) {
            builder.report(
                Problem::new(key.span, format!("the case `{}` is there twice", &**key))
                    .also(first, "this is equal to it"),
            );
        }
        cases.push(case.unwrap_or_default());
    }
    cases
}

fn case(builder: &mut Builder, key: &Text, ty: TypeId) -> Result<Option<Operand>, Problem> {
    let not_a_number =
        |_| Problem::new(key.span, format!("`{}` is not {}", &**key, builder.symbols.types.spell_one(ty)));
    let case = match ty {
        _ if &**key == "Default" => return Ok(None),
        TypeId::STRING | TypeId::NAME => Ok(builder.converter().convert(Operand::text(key), ty)),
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
