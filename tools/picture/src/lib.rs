//! Pictures of a program's graphs: from checked graphs to diagrams, to where their parts go, to SVG.
#![deny(missing_docs)]
#![forbid(unsafe_code)]

mod cards;
mod chart;
mod comparison;
mod gather;
mod index;
mod layout;
mod metrics;
mod model;
mod parts;
mod svg;
mod text;

use bpvm_compiler::diagnostics::{Problem, Span};
use bpvm_compiler::driver::Job;
use bpvm_compiler::names::Names;
use bpvm_compiler::{Diagnostics, Loader, Options, pack};
use bpvm_vm::Host;
use bpvm_vm::catalog::Catalog;

pub use self::comparison::Remark;
use self::model::Diagram;
pub use self::model::Verdict;

/// The graphs of a program, ready to be drawn as SVG.
///
/// ```
/// let files = [("cat.ron", r#"(version: 1, blueprints: {"Cat": (graph: {"begin": (node: "Event BeginPlay")})})"#)];
/// let pictures = bpvm::draw("cat.ron", &mut files.as_slice(), &bpvm::Library::<()>::new())?;
/// assert!(pictures.names().eq(["Cat.graph"]));
/// assert!(pictures.svg("Cat.graph").unwrap().contains("Event BeginPlay"));
/// # Ok::<(), bpvm::Diagnostics>(())
/// ```
pub struct Pictures {
    diagrams: Vec<Diagram>,
    positions: Names<usize>,
    problems: Diagnostics,
}

/// Compiles the graph file at `path`, and keeps what it takes to draw its graphs, whatever mistakes they have.
///
/// # Errors
///
/// The mistakes, if they leave no graph to draw.
#[doc(hidden)]
pub fn draw<H: Host>(
    path: &str,
    loader: &mut dyn Loader,
    catalog: &Catalog,
    options: &Options,
) -> Result<Pictures, Diagnostics> {
    let mut diagrams = Vec::new();
    let options = &Options { lints: true, ..options.clone() };
    let compiled = pack::unpacked(Job { path, catalog, options }, loader, |job, loader| {
        job.run::<H>(loader, &mut |symbols, checked, sources| {
            diagrams = gather::diagrams(symbols, checked, sources)?;
            Ok(())
        })
    });
    let problems = match compiled {
        Ok(built) => built.compiled.advice,
        Err(mistakes) if diagrams.is_empty() => return Err(mistakes),
        Err(mistakes) => mistakes,
    };
    gather::annotate(&mut diagrams, &problems);
    let positions = Names::numbered(diagrams.iter().map(|diagram| diagram.name.clone()));
    Ok(Pictures { diagrams, positions, problems })
}

/// Draws the graphs of `file` that differ between two versions of a program, as one SVG file. A version with no pictures has no
/// graphs.
#[doc(hidden)]
pub fn compare(old: Option<Pictures>, new: Option<Pictures>, file: &str, remarks: Vec<Remark>) -> String {
    let own = |pictures: Option<Pictures>| {
        pictures.into_iter().flat_map(|pictures| pictures.diagrams).filter(|diagram| diagram.file == file).collect()
    };
    svg::comparison(&comparison::overlay(own(old), own(new), remarks))
}

impl Pictures {
    /// Such as `Door.graph` and `Door.Open`: the program's own graphs, then the standard macros that it places.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.diagrams.iter().map(|diagram| &*diagram.name)
    }

    /// The graph with exactly this name, as a whole SVG file. Several of these can be part of one HTML page.
    pub fn svg(&self, graph: &str) -> Option<String> {
        let index = *self.positions.exact(graph)?;
        Some(svg::document(&format!("grid-{index}"), &self.diagrams[index..=index]))
    }

    /// The program's own graphs in one SVG file, one below another.
    pub fn all(&self) -> String {
        svg::document("grid", &self.diagrams[..self.diagrams.partition_point(|diagram| !diagram.is_standard)])
    }

    /// The program's mistakes, or else the advice on it.
    pub fn problems(&self) -> &Diagnostics {
        &self.problems
    }

    /// Finds the graph that a user means by `name`, which may be loosely spelled, or lack the `Door.` or the `.graph`.
    #[doc(hidden)]
    pub fn find(&self, name: &str) -> Result<&str, Diagnostics> {
        let whole: Names<&str> = self.names().map(|name| (name, name)).collect();
        if let Some(found) = whole.find(name).or_else(|| whole.find(&format!("{name}.graph"))).one() {
            return Ok(found);
        }
        let member = |whole: &str| whole.rsplit('.').next().unwrap_or_default().to_owned();
        let found: Vec<_> =
            self.names().filter(|whole| bpvm_compiler::names::loosely_equal(&member(whole), name)).collect();
        let problem = match found[..] {
            [only] => return Ok(only),
            [] => Problem::new(Span::NOWHERE, format!("there is no graph named `{name}`"))
                .suggest(
                    name,
                    self.names().flat_map(|whole| [whole.trim_end_matches(".graph").to_owned(), member(whole)]),
                )
                .listing("the graphs are", self.names()),
            _ => Problem::new(Span::NOWHERE, format!("several graphs are named `{name}`")).listing("say one of", found),
        };
        Err(problem.alone())
    }
}

impl std::fmt::Debug for Pictures {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_list().entries(self.names()).finish()
    }
}
