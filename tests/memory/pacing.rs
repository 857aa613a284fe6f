//! How often collections run.

use bpvm::{Library, Settings, World};

use crate::FRAME;
use crate::tiers::TIERS;

/// Constructs 200 short-lived objects in each frame, beside a grid of empty handles whose rows may share their storage.
const GRID: &str = r#"(version: 1, blueprints: {"Scrap": (parent: "Object"), "Main": (
    variables: ["Rows: Int", "Row: Array<Scrap>", "Grid: Array<Array<Scrap>>"],
    graph: {
        "begin": (node: "Event BeginPlay", then: "row"),
        "row":   (node: "ArrayResize", values: {"Size": 1000}, wires: {"Array": "Row"}, then: "rows"),
        "rows":  (node: "ForLoop", wires: {"FirstIndex": "1", "LastIndex": "Rows"}, exec: {"LoopBody": "add"}),
        "add":   (node: "ArrayAdd", wires: {"Array": "Grid", "Item": "Row"}, then: "own"),
        "own":   (node: "Branch", wires: {"Condition": "rows.Index % 2 == 0"}, exec: {"True": "write"}),
        "write": (node: "Assign", wires: {"Target": "Grid[rows.Index - 1][0]", "Value": "None"}),
        "tick":  (node: "Event Tick", then: "many"),
        "many":  (node: "ForLoop", values: {"LastIndex": 199}, exec: {"LoopBody": "make"}),
        "make":  (node: "Construct Scrap"),
    },
)})"#;

/// In 120 frames, and the same in each tier, with or without a restore, which makes all the rows share.
fn collections(rows: i32, settings: &Settings) -> u64 {
    let mut counts = Vec::new();
    for (tier, restores) in TIERS.into_iter().flat_map(|tier| [(tier, false), (tier, true)]) {
        let program = tier.compile_str(GRID, &Library::<()>::new()).unwrap();
        let mut world = World::with_settings(&program, settings.clone());
        world.spawn_with(&mut (), "Main", &[("Rows", rows.into())]).unwrap();
        for frame in 0..120 {
            world.tick(&mut (), FRAME).unwrap();
            if restores && frame % 40 == 0 {
                world.reload(&program).unwrap();
            }
        }
        assert_eq!(world.take_output(), []);
        counts.push(world.stats().collections);
    }
    assert!(counts.iter().all(|&count| count == counts[0]), "{counts:?}");
    counts[0]
}

#[test]
fn the_more_a_collection_scans_the_later_the_next_one_comes() {
    assert_eq!(collections(0, &Settings::default()), 20);
    // 101,100 elements are worth 6,318 objects, which take 32 frames.
    assert_eq!(collections(100, &Settings::default()), 4);
}

#[test]
fn large_containers_do_not_put_a_collection_off_until_a_limit_is_passed() {
    let mut settings = Settings::default();
    settings.max_objects = 2000;
    assert_eq!(collections(100, &settings), 15);
}
