//! Gives the compiler the sources in a pack. Whatever they import, they reach no file outside it.

use std::io;

use bpvm_vm::pack::Pack;
use foldhash::{HashMap, HashSet};

use crate::driver::{Job, Options};
use crate::model::{Loader, Translator};

/// Calls `work` with a job and a loader for the pack's sources. The job keeps `job`'s options, and its host's
/// declarations if it has any; otherwise it gets those in the pack.
pub fn with_sources<T>(
    pack: &Pack,
    job: Job,
    loader: &mut dyn Loader,
    work: impl FnOnce(Job, &mut dyn Loader) -> T,
) -> T {
    let mut catalog = job.catalog.clone();
    catalog.host.externs = catalog.host.externs.or(pack.host.map(str::to_owned));
    let roots = pack.files[1..pack.roots as usize].iter().map(|file| file.name.to_owned());
    let options =
        Options { externs: roots.chain(job.options.externs.iter().cloned()).collect(), ..job.options.clone() };
    let imports = pack
        .files
        .iter()
        .flat_map(|from| from.imports.iter().map(|&(import, to)| ((from.name, import), pack.files[to as usize].name)));
    let mut packed = PackLoader {
        texts: pack.files.iter().map(|file| (file.name, file.text)).collect(),
        imports: imports.collect(),
        outside: job.options.externs.iter().cloned().collect(),
        loader,
    };
    work(Job { path: pack.files[0].name, catalog: &catalog, options: &options }, &mut packed)
}

struct PackLoader<'a> {
    texts: HashMap<&'a str, &'a str>,
    imports: HashMap<(&'a str, &'a str), &'a str>,
    /// The paths that are read through `loader`: the job's externs, and any of their imports that the pack lacks.
    outside: HashSet<String>,
    loader: &'a mut dyn Loader,
}

impl Loader for PackLoader<'_> {
    fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        if self.outside.contains(path) {
            return self.loader.read(path);
        }
        let missing = || io::Error::new(io::ErrorKind::NotFound, "it is not in the pack");
        self.texts.get(path).map(|text| text.as_bytes().to_vec()).ok_or_else(missing)
    }

    fn resolve(&mut self, from: &str, import: &str) -> String {
        if !self.outside.contains(from) {
            return (*self.imports.get(&(from, import)).unwrap_or(&import)).to_owned();
        }
        let path = self.loader.resolve(from, import);
        if !self.texts.contains_key(&*path) {
            self.outside.insert(path.clone());
        }
        path
    }

    fn identify(&mut self, path: &str) -> String {
        if self.texts.contains_key(path) || !self.outside.contains(path) {
            path.to_owned()
        } else {
            self.loader.identify(path)
        }
    }

    fn translator(&self) -> Option<&'static dyn Translator> {
        self.loader.translator()
    }
}
