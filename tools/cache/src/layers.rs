//! Builds the stack of backends that a configuration describes.

use std::path::PathBuf;
use std::sync::Arc;

use crate::archive::Archive;
use crate::backend::{Backend, Notice, Retention, Store};
use crate::config::{Config, LayerConfig};
use crate::counts::{Counted, Counter};
use crate::folder::{COUNTS, Folder};
use crate::memory::Memory;
use crate::wrappers::{Background, Checksum, Hierarchy, SharedBackend, ShortKeys, Verifying};

/// How much a store keeps, unless its configuration says otherwise.
const DEFAULT_MEGABYTES: f64 = 1024.0;
const DEFAULT_DAYS: f64 = 30.0;

/// All that a cache holds. Dropping it flushes it.
pub struct Layers {
    pub top: Arc<dyn Backend>,
    /// A counter for each layer, in preorder.
    pub counters: Vec<Arc<Counter>>,
    pub stores: Vec<NamedStore>,
    pub notice: Notice,
}

impl Drop for Layers {
    fn drop(&mut self) {
        self.top.flush();
    }
}

/// One of a cache's stores.
pub struct NamedStore {
    pub name: String,
    pub store: Arc<dyn Store>,
    pub is_shared: bool,
    pub is_read_only: bool,
    /// The file in which the command's runs record their counts, if this store can hold one.
    pub counts: Option<PathBuf>,
}

impl Layers {
    pub fn new(config: Config) -> Self {
        let mut builder = LayersBuilder::default();
        let hierarchy = |builder: &mut LayersBuilder| builder.layer(LayerConfig::Hierarchy(config.layers));
        let top = if config.verify {
            builder
                .counted("verifying", |builder| Verifying { inner: hierarchy(builder), notice: builder.notice.clone() })
        } else {
            hierarchy(&mut builder)
        };
        Layers { top, counters: builder.counters, stores: builder.stores, notice: builder.notice }
    }
}

#[derive(Default)]
struct LayersBuilder {
    counters: Vec<Arc<Counter>>,
    stores: Vec<NamedStore>,
    notice: Notice,
    depth: usize,
}

impl LayersBuilder {
    fn layer(&mut self, layer: LayerConfig) -> SharedBackend {
        let notice = self.notice.clone();
        let keep = |megabytes: Option<f64>, days: Option<f64>| {
            Retention::new(megabytes.or(Some(DEFAULT_MEGABYTES)), days.or(Some(DEFAULT_DAYS)))
        };
        let named = |name, store: Arc<dyn Store>| NamedStore {
            name,
            store,
            is_shared: false,
            is_read_only: false,
            counts: None,
        };
        match layer {
            LayerConfig::Memory { boot, max_megabytes } => {
                let name = boot.as_ref().map_or("memory".to_owned(), |boot| format!("memory {}", boot.display()));
                self.store(named(name, Arc::new(Memory::new(boot, keep(max_megabytes, None).bytes, notice))))
            }
            LayerConfig::Folder {
                path, shared: is_shared, read_only: is_read_only, max_megabytes, max_days, ..
            } => {
                let path = path.unwrap_or_default();
                let keep = keep(max_megabytes, max_days);
                let name = format!("{}folder {}", if is_shared { "shared " } else { "" }, path.display());
                let counts = (!is_shared && !is_read_only).then(|| path.join(COUNTS));
                let folder = Folder { path, is_shared, is_read_only, keep, notice, written: 0.into() };
                self.store(NamedStore { is_shared, is_read_only, counts, ..named(name, Arc::new(folder)) })
            }
            LayerConfig::Archive { path } => match Archive::open(&path) {
                Ok(archive) => self.store(NamedStore {
                    is_read_only: true,
                    ..named(format!("archive {}", path.display()), Arc::new(archive))
                }),
                Err(error) => {
                    notice.cannot("read", &path, &error);
                    Arc::new(Hierarchy(Vec::new()))
                }
            },
            LayerConfig::Hierarchy(levels) => self.counted("hierarchy", |builder| {
                Hierarchy(levels.into_iter().map(|level| builder.layer(level)).collect())
            }),
            LayerConfig::Background(inner) => {
                self.counted("background", |builder| Background::new(builder.layer(*inner)))
            }
        }
    }

    /// Wraps a store in key shortening and a checksum. Each store has its own, so that a damaged entry in one falls
    /// through to the next.
    fn store(&mut self, named: NamedStore) -> SharedBackend {
        let name = named.name.clone();
        let store = named.store.clone();
        self.stores.push(named);
        self.counted("short keys", |builder| ShortKeys {
            inner: builder.counted("checksum", |builder| Checksum {
                inner: Arc::new(Counted { inner: store, counter: builder.counter(&name) }),
            }),
        })
    }

    fn counted<B: Backend + 'static>(&mut self, name: &str, make: impl FnOnce(&mut Self) -> B) -> SharedBackend {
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
