//! The reader keeps spans, and agrees with the `ron` crate.

use std::collections::BTreeMap;

use fastrand::Rng;
use ron::extensions::Extensions;
use ron::ser::PrettyConfig;
use serde::Serialize;

use super::*;
use crate::model::syntax;

/// The text that each string's span covers, and how many problems there are.
fn spans(text: &str) -> (Vec<&str>, usize) {
    let Decoded { value, problems, .. } = decode::<Table<Text>>(FileId(0), text, &mut 0);
    let values = value.iter().flatten().map(|entry| &text[entry.value.span.range()]);
    (values.collect(), problems.len())
}

#[test]
fn a_string_has_the_span_inside_its_quotes() {
    let text = r##"{"a": "plain", "b": "a\tb", "c": r#"r\aw"#, "d": "", "e": Bare}"##;
    assert_eq!(spans(text), (vec!["plain", r"a\tb", r"r\aw", "", "Bare"], 0));
}

#[test]
fn a_part_of_a_string_is_found_past_its_escapes() {
    let file = r#""N\u{f6}: String = '\\n' + G\x6fld + Gold""#;
    let text = decode::<Text>(FileId(0), file, &mut 0).value.unwrap();
    let default = text.excerpt(text.find('\'').unwrap()..text.len());
    let written = default.match_indices("Gold").map(|(at, name)| &file[default.part(at..at + name.len()).range()]);
    assert_eq!(written.collect::<Vec<_>>(), [r"G\x6fld", "Gold"]);
}

#[test]
fn a_name_is_a_record_with_no_fields_unless_it_is_a_literal() {
    let problems =
        |name| decode::<syntax::File>(FileId(0), &format!("(blueprints: {{A: {name}}})"), &mut 0).problems.len();
    assert_eq!(["Blueprint", "true", "inf"].map(problems), [0, 1, 1]);
}

#[test]
fn a_repeated_key_is_reported_once_in_a_table_of_any_length() {
    for (length, repeated) in [(1, 0), (16, 15), (17, 16), (40, 0), (40, 39)] {
        let entries: String = (0..length).chain([repeated]).map(|key| format!(r#""{key}": "", "#)).collect();
        assert_eq!(spans(&format!("{{{entries}}}")).1, 1);
    }
}

fn pieces(random: &mut Rng, most: usize, parts: &[&str]) -> String {
    (0..random.usize(..=most)).map(|_| parts[random.usize(..parts.len())]).collect()
}

/// Text that is nearly a number, a string or a character.
fn near_literal(random: &mut Rng) -> String {
    let digits = ["0", "1", "7", "9", "_", "255", "128", "9223372036854775807", ".", "e", "E-", "e+", "f", "A"];
    let escapes = [
        "a",
        "é",
        "'",
        "\"",
        "#",
        " ",
        "\n",
        "\\",
        "\\\\",
        "\\n",
        "\\0",
        "\\'",
        "\\\"",
        "\\x41",
        "\\xc3",
        "\\xb6",
        "\\x",
        "\\u{f6}",
        "\\u{1F600}",
        "\\u{d800}",
        "\\u{0000041}",
        "\\u{",
        "}",
        "\\\n",
        ",",
        ")",
    ];
    if random.bool() {
        let sign = pieces(random, 1, &["+", "-"]);
        let start = pieces(random, 1, &["0x", "0o", "0b", "inf", "NaN", "1", "."]);
        let suffix = pieces(random, 1, &["u8", "i8", "i16", "u32", "i64", "u64", "f32", "f64", "u7"]);
        return [sign, start, pieces(random, 4, &digits), suffix].concat();
    }
    let quotes = [("\"", "\""), ("\"", "\""), ("r\"", "\""), ("r#\"", "\"#"), ("'", "'"), ("b'", "'"), ("b\"", "\"")];
    let (open, close) = quotes[random.usize(..quotes.len())];
    [open, &pieces(random, 3, &escapes), close].concat()
}

fn literal_of(value: ron::Value) -> Option<Literal> {
    match value {
        ron::Value::String(text) => Some(Literal::Text(text.into())),
        ron::Value::Char(character) => Some(Literal::Text(character.to_string().into())),
        ron::Value::Number(ron::Number::F32(value)) => Some(Literal::Float(value.get().into())),
        ron::Value::Number(ron::Number::F64(value)) => Some(Literal::Float(value.get())),
        whole @ ron::Value::Number(_) => whole.into_rust().ok().map(Literal::Integer),
        _ => None,
    }
}

#[test]
fn literals_mean_what_they_do_to_ron() {
    let mut random = Rng::with_seed(1);
    let gaps = [" ", "\n", "\u{2028}", "\x0B", "// \" (\n", "/* /* ' */ \" */", "/**/"];
    let attributes = ["#![enable(implicit_some)]", "# ! /**/ [\nenable(unwrap_newtypes,)]", "#![type = \"a]\"]"];
    let mut accepted = 0;
    for _ in 0..50_000 {
        let literal = near_literal(&mut random);
        let [a, b, c] = [(); 3].map(|()| pieces(&mut random, 2, &gaps));
        let text = format!("{a}{}{b}{literal}{c}", pieces(&mut random, 1, &attributes));
        let ours = decode::<Value>(FileId(0), &text, &mut 0);
        let is_clean = ours.problems.is_empty();
        let ours = ours.value.filter(|_| is_clean).map(|value| value.literal);
        let theirs = ron::from_str(&text).ok().and_then(literal_of);
        let tree = Tree::parse(&text);
        let is_name = theirs.is_none() && tree.value().is_some_and(|value| value.kind() == Kind::Name);
        // `ron` makes a float of a whole number that is too large for it.
        let is_huge = matches!(tree.value().and_then(Node::number), Some(Number::Huge(_)));
        if !is_name && !is_huge {
            assert_eq!(format!("{ours:?}"), format!("{theirs:?}"), "{text}");
            accepted += usize::from(ours.is_some());
        }
    }
    assert!(accepted > 10_000, "{accepted}");
}

/// A node as an editor in Rust might hold it.
#[derive(Serialize)]
struct EditorNode {
    node: NodeKind,
    values: BTreeMap<String, Constant>,
    then: Option<Id>,
    at: Option<(f64, f64)>,
    allow: Option<Vec<String>>,
    disabled: Option<bool>,
}

#[derive(Serialize, Debug, Clone, Copy)]
enum NodeKind {
    Branch,
    Delay,
}

#[derive(Serialize)]
#[serde(transparent)]
struct Id(String);

#[derive(Serialize)]
#[serde(untagged)]
enum Constant {
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(String),
    Variant(NodeKind),
}

#[test]
fn what_ron_writes_is_read_in_each_of_its_styles() {
    let mut random = Rng::with_seed(2);
    let text = |random: &mut Rng| {
        pieces(random, 5, &["a", "é", "\"", "#", "\\", "\n", "\t", "\0", "\u{200E}", "'", "//", "), "])
    };
    for _ in 0..3_000 {
        let kind = [NodeKind::Branch, NodeKind::Delay][random.usize(..2)];
        let (whole, float, string) = (random.i64(..), f64::from_bits(random.u64(..)), text(&mut random));
        let (constant, literal) = match random.u8(..5) {
            0 => (Constant::Bool(true), Literal::Bool(true)),
            1 => (Constant::Integer(whole), Literal::Integer(whole)),
            2 => (Constant::Float(float), Literal::Float(float)),
            3 => (Constant::Text(string.clone()), Literal::Text(string.into())),
            _ => (Constant::Variant(kind), Literal::Text(format!("{kind:?}").into())),
        };
        let pin = text(&mut random);
        let written = EditorNode {
            node: kind,
            values: BTreeMap::from([(pin.clone(), constant)]),
            then: random.bool().then(|| Id(text(&mut random))),
            at: random.bool().then(|| (random.f64() * 1e20, -f64::from(random.u8(..)))),
            allow: random.bool().then(|| vec![text(&mut random), text(&mut random)]),
            disabled: random.bool().then(|| random.bool()),
        };
        let style = PrettyConfig::new()
            .struct_names(random.bool())
            .escape_strings(random.bool())
            .number_suffixes(random.bool())
            .enumerate_arrays(random.bool())
            .compact_structs(random.bool())
            .separate_tuple_members(random.bool())
            .extensions(Extensions::from_bits_truncate(random.usize(..)));
        let file =
            if random.bool() { ron::ser::to_string_pretty(&written, style) } else { ron::to_string(&written) }.unwrap();

        let Decoded { value, problems, .. } = decode::<syntax::Node>(FileId(0), &file, &mut 0);
        assert!(problems.is_empty(), "{file}\n{problems:?}");
        let read = value.unwrap();
        assert_eq!(read.node.as_deref(), Some(&*format!("{kind:?}")), "{file}");
        assert_eq!(
            (&*read.values[0].key, format!("{:?}", read.values[0].value.literal)),
            (&*pin, format!("{literal:?}")),
            "{file}"
        );
        assert_eq!(read.then.as_deref(), written.then.as_ref().map(|id| &*id.0), "{file}");
        assert_eq!((read.at, read.disabled), (written.at, written.disabled == Some(true)), "{file}");
        assert_eq!(
            read.allow.iter().map(|name| &**name).collect::<Vec<_>>(),
            written.allow.unwrap_or_default(),
            "{file}"
        );
    }
}
