//! `--save`, `--load` and `--round-trip`, and what may go wrong with their files.

use std::fs;

use crate::command::Folder;
use crate::command::live::Live;
use crate::support::ROOT;
use crate::support::tiers::TIERS;

/// A folder with `clock.save`, of a `Clock` after 30 frames.
fn with_clock() -> Folder {
    let folder = Folder::new();
    folder.bpvm("run sampler.ron --class Clock --frames 30 --save clock.save").output();
    folder
}

#[test]
fn a_run_in_two_halves_prints_what_a_whole_one_does() {
    let folder = Folder::new();
    for file in ["waves.ron", "waves.csv"] {
        fs::copy(format!("{ROOT}/graphs/demos/{file}"), folder.path(file)).unwrap();
    }
    let whole = folder.bpvm("run waves.ron --stamp --frames 600 --save whole.save").output();
    for (one, other) in TIERS.into_iter().zip(TIERS.into_iter().rev()) {
        let first = folder.bpvm(&format!("run waves.ron --stamp {one} --frames 200 --save s")).output();
        let second = folder.bpvm(&format!("run waves.ron --stamp {other} --seconds 10 --load s --save s")).output();
        assert!(!first.is_empty() && !second.is_empty());
        assert_eq!(first + &second, whole);
        assert_eq!(folder.read("s"), folder.read("whole.save"));
    }
}

#[test]
fn limits_count_from_the_start_but_the_default_from_the_save() {
    let folder = with_clock();
    let load = |flags| folder.bpvm(&format!("run sampler.ron --load clock.save --show Ticks {flags}"));
    assert_eq!(load("--frames 31").output(), "Ticks = 31\n");
    assert_eq!(load("--seconds 1 --fps 10").output(), "Ticks = 35\n");
    assert_eq!(load("--fps 1").stdout, "Ticks = 90\n");
    for flags in ["--frames 30", "--frames 5", "--seconds 0.5", "--seconds 0"] {
        let said = load(flags);
        assert_eq!((said.status, said.stdout.as_str()), (0, "Ticks = 30\n"));
        assert!(said.stderr.starts_with("note: the save is at frame 30 and 0.500 seconds"), "{said}");
    }
}

#[test]
fn real_time_does_not_wait_out_the_time_before_the_save() {
    let folder = Folder::new();
    folder.bpvm("run sampler.ron --class Sleeper --fps 1 --frames 3599 --save s").output();
    let live = Live::start(folder.command("run sampler.ron --load s --realtime"));
    assert_eq!(live.until("awake"), "awake\n");
}

#[test]
fn a_world_that_has_quit_stays_stopped() {
    let folder = Folder::new();
    folder.edit("sampler.ron", r#"(node: "Increment", wires: {"Value": "Ticks"})"#, r#"(node: "QuitGame")"#);
    folder.bpvm("run sampler.ron --class Clock --save s").output();
    let said = folder.bpvm("run sampler.ron --load s --save again");
    assert_eq!((said.status, said.stderr.as_str()), (0, "note: the saved world has quit, so no frame runs\n"));
    assert_eq!(folder.read("again"), folder.read("s"));
}

#[test]
fn the_actor_flags_act_on_the_saved_actor() {
    let folder = Folder::new();
    folder.bpvm("run sampler.ron --call 'Score(1)' --save s").output();
    let said = folder.bpvm("run sampler.ron --load s --save s --set \"Who='you'\" --call 'Score(2)' --show Scores");
    assert_eq!(said.output(), "Scores = [1, 2]\n");
    folder.bpvm("run sampler.ron --load s --save s --call Leave").output();
    assert_eq!(folder.bpvm("run sampler.ron --load s --class Greeter --show Who").output(), "Who = you\n");
    folder.bpvm("run sampler.ron --load s --class Clock").assert_refused(&["no actor of class `Clock`"]);
    folder.bpvm("run sampler.ron --load s --show Whom").assert_refused(&["Whom", "Who"]);
}

#[test]
fn a_hosts_save_has_no_main_actor_so_the_first_of_the_class_serves() {
    let folder = Folder::new();
    let program = bpvm::compile_file(folder.path("sampler.ron"), &bpvm::Library::<()>::new()).unwrap();
    let mut world = bpvm::World::new(&program);
    world.spawn_with(&mut (), "Clock", &[("Ticks", 100.into())]).unwrap();
    for who in ["one", "two"] {
        world.spawn_with(&mut (), "Greeter", &[("Who", who.into())]).unwrap();
    }
    bpvm::write_save(folder.path("s"), &world.save()).unwrap();
    assert_eq!(folder.bpvm("run sampler.ron --load s --frames 1 --show Who").output(), "Who = one\n");
    assert_eq!(folder.bpvm("run sampler.ron --load s --frames 1 --class Clock --show Ticks").output(), "Ticks = 101\n");
}

#[test]
fn a_loss_needs_leave_and_other_changes_are_only_listed() {
    let folder = with_clock();
    let (line, save) = ("run sampler.ron --load clock.save --frames 31", folder.read("clock.save"));
    folder.edit("sampler.ron", r#""Ticks: Int""#, r#""Ticks: Int", "Alarm: Int""#);
    let said = folder.bpvm(line);
    assert!(said.status == 0 && said.stderr.starts_with("note: ") && said.stderr.contains("Alarm"), "{said}");

    folder.edit("sampler.ron", "Ticks", "Tocks");
    folder.bpvm(&format!("{line} --save clock.save")).assert_refused(&["`clock.save`", "Ticks", "--allow-loss"]);
    assert_eq!(folder.read("clock.save"), save);
    let said = folder.bpvm(&format!("{line} --allow-loss --show Tocks"));
    assert_eq!((said.status, said.stdout.as_str()), (0, "Tocks = 1\n"));
    assert!(said.stderr.lines().any(|line| line.starts_with("warning: ") && line.contains("Ticks")), "{said}");
    folder.bpvm("run sampler.ron --allow-loss").assert_refused(&["--load"]);
}

#[test]
fn a_variable_that_the_flags_have_set_keeps_its_value_and_the_others_take_new_defaults() {
    let folder = Folder::new();
    let graph = r#"(version: 1, blueprints: {"Shop": (variables: ["A: Int = 1", "B: Int = 1", "C: Int = 1", "D: Int = 1"],
        functions: {"Bump": (inputs: ["ref Count: Int"], graph: {
            "entry": (node: "Entry", then: "add"),
            "add":   (node: "Increment", wires: {"Value": "Count"}),
        })},
    )})"#;
    for tier in TIERS {
        folder.write("shop.ron", graph);
        folder.bpvm(&format!("run shop.ron {tier} --set A=1 --call 'Bump(C)' --save s")).output();
        folder.bpvm(&format!("run shop.ron {tier} --load s --set B=1 --save s")).output();
        assert!(folder.bpvm("inspect s").output().contains(r#"set_by_spawn_or_host: ["A", "B", "C"],"#));
        folder.edit("shop.ron", "= 1", "= 7");
        let said = folder.bpvm(&format!("run shop.ron {tier} --load s --show A --show B --show C --show D"));
        assert_eq!(said.stdout, "A = 1\nB = 1\nC = 2\nD = 7\n");
        assert_eq!(said.stderr, "note: `Shop.D`: it takes its new default, because nothing has set it\n");
    }
}

#[test]
fn a_bad_file_is_refused_with_its_name_and_the_cause() {
    let folder = with_clock();
    let save = folder.read("clock.save");
    let mut flipped = save.clone();
    flipped[save.len() - 9] ^= 1;
    let files: [(&[u8], &str); 4] = [
        (b"", "0 bytes"),
        (b"(version: 1, blueprints: {})", "not a"),
        (&save[..save.len() - 1], "cut"),
        (&flipped, "damaged"),
    ];
    for (bytes, cause) in files {
        folder.write("bad", bytes);
        folder.bpvm("run sampler.ron --load bad --save bad").assert_refused(&["`bad`", cause]);
        folder.bpvm("inspect bad").assert_refused(&["`bad`", cause]);
        assert_eq!(folder.read("bad"), bytes);
    }
    folder.bpvm("run sampler.ron --load missing").assert_refused(&["cannot read `missing`"]);
    folder.bpvm("inspect missing").assert_refused(&["cannot read `missing`"]);
}

#[test]
fn a_save_that_would_fail_or_do_harm_is_refused_before_the_run() {
    let folder = Folder::new();
    folder.write("game.ron", r#"(version: 1, imports: ["sampler.ron"])"#);
    folder.write("host.ron", "(version: 1)");
    folder.write("locked", "kept");
    let mut permissions = fs::metadata(folder.path("locked")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(folder.path("locked"), permissions).unwrap();
    let own = "own files";
    let paths = [("game.ron", own), ("./sampler.ron", own), ("host.ron", own), ("locked", "read-only")];
    for (path, cause) in
        paths.into_iter().chain([(".", "not a regular file"), ("no/s", "os error"), ("no/", "os error")])
    {
        let said = folder.bpvm(&format!("run game.ron --class Greeter --externs host.ron --save {path}"));
        said.assert_refused(&[&format!("cannot save to `{path}`"), cause]);
    }
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 4);
}

#[test]
fn round_trips_change_nothing_that_is_printed() {
    let line = "run tests/command/sampler.ron --call 'Score(4)' --call Roll --show Scores --stamp";
    assert_eq!(
        crate::command::bpvm(&format!("{line} --round-trip --check-leaks")).output(),
        crate::command::bpvm(line).output()
    );
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::os::unix::process::ExitStatusExt;
    use std::process::Command;

    use super::*;

    #[test]
    fn a_save_goes_through_a_link_and_keeps_its_permissions() {
        let folder = with_clock();
        fs::set_permissions(folder.path("clock.save"), PermissionsExt::from_mode(0o640)).unwrap();
        symlink("clock.save", folder.path("link")).unwrap();
        folder.bpvm("run sampler.ron --load link --save link --frames 40").output();
        assert!(folder.bpvm("inspect clock.save").output().contains("frame: 40"));
        assert_eq!(fs::metadata(folder.path("clock.save")).unwrap().permissions().mode() & 0o777, 0o640);
    }

    #[test]
    fn ctrl_c_saves_even_in_a_long_frame() {
        let folder = Folder::new();
        let mut live = Live::start(folder.command("run sampler.ron --class Sleeper --realtime --fps 0.001 --save s"));
        live.until("yawn");
        live.interrupt();
        assert_eq!(live.status(), Some(0));
        assert_eq!(folder.bpvm("run sampler.ron --load s --fps 1 --frames 4000 --stamp").output(), "[3600] awake\n");
    }

    /// The system kills a process that writes past its limit on the size of a file, and so always in the middle of the write.
    #[test]
    fn a_process_that_is_killed_while_it_saves_leaves_the_old_file_whole() {
        let folder = with_clock();
        let old = folder.read("clock.save");
        let files = fs::read_dir(&folder.0).unwrap().count();
        let killed = Command::new("sh")
            .args(["-c", r#"ulimit -c 0; ulimit -f 1; exec "$@""#, "sh", env!("CARGO_BIN_EXE_bpvm")])
            .args([
                "run",
                "--no-cache",
                "sampler.ron",
                "--save",
                "clock.save",
                "--set",
                &format!("Who='{}'", "x".repeat(10_000)),
            ])
            .current_dir(&folder.0)
            .output()
            .unwrap();
        assert!(killed.status.signal().is_some(), "{killed:?}");
        // Only Linux can write a file that has no name yet.
        if cfg!(target_os = "linux") {
            assert_eq!(fs::read_dir(&folder.0).unwrap().count(), files);
        }
        assert_eq!(folder.read("clock.save"), old);
        let said = folder.bpvm("run sampler.ron --load clock.save --save clock.save --frames 31 --show Ticks");
        assert_eq!(said.output(), "Ticks = 31\n");
    }
}
