#loc2 = loc("-":1:15)
#loc3 = loc("-":1:24)
#loc10 = loc("-":8:15)
#loc11 = loc("-":8:24)
#loc18 = loc("-":15:15)
#loc19 = loc("-":15:24)
module {
  func.func @f0(%arg0: i32 loc("-":1:15), %arg1: i32 loc("-":1:24)) -> i32 {
    %0 = arith.addi %arg0, %arg1 : i32 loc(#loc4)
    %1 = arith.addi %arg0, %arg1 : i32 loc(#loc5)
    %2 = arith.muli %0, %1 : i32 loc(#loc6)
    %3 = arith.muli %2, %arg0 : i32 loc(#loc7)
    return %2 : i32 loc(#loc8)
  } loc(#loc1)
  func.func @f1(%arg0: i32 loc("-":8:15), %arg1: i32 loc("-":8:24)) -> i32 {
    %0 = arith.addi %arg0, %arg1 : i32 loc(#loc12)
    %1 = arith.addi %arg0, %arg1 : i32 loc(#loc13)
    %2 = arith.muli %0, %1 : i32 loc(#loc14)
    %3 = arith.muli %2, %arg0 : i32 loc(#loc15)
    return %2 : i32 loc(#loc16)
  } loc(#loc9)
  func.func @f2(%arg0: i32 loc("-":15:15), %arg1: i32 loc("-":15:24)) -> i32 {
    %0 = arith.addi %arg0, %arg1 : i32 loc(#loc20)
    %1 = arith.addi %arg0, %arg1 : i32 loc(#loc21)
    %2 = arith.muli %0, %1 : i32 loc(#loc22)
    %3 = arith.muli %2, %arg0 : i32 loc(#loc23)
    return %2 : i32 loc(#loc24)
  } loc(#loc17)
} loc(#loc)
#loc = loc("-":0:0)
#loc1 = loc("-":1:1)
#loc4 = loc("-":2:8)
#loc5 = loc("-":3:8)
#loc6 = loc("-":4:8)
#loc7 = loc("-":5:8)
#loc8 = loc("-":6:3)
#loc9 = loc("-":8:1)
#loc12 = loc("-":9:8)
#loc13 = loc("-":10:8)
#loc14 = loc("-":11:8)
#loc15 = loc("-":12:8)
#loc16 = loc("-":13:3)
#loc17 = loc("-":15:1)
#loc20 = loc("-":16:8)
#loc21 = loc("-":17:8)
#loc22 = loc("-":18:8)
#loc23 = loc("-":19:8)
#loc24 = loc("-":20:3)

{-#
  external_resources: {
    mlir_reproducer: {
      pipeline: "builtin.module(cse,until-fixpoint{max-iterations=10 pipeline={python-callable{name=note module=stored_passes attribute=note}}},python-callable{name=refuse module=stored_passes attribute=refuse})",
      disable_threading: false,
      verify_each: true
    }
  }
#-}
