//! Expands `#[node]` and `#[nodes]`: keeps the item as it is, and implements `Nodes` beside it.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Attribute, Error, FnArg, GenericParam, ImplItem, ItemFn, ItemImpl, Path, Result, Signature};

use crate::node::{self, Context, Node};
use crate::options::{Options, is_called};
use crate::tokens::detached;

pub fn of_function(arguments: TokenStream, mut function: ItemFn, root: Path) -> TokenStream {
    let nodes = function_nodes(arguments, &function, root).unwrap_or_else(Error::into_compile_error);
    remove_helpers(&mut function.attrs, &mut function.sig);
    quote!(#function #nodes)
}

pub fn of_block(arguments: TokenStream, mut block: ItemImpl, root: Path) -> TokenStream {
    let nodes = block_nodes(arguments, &block, root).unwrap_or_else(Error::into_compile_error);
    for item in &mut block.items {
        if let ImplItem::Fn(function) = item {
            remove_helpers(&mut function.attrs, &mut function.sig);
        }
    }
    quote!(#block #nodes)
}

fn function_nodes(arguments: TokenStream, function: &ItemFn, root: Path) -> Result<TokenStream> {
    let options = Options::parse(arguments, &[node::OPTIONS, &["host", "crate"]].concat())?;
    let name = &function.sig.ident;
    let visibility = &function.vis;
    let context = Context::new(options.root.clone().unwrap_or(root), None, None);
    let node = Node::new(&context, &function.attrs, &function.sig, &options)?;
    let nodes = implement(&context, &options, &quote!(#name), None, &[node]);
    // A struct with braces is only a type, so it can share the function's name, and `use` imports both.
    Ok(quote! {
        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        #visibility struct #name {}
        #nodes
    })
}

fn block_nodes(arguments: TokenStream, block: &ItemImpl, root: Path) -> Result<TokenStream> {
    let options = Options::parse(arguments, &["class", "parent", "group", "host", "crate"])?;
    if let Some((name, _)) = &block.trait_ {
        return Err(Error::new_spanned(name, "`#[nodes]` is for a type's own `impl` block, and not for a trait's"));
    }
    if let Some(param) = block.generics.params.iter().find(|param| !matches!(param, GenericParam::Lifetime(_))) {
        return Err(Error::new_spanned(param, "a pin has one type, so a block of nodes cannot be generic"));
    }
    let context = Context::new(options.root.clone().unwrap_or(root), Some(&block.self_ty), options.class.as_deref());
    let library = &context.library;
    let class = match (options.find("parent"), &options.class, &options.parent) {
        (Some(at), Some(class), parent) => Some(quote_spanned!(at.span()=> #library.class(#class, #parent);)),
        (Some(at), None, _) => return Err(Error::new(at.span(), "`parent` needs a `class` to be the parent of")),
        (None, ..) => None,
    };

    let (mut nodes, mut mistakes) = (Vec::new(), TokenStream::new());
    for item in &block.items {
        let ImplItem::Fn(function) = item else { continue };
        let node = Options::of(&function.attrs, "node", &[node::OPTIONS, &["skip"]].concat()).and_then(|options| {
            let node = || Node::new(&context, &function.attrs, &function.sig, &options);
            options.find("skip").is_none().then(node).transpose()
        });
        match node {
            Ok(node) => nodes.extend(node),
            Err(mistake) => mistakes.extend(mistake.into_compile_error()),
        }
    }

    let own = detached(&block.self_ty, "static", None);
    let target = options.group.as_ref().map_or(own, |group| quote!(#group));
    let group = options.group.iter();
    let nodes = implement(&context, &options, &target, class, &nodes);
    Ok(quote! {
        #(#[doc = "A group of nodes, for `Library::register`."] pub struct #group;)*
        #nodes
        #mistakes
    })
}

/// Nodes that never name the state suit any host.
fn implement(
    Context { root, library, .. }: &Context,
    options: &Options,
    target: &TokenStream,
    class: Option<TokenStream>,
    nodes: &[Node],
) -> TokenStream {
    let host = options.host.as_ref().map(|host| quote!(#host));
    let any = node::host_name();
    let (generics, alias, host) = match host.or_else(|| nodes.iter().find_map(|node| node.host.clone())) {
        Some(host) => (None, Some(quote!(#[allow(dead_code)] type #any = #host;)), host),
        None => (Some(quote!(<#any: #root::Host>)), None, quote!(#any)),
    };
    let registrations = nodes.iter().map(|node| &node.registration);
    quote! {
        #[automatically_derived]
        #[diagnostic::do_not_recommend]
        impl #generics #root::Nodes<#host> for #target {
            #[allow(clippy::redundant_closure, reason = "only some closures convert their parameters")]
            fn register(#library: &mut #root::Library<#host>) {
                #alias
                #class
                #(#registrations)*
            }
        }
    }
}

/// Removes the attributes that only these macros know. This happens even after a mistake, so that rustc reports nothing else.
fn remove_helpers(attributes: &mut Vec<Attribute>, signature: &mut Signature) {
    attributes.retain(|attribute| !is_called(attribute, "node"));
    for param in &mut signature.inputs {
        let attributes = match param {
            FnArg::Receiver(receiver) => &mut receiver.attrs,
            FnArg::Typed(param) => &mut param.attrs,
        };
        attributes.retain(|attribute| !is_called(attribute, "pin") && !is_called(attribute, "state"));
    }
}
