//! Reads one function as a node, and writes the statement that adds it to a library.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Attribute, Error, FnArg, GenericArgument, GenericParam, Ident, Pat, PatType, Path, PathArguments, Receiver,
    ReceiverKind, Result, ReturnType, Safety, Signature, Type,
};

use crate::options::{Options, is_called};
use crate::tokens::{detached, graph_name, help, named, ungrouped};

/// What `#[node(..)]` may say of any function.
pub const OPTIONS: &[&str] = &[
    "pure",
    "action",
    "latent",
    "get",
    "set",
    "rename",
    "class",
    "outputs",
    "with",
    "cancellable",
    "restarts",
    "repeats",
    "target_lost",
];
const KINDS: &[&str] = &["pure", "action", "latent", "get", "set"];

/// How many parameters a `NodeFn` may have after its state.
const MAX_PARAMS: usize = 12;

/// What the nodes of one attribute share.
pub struct Context<'a> {
    pub root: Path,
    /// The variable that holds the library.
    pub library: Ident,
    /// The type of the `impl` block.
    own: Option<&'a Type>,
    class: Option<&'a str>,
}

impl<'a> Context<'a> {
    pub fn new(root: Path, own: Option<&'a Type>, class: Option<&'a str>) -> Self {
        Self { root, library: Ident::new("library", Span::mixed_site()), own, class }
    }
}

pub struct Node {
    /// The host that its state implies, if it takes one.
    pub host: Option<TokenStream>,
    pub registration: TokenStream,
}

impl Node {
    pub fn new(context: &Context, attributes: &[Attribute], signature: &Signature, options: &Options) -> Result<Self> {
        check(signature)?;
        let Context { root, library, own, .. } = context;
        let ident = &signature.ident;
        let class = options.class.as_deref().or(context.class);
        let mut params = Params { context, needs_target: class.is_some(), read: Closure::default() };
        for param in &signature.inputs {
            params.add(param)?;
        }
        if let (Some(class), true) = (class, params.needs_target) {
            let message = format!("a member of `{class}` takes its target, an `Object`, before its pins");
            return Err(Error::new(ident.span(), message));
        }
        let closure = params.read;

        let kind = closure.kind(signature, options)?;
        let mut name = options.name(ident);
        if kind == "set"
            && options.rename.is_none()
            && let Some(property) = name.strip_prefix("Set").filter(|_| ident.to_string().starts_with("set_"))
        {
            name = property.to_owned();
        }
        match class {
            Some(class) => name = format!("{class}.{name}"),
            None if kind == "get" || kind == "set" => {
                return Err(Error::new(ident.span(), "a property belongs to a class; add `class = \"...\"`"));
            }
            None => {}
        }

        let Closure { params, arguments, pins, checks, .. } = &closure;
        let owner = own.map(|own| detached(own, "_", None)).map(|own| quote!(<#own>::));
        let reply = reply(root, quote!(#owner #ident(#(#arguments),*)), &signature.output, options);
        // A closure's leading `&mut` would be taken for the state.
        let host = host_name();
        let state = closure.starts_with_ref.then(|| quote!(_: &<#host as #root::Host>::State<'_>,));
        let function = quote_spanned!(ident.span()=> |#state #(#params),*| #reply);
        // These tokens have the span of the function's name, so that `#[track_caller]` gives the library its line.
        let mut added = match kind.as_str() {
            "get" => quote_spanned!(ident.span()=> #library.property(#name, #function)),
            "set" => quote_spanned!(ident.span()=> #library.setter(#name, #function)),
            kind => {
                let method = Ident::new(kind, ident.span());
                quote_spanned!(ident.span()=> #library.#method(#name, [#(#pins),*], #function))
            }
        };
        let help = help(attributes);
        let outputs = &options.outputs;
        if kind != "set" {
            added.extend(quote!(.help(#help)));
            added.extend((!outputs.is_empty()).then(|| quote!(.outputs([#(#outputs),*]))));
        }
        added.extend(wait_rules(&kind, options)?);
        let conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
        Ok(Self { registration: quote!(#(#conditions)* { #(#checks)* #added; }), host: closure.host })
    }
}

/// The calls that say how a latent node waits.
fn wait_rules(kind: &str, options: &Options) -> Result<TokenStream> {
    let Options { repeats, target_lost, .. } = options;
    let arguments = [
        ("cancellable", quote!()),
        ("restarts", quote!()),
        ("repeats", quote!([#(#repeats),*])),
        ("target_lost", quote!(#target_lost)),
    ];
    let mut calls = TokenStream::new();
    for (name, argument) in arguments {
        let Some(method) = options.find(name) else { continue };
        if kind != "latent" {
            return Err(Error::new(method.span(), format!("`{name}` is for a latent node, which takes a `Ticket`")));
        }
        calls.extend(quote!(.#method(#argument)));
    }
    Ok(calls)
}

/// What a registration calls its host: a type parameter, or an alias.
pub fn host_name() -> Ident {
    Ident::new("AnyHost", Span::call_site())
}

/// Refuses the functions that cannot be nodes, whatever their types are.
fn check(signature: &Signature) -> Result<()> {
    let generic = signature.generics.params.iter().find(|param| !matches!(param, GenericParam::Lifetime(_)));
    if let Some(keyword) = &signature.asyncness {
        Err(Error::new_spanned(keyword, "a node cannot be `async`; to make a graph wait, take a `Ticket`"))
    } else if let Safety::Unsafe(keyword) = &signature.safety {
        Err(Error::new_spanned(keyword, "a node cannot be `unsafe`, since any graph may call it"))
    } else if let Some(param) = generic {
        Err(Error::new_spanned(param, "a pin has one type, so a node cannot be generic"))
    } else {
        Ok(())
    }
}

/// Wraps the call so that it gives what a library can take: a value that borrows nothing, of a type that graphs know.
fn reply(root: &Path, call: TokenStream, output: &ReturnType, options: &Options) -> TokenStream {
    let ReturnType::Type(_, ty) = output else { return call };
    let reply = match (&options.with, ungrouped(ty)) {
        (Some(proxy), _) if named(ty, "Result").is_some() => {
            quote!(#call.map(|remote| <#proxy as #root::Proxy<_>>::from_remote(&remote)))
        }
        (Some(proxy), Type::Reference(_)) => quote!(<#proxy as #root::Proxy<_>>::from_remote(#call)),
        (Some(proxy), _) => quote!(<#proxy as #root::Proxy<_>>::from_remote(&#call)),
        (None, Type::Reference(_)) => quote!(::std::borrow::ToOwned::to_owned(#call)),
        (None, _) => call,
    };
    // With the type's span, rustc blames the return type if it is no `Reply`.
    let value = Ident::new("reply", Span::mixed_site().located_at(ty.span()));
    quote!({ let #value = #reply; #root::internal::expect_reply(#value) })
}

/// The closure that stands for a function, as far as its parameters decide it.
#[derive(Default)]
struct Closure {
    params: Vec<TokenStream>,
    /// What it passes to the function.
    arguments: Vec<TokenStream>,
    /// As the library takes them, such as `Who: Pawn = None`.
    pins: Vec<String>,
    /// Statements that make rustc blame the one parameter whose type graphs cannot hold.
    checks: Vec<TokenStream>,
    host: Option<TokenStream>,
    has_ticket: bool,
    /// Whether its first parameter is a `ref` pin.
    starts_with_ref: bool,
    /// Whether it can change the state, the world or a pin.
    can_change: bool,
}

impl Closure {
    /// As in Unreal, a function that gives a value and can change nothing is pure unless it says otherwise.
    fn kind(&self, signature: &Signature, options: &Options) -> Result<String> {
        let returned = match &signature.output {
            ReturnType::Type(_, ty) => Some(ok_type(ty)),
            ReturnType::Default => None,
        };
        let returned = returned.filter(|ty| !matches!(ty, Type::Tuple(tuple) if tuple.elems.is_empty()));
        let has_exits = returned.is_some_and(|ty| named(ty, "Exit").is_some());
        let Some(given) = options.one_of(KINDS)? else {
            let is_pure = returned.is_some() && !has_exits && !self.can_change;
            let immediate = if is_pure { "pure" } else { "action" };
            return Ok(if self.has_ticket { "latent" } else { immediate }.to_owned());
        };
        let kind = given.to_string();
        let mistake = match kind.as_str() {
            "latent" if !self.has_ticket => "a latent node takes a `Ticket` before its target and pins",
            "pure" | "action" | "get" | "set" if self.has_ticket => "a node that takes a `Ticket` is latent",
            "pure" if has_exits => "a pure node has no exec outputs, so it cannot return an `Exit`",
            "get" if !self.pins.is_empty() || returned.is_none() => {
                "a getter takes only its target, and returns a value"
            }
            "set" if self.pins.len() != 1 || returned.is_some() => {
                "a setter takes its target and a value, and gives none"
            }
            _ => return Ok(kind),
        };
        Err(Error::new(given.span(), mistake))
    }
}

/// The type inside a `Result`, or else the type itself.
fn ok_type(ty: &Type) -> &Type {
    named(ty, "Result").and_then(|result| type_argument(&result.arguments)).unwrap_or(ungrouped(ty))
}

fn type_argument(arguments: &PathArguments) -> Option<&Type> {
    let PathArguments::AngleBracketed(list) = arguments else { return None };
    list.args.iter().find_map(|each| if let GenericArgument::Type(ty) = each { Some(ungrouped(ty)) } else { None })
}

/// Reads parameters in their order: the state, a ticket, a target, and then the pins.
struct Params<'a> {
    context: &'a Context<'a>,
    needs_target: bool,
    read: Closure,
}

impl Params<'_> {
    fn add(&mut self, param: &FnArg) -> Result<()> {
        match param {
            FnArg::Receiver(receiver) => self.receiver(receiver)?,
            FnArg::Typed(param) => self.typed(param)?,
        }
        if self.read.params.len() - usize::from(self.read.host.is_some()) > MAX_PARAMS {
            let message = format!("a node has at most {MAX_PARAMS} parameters after its state; put some in a struct");
            return Err(Error::new_spanned(param, message));
        }
        Ok(())
    }

    fn receiver(&mut self, receiver: &Receiver) -> Result<()> {
        let Some(own) = self.context.own else {
            return Err(Error::new_spanned(receiver, "for a method, put `#[nodes]` on its `impl` block"));
        };
        match (&receiver.kind, ungrouped(own)) {
            (ReceiverKind::Reference(_, _, mutability), _) => self.state(&syn::parse_quote!(&#mutability #own), own),
            (ReceiverKind::Value, Type::Path(path)) if let Some(last) = path.path.segments.last() => {
                self.pin(Some(&last.ident), own, &receiver.attrs)
            }
            _ => Err(Error::new_spanned(
                receiver,
                "a node takes `&self` or `&mut self` as its state, or `self` as a pin",
            )),
        }
    }

    fn typed(&mut self, PatType { attrs, pat, ty, .. }: &PatType) -> Result<()> {
        let referent = if let Type::Reference(reference) = ungrouped(ty) { Some(&*reference.elem) } else { None };
        let cx = referent.and_then(|referent| named(referent, "Cx"));
        if let Some(host) = cx.and_then(|cx| type_argument(&cx.arguments)) {
            self.state(ty, host)
        } else if attrs.iter().any(|attribute| is_called(attribute, "state")) {
            let lent = || Error::new_spanned(ty, "the state is lent to a node, so take it by `&` or `&mut`");
            self.state(ty, referent.ok_or_else(lent)?)
        } else if named(ty, "Ticket").is_some() {
            if self.read.params.len() > usize::from(self.read.host.is_some()) {
                return Err(Error::new_spanned(ty, "a `Ticket` comes after the state, and before the target and pins"));
            }
            self.read.has_ticket = true;
            self.pass(ty);
            Ok(())
        } else if self.needs_target && named(ty, "Object").is_some() && self.read.pins.is_empty() {
            self.needs_target = false;
            self.pass(ty);
            Ok(())
        } else {
            self.pin(if let Pat::Ident(pattern) = &**pat { Some(&pattern.ident) } else { None }, ty, attrs)
        }
    }

    fn state(&mut self, ty: &Type, host: &Type) -> Result<()> {
        if !self.read.params.is_empty() {
            let message = "only the first parameter can be the state or a `Cx`; a `Cx` has the state as `cx.host`";
            return Err(Error::new_spanned(ty, message));
        }
        self.read.host = Some(detached(host, "static", self.context.own));
        self.pass(ty);
        Ok(())
    }

    fn pin(&mut self, ident: Option<&Ident>, ty: &Type, attributes: &[Attribute]) -> Result<()> {
        let options = Options::of(attributes, "pin", &["rename", "default", "ty", "with"])?;
        let unnamed = || Error::new_spanned(ty, "this pin needs a name: give it one, or `#[pin(rename = \"...\")]`");
        let mut declared = options.rename.clone().or(ident.map(graph_name)).ok_or_else(unnamed)?;
        declared.extend(options.ty.iter().map(|ty| format!(": {ty}")));
        declared.extend(options.default.iter().map(|default| format!(" = {default}")));
        self.read.pins.push(declared);

        // A graph's value is not laid out as Rust's, so the closure takes a copy, and lends that.
        let root = &self.context.root;
        let (crossing, lend) = match ungrouped(ty) {
            Type::ImplTrait(_) => {
                return Err(Error::new_spanned(ty, "a pin has one type, so it cannot be `impl Trait`"));
            }
            Type::Reference(reference) if reference.mutability.is_some() => {
                if let Some(with) = options.find("with") {
                    return Err(Error::new(with.span(), "a `&mut` pin cannot have a proxy; return the new value"));
                }
                self.check(&reference.elem);
                self.read.starts_with_ref |= self.read.params.is_empty();
                self.pass(ty);
                return Ok(());
            }
            Type::Reference(reference) => match ungrouped(&reference.elem) {
                text if named(text, "str").is_some() => (ty.clone(), None),
                Type::Slice(syn::TypeSlice { elem, .. }) => {
                    (syn::parse_quote!(::std::vec::Vec<#elem>), Some(quote!(&)))
                }
                referent => (referent.clone(), Some(quote!(&))),
            },
            _ => (ty.clone(), None),
        };
        let remote = detached(&crossing, "_", self.context.own);
        let crossing = options.with.as_ref().unwrap_or(&crossing);
        self.check(crossing);
        let param = self.param(crossing);
        self.read.arguments.push(match options.with {
            Some(_) => quote!(#lend #root::Proxy::<#remote>::into_remote(#param)),
            None => quote!(#lend #param),
        });
        Ok(())
    }

    fn check(&mut self, ty: &Type) {
        let root = &self.context.root;
        let ty = detached(ty, "_", self.context.own);
        self.read.checks.push(quote!(#root::internal::expect_data::<#ty>();));
    }

    /// Adds a parameter that goes to the function as it is.
    fn pass(&mut self, ty: &Type) {
        self.read.can_change |= matches!(ungrouped(ty), Type::Reference(reference) if reference.mutability.is_some());
        let param = self.param(ty);
        self.read.arguments.push(quote!(#param));
    }

    fn param(&mut self, ty: &Type) -> Ident {
        let name = format_ident!("param_{}", self.read.params.len(), span = Span::mixed_site());
        let ty = detached(ty, "_", self.context.own);
        self.read.params.push(quote!(#name: #ty));
        name
    }
}
