//! Values that are deep or heavily shared cost what they take in memory, and no stack.

use bpvm::{Object, Settings, Value, World};

use crate::saving::{Game, Outcome, Stage, compile, edited, listed, options};
use crate::support::tiers::{FAST, TIERS};

/// `Grow` makes `Root` the only child of a new root so many times, and `Double` two of its children.
const GRAPH: &str = r#"(version: 1, structs: {"Tree": ["Size: Int", "Children: Array<Tree>"]}, blueprints: {"Main": (
    variables: ["Root: Tree"],
    functions: {"Depth": (outputs: ["Levels: Int"], locals: ["At: Tree", "Count: Int"], graph: {
        "entry": (node: "Entry", then: "start"),
        "start": (node: "Set At", wires: {"Value": "Root"}, then: "loop"),
        "loop":  (node: "WhileLoop", wires: {"Condition": "!IsEmpty(At.Children)"}, exec: {"LoopBody": "down", "Completed": "done"}),
        "down":  (node: "Set At", wires: {"Value": "At.Children[LastIndex(At.Children)]"}, then: "count"),
        "count": (node: "Increment", wires: {"Value": "Count"}),
        "done":  (node: "Return", wires: {"Levels": "Count"}),
    })},
    graph: {
        "grow":    (node: "CustomEvent Grow", params: ["Times: Int"], then: "growing"),
        "growing": (node: "ForLoop", wires: {"FirstIndex": "1", "LastIndex": "grow.Times"}, exec: {"LoopBody": "one"}),
        "one":     (node: "Set Root", wires: {"Value": "Tree(1, [Root])"}),
        "double":   (node: "CustomEvent Double", params: ["Times: Int"], then: "doubling"),
        "doubling": (node: "ForLoop", wires: {"FirstIndex": "1", "LastIndex": "double.Times"}, exec: {"LoopBody": "two"}),
        "two":      (node: "Set Root", wires: {"Value": "Tree(2, [Root, Root])"}),
    },
)})"#;

fn depth(stage: &mut Stage, main: Object) -> Vec<Value> {
    stage.world.call_by_name(&mut stage.game, main, "Depth", &[]).unwrap()
}

/// Restores the tree, rolls it back, and reloads it as a struct with another member.
fn survives(event: &str, times: i32) -> Outcome {
    for tier in TIERS {
        let (mut stage, main) = Stage::with_main(GRAPH, tier);
        stage.world.call_by_name(&mut stage.game, main, event, &[times.into()])?;
        let (save, snapshot) = (stage.world.save(), stage.world.snapshot());
        assert!(save.len() < 1000 + 30 * times as usize, "it takes {} bytes", save.len());
        let mut copy = stage.restored();
        assert!(copy.world.memory_used() <= stage.world.memory_used());
        assert_eq!(depth(&mut copy, main), [times.into()]);

        stage.world.rollback(&snapshot)?;
        assert!(stage.world.save() == save);
        let changes = stage.world.reload(&compile(&edited(GRAPH, &[("Size: Int", "Size: Float")]), tier))?;
        assert!(changes.iter().all(|change| !change.is_loss), "{:?}", listed(&changes));
        assert_eq!(depth(&mut stage, main), [times.into()]);
    }
    Ok(())
}

#[test]
fn a_value_may_nest_twenty_thousand_deep() -> Outcome {
    survives("Grow", 20_000)
}

#[test]
fn a_value_may_double_two_hundred_times() -> Outcome {
    survives("Double", 200)
}

#[test]
fn huge_keys_that_become_equal_are_merged_in_few_steps() -> Outcome {
    let both = r#""key": (node: "CustomEvent File", then: "keys"),
        "keys": (node: "Set Keys", wires: {"Value": "MakeSet(Key('a', Root), Key('A', Root))"}), "grow":"#;
    let edits = [
        (r#""Root: Tree""#, r#""Root: Tree", "Keys: Set<Key>""#),
        ("structs: {", r#"structs: {"Key": ["Tag: String", "Root: Tree"], "#),
        (r#""grow":"#, both),
    ];
    let graph = edited(GRAPH, &edits);
    let (mut stage, main) = Stage::with_main(&graph, FAST);
    stage.world.call_by_name(&mut stage.game, main, "Double", &[200.into()])?;
    assert_eq!(stage.call(main, "File"), [""; 0]);
    let (program, mut options) = (compile(&edited(&graph, &[("Tag: String", "Tag: Name")]), FAST), options(true));
    options.settings.max_steps = 100;
    let (_, changes) = World::restore_with(&program, &stage.world.save(), options)?;
    let changes: Vec<String> = changes.iter().map(ToString::to_string).collect();
    assert_eq!(changes, ["`Main.Keys`: an entry is dropped, because its key is now equal to another"]);
    Ok(())
}

/// A file whose `Main` has a variable `Deep` of the last of 200 structs, each with the `fields` of the one before it.
fn nested(innermost: &str, fields: impl Fn(usize) -> String) -> String {
    let outer: String = (1..200).map(|inner| format!(r#""S{}": [{}],"#, inner + 1, fields(inner))).collect();
    format!(
        r#"(version: 1, structs: {{"S1": [{innermost}], {outer}}}, blueprints: {{"Main": (variables: ["Deep: S200"])}})"#
    )
}

#[test]
fn structs_may_nest_as_deep_as_the_compiler_allows() -> Outcome {
    let graph = nested(r#""Last: Int = 7""#, |inner| format!(r#""Inner: S{inner}""#));
    let (stage, main) = Stage::with_main(&graph, FAST);
    let mut stage = stage.restored();
    stage.world.reload(&compile(&edited(&graph, &[("Int = 7", "Float")]), FAST))?;
    let mut value: Value = stage.world.get(main, "Deep")?;
    while let Value::Struct(mut fields) = value {
        value = fields.remove(0).1;
    }
    assert_eq!(value, Value::Float(7.0));
    Ok(())
}

#[test]
fn structs_that_hold_nothing_may_double_as_often_as_the_compiler_allows() {
    let right = |inner| if inner <= 12 { format!(r#""Right: S{inner}""#) } else { String::new() };
    let graph = nested("", |inner| format!(r#""Left: S{inner}", {}"#, right(inner)));
    let (stage, main) = Stage::with_main(&graph, FAST);
    assert!(stage.restored().world.is_alive(main));
}

#[test]
fn what_many_actors_share_is_saved_and_restored_once() -> Outcome {
    let numbers = vec!["1"; 1000].join(", ");
    let graph = format!(r#"(version: 1, blueprints: {{"Main": (variables: ["Table: Array<Int> = [{numbers}]"])}})"#);
    let mut world = World::with_settings(&compile(&graph, FAST), Settings::default());
    for _ in 0..1000 {
        world.spawn(&mut Game::default(), "Main")?;
    }
    let save = world.save();
    assert!(save.len() < 30_000, "it takes {} bytes", save.len());
    assert!(World::restore(world.program(), &save)?.memory_used() < 2 * world.memory_used());
    Ok(())
}
