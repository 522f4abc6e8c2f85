// RUN: toy-opt %s -canonicalize | FileCheck %s

// CHECK-LABEL: func.func @transposes
// CHECK-SAME:  (%[[X:.*]]: tensor<*xf64>)
// CHECK-NEXT:    return %[[X]]
func.func @transposes(%x: tensor<*xf64>) -> tensor<*xf64> {
  %0 = toy.transpose(%x : tensor<*xf64>) to tensor<*xf64>
  %1 = toy.transpose(%0 : tensor<*xf64>) to tensor<*xf64>
  return %1 : tensor<*xf64>
}

// CHECK-LABEL: func.func @reshapes
// CHECK-SAME:  (%[[X:.*]]: tensor<6xf64>)
// CHECK-NEXT:    %[[Y:.*]] = toy.reshape(%[[X]] : tensor<6xf64>) to tensor<3x2xf64>
// CHECK-NEXT:    return %[[Y]]
func.func @reshapes(%x: tensor<6xf64>) -> tensor<3x2xf64> {
  %0 = toy.reshape(%x : tensor<6xf64>) to tensor<2x3xf64>
  %1 = toy.reshape(%0 : tensor<2x3xf64>) to tensor<3x2xf64>
  %2 = toy.reshape(%1 : tensor<3x2xf64>) to tensor<3x2xf64>
  return %2 : tensor<3x2xf64>
}

// CHECK-LABEL: func.func @constants
// CHECK-NEXT:    %[[C:.*]] = toy.constant dense<{{\[}}[1.000000e+00, 3.000000e+00], [2.000000e+00, 4.000000e+00]]> : tensor<2x2xf64>
// CHECK-NEXT:    toy.print %[[C]] : tensor<2x2xf64>
// CHECK-NEXT:    return
func.func @constants() {
  %0 = toy.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf64>
  %1 = toy.reshape(%0 : tensor<4xf64>) to tensor<2x2xf64>
  %2 = toy.transpose(%1 : tensor<2x2xf64>) to tensor<2x2xf64>
  toy.print %2 : tensor<2x2xf64>
  return
}
