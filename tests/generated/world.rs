//! Writes the statements that call, wait, and act on the world.

use super::body::Body;
use super::dice::Dice;
use super::flow;
use super::graph::wires;
use super::program::CLASSES;
use super::scope::{Kind, Routine};
use super::types::Ty::*;

const ACTORS: [&str; 7] = ["Self", "Self", "Before", "After", "After", "Leader", "$u"];

/// Calls an event or function, or places a macro.
pub fn call(body: &mut Body) {
    let callable: Vec<_> = body.values.scope.callable().filter(|routine| !routine.is_pure).collect();
    let Some(routine) = body.rng().choice(callable) else { return };
    let (in_lanes, is_free) = (body.values.scope.in_lanes, body.values.scope.afford(routine));
    let is_virtual = routine.kind != Kind::Macro && !in_lanes;
    if is_virtual && body.rng().one_in(3) {
        body.with_fuel(|body| call_on_others(body, routine));
    } else if is_free {
        invoke(body, routine, &routine.name, None);
    } else if is_virtual {
        body.with_fuel(|body| invoke(body, routine, &routine.name, None));
    }
}

fn call_on_others(body: &mut Body, routine: &Routine) {
    let target = if body.rng().one_in(4) { "[Before, $u, After]" } else { body.rng().pick(&ACTORS) };
    let owner = if routine.kind == Kind::Function && body.rng().one_in(3) { "Able" } else { "Unit" };
    invoke(body, routine, &format!("{owner}.{}", routine.name), Some(target));
}

pub fn invoke(body: &mut Body, routine: &Routine, node: &str, target: Option<&str>) {
    let mut wires = body.arguments(routine);
    wires.extend(target.map(|target| ("Target".into(), body.values.fill(target))));
    let node = if routine.is_pure { body.graph.place(node, wires) } else { body.graph.step(node, wires) };
    if let Some(ty) = routine.output {
        body.offer(node, "Result", ty);
    }
}

pub fn act(body: &mut Body) {
    let (actor, event) = (body.rng().pick(&ACTORS), any_event(body));
    match body.rng().u32(..14) {
        0 | 1 => body.with_fuel(|body| _ = body.step("DestroyActor", &[("Target", actor)])),
        2..=4 => {
            let enabled = body.rng().pick(&["true", "false", "$b"]);
            body.step("SetTickEnabled", &[("Enabled", enabled), ("Target", actor)]);
        }
        5 | 6 => body.with_fuel(spawn),
        7 => bind(body),
        8 | 9 => body.with_fuel(|body| {
            let mut wires = body.arguments(event);
            wires.extend(body.wire(&[("Target", actor)]));
            body.graph.step(&format!("Call Unit.On{}", event.name), wires);
        }),
        10 => body.with_fuel(|body| call_on_others(body, event)),
        11 if event.inputs.is_empty() => {
            let delegate = body.graph.place(&format!("CreateEvent {}", event.name), wires![]).to_string();
            body.step(
                "SetTimerByEvent",
                &[("Event", &delegate), ("Time", "$i % 4 * 0.02"), ("Looping", "$b"), ("MaxOncePerFrame", "$b")],
            );
        }
        12 => construct(body),
        _ => {
            let node = body.step("GetAllActorsOfClass", &[("ActorClass", "Class(Bee)")]);
            body.step("Set Sum", &[("Value", &format!("Sum + Length({node}.OutActors)"))]);
        }
    }
}

fn spawn(body: &mut Body) {
    let (class, _) = body.rng().pick(&CLASSES);
    let wires = [("Id", "Id + 1000"), ("Boss", "Boss"), ("Leader", "Leader"), ("Before", "Self"), ("After", "After")];
    let node = body.step(&format!("Spawn {class}"), &wires);
    let holder = body.values.target(Unit);
    body.step("Assign", &[("Target", &holder), ("Value", &node.to_string())]);
}

/// Makes an object that may be collected while a node's output still names it.
fn construct(body: &mut Body) {
    let note = body.step("Construct Note", &[("Count", "$i"), ("Next", "Memo")]);
    body.offer(note, "ReturnValue.Count", Int);
    body.provided("$b", |body| _ = body.step("Set Memo", &[("Value", &format!("$b ? {note} : None"))]));
    body.step("CollectGarbage", &[]);
}

/// Binds or unbinds an event of Self and the dispatcher that has its parameters.
pub fn bind(body: &mut Body) {
    let (event, target) = (&any_event(body).name, ("Target", body.rng().pick(&ACTORS)));
    let delegate = body.graph.place(&format!("CreateEvent {event}"), wires![]).to_string();
    match body.rng().u32(..8) {
        0 => body.step(&format!("UnbindAll Unit.On{event}"), &[target]),
        1 => body.step(&format!("Unbind Unit.On{event}"), &[target, ("Event", &delegate)]),
        _ => body.step(&format!("Bind Unit.On{event}"), &[target, ("Event", &delegate)]),
    };
}

/// What follows it either waits too or goes on at once.
pub fn wait(body: &mut Body) {
    let order = body.enter("Sequence", &[]);
    body.graph.resume(order, "Then0");
    let duration = ("Duration", body.rng().pick(&["0.0", "0.03", "$i % 3 * 0.02"]));
    let (event, actor) = (any_event(body), body.rng().pick(&ACTORS));
    let node = match body.rng().u32(..7) {
        0 => body.enter("RetriggerableDelay", &[duration]),
        1 => body.enter("WaitUntil", &[("Condition", "$b")]),
        2 => body.enter(&format!("WaitFor Unit.On{}", event.name), &[("Target", actor)]),
        3 => {
            let rounds = body.enter("ForLoopAsync", &[("FirstIndex", "0"), ("LastIndex", "2")]);
            body.offer(rounds, "Index", Int);
            body.graph.resume(rounds, "LoopBody");
            let delay = body.enter("Delay", &[duration]);
            body.graph.resume(delay, "Completed");
            flow::chain(body, 1, 0);
            body.graph.link(&format!("{rounds}.Next"));
            rounds
        }
        _ => body.enter("Delay", &[duration]),
    };
    body.graph.resume(node, "Completed");
    flow::chain(body, 2, 0);
    if !body.rng().one_in(3) {
        body.graph.resume(order, "Then1");
    }
}

fn any_event<'a>(body: &mut Body<'a>) -> &'a Routine {
    let events: Vec<_> = body.values.scope.routines.iter().filter(|routine| routine.kind == Kind::Event).collect();
    body.rng().pick(&events)
}
