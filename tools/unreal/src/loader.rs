//! The importer as a [`Translator`], so that a program's files may be Unreal's text.

use bpvm_compiler::diagnostics::{Problem, Sources};
use bpvm_compiler::model::{ForeignFile, IMPORTED, Translator, is_unreal_file};

use crate::convert::convert;
use crate::write::Layout;

/// Translates Unreal's files into graph files.
pub struct UnrealTranslator;

impl Translator for UnrealTranslator {
    fn accepts(&self, path: &str) -> bool {
        is_unreal_file(path)
    }

    fn companion(&self, path: &str) -> Option<String> {
        Some(values_path(path))
    }

    fn translate(&self, files: &[ForeignFile], sources: &mut Sources) -> Result<Vec<String>, Problem> {
        Ok(convert(files, Layout::GraphForEachFile, sources)?.graphs)
    }

    fn build_id(&self) -> &str {
        env!("BPVM_SOURCE_HASH")
    }
}

/// The path of the file that may hold the defaults, components, timelines and tables of the export at `path`.
pub fn values_path(path: &str) -> String {
    format!("{path}.values")
}

/// The path of the file that messages call `name`.
pub fn source_path(name: &str) -> &str {
    name.strip_suffix(IMPORTED).filter(|path| is_unreal_file(path)).unwrap_or(name)
}
