//! The command's one cache. It is global because it must be flushed from wherever the process ends.

use std::env;
use std::path::PathBuf;
use std::sync::OnceLock;

use bpvm_cache::Cache;
use bpvm_compiler::Diagnostics;

#[derive(clap::Args)]
#[command(next_help_heading = "The cache")]
pub struct Caching {
    /// Neither read nor write the cache of compiled graphs; so does BPVM_NO_CACHE=1
    #[arg(long, global = true)]
    no_cache: bool,
    /// The RON file that describes the cache's layers [default: $BPVM_CACHE_CONFIG, else the platform's cache folder]
    #[arg(long, global = true, value_name = "FILE")]
    cache_config: Option<PathBuf>,
}

static FLAGS: OnceLock<Caching> = OnceLock::new();
/// Opened when something is first compiled.
static CACHE: OnceLock<Result<Cache, Diagnostics>> = OnceLock::new();

impl Caching {
    /// Makes these flags the ones that [`cache`] and [`open`] obey.
    pub fn install(self) {
        FLAGS.get_or_init(|| self);
    }
}

/// Returns the cache, unless it is turned off or its configuration has mistakes.
pub fn cache() -> Option<Cache> {
    let is_off = FLAGS.get()?.no_cache || variable("BPVM_NO_CACHE").is_some_and(|value| value != *"0");
    if is_off {
        return None;
    }
    CACHE.get_or_init(|| open(false)).clone().ok()
}

pub fn open(verify: bool) -> Result<Cache, Diagnostics> {
    let path = FLAGS.get().and_then(|flags| flags.cache_config.clone());
    Cache::described(path.or_else(|| variable("BPVM_CACHE_CONFIG").map(PathBuf::from)).as_deref(), verify)
}

/// Flushes the cache, if it was opened, and returns any message that it has for the user.
pub fn close() -> Option<String> {
    match CACHE.get()? {
        Ok(cache) => {
            cache.flush();
            cache.record_run();
            cache.take_notice()
        }
        Err(mistakes) => mistakes.iter().next().map(|mistake| format!("no cache was used: {}", mistake.message)),
    }
}

fn variable(name: &str) -> Option<std::ffi::OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}
