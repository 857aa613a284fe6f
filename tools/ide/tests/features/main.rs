//! Each feature, on files in which `$0` marks the cursor.

mod completion;
mod describing;
mod fixes;
mod programs;
mod sweep;

use bpvm_ide::{Edit, Workspace};

const FILE: &str = "game.ron";

/// A file whose `Guard` has these nodes, and a little of everything else.
fn game(nodes: &str) -> String {
    format!(
        r#"(
    version: 1,
    enums: {{"Mood": ["Calm", "Angry"]}},
    structs: {{"Hit": ["Damage: Float", "Source: Actor"]}},
    externs: (nodes: {{"PlaySound": (inputs: ["Sound: Name"], help: "Makes a noise.")}}),
    blueprints: {{
        "Door": (
            variables: ["IsOpen: Bool", "Code: Int"],
            details: {{"Code": (private: true)}},
            functions: {{"Width": (pure: true, inputs: ["How: Mood"], outputs: ["Metres: Float"], graph: {{"in": (node: "Entry")}})}},
        ),
        "Guard": (
            variables: ["Title: String", "Health: Float = 10", "IsAwake: Bool", "Temper: Mood", "Gate: Door", "Hits: Array<Hit>"],
            details: {{"Health": (help: "Falls at 0.")}},
            dispatchers: {{"OnFallen": []}},
            graph: {{
                "hurt": (node: "CustomEvent Hurt", params: ["Blow: Hit", "IsFatal: Bool"]),
                "once": (node: "DoOnce"),
                {nodes}
            }},
        ),
    }},
)
"#
    )
}

/// Opens the text without its marker, and gives the marker's offset.
fn open(text: &str) -> (Workspace, usize) {
    let mut workspace = Workspace::default();
    workspace.open(FILE, &text.replace("$0", ""));
    (workspace, text.find("$0").unwrap_or(0))
}

fn apply(text: &str, edits: &[Edit]) -> String {
    let mut text = text.to_owned();
    for edit in edits.iter().rev() {
        text.replace_range(edit.range.clone(), &edit.text);
    }
    text
}
