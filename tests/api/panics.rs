//! A panic in the host's own code reaches the host, and leaves the world fit to use.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use bpvm::{Cx, Library, Output, Ticket};

use crate::api::{Game, Outcome, Stage, in_each_tier, library};

const RISKY: &str = r#"blueprints: {"Main": (
    variables: ["Role: String"],
    dispatchers: {"OnDone": ["Text: String"]},
    functions: {"Work": (inputs: ["What: String"], locals: ["Held: Array<String>"], graph: {
        "entry": (node: "Entry", then: "hold"),
        "hold":  (node: "Set Held", wires: {"Value": "[What + 1, What + 2]"}, then: "risk"),
        "risk":  (node: "Risk", wires: {"What": "What", "Held": "Held"}, then: "done"),
        "done":  (node: "Call OnDone", wires: {"Text": "Held[0]"}, then: "log"),
        "log":   (node: "Log", wires: {"Text": "Held[1]"}),
    })},
    graph: {
        "tick": (node: "Event Tick", then: "work"),
        "end":  (node: "Event EndPlay", then: "work"),
        "work": (node: "Work", wires: {"What": "Role"}),
        "wait": (node: "CustomEvent Wait", then: "hang"),
        "hang": (node: "Hang"),
        "talk": (node: "CustomEvent Talk", then: "say"),
        "say":  (node: "PrintString", wires: {"InString": "'hello ' + Self"}),
    },
)}"#;

/// Panics with no message or backtrace.
fn fail<T>() -> T {
    resume_unwind(Box::new(7))
}

fn risky() -> Library<Game> {
    let mut library = library();
    library.action("Risk", ["What", "Held"], |cx: &mut Cx<Game>, what: &str, _: Vec<&str>| {
        match what.split_once(' ') {
            Some(("nested", rest)) => cx.call_by_name(cx.this().unwrap(), "Work", &[rest.into()]).map(drop),
            _ if what == "panic" => fail(),
            _ => Ok(()),
        }
    });
    library.latent("Hang", [], |_: Ticket| fail::<()>());
    library
}

#[track_caller]
fn assert_panics<T>(stage: &mut Stage, request: impl FnOnce(&mut Stage) -> T) {
    let panic = catch_unwind(AssertUnwindSafe(|| request(stage))).err().expect("no panic");
    assert_eq!(panic.downcast_ref(), Some(&7));
}

#[test]
fn in_a_node_at_any_depth() -> Outcome {
    in_each_tier(&risky(), RISKY, |stage| {
        let main = stage.spawn("Main");
        for _ in 0..60 {
            assert_panics(stage, |stage| stage.call(main, "Work", &["nested nested panic".into()]));
            assert_eq!(stage.output(), ["error: the host panicked"; 3]);
        }
        stage.call(main, "Work", &["calm".into()])?;
        assert_eq!(stage.log(), ["calm2"]);
        Ok(())
    })
}

#[test]
fn in_one_actors_tick_and_the_frame_still_ends() -> Outcome {
    in_each_tier(&risky(), RISKY, |stage| {
        for role in ["first", "panic", "nested last"] {
            stage.world.spawn_with(&mut stage.game, "Main", &[("Role", role.into())])?;
        }
        for _ in 0..2 {
            assert_panics(stage, Stage::tick);
            assert_eq!(stage.log(), ["first2", "last2", "nested last2"]);
            assert_eq!(stage.output(), ["error: the host panicked"]);
        }
        Ok(())
    })
}

#[test]
fn in_end_play_or_a_latent_node() -> Outcome {
    in_each_tier(&risky(), RISKY, |stage| {
        let main = stage.world.spawn_with(&mut stage.game, "Main", &[("Role", "panic".into())])?;
        for _ in 0..2 {
            assert_panics(stage, |stage| stage.call(main, "Wait", &[]));
        }
        assert_panics(stage, |stage| stage.world.destroy(&mut stage.game, main));
        assert!(!stage.world.is_alive(main) && stage.world.is_idle());
        assert_eq!(stage.output().len(), 3);
        Ok(())
    })
}

#[test]
fn in_a_listener_which_stays_bound() -> Outcome {
    in_each_tier(&risky(), RISKY, |stage| {
        let main = stage.spawn("Main");
        stage.world.bind(
            main,
            "OnDone",
            |game, text: String| if text == "bad1" { fail() } else { game.log.push(text) },
        )?;
        assert_panics(stage, |stage| stage.call(main, "Work", &["bad".into()]));
        assert_eq!(stage.output(), ["error: the host panicked"]);
        stage.call(main, "Work", &["good".into()])?;
        assert_eq!(stage.log(), ["good1", "good2"]);
        Ok(())
    })
}

#[test]
fn in_a_sink() -> Outcome {
    in_each_tier(&risky(), RISKY, |stage| {
        let main = stage.spawn("Main");
        stage.world.on_output(|_: Output| fail());
        assert_panics(stage, |stage| stage.call(main, "Talk", &[]));
        assert_panics(stage, |stage| stage.call(main, "Work", &["panic".into()]));
        stage.call(main, "Work", &["calm".into()])?;
        assert_eq!(stage.log(), ["calm2"]);
        Ok(())
    })
}
