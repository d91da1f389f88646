//! The steps that an exact run does in a way of its own.

use super::{LaneLoop, Origin};
use crate::{
    model::{Flow, Frame, NodeId, Path, Source, Stop, Val},
    sets::shapes,
    typed::{Body, Build, Elementwise, Expr, Function, Subroutine, Var},
    visit::Reach,
};

impl<'p> Path<'p> {
    /// A call of the built-in `pointwise` or `broadcasting`. What it does about sizes is taken to be as its
    /// documentation says, so only its linalg.generic is built.
    pub(in crate::model) fn elementwise(
        &mut self,
        frame: &mut Frame<'p>,
        callee: &'p Subroutine,
        kind: Elementwise,
        arguments: &[Val],
    ) -> Flow<'p, Val> {
        let callees = Reach::new(&callee.routine.steps, Some(&callee.routine.output)).callees;
        let (Some(generate), [result, operands, body]) =
            (callees.into_iter().find(|it| it.name == "generate"), arguments)
        else {
            return Err(self.refuse(format!("its call of `{}` is not understood", callee.name)));
        };
        let ty = self.as_type(result);
        let ty = self.built_type(frame, ty);
        if !self.is_opaque(ty.shape) && !self.is_in(ty.shape, shapes(|shape| shape.rank.is_some())) {
            return Err(Stop::Mismatch("the type is unranked"));
        }
        let empty = self.graph.add_value(ty, Source::Opaque("an uninitialised tensor".into()));
        let arguments = [self.computed(), operands.clone(), Val::Value(empty), body.clone()];
        let result = self.call_subroutine(frame, generate, &arguments)?;
        self.proof_log.elementwise.extend(self.built.last().map(|&generic| (generic, kind)));
        Ok(result)
    }

    /// A loop that builds, over a list of unknown length. Only one over the lanes of a vector is understood.
    pub(in crate::model) fn lane_loop(
        &mut self,
        frame: &mut Frame<'p>,
        (item, list): (Var, &Val),
        carried: Option<&'p (Var, Expr)>,
        body: &'p Body,
    ) -> Flow<'p, Val> {
        let (Some(&Origin::Lanes(counted)), Some((so_far, initial)), false) =
            (self.origin_of(list), carried, self.proof_log.in_lane_loop)
        else {
            return Err(self.refuse("it builds in a loop whose length is not known".to_owned()));
        };
        let initial = self.eval(frame, initial)?;
        let (lane, ty) = (self.computed(), self.as_type(&initial));
        let before = self.graph.add_value(ty, Source::Opaque("the earlier rounds of a loop".into()));
        frame.set(item, lane.clone());
        frame.set(*so_far, Val::Value(before));
        self.proof_log.in_lane_loop = true;
        let outputs = self.body(frame, body);
        self.proof_log.in_lane_loop = false;
        let after = self.as_value(outputs?.last().unwrap_or(&Val::Absent));
        self.proof_log.lane_loops.push(LaneLoop { counted, lane, before, after });
        let is_filled = matches!(self.graph.value(after).source, Source::Result(op, _)
            if self.graph.node(op).def.name == "llvm.insertelement"
                && self.graph.node(op).operands.items().and_then(<[Val]>::first) == Some(&Val::Value(before)));
        if is_filled {
            Ok(Val::Value(after))
        } else {
            Err(self.refuse("it builds in a loop whose length is not known".to_owned()))
        }
    }

    /// Notes what a proof must know about an op before it is verified, which takes unknown types to be right.
    pub(in crate::model) fn account_for(&mut self, build: &Build, op: NodeId) -> Flow<'p, ()> {
        let is_bare = build.other_attributes.is_none()
            && build
                .attributes
                .iter()
                .all(|(name, _)| ["sym_name", "function_type"].contains(&name.as_str()))
            && build.regions.iter().all(|region| matches!(region, Expr::Call(Function::EmptyRegion, _)));
        self.proof_log.declarations.extend((build.declares && is_bare).then_some(op));
        let [_, results] = self.types_of_op(op);
        if results.iter().any(|ty| self.is_opaque(ty.element)) {
            return Err(self.refuse(format!("the type of its `{}` is not known", build.def.name)));
        }
        Ok(())
    }
}
