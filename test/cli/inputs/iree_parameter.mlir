util.global private @g : !stream.resource<constant>
util.initializer {
  %c0 = arith.constant 0 : i64
  %size = arith.constant 1024 : index
  %c42 = arith.constant 42 : i32
  %z = arith.constant 0 : index
  %p = stream.async.constant : !stream.resource<constant>{%size} = #stream.parameter.named<"model"::"w"> : tensor<1024xi8>
  %f = stream.async.fill %c42, %p[%z to %size for %size] : i32 -> %p as !stream.resource<constant>{%size}
  util.global.store %f, @g : !stream.resource<constant>
  util.return
}
