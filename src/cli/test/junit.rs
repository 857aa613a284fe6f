//! Writes results as the JUnit XML that CI servers read.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::Suite;
use super::trial::{Trial, Verdict};
use crate::cli::Refusal;

/// Refuses a path that cannot be written, or that holds something else than an earlier report, such as a graph.
pub fn check(path: &Path) -> Result<(), Refusal> {
    let mut first = [0];
    if path.is_file() && File::open(path).and_then(|mut old| old.read_exact(&mut first)).is_ok() && first != *b"<" {
        return Err(Refusal::Message(format!("`{}` is no XML file, so --junit will not replace it", path.display())));
    }
    File::options()
        .append(true)
        .create(true)
        .open(path)
        .map(drop)
        .map_err(|error| Refusal::Message(refusal(path, &error)))
}

pub fn write(path: &Path, suites: &[Suite]) -> Result<(), String> {
    let written = File::create(path).and_then(|file| {
        let mut xml = Writer::new_with_indent(BufWriter::new(file), ' ', 2);
        xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        xml.create_element("testsuites")
            .write_inner_content(|xml| suites.iter().try_for_each(|each| suite(xml, each)))?;
        writeln!(xml.get_mut()).and_then(|()| xml.get_mut().flush())
    });
    written.map_err(|error| refusal(path, &error))
}

fn refusal(path: &Path, error: &io::Error) -> String {
    format!("cannot write `{}`: {error}", path.display())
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
    let case =
        xml.create_element("testcase").with_attributes([("name", &*trial.name), ("classname", file), ("time", &time)]);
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

/// XML has no way to write most control characters, not even escaped.
fn allowed(text: &str) -> String {
    text.replace(
        |each| matches!(each, '\0'..='\x08' | '\x0B' | '\x0C' | '\x0E'..='\x1F' | '\u{FFFE}' | '\u{FFFF}'),
        "\u{FFFD}",
    )
}
