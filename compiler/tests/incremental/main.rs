//! A checker and a recompiler give what starting from scratch does, and redo no more than they must.

mod edits;
mod random;
mod work;

use std::collections::BTreeMap;
use std::io;

use bpvm_compiler::driver::{Built, Job};
use bpvm_compiler::incremental::{Checker, Recompiler, Work};
use bpvm_compiler::{Diagnostics, Files, Loader, Options};
use bpvm_vm::catalog::Catalog;

/// Texts in memory, and behind them the disk.
#[derive(Default)]
struct Texts(BTreeMap<String, String>);

impl Loader for Texts {
    fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        if !self.0.contains_key(path) {
            self.0.insert(path.to_owned(), String::from_utf8(Files.read(path)?).map_err(io::Error::other)?);
        }
        Ok(self.0[path].clone().into_bytes())
    }
}

/// A program that is being edited.
struct Session {
    path: String,
    texts: Texts,
    catalog: Catalog,
    options: Options,
    checker: Checker,
    recompiler: Recompiler,
}

impl Session {
    fn new(path: &str, texts: Texts) -> Self {
        let mut catalog = Catalog::standard();
        catalog.host.stand_ins = true;
        let options = Options { lints: true, ..Options::default() };
        let checker = Checker::new(path, catalog.clone(), options.clone());
        Self { path: path.to_owned(), texts, catalog, options, checker, recompiler: Recompiler::default() }
    }

    /// Checks the texts, and fails if a check from scratch differs.
    fn check(&mut self) -> Result<(Diagnostics, Work), String> {
        let found = self.checker.check(&mut self.texts);
        let expected =
            Job { path: &self.path, catalog: &self.catalog, options: &self.options }.mistakes(&mut self.texts);
        if found != expected {
            return Err(format!("the checker gave:\n{found}\n\nand from scratch there is:\n{expected}"));
        }
        Ok((found, self.checker.work()))
    }

    /// Compiles the texts, and fails if a compilation from scratch differs. Says whether there is a program.
    fn compile(&mut self) -> Result<(bool, Work), String> {
        let job = Job { path: &self.path, catalog: &self.catalog, options: &self.options };
        let all = |built: Built<()>| {
            let code = built.compiled.program.code();
            (code.to_bytes(), code.files.clone(), built.compiled.advice.clone())
        };
        let found = self.recompiler.build(job, &mut self.texts).map(all);
        if found != job.build(&mut self.texts).map(all) {
            return Err(format!("the recompiler's result differs, after {:?}", self.recompiler.work()));
        }
        Ok((found.is_ok(), self.recompiler.work()))
    }
}
