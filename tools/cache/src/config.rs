//! Reads the description of a cache, and stacks its layers.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ron::extensions::Extensions;
use serde::Deserialize;

use super::archive::Archive;
use super::backend::{Backend, Notice, Retention, Store};
use super::counts::{Counted, Counter};
use super::folder::{COUNTS, Folder};
use super::memory::Memory;
use super::upkeep::Place;
use super::wrappers::{Background, Checksum, Hierarchy, Inner, ShortKeys, Verifying};
use super::{Cache, Layers};
use bpvm_compiler::diagnostics::{Diagnostics, Problem, Span};
use bpvm_compiler::model::{self, Files, Loader};

const USUAL: &str = "(version: 1, layers: [Folder(), Background(Folder(shared: true))])";
const MEGABYTES: f64 = 1024.0;
const DAYS: f64 = 30.0;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    version: u32,
    layers: Vec<Layer>,
    #[serde(default)]
    pub verify: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
enum Layer {
    Memory {
        boot: Option<PathBuf>,
        max_megabytes: Option<f64>,
    },
    Folder {
        path: Option<PathBuf>,
        env: Option<String>,
        #[serde(default)]
        shared: bool,
        #[serde(default)]
        read_only: bool,
        max_megabytes: Option<f64>,
        max_days: Option<f64>,
    },
    Archive {
        path: PathBuf,
    },
    Hierarchy(Vec<Layer>),
    Background(Box<Layer>),
}

impl Config {
    pub fn memory() -> Self {
        Self::of(Layer::Memory { boot: None, max_megabytes: None })
    }

    pub fn folder(path: &Path) -> Self {
        let path = Some(path.to_owned());
        Self::of(Layer::Folder {
            path,
            env: None,
            shared: false,
            read_only: false,
            max_megabytes: None,
            max_days: None,
        })
    }

    fn of(layer: Layer) -> Self {
        Self { version: 1, layers: vec![layer], verify: false }
    }

    /// With no file, the usual one.
    pub fn read(path: Option<&Path>) -> Result<Self, Diagnostics> {
        let name = path.unwrap_or(Path::new("")).to_string_lossy();
        let refuse =
            |cause: String| Problem::new(Span::NOWHERE, format!("cannot read the cache's layers from {cause}")).alone();
        let read = |_| model::text(&Files.read(&name).map_err(|error| error.to_string())?);
        let text = path.map_or(Ok(USUAL.to_owned()), read).map_err(|cause| refuse(format!("`{name}`: {cause}")))?;
        let ron = ron::Options::default().with_default_extension(Extensions::IMPLICIT_SOME);
        let mut config: Self =
            ron.from_str(&text).map_err(|error| refuse(format!("`{name}:{}`: {}", error.span.start, error.code)))?;
        if config.version != 1 {
            return Err(refuse(format!("`{name}`: it has version {}, and this bpvm reads only 1", config.version)));
        }
        let mut variables = [Some("BPVM_CACHE_DIR"), Some("BPVM_SHARED_CACHE_DIR")];
        let base = path.and_then(Path::parent).unwrap_or(Path::new(""));
        config.layers.retain_mut(|layer| layer.locate(base, &mut variables));
        Ok(config)
    }

    pub fn open(self) -> Cache {
        let mut stack = Stack::default();
        let hierarchy = |stack: &mut Stack| stack.layer(Layer::Hierarchy(self.layers));
        let top = if self.verify {
            stack.counted("verifying", |stack| Verifying { inner: hierarchy(stack), notice: stack.notice.clone() })
        } else {
            hierarchy(&mut stack)
        };
        Cache(Arc::new(Layers { top, counters: stack.counters, places: stack.places, notice: stack.notice }))
    }
}

impl Layer {
    /// Settles its paths, and says whether it is anywhere. The first local and the first shared folder take the `variables`.
    fn locate(&mut self, base: &Path, variables: &mut [Option<&str>; 2]) -> bool {
        match self {
            Self::Memory { boot, .. } => *boot = boot.as_ref().map(|boot| base.join(boot)),
            Self::Archive { path } => *path = base.join(&path),
            Self::Folder { path, env, shared, .. } => {
                let variable = env.as_deref().or_else(|| variables[usize::from(*shared)].take());
                let given = variable.and_then(env::var_os).filter(|value| !value.is_empty()).map(PathBuf::from);
                let usual = || Some(dirs::cache_dir().filter(|_| !*shared)?.join("bpvm"));
                *path = given.or_else(|| Some(base.join(path.as_ref()?))).or_else(usual);
                return path.is_some();
            }
            Self::Hierarchy(levels) => levels.retain_mut(|level| level.locate(base, variables)),
            Self::Background(inner) => return inner.locate(base, variables),
        }
        true
    }
}

#[derive(Default)]
struct Stack {
    counters: Vec<Arc<Counter>>,
    places: Vec<Place>,
    notice: Notice,
    depth: usize,
}

impl Stack {
    fn layer(&mut self, layer: Layer) -> Inner {
        let notice = self.notice.clone();
        let keep = |megabytes: Option<f64>, days: Option<f64>| {
            Retention::new(megabytes.or(Some(MEGABYTES)), days.or(Some(DAYS)))
        };
        let place =
            |name, store: Arc<dyn Store>| Place { name, store, is_shared: false, is_read_only: false, counts: None };
        match layer {
            Layer::Memory { boot, max_megabytes } => {
                let name = boot.as_ref().map_or("memory".to_owned(), |boot| format!("memory {}", boot.display()));
                self.store(place(name, Arc::new(Memory::new(boot, keep(max_megabytes, None).bytes, notice))))
            }
            Layer::Folder { path, shared: is_shared, read_only: is_read_only, max_megabytes, max_days, .. } => {
                let (path, keep) = (path.unwrap_or_default(), keep(max_megabytes, max_days));
                let name = format!("{}folder {}", if is_shared { "shared " } else { "" }, path.display());
                let counts = (!is_shared && !is_read_only).then(|| path.join(COUNTS));
                let folder = Folder { path, is_shared, is_read_only, keep, notice, written: 0.into() };
                self.store(Place { is_shared, is_read_only, counts, ..place(name, Arc::new(folder)) })
            }
            Layer::Archive { path } => match Archive::open(&path) {
                Ok(archive) => self.store(Place {
                    is_read_only: true,
                    ..place(format!("archive {}", path.display()), Arc::new(archive))
                }),
                Err(error) => {
                    notice.cannot("read", &path, &error);
                    Arc::new(Hierarchy(Vec::new()))
                }
            },
            Layer::Hierarchy(levels) => self
                .counted("hierarchy", |stack| Hierarchy(levels.into_iter().map(|level| stack.layer(level)).collect())),
            Layer::Background(inner) => self.counted("background", |stack| Background::new(stack.layer(*inner))),
        }
    }

    /// Each store has checks of its own, so that a damaged entry in one falls through to the next.
    fn store(&mut self, place: Place) -> Inner {
        let (name, store) = (place.name.clone(), place.store.clone());
        self.places.push(place);
        self.counted("short keys", |stack| ShortKeys {
            inner: stack.counted("checksum", |stack| Checksum {
                inner: Arc::new(Counted { inner: store, counter: stack.counter(&name) }),
            }),
        })
    }

    fn counted<B: Backend + 'static>(&mut self, name: &str, make: impl FnOnce(&mut Self) -> B) -> Inner {
        let counter = self.counter(name);
        self.depth += 1;
        let inner = Arc::new(make(self));
        self.depth -= 1;
        Arc::new(Counted { inner, counter })
    }

    fn counter(&mut self, name: &str) -> Arc<Counter> {
        let kind = name.split(' ').next().unwrap_or_default();
        let namesakes = self.counters.iter().filter(|other| other.read().name.starts_with(kind)).count();
        let counter = Arc::new(Counter::new(name.to_owned(), self.depth, format!("{kind} {namesakes}")));
        self.counters.push(counter.clone());
        counter
    }
}
