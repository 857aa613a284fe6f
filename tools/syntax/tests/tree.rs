//! The tree keeps every byte, and one mistake is reported once and hides no other.

use bpvm_syntax::{Edits, Group, Kind, MistakeKind, Source, Tree};

const FILE: &str = r#"// A door.
(
    version: 1,
    blueprints: {
        "Door": (
            variables: ["Open: Bool", "Name: String = 'd\u{f6}r'"],
            graph: {
                // Opening.
                "begin": (node: "Event BeginPlay", then: "wait", at: (0, -1.5e+3)), // First.
                "wait":  (node: "Delay", values: {"Duration": 1.0},
                          then: Some("say")),
                "say":   (node: r"PrintString", values: {"InString": "open"}),
            },
        ),
        "Gate": (parent: "Door"),
    },
)
"#;

fn at<'t>(tree: &'t Tree, path: &[&str]) -> Option<Group<'t>> {
    path.iter().try_fold(tree.value()?.group()?, |group, key| group.get(key)?.value()?.group())
}

#[test]
fn any_text_survives_the_tree() {
    let parts = [
        "(", ")", "[", "]", "{", "}", ",", ":", "\"", "\\", "'", "r#", "#", "/*", "*/", "//", "\n", "\r\n", " ", "é",
        "“", "a", "1.", "-",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let mut text = if random.bool() { FILE.to_owned() } else { String::new() };
        for _ in 0..random.usize(..12) {
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            let end = text.floor_char_boundary(start + random.usize(..4));
            text.replace_range(start..end, parts[random.usize(..parts.len())]);
        }
        let tree = Tree::parse(&text);
        assert_eq!(tree.root().tokens().map(|token| token.text()).collect::<String>(), text);
        for node in tree.root().descendants().filter(|node| !node.kind().is_token()) {
            assert_eq!(node.children().map(|child| child.text()).collect::<String>(), node.text(), "{text}");
        }
        for string in tree.root().tokens().filter_map(|token| token.string()) {
            assert!(text.get(string.locate(0..string.value().len())).is_some(), "{text}");
        }
        assert!(tree.mistakes().iter().all(|mistake| text.get(mistake.range.clone()).is_some()));
    }
}

#[test]
fn one_slip_is_one_mistake_and_the_rest_of_the_file_keeps_its_shape() {
    assert_eq!(Tree::parse(FILE).mistakes(), []);
    for (old, new, kind) in [
        (r#""wait", at"#, r#""wait" at"#, MistakeKind::MissingComma),
        ("), // First.", ") // First.", MistakeKind::MissingComma),
        (r#""begin": ("#, r#""begin" ("#, MistakeKind::MissingColon),
        (r#"node: "Delay""#, r#"node = "Delay""#, MistakeKind::MissingColon),
        (r#"then: "wait""#, "then: ", MistakeKind::MissingValue),
        (r#"then: "wait""#, "then: “wait”", MistakeKind::CurlyQuotes),
        (r#"then: "wait""#, "then: @wait", MistakeKind::Unexpected),
        (r#""wait", at"#, "\"wait\",\u{a0}at", MistakeKind::OddSpace),
        ("// Opening.", "# Opening (of \"it\"", MistakeKind::HashComment),
        (r#""begin": ("#, r#""begin: ("#, MistakeKind::UnclosedString),
        (r#""Door": ("#, r#""Door: ("#, MistakeKind::UnclosedString),
        (r#""Delay","#, r#""Delay,"#, MistakeKind::UnclosedString),
        (r#""Event Begin"#, "Event Begin", MistakeKind::UnclosedString),
        ("    },\n)\n", "", MistakeKind::UnclosedBracket),
        ("e+3)), //", "e+3), //", MistakeKind::UnclosedBracket),
        ("e+3)), //", "e+3))), //", MistakeKind::Unexpected),
        ("1.0},", "1.0,", MistakeKind::UnclosedBracket),
        ("            },\n        ),\n", "        ),\n", MistakeKind::UnclosedBracket),
        (r#""open"}),"#, r#""open}),"#, MistakeKind::UnclosedString),
        ("u{f6}", "q", MistakeKind::BadEscape),
    ] {
        let text = FILE.replace(old, new);
        let tree = Tree::parse(&text);
        assert_eq!(tree.mistakes().iter().map(|mistake| mistake.kind).collect::<Vec<_>>(), [kind], "{new}");
        assert!(at(&tree, &["blueprints", "Gate"]).is_some(), "{new}");
        assert_eq!(at(&tree, &["blueprints", "Door", "graph"]).unwrap().entries().count(), 3, "{new}");
    }
}

#[test]
fn an_attribute_hides_no_text() {
    let kinds = |text| Tree::parse(text).mistakes().iter().map(|mistake| mistake.kind).collect::<Vec<_>>();
    assert_eq!(kinds(r##"#![enable(implicit_some, unwrap_newtypes)] #![type = "a"] #![schema = r#"b"#] ()"##), []);
    for text in
        [r#"#![(imports: ["a.ron"] ()"#, "#![enable(a: 1)] ()", "(#![enable(implicit_some)])", "() #![enable(a)]"]
    {
        assert_eq!(kinds(text), [MistakeKind::BadAttribute], "{text}");
    }
}

#[test]
fn deep_brackets_are_one_mistake() {
    let text = "[".repeat(100_000);
    assert_eq!(
        Tree::parse(&text).mistakes().iter().map(|mistake| mistake.kind).collect::<Vec<_>>(),
        [MistakeKind::TooDeep]
    );
}

#[test]
fn a_part_of_a_string_is_found_past_its_escapes() {
    let tree = Tree::parse(r#""a\\n\u{f6} + Gold""#);
    let string = tree.value().unwrap().string().unwrap();
    let start = string.value().find("Gold").unwrap();
    let written = string.locate(start..start + 4);
    assert_eq!((&tree.text()[written.clone()], string.offset_of(written.start)), ("Gold", start));
    assert_eq!(tree.token_at(3).kind(), Kind::String);
}

#[test]
fn an_edit_changes_only_what_it_must() {
    let tree = Tree::parse(FILE);
    let graph = at(&tree, &["blueprints", "Door", "graph"]).unwrap();
    let node = |id| graph.get(id).unwrap().value().unwrap().group().unwrap();
    let mut edits = Edits::default();
    edits.remove(graph.get("begin").unwrap());
    edits.set(node("wait"), "then", "\"end\"");
    edits.remove(node("say").get("values").unwrap());
    edits.set(graph, "end", "()");
    edits.set(at(&tree, &["blueprints", "Gate"]).unwrap(), "abstract", "true");
    let expected = FILE
        .replace(
            &FILE[FILE.find("                // Opening").unwrap()..FILE.find("                \"wait\":").unwrap()],
            "",
        )
        .replace("Some(\"say\")", "Some(\"end\")")
        .replace(", values: {\"InString\": \"open\"}),", "),\n                \"end\": (),")
        .replace("\"Door\"),", "\"Door\", abstract: true),");
    assert_eq!(edits.apply(FILE), expected);

    let utf16 = |text: &str| {
        format!("\u{FEFF}{text}").replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()
    };
    let source = Source::decode(&utf16(FILE)).unwrap();
    assert_eq!(source.text(), FILE);
    assert_eq!(source.edited(&edits), utf16(&expected));
}

#[test]
fn a_long_token_needs_no_stack() {
    for (start, part) in [("//", "é"), ("'", "\\'"), ("1", "e1"), ("“", "é"), ("", "\u{2028}"), ("é", "é")] {
        let text = start.to_owned() + &part.repeat(200_000);
        assert_eq!(Tree::parse(&text).root().text(), text);
        assert_eq!(Tree::expression(&text).root().text(), text);
    }
}
