//! What a reload keeps of the host's, and what a refusal leaves alone.

use std::sync::mpsc;

use bpvm::{Error, World};

use crate::saving::everything::{GRAPH, go_on, play};
use crate::saving::rollback::BELL;
use crate::saving::{Game, Outcome, Stage, checked, compile, edited, listed, options};
use crate::support::tiers::{FAST, PLAIN, TIERS};

#[test]
fn the_sink_the_settings_and_the_bound_closures_stay() -> Outcome {
    for tier in TIERS {
        let mut settings = checked();
        settings.strict = true;
        let mut stage = Stage { world: World::with_settings(&compile(BELL, tier), settings), game: Game::default() };
        let (main, (sender, lines)) = (stage.spawn("Main"), mpsc::channel());
        stage.world.on_output(move |output| sender.send(output.to_string()).unwrap());
        let binding = stage.world.bind(main, "OnRung", |game: &mut Game, count: i32| game.heard.push(count))?;
        stage.call(main, "Ring");

        let edits = [("variables: [", r#"variables: ["First: String", "#), ("ArrayCapacity(Notes)", "Notes[9]")];
        stage.world.reload(&compile(&edited(BELL, &edits), tier))?;
        stage.call(main, "Ring");
        stage.world.unbind(binding)?;
        stage.call(main, "Ring");
        assert_eq!(stage.game.heard, [1, 2]);
        assert!(matches!(stage.world.call_by_name(&mut stage.game, main, "Show", &[]), Err(Error::Fault(_))));
        assert_eq!(lines.try_iter().count(), 1);
    }
    Ok(())
}

#[test]
fn a_closure_is_dropped_if_its_dispatcher_takes_other_parameters() -> Outcome {
    let (mut stage, main) = Stage::with_main(BELL, FAST);
    stage.world.bind(main, "OnRung", |game: &mut Game, count: i32| game.heard.push(count))?;
    let changes = stage.world.reload(&compile(&edited(BELL, &[("Count: Int", "Count: String")]), FAST))?;
    assert!(changes.iter().any(|change| change.is_loss && change.place == "Main.OnRung"), "{:?}", listed(&changes));
    assert_eq!(stage.call(main, "Ring"), [""; 0]);
    assert!(stage.game.heard.is_empty());
    Ok(())
}

#[test]
fn a_save_holds_no_closure() -> Outcome {
    let (mut stage, main) = Stage::with_main(BELL, FAST);
    let unbound = stage.world.save();
    stage.world.bind(main, "OnRung", |game: &mut Game, count: i32| game.heard.push(count))?;
    assert_eq!(stage.world.save(), unbound);
    let mut stage = stage.restored();
    stage.call(main, "Ring");
    assert!(stage.game.heard.is_empty());
    Ok(())
}

#[test]
fn output_that_was_not_taken_stays() -> Outcome {
    let (mut stage, main) = Stage::with_main(BELL, FAST);
    stage.world.call_by_name(&mut stage.game, main, "Show", &[])?;
    stage.world.reload(&compile(BELL, PLAIN))?;
    assert_eq!(stage.run(0), ["[] of 0"]);
    Ok(())
}

#[test]
fn typed_handles_stay_good() -> Outcome {
    let (mut stage, main) = Stage::with_main(BELL, FAST);
    let rings = stage.world.program().variable::<i32>("Main", "Rings")?;
    stage.call(main, "Ring");
    stage.world.reload(&compile(BELL, FAST))?;
    assert_eq!(stage.world.get(main, rings), Ok(1));
    Ok(())
}

#[test]
fn a_restore_loses_data_only_if_it_is_allowed_to() {
    let (mut stage, main) = Stage::with_main(BELL, FAST);
    stage.call(main, "Ring");
    let (save, program) = (stage.world.save(), compile(&edited(BELL, &[("Rings", "Peals")]), FAST));
    let refusal = World::restore(&program, &save).unwrap_err();
    assert!(matches!(refusal, Error::WouldLose(_)) && refusal.to_string().contains("`Main.Rings`"), "{refusal}");
    let (stage, _) = Stage::open(&program, &save, options(true)).unwrap();
    assert_eq!(stage.world.get::<Vec<i32>>(main, "Notes"), Ok(vec![1]));
}

#[test]
fn a_restore_is_refused_at_every_budget_that_is_too_small() -> Outcome {
    let (stage, kept) = play(FAST);
    let save = stage.world.save();
    for max_memory in (0..).step_by(16) {
        let mut options = options(false);
        options.settings.max_memory = max_memory;
        match Stage::open(stage.world.program(), &save, options) {
            Err(refusal) => assert_eq!(refusal, Error::OutOfMemory),
            Ok((copy, _)) => return go_on(&mut copy.restored(), kept),
        }
        assert!(max_memory < 2 * stage.world.memory_used());
    }
    unreachable!("the range has no end")
}

#[test]
fn a_reload_that_runs_out_of_memory_changes_nothing() -> Outcome {
    let wide: String = (0..1000).map(|index| format!(r#""Pad{index}: Transform", "#)).collect();
    let larger = edited(GRAPH, &[(r#""Ticks: Int""#, &format!(r#"{wide} "Ticks: Int""#))]);
    for tier in TIERS {
        let ((first, kept), mut options) = (play(tier), options(false));
        options.settings.max_memory = first.world.memory_used() + 100_000;
        let (mut stage, _) = Stage::open(first.world.program(), &first.world.save(), options)?;
        stage
            .world
            .bind(stage.world.get(kept.0, "Friend")?, "OnRung", |game: &mut Game, pitch| game.heard.push(pitch))?;
        assert_eq!(stage.world.reload(&compile(&larger, tier)).unwrap_err(), Error::OutOfMemory);
        assert!(stage.world.save() == first.world.save());
        go_on(&mut stage, kept)?;
        assert_eq!(stage.game.heard, [8]);
    }
    Ok(())
}

#[test]
fn a_reload_is_refused_if_the_new_constants_do_not_fit() {
    let mut settings = checked();
    settings.max_memory = 10_000;
    let mut stage = Stage { world: World::with_settings(&compile(BELL, FAST), settings), game: Game::default() };
    let main = stage.spawn("Main");
    let (text, array) = ("x".repeat(20_000), format!("<Int> = [{}]", ["1"; 4000].join(", ")));
    for edit in [(" of ", &*text), ("<Int>", &array)] {
        assert_eq!(stage.world.reload(&compile(&edited(BELL, &[edit]), FAST)), Err(Error::OutOfMemory));
        assert_eq!(stage.call(main, "Show"), ["[] of 0"]);
    }
}
