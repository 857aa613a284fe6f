//! Times each graph beside the programs that do the same work in other languages. Whole processes are timed, so
//! compiling counts.

use std::process::Command;
use std::time::Instant;

use crate::peers::Peer;
use crate::workloads::{Suite, Workload};
use crate::{Result, chart};

/// The best times of some workloads.
pub struct Comparison<'a> {
    tiers: &'a [String],
    peers: Vec<Peer>,
    rows: Vec<Row<'a>>,
}

struct Row<'a> {
    name: &'a str,
    /// Each tier's time, then each peer's.
    seconds: Vec<f64>,
}

impl<'a> Comparison<'a> {
    /// Prints a table of times as they are measured, with how many times faster than each peer bpvm is.
    pub fn measure(suite: &Suite, workloads: &'a [Workload], tiers: &'a [String], runs: u32) -> Result<Self> {
        let (peers, missing): (Vec<Peer>, Vec<Peer>) = suite.peers.iter().partition(|peer| peer.is_installed());
        for peer in missing {
            println!("{} is not installed, so it is left out", peer.name());
        }
        println!("{}: seconds with no cache, best of {runs}", suite.name);
        println!("After each peer's time is its ratio to each tier's; above 1, bpvm is faster.");
        let mut comparison = Self { tiers, peers, rows: Vec::new() };
        let headings = comparison.peers.iter().map(|peer| (peer.name().to_owned(), tiers.to_vec()));
        print_cells("workload", &comparison.tier_labels(), headings);
        for workload in workloads {
            let row = comparison.best_times(workload, runs)?;
            comparison.print(&row);
            comparison.rows.push(row);
        }
        comparison.print(&comparison.geometric_mean());
        println!();
        Ok(comparison)
    }

    /// Draws the speeds as multiples of the first peer's.
    pub fn chart(&self) -> Result<String> {
        if self.peers.is_empty() {
            return Err("a chart needs a peer that is installed".into());
        }
        let speeds = |row: &Row| row.seconds.iter().map(|time| row.seconds[self.tiers.len()] / time).collect();
        let rows: Vec<_> = self.rows.iter().map(|row| (row.name, speeds(row))).collect();
        let labels = self.tier_labels();
        let tiers: Vec<_> = labels.iter().map(String::as_str).collect();
        let peers: Vec<_> = self.peers.iter().map(|peer| peer.name()).collect();
        Ok(chart::draw(&tiers, &peers, &rows))
    }

    /// The tiers and peers take turns, so that a busy spell slows all of them alike.
    fn best_times(&self, workload: &'a Workload, runs: u32) -> Result<Row<'a>> {
        let mut commands: Vec<_> = self.tiers.iter().map(|tier| workload.command(tier)).collect();
        for peer in &self.peers {
            commands.push(peer.command(workload)?);
        }
        let mut seconds = vec![f64::INFINITY; commands.len()];
        for _ in 0..runs {
            for (command, best) in commands.iter_mut().zip(&mut seconds) {
                *best = best.min(time(workload, command)?);
            }
        }
        Ok(Row { name: &workload.name, seconds })
    }

    /// The ratio of two geometric means is also the geometric mean of the ratios.
    fn geometric_mean(&self) -> Row<'a> {
        let mean = |column: usize| {
            let product: f64 = self.rows.iter().map(|row| row.seconds[column]).product();
            product.powf(1.0 / self.rows.len() as f64)
        };
        Row { name: "geometric mean", seconds: (0..self.tiers.len() + self.peers.len()).map(mean).collect() }
    }

    fn tier_labels(&self) -> Vec<String> {
        self.tiers.iter().map(|tier| format!("bpvm {tier}")).collect()
    }

    fn print(&self, row: &Row) {
        let (ours, theirs) = row.seconds.split_at(self.tiers.len());
        let seconds = |time: &f64| format!("{time:.3}");
        let ratios = |time: &f64| ours.iter().map(|our| format!("{:.2}x", time / our)).collect();
        let peers = theirs.iter().map(|time| (seconds(time), ratios(time)));
        print_cells(row.name, &Vec::from_iter(ours.iter().map(seconds)), peers);
    }
}

fn print_cells(name: &str, ours: &[String], peers: impl Iterator<Item = (String, Vec<String>)>) {
    let cells = |cells: &[String], width| cells.iter().map(|cell| format!("{cell:>width$}")).collect::<String>();
    let peers: String = peers.map(|(time, ratios)| format!("{time:>15}{}", cells(&ratios, 8))).collect();
    println!("{name:<15}{}{peers}", cells(ours, 12));
}

fn time(workload: &Workload, command: &mut Command) -> Result<f64> {
    let start = Instant::now();
    let output = command.output()?;
    let seconds = start.elapsed().as_secs_f64();
    if !output.status.success() {
        return Err(format!("{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr)).into());
    }
    workload.check(&format!("{command:?}"), &String::from_utf8_lossy(&output.stdout))?;
    Ok(seconds)
}
