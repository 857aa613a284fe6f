//! Hover, definitions, references, the outline and colours.

use bpvm_ide::{Colour, ItemKind};

use crate::{FILE, game, open};

fn hover(nodes: &str) -> String {
    let (mut workspace, offset) = open(&game(nodes));
    workspace.hover(FILE, offset).map(|hover| format!("{} | {}", hover.signature, hover.help)).unwrap_or_default()
}

#[test]
fn hover_gives_pins_types_and_help() {
    let wire = |expression: &str| hover(&format!(r#""it": (node: "Delay", wires: {{"Duration": "{expression}"}}),"#));
    assert_eq!(hover(r#""it": (node: "Play$0Sound"),"#), "PlaySound(Sound: Name) | Makes a noise.");
    assert_eq!(hover(r#""it": (node: "Get Hea$0lth"),"#), "Get Health() -> (Value: Float) pure | Falls at 0.");
    assert_eq!(hover(r#""it": (node: "ArrayAdd", wires: {"Array": "Hits", "It$0em": "hurt"}),"#), "Item: Hit | ");
    assert_eq!(hover(r#""it": (no$0de: "Delay"),"#), "node | What it is.");
    assert_eq!(wire("1 + Hea$0lth"), "Health: Float | Falls at 0.");
    assert_eq!(wire("hurt.Blow.Dam$0age"), "Damage: Float | ");
    assert_eq!(wire("Gate.Wid$0th(Temper)"), "Width(How: Mood, Target: Door = Self) -> (Metres: Float) pure | ");
    assert_eq!(wire("Gate.Width(Mo$0od.Calm)"), "Mood {Calm, Angry} | ");
    assert_eq!(wire("'Hea$0lth'"), "");
    assert!(hover(r#""it": (node: "Delay", then: "on$0ce"),"#).starts_with("once = DoOnce(In: Exec, Reset: Exec"));
}

#[test]
fn definition_and_references_pass_over_text_that_looks_alike() {
    let text =
        game(r#""it": (node: "Set Health", wires: {"Value": "Len('Health') + Hea$0lth"}, comment: "Health") "cut": ("#);
    let (mut workspace, offset) = open(&text);
    let declared = text.find("Health: Float").unwrap();
    assert_eq!(workspace.definition(FILE, offset).unwrap().range, declared..declared + 6);
    let found = workspace.references(FILE, offset).unwrap();
    let found: Vec<_> =
        found.iter().map(|each| (&text[each.location.range.start - 3..][..3], each.is_declaration)).collect();
    assert_eq!(found, [(", \"", true), (" {\"", false), ("et ", false), (" + ", false)]);
}

#[test]
fn the_outline_nests_and_a_search_finds_members() {
    let (mut workspace, _) = open(&game(""));
    let document = workspace.document(FILE).unwrap();
    let names = |symbols: &[bpvm_ide::Symbol]| symbols.iter().map(|symbol| &*symbol.name).collect::<Vec<_>>().join(" ");
    assert_eq!(names(document.outline()), "Mood Hit PlaySound Door Guard");
    assert_eq!(names(&document.outline()[4].children), "Title Health IsAwake Temper Gate Hits OnFallen Hurt once");
    let mut search = |text| workspace.symbols(text).into_iter().map(|found| found.name).collect::<Vec<_>>();
    assert_eq!(search("hit"), ["Hit", "Hits"]);
    assert_eq!(search("door.wi"), ["Width"]);
}

#[test]
fn names_inside_strings_are_coloured() {
    let text =
        game(r#""it": (node: "Set Door.IsOpen", wires: {"Value": "hurt.IsFatal && Max(1, 'a\\n') == Mood.Calm"}),"#);
    let (mut workspace, _) = open(&text);
    let start = text.find("\"it\"").unwrap();
    let pieces = workspace.colours(FILE, start..text.len()).unwrap();
    let pieces = pieces.iter().filter(|piece| piece.range.start > start && piece.colour != Colour::Operator);
    let shown: Vec<_> = pieces.map(|piece| (&text[piece.range.clone()], piece.colour)).collect();
    use {Colour::*, ItemKind::*};
    let expected = [
        ("it", Name(Node)),
        ("node", Name(Field)),
        ("Set", Name(Keyword)),
        ("Door", Name(Class)),
        ("IsOpen", Name(Variable)),
        ("wires", Name(Field)),
        ("Value", Name(Pin)),
        ("hurt", Name(Node)),
        ("IsFatal", Name(Pin)),
        ("Max", Name(Function)),
        ("1", Number),
        (r"'a\\n'", Text),
        ("Mood", Name(Enum)),
        ("Calm", Name(Variant)),
    ];
    assert_eq!(shown, expected);
}
