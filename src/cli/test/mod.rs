//! `bpvm test`: runs each event or function whose name starts with `Test`, in a world of its own and in simulated time.

mod coverage;
mod find;
mod junit;
mod trial;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use bpvm::{Compiled, Settings};

use self::coverage::Coverage;
use self::trial::{Trial, Verdict};
use super::limits::Faults;
use super::numbers::{duration, frame_rate, whole_number};
use super::{Build, Console, Externs, Refusal, Tier};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Test {
    /// Graph files, and folders to search for them
    #[arg(value_name = "PATH", default_value = ".")]
    roots: Vec<PathBuf>,
    /// Run only the tests whose names hold this text; may repeat
    #[arg(long = "filter", value_name = "TEXT")]
    filters: Vec<String>,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Say how many nodes of each graph ran, and which did not
    #[arg(long)]
    coverage: bool,
    /// Show what the tests that pass have printed, too
    #[arg(long)]
    show_output: bool,
    /// The most simulated seconds that a test runs for
    #[arg(long, value_name = "S", default_value_t = 3600.0, value_parser = duration)]
    seconds: f64,
    /// Frames for each simulated second
    #[arg(long, value_name = "N", default_value_t = 60.0, value_parser = frame_rate)]
    fps: f64,
    /// The seed of each world's random numbers
    #[arg(long, value_name = "N", default_value_t = Settings::default().seed)]
    #[arg(value_parser = whole_number(0..=u64::MAX))]
    seed: u64,
    /// How to execute the graphs [default: native if it is available, else fast]
    #[arg(long, value_enum)]
    tier: Option<Tier>,
    #[arg(long, hide = true)]
    patience: Option<u32>,
    #[command(flatten)]
    externs: Externs,
    /// Stand in for the host: each extern gives defaults
    #[arg(long)]
    stub: bool,
    #[command(flatten)]
    faults: Faults,
}

/// One file, and how its tests went.
struct Suite {
    file: String,
    trials: Vec<Trial>,
    filtered_out: usize,
    time: Duration,
}

impl Test {
    pub fn execute(self, console: &Console) -> Result<(), Refusal> {
        let programs = self.compile(console)?;
        self.junit.as_deref().map(junit::check).transpose()?;
        let coverage = self.coverage.then(Coverage::default);
        let run = |(file, compiled): (String, Compiled)| self.suite(file, &compiled, coverage.as_ref(), console);
        let suites: Vec<Suite> = programs.into_iter().filter_map(run).collect();
        if suites.is_empty() {
            console.note("found no event or function whose name starts with `Test`");
        }
        coverage.inspect(|coverage| console.print(coverage));
        if let Some(Err(message)) = self.junit.as_deref().map(|path| junit::write(path, &suites)) {
            console.fault(message);
        }
        match suites.iter().map(|suite| suite.count(Verdict::Failed)).sum() {
            0 => {}
            failed => console.fault(format_args!("{} failed", counted(failed))),
        }
        Ok(())
    }

    /// Every file, so that nothing runs unless all can.
    fn compile(&self, console: &Console) -> Result<Vec<(String, Compiled)>, Refusal> {
        let (mut programs, mut mistakes) = (Vec::new(), Vec::new());
        for file in find::files(&self.roots, console)? {
            let build = Build {
                tier: self.tier,
                patience: self.patience,
                stub: self.stub,
                observable: self.coverage,
                ..Build::default()
            };
            match self.externs.compile(&file, &mut self.externs.loader(&file), build) {
                Ok(compiled) => {
                    console.import_notes(&compiled.import_notes);
                    programs.push((file, compiled));
                }
                Err(Refusal::Mistakes(more)) => mistakes.extend(more),
                Err(other) => return Err(other),
            }
        }
        if mistakes.is_empty() { Ok(programs) } else { Err(Refusal::Mistakes(mistakes)) }
    }

    /// `None` if the file has no tests.
    fn suite(
        &self,
        file: String,
        compiled: &Compiled,
        coverage: Option<&Coverage>,
        console: &Console,
    ) -> Option<Suite> {
        let program = &compiled.program;
        let (start, mut tests) = (Instant::now(), find::tests(program.code(), &compiled.main_file));
        let all = Some(tests.len()).filter(|&all| all > 0)?;
        tests.retain(|test| self.filters.is_empty() || self.filters.iter().any(|filter| test.name.contains(filter)));
        coverage.inspect(|coverage| coverage.include(program));
        console.print(format_args!("running {} of {file}", counted(tests.len())));
        let run = |test| {
            let trial = Trial::run(test, program, self, coverage);
            console.print(format_args!("test {} ... {}", trial.name, trial.verdict));
            console.flush();
            trial
        };
        let (filtered_out, trials) = (all - tests.len(), tests.into_iter().map(run).collect());
        let suite = Suite { file, trials, filtered_out, time: start.elapsed() };
        suite.summarise(self.show_output, console);
        Some(suite)
    }
}

impl Suite {
    fn count(&self, verdict: Verdict) -> usize {
        self.trials.iter().filter(|trial| trial.verdict == verdict).count()
    }

    fn summarise(&self, shows_successes: bool, console: &Console) {
        if shows_successes {
            self.list("successes", Verdict::Passed, console);
        }
        self.list("failures", Verdict::Failed, console);
        let [passed, failed, ignored] =
            [Verdict::Passed, Verdict::Failed, Verdict::Ignored].map(|each| self.count(each));
        console.print(format_args!(
            "\ntest result: {}. {passed} passed; {failed} failed; {ignored} ignored; {} filtered out; finished in {:.2}s\n",
            if failed == 0 { Verdict::Passed } else { Verdict::Failed },
            self.filtered_out,
            self.time.as_secs_f64(),
        ));
    }

    fn list(&self, heading: &str, verdict: Verdict, console: &Console) {
        let trials = || self.trials.iter().filter(|trial| trial.verdict == verdict);
        if trials().next().is_none() {
            return;
        }
        console.print(format_args!("\n{heading}:"));
        for trial in trials().filter(|trial| trial.failure.is_some() || !trial.output.is_empty()) {
            console.print(format_args!("\n---- {} ----", trial.name));
            trial.output.iter().chain(&trial.failure).for_each(|line| console.print(line));
        }
        console.print(format_args!("\n{heading}:"));
        trials().for_each(|trial| console.print(format_args!("    {}", trial.name)));
    }
}

fn counted(tests: usize) -> String {
    format!("{tests} test{}", if tests == 1 { "" } else { "s" })
}
