//! Reads the RON file that describes a cache's layers, and resolves the paths in it.

use std::env;
use std::path::{Path, PathBuf};

use bpvm_compiler::diagnostics::{Diagnostics, Problem, Span};
use bpvm_compiler::model::{self, Files, Loader};
use ron::extensions::Extensions;
use serde::Deserialize;

const DEFAULT_CONFIG: &str = "(version: 1, layers: [Folder(), Background(Folder(shared: true))])";
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    version: u32,
    pub layers: Vec<LayerConfig>,
    #[serde(default)]
    pub verify: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[serde(rename = "Layer")]
pub enum LayerConfig {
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
    Hierarchy(Vec<LayerConfig>),
    Background(Box<LayerConfig>),
}

impl Config {
    pub fn memory() -> Self {
        Self::of(LayerConfig::Memory { boot: None, max_megabytes: None })
    }

    pub fn folder(path: &Path) -> Self {
        let path = Some(path.to_owned());
        Self::of(LayerConfig::Folder {
            path,
            env: None,
            shared: false,
            read_only: false,
            max_megabytes: None,
            max_days: None,
        })
    }

    fn of(layer: LayerConfig) -> Self {
        Self { version: 1, layers: vec![layer], verify: false }
    }

    /// Reads a configuration file, or gives the default configuration if there is none.
    pub fn read(path: Option<&Path>) -> Result<Self, Diagnostics> {
        let name = path.unwrap_or(Path::new("")).to_string_lossy();
        let refuse =
            |cause: String| Problem::new(Span::NOWHERE, format!("cannot read the cache's layers from {cause}")).alone();
        let text = if path.is_some() {
            let text = Files.read(&name).map_err(|error| error.to_string()).and_then(|bytes| model::text(&bytes));
            text.map_err(|cause| refuse(format!("`{name}`: {cause}")))?
        } else {
            DEFAULT_CONFIG.to_owned()
        };
        let ron = ron::Options::default().with_default_extension(Extensions::IMPLICIT_SOME);
        let mut config: Self =
            ron.from_str(&text).map_err(|error| refuse(format!("`{name}:{}`: {}", error.span.start, error.code)))?;
        if config.version != 1 {
            return Err(refuse(format!("`{name}`: it has version {}, and this bpvm reads only 1", config.version)));
        }
        let mut variables = [Some("BPVM_CACHE_DIR"), Some("BPVM_SHARED_CACHE_DIR")];
        let base = path.and_then(Path::parent).unwrap_or(Path::new(""));
        config.layers.retain_mut(|layer| layer.resolve_paths(base, &mut variables));
        Ok(config)
    }
}

impl LayerConfig {
    /// Resolves the layer's paths against `base`. Returns false for a folder that has no path, which is then left out.
    /// `variables` are the default environment variables of the first local and the first shared folder, and each is
    /// used once.
    fn resolve_paths(&mut self, base: &Path, variables: &mut [Option<&str>; 2]) -> bool {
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
            Self::Hierarchy(levels) => levels.retain_mut(|level| level.resolve_paths(base, variables)),
            Self::Background(inner) => return inner.resolve_paths(base, variables),
        }
        true
    }
}
