//! Snapshots, and rolling a world back to one.

use std::sync::mpsc;

use bpvm::{Error, Snapshot};

use crate::saving::everything::{go_on, go_on_with, play};
use crate::saving::{Game, Outcome, Stage, compile, edited};
use crate::support::tiers::{FAST, TIERS};

pub const BELL: &str = r#"(version: 1, blueprints: {"Main": (
    variables: ["Rings: Int", "Notes: Array<Int>"],
    dispatchers: {"OnRung": ["Count: Int"]},
    graph: {
        "ring":  (node: "CustomEvent Ring", then: "count"),
        "count": (node: "Increment", wires: {"Value": "Rings"}, then: "note"),
        "note":  (node: "ArrayAdd", wires: {"Array": "Notes", "Item": "Rings"}, then: "tell"),
        "tell":  (node: "Call OnRung", wires: {"Count": "Rings"}),
        "show":  (node: "CustomEvent Show", then: "say"),
        "say":   (node: "PrintString", wires: {"InString": "Notes + ' of ' + ArrayCapacity(Notes)"}),
    },
)})"#;

#[test]
fn a_world_goes_on_the_same_each_time_that_it_is_rolled_back() -> Outcome {
    for tier in TIERS {
        let (mut stage, kept) = play(tier);
        let snapshot = stage.world.snapshot();
        let hash = stage.world.state_hash();
        let mut ends = Vec::new();
        for _ in 0..3 {
            go_on(&mut stage, kept)?;
            ends.push(stage.world.state_hash());
            stage.world.rollback(&snapshot.clone())?;
            assert_eq!(stage.world.state_hash(), hash);
        }
        assert!(ends[0] != hash && ends.iter().all(|&end| end == ends[0]));
    }
    Ok(())
}

#[test]
fn frames_that_are_rolled_back_leave_no_trace() -> Outcome {
    for tier in TIERS {
        let (mut stage, kept) = play(tier);
        go_on_with(&mut stage, kept, |stage| {
            let snapshot = stage.world.snapshot();
            stage.call(kept.0, "Show");
            stage.run(3);
            stage.world.destroy(&mut stage.game, kept.0).unwrap();
            stage.world.rollback(&snapshot).unwrap();
        })?;
    }
    Ok(())
}

#[test]
fn the_closures_that_were_bound_come_back_and_later_ones_go() -> Outcome {
    for tier in TIERS {
        let (mut stage, main) = Stage::with_main(BELL, tier);
        let early = stage.world.bind(main, "OnRung", |game: &mut Game, count: i32| game.heard.push(count))?;
        stage.call(main, "Ring");
        let snapshot = stage.world.snapshot();
        stage.world.unbind(early)?;
        let late = stage.world.bind(main, "OnRung", |game: &mut Game, count: i32| game.heard.push(-count))?;
        stage.call(main, "Ring");

        stage.world.rollback(&snapshot)?;
        stage.call(main, "Ring");
        stage.world.bind(main, "OnRung", |game: &mut Game, count: i32| game.heard.push(count * 100))?;
        stage.world.unbind(late)?;
        stage.world.unbind(early)?;
        stage.call(main, "Ring");
        assert_eq!(stage.game.heard, [1, -2, 2, 300]);
    }
    Ok(())
}

#[test]
fn the_sink_and_the_capacity_of_arrays_are_kept() -> Outcome {
    for tier in TIERS {
        let (mut stage, main) = Stage::with_main(BELL, tier);
        stage.call(main, "Ring");
        let (snapshot, (sender, lines)) = (stage.world.snapshot(), mpsc::channel());
        stage.world.on_output(move |output| sender.send(output.to_string()).unwrap());
        (0..5).for_each(|_| _ = stage.call(main, "Ring"));
        stage.world.rollback(&snapshot)?;
        stage.call(main, "Show");
        assert_eq!(lines.try_iter().collect::<Vec<_>>(), ["[1] of 4"]);
    }
    Ok(())
}

#[test]
fn a_snapshot_from_before_a_reload_is_refused_if_data_would_be_lost() -> Outcome {
    let (mut stage, main) = Stage::with_main(BELL, FAST);
    stage.call(main, "Ring");
    let snapshot = stage.world.snapshot();
    stage.call(main, "Ring");
    stage.world.reload(&compile(&edited(BELL, &[("Array<Int>", "Array<Float>")]), FAST))?;
    stage.world.rollback(&snapshot)?;
    assert_eq!(stage.world.get::<Vec<f64>>(main, "Notes")?, [1.0]);

    stage.world.reload(&compile(&edited(BELL, &[("Rings", "Peals")]), FAST))?;
    let hash = stage.world.state_hash();
    assert!(matches!(stage.world.rollback(&snapshot), Err(Error::WouldLose(_))));
    assert_eq!(stage.world.state_hash(), hash);
    Ok(())
}

#[test]
fn a_snapshot_may_outlive_its_world_on_another_thread() -> Outcome {
    fn shareable(snapshot: Snapshot<crate::saving::Game>) -> impl Send + Sync + Clone {
        snapshot
    }
    let (stage, _) = play(FAST);
    let snapshot = shareable(stage.world.snapshot());
    drop(stage);
    std::thread::spawn(move || drop(snapshot)).join().map_err(|_| "dropping it panicked".into())
}
