//! `bpvm inspect`.

use std::collections::HashMap;

use bpvm::{Library, Ticket, World};
use ron::Value;

use crate::command::Folder;

/// The size of the save that a run of `saved.ron` leaves, and its text.
fn inspect(flags: &str) -> (usize, String) {
    let folder = Folder::new();
    folder.write("saved.ron", include_str!("saved.ron"));
    let said = folder.bpvm(&format!("run saved.ron --stub --save s {flags}"));
    assert_eq!(said.status, 0, "{said}");
    (folder.read("s").len(), folder.bpvm("inspect s").output())
}

/// Parses all of the text, and gives the value under these keys.
#[track_caller]
fn parse(text: &str, keys: &[&str]) -> Value {
    keys.iter().fold(ron::from_str(text).unwrap(), |value, &key| match value {
        Value::Map(mut map) => map.remove(&key.into()).unwrap_or_else(|| panic!("no {key:?} in\n{text}")),
        other => panic!("{other:?} has no {key:?}"),
    })
}

#[test]
fn all_that_a_save_holds_is_shown_as_ron() {
    let (_, text) = inspect("--frames 0");
    assert_eq!(parse(&text, &["objects", "Vault_0", "variables", "Prices", "cheese"]).into_rust(), Ok(3));
    insta::assert_snapshot!(text);

    let (_, later) = inspect("--fps 4 --frames 6");
    assert_eq!(parse(&later, &["clock", "frame"]).into_rust(), Ok(6));
    assert!(later.contains("period: 2.0, paused: true, remaining: 0.5"), "{later}");
}

#[test]
fn deep_and_shared_values_give_text_in_line_with_the_file() {
    let (size, text) = inspect("--class Nest");
    assert!(size > 100_000 && text.len() < 20 * size, "{size} bytes gave {}", text.len());
    let blocks: HashMap<u32, Value> = parse(&text, &["blocks"]).into_rust().unwrap();
    for rest in text.split("Block(").skip(1) {
        assert!(blocks.contains_key(&rest.split(')').next().unwrap().parse().unwrap()));
    }
}

#[test]
fn a_hosts_text_numbers_roots_and_tickets_come_through() {
    let graph = r#"(version: 1, blueprints: {"Diary": (variables: ["Text: String", "Odd: Array<Float>"], graph: {
        "begin": (node: "Event BeginPlay", then: "walk"),
        "walk":  (node: "Walk"),
    }), "Page": (parent: "Object")})"#;
    let mut library = Library::<()>::new();
    library.latent("Walk", [], |_: &mut (), _: Ticket| {});
    let mut world = World::new(&bpvm::compile_str("diary.ron", graph, &library).unwrap());
    let (diary, page) = (world.spawn(&mut (), "Diary").unwrap(), world.construct("Page", &[]).unwrap());
    let (entry, odd) =
        ("\"), /* \\ ' \n\r\t\0\x1b[31m \u{202e} e\u{301} 世界", [f64::INFINITY, -1e300, 5e-324, f64::NAN]);
    world.set(diary, "Text", entry.to_owned()).unwrap();
    world.set(diary, "Odd", odd.to_vec()).unwrap();
    world.root(page).unwrap();

    let folder = Folder::new();
    folder.write("s", world.save());
    let text = folder.bpvm("inspect s").output();
    assert!(!text.contains(['\x1b', '\r', '\u{202e}']));
    assert_eq!(parse(&text, &["objects", "Diary_0", "variables", "Text"]), Value::from(entry));
    let numbers: Vec<f64> = parse(&text, &["objects", "Diary_0", "variables", "Odd"]).into_rust().unwrap();
    assert_eq!(format!("{numbers:?}"), format!("{odd:?}"));
    assert_eq!(parse(&text, &["objects", "Page_0", "roots"]).into_rust(), Ok(1));
    assert!(
        text.contains(r#"(object: Object("Diary_0"), node: "Diary.graph/walk", host_node: "Walk", ticket: 1)"#),
        "{text}"
    );
}
