//! Lays out what `bpvm run --stats` shows.

use std::cmp::Reverse;
use std::fmt;
use std::time::Duration;

use bpvm_vm::{Stats, Usage};

pub struct Summary {
    pub stats: Stats,
    pub frames: u64,
    /// In the native tier, how many functions and loops have machine code.
    pub native: Option<usize>,
    pub compiling: Duration,
    pub was_ready: bool,
    pub running: Duration,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stats = &self.stats;
        let kinds = [
            ("objects", stats.objects),
            ("strings", stats.strings),
            ("arrays", stats.arrays),
            ("sets and maps", stats.sets_and_maps),
            ("waits", stats.waits),
            ("timers", stats.timers),
            ("total", stats.total),
        ];
        let mut classes: Vec<_> = stats.classes.iter().collect();
        classes.sort_by_key(|class| Reverse(class.bytes.peak));
        let names = kinds.iter().map(|&(name, _)| name).chain(classes.iter().map(|class| &*class.name));
        let width = names.map(|name| name.chars().count()).max().unwrap_or_default();
        let bytes = columns("live bytes", "peak bytes");

        writeln!(f, "{:width$}{bytes}", "kind")?;
        for (name, usage) in kinds {
            writeln!(f, "{name:width$}{}", figures(usage))?;
        }
        writeln!(f, "\n{:width$}{bytes}{}", "class", columns("live count", "peak count"))?;
        for class in classes {
            writeln!(f, "{:width$}{}{}", class.name, figures(class.bytes), figures(class.instances))?;
        }
        writeln!(f, "\n{:width$}{:>COLUMN$}", "collections", stats.collections)?;
        writeln!(f, "{:width$}{:>COLUMN$}", "frames", self.frames)?;
        if let Some(count) = self.native {
            writeln!(f, "{:width$}{count:>COLUMN$} functions and loops", "native code")?;
        }
        let how = if self.was_ready { ", from a pack or the cache" } else { "" };
        writeln!(f, "{:width$}{:>COLUMN$.3} ms{how}", "compiling", self.compiling.as_secs_f64() * 1e3)?;
        write!(f, "{:width$}{:>COLUMN$.3} ms", "running", self.running.as_secs_f64() * 1e3)
    }
}

const COLUMN: usize = 13;

fn figures(usage: Usage) -> String {
    columns(usage.live, usage.peak)
}

fn columns(live: impl fmt::Display, peak: impl fmt::Display) -> String {
    format!("{live:>COLUMN$}{peak:>COLUMN$}")
}
