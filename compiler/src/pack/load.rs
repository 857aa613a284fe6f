//! Tells a pack from a graph file, and uses its bytecode or its sources.

use std::path::Path;

use bpvm_vm::internal::LinkError;
use bpvm_vm::pack::{Pack, damaged};
use bpvm_vm::{Error, Host, Program};

use super::sources::with_sources;
use crate::check::launch::{Launch, Launched};
use crate::diagnostics::{Diagnostics, Problem, Span};
use crate::driver::{Compiled, Job};
use crate::model::{Loader, MemoizingLoader, import_notes};

/// Returns the file's bytes if it is a pack, or has a pack's extension.
fn find(path: &str, loader: &mut MemoizingLoader) -> Option<Vec<u8>> {
    let is_named = Path::new(path).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("bpk"));
    let is_pack = loader.look(path).as_ref().is_ok_and(|bytes| is_named || Pack::is_one(bytes));
    if is_pack { loader.take(path).ok() } else { None }
}

/// Loads the job's file if it is a pack whose bytecode suits the job. Otherwise calls `compile` on the graph files,
/// which may be the pack's sources.
pub fn load_or_compile<H: Host>(
    job: Job,
    loader: &mut dyn Loader,
    compile: impl FnOnce(Job, &mut MemoizingLoader) -> Result<Compiled<H>, Diagnostics>,
) -> Result<Compiled<H>, Diagnostics> {
    let loader = &mut MemoizingLoader::new(loader);
    let Some(bytes) = find(job.path, loader) else { return compile(job, loader) };
    let pack = Pack::open(&bytes).map_err(|error| refuse(job.path, &error))?;
    match bytecode(&pack, job).map_err(|error| refuse(job.path, &error))? {
        Some(compiled) => Ok(compiled),
        None => with_sources(&pack, job, loader, |job, loader| compile(job, &mut MemoizingLoader::new(loader))),
    }
}

/// Calls `work` on a job's graph files, which are the pack's sources if the job's file is a pack.
pub fn unpacked<T>(
    job: Job,
    loader: &mut dyn Loader,
    work: impl FnOnce(Job, &mut dyn Loader) -> Result<T, Diagnostics>,
) -> Result<T, Diagnostics> {
    let mut loader = MemoizingLoader::new(loader);
    let Some(bytes) = find(job.path, &mut loader) else { return work(job, &mut loader) };
    with_sources(&Pack::open(&bytes).map_err(|error| refuse(job.path, &error))?, job, &mut loader, work)
}

/// Links the pack's bytecode. Returns `None` if the sources must be compiled instead: the job's options differ, the
/// bytecode is outdated, or the host lacks something that only the compiler can point at.
fn bytecode<H: Host>(pack: &Pack, job: Job) -> Result<Option<Compiled<H>>, Error> {
    let Job { catalog, options, .. } = job;
    let has_flags = options.launch.as_ref().is_some_and(|launch| *launch != Launch::default());
    if has_flags || options.lints || options.audited || !options.externs.is_empty() || !catalog.host.mistakes.is_empty()
    {
        return Ok(None);
    }
    let (header, code) = match pack.code() {
        Err(Error::OutdatedPack) => return Ok(None),
        read => read?,
    };
    let launched = options.launch.as_ref().and(header.actor).map(|class| Launched { class, ..Launched::default() });
    let is_as_asked = header.is_optimised == job.is_optimised() && code.is_observable == options.observable;
    if !is_as_asked || launched.is_some() != options.launch.is_some() {
        return Ok(None);
    }
    let main_file = pack.files[0].name.to_owned();
    let notes = pack.files.iter().flat_map(|file| import_notes(file.name, file.text));
    match Program::link(code, catalog) {
        Ok(program) => Ok(Some(Compiled::ready(program, launched, main_file, notes.collect()))),
        Err(LinkError::Unlinked(_)) => Ok(None),
        Err(LinkError::Invalid(error)) => Err(damaged(error)),
    }
}

fn refuse(path: &str, error: &Error) -> Diagnostics {
    Problem::new(Span::NOWHERE, format!("cannot load `{path}`: {error}")).alone()
}
