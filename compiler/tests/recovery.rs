//! After a mistake in the syntax, the compiler finds the mistakes elsewhere, and makes up none.

use std::io;

use bpvm_compiler::{Loader, Options, compile};
use bpvm_syntax::{Kind, Tree};
use bpvm_vm::catalog::Catalog;

/// Its one mistake is the name `Typo`.
const FILE: &str = r#"(
    version: 1,
    functions: {
        "Other": (graph: {"entry": (node: "Entry", then: "bad"), "bad": (node: "Typo")}),
    },
    enums: {"Mood": ["Calm", "Angry"]},
    structs: {"Hit": ["Damage: Float = 1", "Source: Actor"]},
    interfaces: {"Damageable": {"Hurt": (inputs: ["Blow: Hit"])}},
    blueprints: {
        "Guard": (
            implements: ["Damageable"],
            variables: ["Health: Float = 10", "Temper: Mood", "Seen: Array<Int>"],
            dispatchers: {"OnFallen": ["To: Actor"]},
            functions: {
                "Half": (
                    pure: true,
                    inputs: ["Of: Float"],
                    outputs: ["Result: Float"],
                    graph: {
                        "entry": (node: "Entry", then: "return"),
                        "return": (node: "Return", wires: {"Result": "Of / 2"}),
                    },
                ),
            },
            graph: {
                "hurt":   (node: "Event Hurt", then: "wound"),
                "wound":  (node: "Set Health", wires: {"Value": "Half(Health) - hurt.Blow.Damage"}, then: "fallen"),
                "fallen": (node: "Branch", wires: {"Condition": "Health <= 0"}, exec: {"True": "tell", "False": "rage"}),
                "tell":   (node: "Call OnFallen", wires: {"To": "hurt.Blow.Source"}, then: "each"),
                "each": (
                    node: "ForEachLoop",
                    wires: {"Array": "Seen"},
                    exec: {"LoopBody": "call"},
                ),
                "call":   (node: "Shout", wires: {"Times": "each.ArrayElement + 1"}),
                "shout":  (node: "CustomEvent Shout", params: ["Times: Int"], then: "rage"),
                "rage":   (node: "Set Temper", values: {"Value": "Angry"}),
            },
        ),
        "Captain": (parent: "Guard", defaults: {"Health": "50"}, graph: {
            "begin": (node: "Event BeginPlay", then: "heal"),
            "heal": (node: "Set Health", wires: {"Value": "Half(Hit(1).Damage)"}),
        }),
    },
)
"#;

const TYPO: &str = "there is no node named `Typo`";

struct Text<'a>(&'a str);

impl Loader for Text<'_> {
    fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        if path == "test.ron" { Ok(self.0.into()) } else { Err(io::ErrorKind::NotFound.into()) }
    }
}

fn messages(text: &str, catalog: &Catalog) -> Vec<String> {
    let compiled = compile::<()>("test.ron", &mut Text(text), catalog, &Options::default());
    compiled.err().map_or(Vec::new(), |mistakes| mistakes.iter().map(|mistake| mistake.message.clone()).collect())
}

/// Asserts that each text has no errors but those of its syntax, and the one at `Typo`.
fn assert_no_echoes(texts: impl Iterator<Item = (usize, String)>) {
    let catalog = Catalog::standard();
    let mut failures = Vec::new();
    let mut count = 0;
    for (at, text) in texts {
        let tree = Tree::parse(&text);
        if tree.mistakes().is_empty() {
            continue;
        }
        count += 1;
        let said = messages(&text, &catalog);
        if said.len() != tree.mistakes().len() + 1 || !said.contains(&TYPO.to_owned()) || said.len() > 4 {
            let (line, _) = tree.position(at);
            failures.push(format!("{line}: {}\n    {said:?}", text.lines().nth(line - 1).unwrap_or_default().trim()));
        }
    }
    assert!(count > 100, "{count}");
    assert!(failures.is_empty(), "{} of {count}:\n{}", failures.len(), failures.join("\n"));
}

fn without(range: std::ops::Range<usize>) -> (usize, String) {
    (range.start, [&FILE[..range.start], &FILE[range.end..]].concat())
}

fn start() -> usize {
    FILE.find("enums").unwrap()
}

#[test]
fn any_one_bracket_comma_colon_or_quote_may_be_missing() {
    let tree = Tree::parse(FILE);
    let tokens = tree.root().tokens().filter(|token| {
        token.range().start >= start() && matches!(token.kind(), Kind::Open | Kind::Close | Kind::Comma | Kind::Colon)
    });
    let quotes = FILE.match_indices('"').filter(|&(at, _)| at >= start()).map(|(at, _)| at..at + 1);
    assert_no_echoes(tokens.map(|token| token.range()).chain(quotes).map(without));
}

#[test]
fn a_new_line_may_be_half_typed() {
    let lines = [
        (
            "\"rage\": ",
            r#""new": (node: "PrintString", wires: {"InString": "Max(Health, 1) + 'a'"}, at: (1, 2), then: "rage"),"#,
        ),
        (
            "dispatchers",
            r#"macros: {"M": (inputs: ["In: Exec", "Count: Map<Int, Int>"], graph: {"in": (node: "Inputs"), "out": (node: "Outputs")})},"#,
        ),
        ("enums", r#"constants: ["Most: Int = Max(1, 2)"],"#),
    ];
    assert_no_echoes(lines.into_iter().flat_map(|(before, line)| {
        let at = FILE.find(before).unwrap();
        let indentation = &FILE[FILE[..at].rfind('\n').unwrap()..at];
        (1..line.len()).map(move |length| (at, [&FILE[..at], &line[..length], indentation, &FILE[at..]].concat()))
    }));
}

#[test]
fn a_file_may_end_anywhere() {
    let catalog = Catalog::standard();
    for end in (start()..FILE.len() - 1).step_by(7) {
        let said = messages(&FILE[..end], &catalog);
        assert!(said.len() > 1 && said.contains(&TYPO.to_owned()), "{end}: {said:?}");
    }
}

#[test]
fn a_missing_comma_hides_nothing_even_in_its_own_node() {
    let text = FILE.replace(r#""Typo")"#, r#""Typo" at: (0, 0))"#);
    assert_eq!(messages(&text, &Catalog::standard()), [TYPO, "a comma is missing"]);
}

#[test]
fn a_half_typed_import_may_declare_any_name_but_hides_no_other_mistake() {
    let text = FILE.replace("enums:", "imports: [\"enem\n    enums:").replace("Of / 2", "Of > 2");
    let said = messages(&text, &Catalog::standard());
    assert_eq!(said, ["this string has no closing quote", "`Result` takes a `Float`, but this is a `Bool`"]);
}
