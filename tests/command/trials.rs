//! `bpvm test`.

use std::fs;

use quick_xml::events::Event;

use crate::support::tiers::TIERS;
use crate::{Folder, Transcript, bpvm};

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("trials.ron", include_str!("trials.ron"));
    folder
}

/// Without the times, which differ.
fn timeless(transcript: &Transcript) -> String {
    transcript.to_string().lines().map(|line| line.split("; finished in").next().unwrap().to_owned() + "\n").collect()
}

#[test]
fn it_reports_as_cargo_does_in_every_tier() {
    let folder = folder();
    let report = timeless(&folder.bpvm("test trials.ron --seconds 100"));
    insta::assert_snapshot!(report);
    for tier in TIERS {
        assert_eq!(timeless(&folder.bpvm(&format!("test trials.ron --seconds 100 {tier}"))), report, "{tier}");
    }
}

#[test]
fn a_filter_picks_tests_and_output_can_be_shown() {
    let transcript = folder().bpvm("test trials.ron --filter Fresh --filter Note. --show-output");
    insta::assert_snapshot!(timeless(&transcript));
}

#[test]
fn coverage_names_the_nodes_that_never_ran() {
    let output = folder().bpvm("test trials.ron --filter NoSelf --filter Quits --coverage").output();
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
    assert!(xml.contains("odd &lt;/failure&gt; &amp; \u{FFFD}]]&gt;"), "{xml}");
}

#[test]
fn junit_replaces_only_a_report() {
    let folder = folder();
    folder.bpvm("test --junit trials.ron").assert_refused(&["trials.ron", "no XML"]);
    folder.bpvm("test --junit missing/report.xml").assert_refused(&["cannot write", "missing/report.xml"]);
    assert_eq!(folder.read("trials.ron"), include_bytes!("trials.ron"));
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
    let output = folder.bpvm("test . 'my quests/top.ron'").output();
    let tests: Vec<&str> = output.lines().filter(|line| line.ends_with("... ok")).collect();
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
