//! Tests of importing Unreal's Blueprint text. Most import some nodes, run them, and compare the printed lines.

mod assets;
mod class_values;
mod command;
mod delegates;
mod engine;
mod files;
mod flow;
mod functions;
mod game_types;
mod gameplay;
mod macros;
mod objects;
mod oddities;
mod purity;
mod report;
mod script;
mod shaken;
mod strings;
mod structs;
mod syntax;
mod together;
mod values;

use std::fs;

use crate::support::Transcript;
use bpvm::Imported;
use script::{Dialect, export, paste};

/// Checks what a [`script`] prints, when it is pasted and exported in each dialect.
#[track_caller]
fn prints(script: &str, lines: &[&str]) {
    assert_eq!(run(script, "").lines(), lines);
}

/// Runs a script with these flags in each of its forms, which must agree. One with a `#` line can only be exported.
#[track_caller]
fn run(script: &str, flags: &str) -> Transcript {
    let is_asset = script.lines().any(|line| line.trim().starts_with('#'));
    let pastes = Dialect::ALL.into_iter().filter(|_| !is_asset).map(|dialect| paste(script, dialect));
    let exports = Dialect::ALL.map(|dialect| export("BP_Test", script, dialect));
    let mut graphs: Vec<_> = pastes.chain(exports).map(|text| import(&text).graph).collect();
    graphs.dedup();
    let first = run_graph(&graphs[0], flags);
    for graph in &graphs[1..] {
        assert_eq!(run_graph(graph, flags).stdout, first.stdout, "these differ:\n{graph}{}", graphs[0]);
    }
    first
}

#[track_caller]
fn run_text(text: impl AsRef<[u8]>, flags: &str) -> Transcript {
    run_graph(&import(text).graph, flags)
}

/// Any warning fails the test.
#[track_caller]
fn run_graph(graph: &str, flags: &str) -> Transcript {
    let folder = Folder::new();
    folder.write("graph.ron", graph);
    // The harness shows this only if the test fails.
    println!("{graph}");
    let said = folder.bpvm(&format!("run graph.ron --stub --strict {flags}"));
    assert_eq!(said.status, 0, "{said}");
    said
}

#[track_caller]
fn import(text: impl AsRef<[u8]>) -> Imported {
    import_all(&[("BP_Test.t3d", text)])
}

#[track_caller]
fn import_all(files: &[(&str, impl AsRef<[u8]>)]) -> Imported {
    match bpvm::import(files) {
        Ok(imported) => imported,
        Err(mistakes) => panic!("{mistakes}"),
    }
}

/// Replaces text that must be there.
#[track_caller]
fn edit(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "{old:?} is not in:\n{text}");
    text.replace(old, new)
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

impl Transcript {
    fn lines(&self) -> Vec<&str> {
        self.stdout.lines().collect()
    }

    /// The calls that reached the host.
    fn stubs(&self) -> Vec<&str> {
        self.stderr.lines().filter_map(|line| line.strip_prefix("stub: ")).collect()
    }
}

/// An empty folder to run the command in.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn command(&self, line: &str) -> std::process::Command {
        let mut command = crate::support::bpvm();
        command.current_dir(&self.0).args(shlex::split(line).expect("the quotes are closed"));
        command
    }

    #[track_caller]
    fn bpvm(&self, line: &str) -> Transcript {
        Transcript::of(&mut self.command(line))
    }
}
