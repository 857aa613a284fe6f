//! `bpvm run --watch`, as a real process under the hands of an editor.

use std::fs::{self, File};
use std::io::Write;

use crate::command::Folder;
use crate::command::live::Live;

/// Counts aloud for ever, and so is always waiting on its `Delay`.
const COUNTER: &str = r#"(
    version: 1,
    imports: [],
    blueprints: {
        "Counter": (
            variables: ["Count: Int", "Spare: Int = 7"],
            graph: {
                "begin": (node: "Event BeginPlay", then: "hello"),
                "hello": (node: "PrintString", values: {"InString": "hello"}, then: "wait"),
                "wait":  (node: "Delay", values: {"Duration": 0.02}, then: "count"),
                "count": (node: "Increment", wires: {"Value": "Count"}, then: "say"),
                "say":   (node: "PrintString", wires: {"InString": "'first ' + Count"}, then: "wait"),
            },
        ),
    },
)"#;

fn watch(flags: &str) -> (Folder, Live) {
    let folder = Folder::new();
    folder.write("game.ron", COUNTER);
    folder.write("host.ron", "(version: 1)");
    let live = Live::start(folder.command(&format!("run game.ron --watch {flags}")));
    live.until("first 1");
    (folder, live)
}

/// Checks that the count went on from 1 with no break, no new start and no complaint.
#[track_caller]
fn assert_unbroken(said: &str) {
    for (count, line) in (2..).zip(said.lines().filter(|line| !line.starts_with("note: reloaded `game.ron`"))) {
        assert!(line.ends_with(&format!(" {count}")), "{said}");
    }
}

#[test]
fn an_editor_that_saves_by_renaming_is_followed_each_time() {
    let (folder, live) = watch("");
    let mut said = String::new();
    for word in ["second", "third"] {
        folder.write("game.ron.new", COUNTER.replace("first", word));
        fs::rename(folder.path("game.ron.new"), folder.path("game.ron")).unwrap();
        said += &live.until(word);
    }
    assert_unbroken(&said);
    assert_eq!(said.matches("reloaded").count(), 2, "{said}");
}

#[test]
fn a_write_that_keeps_the_size_and_the_time_is_noticed() {
    let (folder, live) = watch("");
    let mut file = File::options().write(true).open(folder.path("game.ron")).unwrap();
    let modified = file.metadata().unwrap().modified().unwrap();
    file.write_all(COUNTER.replace("first", "other").as_bytes()).unwrap();
    file.set_modified(modified).unwrap();
    assert_unbroken(&live.until("other"));
}

#[test]
fn a_file_may_be_empty_or_gone_for_a_while() {
    let (folder, live) = watch("");
    folder.write("game.ron", "");
    live.until("it is empty");
    folder.write("game.ron", COUNTER.replace("first", "second"));
    live.until("second");
    fs::remove_file(folder.path("game.ron")).unwrap();
    live.until("cannot read `game.ron`");
    folder.write("game.ron", COUNTER.replace("first", "third"));
    assert!(!live.until("third").contains("hello"));
}

#[test]
fn the_old_graphs_go_on_until_a_mistake_is_mended() {
    let (folder, mut live) = watch("");
    folder.edit("game.ron", "'first ' + Count", "'second ' + Cuont");
    let said = live.until("the old graphs go on");
    assert!(said.contains("game.ron:12:") && said.contains("Cuont"), "{said}");
    live.until("first");
    folder.edit("game.ron", "Cuont", "Count");
    live.until("second");
    folder.edit("game.ron", r#"(node: "Increment", wires: {"Value": "Count"}, then: "say")"#, r#"(node: "QuitGame")"#);
    live.until("reloaded");
    assert_eq!(live.status(), Some(0));
}

#[test]
fn an_import_is_watched_from_when_it_is_named() {
    let (folder, live) = watch("");
    let game = COUNTER.replace("imports: []", r#"imports: ["words.ron"]"#);
    folder.write("game.ron", game.replace("'first '", "Words().Word + ' '"));
    live.until("cannot read `words.ron`");
    folder.write("words.ron", r#"(version: 1, structs: {"Words": ["Word: String = 'second'"]})"#);
    live.until("second");
    folder.edit("words.ron", "second", "third");
    live.until("third");
}

#[test]
fn the_externs_are_watched() {
    let (folder, live) = watch("--externs host.ron");
    folder.write("host.ron", "(version: 1) // edited");
    live.until("reloaded");
}

#[test]
fn a_reload_lists_its_losses_and_does_not_set_again() {
    let (folder, live) = watch("--set Spare=8");
    folder.edit("game.ron", r#", "Spare: Int = 7""#, "");
    let said = live.until("reloaded");
    assert!(said.lines().any(|line| line.starts_with("warning") && line.contains("Spare")), "{said}");
    live.until("first");
}

#[test]
fn an_idle_world_is_still_watched() {
    let folder = Folder::new();
    folder.write("game.ron", COUNTER.replace(r#""hello"}, then: "wait""#, r#""hello"}"#));
    let live = Live::start(folder.command("run game.ron --watch"));
    live.until("hello");
    folder.edit("game.ron", r#""begin": "#, r#""tick": (node: "Event Tick", then: "count"), "begin": "#);
    live.until("first 1");
}

#[cfg(unix)]
#[test]
fn show_and_save_follow_a_renamed_class() {
    let (folder, mut live) = watch("--set Spare=8 --show Spare --save game.save");
    folder.edit("game.ron", r#""Counter": ("#, r#""Other": (), "Teller": (was: {"Teller": "Counter"},"#);
    live.until("reloaded");
    live.interrupt();
    live.until("Spare = 8");
    assert_eq!(live.status(), Some(0));
    assert!(folder.bpvm("inspect game.save").output().contains(r#"main: Object("Teller_0")"#));
}

/// Has `Gold` and a spent `DoOnce`, and prints `ping` in every frame.
#[cfg(unix)]
const HERO: &str = r#"(version: 1, blueprints: {"Hero": (variables: ["Gold: Int", "Frames: Int"], graph: {
    "tick":  (node: "Event Tick", then: "count"),
    "count": (node: "Increment", wires: {"Value": "Frames"}, then: "ping"),
    "ping":  (node: "PrintString", values: {"InString": "ping"}, then: "once"),
    "once":  (node: "DoOnce", then: "gift"),
    "gift":  (node: "PrintString", values: {"InString": "gift"}),
})})"#;

/// Saves a hero, and goes on from that save under `--watch` through these versions of the graph, each with what is said of
/// it. Gives the folder once the run has saved again.
#[cfg(unix)]
fn edit_under_a_save(flags: &str, versions: &[(&str, &str)]) -> Folder {
    let folder = Folder::new();
    folder.write("game.ron", HERO);
    folder.bpvm("run game.ron --set Gold=9000 --frames 1 --save game.save").output();
    let mut live =
        Live::start(folder.command(&format!("run game.ron --watch --load game.save --save game.save {flags}")));
    live.until("ping");
    for (version, verdict) in versions {
        folder.write("game.ron", version);
        let said = live.until(verdict) + &live.until("ping");
        assert!(!said.contains("gift"), "{said}");
    }
    live.interrupt();
    assert_eq!(live.status(), Some(0));
    folder
}

/// Checks that the save loads into the first graph with its gold, its progress and its spent `DoOnce`.
#[cfg(unix)]
#[track_caller]
fn assert_whole(folder: &Folder) {
    folder.write("game.ron", HERO);
    let shown = folder.bpvm("run game.ron --load game.save --frames 0 --show Gold --show Frames");
    assert!(shown.stdout.starts_with("Gold = 9000\n") && !shown.stdout.contains("Frames = 1\n"), "{}", shown.stdout);
    assert!(folder.bpvm("inspect game.save").output().contains(r#""Hero.graph/once/Closed": true"#));
}

#[cfg(unix)]
const REFUSED: &str = "the old graphs go on";
#[cfg(unix)]
const RELOADED: &str = "note: reloaded";

#[cfg(unix)]
#[test]
fn a_slip_that_would_cost_the_save_its_data_is_not_reloaded() {
    let slips = [("Gold", "Goldd"), ("Hero", "Heroo"), ("once", "onse"), ("Gold: Int", "Gold: Bool")];
    let slips = slips.map(|(old, new)| HERO.replace(old, new));
    assert_whole(&edit_under_a_save("", &slips.each_ref().map(|slip| (&**slip, REFUSED))));
}

#[cfg(unix)]
#[test]
fn a_slip_that_was_reloaded_can_be_undone_with_no_loss() {
    let slips = [
        HERO.replace(r#""Gold: Int""#, r#""Gold: Int", "Spare: Int = 7""#),
        HERO.replace(": Int", ": Float"),
        HERO.replace(r#", then: "once""#, ""),
    ];
    let versions: Vec<_> = slips.iter().flat_map(|slip| [(&**slip, RELOADED), (HERO, RELOADED)]).collect();
    assert_whole(&edit_under_a_save("--show Gold", &versions));
}

#[cfg(unix)]
#[test]
fn a_rename_is_undone_only_with_was() {
    let with_was = |graph: &str, was| graph.replace("variables:", &format!("was: {{{was}}}, variables:"));
    let renamed = with_was(&HERO.replace("Gold", "Coins"), r#""Coins": "Gold""#);
    let back = with_was(HERO, r#""Gold": "Coins""#);
    assert_whole(&edit_under_a_save("", &[(&renamed, RELOADED), (HERO, REFUSED), (&back, RELOADED)]));
}

#[cfg(unix)]
#[test]
fn allow_loss_lets_a_reload_drop_data_from_the_save() {
    let folder = edit_under_a_save("--allow-loss", &[(&HERO.replace("Gold", "Coins"), RELOADED)]);
    assert!(!folder.bpvm("inspect game.save").output().contains("Gold"));
}
