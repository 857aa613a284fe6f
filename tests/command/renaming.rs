//! `bpvm rename`. The tests of `tools/refactor/` have the rules.

use super::Folder;

const GUARD: &str = r#"(version: 1, blueprints: {"Guard": (variables: ["Health: Int = 10"])})"#;
const GAME: &str = r#"(version: 1, imports: ["parts/guard.ron"], blueprints: {"Game": (parent: "Guard", graph: {
    "begin": (node: "Event BeginPlay", then: "hurt"),
    "hurt": (node: "Set Health", values: {"Value": 3}, then: "wait"),
    "wait": (node: "Delay", values: {"Duration": 1.0}, then: "say"),
    "say": (node: "PrintString", wires: {"InString": "Health"}),
})})"#;
const TEST: &str = r#"(version: 1, imports: ["../parts/guard.ron"], blueprints: {"Weak": (parent: "Guard", defaults: {"Health": "1"})})"#;
const FILES: [&str; 3] = ["parts/guard.ron", "game.ron", "tests/weak.ron"];

fn game() -> Folder {
    let folder = Folder::new();
    for name in ["parts", "tests"] {
        std::fs::create_dir(folder.path(name)).unwrap();
    }
    for (name, text) in FILES.into_iter().zip([GUARD, GAME, TEST]) {
        folder.write(name, text);
    }
    folder
}

#[test]
fn an_older_save_opens_after_several_renames() {
    let folder = game();
    folder.bpvm("run game.ron --frames 5 --save old.save").output();
    for names in ["Guard.Health Life", "Guard.Life HitPoints", "Game.wait pause", "Guard Sentry", "Game Match"] {
        folder.bpvm(&format!("rename game.ron {names}")).output();
    }
    assert_eq!(folder.bpvm("run game.ron --load old.save").output(), "3\n");
}

#[test]
fn a_project_is_renamed_from_a_file_that_is_only_imported() {
    let folder = game();
    folder.write("bpvm.ron", r#"(main: "game.ron")"#);
    folder.write("other.ron", GUARD);
    let said = folder.bpvm("rename parts/guard.ron Guard.Health Life").output();
    assert_eq!(said, "renamed the variable `Guard.Health` to `Life` in game.ron, parts/guard.ron, tests/weak.ron\n");
    assert_eq!(folder.read("tests/weak.ron"), TEST.replace("Health", "Life").as_bytes());
    assert_eq!(folder.read("other.ron"), GUARD.as_bytes());
}

#[test]
fn a_refusal_a_dry_run_and_a_file_that_cannot_be_written_change_nothing() {
    let folder = game();
    let before = FILES.map(|name| folder.read(name));
    folder.bpvm("rename game.ron Guard.Health wait").assert_refused(&["same name as a variable"]);
    folder.bpvm("rename missing.ron Guard Sentry").assert_refused(&["missing.ron"]);
    assert!(folder.bpvm("rename game.ron Guard.Health Life --dry-run").output().contains("game.ron:3: "));
    let mut permissions = folder.path(FILES[0]).metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(folder.path(FILES[0]), permissions).unwrap();
    folder.bpvm("rename game.ron Guard.Health Life").assert_refused(&["parts/guard.ron", "read-only"]);
    assert_eq!(FILES.map(|name| folder.read(name)), before);
}

#[test]
fn what_a_file_of_unreals_declares_is_refused() {
    let folder = Folder::new();
    folder.write("door.t3d", include_bytes!("../import/door.t3d"));
    folder.write("game.ron", r#"(version: 1, imports: ["door.t3d"])"#);
    folder.bpvm("rename game.ron BP_Door Gate").assert_refused(&["door.t3d", "bpvm import"]);
}
