//! The files that flags name for output: what they replace, and what is left if a run is cut short.

use std::ffi::OsStr;
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use crate::command::Folder;
use crate::command::live::Live;
use crate::support::Transcript;

const GAME: &str = r#"(version: 1, blueprints: {"Game": (graph: {
    "begin": (node: "Event BeginPlay", then: "say"),
    "test":  (node: "CustomEvent TestIt"),
    "say":   (node: "PrintString", values: {"InString": "begun"}),
})})"#;

/// Each command, which takes its output's name next, and an extension for that.
const WRITERS: [(&str, &str); 8] = [
    ("run game.ron --save", "save"),
    ("run game.ron --record", "html"),
    ("test game.ron --record", "html"),
    ("view game.ron -o", "html"),
    ("view game.ron -o", "svg"),
    ("test game.ron --junit", "xml"),
    ("pack game.ron -o", "bpk"),
    ("import door.t3d --force -o", "graph"),
];

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("game.ron", GAME);
    folder.write("door.t3d", include_str!("../import/door.t3d"));
    folder
}

#[track_caller]
fn succeeds(folder: &Folder, line: &str) -> Transcript {
    let said = folder.bpvm(line);
    assert_eq!(said.status, 0, "{line}: {said}");
    said
}

fn names(folder: &Folder) -> Vec<String> {
    let entries = fs::read_dir(&folder.0).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    names
}

#[test]
fn each_output_replaces_only_its_own_kind_or_an_empty_file() {
    let folder = folder();
    let mut samples = vec![
        ("empty", Vec::new()),
        ("text", b"notes".to_vec()),
        ("other XML", b"<?xml version=\"1.0\"?>\n<project/>".to_vec()),
        ("other HTML", b"<!doctype html>\n<title>Home</title>".to_vec()),
        ("other SVG", br#"<svg xmlns="http://www.w3.org/2000/svg"/>"#.to_vec()),
    ];
    for (line, kind) in WRITERS {
        succeeds(&folder, &format!("{line} sample.{kind}"));
        samples.push((kind, folder.read(&format!("sample.{kind}"))));
    }
    samples.dedup_by_key(|sample| sample.0);
    for (line, kind) in WRITERS {
        for (old_kind, old) in &samples {
            let name = format!("out.{kind}");
            folder.write(&name, old);
            if [kind, "empty"].contains(old_kind) {
                succeeds(&folder, &format!("{line} {name}"));
                assert!(!folder.read(&name).is_empty());
            } else {
                folder.bpvm(&format!("{line} {name}")).assert_refused(&[&name, "it exists, and is not"]);
                assert!(folder.read(&name) == *old, "{line} changed {old_kind}");
            }
        }
    }
}

#[test]
fn each_output_follows_links_and_keeps_permissions() {
    for (line, kind) in WRITERS {
        let folder = folder();
        fs::create_dir(folder.path("links")).unwrap();
        symlink("../second", folder.path(&format!("links/first.{kind}"))).unwrap();
        symlink("real", folder.path("second")).unwrap();
        succeeds(&folder, &format!("{line} links/first.{kind}"));
        fs::set_permissions(folder.path("real"), fs::Permissions::from_mode(0o640)).unwrap();
        succeeds(&folder, &format!("{line} links/first.{kind}"));
        assert_eq!(fs::metadata(folder.path("real")).unwrap().permissions().mode() & 0o777, 0o640, "{line}");
        assert!(folder.path("second").is_symlink() && folder.path(&format!("links/first.{kind}")).is_symlink());
        assert_eq!(names(&folder), ["door.t3d", "game.ron", "links", "real", "sampler.ron", "second"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn each_output_takes_any_legal_name() {
    let folder = folder();
    for (line, kind) in WRITERS {
        let name = [&[0xFF; 254][kind.len()..], b".", kind.as_bytes()].concat();
        for _ in 0..2 {
            let said = Transcript::of(folder.command(line).arg(OsStr::from_bytes(&name)));
            assert_eq!(said.status, 0, "{line}: {said}");
        }
        assert!(folder.0.path().join(OsStr::from_bytes(&name)).is_file());
    }
}

#[test]
fn devices_and_pipes_are_written_in_place() {
    let folder = folder();
    for (line, _) in WRITERS {
        succeeds(&folder, &format!("{line} /dev/null"));
    }
    folder.shell("echo earlier >log; bpvm test game.ron --junit /dev/stdout >>log");
    let log = String::from_utf8(folder.read("log")).unwrap();
    assert!(log.starts_with("earlier\nrunning 1 test") && log.ends_with("</testsuites>\n"), "{log}");
    assert_eq!(log.matches("<testsuites>").count(), 1);
    let said = folder.shell("mkfifo pipe; cat pipe >copy & bpvm run game.ron --save pipe; wait; bpvm inspect copy");
    assert!(said.contains("Game_0"), "{said}");
}

/// The system kills a process that writes past its limit on a file's size.
#[cfg(target_os = "linux")]
#[test]
fn a_writer_that_is_killed_leaves_the_old_file_and_nothing_else() {
    let folder = folder();
    succeeds(&folder, "view game.ron -o page.html");
    let old = folder.read("page.html");
    let before = names(&folder);
    let script = "(ulimit -c 0; ulimit -f 8; bpvm run game.ron --no-cache --record page.html) || echo killed";
    assert!(folder.shell(script).contains("killed"));
    assert!(folder.read("page.html") == old);
    assert_eq!(names(&folder), before);
}

#[test]
fn a_save_clears_what_killed_writers_left_but_not_what_one_is_writing() {
    let folder = folder();
    folder.write(".tmpDead.bpvm-unfinished", "half");
    folder.write(".tmpBusy.bpvm-unfinished", "half");
    let busy = fs::File::open(folder.path(".tmpBusy.bpvm-unfinished")).unwrap();
    busy.lock().unwrap();
    bpvm::write_save(folder.path("slot"), b"data").unwrap();
    assert_eq!(names(&folder), [".tmpBusy.bpvm-unfinished", "door.t3d", "game.ron", "sampler.ron", "slot"]);
}

#[test]
fn sigterm_and_sighup_save_as_ctrl_c_does() {
    for signal in ["TERM", "HUP"] {
        let folder = folder();
        let mut live = Live::start(folder.command("run game.ron --watch --save slot"));
        live.until("begun");
        live.signal(signal);
        assert_eq!(live.status(), Some(0));
        assert!(succeeds(&folder, "inspect slot").stdout.contains("Game_0"));
    }
}

#[test]
fn a_closed_pipe_saves_or_says_that_it_did_not() {
    let folder = folder();
    folder.edit("game.ron", "BeginPlay", "Tick");
    let ended = |line: &str| {
        let mut child = folder.command(line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        let ended = child.wait_with_output().unwrap();
        (ended.status.code(), String::from_utf8(ended.stderr).unwrap())
    };
    let (status, said) = ended("run game.ron --frames 1000000000 --save slot");
    assert!(status == Some(0) && said.contains("stops and saves"), "{said}");
    succeeds(&folder, "inspect slot");

    let (status, said) = ended("run sampler.ron --class Babbler --max-steps 0 --save never");
    assert!(status == Some(1) && said.contains("error: did not save to `never`"), "{said}");
    assert!(!folder.path("never").exists());
}
