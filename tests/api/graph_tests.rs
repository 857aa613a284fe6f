//! Graph tests that run against a host's own library.

use std::panic::catch_unwind;

use bpvm::{GraphTests, Host, Library, Options, TestRun, TestSuite, Verdict};

use super::{Game, Outcome, assert_says, library, main_with};
use crate::support::tiers::{FAST, TIERS, Tier};

const ASKING: &str = r#"
    "test":  (node: "CustomEvent TestAsks", then: "ask"),
    "ask":   (node: "Ask", then: "check"),
    "check": (node: "Assert", wires: {"Condition": "ask == 'yes'"}),
"#;

fn tests_of<H: Host>(library: &Library<H>, graph: &str, tier: Tier) -> GraphTests<H> {
    let files = [("game.ron", format!("(version: 1, {})", main_with(graph)))];
    let mut options = Options::default();
    options.optimise = tier.optimise;
    let mut tests = GraphTests::compile("game.ron", &mut files.as_slice(), library, &options).unwrap();
    if tier.is_native() {
        tests.program().enable_native_after(tier.hotness_threshold).unwrap();
    }
    tests.options.seconds = 2.0;
    tests
}

/// A host that answers after half a second, in which the world has nothing to do.
fn answering(answer: &str) -> impl FnMut(&mut TestRun<Game>) {
    move |test| {
        test.play(&mut Game::default(), |world, game| {
            if world.frame() == 30 {
                world.complete(game.tickets[0], answer.to_owned()).unwrap();
            }
        })
    }
}

fn idle_host(test: &mut TestRun<Game>) {
    test.play(&mut Game::default(), |_, _| ());
}

fn failure(suite: &TestSuite) -> &str {
    suite.cases[0].failure.as_deref().expect("the first test fails")
}

#[test]
fn the_hosts_systems_complete_a_tests_ticket() {
    for tier in TIERS {
        let tests = tests_of(&library(), ASKING, tier);
        tests.run(answering("yes")).assert_passed();

        let suite = tests.run(answering("no"));
        let panic = catch_unwind(|| suite.assert_passed()).unwrap_err();
        let report = panic.downcast_ref::<String>().unwrap();
        assert_says(report, "test Main.TestAsks ... FAILED");
        assert_says(report, "is false, with ask.ReturnValue = 'no'");
        assert_says(report, "node `check` of Main.graph (game.ron:4:");
        assert_says(report, "after 0.517 simulated seconds");
    }
}

#[test]
fn a_ticket_that_is_never_completed_fails_at_the_limit() {
    let suite = tests_of(&library(), ASKING, FAST).run(idle_host);
    assert_says(failure(&suite), "after 2.000 simulated seconds, and that is the limit, which `TestOptions::seconds`");
    assert_says(failure(&suite), "still waiting at node `ask`");
}

#[test]
fn a_panic_fails_only_its_own_test() {
    let mut library = library();
    library.action("Explode", [], || -> () { panic!("boom") });
    let graph = r#"
        "a": (node: "CustomEvent TestA", then: "explode"), "explode": (node: "Explode"),
        "b": (node: "CustomEvent TestB"),
        "c": (node: "CustomEvent TestC", then: "log"), "log": (node: "Log", values: {"Text": "c"}),
    "#;
    let suite = tests_of(&library, graph, FAST).run(|test| {
        let mut game = Game::default();
        test.play(&mut game, |_, _| ());
        assert!(test.subject().is_some() && game.log == ["c"], "{} logged nothing", test.name());
    });
    let verdicts: Vec<_> = suite.cases.iter().map(|case| case.verdict).collect();
    assert_eq!(verdicts, [Verdict::Failed, Verdict::Failed, Verdict::Passed]);
    assert_says(failure(&suite), "a panic: boom");
    assert_says(failure(&suite), "node `explode`");
    assert_says(&suite, "a panic: Main.TestB logged nothing");
}

#[test]
fn a_state_may_be_lent_anew_in_each_frame() {
    struct Frame<'a>(&'a mut u32);

    impl Host for Frame<'static> {
        type State<'a> = Frame<'a>;
    }

    let mut library = Library::<Frame>::new();
    library.action("Count", [], |frame: &mut Frame| *frame.0 += 1);
    let graph = r#"
        "test": (node: "CustomEvent TestRuns"),
        "tick": (node: "Event Tick", then: "count"), "count": (node: "Count"),
    "#;
    let mut ticks = 0;
    tests_of(&library, graph, FAST).run(|test| while test.step(&mut Frame(&mut ticks)) {}).assert_passed();
    assert_eq!(ticks, 120);
}

#[test]
fn nothing_passes_without_having_run() {
    let mut tests = tests_of(&library(), ASKING, FAST);
    assert_says(failure(&tests.run(|_| ())), "did not play the test to its end");

    tests.options.fps = 0.0;
    assert_says(failure(&tests.run(idle_host)), "`TestOptions::fps` must be a finite number above 0");

    tests.options.filters = vec!["Typo".to_owned()];
    let suite = tests.run(idle_host);
    assert_eq!(suite.filtered_out, 1);
    let panic = catch_unwind(|| suite.assert_passed()).unwrap_err();
    assert_says(panic.downcast_ref::<String>().unwrap(), "no graph test of `game.ron` ran");
}

#[test]
fn the_tests_of_a_pack_run() -> Outcome {
    let files = [("game.ron", format!("(version: 1, {})", main_with(ASKING)))];
    let pack = bpvm::pack("game.ron", &mut files.as_slice(), &library(), &Options::default())?;
    let tests = GraphTests::compile("game.bpk", &mut [("game.bpk", pack)].as_slice(), &library(), &Options::default())?;
    tests.run(answering("yes")).assert_passed();
    assert_eq!(tests.run(answering("no")).count(Verdict::Failed), 1);
    Ok(())
}
