//! Writes results as the JUnit XML that CI servers read.

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use bpvm_vm::internal::Printable;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::Suite;
use super::trial::{Trial, Verdict};
use crate::output::{Kind, OutputFile};
use crate::{Console, Refusal};

pub struct JunitReport(pub OutputFile);

impl JunitReport {
    /// Replaces any earlier report at once, with one that fails. That is what a run leaves if it is killed.
    pub fn begin(path: &Path, console: &Console) -> Result<Self, Refusal> {
        let report = Self(OutputFile::check(path, Kind::Report)?);
        if report.0.is_file() {
            report.write_failure("error: the run did not finish", console).map_err(Refusal::Message)?;
        }
        Ok(report)
    }

    /// For a run that has no results: one test that has failed, and stands for it.
    pub fn write_failure(&self, failure: &str, console: &Console) -> Result<(), String> {
        let trial = Trial::unrun("bpvm test", Verdict::Failed, Some(failure.to_owned()));
        let suite = Suite { file: "bpvm".to_owned(), trials: vec![trial], filtered_out: 0, time: Duration::ZERO };
        self.write(&[suite], console)
    }

    pub fn write(&self, suites: &[Suite], console: &Console) -> Result<(), String> {
        let mut bytes = Vec::new();
        document(&mut Writer::new_with_indent(&mut bytes, ' ', 2), suites).expect("memory can be written");
        self.0.write(&bytes, console)
    }
}

fn document(xml: &mut Writer<impl Write>, suites: &[Suite]) -> io::Result<()> {
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").write_inner_content(|xml| suites.iter().try_for_each(|each| suite(xml, each)))?;
    writeln!(xml.get_mut())
}

fn suite(xml: &mut Writer<impl Write>, suite: &Suite) -> io::Result<()> {
    let counts = [suite.trials.len(), suite.count(Verdict::Failed), suite.count(Verdict::Ignored), 0]
        .map(|count| count.to_string());
    let (name, time) = (allowed(&suite.file), format!("{:.3}", suite.time.as_secs_f64()));
    xml.create_element("testsuite")
        .with_attributes([("name", &*name), ("time", &*time)])
        .with_attributes(["tests", "failures", "skipped", "errors"].into_iter().zip(counts.iter().map(String::as_str)))
        .write_inner_content(|xml| suite.trials.iter().try_for_each(|trial| case(xml, &name, trial)))
        .map(drop)
}

fn case(xml: &mut Writer<impl Write>, file: &str, trial: &Trial) -> io::Result<()> {
    let time = format!("{:.3}", trial.time.as_secs_f64());
    let class = class_name(file);
    let attributes = [("name", &*trial.name), ("classname", &class), ("file", file), ("time", &time)];
    let case = xml.create_element("testcase").with_attributes(attributes);
    case.write_inner_content(|xml| {
        if let Some(failure) = trial.failure.as_deref().map(allowed) {
            let message = failure.lines().next().unwrap_or_default().trim_start_matches("error: ");
            xml.create_element("failure")
                .with_attribute(("message", message))
                .write_text_content(BytesText::new(&failure))?;
        } else if trial.verdict == Verdict::Ignored {
            xml.create_element("skipped").with_attribute(("message", Verdict::WHY_IGNORED)).write_empty()?;
        }
        if !trial.output.is_empty() {
            let lines: String = trial.output.iter().map(|line| allowed(line) + "\n").collect();
            xml.create_element("system-out").write_text_content(BytesText::new(&lines))?;
        }
        Ok(())
    })
    .map(drop)
}

/// The file's path without its extension. CI servers take what follows the last dot for the class, so it has no dots.
fn class_name(file: &str) -> String {
    Path::new(file).with_extension("").to_string_lossy().replace('.', "_")
}

/// XML has no way to write most control characters, nor these two.
fn allowed(text: &str) -> String {
    Printable(text).to_string().replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}")
}
