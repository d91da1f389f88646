include "mlir/IR/PatternBase.td"
include "mlir/Dialect/Arith/IR/ArithOps.td"

def IsCheap : Constraint<CPred<"isCheap($0)">, "costs little">;
def Inverted : NativeCodeCall<"invert($_builder, $0)">;

defvar Less = ConstantEnumCase<Arith_CmpIPredicateAttr, "slt">;
def CheapMax : Pat<(Arith_MaxSIOp $x, $y), (SelectOp (Arith_CmpIOp Less, $x, $y), $y, $x), [(IsCheap $x)]>;
def CheapMin : Pat<(Arith_MinSIOp $x, $y), (SelectOp (Arith_CmpIOp Less, $x, $y), $x, $y),
                   [(Constraint<CPred<"isCheap($0)">> $y)]>;
def NotOfCompare : Pat<(Arith_XOrIOp (Arith_CmpIOp $p, $a, $b), (ConstantLikeMatcher ConstantAttr<I1Attr, "1">)),
                       (Arith_CmpIOp (Inverted $p), $a, $b)>;
def Captured : Pat<(Arith_RemSIOp $x, (NativeCodeCall<"matchDivisor($_self, $0)"> $by)), (Arith_RemUIOp $x, $by)>;
def Counted : Pat<(Arith_CeilDivSIOp $x, $y), (Arith_CeilDivUIOp:$new $x, $y), [],
                  [(NativeCodeCallVoid<"countRewrite($0)"> $new)]>;

def WrongType : Pat<(Arith_BitcastOp (Arith_BitcastOp $x)), (replaceWithValue $x)>;
def Endless : Pat<(Arith_SubIOp $a, $b, $flags), (Arith_SubIOp $b, $a, $flags)>;
def Unbound : Pat<(Arith_FloorDivSIOp $a, $b), (replaceWithValue $c)>;
def Hidden : Pat<(Arith_OrIOp I8:$x, $x), (replaceWithValue $x)>;

// These need nobody.

def Twice : Pat<(Arith_OrIOp $x, $x), (replaceWithValue $x), [], [], (addBenefit 1)>;
def ConstantLast : Pat<(Arith_AndIOp (Arith_ConstantOp:$c $_), (Arith_ExtUIOp:$x $_)), (Arith_AndIOp $x, $c)>;
