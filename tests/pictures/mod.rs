//! Tests of pictures, which read the SVG back with an XML parser.

mod contents;
mod layout;
mod shapes;

use bpvm::{Files, Library, Pictures};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[track_caller]
fn draw(text: &str) -> Pictures {
    bpvm::draw("a.ron", &mut [("a.ron", text)].as_slice(), &Library::<()>::new()).unwrap()
}

#[track_caller]
fn draw_file(path: &str) -> Pictures {
    bpvm::draw(&format!("{ROOT}/{path}"), &mut Files, &Library::<()>::new()).unwrap()
}

/// The picture of an event graph with these nodes, in a blueprint with the variables `Count` and `Mood`.
#[track_caller]
fn events(nodes: &str) -> String {
    let blueprint = format!(r#"(variables: ["Count: Int", "Mood: Mood"], graph: {{{nodes}}})"#);
    draw(&format!(r#"(version: 1, enums: {{"Mood": ["Calm"], "Side": ["Left"]}}, blueprints: {{"A": {blueprint}}})"#))
        .all()
}
