//! Keeps the README and the manual true: whatever they show is run, and whatever they name is there.

#[cfg(unix)]
mod commands;
#[cfg(unix)]
mod editors;
mod graphs;
mod links;
mod pages;
mod programs;

use self::pages::{Page, read};
use crate::command::bpvm;

#[test]
fn the_node_reference_is_fresh() {
    assert!(
        read("docs/nodes.md") == bpvm("nodes --markdown").output(),
        "docs/nodes.md is stale; regenerate it with `cargo run -q -- nodes --markdown > docs/nodes.md`"
    );
}

#[test]
fn the_readme_shows_the_first_demo_and_its_output() {
    let readme = Page::at("README.md");
    assert_eq!(readme.first("ron"), read("graphs/demos/door.ron"));
    assert_eq!(readme.first("text"), bpvm("run graphs/demos/door.ron").output());
}

#[test]
fn every_flag_of_run_is_documented() {
    let manual = read("docs/command.md");
    let help = bpvm("run --help").output();
    for flag in help.lines().filter_map(|line| line.strip_prefix("      --")?.split(' ').next()) {
        assert!(manual.contains(&format!("| `--{flag}")), "docs/command.md has no row for --{flag}");
    }
}

#[test]
fn the_manuals_cache_layers_are_read() {
    let folder = crate::command::Folder::new();
    folder.write("layers.ron", Page::at("docs/cache.md").first("ron").replace("/mnt/", ""));
    let mut command = folder.command("cache stats --cache-config layers.ron");
    let said = crate::command::Transcript::of(crate::support::with_cache(&mut command, &folder.path("cache")));
    assert!(said.status == 0 && said.stdout.contains("shared folder team"), "{said}");
}
