//! Expands `#[derive(Data)]` into a call of the VM's `implement_data!`, which `data!` uses too.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DataEnum, DeriveInput, Error, Fields, Ident, Member, Path, Result, Type};

use crate::options::Options;
use crate::tokens::{detached, help, named};

pub fn expand(item: &DeriveInput, root: Path) -> Result<TokenStream> {
    let options = Options::of(&item.attrs, "data", &["rename", "handle", "transparent", "remote", "crate"])?;
    if !item.generics.params.is_empty() {
        let message = "graphs have no generic or borrowing types; derive `Data` for a type with no parameters";
        return Err(Error::new_spanned(&item.generics, message));
    }
    let remote_name = options.remote.as_ref().and_then(|remote| remote.segments.last()).map(|last| &last.ident);
    let deriver = Deriver {
        item,
        root: options.root.clone().unwrap_or(root),
        name: options.rename.clone().unwrap_or_else(|| remote_name.unwrap_or(&item.ident).to_string()),
    };
    let newtype_option = options.one_of(&["handle", "transparent"])?;
    let (shapes, body) = match &item.data {
        Data::Struct(declared) if is_newtype(&declared.fields) => {
            let shape = deriver.shape(None, &declared.fields)?;
            let body = deriver.newtype(&shape, &options)?;
            (vec![shape], body)
        }
        _ if let Some(option) = newtype_option => {
            return Err(Error::new(option.span(), format!("`{option}` is for a newtype, such as `struct Id(u64)`")));
        }
        Data::Struct(declared) => {
            let shape = deriver.shape(None, &declared.fields)?;
            let body = deriver.structure(&shape)?;
            (vec![shape], body)
        }
        Data::Enum(declared) => {
            let shapes = deriver.variants(declared)?;
            let body = deriver.enumeration(&shapes);
            (shapes, body)
        }
        Data::Union(_) => return Err(Error::new(item.ident.span(), "graphs cannot hold a union; use an enum")),
    };
    let proxy = options.remote.as_ref().map(|remote| deriver.proxy(remote, &shapes));
    let root = &deriver.root;
    Ok(quote!(#root::internal::implement_data!(#body); #proxy))
}

fn is_newtype(fields: &Fields) -> bool {
    matches!(fields, Fields::Unnamed(_)) && fields.len() == 1
}

/// The fields of a struct, or of one variant.
struct Shape {
    variant: Option<Variant>,
    fields: Vec<Field>,
    skipped: Vec<Member>,
}

struct Variant {
    ident: Ident,
    name: String,
    help: String,
}

/// A field that graphs see.
struct Field {
    member: Member,
    name: String,
    help: String,
    /// Its type, or `Proxy as Type` if it crosses as a proxy.
    crossing: TokenStream,
    is_u64: bool,
    span: Span,
}

struct Deriver<'a> {
    item: &'a DeriveInput,
    root: Path,
    /// What graphs call the type.
    name: String,
}

impl Deriver<'_> {
    fn newtype(&self, shape: &Shape, options: &Options) -> Result<TokenStream> {
        let ident = &self.item.ident;
        let [Field { crossing, is_u64, span, .. }] = &shape.fields[..] else {
            return Err(Error::new(ident.span(), "a newtype cannot skip its only field"));
        };
        if options.find("handle").is_some() {
            let declared = self.declared(&self.name, []);
            Ok(quote!(handle #ident: #declared))
        } else if *is_u64 && options.find("transparent").is_none() {
            let message =
                "say what graphs see: `#[data(handle)]` for an opaque id, or `#[data(transparent)]` for a number";
            Err(Error::new(*span, message))
        } else if let Some(rename) = options.find("rename") {
            Err(Error::new(rename.span(), "graphs see a transparent newtype as its field, so it has no name"))
        } else {
            Ok(quote!(transparent #ident: #crossing))
        }
    }

    fn structure(&self, Shape { fields, skipped, .. }: &Shape) -> Result<TokenStream> {
        let ident = &self.item.ident;
        if fields.is_empty() {
            return Err(Error::new(ident.span(), "a struct needs a field that graphs can see"));
        }
        let declared = self.declared(&self.name, fields.iter().map(|field| (&field.name, &field.help)));
        let fields = fields.iter().map(|Field { member, name, crossing, .. }| quote!(#member = #name => #crossing));
        Ok(quote!(Struct #ident: #declared, { #(#fields),* } skip { #(#skipped)* }))
    }

    fn enumeration(&self, shapes: &[Shape]) -> TokenStream {
        let ident = &self.item.ident;
        let variants = shapes.iter().filter_map(|shape| Some((shape.variant.as_ref()?, shape)));
        if shapes.iter().all(|shape| shape.fields.is_empty() && shape.skipped.is_empty()) {
            let declared = self.declared(&self.name, []);
            let variants = variants.map(|(Variant { ident, name, .. }, _)| quote!(#ident = #name));
            return quote!(enum #ident: #declared, { #(#variants),* });
        }
        let fields = shapes.iter().flat_map(|shape| &shape.fields);
        let declared = self.declared(&self.name, fields.map(|field| (&field.name, &field.help)));
        let kind = self.declared(&format!("{}Kind", self.name), []);
        let mut before = 0;
        let variants = variants.enumerate().map(|(index, (Variant { ident, name, .. }, shape))| {
            let index = index as u64;
            let first = before;
            let skipped = &shape.skipped;
            before += shape.fields.len();
            let fields = shape.fields.iter().map(|Field { member, name, crossing, .. }| {
                let binding = format_ident!("field_{}", member);
                quote!(#member #binding = #name => #crossing)
            });
            quote!(#ident = #name, #index, #first, { #(#fields),* } skip { #(#skipped)* })
        });
        quote!(tagged #ident: #declared, #kind, { #(#variants),* })
    }

    /// Converts field by field, so rustc checks that the mirror agrees with the remote type.
    fn proxy(&self, remote: &Path, shapes: &[Shape]) -> TokenStream {
        let root = &self.root;
        let ident = &self.item.ident;
        let (mut copies, mut moves) = (Vec::new(), Vec::new());
        for shape in shapes {
            let variant = shape.variant.as_ref().map(|Variant { ident, .. }| quote!(::#ident));
            let members: Vec<_> = shape.fields.iter().map(|field| &field.member).chain(&shape.skipped).collect();
            let bindings: Vec<_> = members.iter().map(|&member| format_ident!("field_{}", member)).collect();
            let fields = quote!({ #(#members: #bindings),* });
            let clones = quote!({ #(#members: ::core::clone::Clone::clone(#bindings)),* });
            copies.push(quote!(#remote #variant #fields => Self #variant #clones));
            moves.push(quote!(Self #variant #fields => #remote #variant #fields));
        }
        quote! {
            impl #root::Proxy<#remote> for #ident {
                fn from_remote(remote: &#remote) -> Self {
                    match remote { #(#copies),* }
                }

                fn into_remote(self) -> #remote {
                    match self { #(#moves),* }
                }
            }
        }
    }

    /// The type's name, help and place, given the name and help of each field.
    fn declared<'f>(&self, name: &str, fields: impl IntoIterator<Item = (&'f String, &'f String)>) -> TokenStream {
        let root = &self.root;
        let own_help = help(&self.item.attrs);
        let fields = fields.into_iter().filter(|(_, help)| !help.is_empty()).map(|(name, help)| quote!((#name, #help)));
        let place = quote_spanned!(self.item.ident.span()=> ::core::panic::Location::caller());
        quote!(#root::internal::Declared { name: #name, help: #own_help, fields: &[#(#fields),*], at: #place })
    }

    fn variants(&self, declared: &DataEnum) -> Result<Vec<Shape>> {
        if declared.variants.is_empty() {
            return Err(Error::new(self.item.ident.span(), "an enum needs a variant, which is its default in graphs"));
        }
        let shape = |variant: &syn::Variant| {
            let name = Options::of(&variant.attrs, "data", &["rename"])?.rename;
            let name = name.unwrap_or_else(|| variant.ident.to_string());
            self.shape(
                Some(Variant { ident: variant.ident.clone(), name, help: help(&variant.attrs) }),
                &variant.fields,
            )
        };
        declared.variants.iter().map(shape).collect()
    }

    fn shape(&self, variant: Option<Variant>, declared: &Fields) -> Result<Shape> {
        let ident = &self.item.ident;
        let own: Type = syn::parse_quote!(#ident);
        let (mut fields, mut skipped) = (Vec::new(), Vec::new());
        for (field, member) in declared.iter().zip(declared.members()) {
            let options = Options::of(&field.attrs, "data", &["rename", "skip", "with"])?;
            if options.find("skip").is_some() {
                options.one_of(&["rename", "skip", "with"])?;
                skipped.push(member);
                continue;
            }
            // The fields of all variants lie side by side in one struct, so each has its variant's name in front.
            let prefix = variant.as_ref().map(|variant| variant.name.as_str());
            let name = match &member {
                _ if let Some(name) = &options.rename => name.clone(),
                Member::Named(ident) => format!("{}{}", prefix.unwrap_or_default(), options.name(ident)),
                Member::Unnamed(_) if is_newtype(declared) => prefix.unwrap_or_default().to_owned(),
                Member::Unnamed(position) => format!("{}{}", prefix.unwrap_or("Item"), position.index + 1),
            };
            let ty = detached(&field.ty, "static", Some(&own));
            let help = Some(help(&field.attrs)).filter(|help| !help.is_empty());
            fields.push(Field {
                member,
                name,
                help: help.or_else(|| variant.as_ref().map(|variant| variant.help.clone())).unwrap_or_default(),
                crossing: options.with.map_or_else(|| ty.clone(), |proxy| quote!(#proxy as #ty)),
                is_u64: named(&field.ty, "u64").is_some(),
                span: field.ty.span(),
            });
        }
        Ok(Shape { variant, fields, skipped })
    }
}
