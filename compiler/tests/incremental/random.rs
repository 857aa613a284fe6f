//! Random sequences of edits of the repository's graphs. `BPVM_EDIT_SEED` chooses others.

use std::path::Path;

use fastrand::Rng;

use crate::edits::edit;
use crate::{Session, Texts};

const EDITS: usize = 12;

/// An unoptimised build, which is slow, tries only one program in so many.
const STRIDE: usize = if cfg!(debug_assertions) { 12 } else { 1 };

/// How many of the texts were of each kind, which shows that the test is not idle.
#[derive(Debug, Default)]
struct Counts {
    texts: usize,
    checked_in_part: usize,
    compiled_in_part: usize,
}

#[test]
fn edits_give_what_starting_from_scratch_does() {
    let seed: u64 = std::env::var("BPVM_EDIT_SEED").map_or(0, |seed| seed.parse().unwrap());
    let mut paths = Vec::new();
    for folder in ["../graphs", "../tests/graphs", "../examples/dungeon/graphs"] {
        find_graphs(Path::new(folder), &mut paths);
    }
    paths.sort();
    let mut counts = Counts::default();
    let mut failures = Vec::new();
    for (index, path) in paths.iter().enumerate().step_by(STRIDE) {
        let mut session = Session::new(path, Texts::default());
        if let Err(failure) = run(&mut session, &mut Rng::with_seed(seed << 32 | index as u64), &mut counts) {
            let texts: String = session.texts.0.iter().map(|(path, text)| format!("\n--- {path}\n{text}")).collect();
            failures.push(format!("in {path}, {failure}{texts}"));
        }
    }
    println!("{counts:?}");
    assert!(failures.is_empty(), "{}", failures.join("\n=====\n"));
    assert!(counts.checked_in_part > counts.texts / 3 && counts.compiled_in_part > counts.texts / 10, "{counts:?}");
}

fn run(session: &mut Session, rng: &mut Rng, counts: &mut Counts) -> Result<(), String> {
    session.check()?;
    session.compile()?;
    let mut sound = session.texts.0.clone();
    for _ in 0..EDITS {
        let path = rng.choice(session.texts.0.keys()).expect("the main file has been read").clone();
        let mut texts = edit(&session.texts.0[&path], rng);
        // Several edits may be saved at once.
        if let Some(last) = texts.last().filter(|_| rng.u8(..5) == 0) {
            texts = edit(last, rng);
        }
        let mut is_sound = true;
        for text in texts {
            session.texts.0.insert(path.clone(), text);
            let (_, checked) = session.check()?;
            let (is_program, compiled) = session.compile()?;
            is_sound = is_program;
            counts.texts += 1;
            counts.checked_in_part += usize::from(!checked.is_from_scratch);
            counts.compiled_in_part += usize::from(is_program && !compiled.is_from_scratch);
        }
        if is_sound {
            sound.clone_from(&session.texts.0);
        } else if rng.u8(..4) > 0 {
            session.texts.0.clone_from(&sound);
            session.check()?;
        }
    }
    Ok(())
}

fn find_graphs(folder: &Path, paths: &mut Vec<String>) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            find_graphs(&path, paths);
        } else if path.extension().is_some_and(|extension| extension == "ron")
            && std::fs::read_to_string(&path).is_ok_and(|text| text.contains("graph:"))
        {
            paths.push(path.to_string_lossy().replace('\\', "/"));
        }
    }
}
