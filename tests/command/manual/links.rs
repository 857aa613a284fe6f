//! The pages, headings, files, flags and cargo targets that the manual names must exist.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use walkdir::WalkDir;

use super::pages::Page;
use crate::command::help::{flags_in, helps};
use crate::support::{ROOT, Transcript};

#[test]
fn every_link_leads_somewhere() {
    let mut broken = Vec::new();
    for page in Page::all() {
        for link in page.links.iter().filter(|link| !link.starts_with("https://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let here = Path::new(&page.path);
            let target = if file.is_empty() { here.to_owned() } else { here.with_file_name(file) };
            let has_anchor = || Page::at(target.to_str().unwrap()).anchors.iter().any(|each| each == anchor);
            if !Path::new(ROOT).join(&target).exists() || !(anchor.is_empty() || has_anchor()) {
                broken.push(format!("{}: {link}", page.path));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_lists_every_page() {
    let spelled = super::read("README.md");
    for Page { path, .. } in Page::all().iter().filter(|page| page.path != "README.md") {
        assert!(spelled.contains(&format!("| [{path}]({path}) |")), "README.md has no row for {path}");
    }
}

/// A path may leave out its first folders.
#[test]
fn every_source_file_and_folder_that_is_named_exists() {
    let is_ours = |name: &str| !["target", ".git", "node_modules"].contains(&name);
    let entries = WalkDir::new(ROOT).into_iter().filter_entry(|entry| entry.file_name().to_str().is_some_and(is_ours));
    let paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().into_path()).collect();
    let mut missing = Vec::new();
    for page in Page::all().iter().filter(|page| page.path != "docs/tutorial.md") {
        let is_path = |span: &&String| {
            span.starts_with(char::is_lowercase)
                && !span.contains(' ')
                && (span.ends_with(".rs") || span.ends_with('/'))
        };
        let absent = page.spans.iter().filter(is_path).filter(|span| !paths.iter().any(|path| path.ends_with(span)));
        missing.extend(absent.map(|span| format!("{}: {span}", page.path)));
    }
    assert!(missing.is_empty(), "{missing:#?}");
}

#[test]
fn a_command_in_a_sentence_has_the_flags_that_it_is_given() {
    let helps = helps();
    for page in Page::all() {
        for span in page.spans.iter().filter(|span| span.starts_with("bpvm ")) {
            let (name, help) = helps.iter().rfind(|(name, _)| span.starts_with(name)).unwrap();
            assert!(name != "bpvm" || span.starts_with("bpvm -"), "{}: `{span}` is no subcommand", page.path);
            for flag in span.split(' ').filter(|word| word.starts_with('-')) {
                assert!(flags_in(help).any(|each| each == flag), "{}: `{name}` has no {flag}", page.path);
            }
        }
    }
}

/// These build, install or run the tests themselves, so they are for `.ci/run` to run.
#[test]
fn a_cargo_command_names_targets_and_features_that_exist() {
    let arguments = ["metadata", "--no-deps", "--format-version", "1"];
    let metadata = Transcript::of(Command::new(env!("CARGO")).args(arguments).current_dir(ROOT)).stdout;
    let metadata: Value = serde_json::from_str(&metadata).unwrap();
    let packages = metadata["packages"].as_array().unwrap();
    let targets: Vec<_> = packages.iter().flat_map(|package| package["targets"].as_array().unwrap()).collect();
    let is_there = |flag: &str, name: &str| match flag {
        "--test" | "--bench" | "--example" => {
            targets.iter().any(|target| target["kind"][0] == flag[2..] && target["name"] == name)
        }
        "--features" => name.split(',').all(|name| packages.iter().any(|package| package["features"][name].is_array())),
        "--package" => packages.iter().any(|package| package["name"] == name),
        "--manifest-path" => Path::new(ROOT).join(name).exists(),
        _ => true,
    };
    for page in Page::all() {
        let lines = page.listings("sh").flat_map(|block| block.text.lines());
        for line in lines.chain(page.spans.iter().map(String::as_str)) {
            // The fuzzers are a package of their own, outside the workspace.
            let Some((_, command)) = line.split_once("cargo ").filter(|_| !line.contains("fuzz")) else { continue };
            for pair in command.split_whitespace().collect::<Vec<_>>().windows(2) {
                assert!(is_there(pair[0], pair[1]), "{}: there is no {pair:?} for `{line}`", page.path);
            }
        }
    }
}
