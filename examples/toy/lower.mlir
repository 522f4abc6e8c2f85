// RUN: toy-opt %s -inline -toy-infer-shapes -canonicalize -cse | FileCheck %s --check-prefix=SHAPES
// RUN: toy-opt %s -toy-lower | FileCheck %s --implicit-check-not=toy.

!any = tensor<*xf64>

// SHAPES-NOT: @multiply_transposed
func.func private @multiply_transposed(%a: !any, %b: !any) -> !any {
  %0 = toy.transpose(%a : !any) to !any
  %1 = toy.transpose(%b : !any) to !any
  %2 = toy.mul %0, %1 : (!any, !any) -> !any
  return %2 : !any
}

// SHAPES-LABEL: func.func @main
// SHAPES-SAME:  (%[[X:.*]]: tensor<2x3xf64>)
// SHAPES-NEXT:    %[[C:.*]] = toy.constant dense<{{.*}}> : tensor<3x2xf64>
// SHAPES-NEXT:    %[[T:.*]] = toy.transpose(%[[X]] : tensor<2x3xf64>) to tensor<3x2xf64>
// SHAPES-NEXT:    %[[P:.*]] = toy.mul %[[T]], %[[C]] : (tensor<3x2xf64>, tensor<3x2xf64>) -> tensor<3x2xf64>
// SHAPES-NEXT:    %[[S:.*]] = toy.add %[[P]], %[[P]]
// SHAPES-NEXT:    %[[R:.*]] = toy.reshape(%[[S]] : tensor<3x2xf64>) to tensor<6xf64>
// SHAPES-NEXT:    return %[[R]]

// CHECK-LABEL: func.func @main
// CHECK:         tensor.generate
// CHECK:         arith.mulf
// CHECK-NEXT:    arith.addf
// CHECK:         tensor.reshape
func.func @main(%x: tensor<2x3xf64>) -> tensor<6xf64> {
  %0 = toy.constant dense<[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]> : tensor<6xf64>
  %1 = toy.reshape(%0 : tensor<6xf64>) to tensor<2x3xf64>
  %a = toy.cast(%x : tensor<2x3xf64>) to !any
  %b = toy.cast(%1 : tensor<2x3xf64>) to !any
  %2 = call @multiply_transposed(%a, %b) : (!any, !any) -> !any
  %3 = call @multiply_transposed(%b, %a) : (!any, !any) -> !any
  %4 = toy.add %2, %3 : (!any, !any) -> !any
  %5 = toy.reshape(%4 : !any) to tensor<6xf64>
  return %5 : tensor<6xf64>
}
