//! A host's control of time.

use bpvm::{Error, Settings, TickGroup};

use super::{Outcome, assert_says, in_each_tier, library, main_with, with_settings};

const RING: &str = r#"
    "ring": (node: "CustomEvent Ring", params: ["Who: String"], then: "log"),
    "log":  (node: "Log", wires: {"Text": "ring.Who"}),
"#;

#[test]
fn a_wait_that_the_host_completes_resumes_in_a_pause() -> Outcome {
    let graph = main_with(
        r#"
        "begin": (node: "Event BeginPlay", then: "ask"),
        "ask":   (node: "Ask", then: "log"),
        "log":   (node: "Log", wires: {"Text": "ask"}, then: "wait"),
        "wait":  (node: "Delay", values: {"Duration": 0.0}, then: "done"),
        "done":  (node: "Log", values: {"Text": "done"}),
    "#,
    );
    in_each_tier(&library(), &graph, |stage| {
        stage.spawn("Main");
        stage.world.set_paused(true);
        assert!(!stage.world.is_idle());
        stage.world.complete(stage.game.tickets[0], "resume".to_owned())?;
        (0..3).for_each(|_| stage.tick());
        assert_eq!(stage.log(), ["resume"]);
        assert!(stage.world.is_idle());
        stage.world.set_paused(false);
        stage.tick();
        assert_eq!(stage.log(), ["done"]);
        assert_eq!((stage.world.time(), stage.world.real_time()), (0.25, 1.0));
        Ok(())
    })
}

#[test]
fn a_host_starts_and_cancels_later_calls() -> Outcome {
    in_each_tier(&library(), &main_with(RING), |stage| {
        let main = stage.spawn("Main");
        let first = stage.world.call_later(main, "Ring", &["first".into()], 0.5)?;
        let second = stage.world.call_later(main, "Ring", &["second".into()], 0.5)?;
        stage.world.call_later(main, "Ring", &["never".into()], 9.0)?;
        assert_says(stage.world.call_later(main, "Ring", &[], 1.0).unwrap_err(), "takes 1 arguments, not 0");
        assert_says(stage.world.call_later(main, "Ring", &[true.into()], 1.0).unwrap_err(), "Who");
        assert!(stage.world.cancel_call(second));
        stage.world.set_time_dilation(2.0);
        stage.tick();
        assert_eq!(stage.log(), ["first"]);
        assert!(!stage.world.cancel_call(first));
        stage.world.destroy(&mut stage.game, main)?;
        assert!(stage.world.is_idle());
        assert!(matches!(stage.world.call_later(main, "Ring", &["late".into()], 1.0), Err(Error::Gone)));
        Ok(())
    })
}

#[test]
fn later_calls_count_against_the_limit_on_timers() -> Outcome {
    let mut settings = Settings::default();
    settings.max_waits = 2;
    with_settings(settings, &library(), &main_with(RING), |stage| {
        let main = stage.spawn("Main");
        let mut call = || stage.world.call_later(main, "Ring", &["me".into()], 1.0);
        call()?;
        call()?;
        assert!(matches!(call(), Err(Error::OutOfMemory)));
        Ok(())
    })
}

#[test]
fn a_frame_that_runs_out_of_steps_starves_no_group() -> Outcome {
    let graph = main_with(
        r#"
        "tick": (node: "Event Tick", then: "log"),
        "log":  (node: "Log", wires: {"Text": "GetTickGroup()"}, then: "spin"),
        "spin": (node: "WhileLoop", values: {"Condition": true}),
    "#,
    );
    let mut settings = Settings::default();
    settings.max_frame_steps = 100;
    with_settings(settings, &library(), &graph, |stage| {
        for group in TickGroup::ALL.into_iter().rev() {
            let actor = stage.spawn("Main");
            let mut settings = stage.world.tick_settings(actor)?;
            settings.group = group;
            stage.world.set_tick_settings(actor, settings)?;
        }
        for _ in 0..5 {
            stage.tick();
            stage.world.rollback(&stage.world.snapshot())?;
        }
        assert_eq!(stage.log(), ["PrePhysics", "DuringPhysics", "PostPhysics", "PostUpdateWork", "PrePhysics"]);
        assert!(stage.output().iter().all(|fault| fault.contains("runaway frame")));
        Ok(())
    })
}
