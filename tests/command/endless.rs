//! Files that are huge or never end, under a cap on memory that reading one whole would break.

use std::fs::File;
use std::io::Write;
use std::process::{Command, Stdio};

use crate::command::{Folder, Transcript};

impl Folder {
    #[track_caller]
    fn capped(&self, line: &str) -> Transcript {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("ulimit -v 2000000 && exec \"$0\" --no-cache {line}"), env!("CARGO_BIN_EXE_bpvm")]);
        Transcript::of(shell.current_dir(&self.0).env_remove("CLICOLOR_FORCE"))
    }

    /// Ten gigabytes, which take no room on the disk.
    fn write_sparse(&self, name: &str, start: &[u8]) {
        self.write(name, start);
        File::options().append(true).open(self.path(name)).unwrap().set_len(10 << 30).unwrap();
    }
}

#[test]
fn a_huge_or_endless_file_is_not_read_whole() {
    let folder = Folder::new();
    folder.write_sparse("huge.ron", b"");
    for file in ["huge.ron", "/dev/zero"] {
        for line in ["run", "check", "view", "import", "import <", "run sampler.ron --externs"] {
            folder.capped(&format!("{line} {file}")).assert_refused(&["larger than 64 MiB"]);
        }
        for line in ["inspect", "run sampler.ron --load"] {
            folder.capped(&format!("{line} {file}")).assert_refused(&["not a save"]);
        }
    }
    folder.capped("test .").assert_refused(&["huge.ron", "larger than 64 MiB"]);
    folder.capped("test sampler.ron --junit huge.ron").assert_refused(&["not a JUnit report"]);
}

#[test]
fn nor_is_one_that_starts_as_a_pack_or_a_save() {
    let folder = Folder::new();
    folder.bpvm("pack sampler.ron -o it.bpk").output();
    folder.bpvm("run sampler.ron --save it.save").output();
    ["it.bpk", "it.save"].into_iter().for_each(|name| folder.write_sparse(name, &folder.read(name)));
    folder.capped("run it.bpk").assert_refused(&["larger than 128 MiB"]);
    folder.capped("inspect it.save").assert_refused(&["its length is not the one that it states"]);
}

#[test]
fn many_huge_imports_are_not_each_read() {
    let folder = Folder::new();
    let names: Vec<String> = (0..100).map(|number| format!("{number}.ron")).collect();
    names.iter().for_each(|name| folder.write_sparse(name, b""));
    folder.write("main.ron", format!("(version: 1, imports: {names:?})"));
    let said = folder.capped("check main.ron");
    said.assert_refused(&["`0.ron`", "larger than 64 MiB"]);
    assert!(!said.stderr.contains("`1.ron`"), "{said}");
}

#[test]
fn a_graph_cannot_import_a_pipe_or_a_device() {
    let folder = Folder::new();
    assert!(Command::new("mkfifo").arg(folder.path("pipe.ron")).status().unwrap().success());
    for import in ["pipe.ron", "/dev/zero"] {
        folder.write("main.ron", format!("(version: 1, imports: [{import:?}])"));
        folder.capped("check main.ron").assert_refused(&[import, "not a regular file"]);
    }
    folder.capped("check pipe.ron --confine .").assert_refused(&["not a regular file"]);
}

#[test]
fn the_user_may_name_a_pipe() {
    let folder = Folder::new();
    let mut child = folder.command("run /dev/stdin").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(&folder.read("sampler.ron")).unwrap();
    assert_eq!(child.wait_with_output().unwrap().stdout, folder.bpvm("run sampler.ron").output().as_bytes());
}
