// RUN: toy-opt %s -toy-lower | FileCheck %s

// CHECK-LABEL: func.func @main
// CHECK:         %[[ANY:.*]] = tensor.cast %{{.*}} : tensor<2xf64> to tensor<*xf64>
// CHECK-NEXT:    call @printMemrefF64(%[[ANY]])
// CHECK:       func.func private @printMemrefF64
func.func @main() {
  %0 = toy.constant dense<[1.0, 2.0]> : tensor<2xf64>
  toy.print %0 : tensor<2xf64>
  return
}
