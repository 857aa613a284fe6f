//! Times diagnostics and a reload after an edit inside one graph of a program of 100,000 nodes, beside a full compile of it.
//!
//! Times are of the thread's CPU. Each includes reading all the files from memory, and finding what differs.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io;

use bpvm_compiler::driver::Job;
use bpvm_compiler::incremental::{Checker, Recompiler};
use bpvm_compiler::{Loader, Options};
use bpvm_vm::catalog::Catalog;
use cpu_time::ThreadTime;

const MAIN: &str = "main.ron";
const BLUEPRINTS: usize = 2_000;

/// A graph has five sections of ten nodes. In these, `#` is the section's number, and `@` the next one's.
const SECTIONS: usize = 5;

const MIXED: &str = r#""count#": (node: "Set Count", wires: {"Value": "(Count * 31 + #) % 1000"}, then: "test#"),
"test#": (node: "Branch", wires: {"Condition": "Count > 500"}, exec: {"True": "say#", "False": "move#"}),
"say#": (node: "PrintString", wires: {"InString": "'count ' + Count"}, then: "keep#"),
"far#": (node: "VectorLength", wires: {"A": "Place"}),
"move#": (node: "Set Place", wires: {"Value": "Place + Vector(Speed, far#, 0)"}, then: "keep#"),
"keep#": (node: "ArrayAdd", wires: {"Array": "Items", "Item": "Count"}, then: "each#"),
"each#": (node: "ForEachLoop", wires: {"Array": "Items"}, exec: {"LoopBody": "add#", "Completed": "rest#"}),
"add#": (node: "Increment", wires: {"Value": "Speed", "Amount": "each#.ArrayElement"}),
"rest#": (node: "Branch", wires: {"Condition": "Speed > 100.0"}, exec: {"True": "wait#", "False": "count@"}),
"wait#": (node: "Delay", values: {"Duration": 0.5}, then: "count@"),"#;

/// What is typed, a character at a time, on a new line.
const TYPED: &str = r#""extra": (node: "Set Count", wires: {"Value": "Count + 1"}),"#;

struct Texts(BTreeMap<String, String>);

impl Loader for Texts {
    fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        Ok(self.0.get(path).ok_or(io::ErrorKind::NotFound)?.clone().into_bytes())
    }
}

fn main() {
    // `cargo test --all-targets` runs a benchmark without this flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return;
    }
    println!("milliseconds, and how many times less than a full compile");
    println!(
        "{:<24}{:>8}{:>13}{:>16}{:>16}{:>16}{:>16}",
        "", "compile", "first check", "edit", "keystroke", "slowest key", "reload"
    );
    let plain = plain();
    for (name, section, files, line_end) in [
        ("plain, one file", &*plain, 1, "\n"),
        ("plain, one file, CRLF", &plain, 1, "\r\n"),
        ("plain, 400 files", &plain, 400, "\n"),
        ("mixed, one file", MIXED, 1, "\n"),
        ("mixed, 400 files", MIXED, 400, "\n"),
    ] {
        print!("{name:<24}");
        measure(program(section, files, line_end), line_end);
    }
}

fn measure(mut texts: Texts, line_end: &str) {
    let catalog = Catalog::standard();
    let job = Job { path: MAIN, catalog: &catalog, options: &Options::default() };
    let full = median((0..3).map(|_| time(|| job.build::<()>(&mut texts).unwrap())).collect());

    // The edited graph is that of the middle blueprint.
    let marker = format!("\"Class{}\"", BLUEPRINTS / 2);
    let (path, text) =
        texts.0.iter().find(|(_, text)| text.contains(&marker)).map(|(a, b)| (a.clone(), b.clone())).unwrap();
    let after = |start: usize, part: &str| start + text[start..].find(part).unwrap();
    let at = after(text.find(&marker).unwrap(), "\"count1\":");
    let with_line = |line: &str| format!("{}{line}{line_end}{:12}{}", &text[..at], "", &text[at..]);
    let with_node = |number: usize| {
        let node = format!(r#""extra": (node: "PrintString", values: {{"InString": "{number}"}}, then: "count1"),"#);
        let edited = with_line(&node);
        let link = edited[..at].rfind("\"count1\"").unwrap();
        format!("{}\"extra\"{}", &edited[..link], &edited[link + "\"count1\"".len()..])
    };

    let mut checker = Checker::new(MAIN, catalog.clone(), Options { lints: true, ..Options::default() });
    let first = time(|| checker.check(&mut texts));
    let mut check = |edited: String| {
        texts.0.insert(path.clone(), edited);
        time(|| checker.check(&mut texts))
    };
    let edit = median((0..21).map(|number| check(with_node(number))).collect());
    let keys: Vec<f64> = (1..=TYPED.len()).map(|end| check(with_line(&TYPED[..end]))).collect();
    let slowest = keys.iter().copied().fold(0.0, f64::max);
    drop(checker);

    // The node comes and goes, so each reload renumbers all that follows it.
    let mut recompiler = Recompiler::default();
    let mut reload = |number: usize| {
        texts.0.insert(path.clone(), if number.is_multiple_of(2) { text.clone() } else { with_node(number) });
        time(|| recompiler.build::<()>(job, &mut texts).unwrap())
    };
    reload(0);
    let reload = median((1..4).map(reload).collect());

    print!("{full:>8.0}{first:>13.0}");
    for time in [edit, median(keys), slowest, reload] {
        print!("{time:>9.1}{:>6.1}x", full / time);
    }
    println!();
}

/// In milliseconds. Dropping the result is not counted.
fn time<T>(work: impl FnOnce() -> T) -> f64 {
    let start = ThreadTime::now();
    let _result = work();
    start.elapsed().as_secs_f64() * 1e3
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// A chain of assignments.
fn plain() -> String {
    let id = |step| match step {
        0 => "count#".to_owned(),
        10 => "count@".to_owned(),
        _ => format!("set#_{step}"),
    };
    let node = |step| {
        format!(
            r#""{}": (node: "Set Count", wires: {{"Value": "Count + {step}"}}, then: "{}"),"#,
            id(step),
            id(step + 1)
        )
    };
    (0..10).map(node).collect::<Vec<_>>().join("\n")
}

fn program(section: &str, files: usize, line_end: &str) -> Texts {
    let mut nodes = r#""begin": (node: "Event BeginPlay", then: "count0"),"#.to_owned();
    for number in 0..SECTIONS {
        _ = write!(nodes, "\n{}", section.replace('#', &number.to_string()).replace('@', &(number + 1).to_string()));
    }
    _ = write!(nodes, "\n\"count{SECTIONS}\": (node: \"PrintString\"),");
    let nodes = nodes.replace('\n', &format!("\n{:12}", ""));
    let variables = r#"["Count: Int", "Speed: Float", "Place: Vector", "Items: Array<Int>"]"#;

    let path = |file: usize| if file == 0 { MAIN.to_owned() } else { format!("part{file}.ron") };
    let text = |file: usize| {
        let imports: Vec<String> = (1..files).filter(|_| file == 0).map(path).collect();
        let mut text = format!("(\n  version: 1,\n  imports: {imports:?},\n  blueprints: {{\n");
        for class in file * BLUEPRINTS / files..(file + 1) * BLUEPRINTS / files {
            _ = writeln!(
                text,
                "    \"Class{class}\": (\n      variables: {variables},\n      graph: {{\n{:12}{nodes}\n      }},\n    ),",
                ""
            );
        }
        (text + "  },\n)\n").replace('\n', line_end)
    };
    Texts((0..files).map(|file| (path(file), text(file))).collect())
}
