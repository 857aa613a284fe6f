//! Every graph that the manual shows does what the words around it say.

use serde_json::Value;

use super::pages::{Block, Page, read};
use crate::command::Folder;

/// Has what the fragments in `docs/lints.md` and `docs/language.md` take for granted.
fn in_a_file(fragment: &str) -> String {
    let blueprint = if fragment.contains("graph:") {
        fragment.to_owned()
    } else if fragment.contains("\"Entry\"") {
        format!(r#""Main": (functions: {{"Open": (graph: {{{fragment}}})}})"#)
    } else {
        let known = ["DoorIsOpen: Bool", "Foe: Enemy", "Points: Array<Vector>", "Difficulty: Int"];
        let variables: Vec<_> =
            known.iter().filter(|each| fragment.contains(each.split(':').next().unwrap())).collect();
        let ids = fragment.lines().filter(|line| !line.contains("Random")).filter_map(|line| line.split('"').nth(1));
        let start = ids.take(1).filter(|_| !fragment.contains("Event"));
        let begin: String = start.map(|id| format!(r#""begin": (node: "Event BeginPlay", then: "{id}"),"#)).collect();
        format!(r#""Main": (variables: {variables:?}, graph: {{{begin} {fragment}}})"#)
    };
    format!(r#"(version: 1, blueprints: {{{blueprint} "Enemy": (variables: ["Health: Int"])}})"#)
        .replace(r#") "Enemy""#, r#"), "Enemy""#)
}

fn with_example(block: &Block) -> Folder {
    let folder = Folder::new();
    let is_whole = block.text.contains("version: 1");
    folder.write("example.ron", if is_whole { block.text.clone() } else { in_a_file(&block.text) });
    folder
}

#[test]
fn each_example_of_a_lint_gives_that_lint_alone() {
    let page = Page::at("docs/lints.md");
    for block in page.listings("ron") {
        let found: Value =
            serde_json::from_str(&with_example(block).bpvm("check example.ron --format json").stdout).unwrap();
        let mut names: Vec<_> = found.as_array().unwrap().iter().map(|each| each["name"].as_str()).collect();
        names.dedup();
        let expected = (block.anchor != "allowing-a-lint").then_some(Some(block.anchor.as_str()));
        assert_eq!(names, Vec::from_iter(expected), "{found:#}");
    }
}

#[test]
fn the_examples_of_the_language_run() {
    let page = Page::at("docs/language.md");
    for block in page.listings("ron") {
        let folder = with_example(block);
        let run = |graph: &str, flags: &str| {
            assert_eq!(folder.bpvm("check example.ron").output(), "");
            let user =
                format!(r#"(version: 1, imports: ["example.ron"], blueprints: {{"User": (graph: {{{graph}}})}})"#);
            folder.write("user.ron", user);
            folder.bpvm(&format!("run user.ron {flags}"))
        };
        match block.anchor.as_str() {
            "files" => {
                let flags = "--class Captain --call 'Hurt(Hit(8))' --show Health --show Temper";
                assert_eq!(run("", &format!("{flags} --seconds 4")).output(), "Health = 42.0\nTemper = Angry\n");
                assert_eq!(run("", flags).output(), "Health = 42.0\nTemper = Calm\n");
            }
            "pure-nodes" => {
                let rolls = |seed| -> Vec<i32> {
                    let said = folder.bpvm(&format!("run example.ron --seed {seed}")).output();
                    said.lines().map(|line| line.parse().unwrap()).collect()
                };
                let runs: Vec<_> = (0..8).map(rolls).collect();
                assert!(runs.iter().all(|run| run[0] % 2 == 0) && runs.iter().any(|run| run[0] != run[1] * 2));
            }
            "functions" => {
                let graph = r#""begin": (node: "Event BeginPlay", then: "say"),
                    "say": (node: "PrintString", wires: {"InString": "Total([1, 2, 3])"})"#;
                assert_eq!(run(graph, "").output(), "6\n");
            }
            "macros" => {
                let graph = r#""begin": (node: "Event BeginPlay", then: "both"),
                    "both": (node: "NowAndLater", values: {"Seconds": 1.0}, exec: {"Now": "say", "Later": "say"}),
                    "say": (node: "PrintString", values: {"InString": "here"})"#;
                assert_eq!(run(graph, "--stamp").output(), "[0] here\n[60] here\n");
            }
            "externs" => {
                let said = run("", "--class Hero --stub --call 'Hurt(2)'");
                assert!(said.status == 0 && said.stderr.contains("Flee?") && said.stderr.contains("Speed"), "{said}");
            }
            other => panic!("nothing runs the example under `{other}`"),
        }
    }
}

#[test]
fn the_tutorial_shows_the_files_of_its_example() {
    let page = Page::at("docs/tutorial.md");
    for block in page.listings("ron") {
        assert_eq!(block.text, read(&format!("examples/moles/{}", block.file().expect("it names its file"))));
    }
    assert_eq!(page.first("rust"), read("examples/moles/main.rs"));
}

#[test]
fn the_tutorials_test_fails_as_it_says() {
    let folder = Folder::new();
    for name in ["mole.ron", "garden.ron", "tests.ron"] {
        folder.write(name, read(&format!("examples/moles/{name}")));
    }
    folder.edit("mole.ron", "==", "!=");
    let said = folder.bpvm("test tests.ron");
    assert!(said.status == 1 && said.stdout.contains("`none`"), "{said}");
}

/// The pages that are left out have tests of their own, here and in `tests/api/examples.rs`.
#[test]
fn a_graph_on_any_other_page_runs() {
    let tested = ["README.md", "docs/cache.md", "docs/language.md", "docs/lints.md", "docs/tutorial.md"];
    for page in Page::all().iter().filter(|page| !tested.contains(&page.path.as_str())) {
        for block in page.listings("ron").filter(|block| block.file() != Some("bpvm.ron")) {
            let said = with_example(block).bpvm("run example.ron --stub");
            assert_eq!(said.status, 0, "{}: {said}", page.path);
        }
    }
}
