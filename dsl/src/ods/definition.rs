//! A `TypeDef` or an `AttrDef`.

use super::{
    catalog::Catalog,
    entries, flatten_traits,
    format::{self, Refusal},
    text,
};
use downhaul_schema::{AttrKind, Definition, OpForm, intern, intern_list, intern_one};
use tblgen::record::Record;

impl<'r> Catalog<'r> {
    /// `None` if it has no mnemonic, as MLIR's builtin types have not.
    pub(super) fn definition(&mut self, record: Record<'r>) -> Option<&'static Definition> {
        if let Some(&known) = self.definitions.get(&record.id()) {
            return known;
        }
        self.definitions.insert(record.id(), None);
        let definition = self.read_definition(record).map(intern_one);
        self.definitions.insert(record.id(), definition);
        definition
    }

    fn read_definition(&mut self, record: Record<'r>) -> Option<Definition> {
        let (dialect, mnemonic) = (text(record.def_value("dialect").ok()?, "name"), text(record, "mnemonic"));
        if mnemonic.is_empty() || dialect == "builtin" {
            return None;
        }
        let parameters: Option<Vec<_>> =
            parameters(record).into_iter().map(|(name, written)| self.parameter(&name, written)).collect();
        let is_cpp = parameters.is_none() || record.bit_value("hasCustomAssemblyFormat") == Ok(true);
        let form = OpForm { attributes: intern_list(parameters.unwrap_or_default()), ..OpForm::EMPTY };
        let syntax = match record.str_value("assemblyFormat") {
            _ if is_cpp => None,
            Ok(written) => match format::of_definition(written, &form) {
                Ok(syntax) => Some(syntax),
                Err(Refusal::Cpp(_)) => None,
                Err(Refusal::Malformed(problem)) => {
                    self.fault(record, format!("the assemblyFormat of `{dialect}.{mnemonic}` {problem}"));
                    None
                }
            },
            Err(_) => {
                form.attributes.iter().all(|parameter| parameter.kind == AttrKind::OwnType).then_some(&[][..])
            }
        };
        let mut traits = Vec::new();
        flatten_traits(record, &mut traits);
        let has = |name: &str| traits.iter().any(|&found| text(found, "cppInterfaceName") == name);
        Some(Definition {
            is_type: record.subclass_of("TypeDef"),
            dialect: intern(dialect),
            mnemonic: intern(mnemonic),
            parameters: if syntax.is_some() { form.attributes } else { &[] },
            syntax,
            in_memrefs: has("MemRefElementTypeInterface"),
            in_vectors: has("VectorElementTypeInterface"),
        })
    }
}

/// A parameter is a record, or else the name of a C++ type.
fn parameters(record: Record<'_>) -> Vec<(String, Result<Record<'_>, &str>)> {
    let (Ok(dag), mut records) = (record.dag_value("parameters"), entries(record, "parameters").into_iter())
    else {
        return Vec::new();
    };
    let parameter = |index| match <&str>::try_from(dag.get(index)?) {
        Ok(cpp) => Some((dag.name(index).unwrap_or_default().to_owned(), Err(cpp))),
        Err(_) => records.next().map(|(name, record)| (name, Ok(record))),
    };
    (0..dag.num_args()).filter_map(parameter).collect()
}
