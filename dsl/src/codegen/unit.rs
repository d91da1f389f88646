//! One Rust module in the making: what it imports, and the functions that its rules share.

use super::{
    functions::Functions,
    layout::{Item, array},
    names::{Names, snake},
};
use crate::{ops::EnumDef, typed::Callee};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

pub(super) struct Unit<'p> {
    pub functions: &'p Functions,
    /// Whether it is a pass, where a rule may have the name of a type.
    pub has_rules: bool,
    imports: BTreeSet<String>,
    names: Names,
    own: BTreeMap<String, TokenStream>,
    /// The function with this code after its name.
    known: HashMap<String, Ident>,
    /// The name and the text of the constant with this type and value.
    constants: HashMap<String, (String, String)>,
}

impl<'p> Unit<'p> {
    pub(super) fn new(functions: &'p Functions) -> Self {
        let (imports, names, own, known, constants) = Default::default();
        Self { functions, has_rules: false, imports, names, own, known, constants }
    }

    /// The static that holds the enum's table.
    pub(super) fn enumeration(&mut self, definition: &Arc<EnumDef>) -> Ident {
        let (module, name) = self.functions.enumeration(definition);
        self.imports.insert(module.to_owned());
        name
    }

    /// The name of the function that a `fn` becomes.
    pub(super) fn callee(&mut self, callee: &Callee) -> &'p str {
        let (functions, home) = (self.functions, self.functions.home(callee));
        match &home.module {
            Some(module) => drop(self.imports.insert(module.clone())),
            None if self.own.contains_key(&home.name) => {}
            None => {
                let code = functions.write(callee, self);
                self.own.insert(home.name.clone(), code);
            }
        }
        &home.name
    }

    /// A name for a function of this module.
    pub(super) fn fresh_name(&mut self, wish: &str) -> Ident {
        let mut name = self.names.fresh([snake(wish)]);
        while self.functions.has_name(&name) {
            name = self.names.fresh([name + "_"]);
        }
        format_ident!("{name}")
    }

    /// The name of a function with this code after its name, which is added if it is new.
    pub(super) fn function(&mut self, wish: &str, doc: TokenStream, code: TokenStream) -> Ident {
        let key = format!("{doc}{code}");
        if let Some(known) = self.known.get(&key) {
            return known.clone();
        }
        let name = self.fresh_name(wish);
        self.own.insert(name.to_string(), quote!(#doc fn #name #code));
        self.known.insert(key, name.clone());
        name
    }

    /// The name of the constant that has this text after its name. If it is new, `write` puts the two together.
    pub(super) fn constant(
        &mut self,
        wish: &str,
        value: String,
        write: impl FnOnce(&str, &str) -> String,
    ) -> String {
        let entry = self.constants.entry(value).or_insert_with_key(|value| {
            let name = self.names.fresh([wish.to_uppercase()]);
            let text = write(&name, value);
            (name, text)
        });
        entry.0.clone()
    }

    /// The imports of the module of this name, its items, and its functions, which are sorted so that their order
    /// does not depend on the rules.
    pub(super) fn finish(mut self, module: &str, from_downhaul: &str, items: Vec<Item>) -> Vec<Item> {
        self.imports.remove(module);
        let mut imports = format!("use ::downhaul::{from_downhaul};\n");
        let globs: Vec<_> = self.imports.iter().map(|module| format!("{module}::*")).collect();
        match &globs[..] {
            [] => {}
            [only] => imports += &format!("use super::{only};\n"),
            _ => imports += &array(0, "use super::", &globs, ";").replace('[', "{").replace(']', "}"),
        }
        let constants: BTreeMap<_, _> = self.constants.into_values().collect();
        [Item::Table(imports)]
            .into_iter()
            .chain(items)
            .chain(constants.into_values().map(Item::Table))
            .chain(self.own.into_values().map(Item::from))
            .collect()
    }
}
