//! Uses the features all over real programs, whole and half typed.

use std::fs;

use bpvm_ide::{Colour, ItemKind, Workspace, identity};

const DEMOS: [&str; 5] = ["dialogue", "inventory", "pathfinding", "quest", "waves"];

/// One place in this many is tried. `SWEEP_STEP=1` tries them all.
fn step() -> usize {
    std::env::var("SWEEP_STEP").map_or(7, |step| step.parse().unwrap())
}

fn each_file(mut visit: impl FnMut(&mut Workspace, &str, &str)) {
    for name in DEMOS {
        let path = identity(&format!("{}/../../graphs/demos/{name}.ron", env!("CARGO_MANIFEST_DIR")));
        let text = fs::read_to_string(&path).unwrap().replace('\r', "");
        let mut workspace = Workspace::default();
        workspace.open(&path, &text);
        visit(&mut workspace, &path, &text);
    }
}

#[test]
fn each_name_that_a_graph_uses_is_offered_and_described_there() {
    let mut missed = Vec::new();
    each_file(|workspace, path, text| {
        assert_eq!(workspace.diagnostics().len(), 0);
        let pieces = workspace.colours(path, 0..text.len()).unwrap();
        assert!(pieces.len() > 100 && pieces.windows(2).all(|pair| pair[0].range.end <= pair[1].range.start));
        let is_name = |colour| matches!(colour, Colour::Name(kind) if kind != ItemKind::Keyword);
        for piece in pieces.iter().filter(|piece| is_name(piece.colour) && !piece.is_declaration).step_by(step()) {
            let (name, end) = (&text[piece.range.clone()], piece.range.end);
            let offered = workspace.completions(path, end).into_iter().flat_map(|all| all.items);
            let is_offered = offered.into_iter().any(|item| item.label.trim_end_matches('.') == name);
            if !is_offered || workspace.hover(path, end).is_none() {
                missed.push(format!(
                    "{name} (offered: {is_offered}) in {}",
                    text.lines().nth(text[..end].matches('\n').count()).unwrap().trim()
                ));
            }
        }
    });
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn no_half_typed_line_makes_a_feature_panic() {
    each_file(|workspace, path, text| {
        for (offset, _) in text.char_indices().step_by(step() * 41) {
            let line_end = text[offset..].find('\n').map_or(text.len(), |end| offset + end);
            let typed = [&text[..offset], &text[line_end..]].concat();
            workspace.open(path, &typed);
            workspace.completions(path, offset);
            workspace.hover(path, offset);
            workspace.references(path, offset);
            workspace.colours(path, 0..typed.len());
            let document = workspace.document(path).unwrap();
            assert!(!document.outline().is_empty() || offset < 1000);
            for found in workspace.diagnostics().remove(path).unwrap_or_default() {
                found.fixes(&document);
            }
        }
    });
}
