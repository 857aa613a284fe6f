//! Where nodes and wires go.

use std::fmt::Write;
use std::fs;

use bpvm::{Files, Library};
use roxmltree::Document;

use crate::pictures::shapes::{Area, node, of_class, wires};
use crate::pictures::{ROOT, draw_file, events};

/// Checks that the nodes are apart and within the picture, and gives their areas.
#[track_caller]
fn assert_apart(svg: &Document, what: &str) -> Vec<Area> {
    let [right, bottom] = ["width", "height"].map(|name| svg.root_element().attribute(name).unwrap().parse().unwrap());
    let mut areas: Vec<_> = of_class(svg, "node").map(Area::whole).collect();
    areas.sort_by(|a, b| a.left.total_cmp(&b.left));
    for (index, area) in areas.iter().enumerate() {
        assert!(Area { left: 0.0, top: 0.0, right, bottom }.surrounds(area), "{what}: {area:?} is cut off");
        let met = areas[index + 1..].iter().take_while(|other| other.left < area.right).find(|other| other.meets(area));
        assert_eq!(met, None, "{what}: it overlaps {area:?}");
    }
    areas
}

/// Also checks that no wire runs through a node.
#[track_caller]
fn assert_tidy(svg: &str, what: &str) {
    let svg = Document::parse(svg).unwrap_or_else(|error| panic!("{what}: {error}"));
    let areas = assert_apart(&svg, what);
    for wire in wires(&svg) {
        for &point in &wire.points {
            let before = areas[..areas.partition_point(|area| area.left < point.0)].iter().rev();
            let crossed = before.take_while(|area| area.left > point.0 - 1000.0).find(|area| area.holds(point));
            assert_eq!(crossed, None, "{what}: {} runs through a node", wire.name);
        }
    }
}

#[test]
fn every_graph_of_the_project_is_tidy() {
    let mut unseen: Vec<_> =
        fs::read_dir(format!("{ROOT}/compiler/std")).unwrap().map(|file| file.unwrap().path()).collect();
    // The folder holds the standard members, which are drawn as single nodes.
    unseen.retain(|path| path.is_file());
    let mut count = 0;
    for file in ["tests/graphs", "graphs"].iter().flat_map(|folder| walkdir::WalkDir::new(format!("{ROOT}/{folder}"))) {
        let path = file.unwrap().path().display().to_string();
        if !path.ends_with(".ron") {
            continue;
        }
        let Ok(pictures) = bpvm::draw(&path, &mut Files, &Library::<()>::new()) else { continue };
        assert_tidy(&pictures.all(), &path);
        for standard in unseen.extract_if(.., |file| pictures.names().any(|name| file.file_stem().unwrap() == name)) {
            let name = standard.file_stem().unwrap().to_str().unwrap();
            assert_tidy(&pictures.svg(name).unwrap(), name);
        }
        count += 1;
    }
    assert!(count > 100 && unseen.is_empty(), "{count} files were drawn, and these macros were not: {unseen:?}");
}

#[test]
fn tangled_graphs_are_tidy() {
    for seed in 0..40 {
        let (mut dice, mut nodes) = (fastrand::Rng::with_seed(seed), String::new());
        for index in 0..25 {
            let [a, b, c, d] = [(); 4].map(|()| dice.u32(0..25));
            let sum = format!("p{} + n{d}.Index", dice.u32(index..26));
            let exits = format!(r#"{{"LoopBody": "n{a}", "Completed": "n{b}"}}"#);
            _ = write!(nodes, r#""n{index}": (node: "ForLoop", wires: {{"LastIndex": "p{c}"}}, exec: {exits}),"#);
            _ = write!(nodes, r#""p{index}": (node: "Abs", wires: {{"A": "{sum}"}}),"#);
        }
        assert_tidy(&events(&nodes), &format!("seed {seed}"));
    }
}

#[test]
fn a_chain_is_a_straight_row_with_its_pure_nodes_below_and_its_loop_routed_round() {
    let svg = events(
        r#""last": (node: "Delay", then: "test"), "sum": (node: "Add", wires: {"A": "Count", "B": "1"}),
           "set": (node: "Set Count", wires: {"Value": "sum"}, then: "last"),
           "test": (node: "Branch", exec: {"False": "set"}), "begin": (node: "Event BeginPlay", then: "test")"#,
    );
    assert_tidy(&svg, "the chain");
    let svg = Document::parse(&svg).unwrap();
    let [begin, test, set, last, sum] = ["begin", "test", "set", "last", "sum"].map(|id| Area::body(node(&svg, id)));
    assert!([begin, test, set, last].is_sorted_by(|a, b| a.right < b.left));
    assert!(sum.right < set.left && sum.top > test.bottom);
    let is_bent = |points: &[(f64, f64)]| points.iter().any(|point| point.1 != points[0].1);
    let bent: Vec<_> = wires(&svg).into_iter().filter(|wire| is_bent(&wire.points)).map(|wire| wire.name).collect();
    assert_eq!(bent, ["sum.ReturnValue > set.Value", "last.Completed > test.In"]);
}

#[test]
fn the_branches_of_a_tree_do_not_cross() {
    let branch =
        |n: u32| format!(r#""n{n}": (node: "Branch", exec: {{"True": "n{}", "False": "n{}"}}),"#, 2 * n, 2 * n + 1);
    let svg = events(
        &(1..32).map(branch).chain((32..64).map(|n| format!(r#""n{n}": (node: "Branch"),"#))).collect::<String>(),
    );
    let svg = Document::parse(&svg).unwrap();
    for depth in 0..6 {
        let areas = (1 << depth..2 << depth).map(|n| Area::body(node(&svg, &format!("n{n}"))));
        assert!(areas.is_sorted_by(|a, b| a.left == b.left && a.bottom < b.top));
    }
}

#[test]
fn nodes_stay_at_their_places_and_the_rest_go_beside_them() {
    let svg = draw_file("tests/pictures/arranged.ron").all();
    let svg = Document::parse(&svg).unwrap();
    assert_apart(&svg, "arranged.ron");
    let region = Area::body(of_class(&svg, "comment").next().unwrap());
    let [open, note, wait, close] = ["open", "note", "wait", "close"].map(|id| Area::body(node(&svg, id)));
    assert_eq!((open.left - region.left, open.top - region.top, note.left - open.left), (32.0, 96.0, 736.0));
    assert_eq!((region.right - region.left, close.top), (1160.0, wait.top));
    assert!(close.left > wait.right);
}

#[test]
fn crowded_places_are_spread_along_with_their_comment() {
    let say = |n: i32| {
        format!(
            r#""n{n}": (node: "PrintString", values: {{"InString": "Some words"}}, at: ({}, -90000)),"#,
            70000 + n * 160
        )
    };
    let svg = events(
        &((0..5).map(say).collect::<String>() + r#""box": (node: "Comment", at: (69970, -90050), size: (860, 200))"#),
    );
    let svg = Document::parse(&svg).unwrap();
    let region = Area::body(of_class(&svg, "comment").next().unwrap());
    assert!(assert_apart(&svg, "the row").iter().all(|area| region.surrounds(area)));
}

#[test]
fn places_that_are_no_places_are_ignored() {
    let nodes =
        r#""a": (node: "Delay", at: (NaN, 0), size: (-5, inf), then: "b"), "b": (node: "Delay", at: (1e300, -inf))"#;
    assert_eq!(events(nodes), events(r#""a": (node: "Delay", then: "b"), "b": (node: "Delay")"#));
}

/// Each node reads the event, and one as far from the end as it is from the start, so half of the wires lead back.
#[test]
fn a_long_chain_with_long_wires_is_drawn_on_a_small_stack() {
    const COUNT: usize = 10_000;
    let set = |n| {
        let value = format!("Round(tick.DeltaSeconds) + n{}", COUNT - 1 - n);
        format!(r#""n{n}": (node: "Set Count", wires: {{"Value": "{value}"}}, then: "n{}"),"#, (n + 1) % COUNT)
    };
    let nodes = (0..COUNT).map(set).collect::<String>() + r#""tick": (node: "Event Tick", then: "n0")"#;
    let svg = std::thread::Builder::new().stack_size(512 << 10).spawn(move || events(&nodes)).unwrap().join().unwrap();
    let svg = Document::parse(&svg).unwrap();
    assert_eq!((assert_apart(&svg, "the chain").len(), of_class(&svg, "wire").count()), (COUNT + 1, 3 * COUNT + 1));
}
