//! Reads the options of the macros' attributes, and refuses any that does not belong where it is written.

use proc_macro2::TokenStream;
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Error, Ident, Lit, LitStr, Path, Result, Token, Type, parenthesized};

use crate::tokens::graph_name;

/// The options of one item, field or parameter.
#[derive(Default)]
pub struct Options {
    /// The name of each option that was given. Those that take no value are only here.
    given: Vec<Ident>,
    pub rename: Option<String>,
    pub class: Option<String>,
    pub parent: Option<String>,
    pub ty: Option<String>,
    /// As a graph would write it.
    pub default: Option<String>,
    pub outputs: Vec<String>,
    pub repeats: Vec<String>,
    pub target_lost: Option<String>,
    pub with: Option<Type>,
    pub host: Option<Type>,
    pub remote: Option<Path>,
    pub root: Option<Path>,
    pub group: Option<Ident>,
}

impl Options {
    /// Reads the arguments of an attribute macro.
    pub fn parse(arguments: TokenStream, allowed: &[&str]) -> Result<Self> {
        let mut options = Self::default();
        syn::meta::parser(|option| options.add(&option, allowed)).parse2(arguments)?;
        Ok(options)
    }

    /// Reads each of the attributes that is called `name`.
    pub fn of(attributes: &[Attribute], name: &str, allowed: &[&str]) -> Result<Self> {
        let mut options = Self::default();
        for attribute in attributes.iter().filter(|attribute| is_called(attribute, name)) {
            if attribute.meta.require_path_only().is_err() {
                attribute.parse_nested_meta(|option| options.add(&option, allowed))?;
            }
        }
        Ok(options)
    }

    /// Where this option is written, if it is.
    pub fn find(&self, name: &str) -> Option<&Ident> {
        self.given.iter().find(|given| *given == name)
    }

    /// The one of these options that is given, if any is.
    pub fn one_of(&self, names: &[&str]) -> Result<Option<&Ident>> {
        let mut found = self.given.iter().filter(|given| names.iter().any(|name| *given == name));
        match (found.next(), found.next()) {
            (Some(first), Some(second)) => {
                Err(Error::new(second.span(), format!("`{second}` cannot be used with `{first}`")))
            }
            (first, _) => Ok(first),
        }
    }

    /// What graphs call the thing that Rust calls `own`.
    pub fn name(&self, own: &Ident) -> String {
        self.rename.clone().unwrap_or_else(|| graph_name(own))
    }

    fn add(&mut self, option: &ParseNestedMeta, allowed: &[&str]) -> Result<()> {
        let Some(ident) = option.path.get_ident().filter(|ident| allowed.iter().any(|name| ident == name)) else {
            return Err(option.error(format!("unknown option; here there can be `{}`", allowed.join("`, `"))));
        };
        let name = ident.to_string();
        if self.find(&name).is_some() {
            return Err(option.error(format!("`{name}` is given twice")));
        }
        self.given.push(ident.clone());
        let text = || option.value()?.parse().map(|text: LitStr| Some(text.value()));
        match name.as_str() {
            "rename" => self.rename = text()?,
            "class" => self.class = text()?,
            "parent" => self.parent = text()?,
            "ty" => self.ty = text()?,
            "default" => self.default = Some(default(option.value()?)?),
            "with" => self.with = Some(option.value()?.parse()?),
            "host" => self.host = Some(option.value()?.parse()?),
            "remote" => self.remote = Some(option.value()?.parse()?),
            "crate" => self.root = Some(option.value()?.parse()?),
            "group" => self.group = Some(option.value()?.parse()?),
            "outputs" => self.outputs = names(option.input)?,
            "repeats" => self.repeats = names(option.input)?,
            "target_lost" => self.target_lost = text()?,
            _ => {}
        }
        Ok(())
    }
}

/// Whether an attribute has this name, with or without a path before it.
pub fn is_called(attribute: &Attribute, name: &str) -> bool {
    attribute.path().segments.last().is_some_and(|last| last.ident == name)
}

fn default(input: ParseStream) -> Result<String> {
    let span = input.span();
    match input.parse() {
        Ok(Lit::Str(expression)) => Ok(expression.value()),
        Ok(Lit::Int(number)) => Ok(number.base10_digits().to_owned()),
        Ok(Lit::Float(number)) => Ok(number.base10_digits().to_owned()),
        Ok(Lit::Bool(truth)) => Ok(truth.value.to_string()),
        _ => Err(Error::new(span, "a default is a number, a `bool`, or a graph's expression in quotes")),
    }
}

/// A list of [outputs](output) in parentheses.
fn names(input: ParseStream) -> Result<Vec<String>> {
    let list;
    parenthesized!(list in input);
    Ok(list.parse_terminated(output, Token![,])?.into_iter().collect())
}

/// A name, or a declaration in quotes such as `"Who: Pawn"`.
fn output(input: ParseStream) -> Result<String> {
    if input.peek(LitStr) { Ok(input.parse::<LitStr>()?.value()) } else { Ok(graph_name(&Ident::parse_any(input)?)) }
}
