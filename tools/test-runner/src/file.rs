//! Compiles one file for testing, and runs its tests in turn.

use std::path::Path;
use std::time::Instant;

use bpvm_compiler::{Compiled, Diagnostics, Files, Loader};
use bpvm_pipeline::Options;
use bpvm_vm::{Host, Library, Program};

use crate::case::TestCase;
use crate::discover::{self, TestFunction};
use crate::options::TestOptions;
use crate::run::{self, TestRun};
use crate::suite::TestSuite;

/// The tests that one graph file declares, compiled against a host's library.
pub struct GraphTests<H: Host = ()> {
    /// How they are run.
    pub options: TestOptions,
    path: String,
    program: Program<H>,
    tests: Vec<TestFunction>,
}

impl<H: Host> GraphTests<H> {
    /// Compiles a graph file or pack, and all that it imports.
    pub fn compile_file(path: impl AsRef<Path>, library: &Library<H>) -> Result<Self, Diagnostics> {
        Self::compile(&path.as_ref().to_string_lossy(), &mut Files, library, &Options::default())
    }

    /// Compiles the file at `path`, and all that it imports, from any source of files.
    pub fn compile(
        path: &str,
        loader: &mut dyn Loader,
        library: &Library<H>,
        options: &Options,
    ) -> Result<Self, Diagnostics> {
        let mut options = options.clone();
        options.audited = true;
        Ok(Self::of(path, bpvm_pipeline::compile(path, loader, &library.catalog(), &options)?))
    }

    /// Finds the tests of a program that was compiled with `Options::audited`.
    #[doc(hidden)]
    pub fn of(path: &str, compiled: Compiled<H>) -> Self {
        let tests = discover::tests(compiled.program.code(), &compiled.main_file);
        Self { options: TestOptions::default(), path: path.to_owned(), program: compiled.program, tests }
    }

    /// The file's path.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The program, from which a host takes typed handles, or on which it turns on the native tier.
    pub fn program(&self) -> &Program<H> {
        &self.program
    }

    /// The names of the tests that the filters select, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.selected().map(|test| &*test.name)
    }

    /// Runs each test in a new world. `host` is called once for each: it makes the host's state, and
    /// [plays](TestRun::play) the test with that. If it panics, or one of the host's nodes does, only that test fails.
    pub fn run(&self, host: impl FnMut(&mut TestRun<'_, H>)) -> TestSuite {
        self.run_reporting(host, |_| ())
    }

    /// Like [`GraphTests::run`], and shows `report` each result as soon as it is known.
    pub fn run_reporting(
        &self,
        mut host: impl FnMut(&mut TestRun<'_, H>),
        mut report: impl FnMut(&TestCase),
    ) -> TestSuite {
        let start = Instant::now();
        let mut cases = Vec::new();
        for test in self.selected() {
            let case = run::run(test, &self.program, &self.options, &mut host);
            report(&case);
            cases.push(case);
        }
        let filtered_out = self.tests.len() - cases.len();
        TestSuite::new(&self.path, cases, filtered_out, start.elapsed())
    }

    fn selected(&self) -> impl Iterator<Item = &TestFunction> {
        self.tests.iter().filter(|test| self.options.selects(&test.name))
    }
}

impl<H: Host> std::fmt::Debug for GraphTests<H> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("GraphTests").field("path", &self.path).finish_non_exhaustive()
    }
}
