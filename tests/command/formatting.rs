//! `bpvm fmt`.

use std::path::Path;

use super::Folder;
use crate::support::Transcript;

const CRAMPED: &str = "(version:1,blueprints:{\"Tür\":()}) // Ä\n";
const FORMATTED: &str = "(\n    version: 1,\n    blueprints: {\n        \"Tür\": (),\n    },\n) // Ä\n";

#[test]
fn check_lists_files_and_changes_none() {
    let folder = Folder::new();
    folder.write("a.ron", CRAMPED);
    let said = folder.bpvm("fmt --check a.ron");
    assert!(said.status == 1 && said.stderr.contains("`a.ron` is not formatted"), "{said}");
    assert_eq!(folder.read("a.ron"), CRAMPED.as_bytes());
    assert_eq!(folder.bpvm("fmt a.ron").output(), "");
    assert_eq!(folder.read("a.ron"), FORMATTED.as_bytes());
    assert_eq!(folder.bpvm("fmt --check a.ron").output(), "");
}

#[test]
fn a_file_keeps_its_encoding_and_line_ends() {
    let forms: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for saved in forms {
        let folder = Folder::new();
        folder.write("a.ron", saved(CRAMPED));
        folder.bpvm("fmt a.ron").output();
        assert_eq!(folder.read("a.ron"), saved(FORMATTED));
    }
}

#[test]
fn a_broken_file_and_other_data_are_left_alone_and_the_rest_is_formatted() {
    let folder = Folder::new();
    let (broken, other) = ("(version: 1\n  blueprints: {})", "(volume:3)");
    folder.write("a.ron", broken);
    folder.write("b.ron", other);
    folder.write("c.ron", CRAMPED);
    folder.bpvm("fmt .").assert_refused(&["a.ron:1:12"]);
    assert_eq!(
        ["a.ron", "b.ron", "c.ron"].map(|name| folder.read(name)),
        [broken, other, FORMATTED].map(str::as_bytes)
    );
}

#[cfg(unix)]
#[test]
fn a_dash_formats_standard_input() {
    let folder = Folder::new();
    folder.write("a.ron", CRAMPED);
    assert_eq!(folder.shell("bpvm fmt - < a.ron"), FORMATTED);
}

/// Equal bytecode means equal output.
#[test]
fn every_graph_settles_at_once_and_compiles_to_the_same() {
    let folder = Folder::new();
    let files = ["graphs", "examples", "tests/graphs"].into_iter().flat_map(|top| folder.copy_in(top));
    let graphs: Vec<_> = files.filter(|path| path.extension().is_some_and(|extension| extension == "ron")).collect();
    let bytecode = |path: &Path| {
        let said = Transcript::of(folder.command("disasm").arg(path));
        (said.status == 0).then_some(said.stdout)
    };
    let before: Vec<_> = graphs.iter().map(|path| bytecode(path)).collect();
    assert!(before.iter().flatten().count() > 200);
    let broken = folder.bpvm("fmt graphs examples tests").stderr;
    assert_eq!(folder.bpvm("fmt --check graphs examples tests").stderr, broken);
    for (path, before) in graphs.iter().zip(before) {
        assert!(bytecode(path) == before, "{}", path.display());
    }
}
