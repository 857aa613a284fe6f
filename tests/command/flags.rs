//! The flags of `bpvm run`.

use crate::command::bpvm;
use crate::support::Transcript;
use crate::support::tiers::TIERS;

#[track_caller]
fn run(flags: &str) -> Transcript {
    bpvm(&format!("run tests/command/sampler.ron {flags}"))
}

#[test]
fn the_first_blueprint_is_spawned_unless_class_names_another() {
    assert_eq!(run("").output(), "Hello, world\n");
    assert_eq!(run("--class Sleeper --frames 0").output(), "yawn\n");
}

#[test]
fn the_class_must_be_an_actor_of_the_program() {
    run("--class Sleper").assert_refused(&["Sleper", "Sleeper"]);
    run("--class Pebble").assert_refused(&["Pebble", "actor"]);
}

#[test]
fn flags_may_come_first_and_the_last_of_a_kind_wins() {
    let line = "run --class Sleeper --frames 9 --stamp tests/command/sampler.ron --class Clock --frames 2 --stamp";
    assert_eq!(bpvm(&format!("{line} --show Ticks")).output(), "[2] Ticks = 2\n");
}

#[test]
fn the_limit_is_the_earlier_of_frames_and_seconds() {
    for (flags, ticks) in [
        ("--frames 0", 0),
        ("--frames 3601", 3601),
        ("--seconds 0", 0),
        ("--seconds 0.1", 6),
        ("--seconds 1.1 --fps 50", 55),
        ("--seconds 1 --fps 2.5", 3),
        ("--seconds 1 --frames 7", 7),
        ("--seconds 1 --frames 70", 60),
    ] {
        assert_eq!(
            run(&format!("--class Clock --show Ticks {flags}")).output(),
            format!("Ticks = {ticks}\n"),
            "{flags}"
        );
    }
}

#[test]
fn reaching_the_default_limit_is_reported() {
    let said = run("--class Clock --show Ticks --fps 10");
    assert_eq!((said.status, said.stdout.as_str()), (0, "Ticks = 600\n"));
    assert!(said.stderr.starts_with("note: stopped after 60 simulated seconds"), "{said}");
}

#[test]
fn a_run_stops_when_nothing_is_left_to_happen() {
    assert_eq!(run("--class Sleeper --stamp --fps 1 --frames 1000000000000").output(), "[0] yawn\n[3600] awake\n");
}

#[test]
fn set_comes_before_begin_play_and_show_after_the_last_frame() {
    let flags = r#"--show Scores --set "Who='a=' + 1" --set Scores=[1] --call 'Score(2)' --show Who --show Spot"#;
    assert_eq!(run(flags).output(), "Hello, a=1\nScores = [1, 2]\nWho = a=1\nSpot = X=0.000 Y=0.000 Z=0.000\n");
}

#[test]
fn calls_print_their_outputs_in_order() {
    let said = run("--call 'Share(7, 3)' --call 'Share(-9)'").output();
    assert_eq!(said, "Hello, world\nEach = 2\nOver = 1\nEach = -4\nOver = -1\n");
}

#[test]
fn a_destroyed_actor_can_still_be_shown() {
    assert_eq!(run("--call 'Leave()' --show Who").output(), "Hello, world\nWho = world\n");
}

#[test]
fn a_bad_set_call_or_show_is_refused_before_anything_runs() {
    run("--set Whom=1").assert_refused(&["Whom", "Who"]);
    run("--set Who").assert_refused(&["Who", "="]);
    run("--set Scores=1").assert_refused(&["Array<Int>"]);
    run("--call 'Shar(1)'").assert_refused(&["Shar", "Share"]);
    run("--call 'Share(1, 2, 3)'").assert_refused(&["Share"]);
    run("--call 'Share(1.5)'").assert_refused(&["Float", "Int"]);
    run("--call 'Share(1'").assert_refused(&["Share(1"]);
    run("--show Score").assert_refused(&["Scores"]);
}

#[test]
fn the_seed_fixes_the_random_numbers_in_every_tier() {
    let unseeded = run("--call 'Roll()'").output();
    for tier in TIERS {
        assert_eq!(run(&format!("--call 'Roll()' {tier} --seed 0")).output(), unseeded);
        assert_ne!(run(&format!("--call 'Roll()' {tier} --seed 1")).output(), unseeded);
    }
}

#[test]
fn strict_turns_a_warning_into_a_fault_and_later_calls_go_on() {
    let calls = "--call 'Share(1, 0)' --call 'Descend(1)'";
    let lenient = run(calls);
    assert_eq!((lenient.status, lenient.stdout.as_str()), (0, "Hello, world\nEach = 0\nOver = 1\nDepth = 1\n"));
    assert!(lenient.stderr.starts_with("warning: "), "{lenient}");

    let strict = run(&format!("{calls} --strict"));
    assert_eq!((strict.status, strict.stdout.as_str()), (1, "Hello, world\nDepth = 1\n"));
    assert_eq!(strict.stderr.lines().filter(|line| line.starts_with("error: ")).count(), 1, "{strict}");
}

#[test]
fn the_limit_on_depth_can_be_lowered_and_raised() {
    assert_eq!(run("--call 'Descend(20)' --max-depth 10").status, 1);
    for tier in TIERS {
        let said = run(&format!("--call 'Descend(500000)' --max-depth 1000000 {tier}")).output();
        assert_eq!(said, "Hello, world\nDepth = 500000\n");
    }
}

#[test]
fn a_budget_too_small_for_the_first_actor_is_a_fault() {
    let said = run("--max-memory 1");
    assert_eq!((said.status, said.stdout.as_str()), (1, ""));
    assert!(said.stderr.starts_with("error: ") && said.stderr.contains("memory"), "{said}");
}

#[test]
fn stats_go_to_standard_error_and_count_alike_under_every_allocator() {
    let said = ["system", "binned", "checking"].map(|allocator| {
        let said = bpvm(&format!("run graphs/demos/waves.ron --stats --allocator {allocator}"));
        let (counts, times) = said.stderr.split_once("compiling").expect("the times come last");
        assert!(times.contains(" ms\nrunning") && times.ends_with(" ms\n"), "{said}");
        (counts.to_owned(), said.stdout)
    });
    assert!(said.iter().all(|other| *other == said[0]), "{said:?}");
    assert_eq!(said[0].1, bpvm("run graphs/demos/waves.ron").output());
    let row = |name| said[0].0.lines().find_map(|line| line.strip_prefix(name)).expect(name).split_whitespace();
    assert!(row("waits").eq(["0", "32"]) && row("total").count() == 2, "{}", said[0].0);
    assert!(row("Enemy").skip(2).eq(["0", "3"]), "{}", said[0].0);
    assert!(row("collections").eq(["0"]) && row("frames").eq(["780"]), "{}", said[0].0);
}

#[test]
fn nonsense_is_refused_by_name() {
    for (flag, values) in [
        ("--fps", &["0", "-1", "nan", "inf", "1e-320", "fast"][..]),
        ("--frames", &["-1", "1.5"]),
        ("--seconds", &["-1", "nan", "inf"]),
        ("--seed", &["-1", "18446744073709551616"]),
        ("--max-steps", &["-1"]),
        ("--max-depth", &["0", "4294967296"]),
        ("--max-memory", &["0", "lots"]),
        ("--tier", &["turbo"]),
        ("--allocator", &["arena"]),
    ] {
        for value in values {
            run(&format!("{flag} {value}")).assert_refused(&[flag, value]);
        }
    }
    run("--stmap").assert_refused(&["--stmap", "--stamp"]);
    bpvm("run").assert_refused(&["<FILE>"]);
}
