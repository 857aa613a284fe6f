//! Compiles the command line's `--set`, `--call` and `--show` into methods of the class that it spawns.

use bpvm_vm::bytecode::{ClassId, MethodKind, Type, TypeId};
use serde::{Deserialize, Serialize};

use super::fit::Argument;
use super::graph::{self, Graph, Input, Operand};
use super::script::Script;
use super::template::Template;
use super::wire::positional;
use crate::declare::signature::Pin;
use crate::declare::symbols::{Home, Symbols, machine_signature};
use crate::diagnostics::{FileId, Problem, Problems, Source, Sources, Span};
use crate::model::expression::{Expr, ExprKind, Word, expression};
use crate::model::syntax::{File, Text};

const SET: &str = "--set";
const SHOW: &str = "--show";

/// The arguments of `bpvm run` that name things in the program.
#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Launch {
    /// The blueprint to spawn; else the file's first.
    pub class: Option<String>,
    /// Each is `Variable=expression`.
    pub sets: Vec<String>,
    /// Each is `Name(arguments)`.
    pub calls: Vec<String>,
    /// The names of variables.
    pub shows: Vec<String>,
}

/// The class to spawn, and the names of its methods that carry out a [`Launch`]. None has parameters.
#[doc(hidden)]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Launched {
    pub class: String,
    pub set: Option<String>,
    /// Each returns an `Array<String>` of `Pin = value` lines.
    pub calls: Vec<String>,
    /// Returns an `Array<String>` of `Variable = value` lines.
    pub show: Option<String>,
}

pub struct Launcher<'l, 'a> {
    pub symbols: &'l mut Symbols<'a>,
    pub problems: &'l mut Problems,
    pub sources: &'l mut Sources,
}

impl Launcher<'_, '_> {
    pub fn launch(&mut self, launch: &Launch, root: (FileId, &File)) -> Option<(Launched, Vec<Graph>)> {
        let class = self.class(launch, root).map_err(|problem| self.problems.report(problem)).ok()?;
        let mut texts = |flag, texts: &[String]| texts.iter().map(|text| self.text(flag, text)).collect::<Vec<_>>();
        let (sets, calls, shows) =
            (texts("--set", &launch.sets), texts("--call", &launch.calls), texts("--show", &launch.shows));
        let launched = Launched {
            class: self.symbols.class_name(class).to_owned(),
            set: Some(SET.to_owned()),
            calls: (1..=calls.len()).map(|number| format!("--call-{number}")).collect(),
            show: Some(SHOW.to_owned()),
        };
        let mut graphs = vec![self.method(class, SET, &sets, false, set)];
        for (name, text) in launched.calls.iter().zip(calls) {
            graphs.push(self.method(class, name, &[text], true, |script, text| call(script, class, text)));
        }
        graphs.push(self.method(class, SHOW, &shows, true, show));
        Some((launched, graphs))
    }

    fn class(&mut self, launch: &Launch, (file, root): (FileId, &File)) -> Result<ClassId, Problem> {
        let name = match (&launch.class, root.blueprints.first()) {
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
        let file = self.sources.push(Source::new(flag, text.to_owned()));
        Text { text: text.into(), span: Span::new(file, 0..text.len()) }
    }

    /// A method that does `each` for every text, and returns the lines that they give if `prints` is set.
    fn method(
        &mut self,
        class: ClassId,
        name: &str,
        texts: &[Text],
        prints: bool,
        each: impl Fn(&mut Script, &Text) -> Result<Lines, Problem>,
    ) -> Graph {
        let outputs =
            prints.then(|| Pin::new("Lines", self.symbols.types.code.types.intern(Type::Array(TypeId::STRING))));
        let (_, function) =
            self.symbols.add_hidden_method(class, name, MethodKind::Launch, machine_signature(&[], outputs.as_slice()));
        let span = texts.first().map_or(Span::NOWHERE, |text| text.span);
        let mut script = Script::new(self.symbols, self.problems, function, span);
        let mut lines = Vec::new();
        for text in texts {
            script.visit(name, text.span);
            lines.extend(
                each(&mut script, text).map_err(|problem| script.builder.report(problem)).into_iter().flatten(),
            );
        }
        let array = prints.then(|| array_of(&mut script, lines, span)).map(|array| script.builder.recover(array));
        script.finish(array.into_iter().map(|array| Argument::new(array, span)).collect())
    }
}

/// Values to print, with their names.
type Lines = Vec<(String, Operand)>;

fn set(script: &mut Script, text: &Text) -> Result<Lines, Problem> {
    let (name, value) =
        text.split_once('=').ok_or_else(|| Problem::new(text.span, "`--set` takes `Variable=expression`"))?;
    let place = script.builder.scope.expect(script.builder.symbols, text.slice(name))?;
    let value = script.builder.wire(&Text { text: value.into(), span: text.part(name.len() + 1..text.len()) });
    let value = script.builder.converter().argument(value, &Pin::new(name.trim(), place.ty), place.ty)?;
    script.then(Template::set(place), vec![Some(Argument::new(value, text.span))]);
    Ok(Vec::new())
}

fn call(script: &mut Script, class: ClassId, text: &Text) -> Result<Lines, Problem> {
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
    let routine = script.builder.resolver().routine(class, name)?;
    if script.builder.symbols.host_node(routine).is_some() {
        return Err(Problem::new(
            name.span,
            format!("`{}` is a method of the host, which `--call` cannot call", name.text),
        ));
    }
    let template = Template::call(script.builder.symbols, routine, None, false);
    let arguments = exprs.iter().map(|expr| Some(script.builder.argument(expr))).collect();
    let (arguments, signature) = (positional(&template, name, arguments, None)?, template.signature.clone());
    let node = script.then(template, arguments);
    Ok(signature.outputs.iter().map(|(name, &pin)| (name.to_string(), script.builder.output(node, pin))).collect())
}

fn show(script: &mut Script, text: &Text) -> Result<Lines, Problem> {
    let place = script.builder.scope.expect(script.builder.symbols, text.slice(text))?;
    let name = match place.source {
        graph::Source::Variable(field) => &script.builder.symbols.fields[field].pin.name,
        _ => &**text,
    };
    Ok(vec![(name.to_string(), place)])
}

fn array_of(script: &mut Script, lines: Lines, span: Span) -> Result<Input, Problem> {
    let mut items = Vec::new();
    for (name, value) in lines {
        let arguments = [Operand::text(&format!("{name} = ")), value].map(|each| Argument::new(each, span));
        items.push(Argument::new(script.builder.operator(Word { text: "Append", span }, arguments.into())?, span));
    }
    script.builder.operator(Word { text: "MakeArray", span }, items)
}
