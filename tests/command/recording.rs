//! `run --record`, and `view` to a page.

use crate::command::Folder;

const CLOCK: &str = r#"(version: 1, blueprints: {"Clock": (variables: ["Ticks: Int", "Most: Int = 1000000"], graph: {
    "tick":  (node: "Event Tick", then: "count"),
    "count": (node: "Increment", wires: {"Value": "Ticks"}, then: "say"),
    "say":   (node: "PrintString", wires: {"InString": "'tock ' + Ticks"}, then: "check"),
    "check": (node: "Assert", wires: {"Condition": "Ticks < Most"}),
})})"#;

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("clock.ron", CLOCK);
    folder
}

fn page(folder: &Folder) -> String {
    String::from_utf8(folder.read("out.html")).unwrap()
}

#[test]
fn a_recording_is_the_same_through_round_trips_and_reloads() {
    let folder = folder();
    let plain = folder.bpvm("run clock.ron --frames 5").output();
    let pages = ["", "--round-trip", "--reload-each-frame"].map(|flag| {
        assert_eq!(folder.bpvm(&format!("run clock.ron --frames 5 --record out.html {flag}")).output(), plain);
        page(&folder)
    });
    assert!(pages[0].contains("tock 5") && pages.iter().all(|page| *page == pages[0]));
}

#[test]
fn it_goes_on_from_a_save_and_records_a_fault() {
    let folder = folder();
    folder.bpvm("run clock.ron --frames 5 --save clock.save").output();
    assert_eq!(folder.bpvm("run clock.ron --load clock.save --set Most=7 --frames 7 --record out.html").status, 1);
    let page = page(&folder);
    assert!(!page.contains("tock 5") && page.contains("tock 6") && page.contains(r#"[8,"fault","#));
}

#[test]
fn the_command_says_what_was_cut() {
    let said = folder().bpvm("run clock.ron --frames 1000 --record out.html --record-limit 50000").stderr;
    assert!(said.starts_with("note: the recording keeps the last ") && said.contains("within 50000 bytes"), "{said}");
}

#[cfg(unix)]
#[test]
fn ctrl_c_writes_the_page() {
    let folder = folder();
    let mut live = crate::command::live::Live::start(folder.command("run clock.ron --realtime --record out.html"));
    live.until("tock 2");
    live.interrupt();
    assert_eq!(live.status(), Some(0));
    assert!(page(&folder).contains("tock 2"));
}

#[test]
fn what_would_fail_or_do_harm_is_refused_before_the_run() {
    let folder = folder();
    for (flags, cause) in [
        ("--record ./clock.ron", "it exists, and is not a page"),
        ("--record nowhere/out.html", "cannot record to `nowhere/out.html`"),
        ("--record new --save ./new", "the run's save"),
        ("--record out.html --watch", "--watch"),
        ("--record out.html --record-limit 49999", "from 50000"),
        ("--record-limit 50000", "--record <FILE>"),
    ] {
        folder.bpvm(&format!("run clock.ron {flags}")).assert_refused(&[cause]);
    }
    assert_eq!(folder.read("clock.ron"), CLOCK.as_bytes());
}

#[test]
fn view_writes_the_page_without_a_run() {
    let folder = folder();
    folder.bpvm("view clock.ron -o out.html").output();
    assert!(page(&folder).contains("Clock.graph") && page(&folder).contains(r#"type="application/json">null<"#));
}
