//! The limits on what a world holds, and on what its host copies out of it.

use bpvm::{Error, Value, World};

use crate::runaway::{call, programs, settings, start, tick};

const GRAPH: &str = r#"(version: 1, blueprints: {
    "Main": (variables: ["Text: String", "Texts: Array<String>", "Rows: Array<Row>", "Row: Row"], graph: {
        "make":   (node: "CustomEvent Make", then: "spawn"),
        "spawn":  (node: "Spawn Actor"),
        "build":  (node: "CustomEvent Build", then: "thing"),
        "thing":  (node: "Construct Object"),
        "pad":    (node: "CustomEvent Pad", params: ["N: Int"], then: "padded"),
        "padded": (node: "Set Text", wires: {"Value": "PadLeft('', pad.N)"}),
        "add":    (node: "CustomEvent Add", then: "added"),
        "added":  (node: "Set Text", wires: {"Value": "Text + 'x'"}),
        "show":   (node: "CustomEvent Show", then: "shown"),
        "shown":  (node: "PrintString", wires: {"InString": "[Text]"}),
        "share":  (node: "CustomEvent Share", params: ["N: Int"], then: "size"),
        "size":   (node: "ArrayResize", wires: {"Array": "Row.Cells", "Size": "1000000"}, then: "loop"),
        "loop":   (node: "ForLoop", wires: {"FirstIndex": "1", "LastIndex": "share.N"}, exec: {"LoopBody": "text"}),
        "text":   (node: "ArrayAdd", wires: {"Array": "Texts", "Item": "Text"}, then: "row"),
        "row":    (node: "ArrayAdd", wires: {"Array": "Rows", "Item": "Row"}),
    }),
    "Sleeper": (variables: ["Seconds: Float = 1", "Woke: Float"], graph: {
        "begin": (node: "Event BeginPlay", then: "wait"),
        "wait":  (node: "RetriggerableDelay", wires: {"Duration": "Seconds"}, then: "woke"),
        "woke":  (node: "Set Woke", wires: {"Value": "RandomFloat()"}),
    }),
    "Alarm": (graph: {
        "begin": (node: "Event BeginPlay", then: "timer"),
        "timer": (node: "SetTimerByEvent", values: {"Time": 1.0}, wires: {"Event": "ring.Delegate"}),
        "ring":  (node: "CustomEvent Ring"),
    }),
}, structs: {"Row": ["Cells: Array<Float>"]})"#;

fn lacks(what: &str) -> Result<(), String> {
    Err(format!("out of memory: {what}"))
}

#[test]
fn objects() {
    for program in programs(GRAPH) {
        let (mut world, main) = start(&program, |settings| settings.max_objects = 4);
        let extra = world.spawn(&mut (), "Actor").unwrap();
        for event in ["Make", "Build"] {
            assert_eq!(call(&mut world, main, event, &[]), Ok(()));
        }
        for event in ["Make", "Build"] {
            assert_eq!(call(&mut world, main, event, &[]), lacks("a world may have 4 objects"));
        }
        assert_eq!(world.spawn(&mut (), "Actor"), Err(Error::OutOfMemory));
        world.destroy(&mut (), extra).unwrap();
        assert_eq!(call(&mut world, main, "Make", &[]), Ok(()));
    }
}

#[test]
fn waits_and_timers() {
    for program in programs(GRAPH) {
        let (mut world, _) = start(&program, |settings| settings.max_waits = 2);
        for (class, what) in [("Sleeper", "a world may have 2 waits"), ("Alarm", "a world may have 2 timers")] {
            let [first, _, third] = [(); 3].map(|()| world.spawn(&mut (), class).unwrap());
            assert_eq!(world.take_output().len(), 1);
            assert_eq!(call(&mut world, third, "BeginPlay", &[]), lacks(what));
            assert_eq!(call(&mut world, first, "BeginPlay", &[]), Ok(()), "starting anew takes no more");
            world.destroy(&mut (), first).unwrap();
            assert_eq!(call(&mut world, third, "BeginPlay", &[]), Ok(()));
            world.take_output();
        }
    }
}

#[test]
fn strings() {
    for program in programs(GRAPH) {
        let (mut world, main) = start(&program, |settings| settings.max_string = 100);
        let too_long = lacks("a string may have 100 bytes");
        assert_eq!(call(&mut world, main, "Pad", &[101.into()]), too_long);
        assert_eq!(call(&mut world, main, "Pad", &[100.into()]), Ok(()));
        assert_eq!(call(&mut world, main, "Pad", &[98.into()]), Ok(()));
        for event in ["Show", "Add", "Add"] {
            assert_eq!(call(&mut world, main, event, &[]), Ok(()));
        }
        for event in ["Show", "Add"] {
            assert_eq!(call(&mut world, main, event, &[]), too_long);
        }
        assert_eq!(world.get::<String>(main, "Text").unwrap().len(), 100);
        assert_eq!(world.set(main, "Text", "x".repeat(101)), Err(Error::OutOfMemory));
    }
}

#[test]
fn a_save_that_holds_too_much_is_refused() {
    let [program, ..] = programs(GRAPH);
    let (mut world, _) = start(&program, |_| ());
    world.spawn(&mut (), "Sleeper").unwrap();
    let restore = |objects| {
        let mut options = bpvm::Restore::default();
        options.settings = settings(|settings| settings.max_objects = objects);
        World::restore_with(&program, &world.save(), options).map(drop)
    };
    assert_eq!((restore(2), restore(1)), (Ok(()), Err(Error::OutOfMemory)));
}

#[test]
fn a_refused_spawn_leaves_no_actor() {
    let [program, ..] = programs(GRAPH);
    let (mut world, _) = start(&program, |settings| settings.max_memory = 2000);
    let before = world.memory_used();
    let outcomes = (1500..2000).map(|len| {
        let spawned = world.spawn_with(&mut (), "Main", &[("Text", "x".repeat(len).into())]);
        spawned.iter().for_each(|&actor| world.destroy(&mut (), actor).unwrap());
        assert_eq!(world.memory_used(), before);
        spawned.is_ok()
    });
    assert!((1..500).contains(&outcomes.filter(|&is_ok| is_ok).count()));
}

#[test]
fn a_value_that_is_small_only_by_sharing_is_not_copied_out() {
    let [program, ..] = programs(GRAPH);
    let (mut world, main) = start(&program, |settings| settings.max_memory = 16 << 20);
    let too_large = |name| Err(Error::Mismatch(format!("`{name}`: a value is too large to read")));
    call(&mut world, main, "Pad", &[1_000_000.into()]).unwrap();
    call(&mut world, main, "Share", &[3.into()]).unwrap();
    assert_eq!(world.get::<Vec<String>>(main, "Texts").map(|texts| texts.len()), Ok(3));
    call(&mut world, main, "Share", &[100_000.into()]).unwrap();
    assert_eq!(world.get::<Vec<String>>(main, "Texts").map(drop), too_large("Texts"));
    assert_eq!(world.get::<Value>(main, "Rows").map(drop), too_large("Rows"));
}

/// More than the calendar has days for. Each draws a number as it wakes, which shows the order.
#[test]
fn waits_that_are_scattered_far_apart_resume_in_order() {
    let [program, ..] = programs(GRAPH);
    let draws = |order: &dyn Fn(i32) -> i32| {
        let (mut world, _) = start(&program, |_| ());
        let mut spawn = |nth: i32| (nth, world.spawn_with(&mut (), "Sleeper", &[("Seconds", nth.into())]).unwrap());
        let mut sleepers: Vec<_> = (0..10_007).map(|index| spawn(order(index))).collect();
        while !world.is_idle() {
            world.tick(&mut (), 700.0).unwrap();
        }
        assert!(tick(&mut world).is_empty());
        sleepers.sort_by_key(|&(nth, _)| nth);
        sleepers.iter().map(|&(_, sleeper)| world.get::<f64>(sleeper, "Woke").unwrap()).collect::<Vec<_>>()
    };
    let in_order = draws(&|index| index);
    assert!(in_order.iter().all(|&draw| draw > 0.0));
    assert_eq!(draws(&|index| index * 1234 % 10_007), in_order);
}

#[test]
fn a_small_save_cannot_be_inspected_into_a_vast_text() {
    let text = format!(
        r#"(version: 1, structs: {{"Flag": ["{}: Bool"]}}, blueprints: {{"Main": (variables: ["Flags: Array<Flag>"], graph: {{
            "grow": (node: "CustomEvent Grow", params: ["N: Int"], then: "size"),
            "size": (node: "ArrayResize", wires: {{"Array": "Flags", "Size": "grow.N"}}),
        }})}})"#,
        "F".repeat(999)
    );
    let [program, ..] = programs(&text);
    let (mut world, main) = start(&program, |_| ());
    let too_long = Error::BadSave("its text would be over 100 times its size".to_owned());
    for (flags, outcome) in [(1000, Ok(())), (50_000, Err(too_long))] {
        call(&mut world, main, "Grow", &[flags.into()]).unwrap();
        assert_eq!(bpvm_vm::internal::inspect(&world.save()).map(drop), outcome);
    }
}
