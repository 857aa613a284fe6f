//! Stands in for the importer when the feature `unreal` is off, so that Unreal's files get a clear error.

use std::io;
use std::path::Path;

use bpvm_compiler::diagnostics::{Problem, Sources};
use bpvm_compiler::model::{ForeignFile, Loader, Translator};

/// Reads through another loader, and refuses those of its files that are Unreal's.
pub struct UnrealLoader<'l>(pub &'l mut dyn Loader);

impl Loader for UnrealLoader<'_> {
    fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        self.0.read(path)
    }

    fn resolve(&mut self, from: &str, import: &str) -> String {
        self.0.resolve(from, import)
    }

    fn identify(&mut self, path: &str) -> String {
        self.0.identify(path)
    }

    fn translator(&self) -> Option<&'static dyn Translator> {
        Some(&MissingImporter)
    }
}

struct MissingImporter;

impl Translator for MissingImporter {
    fn accepts(&self, path: &str) -> bool {
        let extension = Path::new(path).extension().unwrap_or_default();
        ["t3d", "copy", "uasset", "umap"].iter().any(|each| extension.eq_ignore_ascii_case(each))
    }

    fn translate(&self, files: &[ForeignFile], _: &mut Sources) -> Result<Vec<String>, Problem> {
        let Some(file) = files.first() else { return Ok(Vec::new()) };
        let problem =
            file.unreadable("it is a file of Unreal's, and bpvm was built without the cargo feature `unreal`");
        Err(problem.help("turn that feature on, or make a graph file of it with `bpvm import`"))
    }

    fn build_id(&self) -> &str {
        "none"
    }
}
