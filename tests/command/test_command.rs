//! `bpvm test`.

use std::fs;

use quick_xml::events::Event;

use crate::command::{Folder, Transcript, bpvm};
use crate::support::tiers::TIERS;

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("suite.ron", include_str!("suite.ron"));
    folder
}

/// Without the times, which differ.
fn timeless(transcript: &Transcript) -> String {
    transcript.to_string().lines().map(|line| line.split("; finished in").next().unwrap().to_owned() + "\n").collect()
}

#[test]
fn it_reports_as_cargo_does_in_every_tier() {
    let folder = folder();
    let report = timeless(&folder.bpvm("test suite.ron --seconds 100"));
    insta::assert_snapshot!(report);
    for tier in TIERS {
        assert_eq!(timeless(&folder.bpvm(&format!("test suite.ron --seconds 100 {tier}"))), report, "{tier}");
    }
}

#[test]
fn a_filter_picks_tests_and_output_can_be_shown() {
    let transcript = folder().bpvm("test suite.ron --filter Fresh --filter Note. --show-output");
    insta::assert_snapshot!(timeless(&transcript));
}

#[test]
fn coverage_names_the_nodes_that_never_ran() {
    let output = folder().bpvm("test suite.ron --filter NoSelf --filter Quits --coverage").output();
    insta::assert_snapshot!(output.split_once("coverage:").unwrap().1);
}

#[test]
fn the_demo_passes_and_the_manual_shows_it() {
    let report = timeless(&bpvm("test graphs/demos/quest.ron"));
    let manual = fs::read_to_string(format!("{}/docs/graph-tests.md", crate::support::ROOT)).unwrap();
    assert!(report.ends_with("--- exit 0\n"), "{report}");
    report
        .lines()
        .take_while(|line| !line.starts_with("---"))
        .for_each(|line| assert!(manual.contains(line), "{line}"));
}

#[test]
fn junit_is_well_formed_and_keeps_text_as_text() {
    let folder = folder();
    assert_eq!(folder.bpvm("test --junit report.xml --seconds 100").status, 1);
    let xml = String::from_utf8(folder.read("report.xml")).unwrap();
    let (mut reader, mut names) = (quick_xml::Reader::from_str(&xml), Vec::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag) | Event::Empty(tag) => names.push(tag.name().into_inner().to_owned()),
            Event::Eof => break,
            _ => {}
        }
    }
    let count = |name: &str| names.iter().filter(|other| *other == name).count();
    assert_eq!(["testsuite", "testcase", "failure", "skipped", "b"].map(count), [1, 10, 3, 1, 0]);
    assert!(xml.contains(r#"tests="10" failures="3" skipped="1""#) && !xml.contains('\u{1}'), "{xml}");
    assert!(xml.contains("odd &lt;/failure&gt; &amp; \\u{1}]]&gt;"), "{xml}");
}

#[test]
fn junit_replaces_only_a_report() {
    let folder = folder();
    folder.bpvm("test --junit suite.ron").assert_refused(&["suite.ron", "not a JUnit report"]);
    folder.bpvm("test --junit missing/report.xml").assert_refused(&["cannot write", "missing/report.xml"]);
    assert_eq!(folder.read("suite.ron"), include_bytes!("suite.ron"));
}

#[test]
fn a_folder_is_searched_and_each_test_runs_once() {
    let folder = Folder::new();
    let graph = |imports: &str, name: &str| {
        format!(
            r#"(version: 1, imports: [{imports}], blueprints: {{"{name}": (graph: {{"t": (node: "CustomEvent TestIt")}})}})"#
        )
    };
    ["my quests", "target", ".hidden"].iter().for_each(|name| fs::create_dir(folder.path(name)).unwrap());
    let utf16 = "\u{FEFF}"
        .encode_utf16()
        .chain(graph("", "Base").encode_utf16())
        .flat_map(u16::to_le_bytes)
        .collect::<Vec<_>>();
    folder.write("my quests/base.ron", utf16);
    folder.write("my quests/top.ron", graph(r#""base.ron""#, "Top"));
    folder.write("my quests/settings.ron", "(volume: 3)");
    folder.write("target/old.ron", graph("", "Old"));
    folder.write(".hidden/old.ron", graph("", "Old"));
    let said = folder.bpvm("test . 'my quests/top.ron'");
    assert!(said.status == 0 && said.stderr.matches("note: left out").count() == 2, "{said}");
    let tests: Vec<&str> = said.stdout.lines().filter(|line| line.ends_with("... ok")).collect();
    assert_eq!(tests, ["test Base.TestIt ... ok", "test Top.TestIt ... ok"]);
}

#[test]
fn nothing_runs_if_a_file_is_refused() {
    let folder = folder();
    folder.write("broken.ron", r#"(version: 1, functions: {"TestIt": (graph: {"entry": (node: "Entri")})})"#);
    folder.bpvm("test").assert_refused(&["broken.ron", "Entri"]);
    folder.bpvm("test nowhere").assert_refused(&["cannot read `nowhere`"]);
}

#[test]
fn finding_no_test_is_said() {
    let transcript = Folder::new().bpvm("test");
    assert!(transcript.status == 0 && transcript.stderr.contains("found no event or function"), "{transcript}");
}

#[test]
fn a_pending_wait_fails_a_test_only_if_it_leads_to_an_assert_that_never_ran() {
    let folder = Folder::new();
    let graph = include_str!("pending.ron");
    folder.write("pending.ron", graph);
    let report = timeless(&folder.bpvm("test pending.ron --stub --seconds 10"));
    let verdicts: Vec<&str> = report.lines().filter(|line| line.contains(" ... ")).collect();
    assert_eq!(verdicts.len(), graph.matches("CustomEvent Test").count() + 1, "{report}");
    for verdict in verdicts {
        assert_eq!(verdict.contains("TestFails"), verdict.ends_with("FAILED"), "{verdict}\n{report}");
    }
    insta::assert_snapshot!(report);
    for flags in TIERS
        .iter()
        .map(ToString::to_string)
        .chain(["--record /dev/null".to_owned()].into_iter().filter(|_| cfg!(unix)))
    {
        let other = timeless(&folder.bpvm(&format!("test pending.ron --stub --seconds 10 {flags}")));
        assert_eq!(other.split_once("--- stderr").unwrap().0, report.split_once("--- stderr").unwrap().0, "{flags}");
    }
}

const BABBLER: &str = r#"(version: 1, blueprints: {"A": (graph: {
    "test":  (node: "CustomEvent TestIt", then: "wait"),
    "wait":  (node: "Delay", then: "loop"),
    "loop":  (node: "ForLoop", values: {"LastIndex": 20000}, exec: {"LoopBody": "say", "Completed": "check"}),
    "say":   (node: "PrintString", wires: {"InString": "loop.Index"}),
    "check": (node: "Assert", values: {"Condition": false}),
})})"#;

#[test]
fn surplus_output_hides_neither_the_fault_nor_the_last_lines() {
    let folder = Folder::new();
    folder.write("a.ron", BABBLER);
    let said = folder.bpvm("test a.ron --max-memory 1048576");
    assert!(said.status == 1 && said.stdout.contains("\n20000\nerror: assertion failed\n"), "{said}");
}

#[test]
fn a_host_hears_of_every_fault_however_much_output_is_dropped() {
    let program = bpvm::compile_str("a.ron", BABBLER, &bpvm::Library::<()>::new()).unwrap();
    let mut settings = bpvm::Settings::default();
    settings.max_memory = 1 << 20;
    let mut world = bpvm::World::with_settings(&program, settings);
    let actor = world.spawn(&mut (), "A").unwrap();
    for _ in 0..3 {
        world.call_by_name(&mut (), actor, "TestIt", &[]).unwrap();
        world.tick(&mut (), 1.0).unwrap();
    }
    let faults = |world: &mut bpvm::World| -> Vec<String> {
        let output = world.take_output().into_iter();
        output
            .filter_map(|each| if let bpvm::Output::Fault(report) = each { Some(report.message) } else { None })
            .collect()
    };
    assert_eq!(faults(&mut world), ["assertion failed"; 3]);

    // Past their own room, faults are still counted.
    let program = bpvm::compile_str("a.ron", &BABBLER.replace("20000", "0"), &bpvm::Library::<()>::new()).unwrap();
    world.reload(&program).unwrap();
    for _ in 0..20_000 {
        world.call_by_name(&mut (), actor, "TestIt", &[]).unwrap();
        world.tick(&mut (), 1.0).unwrap();
    }
    let mut kept = faults(&mut world);
    let last = kept.pop().unwrap();
    assert!(last.starts_with(&format!("{} more faults", 20_000 - kept.len())), "{last}");
}

const FAILING: &str = r#"(version: 1, blueprints: {"A": (graph: {
    "test": (node: "CustomEvent TestIt", then: "check"), "check": (node: "Assert"),
})})"#;

#[cfg(unix)]
#[test]
fn links_and_pipes_are_not_skipped() {
    let folder = Folder::new();
    folder.write("failing", FAILING);
    let run = |script: &str| folder.shell(&format!("{script} || echo status $?"));
    let linked = run("mkdir game common; cp failing common/a.ron; ln -s ../common game/one; ln -s ../common game/two
        ln -s . game/loop; ln -s missing game/lost; bpvm test game");
    assert!(
        linked.contains("left out `game/lost`") && linked.ends_with("error: 1 test failed\nstatus 1\n"),
        "{linked}"
    );
    assert!(run("cat failing | bpvm test /dev/stdin --record page.html").ends_with("status 1\n"));
    assert!(run("cat failing | bpvm run /dev/stdin --record run.html; ls").contains("page.html\nrun.html"));
    assert!(run("ln -s missing game/lost.ron; bpvm test game").ends_with("status 2\n"));
    assert!(run("mkfifo common/pipe.ron; bpvm test common").ends_with("not a regular file\nstatus 2\n"));
}

#[test]
fn no_spelling_of_a_test_hides_its_file() {
    let utf16_with_no_mark = FAILING.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, status) in [
        (FAILING.replace(" TestIt", "\tTestIt").into_bytes(), 2),
        (FAILING.replace(" TestIt", r"\tTestIt").into_bytes(), 2),
        (FAILING.replace("TestIt", r"\u{54}\x65stIt").into_bytes(), 1),
        (FAILING.replace("version: 1,", "").into_bytes(), 2),
        (utf16_with_no_mark, 2),
    ] {
        let folder = Folder::new();
        folder.write("a.ron", bytes);
        let said = folder.bpvm("test");
        assert_eq!(said.status, status, "{said}");
    }
}

#[test]
fn a_filter_that_matches_nothing_is_no_success() {
    folder().bpvm("test suite.ron --filter Misspelt").assert_refused(&["no test has `Misspelt`"]);
    let said = folder().bpvm("test suite.ron --filter Misspelt --filter Fresh");
    assert!(said.status == 0 && said.stderr.starts_with("warning: no test has `Misspelt`"), "{said}");
}

#[test]
fn an_old_report_outlives_no_broken_run() {
    let folder = Folder::new();
    let report = || String::from_utf8(folder.read("report.xml")).unwrap();
    let pass = || {
        folder.write("a.b.ron", FAILING.replace(r#""Assert""#, r#""QuitGame""#));
        folder.bpvm("test a.b.ron --junit report.xml").output();
        assert!(report().contains(r#"classname="a_b""#) && !report().contains("<failure"), "{}", report());
    };
    folder.write("wrong.ron", FAILING.replace("Assert", "Asert"));
    for (flags, cause) in [("wrong.ron", "Asert"), ("missing.ron", "missing.ron"), ("--fps 0", "did not finish")] {
        pass();
        assert_eq!(folder.bpvm(&format!("test {flags} --junit report.xml")).status, 2);
        assert!(report().contains("<failure") && report().contains(cause), "{}", report());
    }
    pass();
    folder.write("endless.ron", FAILING.replace(r#""Assert")"#, r#""Sequence", exec: {"Then0": "check"})"#));
    let live =
        crate::command::live::Live::start(folder.command("test a.b.ron endless.ron --max-steps 0 --junit report.xml"));
    live.until("A.TestIt ... ok");
    drop(live);
    assert!(report().contains("the run did not finish"), "{}", report());
}

#[test]
fn it_traces_each_test_and_records_the_first_that_fails() {
    let folder = folder();
    let said = folder.bpvm("test suite.ron --filter Fresh --trace --record page.html");
    assert!(
        said.stderr.contains("---- Counter.TestStartsFresh ----\n") && said.stderr.contains("Count := 2"),
        "{said}"
    );
    assert!(said.stderr.ends_with("note: recorded `Counter.TestStartsFreshAgain`\n"), "{said}");
    let said = folder.bpvm("test suite.ron --seconds 100 --record page.html");
    assert!(said.status == 1 && said.stderr.contains("recorded `Counter.TestFailsLater`"), "{said}");
    assert!(String::from_utf8(folder.read("page.html")).unwrap().contains("assertion failed: odd"));
}
