//! Small readings and rewritings of Rust's syntax, which all the macros share.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Attribute, Expr, ExprLit, Lit, Meta, PathSegment, Type};

/// Turns a Rust name such as `hit_points` into a graph's, `HitPoints`.
pub fn graph_name(name: &Ident) -> String {
    let capitalised = |word: &str| {
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    name.unraw().to_string().split('_').map(capitalised).collect()
}

/// The first paragraph of a doc comment, as one line.
pub fn help(attributes: &[Attribute]) -> String {
    let mut comment = String::new();
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("doc")) {
        if let Meta::NameValue(doc) = &attribute.meta
            && let Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) = &doc.value
        {
            comment += &text.value();
            comment.push('\n');
        }
    }
    let lines = comment.trim().lines().map(str::trim);
    lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}

/// The type without the invisible brackets that a `macro_rules!` puts around it.
pub fn ungrouped(ty: &Type) -> &Type {
    if let Type::Group(group) = ty { ungrouped(&group.elem) } else { ty }
}

/// The last part of a type's path, if that has this name. A macro cannot see through an alias.
pub fn named<'t>(ty: &'t Type, name: &str) -> Option<&'t PathSegment> {
    let Type::Path(ty) = ungrouped(ty) else { return None };
    ty.path.segments.last().filter(|last| last.ident == name)
}

/// A type as it can be written outside its item: each lifetime but `'static` becomes `lifetime`, and `Self` becomes `own`.
pub fn detached(ty: &impl ToTokens, lifetime: &str, own: Option<&Type>) -> TokenStream {
    let mut rewritten = TokenStream::new();
    let mut is_lifetime = false;
    for token in ty.to_token_stream() {
        match (&token, own) {
            (TokenTree::Ident(name), _) if is_lifetime && name != "static" => {
                Ident::new(lifetime, name.span()).to_tokens(&mut rewritten)
            }
            (TokenTree::Ident(name), Some(own)) if name == "Self" => rewritten.extend(detached(own, lifetime, None)),
            (TokenTree::Group(group), _) => {
                let mut inner = Group::new(group.delimiter(), detached(&group.stream(), lifetime, own));
                inner.set_span(group.span());
                inner.to_tokens(&mut rewritten);
            }
            _ => token.to_tokens(&mut rewritten),
        }
        is_lifetime = matches!(&token, TokenTree::Punct(mark) if mark.as_char() == '\'');
    }
    rewritten
}
