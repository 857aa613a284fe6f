//! Writes results as the JUnit XML that CI servers read.

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use bpvm_test_runner::{TestCase, TestSuite, Verdict};
use bpvm_vm::internal::Printable;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use crate::console::Console;
use crate::output::{OutputFile, OutputKind};
use crate::refusal::Refusal;

pub struct JunitReport(pub OutputFile);

impl JunitReport {
    /// Replaces any earlier report at once with a failing one, so that a killed run does not leave an old success
    /// behind.
    pub fn begin(path: &Path, console: &Console) -> Result<Self, Refusal> {
        let report = Self(OutputFile::check(path, OutputKind::Report)?);
        if report.0.is_file() {
            report.write_failure("error: the run did not finish", console).map_err(Refusal::Message)?;
        }
        Ok(report)
    }

    /// Reports a run that has no results, as a single failed test.
    pub fn write_failure(&self, failure: &str, console: &Console) -> Result<(), String> {
        let case = TestCase::not_run("bpvm test", Verdict::Failed, Some(failure.to_owned()));
        let suite = TestSuite::new("bpvm", vec![case], 0, Duration::ZERO);
        self.write(&[suite], console)
    }

    pub fn write(&self, suites: &[TestSuite], console: &Console) -> Result<(), String> {
        let mut bytes = Vec::new();
        write_document(&mut Writer::new_with_indent(&mut bytes, ' ', 2), suites).expect("memory can be written");
        self.0.write(&bytes, console)
    }
}

fn write_document(xml: &mut Writer<impl Write>, suites: &[TestSuite]) -> io::Result<()> {
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites")
        .write_inner_content(|xml| suites.iter().try_for_each(|each| write_suite(xml, each)))?;
    writeln!(xml.get_mut())
}

fn write_suite(xml: &mut Writer<impl Write>, suite: &TestSuite) -> io::Result<()> {
    let counts = [suite.cases.len(), suite.count(Verdict::Failed), suite.count(Verdict::Ignored), 0]
        .map(|count| count.to_string());
    let name = allowed(&suite.file);
    let time = format!("{:.3}", suite.time.as_secs_f64());
    xml.create_element("testsuite")
        .with_attributes([("name", &*name), ("time", &*time)])
        .with_attributes(["tests", "failures", "skipped", "errors"].into_iter().zip(counts.iter().map(String::as_str)))
        .write_inner_content(|xml| suite.cases.iter().try_for_each(|case| write_case(xml, &name, case)))
        .map(drop)
}

fn write_case(xml: &mut Writer<impl Write>, file: &str, case: &TestCase) -> io::Result<()> {
    let time = format!("{:.3}", case.time.as_secs_f64());
    let class = class_name(file);
    let attributes = [("name", &*case.name), ("classname", &class), ("file", file), ("time", &time)];
    let element = xml.create_element("testcase").with_attributes(attributes);
    element
        .write_inner_content(|xml| {
            if let Some(failure) = case.failure.as_deref().map(allowed) {
                let message = failure.lines().next().unwrap_or_default().trim_start_matches("error: ");
                xml.create_element("failure")
                    .with_attribute(("message", message))
                    .write_text_content(BytesText::new(&failure))?;
            } else if case.verdict == Verdict::Ignored {
                xml.create_element("skipped").with_attribute(("message", Verdict::WHY_IGNORED)).write_empty()?;
            }
            if !case.output.is_empty() {
                let lines: String = case.output.iter().map(|line| allowed(line) + "\n").collect();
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

/// Replaces the characters that XML cannot hold: most control characters, U+FFFE and U+FFFF.
fn allowed(text: &str) -> String {
    Printable(text).to_string().replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}")
}
