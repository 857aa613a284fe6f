//! Merges in which the sides have changed an import too.

use bpvm_merge::Neighbour;

use crate::*;

const SHOP: &str = r#"(
    version: 1,
    enums: {"Mood": ["Calm", "Angry"]},
    structs: {"Cell": ["X: Int", "Y: Int"]},
    constants: ["Price: Int = 5", "Tax: Int = 1"],
)"#;

const GAME: &str = r#"(version: 1, imports: ["shop.ron"], blueprints: {"Game": (graph: {
    "begin": (node: "Event BeginPlay", then: "first"),
    "first": (node: "PrintString", wires: {"InString": "1"}, then: "second"),
    "second": (node: "PrintString", wires: {"InString": "2"}),
})})"#;

/// Merges `a.ron`, whose sides are `first` and `second` in either order. Each side is of that file, and then of `other`.
fn each_way(
    other: &str,
    main: Option<&str>,
    base: [&str; 2],
    first: [&str; 2],
    second: [&str; 2],
) -> [(String, Merged); 2] {
    [(first, second), (second, first)].map(|(ours, theirs)| {
        let sides = Three { base, ours, theirs };
        let neighbours = [Neighbour { path: other.to_owned(), versions: sides.map(|side| side[1].into()) }];
        let disk = [(other, ours[1])];
        let program = &mut Program {
            path: "a.ron",
            main,
            externs: &[],
            catalog: &Catalog::standard(),
            loader: &mut disk.as_slice(),
        };
        let merged = bpvm_merge::merge_among(sides.map(|side| side[0].as_bytes()), &neighbours, program, 7);
        (String::from_utf8(merged.bytes.clone()).unwrap(), merged)
    })
}

/// One side edits the shop, and the other prints `wire`.
fn with_use(shop: Edits<'_>, wire: &str) -> [(String, Merged); 2] {
    let first = [&*GAME.replace("\"1\"", "\"10\""), &edited(SHOP, shop)];
    each_way("shop.ron", None, [GAME, SHOP], first, [&GAME.replace("\"2\"", &format!("{wire:?}")), SHOP])
}

#[test]
fn either_side_s_renames_are_followed() {
    let shop = [("Price", "Cost"), ("Angry", "Mad"), ("version: 1,", r#"version: 1, was: {"Mood.Mad": "Angry"},"#)];
    for (text, merged) in with_use(&shop, "'Price' + Price + Mood.Angry") {
        assert!(merged.marked == 0 && text.contains("'Price' + Cost + Mood.Mad") && text.contains("10"), "{text}");
    }
}

#[test]
fn a_use_of_what_either_side_removed_or_reordered_is_a_conflict() {
    let removed = with_use(&[(r#""Price: Int = 5", "#, "")], "Price");
    let reordered = with_use(&[(r#""X: Int", "Y: Int""#, r#""Y: Int", "X: Int""#)], "Cell(3, 4).X");
    for (merges, words) in [(removed, "named `Price`"), (reordered, "arguments of `Cell`")] {
        for (text, merged) in merges {
            assert!(text.contains("<<<<<<<") && merged.conflicts[0].message.contains(words), "{merged:?}");
        }
    }
}

#[test]
fn a_use_in_a_file_that_only_one_side_changed_is_reported_without_markers() {
    let game = GAME.replace("shop.ron", "a.ron");
    let first = [&*SHOP.replace("Price", "Cost"), &game];
    let second = [&*SHOP.replace("= 1", "= 2"), &game.replace("\"2\"", "\"Price\"")];
    for (text, merged) in each_way("game.ron", Some("game.ron"), [SHOP, &game], first, second) {
        assert_eq!((merged.marked, text), (1, edited(SHOP, &[("Price", "Cost"), ("= 1", "= 2")])));
        assert!(merged.conflicts[0].message.contains("`Price` (game.ron:4:"), "{:?}", merged.conflicts);
    }
}

#[test]
fn an_old_mistake_of_an_import_may_move() {
    let shop = SHOP.replace("Tax: Int", "Tax: Unknown");
    let first = [&*GAME.replace("\"1\"", "\"10\""), &format!("// One.\n{shop}")];
    let second = [&*GAME.replace("\"2\"", "\"20\""), &shop.replace("    enums", "\n    enums")];
    for (text, merged) in each_way("shop.ron", None, [GAME, &shop], first, second) {
        assert_eq!(merged.marked, 0, "{text}");
    }
}
