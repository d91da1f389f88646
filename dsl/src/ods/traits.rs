//! What the traits of an ODS op demand of it, and what they tell MLIR's passes.

use super::{catalog::Catalog, cpp::Subject, entries, text};
use downhaul_schema::{Constraint, NATIVE_TRAITS, Trait, intern, intern_list, intern_one};
use tblgen::record::Record;

/// MLIR's traits that demand nothing of an op at run time, or nothing beyond the sizes of its groups.
const UNDEMANDING: &str = "\
    AlwaysSpeculatableImplTrait RecursivelySpeculatableImplTrait Scalarizable Vectorizable Tensorizable \
    MemRefsNormalizable IsIdempotent IsInvolution ReturnLike HasParallelRegion FirstAttrDerivedResultType \
    InferTypeOpAdaptor InferShapedTypeOpAdaptor InferTensorType AttrSizedOperandSegments AttrSizedResultSegments \
    SameVariadicOperandSize SameVariadicResultSize RegionBranchTerminatorOpInterface";

/// Those that MLIR would verify wrongly on a shaped type of the dialect's own, which it cannot see as one.
const ABOUT_SHAPES: &str = "\
    ResultsBroadcastableShape SameOperandsAndResultElementType SameOperandsAndResultRank SameOperandsAndResultShape \
    SameOperandsElementType SameOperandsShape";

fn is_among(name: &str, names: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

/// The name of a trait or an interface in C++. It has a namespace unless it is MLIR's own.
fn cpp_name(item: Record) -> String {
    let name = text(item, if item.has_field("cppInterfaceName") { "cppInterfaceName" } else { "trait" });
    let whole = if name.starts_with("::") {
        name.to_owned()
    } else {
        format!("{}::{name}", text(item, "cppNamespace"))
    };
    let whole = whole.trim_start_matches("::").trim_start_matches("mlir::").trim_start_matches("OpTrait::");
    whole.trim_end_matches("::Impl").to_owned()
}

fn is_fixed(constraint: Record) -> bool {
    !constraint.subclass_of("Variadic") && !constraint.subclass_of("Optional")
}

/// Whether ODS states an effect of the op itself, or leaves its effects to C++.
fn has_effects(op: Record, traits: &[Record]) -> bool {
    let is_decorated = |field| {
        let Ok(parts) = op.dag_value(field) else { return false };
        let records = (0..parts.num_args()).filter_map(|index| Record::try_from(parts.get(index)?).ok());
        let mut decorators =
            records.flat_map(|part| part.list_of_defs_value("decorators").unwrap_or_default());
        decorators.any(|decorator| decorator.subclass_of("SideEffect"))
    };
    let states_one =
        |item: &Record| item.list_of_defs_value("effects").is_ok_and(|effects| !effects.is_empty());
    is_decorated("arguments")
        || is_decorated("results")
        || traits.iter().any(states_one)
        // Nothing uses a symbol's results, so MLIR would erase it.
        || traits.iter().any(|&item| is_among(&cpp_name(item), "MemoryEffectOpInterface SymbolOpInterface"))
}

/// Whether the op's one attribute is the value of its result, which MLIR's folders would take it for.
fn holds_its_value(op: Record, traits: &[Record]) -> bool {
    let ([(name, attribute)], [(result, ty)]) = (&entries(op, "arguments")[..], &entries(op, "results")[..])
    else {
        return false;
    };
    let ties_them = |item: &Record| {
        let names = item.list_of_strings_value("values").unwrap_or_default();
        item.subclass_of("AllTypesMatch") && names.contains(&&**name) && names.contains(&&**result)
    };
    attribute.subclass_of("Attr")
        && attribute.bit_value("isOptional") == Ok(false)
        && is_fixed(*ty)
        && (traits.iter().any(ties_them)
            || attribute.subclass_of("TypedAttrBase") && attribute.def_value("valueType") == Ok(*ty)
            || text(*attribute, "storageType").ends_with("::BoolAttr") && ty.name() == Ok("I1"))
}

impl<'r> Catalog<'r> {
    /// The op's traits and conditions. `listed` are the records of its traits, with those in lists.
    pub(super) fn op_invariants(
        &mut self,
        op: Record<'r>,
        listed: &[Record<'r>],
    ) -> (Vec<Trait>, Vec<&'static Constraint>) {
        let mut all: Vec<_> = listed.iter().copied().filter(|item| !item.subclass_of("TraitList")).collect();
        let mut next = 0;
        while let Some(&item) = all.get(next) {
            let bases = item.list_of_defs_value("baseInterfaces").unwrap_or_default();
            all.extend(bases.into_iter().filter(|base| !all.contains(base)).collect::<Vec<_>>());
            next += 1;
        }
        let (mut traits, mut conditions) = (Vec::new(), Vec::new());
        for &item in &all {
            if item.subclass_of("PredTrait") {
                conditions.extend(self.condition(item, op));
            } else {
                traits.extend(self.meaning(item, op, &all).filter(|found| !traits.contains(found)));
            }
        }
        conditions.extend(self.inferred_results(op, &all));
        conditions.extend(self.function_body(op, &all));
        let verifiers = ["hasVerifier", "hasRegionVerifier"].into_iter();
        traits.extend(verifiers.filter(|field| op.bit_value(field) == Ok(true)).map(Trait::Unchecked));
        (traits, conditions)
    }

    fn meaning(&self, item: Record, op: Record, all: &[Record]) -> Option<Trait> {
        if item.subclass_of("SideEffectsTraitBase") {
            let is_memory = text(item, "baseEffectName").ends_with("MemoryEffects::Effect");
            return (is_memory && !has_effects(op, all)).then_some(Trait::Pure);
        }
        let name = cpp_name(item);
        let ops = |template: &str| -> Option<Vec<_>> {
            let classes = name.strip_prefix(template)?.strip_prefix('<')?.strip_suffix('>')?.split(',');
            classes.map(|class| self.invariants.names.op(class.trim(), text(op, "cppNamespace"))).collect()
        };
        if let Some(parents) = ops("HasParent") {
            return Some(Trait::ParentIn(intern_list(parents)));
        } else if let Some(&[terminator]) = ops("SingleBlockImplicitTerminator").as_deref() {
            return Some(Trait::ImplicitTerminator(terminator));
        }
        let unchecked = Trait::Unchecked(intern(&name));
        match &*name {
            "IsCommutative" => Some(Trait::Commutative),
            "IsTerminator" => Some(Trait::Terminator),
            "SingleBlock" => Some(Trait::SingleBlock),
            "ConstantLike" => holds_its_value(op, all).then_some(Trait::Constant),
            "HasRecursiveMemoryEffects" if has_effects(op, all) => None,
            "InferTypeOpInterface" => infers_in_cpp(op, all).then_some(unchecked),
            name if is_among(name, ABOUT_SHAPES) && !self.invariants.names.shaped().is_empty() => {
                Some(unchecked)
            }
            name if is_among(name, NATIVE_TRAITS) => Some(Trait::Native(intern(name))),
            name if is_among(name, UNDEMANDING) => None,
            _ if item.has_field("cppInterfaceName") => self
                .invariants
                .verified_interfaces
                .contains(text(item, "cppInterfaceName"))
                .then_some(unchecked),
            _ => Some(unchecked),
        }
    }

    fn stated(
        &mut self,
        op: Record<'r>,
        name: &'static str,
        summary: &str,
        cpp: &str,
    ) -> Option<&'static Constraint> {
        let code = self.translate(cpp, Subject::Op(op));
        code.unknown().is_none().then(|| intern_one(Constraint { name, summary: intern(summary), code }))
    }

    /// Where mlir-tblgen can infer all of an op's results, it demands those very types. That says more than the
    /// traits do where these admit compatible shapes, and more than a buildable constraint that admits other types.
    fn inferred_results(&mut self, op: Record<'r>, all: &[Record]) -> Option<&'static Constraint> {
        const NAME: &str = "InferTypeOpInterface";
        let results = entries(op, "results");
        let mut declarations = all.iter().map(|&item| text(item, "extraConcreteClassDeclaration"));
        let is_lenient = |cpp: &str| cpp.contains("isCompatibleReturnTypes");
        if !self.invariants.verified_interfaces.contains(NAME)
            || results.is_empty()
            || !results.iter().all(|result| is_fixed(result.1))
            || infers_in_cpp(op, all)
            || is_lenient(text(op, "extraClassDeclaration"))
            || declarations.any(is_lenient)
        {
            return None;
        }
        if all.iter().any(|&item| cpp_name(item) == "SameOperandsAndResultType") {
            let mut arguments = entries(op, "arguments").into_iter();
            let (name, _) =
                arguments.find(|found| found.1.subclass_of("TypeConstraint") && is_fixed(found.1))?;
            let cpp = format!(
                "all_of($_op.getResultTypes(), [](auto type) {{ return type == ${name}.getType(); }})"
            );
            return self.stated(op, NAME, &format!("each result has the type of '{name}'"), &cpp);
        }
        let is_simple = |ty: Record| ty.def_value("predicate").is_ok_and(|test| test.subclass_of("CPred"));
        let built = results.iter().enumerate().map(|(index, (_, ty))| {
            let builder =
                Some(text(*ty, "builderCall").trim_end_matches(';')).filter(|cpp| !cpp.is_empty())?;
            Some(format!("$_op.getResult({index}).getType() == {builder}"))
        });
        let cpp = built
            .collect::<Option<Vec<_>>>()
            .filter(|_| !results.iter().all(|result| is_simple(result.1)))?;
        self.stated(op, NAME, "each result has the type that its constraint builds", &cpp.join(" && "))
    }

    /// What `FunctionOpInterface` demands of a body, unless the op has its own rule.
    fn function_body(&mut self, op: Record<'r>, all: &[Record]) -> Option<&'static Constraint> {
        const NAME: &str = "FunctionOpInterface";
        let interface = *all.iter().find(|&&item| cpp_name(item) == NAME)?;
        let overridden = interface.list_of_strings_value("alwaysOverriddenMethods").unwrap_or_default();
        if overridden.contains(&"verifyBody") || text(op, "extraClassDeclaration").contains("verifyBody") {
            return None;
        }
        let cpp = "$_op.getRegion(0).empty() || $_op.getRegion(0).getArgumentTypes() == getArgumentTypes()";
        self.stated(op, NAME, "the entry block has the function's arguments", cpp)
    }
}

/// Whether the op's results are inferred by hand.
fn infers_in_cpp(op: Record, traits: &[Record]) -> bool {
    let declares = |&item: &Record| {
        item.subclass_of("DeclareInterfaceMethods") && cpp_name(item) == "InferTypeOpInterface"
    };
    traits.iter().any(declares)
        || traits.iter().any(|&item| cpp_name(item).ends_with("CompatibleOperandsAndResultType"))
        || text(op, "extraClassDeclaration").contains("inferReturnTypes")
}
