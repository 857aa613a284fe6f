//! Times each graph beside the Lua and Rust programs that do the same work. Whole processes are timed, so compiling counts.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use crate::Result;

/// Each is a Lua command, to which the program's file is added.
const LUAS: [&str; 3] = ["lua5.4", "luajit -joff", "luajit"];
const RUST: &str = "Rust";

pub struct Workload {
    pub name: String,
    graph: PathBuf,
    flags: Vec<String>,
    checksum: String,
}

pub fn find() -> Result<Vec<Workload>> {
    let mut workloads = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("graphs/bench"))? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "ron") {
            workloads.push(Workload::read(path)?);
        }
    }
    workloads.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(workloads)
}

/// Prints a table of times, with how many times faster than each peer bpvm is.
pub fn compare(workloads: &[Workload], tiers: &[String], runs: u32, chart: Option<&Path>) -> Result<()> {
    let (mut peers, missing): (Vec<_>, Vec<_>) =
        LUAS.into_iter().partition(|peer| lua(peer).arg("-v").output().is_ok());
    for peer in missing {
        println!("{peer} is not installed, so it is left out");
    }
    peers.push(RUST);
    println!(
        "Seconds with no cache, best of {runs}. After each peer's is its ratio to each tier's; above 1, bpvm is faster.\n"
    );
    let ours: Vec<String> = tiers.iter().map(|tier| format!("bpvm {tier}")).collect();
    print_row("workload", &ours, peers.iter().map(|peer| (peer.to_string(), tiers.to_vec())));

    let (seconds, ratio) = (|time: &f64| format!("{time:.3}"), |ratio: f64| format!("{ratio:.2}x"));
    let (mut products, mut speeds) = (vec![1.0; tiers.len() + peers.len()], Vec::new());
    for workload in workloads {
        let times = workload.best_times(tiers, &peers, runs)?;
        let (ours, theirs) = times.split_at(tiers.len());
        let cells = theirs.iter().map(|time| (seconds(time), ours.iter().map(|our| ratio(time / our)).collect()));
        print_row(&workload.name, &Vec::from_iter(ours.iter().map(seconds)), cells);
        products.iter_mut().zip(&times).for_each(|(product, time)| *product *= time);
        speeds.push((workload.name.as_str(), times.iter().map(|time| theirs[0] / time).collect()));
    }
    let (our_products, their_products) = products.split_at(tiers.len());
    let means = |their: &f64| {
        let mean = |our: &f64| ratio((their / our).powf(1.0 / workloads.len() as f64));
        (String::new(), our_products.iter().map(mean).collect())
    };
    print_row("geometric mean", &vec![String::new(); tiers.len()], their_products.iter().map(means));
    println!();
    if let Some(path) = chart {
        let ours: Vec<&str> = ours.iter().map(String::as_str).collect();
        fs::write(path, crate::chart::draw(&ours, &peers, &speeds))?;
    }
    Ok(())
}

fn lua(peer: &str) -> Command {
    let mut words = peer.split(' ');
    let mut command = Command::new(words.next().unwrap_or(peer));
    command.args(words);
    command
}

fn print_row(name: &str, ours: &[String], peers: impl Iterator<Item = (String, Vec<String>)>) {
    let cells = |cells: &[String], width| cells.iter().map(|cell| format!("{cell:>width$}")).collect::<String>();
    let peers: String = peers.map(|(time, ratios)| format!("{time:>14}{}", cells(&ratios, 8))).collect();
    println!("{name:<15}{}{peers}", cells(ours, 12));
}

impl Workload {
    fn read(graph: PathBuf) -> Result<Self> {
        let text = fs::read_to_string(&graph)?;
        let header = |prefix| text.lines().find_map(|line| line.strip_prefix(prefix));
        let lacks = |what| format!("{} has no {what}", graph.display());
        Ok(Self {
            name: graph.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            flags: shlex::split(header("// args: ").unwrap_or_default()).ok_or_else(|| lacks("closing quote"))?,
            checksum: header("// checksum: ").ok_or_else(|| lacks("`// checksum:` line"))?.to_owned(),
            graph,
        })
    }

    /// Each tier's time, then each peer's. They take turns, so that a busy spell slows all of them alike.
    fn best_times(&self, tiers: &[String], peers: &[&str], runs: u32) -> Result<Vec<f64>> {
        let mut commands = Vec::new();
        for tier in tiers {
            let mut command = Command::new(env!("CARGO_BIN_EXE_bpvm"));
            command.arg("run").arg(&self.graph).args(&self.flags).args(["--no-cache", "--tier", tier]);
            commands.push(command);
        }
        for &peer in peers {
            let mut command = if peer == RUST { Command::new(std::env::current_exe()?) } else { lua(peer) };
            if peer == RUST {
                command.args(["--twin", &self.name])
            } else {
                command.arg(self.graph.with_extension("lua"))
            };
            commands.push(command);
        }
        let mut best = vec![f64::INFINITY; commands.len()];
        for _ in 0..runs {
            for (command, best) in commands.iter_mut().zip(&mut best) {
                *best = best.min(self.time(command)?);
            }
        }
        Ok(best)
    }

    fn time(&self, command: &mut Command) -> Result<f64> {
        let start = Instant::now();
        let output = command.output()?;
        let seconds = start.elapsed().as_secs_f64();
        let printed = String::from_utf8_lossy(&output.stdout);
        if !output.status.success() {
            return Err(format!("{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr)).into());
        }
        if printed.trim() != self.checksum {
            return Err(format!("{command:?} printed {:?}, not the checksum {}", printed.trim(), self.checksum).into());
        }
        Ok(seconds)
    }
}
