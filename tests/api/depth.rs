//! However deep graphs call, they take little of the host's stack.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use bpvm::{Cx, Error, Library, Output, Settings, Value};

use crate::api::{Game, Outcome, Stage, assert_says, library, with_settings};

const MOST_DEPTH: i32 = 1_000_000;
/// A program with frames this wide may nest fewer calls than that.
const WIDE: usize = 100;

/// `Dive(N, Again)` gives how many calls it made: `N` of itself, and then as many again through the host, `Again` times.
/// At the very bottom it calls a dispatcher and prints. `Wide` does the same, with `width` numbers live at once.
fn diving(width: usize) -> String {
    let each = |text: &dyn Fn(usize) -> String| (0..width).map(text).collect::<Vec<_>>().join(", ");
    let inputs = each(&|i| format!(r#""P{i}: Float = {i}""#));
    let passed = each(&|i| format!(r#""P{i}": "P{} * P{i} + Sin(P{})""#, (i + 1) % width, (i + 7) % width));
    let function = |name: &str, inputs: &str, passed: &str| {
        format!(
            r#""{name}": (inputs: ["N: Int", "Again: Int", "Each: Int", {inputs}], outputs: ["Calls: Int"], graph: {{
                "entry":  (node: "Entry", then: "more"),
                "more":   (node: "Branch", wires: {{"Condition": "N > 0"}}, exec: {{"True": "down", "False": "again"}}),
                "down":   (node: "{name}", wires: {{"N": "N - 1", "Again": "Again", "Each": "Each", {passed}}}, then: "up"),
                "up":     (node: "Return", wires: {{"Calls": "down.Calls + 1"}}),
                "again":  (node: "Branch", wires: {{"Condition": "Again > 0"}}, exec: {{"True": "host", "False": "tell"}}),
                "host":   (node: "Reenter", wires: {{"Name": "'{name}'", "N": "Each", "Again": "Again - 1"}}, then: "back"),
                "back":   (node: "Return", wires: {{"Calls": "host"}}),
                "tell":   (node: "Call OnBottom", then: "say"),
                "say":    (node: "PrintString", values: {{"InString": "bottom"}}),
            }}),"#
        )
    };
    let narrow = function("Dive", r#""Held: String = 'a'""#, r#""Held": "Again > 0 ? 'b' + N : Held""#);
    let start = |name| {
        format!(
            r#""Start{name}": (inputs: ["N: Int", "Again: Int"], outputs: ["Calls: Int"], graph: {{
                "entry": (node: "Entry", then: "dive"),
                "dive":  (node: "{name}", wires: {{"N": "N", "Again": "Again", "Each": "N"}}, then: "done"),
                "done":  (node: "Return", wires: {{"Calls": "dive.Calls"}}),
            }}),"#
        )
    };
    let functions = narrow + &function("Wide", &inputs, &passed) + &start("Dive") + &start("Wide");
    format!(r#"blueprints: {{"Main": (dispatchers: {{"OnBottom": []}}, functions: {{{functions}}})}}"#)
}

/// Panics with no message or backtrace.
fn fail() {
    resume_unwind(Box::new(7))
}

/// With a score below zero, `Reenter` panics instead of making the last call back.
fn reentering() -> Library<Game> {
    let mut library = library();
    library.action("Reenter", ["Name", "N", "Again"], |cx: &mut Cx<Game>, name: &str, n: i32, again: i32| {
        (again == 0 && cx.host.score < 0).then(fail);
        match cx.call_by_name(cx.this().ok_or(Error::Gone)?, &format!("Start{name}"), &[n.into(), again.into()])?[..] {
            [Value::Int(calls)] => Ok::<_, Error>(calls),
            _ => unreachable!("it gives one `Int`"),
        }
    });
    library
}

type Dive<'a> = &'a dyn Fn(&mut Stage, &str, i32, i32) -> Result<Vec<Value>, Error>;

/// Runs a test in each tier on a thread with a stack of 2 MB, with a `Main` and a way to call it.
fn on_a_small_stack(width: usize, test: impl Fn(&mut Stage, bpvm::Object, Dive) -> Outcome + Send) {
    let run = move || {
        let mut settings = Settings::default();
        settings.max_depth = MOST_DEPTH as u32;
        with_settings(settings, &reentering(), &diving(width), |stage| {
            let main = stage.spawn("Main");
            test(stage, main, &|stage, name, n, again| {
                stage.call(main, &format!("Start{name}"), &[n.into(), again.into()])
            })
        })
        .unwrap_or_else(|error| panic!("{error}"));
    };
    std::thread::scope(|scope| _ = std::thread::Builder::new().stack_size(2 << 20).spawn_scoped(scope, run).unwrap());
}

#[test]
fn deep_recursion_is_a_result_and_endless_recursion_a_fault() {
    on_a_small_stack(1, |stage, _, dive| {
        assert_eq!(dive(stage, "Dive", MOST_DEPTH - 10, 0)?, [(MOST_DEPTH - 10).into()]);
        assert_eq!(stage.output(), ["bottom"]);
        // A report of a million calls takes seconds, and the graph tests have the interpreter make shorter ones.
        if stage.world.program().compiled_natively().is_some() {
            assert_says(dive(stage, "Dive", i32::MAX, 0).unwrap_err(), "more than 1000000 nested calls");
            assert!(matches!(stage.world.take_output()[..], [Output::Fault(_)]));
        }
        Ok(())
    });
}

#[test]
fn so_it_is_with_wide_frames_and_through_fifty_calls_back() {
    on_a_small_stack(WIDE, |stage, _, dive| {
        assert_eq!(dive(stage, "Wide", 5_000, 0)?, [5_000.into()]);
        assert_eq!(dive(stage, "Dive", 3_000, 49)?, [150_000.into()]);
        assert_eq!(dive(stage, "Wide", 300, 49)?, [15_000.into()]);
        assert_eq!(stage.output(), ["bottom"; 3]);
        assert_says(dive(stage, "Wide", 30, 50).unwrap_err(), "more than 50 deep");
        assert_eq!(stage.output().len(), 50);
        Ok(())
    });
}

#[test]
fn a_panic_far_down_reaches_the_host_from_a_node_a_listener_or_a_sink() {
    on_a_small_stack(WIDE, |stage, main, dive| {
        let assert_panics = |stage: &mut Stage| {
            for depth in [3, 3_000] {
                let panic = catch_unwind(AssertUnwindSafe(|| dive(stage, "Dive", depth, 2))).expect_err("no panic");
                assert_eq!(panic.downcast_ref(), Some(&7));
            }
        };
        stage.game.score = -1;
        assert_panics(stage);
        assert_eq!(stage.output(), ["error: the host panicked"; 4]);

        stage.game.score = 1;
        stage.world.bind(main, "OnBottom", |game, (): ()| _ = (game.score > 0).then(fail))?;
        assert_panics(stage);
        assert_eq!(stage.output(), ["error: the host panicked"; 6]);

        stage.game.score = 0;
        stage.world.on_output(|_: Output| fail());
        assert_panics(stage);
        stage.world.on_output(drop);
        assert_eq!(dive(stage, "Dive", 3_000, 2)?, [9_000.into()]);
        Ok(())
    });
}
