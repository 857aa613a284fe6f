//! `--confine`: a mod in the folder `mod`, beside files that are none of its business.

use std::os::unix::fs::symlink;
use std::{fs, thread};

use bpvm::{Confined, Loader};

use crate::command::{Folder, Transcript};
use crate::support::with_cache;

const OUTSIDE: &str = "it is outside `mod`, to which the program is confined";

fn with_mod(import: impl Fn(&Folder) -> String) -> Folder {
    let folder = Folder::new();
    fs::create_dir_all(folder.path("mod/parts")).unwrap();
    fs::create_dir(folder.path("mod2")).unwrap();
    for name in ["secret.ron", "mod2/secret.ron", "mod/parts/own.ron"] {
        folder.write(name, r#"(version: 1, enums: {"Password": ["Swordfish"]})"#);
    }
    for (link, target) in
        [("file.ron", "../secret.ron"), ("up", ".."), ("gone.ron", "../gone.ron"), ("near.ron", "parts/own.ron")]
    {
        symlink(target, folder.path("mod").join(link)).unwrap();
    }
    let graph = r#""begin": (node: "Event BeginPlay", then: "say"),
        "say": (node: "PrintString", wires: {"InString": "Password.Swordfish"})"#;
    let text =
        format!(r#"(version: 1, imports: [{:?}], blueprints: {{"Main": (graph: {{{graph}}})}})"#, import(&folder));
    folder.write("mod/main.ron", text);
    folder
}

fn absolute(folder: &Folder, name: &str) -> String {
    folder.path(name).canonicalize().unwrap().display().to_string()
}

#[test]
fn any_way_that_stays_inside_is_fine() {
    for import in ["parts/own.ron", "parts/../parts/own.ron", "../mod/parts/own.ron", "near.ron"] {
        assert_eq!(with_mod(|_| import.to_owned()).bpvm("run mod/main.ron --confine mod").output(), "Swordfish\n");
    }
    let folder = with_mod(|folder| absolute(folder, "mod/parts/own.ron"));
    symlink("mod", folder.path("alias")).unwrap();
    for line in
        ["run mod/main.ron --confine ./mod/", "run alias/main.ron --confine alias", "run mod/main.ron --confine alias"]
    {
        assert_eq!(folder.bpvm(line).output(), "Swordfish\n");
    }
}

#[test]
fn every_way_out_is_refused() {
    let ways = ["../secret.ron", "parts/../../secret.ron", "../mod2/secret.ron", "file.ron", "up/secret.ron"];
    let folders = ways.map(|import| with_mod(|_| import.to_owned()));
    for folder in folders.into_iter().chain([with_mod(|folder| absolute(folder, "secret.ron"))]) {
        assert_eq!(folder.bpvm("run mod/main.ron").output(), "Swordfish\n");
        folder.bpvm("run mod/main.ron --confine mod").assert_refused(&[OUTSIDE, "main.ron:1:"]);
    }
}

#[test]
fn a_refusal_does_not_tell_what_exists_outside() {
    for import in ["../gone.ron", "gone.ron", "up/gone.ron", "up/secret.ron/inner.ron"] {
        with_mod(|_| import.to_owned()).bpvm("check mod/main.ron --confine mod").assert_refused(&[OUTSIDE]);
    }
    with_mod(|_| "parts/gone.ron".to_owned())
        .bpvm("check mod/main.ron --confine mod")
        .assert_refused(&["No such file"]);
}

#[test]
fn every_command_that_compiles_is_confined_and_the_cache_is_no_way_round() {
    let folder = with_mod(|_| "../secret.ron".to_owned());
    let cached = |line: &str| Transcript::of(with_cache(&mut folder.command(line), &folder.path("cache")));
    for subcommand in
        ["run", "run --record it.html", "check", "test", "view", "disasm", "pack -o it.bpk", "cache verify"]
    {
        assert_eq!(cached(&format!("{subcommand} mod/main.ron")).status, 0, "{subcommand}");
        let said = cached(&format!("{subcommand} mod/main.ron --confine mod"));
        assert!(said.status == 2 && said.stderr.contains(OUTSIDE), "{subcommand}: {said}");
    }
    assert!(cached("run mod/main.ron --stats").take_was_ready());
}

#[test]
fn the_main_file_is_confined_and_the_externs_are_not() {
    let folder = with_mod(|_| "main.ron".to_owned());
    folder.bpvm("check mod/file.ron --confine mod").assert_refused(&[OUTSIDE]);
    folder.bpvm("check secret.ron --confine mod").assert_refused(&[OUTSIDE]);
    assert_eq!(folder.bpvm("run mod/main.ron --confine mod --externs secret.ron").output(), "Swordfish\n");
}

#[test]
fn the_folder_must_be_one() {
    let folder = Folder::new();
    folder.bpvm("check sampler.ron --confine nowhere").assert_refused(&["--confine", "nowhere"]);
    folder.bpvm("check sampler.ron --confine sampler.ron").assert_refused(&["--confine", "not a directory"]);
}

#[test]
fn a_link_may_be_absolute_or_leave_and_come_back() {
    for import in ["absolute/own.ron", "round.ron"] {
        let folder = with_mod(|_| import.to_owned());
        symlink(absolute(&folder, "mod/parts"), folder.path("mod/absolute")).unwrap();
        symlink("../mod/parts/own.ron", folder.path("mod/round.ron")).unwrap();
        assert_eq!(folder.bpvm("run mod/main.ron --confine mod").output(), "Swordfish\n");
    }
}

#[test]
fn a_file_that_is_swapped_for_a_link_meanwhile_does_not_lead_out() {
    let folder = with_mod(|_| String::new());
    let mut confined = Confined::to(folder.path("mod")).unwrap();
    let target = folder.path("mod/swapped.ron");
    let spare = folder.path("mod/spare");
    fs::write(&target, "inside").unwrap();
    thread::scope(|scope| {
        let swapper = scope.spawn(|| {
            for _ in 0..2_000 {
                symlink("../secret.ron", &spare).unwrap();
                fs::rename(&spare, &target).unwrap();
                fs::write(&spare, "inside").unwrap();
                fs::rename(&spare, &target).unwrap();
            }
        });
        while !swapper.is_finished() {
            if let Ok(bytes) = confined.read(target.to_str().unwrap()) {
                assert_eq!(bytes, b"inside");
            }
        }
    });
    assert_eq!(confined.read(target.to_str().unwrap()).unwrap(), b"inside");
}
