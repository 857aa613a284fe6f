//! Compiles the command line's `--set`, `--call` and `--show` into methods of the class that it spawns.

use bpvm_vm::bytecode::{ClassId, MethodKind, Type, TypeId};
use serde::{Deserialize, Serialize};

use super::argument::Argument;
use super::graph::{self, Graph, Input, Operand};
use super::synthetic::SyntheticFunction;
use super::template::Template;
use super::wire::positional;
use crate::declare::signature::Pin;
use crate::declare::symbols::{Home, Symbols, machine_signature};
use crate::diagnostics::{FileId, Problem, Problems, SourceFile, Sources, Span};
use crate::model::expression::{Expr, ExprKind, expression};
use crate::model::syntax::{File, Text, Word};

const SET: &str = "--set";
const SHOW: &str = "--show";

/// The arguments of `bpvm run` that name things in the program.
#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Launch {
    /// The blueprint to spawn; else the file's first.
    pub class: Option<String>,
    /// The arguments of `--set`, each `Variable=expression`.
    pub sets: Vec<String>,
    /// The arguments of `--call`, each `Name(arguments)`.
    pub calls: Vec<String>,
    /// The arguments of `--show`, each the name of a variable.
    pub shows: Vec<String>,
}

/// The class to spawn, and the names of its methods that carry out a [`Launch`]. None has parameters.
#[doc(hidden)]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Launched {
    pub class: String,
    pub set: Option<String>,
    /// The methods for `--call`. Each returns an `Array<String>` of `Pin = value` lines.
    pub calls: Vec<String>,
    /// The method for `--show`, which returns an `Array<String>` of `Variable = value` lines.
    pub show: Option<String>,
}

pub struct Launcher<'l, 'a> {
    pub symbols: &'l mut Symbols<'a>,
    pub problems: &'l mut Problems,
    pub sources: &'l mut Sources,
}

impl Launcher<'_, '_> {
    /// Builds the methods that carry out `launch`. `root` is the main file.
    pub fn launch(&mut self, launch: &Launch, root: (FileId, &File)) -> Option<(Launched, Vec<Graph>)> {
        let (file, syntax) = root;
        let class = match self.class(launch, file, syntax) {
            Ok(class) => class,
            Err(problem) => {
                self.problems.report(problem);
                return None;
            }
        };
        let mut texts = |flag, texts: &[String]| texts.iter().map(|text| self.text(flag, text)).collect::<Vec<_>>();
        let sets = texts("--set", &launch.sets);
        let calls = texts("--call", &launch.calls);
        let shows = texts("--show", &launch.shows);
        let launched = Launched {
            class: self.symbols.class_name(class).to_owned(),
            set: Some(SET.to_owned()),
            calls: (1..=calls.len()).map(|number| format!("--call-{number}")).collect(),
            show: Some(SHOW.to_owned()),
        };
        let mut graphs = vec![self.method(class, SET, &sets, false, set)];
        for (name, text) in launched.calls.iter().zip(calls) {
            graphs.push(self.method(class, name, &[text], true, |body, text| call(body, class, text)));
        }
        graphs.push(self.method(class, SHOW, &shows, true, show));
        Some((launched, graphs))
    }

    fn class(&mut self, launch: &Launch, file: FileId, root: &File) -> Result<ClassId, Problem> {
        let name = match (&launch.class, root.first_blueprint()) {
            (Some(name), _) => self.text("--class", name),
            (None, Some(first)) => first.key.clone(),
            (None, None) => {
                let message = format!("`{}` has no blueprint to run", self.sources[file].name);
                return Err(Problem::new(Span::NOWHERE, message).help("`--class` can name one that it imports"));
            }
        };
        let class = self.symbols.expect_class(Home::Program, name.word())?;
        if !self.symbols.types.code.is_a(class, ClassId::ACTOR) {
            let problem = Problem::new(name.span, format!("`{}` is not an actor, so it cannot be run", &*name));
            return Err(problem.help("`--class` chooses another blueprint"));
        }
        Ok(class)
    }

    fn text(&mut self, flag: &str, text: &str) -> Text {
        let file = self.sources.push(SourceFile::new(flag, text.to_owned()));
        Text::new(text, Span::new(file, 0..text.len()))
    }

    /// A method that does `each` for every text, and returns the lines that they give if `prints` is set.
    fn method(
        &mut self,
        class: ClassId,
        name: &str,
        texts: &[Text],
        prints: bool,
        each: impl Fn(&mut SyntheticFunction, &Text) -> Result<Lines, Problem>,
    ) -> Graph {
        let outputs =
            prints.then(|| Pin::new("Lines", self.symbols.types.code.types.intern(Type::Array(TypeId::STRING))));
        let (_, function) =
            self.symbols.add_hidden_method(class, name, MethodKind::Launch, machine_signature(&[], outputs.as_slice()));
        let span = texts.first().map_or(Span::NOWHERE, |text| text.span);
        let mut body = SyntheticFunction::new(self.symbols, self.problems, function, span);
        let mut lines = Vec::new();
        for text in texts {
            body.visit(name, text.span);
            match each(&mut body, text) {
                Ok(more) => lines.extend(more),
                Err(problem) => body.builder.report(problem),
            }
        }
        let mut results = Vec::new();
        if prints {
            let array = array_of(&mut body, lines, span);
            results.push(Argument::new(body.builder.recover(array), span));
        }
        body.finish(results)
    }
}

/// Values to print, with their names.
type Lines = Vec<(String, Operand)>;

fn set(body: &mut SyntheticFunction, text: &Text) -> Result<Lines, Problem> {
    let (name, value) =
        text.split_once('=').ok_or_else(|| Problem::new(text.span, "`--set` takes `Variable=expression`"))?;
    let place = body.builder.scope.expect(body.builder.symbols, text.slice(name))?;
    let value = body.builder.wire(&Text::new(value, text.part(name.len() + 1..text.len())));
    let value = body.builder.converter().argument(value, &Pin::new(name.trim(), place.ty), place.ty)?;
    body.then(Template::set(place), vec![Some(Argument::new(value, text.span))]);
    Ok(Vec::new())
}

fn call(body: &mut SyntheticFunction, class: ClassId, text: &Text) -> Result<Lines, Problem> {
    let (name, exprs) = match expression(text)? {
        Expr { kind: ExprKind::Call { target: None, name, arguments }, .. } => (name, arguments),
        Expr { kind: ExprKind::Name(text), span } => (Word { text, span }, Vec::new()),
        _ => {
            return Err(Problem::new(
                text.span,
                "`--call` takes an event or function with its arguments, as in `Name(1, 2)`",
            ));
        }
    };
    let routine = body.builder.resolver().routine(class, name)?;
    if body.builder.symbols.host_node(routine).is_some() {
        return Err(Problem::new(
            name.span,
            format!("`{}` is a method of the host, which `--call` cannot call", name.text),
        ));
    }
    let template = Template::call(body.builder.symbols, routine, None, false);
    let arguments = exprs.iter().map(|expr| Some(body.builder.argument(expr))).collect();
    let arguments = positional(&template, name, arguments, None)?;
    let signature = template.signature.clone();
    let node = body.then(template, arguments);
    Ok(signature.outputs.iter().map(|(name, &pin)| (name.to_string(), body.builder.output(node, pin))).collect())
}

fn show(body: &mut SyntheticFunction, text: &Text) -> Result<Lines, Problem> {
    let place = body.builder.scope.expect(body.builder.symbols, text.slice(text))?;
    let name = match place.source {
        graph::Source::Variable(field) => &body.builder.symbols.fields[field].pin.name,
        _ => &**text,
    };
    Ok(vec![(name.to_string(), place)])
}

fn array_of(body: &mut SyntheticFunction, lines: Lines, span: Span) -> Result<Input, Problem> {
    let mut items = Vec::new();
    for (name, value) in lines {
        let arguments = [Operand::text(&format!("{name} = ")), value].map(|each| Argument::new(each, span));
        items.push(Argument::new(body.builder.operator(Word { text: "Append", span }, arguments.into())?, span));
    }
    body.builder.operator(Word { text: "MakeArray", span }, items)
}
