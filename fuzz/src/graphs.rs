//! The targets whose input is text: `compile`, `import` and `tiers`.

use bpvm::Program;
use libfuzzer_sys::Corpus;
use xxhash_rust::xxh3::xxh3_64;

use crate::play::{self, Play};
use crate::repository::{self, Beside, CATALOG, MAIN};
use crate::{depth, wire};

/// The input's hash chooses the options, so that a finding can be repeated.
pub fn compile(input: &[u8]) {
    depth::begin();
    let (text, choice) = (wire::expand(input), xxh3_64(input));
    let compiled = repository::compile(&text, |options| {
        options.lints = choice & 1 == 0;
        (options.optimise, options.observable) = (choice & 6 != 0, choice & 14 == 0);
    });
    if choice & 0x70 == 0 {
        let draw = |catalog: &_| bpvm_pipeline::draw::<()>(MAIN, &mut Beside(&text), catalog, &Default::default());
        drop(CATALOG.with(draw).map(|pictures| pictures.all()));
    }
    if let Ok(compiled) = compiled {
        run_briefly(&compiled.program);
    }
}

pub fn import(input: &[u8]) {
    depth::begin();
    // A NUL parts two files, unless they are UTF-16.
    let parts = input.splitn(if input.is_ascii() { 2 } else { 1 }, |&byte| byte == 0);
    let files: Vec<_> = ["BP_Test.t3d", "BP_Other.t3d"].into_iter().zip(parts).collect();
    match bpvm::import(&files).inspect(|_| depth::reach("imported")) {
        Ok(imported) if !imported.report.contains("The result has mistakes") => {
            if let Ok(compiled) = repository::compile(imported.graph.as_bytes(), |_| ()) {
                run_briefly(&compiled.program);
            }
        }
        Ok(_) => {}
        Err(mistakes) => drop(mistakes.render(false)),
    }
}

fn run_briefly(program: &Program) {
    depth::reach("compiled and run");
    let mut play = Play::start(program);
    play.tick(&[0.5, 2.0]);
    play.finish();
}

/// Plain bytecode against optimised, or now and then observed, and then against native code.
pub fn tiers(input: &[u8]) -> Corpus {
    depth::begin();
    let (text, choice) = (wire::expand(input), xxh3_64(input));
    let Ok(plain) = repository::compile(&text, |options| options.optimise = false) else { return Corpus::Reject };
    let other = repository::compile(&text, |options| options.observable = choice & 7 == 0);
    let other = other.unwrap_or_else(|mistakes| panic!("only the plain tier compiles it:\n{mistakes}"));
    let Some(expected) = transcript(&plain.program) else { return Corpus::Keep };
    let compare = |tier: &'static str, program: &Program| {
        let Some(found) = transcript(program) else { return };
        depth::reach(tier);
        for line in 0..expected.len().max(found.len()) {
            assert_eq!(expected.get(line), found.get(line), "the {tier} tier differs at line {line}");
        }
    };
    compare("fast", &other.program);
    let native = if choice & 0x18 == 0 { &plain.program } else { &other.program };
    if play::go_native(native, choice >> 5 & 3 == 0) {
        compare("native", native);
    }
    Corpus::Keep
}

/// What a run says, with its state's hash after each frame, unless it meets a limit. Its last save must restore unchanged.
fn transcript(program: &Program) -> Option<Vec<String>> {
    let mut play = Play::start(program);
    for (frame, seconds) in [0.0, 0.25, 0.25, 1.0, 0.015625, 3.0].into_iter().enumerate() {
        if frame == 3 {
            play.poke();
        }
        play.tick(&[seconds]);
        play.said.push(format!("state {:016x}", play.world.state_hash()));
    }
    if !play.is_limited {
        match play::restore(program, &play.world.save()) {
            Ok(restored) => assert_eq!(restored.state_hash(), play.world.state_hash(), "restoring changed it"),
            Err(error) => assert_eq!(error, bpvm::Error::OutOfMemory, "its own save was refused"),
        }
    }
    let said = (!play.is_limited).then(|| std::mem::take(&mut play.said));
    play.finish();
    said
}
