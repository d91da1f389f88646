include "mlir/IR/PatternBase.td"
include "Kit.td"

//===----------------------------------------------------------------------===//
// Operands
//===----------------------------------------------------------------------===//

// A negated operand cancels the other, on either side.
def PairOfNeg : Pat<(Kit_PairOp (either $x, (Kit_NegOp $x))), (Kit_SumOp (variadic))>;
def SumOfTwo : Pat<(Kit_SumOp (variadic $a, (Kit_NegOp $b))), (Kit_PairOp $b, $a)>;
def SumOfThree : Pat<(Kit_SumOp (variadic:$all $a, $_, $_)), (Kit_TotalOp $a, $all)>;
def ZipOfOne : Pat<(Kit_ZipOp (variadic $a), $rest), (Kit_TotalOp $a, $rest)>;

// Results

def SplitToHalves : Pattern<(Kit_SplitOp $x), [(Kit_HalvesOp:$h__1 $x), (replaceWithValue $h__0)]>;
def UnusedCarry
  : Pattern<(Kit_CarryOp:$r $x), [(Kit_NegOp $x), (replaceWithValue $x)], [(HasNoUseOf:$r__1)]>;
def OutOfHalves : Pat<(Kit_OutOp (Kit_HalvesOp $x)), (Kit_InOp $x)>;
def LogTwice : Pattern<(Kit_LogOp $x), [(Kit_TraceOp $x), (Kit_TraceOp (Kit_NegOp $x))]>;
def PollInOrder
  : Pat<(Kit_PollOp $a, $b), (Kit_PairOp (Kit_ReadOp $a), (Kit_PairOp (Kit_ReadOp:$twice $b), $twice))>;
def ThroughI64
  : Pat<(Kit_InOp I8:$x), (Kit_OutOp (Kit_OutOp $x, (returnType "$_builder.getI64Type()"), (location "wide")))>;
def ThroughOwnType : Pat<(Kit_InOp F16:$x), (Kit_OutOp (Kit_OutOp $x, (returnType $x)))>;

// Attributes

def RoundUp : Pat<(Kit_RoundOp Kit_Up, $x, $_), (Kit_StepOp $x, ConstantAttr<I32Attr, "2">,
                                                            ConstantStrAttr<StrAttr, "up">, ConstUnitAttr)>;
def FewDigits
  : Pat<(Kit_RoundOp ConstantEnumCase<Kit_Mode, "down">, $x, ConfinedAttr<I64Attr, [IntMinValue<1>, IntMaxValue<3>]>),
        (replaceWithValue $x)>;
def NoDigits : Pat<(Kit_RoundOp $_, (Kit_NegOp $x), IsNullAttr), (replaceWithValue $x), [], [], (addBenefit 5)>;
def SingleStep : Pat<(Kit_StepOp $x, ConstantAttr<I32Attr, "1">, $_, $_), (Kit_NegOp $x), [], [], (addBenefit -1)>;

// Constraints, and TableGen's ways to repeat a pattern

def SameType : Constraint<CPred<"$0.getType() == $1.getType()">>;
def OneUse : Constraint<CPred<"$0.hasOneUse()">>;

def : Pat<(Kit_OutOp:$out (Kit_InOp:$in $x)), (replaceWithValue $x), [(SameType $out, $x), (OneUse $in)]>;

multiclass Unwrap<Type type> {
  def In : Pat<(Kit_InOp type:$x), (Kit_OutOp $x)>;
  def Neg : Pat<(Kit_NegOp (Kit_NegOp type:$x)), (replaceWithValue $x)>;
}
// Only for matrices of floats.
defm Matrix : Unwrap<2DTensorOf<[F32, F64]>>;

foreach width = [16, 64] in
  def Width#width : Pat<(Kit_NegOp (Kit_NegOp I<width>:$x)), (replaceWithValue $x)>;
