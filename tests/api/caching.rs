//! A cache in a host's hands.

use bpvm::{Cache, Library, Options, World};

const GRAPH: &str = r#"(version: 1, blueprints: {"Kite": (graph: {
    "begin": (node: "Event BeginPlay", then: "say"),
    "say":   (node: "PrintString", wires: {"InString": "Wind() / 2"}),
})})"#;

fn run(library: &Library, cache: &Cache) -> Result<String, bpvm::Diagnostics> {
    let mut options = Options::default();
    options.cache = Some(cache.clone());
    let mut world = World::new(&bpvm::compile("a.ron", &mut [("a.ron", GRAPH)].as_slice(), library, &options)?.program);
    world.spawn(&mut (), "Kite").unwrap();
    Ok(world.take_output()[0].to_string())
}

fn wind<T: bpvm::Data + Copy + Send + Sync + 'static>(speed: T) -> Library {
    let mut library = Library::new();
    library.pure("Wind", [], move || speed);
    library
}

#[test]
fn a_changed_signature_misses_and_a_changed_body_hits() {
    let cache = Cache::memory();
    assert_eq!(run(&wind(7), &cache).unwrap(), "3");
    assert_eq!(run(&wind(7.0), &cache).unwrap(), "3.5");
    assert_eq!(run(&wind(9), &cache).unwrap(), "4");
    assert!(run(&Library::new(), &cache).unwrap_err().to_string().contains("Wind"));
    let whole = &cache.stats()[0];
    assert_eq!((whole.hits, whole.misses, whole.writes), (1, 3, 2));
    assert!(whole.bytes_read > 0 && whole.bytes_written > whole.bytes_read);
}

#[test]
fn dropping_a_cache_flushes_it_and_paths_are_beside_its_description() {
    let folder = tempfile::tempdir().unwrap();
    let layers = folder.path().join("layers.ron");
    for layer in [r#"Memory(boot: "boot")"#, r#"Background(Folder(path: "near", env: "NOT_SET"))"#] {
        std::fs::write(&layers, format!("\u{FEFF}(version: 1,\r\nlayers: [{layer}])")).unwrap();
        for hits in [0, 1] {
            let cache = Cache::from_file(&layers).unwrap();
            run(&wind(7), &cache).unwrap();
            assert_eq!((cache.stats()[0].hits, cache.take_notice()), (hits, None));
        }
    }
    assert!(folder.path().join("boot").is_file() && folder.path().join("near").is_dir());
}

#[test]
fn threads_share_a_cache() {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::folder(&folder);
    std::thread::scope(|scope| {
        (0..8).for_each(|_| _ = scope.spawn(|| assert_eq!(run(&wind(8), &cache).unwrap(), "4")));
    });
    assert_eq!((cache.stats()[0].hits + cache.stats()[0].misses, cache.take_notice()), (8, None));
}

#[test]
fn a_folder_that_cannot_be_made_gives_one_notice() {
    let cache = Cache::folder("Cargo.toml/cache");
    let notices = [(); 2].map(|()| run(&wind(8), &cache).map(|_| cache.take_notice().is_some()).unwrap());
    assert_eq!(notices, [true, false]);
}
