//! Follows each page in a shell, as a reader would, and compares what the commands print with what the page shows.

use std::fs;

use super::pages::{Block, Page};
use crate::command::Folder;

#[test]
fn every_command_runs_and_prints_what_its_page_shows() {
    let mut compared = 0;
    for page in Page::all().iter().filter(|page| page.listings("sh").next().is_some()) {
        let folder = like_a_clone();
        let mut printed = String::new();
        for block in &page.blocks {
            if block.is_output {
                let shown = &block.text;
                assert!(fits(shown, &printed), "{} shows\n{shown}\nbut the commands print\n{printed}", page.path);
                compared += 1;
            } else if block.language == "sh" {
                printed = folder.shell(&script(block));
            } else if let Some(name) = block.file().filter(|name| name.ends_with(".ron")) {
                folder.write(name, &block.text);
            }
        }
    }
    assert!(compared > 0);
}

/// Has copies of the files that commands name, so that none can change the real ones.
fn like_a_clone() -> Folder {
    let folder = Folder::new();
    folder.shell("git init -q");
    fs::create_dir(folder.path("docs")).unwrap();
    fs::create_dir(folder.path("team")).unwrap();
    for top in ["graphs", "examples", "vm/examples", "tests/import", "tests/command/hosts"] {
        folder.copy_in(top);
    }
    folder
}

/// The lines that run `bpvm`, or set its variables, with stand-ins for what a test does not have.
fn script(block: &Block) -> String {
    let mut text = block.text.replace("\\\n", "");
    for (written, run) in [
        ("cargo run --release -- ", "bpvm "),
        ("cargo run -q -- ", "bpvm "),
        ("xclip -o -selection clipboard | bpvm", "bpvm < tests/import/door.t3d"),
        ("/mnt/team", "team"),
        ("--watch", "--watch --frames 2"),
        // A debug build would take minutes over the whole benchmark.
        ("bpvm run graphs/bench/fib.ron", "bpvm run graphs/demos/door.ron"),
        ("boids.ron --frames 200 --profile", "boids.ron --frames 0 --profile"),
        ("--tier native", if cfg!(feature = "jit") { "--tier native" } else { "--tier fast" }),
    ] {
        text = text.replace(written, run);
    }
    let is_ours = |line: &&str| line.starts_with("bpvm ") || line.starts_with("export BPVM_SHARED_CACHE_DIR");
    text.lines().filter(is_ours).map(|line| format!("{line}\n")).collect()
}

/// A line of `...` stands for any lines, and a test run may take any time.
fn fits(shown: &str, printed: &str) -> bool {
    let timeless = |text: &str| -> String {
        text.trim_end()
            .lines()
            .map(|line| format!("{}\n", line.split("finished in").next().unwrap().trim_end()))
            .collect()
    };
    let (shown, printed) = (format!("\n{}", timeless(shown)), format!("\n{}", timeless(printed)));
    let mut pieces = shown.split("\n...");
    let mut rest = printed.strip_prefix(pieces.next().unwrap());
    for piece in pieces {
        rest = rest.and_then(|rest| Some(rest.split_once(piece)?.1));
    }
    rest.is_some_and(|rest| rest.is_empty() || shown.ends_with("\n...\n"))
}

#[test]
fn only_an_ellipsis_excuses_lines() {
    assert!(fits("a\nb\n", "a\nb\n") && fits("...\nb\n...\n", "a\nb\nc\n") && fits("a\n...\nd\n", "a\nb\nc\nd\n"));
    assert!(!fits("a\n", "a\nb\n") && !fits("b\n", "a\nb\n") && !fits("...\nx\n...\n", "a\nb\n") && !fits("a\n", ""));
}
