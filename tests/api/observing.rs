//! The observer hook.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use bpvm::{Event, Library, Observation, Options, Program, Settings, World};

use crate::api::Outcome;

const GRAPH: &str = r#"(version: 1, blueprints: {"Main": (variables: ["Text: String", "Many: Array<Int>"], graph: {
    "begin": (node: "Event BeginPlay", then: "grow"),
    "grow":  (node: "ArrayResize", wires: {"Array": "Many"}, values: {"Size": 100000}, then: "name"),
    "name":  (node: "Set Text", values: {"Value": "日本語のテキスト"}, then: "wait"),
    "wait":  (node: "Delay", values: {"Duration": 2.0}, then: "fail"),
    "fail":  (node: "Assert"),
    "again": (node: "CustomEvent Again", then: "wait"),
})})"#;

fn program(observable: bool) -> Program {
    let mut options = Options::default();
    options.observable = observable;
    bpvm::compile("test.ron", &mut [("test.ron", GRAPH)].as_slice(), &Library::new(), &options).unwrap().program
}

/// Gives a function that takes what `tell` has said so far.
fn watch(world: &mut World, tell: fn(&Observation<'_>) -> Option<String>) -> impl Fn() -> Vec<String> + use<> {
    let told = Arc::new(Mutex::new(Vec::new()));
    let shared = told.clone();
    world.observe(move |seen| shared.lock().unwrap().extend(tell(seen)));
    move || std::mem::take(&mut told.lock().unwrap())
}

fn outline(seen: &Observation<'_>) -> Option<String> {
    match seen.event() {
        Event::Begins | Event::Ends => Some(format!("{:?} {}", seen.event(), seen.name_of(seen.this()?)?)),
        Event::Enters { .. } => Some(seen.node()?.id().to_owned()),
        Event::Waits { deadline } => Some(format!("until {deadline}")),
        Event::Says(_) => Some("says".to_owned()),
        _ => None,
    }
}

#[test]
fn an_entry_begins_and_ends_even_with_a_fault_and_the_observer_outlasts_a_reload() -> Outcome {
    let mut world = World::new(&program(true));
    let told = watch(&mut world, outline);
    let actor = world.spawn(&mut (), "Main")?;
    assert_eq!(told(), ["Begins Main_0", "begin", "grow", "name", "wait", "until 2", "Ends Main_0"]);
    world.call_by_name(&mut (), actor, "Again", &[])?;
    assert_eq!(told(), ["Begins Main_0", "again", "wait", "Ends Main_0"]);
    world.reload(&program(true))?;
    world.tick(&mut (), 2.0)?;
    assert_eq!(told(), ["Begins Main_0", "wait", "fail", "says", "Ends Main_0"]);
    Ok(())
}

#[test]
fn a_program_without_probes_shows_only_its_output() -> Outcome {
    let mut world = World::new(&program(false));
    let told = watch(&mut world, outline);
    world.spawn(&mut (), "Main")?;
    world.tick(&mut (), 2.0)?;
    assert_eq!(told(), ["says"]);
    Ok(())
}

#[test]
fn looking_is_cut_short_and_counts_no_steps() -> Outcome {
    let mut settings = Settings::default();
    settings.max_steps = 120;
    let mut world = World::with_settings(&program(true), settings);
    let told = watch(&mut world, |seen| {
        let this = seen.this()?;
        assert!(seen.variables(this).all(|(_, value)| !value.text(usize::MAX).ends_with('…')));
        let values = seen.variables(this).map(|(name, value)| format!("{name} = {}", value.text(10)));
        let all: Vec<String> = values.chain(seen.waits(this).map(|node| node.id().to_owned())).collect();
        matches!(seen.event(), Event::Ends).then(|| all.join("; "))
    });
    world.spawn(&mut (), "Main")?;
    assert_eq!(told(), ["Text = 日本語…; Many = [0, 0, 0, …; wait"]);
    assert_eq!(world.take_output(), []);
    Ok(())
}

#[test]
fn a_panic_in_an_observer_comes_out_once_the_world_is_in_order() -> Outcome {
    let mut world = World::new(&program(true));
    world.observe(|seen| assert!(!matches!(seen.event(), Event::Begins), "the observer's own panic"));
    assert!(catch_unwind(AssertUnwindSafe(|| world.spawn(&mut (), "Main"))).is_err());
    assert_eq!(world.get::<String>(world.actors("Main")?[0], "Text")?, "日本語のテキスト");
    assert_eq!(world.drop_and_count_leaked_bytes(), 0);
    Ok(())
}

#[test]
fn no_actor_is_seen_to_tick_ahead_of_its_turn() -> Outcome {
    // The line and the warning each make an actor leave the lanes.
    for node in [r#""PrintString""#, r#""Set Ticks", wires: {"Value": "1 + 1 / (Ticks - 1)"}"#] {
        let graph = format!(
            r#"(version: 1, blueprints: {{"Ant": (variables: ["Ticks: Int", "Loud: Bool"], graph: {{
                "tick":  (node: "Event Tick", then: "count"),
                "count": (node: "Increment", wires: {{"Value": "Ticks"}}, then: "loud"),
                "loud":  (node: "Branch", wires: {{"Condition": "Loud"}}, exec: {{"True": "say"}}),
                "say":   (node: {node}),
            }})}})"#
        );
        for tier in crate::api::TIERS {
            let mut world = World::new(&tier.compile_str(&graph, &Library::<()>::new())?);
            let spawn = |number| world.spawn_with(&mut (), "Ant", &[("Loud", (number == 100).into())]);
            let ants = (0..200).map(spawn).collect::<Result<Vec<_>, _>>()?;
            let counts = Arc::new(Mutex::new(Vec::new()));
            let shared = counts.clone();
            world.observe(move |seen| {
                let has_ticked = |&&ant: &&_| seen.variables(ant).any(|(_, value)| value.text(10) == "1");
                shared.lock().unwrap().push(ants.iter().filter(has_ticked).count());
            });
            world.tick(&mut (), 1.0)?;
            assert_eq!(*counts.lock().unwrap(), [101], "{tier}");
        }
    }
    Ok(())
}
