//! Keeps the README and the manual true to the command.

use std::fs;

use crate::bpvm;
use crate::support::ROOT;

fn page(path: &str) -> String {
    fs::read_to_string(format!("{ROOT}/{path}")).unwrap()
}

/// The text inside each fenced block of one language.
fn blocks<'a>(page: &'a str, language: &str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

#[test]
fn the_node_reference_is_fresh() {
    assert!(
        page("docs/nodes.md") == bpvm("nodes --markdown").output(),
        "docs/nodes.md is stale; regenerate it with `cargo run -q -- nodes --markdown > docs/nodes.md`"
    );
}

#[test]
fn the_readme_shows_the_first_demo_and_its_output() {
    let readme = page("README.md");
    assert_eq!(blocks(&readme, "ron").next(), Some(page("graphs/demos/door.ron").as_str()));
    assert_eq!(blocks(&readme, "text").next(), Some(bpvm("run graphs/demos/door.ron").output().as_str()));
}

#[test]
fn every_flag_of_run_is_documented() {
    let manual = page("docs/command.md");
    let help = bpvm("run --help").output();
    for flag in help.lines().filter_map(|line| line.strip_prefix("      --")?.split(' ').next()) {
        assert!(manual.contains(&format!("| `--{flag}")), "docs/command.md has no row for --{flag}");
    }
}

#[test]
fn the_whole_files_in_the_language_reference_compile() {
    let manual = page("docs/language.md");
    let folder = tempfile::tempdir().unwrap();
    let examples: Vec<&str> = blocks(&manual, "ron").filter(|block| block.starts_with('(')).collect();
    assert!(!examples.is_empty());
    for example in examples {
        fs::write(folder.path().join("example.ron"), example).unwrap();
        assert_eq!(crate::Transcript::of(crate::command("check example.ron").current_dir(&folder)).output(), "");
    }
}

#[test]
fn the_manuals_cache_layers_are_read() {
    let folder = crate::Folder::new();
    let layers = blocks(&page("docs/cache.md"), "ron").next().unwrap().replace("/mnt/", "");
    folder.write("layers.ron", layers);
    let mut command = folder.command("cache stats --cache-config layers.ron");
    let said = crate::Transcript::of(crate::support::with_cache(&mut command, &folder.path("cache")));
    assert!(said.status == 0 && said.stdout.contains("shared folder team"), "{said}");
}

#[test]
fn the_manual_shows_what_inspect_prints() {
    let folder = crate::Folder::new();
    folder.write("door.ron", page("graphs/demos/door.ron"));
    folder.bpvm("run door.ron --frames 30 --save door.save").output();
    let text = folder.bpvm("inspect door.save").output();
    assert_eq!(blocks(&page("docs/command.md"), "ron").next(), Some(text.as_str()));
}
