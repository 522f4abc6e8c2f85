// RUN: toy-opt %s -toy-infer-shapes -split-input-file -verify-diagnostics

func.func @misspelled(%x: tensor<2xf64>) {
  // expected-error @below {{did you mean 'toy.print'?}}
  toy.prnit %x : tensor<2xf64>
  return
}

// -----

func.func @scalar(%x: f64) {
  // expected-error @below {{operand 'input' must be RankedTensorType or UnrankedTensorType}}
  toy.print %x : f64
  return
}

// -----

func.func @only_inference_shows_it(%x: tensor<2x3xf64>) {
  %0 = toy.transpose(%x : tensor<2x3xf64>) to tensor<*xf64>
  // expected-error @below {{'toy.add' op needs operands and a result of one shape}}
  %1 = toy.add %x, %0 : (tensor<2x3xf64>, tensor<*xf64>) -> tensor<*xf64>
  return
}

// -----

func.func @unknown_shape(%x: tensor<*xf64>) {
  // expected-error @below {{cannot infer the shape of this result}}
  %0 = toy.transpose(%x : tensor<*xf64>) to tensor<*xf64>
  return
}
