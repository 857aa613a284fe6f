//! The importer as a [`Loader`], so that a program's files may be Unreal's text.

use std::io;
use std::path::Path;

use bpvm_compiler::diagnostics::{Problem, Sources};
use bpvm_compiler::model::{ForeignFile, IMPORTED, Loader, Translator};

use crate::convert::convert;
use crate::write::Layout;

/// Reads through another loader, and translates those of its files that are Unreal's.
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
        Some(&UnrealTranslator)
    }
}

struct UnrealTranslator;

impl Translator for UnrealTranslator {
    fn accepts(&self, path: &str) -> bool {
        let extension = Path::new(path).extension().unwrap_or_default();
        ["t3d", "copy", "uasset", "umap"].iter().any(|each| extension.eq_ignore_ascii_case(each))
    }

    fn translate(&self, files: &[ForeignFile], sources: &mut Sources) -> Result<Vec<String>, Problem> {
        Ok(convert(files, Layout::GraphForEachFile, sources)?.graphs)
    }

    fn build_id(&self) -> &str {
        env!("BPVM_SOURCE_HASH")
    }
}

/// The path of the file that messages call `name`.
pub fn source_path(name: &str) -> &str {
    name.strip_suffix(IMPORTED).filter(|path| UnrealTranslator.accepts(path)).unwrap_or(name)
}
