//! Expands `#[derive(Host)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Error, GenericParam, Path, Result};

use crate::options::Options;

pub fn expand(item: &DeriveInput, root: Path) -> Result<TokenStream> {
    let root = Options::of(&item.attrs, "host", &["crate"])?.root.unwrap_or(root);
    let params = &item.generics.params;
    if let Some(param) = params.iter().find(|param| !matches!(param, GenericParam::Lifetime(_))) {
        return Err(Error::new_spanned(param, "a generic type needs an `impl Host` of its own"));
    }
    let name = &item.ident;
    let forever = params.iter().map(|_| quote!('static));
    let lent = params.iter().map(|_| quote!('a));
    Ok(quote! {
        impl #root::Host for #name<#(#forever),*> {
            type State<'a> = #name<#(#lent),*>;
        }
    })
}
