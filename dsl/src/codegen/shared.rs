//! The functions and tables that the rules of one module share.

use super::names::{Names, snake};
use crate::{
    ops::EnumDef,
    rust_names::{VALUES, is_reserved},
    typed::{Routine, Step},
    visit::each_step,
};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

/// How many items `range` and `repeat` may give while a rule runs.
const MAX_LIST_LENGTH: i64 = 1 << 20;

#[derive(Default)]
pub(super) struct Shared {
    /// Names that no variable may take.
    pub reserved: Names,
    enums: BTreeMap<String, Arc<EnumDef>>,
    functions: BTreeMap<String, TokenStream>,
    /// The function with this wished-for name and this code.
    known: HashMap<(String, String), Ident>,
}

impl Shared {
    pub(super) fn new<'r>(routines: impl IntoIterator<Item = &'r Routine>) -> Self {
        let mut shared = Self::default();
        VALUES.into_iter().for_each(|name| shared.reserved.reserve(name));
        for routine in routines {
            each_step(&routine.steps, &mut |step| {
                if let Step::Call(group) = step {
                    shared.reserved.reserve(&snake(&group.name));
                }
            });
        }
        shared
    }

    /// The static that holds the enum's table. Enums that would have the same one are numbered.
    pub(super) fn enumeration(&mut self, definition: &Arc<EnumDef>) -> Ident {
        let base = snake(&definition.name).to_uppercase();
        let mut names =
            (1..).map(|number| if number == 1 { base.clone() } else { format!("{base}_{number}") });
        let fits = |name: &String| {
            !is_reserved(name) && self.enums.get(name).is_none_or(|known| known == definition)
        };
        let name = names.find(fits).expect("the numbers never end");
        self.enums.entry(name.clone()).or_insert_with(|| definition.clone());
        format_ident!("{name}")
    }

    /// The function that fails a match rather than let it make a list of any length.
    pub(super) fn length_check(&mut self) -> TokenStream {
        let limit = Literal::i64_unsuffixed(MAX_LIST_LENGTH);
        let reason = format!("a list would have more than {MAX_LIST_LENGTH} items");
        let function = quote! {
            fn list_length(length: i64) -> Outcome<i64> {
                ensure(length <= #limit, #reason).map(|()| length)
            }
        };
        self.functions.insert("list_length".to_owned(), function);
        quote!(list_length)
    }

    /// The name of a function with this code after its name, which is added if it is new.
    pub(super) fn function(&mut self, wish: &str, doc: TokenStream, code: TokenStream) -> Ident {
        let (base, functions) = (snake(wish), &mut self.functions);
        let add = || {
            // Variants end in `_v2`, to stay apart from variables, which are numbered `_2`.
            let variants =
                (1..).map(|number| if number == 1 { base.clone() } else { format!("{base}_v{number}") });
            let mut free =
                variants.filter(|name| !functions.contains_key(name) && !VALUES.contains(&name.as_str()));
            let name = format_ident!("{}", free.next().expect("the variants never end"));
            functions.insert(name.to_string(), quote!(#doc fn #name #code));
            name
        };
        self.known.entry((snake(wish), code.to_string())).or_insert_with(add).clone()
    }

    /// Sorted by name, so that their order does not depend on the rules.
    pub(super) fn items(self) -> impl Iterator<Item = TokenStream> {
        let enumeration = |(name, definition): (String, Arc<EnumDef>)| {
            let (name, EnumDef { spelling, flags, cases, .. }) = (format_ident!("{name}"), &*definition);
            let cases = cases
                .iter()
                .map(|(case, value)| (case, Literal::u64_unsuffixed(*value)))
                .map(|(case, value)| quote!((#case, #value)));
            quote!(static #name: Enum = Enum { spelling: #spelling, flags: #flags, cases: &[#(#cases),*] };)
        };
        self.functions.into_values().chain(self.enums.into_iter().map(enumeration))
    }
}
