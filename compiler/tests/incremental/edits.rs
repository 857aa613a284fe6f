//! Makes random edits of a graph file, mostly inside its graphs.

use bpvm_syntax::{Kind, Node, Tree};
use fastrand::Rng;

/// Impure nodes without their ids and links. `#` stands for a number.
const NODES: &[&str] = &[
    r#"node: "PrintString", values: {"InString": "né #"}"#,
    r#"node: "PrintString", wires: {"InString": "'' + RandomInteger(#)"}, allow: ["repeated-pure"]"#,
    r#"node: "PrintString", wires: {"InString": "'' + Length(MakeArray(MakeSet(#.5)))"}"#,
    r#"node: "PrintString", wires: {"InString": "'' + Self"}, allow: ["lint#"]"#,
    r#"node: "PrintString", wires: {"InString": "'' + GetActorLocation()"}"#,
    r#"node: "PrintString", disabled: true"#,
    r#"node: "Delay", values: {"Duration": #.0}"#,
    r#"node: "DoOnce""#,
    r#"node: "ForLoop", values: {"LastIndex": #}"#,
    r#"node: "Timeline", tracks: {"Height": (keys: [(time: 0.0, value: #.0)])}"#,
    r#"node: "Timeline", autoplay: true"#,
    r#"node: "CustomEvent Added#", params: ["Amount: Int"]"#,
];

const KEYS: &[&str] =
    &["\"", "(", ")", "{", "}", "[", "]", ",", ":", "\n", " ", "x", "7", "/*", "//", "\\", "'", "#", "é"];

/// The texts that a file goes through in one edit: several if something is typed. There are none if it has nothing to edit.
pub fn edit(text: &str, rng: &mut Rng) -> Vec<String> {
    attempt(text, rng).unwrap_or_default()
}

fn attempt(text: &str, rng: &mut Rng) -> Option<Vec<String>> {
    let tree = Tree::parse(text);
    let graph = pick(rng, tree.root().descendants().filter_map(|node| field(node, "graph")))?;
    let node = pick(rng, graph.children().filter(|child| child.kind() == Kind::Entry))?;
    let start = node.range().start;
    let replace = |old: Node, new: &str| vec![[&text[..old.range().start], new, &text[old.range().end..]].concat()];
    let insert = |at: usize, new: &str| [&text[..at], new, &text[at..]].concat();
    let line_start = &text[text[..start].rfind('\n').map_or(0, |at| at + 1)..start];
    let gap = if line_start.trim().is_empty() { format!("\n{line_start}") } else { " ".to_owned() };
    let id = format!("\"n{}\"", rng.u32(..));
    let fields = rng.choice(NODES)?.replace('#', &rng.u8(1..9).to_string());
    let somewhere = text.floor_char_boundary(rng.usize(node.range()));
    Some(match rng.u8(..14) {
        0..=3 => {
            let next = node.descendants().find_map(|each| field(each, "then"))?;
            let mut edited = replace(next, &id);
            edited[0].insert_str(start, &format!("{id}: ({fields}, then: {}),{gap}", next.text()));
            edited
        }
        4 => {
            let typed = format!("{id}: ({fields}),");
            let mut ends: Vec<usize> = (0..4).map(|_| typed.floor_char_boundary(rng.usize(..typed.len()))).collect();
            ends.sort();
            ends.push(typed.len());
            ends.into_iter().map(|end| insert(start, &format!("{}{gap}", &typed[..end]))).collect()
        }
        5 => {
            let end = node.following().find(|later| later.kind() == Kind::Comma).unwrap_or(node).range().end;
            vec![[&text[..start], &text[end..]].concat()]
        }
        6 => {
            let copied =
                pick(rng, tree.root().descendants().filter(|each| field(*each, "node").is_some()))?.parent()?;
            vec![insert(start, &format!("{id}: {},{gap}", copied.text()))]
        }
        7 => {
            let is_string = |each: &Node| each.kind() == Kind::String;
            replace(
                pick(rng, node.descendants().filter(is_string))?,
                pick(rng, graph.descendants().filter(is_string))?.text(),
            )
        }
        8 => {
            let (at, _) = pick(
                rng,
                text.match_indices(|each: char| each.is_ascii_digit()).filter(|(at, _)| graph.range().contains(at)),
            )?;
            vec![[&text[..at], &rng.u8(1..9).to_string(), &text[at + 1..]].concat()]
        }
        9 => vec![insert(start, "// Unknown to the importer: ünïcode\n\n")],
        10 => vec![insert(somewhere, rng.choice(KEYS)?)],
        11 => replace(pick(rng, node.tokens())?, ""),
        12 => vec![insert(
            node.descendants().find(|each| field(*each, "node").is_some())?.range().start,
            "disabled: true, ",
        )],
        _ => vec![insert(text.floor_char_boundary(rng.usize(..text.len())), rng.choice(KEYS)?)],
    })
}

/// The value of `node`, if that is a field with this name.
fn field<'t>(node: Node<'t>, name: &str) -> Option<Node<'t>> {
    let entry = node.entry()?;
    entry.value().filter(|_| entry.key().is_some_and(|key| key.text() == name))
}

fn pick<T>(rng: &mut Rng, items: impl Iterator<Item = T>) -> Option<T> {
    rng.choice(items.collect::<Vec<_>>())
}
