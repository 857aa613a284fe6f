//! When and where the command's output appears.

use std::io::{self, BufRead, BufReader, Read};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use crate::command::{bpvm, command};
use crate::support::Transcript;

/// Starts the command, reads its first line and closes the pipe.
fn first_line(line: &str) -> (String, Child) {
    let mut child = command(line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut first = String::new();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut first).unwrap();
    (first, child)
}

#[test]
fn both_streams_keep_their_order_in_one_pipe() {
    let (mut reader, writer) = io::pipe().unwrap();
    let mut child = command("run tests/command/sampler.ron --call 'Share(1, 0)'")
        .stdout(writer.try_clone().unwrap())
        .stderr(writer)
        .spawn()
        .unwrap();
    let mut text = String::new();
    reader.read_to_string(&mut text).unwrap();
    assert!(child.wait().unwrap().success());
    assert!(text.starts_with("Hello, world\nwarning: ") && text.ends_with("\nEach = 0\nOver = 1\n"), "{text}");
}

#[test]
fn a_closed_pipe_ends_an_endless_loop_quietly() {
    let (first, child) = first_line("run tests/command/sampler.ron --class Babbler --max-steps 0");
    let ended = child.wait_with_output().unwrap();
    assert_eq!((first.as_str(), ended.status.code(), ended.stderr), ("and another thing\n", Some(0), vec![]));
}

#[test]
fn a_closed_pipe_changes_the_status_of_no_subcommand() {
    let folder = crate::command::Folder::new();
    folder.write("door.t3d", include_str!("../import/door.t3d"));
    folder.write("suite.ron", include_str!("suite.ron"));
    folder.write("wrong.ron", include_str!("sampler.ron").replace("PrintString", "Unheard"));
    folder.bpvm("run sampler.ron --save it.save").output();
    let closed = || io::pipe().unwrap().1;
    for (line, status) in [
        ("run sampler.ron --stats", 0),
        ("check sampler.ron --explain", 0),
        ("check sampler.ron --format json", 0),
        ("check missing.ron", 2),
        ("check missing.ron --format json", 2),
        ("test sampler.ron", 0),
        ("test suite.ron", 1),
        ("view sampler.ron", 0),
        ("view wrong.ron", 2),
        ("import door.t3d", 0),
        ("pack sampler.ron -o it.bpk", 0),
        ("cache stats", 0),
        ("cache verify sampler.ron", 0),
        ("cache clean", 0),
        ("disasm sampler.ron", 0),
        ("inspect it.save", 0),
        ("nodes", 0),
        ("completions bash", 0),
        ("--help", 0),
    ] {
        let command = || {
            let mut command = folder.command(line);
            crate::support::with_cache(&mut command, &folder.path("cache")).stdout(closed());
            command
        };
        let said = Transcript::of(&mut command());
        assert!(said.status == status && !said.stderr.contains("pipe"), "{line}: {said}");
        assert_eq!(command().stderr(closed()).status().unwrap().code(), Some(status), "{line}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let said = Transcript::of(command("run tests/command/sampler.ron").stdout(full));
    assert_eq!(said.status, 1);
    assert!(said.stderr.starts_with("error: cannot write to standard output"), "{said}");
}

#[test]
fn realtime_shows_a_line_while_the_run_goes_on() {
    let (first, mut child) = first_line("run tests/command/sampler.ron --class Sleeper --realtime --seconds 120");
    let ended = child.try_wait().unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!((first.as_str(), ended), ("yawn\n", None));
}

#[test]
fn realtime_never_runs_ahead_of_the_clock() {
    let start = Instant::now();
    let said = bpvm("run tests/command/sampler.ron --class Clock --realtime --seconds 0.25 --show Ticks");
    assert_eq!(said.output(), "Ticks = 15\n");
    assert!(start.elapsed() >= Duration::from_millis(249));
}

#[test]
fn a_pipe_gets_colour_only_when_it_is_forced() {
    for line in ["check tests/graphs/refused/misspelled_node.ron", "run tests/command/sampler.ron --call 'Share(1, 0)'"]
    {
        assert!(!bpvm(line).stderr.contains('\x1b'));
        let forced = Transcript::of(command(line).env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR"));
        assert!(forced.stderr.contains('\x1b'), "{forced}");
    }
}
