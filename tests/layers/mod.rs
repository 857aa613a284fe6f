//! Imports point one way. Cargo sees to that between crates, and these tests between the modules of a crate.

mod imports;

use std::fs;
use std::path::Path;

use walkdir::WalkDir;

use self::imports::imports;
use crate::support::ROOT;

/// Lowest first. A module may import only those on earlier lines.
type Layers = &'static [&'static str];

const VM: Layers = &[
    "bytecode dates printable envelope ron spans stats tag_query text",
    "fault layout node_table",
    "heap verify",
    "error spelling",
    "schema",
    "world",
    "marshal native save",
    "stdlib engine",
    "link schedule",
    "api",
    "pack",
];

const COMPILER: Layers = &[
    "names order",
    "diagnostics",
    "model",
    "declare",
    "check",
    "expand help",
    "index lint ir query",
    "lower",
    "opt",
    "codegen",
    "driver",
    "incremental pack",
];

const TOOLS: &[(&str, Layers)] = &[
    ("atomic-write", &["paths", "staged"]),
    (
        "cache",
        &["backend config", "archive folder programs wrappers", "counts memory", "layers", "cache", "maintenance"],
    ),
    (
        "cli",
        &[
            "caching examples numbers project refusal revisions stopping",
            "console disk git languages limits search",
            "compile find output record_limit trace",
            "versions",
            "check completions diff disasm exports fmt import inspect lsp maintenance merge nodes pack rename run test translate view",
            "arguments",
        ],
    ),
    ("debugger", &["json nodes", "page record", "log", "actors", "recording"]),
    ("picture", &["model text", "index metrics", "cards chart comparison layout parts", "gather svg"]),
    ("format", &["layout", "printer"]),
    ("gettext", &["error extract plural", "file", "read update"]),
    (
        "ide",
        &[
            "expression schema",
            "site",
            "outline",
            "document",
            "files formatting",
            "program",
            "workspace",
            "colours completion diagnostics hover navigation symbols",
            "fixes renaming",
        ],
    ),
    ("lsp", &["changes convert transport uri", "capabilities", "session", "requests", "server"]),
    (
        "merge",
        &[
            "program shape three words",
            "lines order path",
            "outline",
            "align evidence reach splice",
            "changes lineage markers rows version",
            "unresolved",
            "analysis merger",
            "bindings blame diff follow",
            "audit neighbours report",
            "drawing merge",
        ],
    ),
    ("pipeline", &["kept no_unreal options", "watched"]),
    ("profiler", &["names", "samples", "collector profile", "profiler table trace"]),
    ("refactor", &["edited refusal roots", "history workspace", "paths plan", "editor unresolved verify", "rename"]),
    ("syntax", &["closing kind mistake", "lexer tree", "string", "literal parser values wire", "edits", "source"]),
    ("test-runner", &["case discover log options", "run suite", "file"]),
    (
        "unreal",
        &[
            "naming standard summary types",
            "kismet report",
            "t3d",
            "draft input",
            "declare",
            "translate write",
            "convert",
            "api loader",
        ],
    ),
];

#[test]
fn each_tool_imports_only_from_lower_layers() {
    for &(tool, layers) in TOOLS {
        assert_layered(&format!("tools/{tool}/src"), layers);
    }
}

#[test]
fn the_macros_import_only_from_lower_layers() {
    assert_layered("bindings/derive/src", &["tokens", "options", "data host node", "nodes"]);
}

#[test]
fn the_vm_imports_only_from_lower_layers() {
    assert_layered("vm/src", VM);
}

#[test]
fn the_compiler_imports_only_from_lower_layers() {
    assert_layered("compiler/src", COMPILER);
}

#[test]
fn an_import_that_points_back_or_sideways_or_at_the_root_is_named() {
    let layers = &["low", "left right", "high"];
    let faults = |source| faults_of(&["left".to_owned(), "part".to_owned()], source, layers);
    assert!(faults("use crate::low::A; use super::B;").is_empty());
    assert_eq!(faults("use crate::{low::A, high::B};"), ["`left` may not import `high::B`"]);
    assert_eq!(faults("fn f() { super::super::right::g() }"), ["`left` may not import `right::g`"]);
    assert_eq!(faults("use crate::Exported;"), ["`left` may not import `Exported`"]);
    assert_eq!(faults_of(&["new".to_owned()], "", layers), ["`new` is in no layer"]);
}

#[track_caller]
fn assert_layered(folder: &str, layers: Layers) {
    let root = Path::new(ROOT).join(folder);
    let mut faults = Vec::new();
    for entry in WalkDir::new(&root).sort_by_file_name() {
        let file = entry.unwrap().into_path();
        let relative = file.strip_prefix(&root).unwrap();
        // The crate's root only gathers what the modules export, and a file of tests may use all of that.
        let name = relative.to_string_lossy();
        if !name.ends_with(".rs") || name == "lib.rs" || name.ends_with("tests.rs") {
            continue;
        }
        for fault in faults_of(&module_of(relative), &fs::read_to_string(&file).unwrap(), layers) {
            faults.push(format!("{folder}/{}: {fault}", relative.display()));
        }
    }
    assert!(faults.is_empty(), "see the layers in docs/architecture.md\n{}", faults.join("\n"));
}

fn module_of(file: &Path) -> Vec<String> {
    let file = file.with_extension("");
    file.iter().map(|name| name.to_string_lossy().into_owned()).filter(|name| name != "mod").collect()
}

fn faults_of(module: &[String], source: &str, layers: Layers) -> Vec<String> {
    let layer_of = |name: &str| layers.iter().position(|line| line.split(' ').any(|each| each == name));
    let own = &module[0];
    let Some(own_layer) = layer_of(own) else { return vec![format!("`{own}` is in no layer")] };
    let is_allowed = |path: &imports::Path| {
        path.first().is_some_and(|target| target == own || layer_of(target).is_some_and(|layer| layer < own_layer))
    };
    let refused = imports(source, module).into_iter().filter(|path| !is_allowed(path));
    refused.map(|path| format!("`{own}` may not import `{}`", path.join("::"))).collect()
}
