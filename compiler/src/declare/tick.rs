//! Reads a blueprint's `tick`: the settings with which its actors start.

use bpvm_vm::bytecode::{ClassId, TickGroup, TickOverrides, TypeId};

use super::symbols::Symbols;
use crate::diagnostics::{Problem, Problems};
use crate::model::syntax::{Blueprint, Keyed, Literal, Text, Value};

/// The class must have its parent already.
pub fn declare(symbols: &mut Symbols, problems: &mut Problems, class: ClassId, blueprint: &Keyed<Blueprint>) {
    let Some(tick) = &blueprint.value.tick else { return };
    if !symbols.types.code.has_lifecycle(class) {
        let problem = Problem::new(blueprint.key.span, format!("`{}` has `tick`, but it cannot tick", &*blueprint.key));
        return problems.report(problem.help("only an actor or a component ticks"));
    }
    let group = tick.group.as_ref().and_then(|name| group(symbols, name).map_err(|error| problems.report(error)).ok());
    let mut number =
        |field, value: &Option<Value>| number(field, value.as_ref()?).map_err(|error| problems.report(error)).ok();
    symbols.types.code.classes[class].tick = TickOverrides {
        group,
        interval: number("interval", &tick.interval),
        even_when_paused: tick.even_when_paused,
        time_dilation: number("time_dilation", &tick.time_dilation),
    };
}

fn group(symbols: &Symbols, name: &Text) -> Result<TickGroup, Problem> {
    let groups = &symbols.variants[&TypeId::TICK_GROUP];
    groups.find(name).one().map(|&index| TickGroup::ALL[index]).ok_or_else(|| {
        let problem = Problem::new(name.span, format!("there is no tick group `{}`", &**name));
        problem.choices(name, "the groups are", groups.names())
    })
}

fn number(field: &str, value: &Value) -> Result<f64, Problem> {
    match value.literal {
        Literal::Integer(number @ 0..) => Ok(number as f64),
        Literal::Float(number) if (0.0..f64::INFINITY).contains(&number) => Ok(number),
        _ => Err(Problem::new(value.span, format!("`{field}` must be a number that is 0 or more"))),
    }
}
