//! What is offered where, and in which order.

use crate::{FILE, game, open};

fn labels(text: &str) -> Vec<String> {
    let (mut workspace, offset) = open(text);
    workspace.completions(FILE, offset).into_iter().flat_map(|all| all.items).map(|item| item.label).collect()
}

#[track_caller]
fn assert_offers(nodes: &str, expected: &[&str]) {
    assert_eq!(labels(&game(nodes)), expected);
}

#[track_caller]
fn assert_starts(text: &str, expected: &[&str]) {
    assert_eq!(labels(text).iter().take(expected.len()).collect::<Vec<_>>(), expected);
}

#[track_caller]
fn assert_has(text: &str, wanted: &[&str], unwanted: &[&str]) {
    let labels = labels(text);
    let has = |name: &&str| labels.iter().any(|label| label == name);
    assert!(wanted.iter().all(has) && !unwanted.iter().any(has), "{labels:?}");
}

fn wire(node: &str, pin: &str, expression: &str) -> String {
    game(&format!(r#""it": (node: "{node}", wires: {{"{pin}": "{expression}"}}),"#))
}

/// The line with the cursor, once the completion with this label is taken.
fn accepted(text: &str, label: &str) -> String {
    let (mut workspace, offset) = open(text);
    let completions = workspace.completions(FILE, offset).unwrap();
    let mut text = text.replace("$0", "");
    text.replace_range(
        completions.range.clone(),
        &completions.items.iter().find(|item| item.label == label).unwrap().text,
    );
    text.lines().nth(text[..completions.range.start].matches('\n').count()).unwrap().trim().to_owned()
}

#[test]
fn fields_are_those_that_the_record_lacks() {
    assert_has(&game(r#""it": (node: "Delay", $0),"#), &["values", "then"], &["node", "version"]);
    assert_has(&game(r#""it": (node: "Delay", wi$0"#), &["wires"], &["node"]);
    assert_has("(ver$0)", &["version", "blueprints"], &[]);
    assert_offers(r#""it": (node: "Delay", disabled: $0),"#, &["true", "false"]);
    assert_eq!(accepted(&game(r#""it": (no$0),"#), "node"), r#""it": (node: ),"#);
}

#[test]
fn nothing_is_offered_in_comments_text_or_other_ron() {
    assert_offers("// $0", &[]);
    assert_offers(r#""it": (node: "Delay", comment: "$0"),"#, &[]);
    assert!(labels(&wire("PrintString", "InString", "'Hea$0'")).is_empty());
    assert!(labels(&wire("PrintString", "InString", "'one two$0")).is_empty());
    assert!(labels("(volume: 3, $0)").is_empty());
}

#[test]
fn a_title_is_a_node_or_what_its_keyword_takes() {
    let title = |typed: &str| game(&format!(r#""it": (node: "{typed}$0"),"#));
    let wanted = ["PrintString", "Format", "PlaySound", "Hurt", "Switch", "Cast", "Set Health", "Event Tick", "Door."];
    assert_has(&title("Pr"), &wanted, &["Entry", "Width", "Event Hurt"]);
    assert_has(&title("Set "), &["Health", "Tags"], &["OnFallen", "PrintString"]);
    assert_has(&title("Get Door."), &["IsOpen"], &["Code", "Health"]);
    assert_has(&title("Door."), &["Width", "GetActorLocation"], &["Hurt"]);
    assert_has(&title("Bind "), &["OnFallen"], &["Health"]);
    assert_has(&title("Spawn "), &["Door", "Actor"], &["Object", "Hit"]);
    assert_has(&title("Break "), &["Hit", "Vector"], &["Door", "Mood"]);
    assert_eq!(accepted(&title("Set He"), "Health"), r#""it": (node: "Set Health"),"#);
}

#[test]
fn pins_are_those_that_are_still_free() {
    assert_offers(r#""it": (node: "ForLoop", values: {"FirstIndex": 1}, wires: {"$0"}),"#, &["LastIndex"]);
    assert_offers(r#""it": (node: "Branch", exec: {"True": "once", "$0"#, &["False"]);
    assert_offers(
        r#""it": (node: "Switch", wires: {"Selection": "Temper"}, exec: {"$0"}),"#,
        &["Calm", "Angry", "Default"],
    );
    assert_offers(r#""it": (node: "Sequence", exec: {"Then0": "once", "Then1": "once", "$0"}),"#, &["Then2"]);
    assert_offers(r#""it": (node: "Set Temper", values: {"Value": "$0"}),"#, &["Calm", "Angry"]);
    assert_eq!(
        accepted(&game(r#""it": (node: "Delay", wires: {$0}),"#), "Duration"),
        r#""it": (node: "Delay", wires: {"Duration": }),"#
    );
}

#[test]
fn a_link_leads_to_an_exec_input() {
    assert_offers(r#""it": (node: "Delay", then: "$0"), "sum": (node: "Add"),"#, &["once", "once.Reset", "it"]);
    assert_offers(r#""it": (node: "Delay", then: "once.$0"#, &["In", "Reset"]);
}

#[test]
fn names_of_the_wanted_type_come_first() {
    assert_starts(&wire("Branch", "Condition", "$0"), &["IsAwake", "hurt.IsFatal", "true", "false"]);
    assert_starts(&wire("Delay", "Duration", "$0"), &["Health"]);
    assert_starts(&wire("Branch", "Condition", "Temper == $0"), &["Temper", "Mood.Calm", "Mood.Angry"]);
    assert_starts(&wire("Delay", "Duration", "Gate.Width($0"), &["Temper", "Mood.Calm"]);
    assert_starts(&wire("Branch", "Condition", "hurt.$0"), &["IsFatal"]);
    assert_starts(
        &game(r#""it": (node: "ArrayAdd", wires: {"Array": "Hits", "Item": "$0"}),"#),
        &["hurt", "hurt.Blow"],
    );
}

#[test]
fn members_follow_a_dot() {
    let after = |typed: &str| wire("PrintString", "InString", &format!("{typed}$0"));
    assert_eq!(labels(&after("Mood.")), ["Calm", "Angry"]);
    assert_eq!(labels(&after(r"'\\n' + Hits[Max(0, 1)].Da")), ["Damage", "Source"]);
    assert_has(&after("Gate."), &["IsOpen", "Width", "Tags"], &["Code", "Health"]);
    assert_has(&after("hurt."), &["Blow", "IsFatal", "Delegate", "Damage"], &["Health"]);
    assert_has(&after(""), &["Max", "Vector", "Mood", "Self"], &["PrintString", "once", "OnFallen"]);
    assert_offers(r#""it": (node: "Delay", wires: {"Duration": "hurt.Blow.$0"#, &["Damage", "Source"]);
    assert_has(&game("\"it\": (node: \"Delay\", wires: {\"Duration\": \"Max(1, $0\n"), &["Health"], &[]);
    let escaped = accepted(&after(r"'\\té' + Hea"), "Health");
    assert_eq!(escaped, r#""it": (node: "PrintString", wires: {"InString": "'\\té' + Health"}),"#);
}

#[test]
fn each_kind_of_graph_has_its_own_scope() {
    let body = r#"inputs: ["Count: Int"], locals: ["Sum: Int"], graph: {"a": (node: "Abs", wires: {"A": "$0"})}"#;
    assert_has(&format!(r#"(version: 1, functions: {{"F": ({body})}})"#), &["Count", "Sum"], &["Self"]);
    assert_has(&format!(r#"(version: 1, macros: {{"M": ({body})}})"#), &["Count", "Sum"], &[]);
    let state = |inside: &str| {
        let graph = r#"graph: {"e": (node: "CustomEvent Hear", params: ["Volume: Float"])}"#;
        format!(
            r#"(version: 1, blueprints: {{"B": ({graph}, machines: {{"Brain": (states: {{"Idle": ({inside}), "Hunt": ()}})}})}})"#
        )
    };
    assert_eq!(labels(&state(r#"transitions: [(to: "$0")]"#)), ["Idle", "Hunt"]);
    assert_has(&state(r#"transitions: [(to: "Hunt", on: "$0")]"#), &["Hear"], &[]);
    assert_has(&state(r#"transitions: [(to: "Hunt", on: "Hear", when: "Hear.$0")]"#), &["Volume"], &[]);
    assert_has(
        &state(r#"graph: {"t": (node: "Event Tick"), "a": (node: "Abs", wires: {"A": "t.$0"})}"#),
        &["DeltaSeconds"],
        &[],
    );
}

#[test]
fn declarations_take_types_and_constants() {
    let blueprint = |fields: &str| game("").replace(r#""Door": ("#, &format!(r#""New": ({fields}), "Door": ("#));
    assert_has(&blueprint(r#"variables: ["A: Array<$0"]"#), &["Int", "Hit", "Door", "Map"], &[]);
    assert_starts(&blueprint(r#"variables: ["B: Mood", "A: Mood = $0"]"#), &["Mood.Calm", "Mood.Angry"]);
    assert_has(&blueprint(r#"parent: "$0""#), &["Guard", "Actor"], &["Hit"]);
    assert_has(&blueprint(r#"parent: "Guard", defaults: {"$0"}"#), &["Health"], &["OnFallen"]);
    assert_has(&game(r#""it": (node: "Delay", allow: ["$0"]),"#), &["lost-write"], &[]);
}

#[test]
fn a_missing_import_does_not_end_completion() {
    let text = wire("Delay", "Duration", "$0").replace("version: 1,", r#"version: 1, imports: ["absent.ron"],"#);
    assert_starts(&text, &["Health"]);
}

#[test]
fn a_long_list_is_narrowed_by_what_is_typed() {
    let nodes: String = (0..3000).map(|number| format!(r#""n{number}": (node: "Delay"),"#)).collect();
    let (mut workspace, offset) = open(&game(&format!(r#"{nodes} "it": (node: "Delay", then: "n299$0"),"#)));
    let completions = workspace.completions(FILE, offset).unwrap();
    assert_eq!((completions.is_cut_short, completions.items.len()), (true, 11));
}
