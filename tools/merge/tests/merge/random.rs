//! A merge of random independent edits equals making both, in either order and whatever the layout.

use bpvm_syntax::Kind;
use fastrand::Rng;

use crate::*;

/// The number of chains, and of variables. Each is edited by number, so two edits are independent if they are of different kinds.
const SIZE: usize = 6;

#[derive(Clone, Copy, PartialEq)]
enum Edit {
    Value,
    Wire,
    Move,
    Note,
    Insert,
    Remove,
    Reorder,
    RenameNode,
    RenameVariable,
    Retype,
    Default,
    AddVariable,
}

const EDITS: [Edit; 12] = {
    use Edit::*;
    [Value, Wire, Move, Note, Insert, Remove, Reorder, RenameNode, RenameVariable, Retype, Default, AddVariable]
};

/// The file with these edits made. It is written anew, so it owes nothing to the code under test.
fn file(edits: &[(Edit, usize)], has_was: bool) -> String {
    let mut variables = String::new();
    let mut nodes = String::new();
    let pick = |edit, n, yes: &str, no: &str| if edits.contains(&(edit, n)) { yes } else { no }.to_owned();
    let variable = |n| pick(Edit::RenameVariable, n, &format!("Coins{n}"), &format!("Gold{n}"));
    for n in 0..SIZE {
        let pick = |edit, yes: &str, no: &str| pick(edit, n, yes, no);
        let own = variable(n);
        variables +=
            &format!("\"{own}: {} = {}\",\n", pick(Edit::Retype, "Float", "Int"), pick(Edit::Default, "9", "1"));
        variables += &pick(Edit::AddVariable, &format!("// Spare {n}.\n\"Spare{n}: Bool\",\n"), "");
        let sum = pick(Edit::RenameNode, &format!("total{n}"), &format!("sum{n}"));
        let was = if has_was { pick(Edit::RenameNode, &format!("was: \"sum{n}\", "), "") } else { String::new() };
        let value = pick(Edit::Value, "7", "2");
        let at = pick(Edit::Move, "(8, 8)", "(0, 0)");
        let add =
            format!(r#""{sum}": (node: "Add", {was}values: {{"B": {value}}}, wires: {{"A": "{own}"}}, at: {at}),"#);
        let add = format!("{add}{}\n", pick(Edit::Note, &format!(" // Note {n}."), ""));
        let next = pick(Edit::Insert, &format!("new{n}"), &format!("say{n}"));
        let wire = format!("'sum{n} Gold{n}' + {sum} + {}", variable((n + 1) % SIZE));
        nodes += &format!("\"start{n}\": (node: \"CustomEvent Go{n}\", then: \"{next}\"),\n");
        nodes += &pick(
            Edit::Insert,
            &format!("\"new{n}\": (node: \"PrintString\", wires: {{\"InString\": \"{wire}\"}}, then: \"say{n}\"),\n"),
            "",
        );
        let said = pick(Edit::Wire, &format!(r#"wires: {{"InString": "{wire}"}}"#), r#"values: {"InString": "Hi"}"#);
        nodes += &format!("\"say{n}\": (node: \"PrintString\", {said}, then: \"show{n}\"),\n");
        nodes += &pick(Edit::Reorder, "", &add);
        let then = pick(Edit::Remove, "", &format!(", then: \"end{n}\""));
        nodes += &format!("\"show{n}\": (node: \"PrintString\", wires: {{\"InString\": \"{sum}\"}}{then}),\n");
        nodes += &pick(Edit::Remove, "", &format!("\"end{n}\": (node: \"Delay\"),\n"));
        nodes += &format!("\"box{n}\": (node: \"Comment\"),\n{}", pick(Edit::Reorder, &add, ""));
    }
    formatted(&format!("(version: 1, blueprints: {{\"A\": (variables: [\n{variables}], graph: {{\n{nodes}}})}})"))
}

/// The same tokens and comments, with other white space, and without some of the commas that may be left out.
fn scrambled(text: &str, rng: &mut Rng) -> String {
    let tree = Tree::parse(text);
    let tokens = tree.root().tokens().map(|token| {
        let is_by_comment =
            token.preceding().take(1).chain(token.following().take(1)).any(|next| next.kind().is_comment());
        let is_last = || token.following().all(|next| next.entry().is_none());
        match token.kind() {
            Kind::Space if !is_by_comment => ["", " ", "\n", "\n\t", token.text()][rng.usize(..5)],
            Kind::Comma if is_last() && rng.bool() => "",
            _ => token.text(),
        }
    });
    tokens.collect()
}

/// The tokens and comments, but for commas.
fn tokens(text: &str) -> Vec<String> {
    let tree = Tree::parse(text);
    assert!(tree.mistakes().is_empty(), "{text}");
    let tokens = tree.root().tokens().filter(|token| !matches!(token.kind(), Kind::Space | Kind::Comma));
    tokens.map(|token| token.text().to_owned()).collect()
}

#[test]
fn a_merge_of_independent_edits_equals_making_both() {
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let mut all: Vec<_> = EDITS.into_iter().flat_map(|edit| (0..SIZE).map(move |n| (edit, n))).collect();
        rng.shuffle(&mut all);
        all.truncate(rng.usize(2..30));
        // Without `was`, a rename is one only if nothing else about the thing changes on that side.
        let has_was = rng.bool();
        let is_ours = |&(edit, n): &(Edit, usize)| match edit {
            Edit::RenameVariable => (seed as usize + n).is_multiple_of(2),
            Edit::Retype | Edit::Default => !(seed as usize + n).is_multiple_of(2),
            Edit::RenameNode if !has_was => (seed as usize + n).is_multiple_of(3),
            Edit::Value if !has_was => !(seed as usize + n).is_multiple_of(3),
            _ => Rng::with_seed(seed * 1000 + (edit as usize * SIZE + n) as u64).bool(),
        };
        let (first, second): (Vec<_>, Vec<_>) = all.iter().copied().partition(is_ours);
        let [base, first, second, both] = [&[][..], &first, &second, &all].map(|edits| file(edits, has_was));
        for (ours, theirs) in [(&first, &second), (&second, &first)] {
            let (text, merged) = merge(&base, ours, theirs);
            assert!(
                text == both && merged.marked == 0,
                "seed {seed}: {:?}\n{text}\nexpected\n{both}",
                merged.conflicts
            );
            let [base, ours, theirs] =
                [&base, ours, theirs].map(|text| if rng.bool() { scrambled(text, rng) } else { text.clone() });
            let (text, merged) = merge(&base, &ours, &theirs);
            assert!(
                merged.marked == 0 && merged.by_lines.is_none(),
                "seed {seed}: {:?} {:?}\n{text}",
                merged.conflicts,
                merged.by_lines
            );
            assert!(tokens(&text) == tokens(&both), "seed {seed}, scrambled:\n{text}\nexpected\n{both}");
        }
    }
}
