//! Packs in a host's hands, and packs that lie.

use bpvm::{Error, Files, Library, Program, Settings, World};
use bpvm_vm::bytecode::{Code, Member, Type, TypeId};
use bpvm_vm::pack::{CodeHeader, File, Pack};

const GRAPH: &str = r#"(version: 1, blueprints: {"Kite": (graph: {
    "begin": (node: "Event BeginPlay", then: "say"),
    "say":   (node: "PrintString", wires: {"InString": "Wind() / 2"}),
})})"#;

fn wind<T: bpvm::Data + Copy + Send + Sync + 'static>(speed: T) -> Library {
    let mut library = Library::new();
    library.pure("Wind", [], move || speed);
    library
}

fn kite() -> Vec<u8> {
    bpvm::pack("kite.ron", &mut [("kite.ron", GRAPH)].as_slice(), &wind(0), &Default::default()).unwrap()
}

fn says(program: &Program) -> String {
    let mut world = World::new(program);
    world.spawn(&mut (), "Kite").unwrap();
    world.take_output()[0].to_string()
}

#[test]
fn externs_are_linked_by_name_and_signature() {
    let mut larger = Library::new();
    larger.pure("Rain", [], || true);
    larger.pure("Wind", [], || 7);
    assert_eq!(says(&Program::from_pack(&kite(), &larger).unwrap()), "3");
    for (library, cause) in
        [(wind(7.0), "the host has `pure Wind() -> ReturnValue: Float`"), (Library::new(), "has no `Wind`")]
    {
        let refusal = Program::from_pack(&kite(), &library).unwrap_err();
        assert!(matches!(&refusal, Error::Mismatch(message) if message.contains(cause)), "{refusal}");
    }
    assert_eq!(says(&bpvm::load_pack(&kite(), &wind(7.0)).unwrap()), "3.5");
    assert!(bpvm::load_pack(&kite(), &Library::<()>::new()).unwrap_err().to_string().contains("kite.ron:3"));
}

#[test]
fn another_releases_pack_needs_the_compiler() {
    let old = Pack { build: "another", compiled: b"another's bytecode", ..Pack::open(&kite()).unwrap() }.seal();
    assert_eq!(Program::from_pack(&old, &wind(7)).unwrap_err(), Error::OutdatedPack);
    assert_eq!(says(&bpvm::load_pack(&old, &wind(7)).unwrap()), "3");
    let rebuilt = bpvm::pack("old.bpk", &mut [("old.bpk", old)].as_slice(), &Library::<()>::new(), &Default::default());
    assert!(rebuilt.unwrap() == kite(), "the pack has kept the host's declarations");
}

#[test]
fn a_packs_sources_reach_no_file_outside_it() {
    let (folder, bytes) = (tempfile::tempdir().unwrap(), kite());
    let mut pack = Pack { build: "another", ..Pack::open(&bytes).unwrap() };
    pack.files[0].text = r#"(version: 1, imports: ["graphs/demos/door.ron"])"#;
    std::fs::write(folder.path().join("it.bpk"), pack.seal()).unwrap();
    let mistakes = bpvm::compile_file(folder.path().join("it.bpk"), &wind(7)).unwrap_err();
    assert!(mistakes.to_string().contains("not in the pack"), "{mistakes}");
}

#[test]
fn a_pack_has_at_most_10000_files_whose_names_have_at_most_4096_bytes() {
    let bytes = kite();
    let opens = |files: usize, length: usize| {
        let (mut pack, name) = (Pack::open(&bytes).unwrap(), "n".repeat(length));
        pack.files.resize_with(files, || File { name: &name, text: "(version: 1)", imports: Vec::new() });
        Program::from_pack(&pack.seal(), &wind(7)).is_ok()
    };
    assert_eq!([opens(10_000, 1), opens(10_001, 1)], [true, false]);
    assert_eq!([opens(2, 4096), opens(2, 4097)], [true, false]);
}

#[test]
fn every_flipped_byte_and_every_cut_is_refused() {
    let (whole, library) = (kite(), wind(7));
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= 1 << (at % 8);
        for bytes in [&flipped, &whole[..at]] {
            assert!(matches!(Program::from_pack(bytes, &library), Err(Error::BadPack(_))), "at {at}");
        }
    }
}

/// Whatever gets past the verifier must also run without harm.
#[test]
fn forged_bytecode_is_refused_or_harmless() {
    let (library, mut dice) = (Library::<()>::new(), fastrand::Rng::with_seed(10));
    let rounds = std::env::var("BPVM_FORGERIES").map_or(600, |count| count.parse().unwrap());
    let mut loaded = 0;
    for demo in ["inventory", "waves", "dialogue"] {
        let bytes = bpvm::pack(&format!("graphs/demos/{demo}.ron"), &mut Files, &library, &Default::default()).unwrap();
        let pack = Pack::open(&bytes).unwrap();
        let (label, _) = pack.code().unwrap();
        for _ in 0..rounds / 3 {
            let (mut compiled, at) = (pack.compiled.to_vec(), dice.usize(..pack.compiled.len()));
            compiled[at] = if dice.bool() { dice.u8(..24) } else { compiled[at] ^ (1 << dice.u8(..8)) };
            let forged = Pack { compiled: &compiled, ..Pack::open(&bytes).unwrap() }.seal();
            let Ok(program) = Program::from_pack(&forged, &library) else { continue };
            let mut settings = Settings::default();
            (settings.max_steps, settings.max_memory, settings.allocator) =
                (10_000, 1 << 20, bpvm::Allocator::Checking);
            let mut world = World::with_settings(&program, settings);
            let _ = world.spawn(&mut (), label.actor.as_ref().unwrap());
            (0..5).for_each(|_| _ = world.tick(&mut (), 0.5));
            assert_eq!(world.drop_and_count_leaked_bytes(), 0);
            loaded += 1;
        }
    }
    assert!((1..rounds).contains(&loaded), "{loaded}");
}

/// A pack of empty code whose table of types goes on with these.
fn with_types(more: impl IntoIterator<Item = Type>) -> Result<Program, Error> {
    let (code, bytes) = (Code::default(), kite());
    let table =
        |types: &[Type]| postcard::to_stdvec(&types.iter().map(|ty| (ty, None::<u32>)).collect::<Vec<_>>()).unwrap();
    let mut types: Vec<Type> = code.types.ids().map(|id| code.types[id].clone()).collect();
    let rest = code.to_bytes().split_off(table(&types).len());
    types.extend(more);
    let label = postcard::to_stdvec(&CodeHeader { is_optimised: true, actor: None, files: Vec::new() }).unwrap();
    let compiled = [label, table(&types), rest].concat();
    Program::from_pack(&Pack { compiled: &compiled, ..Pack::open(&bytes).unwrap() }.seal(), &Library::new())
}

#[test]
fn types_that_no_compiler_would_make_are_refused() {
    let new = |index: u32| TypeId(TypeId::LAST_BUILT_IN.0 + 1 + index);
    let before = |index: u32| index.checked_sub(1).map_or(TypeId::INT, new);
    let of = |types: &[TypeId]| Type::Struct {
        name: "S".to_owned(),
        members: types.iter().map(|&ty| Member { name: "M".to_owned(), ty, offset: 99 }).collect(),
    };
    assert!(with_types([of(&[new(1), new(2)]), Type::Array(new(0)), of(&[TypeId::VECTOR])]).is_ok());
    for (what, types) in [
        ("a struct in itself", vec![of(&[new(1)]), of(&[new(0)])]),
        ("an array of itself", vec![Type::Array(new(0))]),
        ("a missing type", vec![of(&[new(5)])]),
        ("a type twice", vec![Type::Int]),
        ("deep arrays", (0..100_000).map(|index| Type::Array(before(index))).collect()),
        ("deep structs", (0..100_000).map(|index| of(&[new(index + 1)])).chain([of(&[])]).collect()),
        ("doubling maps", (0..40).map(|index| Type::Map(before(index), before(index))).collect()),
        ("doubling structs", (0..40).map(|index| of(&[before(index); 2])).collect()),
    ] {
        assert!(matches!(with_types(types), Err(Error::BadPack(_))), "{what}");
    }
}
