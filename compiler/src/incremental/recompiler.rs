//! Compiles one program again and again, and parses, checks and optimises only what has changed.
//!
//! Declaring, lowering and linking are done anew each time, since they number the whole program's types, texts and sites in order.

use bpvm_vm::Host;

use super::Work;
use crate::diagnostics::Diagnostics;
use crate::driver::{Built, Job, Memos};
use crate::model::syntax::File;
use crate::model::{Edit, Editable, Loader};

#[derive(Default)]
pub struct Recompiler {
    read: Option<Read>,
    memos: Memos,
    /// How many nodes the library had, which the memos know by their numbers and names.
    library_size: usize,
    work: Work,
}

/// The files of a job.
struct Read {
    inputs: Inputs,
    texts: Editable,
    files: Vec<File>,
}

/// What decides which texts a job has, and what they declare.
#[derive(PartialEq)]
struct Inputs {
    path: String,
    externs: Vec<String>,
    host_externs: Option<String>,
    exports: Option<String>,
}

impl Recompiler {
    /// Gives what [`Job::build`] would. Any job will do, but only one that is like the last is quick.
    pub fn build<H: Host>(&mut self, job: Job, loader: &mut dyn Loader) -> Result<Built<H>, Diagnostics> {
        if self.library_size != job.catalog.nodes().len() {
            *self = Self { library_size: job.catalog.nodes().len(), ..Self::default() };
        }
        self.work = Work::default();
        self.read(job, loader);
        let is_sound = |read: &&Read| read.texts.problems().next().is_none() && job.catalog.host.mistakes.is_empty();
        let Some(Read { texts, files, .. }) = self.read.as_ref().filter(is_sound) else {
            self.work.is_from_scratch = true;
            return job.build(loader);
        };
        self.memos.functions.misses = 0;
        let built = job.rebuild(files, texts.tree.clone(), texts.sources.clone(), &mut self.memos);
        self.work.graphs_checked = self.memos.graphs.misses;
        self.work.functions_optimised = self.memos.functions.misses;
        built
    }

    /// What the latest compilation has had to do.
    pub fn work(&self) -> Work {
        self.work
    }

    fn read(&mut self, job: Job, loader: &mut dyn Loader) {
        let host = &job.catalog.host;
        let inputs = Inputs {
            path: job.path.to_owned(),
            externs: job.options.externs.clone(),
            host_externs: host.externs.clone(),
            exports: host.exports.clone(),
        };
        if let Some(read) = self.read.as_mut().filter(|read| read.inputs == inputs)
            && let Some(edits) = read.texts.update(loader)
        {
            self.work.graphs_parsed = edits.len();
            for edit in &edits {
                self.memos.graphs.forget(edit.owner);
            }
            return Edit::apply_all(edits, &mut read.files);
        }
        self.work.is_from_scratch = true;
        self.memos.graphs = Default::default();
        // The old files go first, so that the two never take memory at once.
        self.read = None;
        self.read = Editable::read(job.tree(loader), host, loader).map(|(texts, files)| Read { inputs, texts, files });
    }
}
