//! The file of a table, as the cache, confinement, a watcher and a search of a folder see it.

use std::fs;

use crate::command::Folder;
use crate::command::live::Live;

/// Says a price for ever.
fn shop(table: &str) -> Folder {
    let folder = Folder::new();
    fs::create_dir(folder.path("mod")).unwrap();
    let graph = r#"(
        version: 1,
        structs: {"Item": ["Price: Int"]},
        tables: {"Items": (row: "Item", file: "TABLE")},
        blueprints: {"Shop": (graph: {
            "begin": (node: "Event BeginPlay", then: "say"),
            "say":   (node: "PrintString", wires: {"InString": "'costs ' + Items['Sword'].Price"}, then: "wait"),
            "wait":  (node: "Delay", values: {"Duration": 0.02}, then: "say"),
        })},
    )"#;
    folder.write("mod/shop.ron", graph.replace("TABLE", table));
    folder
}

#[test]
fn an_edit_of_a_table_misses_the_cache() {
    let folder = shop("items.csv");
    let mut options = bpvm::Options::default();
    options.cache = Some(bpvm::Cache::memory());
    for (price, was_ready) in [(1, false), (1, true), (2, false), (1, true)] {
        folder.write("mod/items.csv", format!("Name,Price\nSword,{price}"));
        let path = folder.path("mod/shop.ron").display().to_string();
        let compiled = bpvm::compile(&path, &mut bpvm::Files, &bpvm::Library::<()>::new(), &options).unwrap();
        let mut world = bpvm::World::new(&compiled.program);
        world.spawn(&mut (), "Shop").unwrap();
        assert_eq!((world.take_output()[0].to_string(), compiled.was_ready), (format!("costs {price}"), was_ready));
    }
}

#[test]
fn a_confined_graph_reads_no_table_outside_its_folder() {
    let folder = shop("../items.csv");
    folder.write("items.csv", "Name,Price\nSword,1");
    folder.bpvm("check mod/shop.ron --confine mod").assert_refused(&["it is outside `mod`"]);
    assert_eq!(folder.bpvm("check mod/shop.ron --confine .").status, 0);
}

#[test]
fn an_edit_of_a_table_is_reloaded_live() {
    let folder = shop("items.csv");
    folder.write("mod/items.csv", "Name,Price\nSword,1");
    let live = Live::start(folder.command("run mod/shop.ron --watch"));
    live.until("costs 1");
    folder.write("mod/items.csv", "Name;Price\nSword;250");
    live.until("costs 250");
}

#[test]
fn checking_a_folder_takes_no_table_for_a_graph() {
    let folder = shop("items.ron");
    folder.write("mod/items.ron", r#"{"Sword": (Price: 1)}"#);
    assert_eq!(folder.bpvm("check mod").status, 0);
}
