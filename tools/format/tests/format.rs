//! The style, and that formatting keeps every token and settles at once.

use bpvm_format::format;
use bpvm_syntax::{Kind, Tree};

const FORMATTED: &str = r#"// A door.
#![enable(implicit_some)]
(
    version: 1,
    enums: {
        "Mood": [
            "Calm",
            "Angry", // Rare.
        ],
    },
    functions: {
        "Max": (
            inputs: ["A: Int", "B: Int"],
            graph: {},
        ),
    },
    blueprints: {
        "Door": Blueprint(
            graph: Some({ // Opening.
                "begin": (node: "Event BeginPlay", then: "wait", at: (0, -1.5)),

                // Waiting.
                /* One */ "wait": (node: "Delay", values: {"Duration": 1.0 /* seconds */}, then: Some("say")),
                "say": (
                    node: "PrintString", // Why?
                    values: {"InString": "two
  lines"},
                ),
                // The end.
            }),
        ),
        "Gate": (),
    },
)
// After.
"#;

fn formatted(text: &str) -> String {
    format(&Tree::parse(text)).unwrap_or_else(|| panic!("it has mistakes:\n{text}"))
}

/// Its tokens but for white space and commas.
fn tokens(text: &str) -> Vec<String> {
    let tree = Tree::parse(text);
    let kept = tree.root().tokens().filter(|token| !matches!(token.kind(), Kind::Space | Kind::Comma));
    kept.map(|token| token.text().trim_end().to_owned()).collect()
}

#[test]
fn any_spacing_gives_the_one_style() {
    let cramped = r#"

// A door.
#![enable(implicit_some)]
(version:1,enums:{"Mood":["Calm","Angry" // Rare.
]},functions:{"Max":(inputs:[
"A: Int",
	"B: Int",],graph:{ })},blueprints:{

"Door" : Blueprint (graph:Some({   // Opening.
"begin":(node:"Event BeginPlay",
then:"wait",at:( 0,-1.5 )),



// Waiting.
/* One */"wait":(node:"Delay",values:{"Duration":1.0/* seconds */},then:Some( "say" )),"say":(node:"PrintString", // Why?
values:{"InString":"two
  lines"})
// The end.

})),"Gate":( )})
// After."#;
    assert_eq!(formatted(cramped), FORMATTED);
    assert_eq!(formatted(FORMATTED), FORMATTED);
}

#[test]
fn a_file_with_a_mistake_is_not_formatted() {
    assert_eq!(format(&Tree::parse("(version: 1 imports: [])")), None);
}

#[test]
fn a_file_that_would_grow_too_large_to_compile_is_not_formatted() {
    let text = format!("{}{}//\n{}", "[".repeat(120), "1,".repeat(150_000), "]".repeat(120));
    assert_eq!(format(&Tree::parse(text)), None);
}

#[test]
fn comments_anywhere_are_kept_in_order_and_the_result_is_settled() {
    let trivia = ["", " ", "\n", "\n\n", " // line\n", "/* block */", "/* two\nlines */", "\t"];
    let tree = Tree::parse(FORMATTED);
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let mut text = String::new();
        for token in tree.root().tokens() {
            while random.u8(..12) == 0 {
                text += trivia[random.usize(..trivia.len())];
            }
            text += token.text();
            if token.kind() == Kind::LineComment {
                text.push('\n');
            }
        }
        let once = formatted(&text);
        assert_eq!(tokens(&once), tokens(&text), "{text}");
        assert_eq!(formatted(&once), once, "{text}");
    }
}
