//! `bpvm view`. What its pictures hold is for the suite in `tests/pictures`.

use std::fs;

use crate::command::{Folder, bpvm};
use crate::support::ROOT;

#[test]
fn the_pictures_in_the_manual_are_fresh() {
    let pictures = [
        ("door", "graphs/demos/door.ron"),
        ("for-loop", "graphs/demos/door.ron --graph ForLoop"),
        ("locate", "graphs/demos/pathfinding.ron --graph Scout.Locate"),
        ("arranged", "tests/pictures/arranged.ron"),
        ("rerouted", "tests/pictures/rerouted.ron"),
        ("mistaken", "tests/pictures/mistaken.ron"),
        ("moles-peek", "examples/moles/peek.ron"),
        ("moles-mole", "examples/moles/mole.ron"),
        ("moles-hasty", "examples/moles/hasty.ron --graph Garden"),
        ("moles-garden", "examples/moles/garden.ron --graph Garden"),
        ("moles-arcade", "examples/moles/arcade.ron --graph Arcade"),
    ];
    assert_eq!(fs::read_dir(format!("{ROOT}/docs/pictures")).unwrap().count(), pictures.len());
    for (name, arguments) in pictures {
        let path = format!("docs/pictures/{name}.svg");
        assert!(
            fs::read_to_string(format!("{ROOT}/{path}")).unwrap() == bpvm(&format!("view {arguments}")).stdout,
            "{path} is stale; regenerate it with `cargo run -q -- view {arguments} -o {path}`, and look at it"
        );
    }
}

#[test]
fn a_graph_is_found_by_a_loose_or_partial_name() {
    let view = |name: &str| bpvm(&format!("view graphs/demos/waves.ron --graph '{name}'"));
    for (name, found) in [
        ("tower", "Tower.graph"),
        ("tower.nearest_enemy", "Tower.NearestEnemy"),
        ("Nearest Enemy", "Tower.NearestEnemy"),
    ] {
        let svg = view(name).output();
        assert!(svg.contains(&format!("data-graph=\"{found}\"")) && svg.matches("data-graph").count() == 1);
    }
    view("NearstEnemy").assert_refused(&["no graph named `NearstEnemy`", "did you mean `NearestEnemy`?"]);
    view("Zebra").assert_refused(&["`Siege.graph`", "`ForLoopAsync`"]);
    view("graph").assert_refused(&["several", "`Ogre.graph`"]);
}

#[test]
fn a_file_with_mistakes_is_drawn_and_then_refused_as_by_check() {
    let folder = Folder::new();
    folder.write("a.ron", include_str!("../pictures/mistaken.ron"));
    let (view, check) = (folder.bpvm("view a.ron -o a.svg"), folder.bpvm("check a.ron"));
    assert_eq!((view.status, view.stderr), (2, check.stderr));
    assert_eq!(folder.read("a.svg"), folder.bpvm("view a.ron").stdout.as_bytes());

    folder.write("a.ron", "(version: 1,");
    folder.bpvm("view a.ron -o a.svg").assert_refused(&["ends too soon"]);
    assert!(folder.read("a.svg").starts_with(b"<svg"));
}

#[test]
fn advice_is_marked_and_refuses_nothing() {
    let view = bpvm("view tests/command/advised.ron");
    assert_eq!((view.status, &view.stderr), (0, &bpvm("check tests/command/advised.ron").stderr));
    assert!(view.stdout.contains("class=\"ring advice\""));
}

#[test]
fn a_hosts_nodes_are_drawn_from_its_externs() {
    let folder = Folder::new();
    folder.write("host.ron", r#"(version: 1, externs: (nodes: {"Beep": (inputs: ["Pitch: Float"])}))"#);
    folder.write(
        "a.ron",
        r#"(version: 1, blueprints: {"A": (graph: {"e": (node: "Event Tick", then: "b"), "b": (node: "Beep")})})"#,
    );
    assert!(folder.bpvm("view a.ron --externs host.ron").output().contains("Pitch: Float"));
}

#[test]
fn an_output_that_cannot_be_a_picture_is_refused() {
    let folder = Folder::new();
    folder.bpvm("view sampler.ron -o sampler.ron").assert_refused(&["`sampler.ron`", ".svg"]);
    assert_eq!(folder.read("sampler.ron"), include_bytes!("sampler.ron"));
    folder.bpvm("view sampler.ron -o missing/a.svg").assert_refused(&["cannot write `missing/a.svg`"]);
}
