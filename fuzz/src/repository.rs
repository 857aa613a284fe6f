//! The repository's own graph files, and compiling a text among them.

use std::path::Path;
use std::sync::LazyLock;
use std::{fs, io};

use bpvm::{Compiled, Diagnostics, Library, Loader, Options};
use bpvm_vm::catalog::Catalog;

pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// What an input is called while it is compiled.
pub const MAIN: &str = "fuzzed.ron";

/// The path and text of each, in the same order on any system.
pub static GRAPHS: LazyLock<Vec<(String, String)>> =
    LazyLock::new(|| ["tests/graphs", "graphs/demos"].iter().flat_map(|folder| files(folder, "ron")).collect());

thread_local! {
    /// The standard nodes, and a stand-in for any extern.
    pub static CATALOG: Catalog = {
        let mut catalog = Library::<()>::new().catalog();
        catalog.host.stand_ins = true;
        catalog
    };
}

pub fn files(folder: &str, extension: &str) -> Vec<(String, String)> {
    let entries = walkdir::WalkDir::new(Path::new(ROOT).join(folder)).sort_by_file_name();
    let paths = entries.into_iter().map(|entry| entry.expect("the repository can be read").into_path());
    let read = |path: &Path| Some((path.strip_prefix(ROOT).ok()?.to_str()?.to_owned(), fs::read_to_string(path).ok()?));
    paths.filter(|path| path.extension().is_some_and(|own| own == extension)).filter_map(|path| read(&path)).collect()
}

/// Gives the input as [`MAIN`], and lets it import any of [`GRAPHS`] by the end of its path.
pub struct Beside<'a>(pub &'a [u8]);

impl Loader for Beside<'_> {
    fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        let other = || GRAPHS.iter().find(|(own, _)| own.ends_with(path)).map(|(_, text)| text.as_bytes());
        let bytes = if path == MAIN { Some(self.0) } else { other() };
        bytes.map(<[u8]>::to_vec).ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

/// Panics if the verifier refuses what the compiler made, or if the mistakes cannot be shown.
pub fn compile(text: &[u8], choose: impl FnOnce(&mut Options)) -> Result<Compiled, Diagnostics> {
    let mut options = Options::default();
    choose(&mut options);
    let compiled = CATALOG.with(|catalog| bpvm_pipeline::compile(MAIN, &mut Beside(text), catalog, &options));
    let said = compiled.as_ref().map_or_else(|mistakes| mistakes, |compiled| &compiled.advice).render(false);
    assert!(!said.contains("note: this is a bug in bpvm"), "{said}");
    assert!(compiled.is_ok() || !said.is_empty(), "it was refused with no reason");
    compiled
}
