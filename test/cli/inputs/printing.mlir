// Whatever the printer has a flag for, in pieces that start in odd places.
#shift = affine_map<(d0) -> (d0 + 1)>
!vec = tensor<4xf32>
func.func @constants(%x: !vec loc("input")) -> (!vec, !vec) attributes {shift = #shift} {
  %dense = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : !vec
  %blob = arith.constant dense_resource<weights> : !vec
  %a = arith.addf %x, %dense : !vec loc("sum")
  %b = arith.addf %x, %dense : !vec loc(#inlined)
  %c = arith.mulf %a, %b : !vec loc(fused["a.py":1:2, "b.py":3:4])
  return %c, %blob : !vec, !vec
}
#inlined = loc(callsite("callee.py":5:6 at "caller.py":7:8))
{-#
  dialect_resources: { builtin: { weights: "0x040000000000803f000000400000404000008040" } },
  external_resources: { notes: { checked: true, by: "a \"tool\"\n", digest: "0x01000000ab" } }
#-}

// -----

func.func @branches(%c: i1, %n: i32) -> i32 {
  %r = scf.if %c -> i32 {
    %0 = arith.addi %n, %n : i32
    scf.yield %0 : i32
  } else {
    %0 = arith.muli %n, %n : i32
    scf.yield %0 : i32
  }
  return %r : i32
}

  // ----- func.func private @on_the_markers_line(i32)
// --- A near miss.
// -----

// -----
module @explicit {
  func.func private @f()
}
