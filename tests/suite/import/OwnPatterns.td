include "Own.td"

def Either : Pat<(Kit_InOp AnyTypeOf<[Kit_Token, TensorOf<[Kit_Box]>]>:$x), (Kit_OutOp $x)>;
def Boxed : Pat<(Kit_InOp:$result I32:$x),
                (Kit_OutOp (Kit_OutOp $x, (returnType "::kit::BoxType::get($_builder.getContext(), 4)"))),
                [(Kit_Box $result)]>;

def TagToClamp : Pat<(Kit_TagOp $x, Kit_Range:$range), (Kit_ClampOp $x, $range)>;
def Widen : Pat<(Kit_ClampOp $x, ConstantAttr<Kit_Range, "0, 0">), (Kit_ClampOp $x, ConstantAttr<Kit_Range, "-1, 1">)>;

def PoolOfNeg : Pat<(Kit_PoolOp (Kit_NegOp $x), $window), (Kit_PoolOp $x, $window)>;
def PoolToWindow : Pat<(Kit_PoolOp $x, ConfinedAttr<I64ArrayAttr, [ArrayMinCount<2>]>:$window), (Kit_WindowOp $x, $window)>;

def Shift : Pat<(Kit_ShiftOp $x, ConstantProp<I32Prop, "1">), (Kit_ShiftOp $x, ConstantProp<I32Prop, "2">)>;
def Cast : Pat<(Kit_CastOp $x, $to), (Kit_OutOp (Kit_AsOp $to, $x))>;
def Constant : Pat<(Kit_OutOp (Kit_ConstantOp:$c I32Attr:$value)), (Kit_TagOp $c, $value)>;
