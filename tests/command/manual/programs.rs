//! Every piece of Rust that the manual shows is a test, an example that a test runs, or a quotation of the source.

use std::fs::File;

use super::pages::{Page, read};
use crate::command::Folder;
use crate::support::{ROOT, Transcript, example};

#[test]
fn no_rust_goes_untested() {
    let (library, examples) = (read("src/lib.rs"), [read("examples/host.rs"), read("examples/moles/main.rs")]);
    for Page { path, blocks, .. } in Page::all() {
        for block in blocks {
            // Which leaves no way to mark a block as one to ignore.
            assert!(
                ["json", "lua", "ron", "rust", "sh", "text", "toml"].contains(&&*block.language),
                "{path}:\n{}",
                block.text
            );
            if block.language != "rust" || examples.contains(&block.text) {
                continue;
            }
            match block.file().map(read) {
                Some(source) => {
                    block.text.lines().skip(1).for_each(|line| assert!(source.contains(line), "{path}: {line}"))
                }
                None => assert!(library.contains(&format!("\"../{path}\"")), "add {path} to `manual` in src/lib.rs"),
            }
        }
    }
}

#[test]
fn the_tutorials_game_is_won_from_its_files_and_from_their_pack() {
    let page = Page::at("docs/tutorial.md");
    let shown = page.first("text");
    let holes = shown.lines().filter_map(|line| line.split(' ').position(|hole| hole == "(oo)"));
    let folder = Folder::new();
    folder.write("typed", holes.map(|index| format!("{}\n", index + 1)).collect::<String>());
    let (graph, pack) = (format!("{ROOT}/examples/moles/arcade.ron"), folder.path("arcade.bpk"));
    Transcript::of(folder.command("pack -o arcade.bpk").arg(&graph)).output();
    for file in [graph.into(), pack] {
        let said = Transcript::of(example("moles").arg(file).stdin(File::open(folder.path("typed")).unwrap()));
        assert_eq!((said.status, said.stdout.as_str()), (0, shown), "{said}");
    }
}
