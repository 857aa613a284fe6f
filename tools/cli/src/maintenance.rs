//! `bpvm cache`: shows, cleans or verifies the cache, whether or not runs use it.

use bpvm_cache::{Cache, CacheStats, Retention, StoreUsage};
use bpvm_compiler::Launch;

use crate::compile::{Build, Externs};
use crate::console::Console;
use crate::numbers::duration;
use crate::refusal::Refusal;
use crate::{caching, examples};

#[derive(clap::Subcommand)]
pub enum Maintenance {
    /// Show what each store holds, and what runs have counted in each layer
    #[command(after_help = examples::CACHE_STATS)]
    Stats,
    /// Empty the local stores, or remove only what a limit excludes
    #[command(after_help = examples::CACHE_CLEAN)]
    Clean {
        /// Keep what has been used in the last DAYS
        #[arg(long, value_name = "DAYS", value_parser = duration)]
        max_days: Option<f64>,
        /// Keep the most recently used N megabytes
        #[arg(long, value_name = "N", value_parser = duration)]
        max_megabytes: Option<f64>,
        /// Clean shared folders too
        #[arg(long)]
        shared: bool,
    },
    /// Read every entry, and drop those that are damaged
    #[command(after_help = examples::CACHE_VERIFY)]
    Verify(Verify),
}

#[derive(clap::Args)]
pub struct Verify {
    /// Also compile these as `bpvm run` would, and compare with what the cache has
    #[arg(value_name = "FILE")]
    files: Vec<String>,
    #[command(flatten)]
    externs: Externs,
}

impl Maintenance {
    pub fn execute(self, console: &Console) -> Result<(), Refusal> {
        let cache = caching::open(matches!(self, Self::Verify(_)))?;
        match self {
            Self::Stats => {
                for held in cache.usage() {
                    console.print(format_args!("{}: {}", held.store, amount(&held)));
                }
                console.print(table(&cache.recorded_runs()));
            }
            Self::Clean { max_days: None, max_megabytes: None, shared } => {
                clean(&cache, Retention::NOTHING, shared, console)
            }
            Self::Clean { max_days, max_megabytes, shared } => {
                clean(&cache, Retention::new(max_megabytes, max_days), shared, console);
            }
            Self::Verify(verify) => verify.execute(&cache, console)?,
        }
        cache.flush();
        if let Some(notice) = cache.take_notice() {
            console.note(notice);
        }
        Ok(())
    }
}

fn clean(cache: &Cache, keep: Retention, also_shared: bool, console: &Console) {
    for (before, after) in cache.clean(keep, also_shared) {
        console.print(format_args!("{}: held {}, and now holds {}", after.store, amount(&before), amount(&after)));
    }
}

impl Verify {
    fn execute(self, cache: &Cache, console: &Console) -> Result<(), Refusal> {
        for (held, damaged) in cache.check() {
            console.print(format_args!("{}: {}; {} damaged", held.store, amount(&held), damaged.entries));
            if damaged.entries > 0 {
                console
                    .fault(format_args!("{} had damaged entries, which are dropped if it can be written", held.store));
            }
        }
        let build = Build { launch: Some(Launch::default()), stub: true, ..Build::default() };
        // The hierarchy lies under the verifying layer, which asks it for each entry and drops those that differ.
        let hierarchy = || cache.stats().swap_remove(1);
        for file in &self.files {
            let externs = self.externs.for_file(file)?;
            let (catalog, mut options) = externs.settings(&build);
            options.cache = Some(cache.clone());
            let before = hierarchy();
            bpvm_pipeline::compile::<()>(file, &mut externs.loader(file), &catalog, &options)?;
            let after = hierarchy();
            if after.dropped > before.dropped {
                console.fault(format_args!("the cache was wrong about `{file}`"));
            } else if after.misses > before.misses || after.hits == before.hits {
                console.print(format_args!("{file}: was not in the cache"));
            } else {
                console.print(format_args!("{file}: compiles to what the cache has"));
            }
        }
        Ok(())
    }
}

fn amount(usage: &StoreUsage) -> String {
    format!("{} {} in {} bytes", usage.entries, if usage.entries == 1 { "entry" } else { "entries" }, usage.bytes)
}

fn table(layers: &[CacheStats]) -> String {
    let mut text = format!(
        "\n{:>8}{:>8}{:>8}{:>8}{:>14}{:>14}{:>10}  layer",
        "hits", "misses", "writes", "dropped", "bytes read", "bytes written", "ms"
    );
    for CacheStats { name, depth, hits, misses, writes, dropped, bytes_read, bytes_written, time, .. } in layers {
        let time = time.as_secs_f64() * 1e3;
        let indent = "  ".repeat(*depth);
        text += &format!(
            "\n{hits:>8}{misses:>8}{writes:>8}{dropped:>8}{bytes_read:>14}{bytes_written:>14}{time:>10.1}  {indent}{name}"
        );
    }
    text
}
