//! `bpvm pack`, and the commands that take a pack. That each graph runs the same from one is for `tests/graphs.rs`.

use std::fs;

use crate::command::{Folder, Transcript};
use crate::support::ROOT;

pub const SAID: &str = "Calm with 20\nLeft: 0\n";
const FILES: [&str; 5] = ["game.ron", "host.ron", "lib/moods.ron", "lib/purse.ron", "lib/coins.ron"];

impl Folder {
    /// Has the files of `shipped/` in the folder `at`.
    pub fn with_game(at: &str) -> Self {
        let folder = Self::new();
        fs::create_dir_all(folder.path(at).join("lib")).unwrap();
        for file in FILES {
            folder.write(&format!("{at}/{file}"), fs::read(format!("{ROOT}/tests/command/shipped/{file}")).unwrap());
        }
        folder
    }
}

/// Has `game.bpk`, and none of its sources.
fn packed() -> Folder {
    let folder = Folder::with_game("source");
    assert_eq!(folder.bpvm("pack source/game.ron --externs source/host.ron -o game.bpk").output(), "");
    fs::remove_dir_all(folder.path("source")).unwrap();
    folder
}

#[test]
fn a_pack_runs_without_its_files_and_without_compiling() {
    let mut said = packed().bpvm("run game.bpk --stub --stats");
    assert!(said.take_was_ready());
    assert_eq!(said, Folder::with_game(".").bpvm("run game.ron --externs host.ron --stub"));
    assert_eq!(said.stdout, SAID);
    assert!(said.stderr.contains("lib/coins.ron:6"), "{said}");
}

#[test]
fn the_bytes_depend_on_no_folder_line_end_or_encoding() {
    let other = Folder::with_game("deep/er");
    for file in FILES.map(|file| format!("deep/er/{file}")) {
        let text = format!("\u{FEFF}{}", String::from_utf8(other.read(&file)).unwrap().replace('\n', "\r\n"));
        other.write(&file, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    }
    let game = other.path("deep/er/game.ron");
    Transcript::of(other.command("pack --externs deep/er/host.ron -o other.bpk").arg(game)).output();
    other.bpvm("pack other.bpk -o again.bpk").output();
    assert!(other.read("other.bpk") == packed().read("game.bpk"));
    assert!(other.read("again.bpk") == other.read("other.bpk"));
}

#[test]
fn flags_that_need_the_compiler_use_the_sources() {
    let folder = packed();
    let said = folder.bpvm("run game.bpk --stub --set Mood=Mood.Angry --show Purse.Coins --tier plain");
    said.assert_refused(&["Purse.Coins"]);
    let said = folder.bpvm("run game.bpk --stub --set Mood=Mood.Angry --show Mood --tier plain");
    assert_eq!(said.stdout, "Angry with 20\nLeft: 0\nMood = Angry\n");
    assert!(folder.bpvm("run game.bpk --stub --trace").stderr.contains("greet"));
    assert!(folder.bpvm("view game.bpk").stdout.contains("PlaySound"));
    assert!(folder.bpvm("disasm game.bpk").output().contains("Café.BeginPlay"));
    assert_eq!(folder.bpvm("check game.bpk").status, 0);
}

#[test]
fn a_packs_tests_and_imported_text_run() {
    let folder = Folder::new();
    for (file, command) in [("graphs/demos/quest.ron", "test"), ("tests/import/door.t3d", "run --stub")] {
        let made = Transcript::of(folder.command("pack -o it.bpk").arg(format!("{ROOT}/{file}")));
        assert!(made.status == 0 && made.stderr.lines().all(|line| line.starts_with("note: door.t3d")), "{made}");
        let (packed, direct) =
            (folder.bpvm(&format!("{command} it.bpk")), crate::command::bpvm(&format!("{command} {file}")));
        assert_eq!((packed.status, packed.stdout.lines().count()), (0, direct.stdout.lines().count()), "{packed}");
    }
}

#[test]
fn a_host_that_lacks_or_has_changed_a_node_is_told_where() {
    let folder = packed();
    folder.bpvm("run game.bpk").assert_refused(&["`PlaySound`", "game.ron:9", "--stub"]);
    folder.write("host.ron", r#"(version: 1, externs: (nodes: {"PlaySound": (inputs: ["Name: Int"])}))"#);
    folder.bpvm("run game.bpk --stub --externs host.ron").assert_refused(&["game.ron:9", "Int"]);
}

#[test]
fn a_save_goes_from_the_files_to_their_pack() {
    let folder = Folder::with_game(".");
    folder.bpvm("pack game.ron --externs host.ron -o game.bpk").output();
    assert_eq!(
        folder.bpvm("run game.ron --externs host.ron --stub --frames 5 --save it.save").stdout,
        "Calm with 20\n"
    );
    assert_eq!(folder.bpvm("run game.bpk --stub --load it.save").stdout, "Left: 0\n");
}

#[test]
fn a_pack_of_version_1_is_rebuilt_unasked() {
    let folder = Folder::new();
    folder.write("v1.bpk", include_bytes!("shipped/v1.bpk"));
    assert_eq!(folder.bpvm("run v1.bpk --stub"), packed().bpvm("run game.bpk --stub"));
    folder.bpvm("pack v1.bpk -o v1.bpk").output();
    assert!(folder.read("v1.bpk") == packed().read("game.bpk"));
}

#[test]
fn a_damaged_pack_is_refused_with_its_name() {
    let folder = packed();
    let whole = folder.read("game.bpk");
    let changed = |at: usize, byte: u8| [&whole[..at], &[byte], &whole[at + 1..]].concat();
    for (bytes, cause) in [
        (Vec::new(), "cut short"),
        (whole[..whole.len() / 2].to_vec(), "cut short"),
        (changed(0, b'x'), "not a pack"),
        (changed(8, 2), "format version 2"),
        (changed(100, !whole[100]), "checksum"),
        ([&whole[..], b"\n"].concat(), "length"),
    ] {
        folder.write("bad.bpk", bytes);
        folder.bpvm("run bad.bpk --stub").assert_refused(&["`bad.bpk`", cause]);
    }
}

#[test]
fn a_pack_is_known_by_any_name_and_cannot_be_imported() {
    let folder = packed();
    folder.write("game.dat", folder.read("game.bpk"));
    assert_eq!(folder.bpvm("run game.dat --stub").stdout, SAID);
    folder.write("mod.ron", r#"(version: 1, imports: ["game.bpk"])"#);
    folder.bpvm("check mod.ron").assert_refused(&["mod.ron:1", "it is a pack"]);
}

#[test]
fn packing_replaces_only_a_pack_and_only_on_success() {
    let folder = packed();
    let (pack, graph) = (folder.read("game.bpk"), folder.read("sampler.ron"));
    folder.bpvm("pack sampler.ron -o sampler.ron").assert_refused(&["not a pack"]);
    folder.bpvm("pack sampler.ron -o missing/game.bpk").assert_refused(&["missing/game.bpk"]);
    folder.write("broken.ron", "(version: 1, colour: 3)");
    folder.bpvm("pack broken.ron -o game.bpk").assert_refused(&["broken.ron:1"]);
    assert!((pack, graph) == (folder.read("game.bpk"), folder.read("sampler.ron")));
}

#[test]
fn the_example_runs_a_pack_with_only_the_vm() {
    let folder = Folder::new();
    Transcript::of(folder.command("pack -o bell.bpk").arg(format!("{ROOT}/vm/examples/bell.ron"))).output();
    let example = |pack: std::path::PathBuf| Transcript::of(crate::support::example("shipped").arg(pack));
    assert_eq!(example(folder.path("bell.bpk")).stdout, "graph: Rung after 1.0 s\nhost: played ding, dong\n");
    let old = example(format!("{ROOT}/tests/command/shipped/v1.bpk").into());
    assert!(old.status == 1 && old.stderr.contains("`bpvm pack "), "{old}");
}
