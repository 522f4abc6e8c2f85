// For each pattern of this folder, a program that goes wrong without it.
//
//   name:    that of the pattern. After a slash it tells several programs apart.
//   call:    Python, with NumPy as np. The function is @f.
//   needed:  the hosts on which it goes wrong: MLIR 19, MLIR 22, torch-mlir.
//   unless:  a feature of the processor, by NumPy's name, with which it goes right anyway.
//   hosts:   where it parses, if not everywhere.
//   crashes: present if going wrong may end the process.

// -----
// name: wide_switch
// call: f(2**32 + 1, -2**40) == (0, 2)
// needed: 19 22
func.func @f(%a: index, %b: index) -> (i32, i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %x = scf.index_switch %a -> i32
  case 1 { scf.yield %one : i32 }
  default { scf.yield %zero : i32 }
  %y = scf.index_switch %b -> i32
  case -1 { scf.yield %one : i32 }
  case -1099511627776 { scf.yield %two : i32 }
  default { scf.yield %zero : i32 }
  return %x, %y : i32, i32
}

// -----
// name: ceiling_division
// call: f(-2**63, 5) == -1844674407370955161
// needed: 19 22 torch
func.func @f(%a: index, %b: index) -> index {
  %q = index.ceildivs %a, %b
  return %q : index
}

// -----
// name: ceiling_division/bits
// call: f(False) == False
// needed: 22
// crashes: yes
func.func @f(%is_undefined: i1) -> i1 {
  %zero = arith.constant 0 : index
  %bits = arith.constant dense<[true, false]> : tensor<2xi1>
  %bit = scf.if %is_undefined -> i1 {
    %quotients = arith.ceildivsi %bits, %bits : tensor<2xi1>
    %first = tensor.extract %quotients[%zero] : tensor<2xi1>
    scf.yield %first : i1
  } else {
    scf.yield %is_undefined : i1
  }
  return %bit : i1
}

// -----
// name: floor_division
// call: f(1, -2147483649) == True
// needed: 19 22 torch
func.func @f(%a: i64, %b: i64) -> i1 {
  %x = arith.extsi %a : i64 to i128
  %y = arith.extsi %b : i64 to i128
  %zero = arith.constant 0 : i128
  %q = arith.floordivsi %x, %y : i128
  %is_negative = arith.cmpi slt, %q, %zero : i128
  return %is_negative : i1
}

// -----
// name: remainder_by_minus_one
// call: f(-2**31, -1) == 0
// needed: 19 22 torch
func.func @f(%a: i32, %b: i32) -> i32 {
  %rest = arith.remsi %a, %b : i32
  return %rest : i32
}

// -----
// name: extremum_of_zeros
// call: f(0.0, -0.0) == (0.0, -0.0)
// needed: 19 22
func.func @f(%a: f32, %b: f32) -> (f32, f32) {
  %larger = arith.maximumf %a, %b : f32
  %smaller = arith.minimumf %b, %a : f32
  return %larger, %smaller : f32, f32
}

// -----
// name: extremum_with_a_constant
// call: f(nan) == -inf
// needed: 19
func.func @f(%x: f32) -> f32 {
  %lowest = arith.constant 0xFF800000 : f32
  %larger = arith.maxnumf %x, %lowest : f32
  return %larger : f32
}

// -----
// name: narrow_fma
// call: f(1025.0, -np.inf) == -np.inf
// needed: 19 22 torch
// unless: AVX512FP16
func.func @f(%x: f16, %y: f16) -> f16 {
  %a = vector.broadcast %x : f16 to vector<3xf16>
  %c = vector.broadcast %y : f16 to vector<3xf16>
  %sum = vector.fma %a, %a, %c : vector<3xf16>
  %first = vector.extract %sum[0] : f16 from vector<3xf16>
  return %first : f16
}

// -----
// name: complex_sine
// call: f(0.0, 2**-40) == 2**-40
// needed: 19 22 torch
func.func @f(%x: f32, %y: f32) -> f32 {
  %z = complex.create %x, %y : complex<f32>
  %sine = complex.sin %z : complex<f32>
  %imaginary = complex.im %sine : complex<f32>
  return %imaginary : f32
}

// -----
// name: masked_reduction
// call: f(2, -3.0) == -3
// needed: 19 22 torch
func.func @f(%count: index, %x: f32) -> f32 {
  %mask = vector.create_mask %count : vector<8xi1>
  %v = vector.broadcast %x : f32 to vector<8xf32>
  %top = vector.mask %mask {
    vector.reduction <maximumf>, %v : vector<8xf32> into f32
  } : vector<8xi1> -> f32
  return %top : f32
}

// -----
// name: array_of_negative_zeros
// call: f(1.0, 1) == (-0.0, -0.0)
// needed: 19
memref.global "private" constant @zeros : memref<2xf32> = dense<-0.0>
func.func @f(%x: f32, %i: index) -> (f32, f32) {
  %zeros = arith.constant dense<-0.0> : vector<2x2xf32>
  %all = vector.broadcast %x : f32 to vector<2x2xf32>
  %products = arith.mulf %zeros, %all : vector<2x2xf32>
  %product = vector.extract %products[1, 1] : f32 from vector<2x2xf32>
  %table = memref.get_global @zeros : memref<2xf32>
  %loaded = memref.load %table[%i] : memref<2xf32>
  return %product, %loaded : f32, f32
}

// -----
// name: negative_padding
// call: f(np.int32([1, 2, 3, 4]), -2) == [3, 4, 0]
// needed: 19 22 torch
func.func @f(%x: tensor<4xi32>, %low: index) -> tensor<?xi32> {
  %zero = arith.constant 0 : i32
  %r = tensor.pad %x low[%low] high[1] {
  ^body(%i: index):
    tensor.yield %zero : i32
  } : tensor<4xi32> to tensor<?xi32>
  return %r : tensor<?xi32>
}

// -----
// name: store_of_a_global
// call: f(np.int32([1, 2])) == [1, 2]
// needed: 19 22
ml_program.global private mutable @kept(dense<0> : tensor<2xi32>) : tensor<2xi32>
func.func @f(%x: tensor<2xi32>) -> tensor<2xi32> {
  ml_program.global_store @kept = %x : tensor<2xi32>
  %loaded = ml_program.global_load @kept : tensor<2xi32>
  return %loaded : tensor<2xi32>
}

// -----
// name: load_of_a_global
// call: f(np.int32([1, 2])) == [7, 7]
// needed: 19 22 torch
ml_program.global private mutable @kept(dense<7> : tensor<2xi32>) : tensor<2xi32>
func.func @f(%x: tensor<2xi32>) -> tensor<2xi32> {
  %old = ml_program.global_load @kept : tensor<2xi32>
  ml_program.global_store @kept = %x : tensor<2xi32>
  return %old : tensor<2xi32>
}

// -----
// name: map_that_reads_its_output
// call: f(np.int32([1, 2]), np.int32([10, 20])) == [11, 22]
// hosts: 22 torch
// needed: 22 torch
func.func @f(%x: tensor<2xi32>, %y: tensor<2xi32>) -> tensor<2xi32> {
  %r = linalg.map ins(%x : tensor<2xi32>) outs(%y : tensor<2xi32>)
    (%new: i32, %old: i32) {
      %sum = arith.addi %new, %old : i32
      linalg.yield %sum : i32
    }
  return %r : tensor<2xi32>
}

// -----
// name: result_of_a_switch
// call: f(np.int32([1, 2]), 0) == [[2, 4], [4, 8]]
// needed: 19 22 torch
func.func @f(%x: tensor<2xi32>, %key: index) -> (tensor<2xi32>, tensor<2xi32>) {
  %twice = arith.addi %x, %x : tensor<2xi32>
  %chosen = scf.index_switch %key -> tensor<2xi32>
  case 0 { scf.yield %twice : tensor<2xi32> }
  default { scf.yield %twice : tensor<2xi32> }
  %more = arith.addi %chosen, %chosen : tensor<2xi32>
  return %twice, %more : tensor<2xi32>, tensor<2xi32>
}

// -----
// name: repeated_successor
// call: f(0, np.int32([1, 2]), np.int32([3, 4])) == [6, 8]
// needed: 19 22
func.func @f(%key: i32, %x: tensor<2xi32>, %y: tensor<2xi32>) -> tensor<2xi32> {
  cf.switch %key : i32, [
    default: ^end(%x : tensor<2xi32>), 0: ^end(%y : tensor<2xi32>), 1: ^end(%x : tensor<2xi32>)
  ]
^end(%chosen: tensor<2xi32>):
  %twice = arith.addi %chosen, %chosen : tensor<2xi32>
  return %twice : tensor<2xi32>
}

// -----
// name: slice_as_an_argument
// call: f(np.int32([1, 2, 3, 4, 5, 6]), 2) == 5
// needed: 19
func.func private @second(%x: tensor<2xi32>) -> i32 {
  %one = arith.constant 1 : index
  %element = tensor.extract %x[%one] : tensor<2xi32>
  return %element : i32
}
func.func @f(%x: tensor<6xi32>, %n: index) -> i32 {
  %part = tensor.extract_slice %x[%n] [2] [%n] : tensor<6xi32> to tensor<2xi32>
  %element = call @second(%part) : (tensor<2xi32>) -> i32
  return %element : i32
}

// -----
// name: argument_of_a_block
// call: f(np.int32([1, 2])) == [[2, 4], [4, 8]]
// needed: 19 22 torch
func.func @f(%x: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
  %twice = arith.addi %x, %x : tensor<2xi32>
  cf.br ^first(%twice : tensor<2xi32>)
^first(%passed: tensor<2xi32>):
  cf.br ^second
^second:
  %more = arith.addi %passed, %passed : tensor<2xi32>
  return %passed, %more : tensor<2xi32>, tensor<2xi32>
}

// -----
// name: tensor_from_outside_a_loop
// call: f(np.int32([1, 3])) == (18, 18)
// needed: 19 22 torch
func.func @f(%x: tensor<2xi32>) -> (i32, i32) {
  %one = arith.constant 1 : index
  %a = arith.muli %x, %x : tensor<2xi32>
  %all = tensor.generate {
  ^bb0(%i: index):
    %twice = arith.addi %a, %a : tensor<2xi32>
    %element = tensor.extract %twice[%one] : tensor<2xi32>
    tensor.yield %element : i32
  } : tensor<2xi32>
  %b = arith.muli %x, %x : tensor<2xi32>
  %cell = memref.alloca() : memref<i32>
  affine.for %i = 0 to 3 {
    %part = tensor.extract_slice %b[0] [2] [1] : tensor<2xi32> to tensor<2xi32>
    %twice = arith.addi %part, %part : tensor<2xi32>
    %element = tensor.extract %twice[%one] : tensor<2xi32>
    memref.store %element, %cell[] : memref<i32>
  }
  %last = memref.load %cell[] : memref<i32>
  %second = tensor.extract %all[%one] : tensor<2xi32>
  return %second, %last : i32, i32
}

// -----
// name: tensor_yielded_by_a_while
// call: f(np.int32([1, 3])) == [2, 18]
// needed: 19 22 torch
func.func @f(%x: tensor<2xi32>) -> tensor<2xi32> {
  %zero = index.constant 0
  %one = index.constant 1
  %two = index.constant 2
  %squares = arith.muli %x, %x : tensor<2xi32>
  %r:2 = scf.while (%t = %x, %i = %zero) : (tensor<2xi32>, index) -> (tensor<2xi32>, index) {
    %twice = arith.addi %t, %t : tensor<2xi32>
    %more = index.cmp ult(%i, %two)
    scf.condition(%more) %twice, %i : tensor<2xi32>, index
  } do {
  ^bb0(%t: tensor<2xi32>, %i: index):
    %next = index.add %i, %one
    scf.yield %squares, %next : tensor<2xi32>, index
  }
  return %r#0 : tensor<2xi32>
}

// -----
// name: constant_in_a_loop
// call: f(np.int32([1, 2]), 1) == [6, 8]
// needed: 19 22 torch
func.func @f(%x: tensor<2xi32>, %n: index) -> tensor<2xi32> {
  %zero = arith.constant 0 : index
  %last = scf.for %i = %zero to %n step %n iter_args(%old = %x) -> tensor<2xi32> {
    %new = arith.constant dense<[3, 4]> : tensor<2xi32>
    scf.yield %new : tensor<2xi32>
  }
  %twice = arith.addi %last, %last : tensor<2xi32>
  return %twice : tensor<2xi32>
}

// -----
// name: identity_transpose
// call: f(np.int8([1, 2]), np.int8([0, 0])) == [1, 2]
// needed: 19
// crashes: yes
func.func @f(%x: memref<2xi8>, %out: memref<2xi8>) -> memref<2xi8> {
  linalg.transpose ins(%x : memref<2xi8>) outs(%out : memref<2xi8>) permutation = [0]
  return %out : memref<2xi8>
}

// -----
// name: identity_transpose/beside_an_affine_loop_on_tensors
// call: f(np.int8([1, 2]), np.int8([0, 0])) == [1, 2]
// needed: 19
// crashes: yes
func.func @f(%x: memref<2xi8>, %out: memref<2xi8>) -> memref<2xi8> {
  linalg.transpose ins(%x : memref<2xi8>) outs(%out : memref<2xi8>) permutation = [0]
  return %out : memref<2xi8>
}
func.func @g(%x: tensor<2xi8>, %y: tensor<2xi8>) -> tensor<2xi8> {
  %r = affine.for %i = 0 to 7 iter_args(%t = %x) -> tensor<2xi8> {
    %s = arith.addi %t, %y : tensor<2xi8>
    affine.yield %s : tensor<2xi8>
  }
  return %r : tensor<2xi8>
}

// -----
// name: copy_of_a_result
// call: f(np.int32([1, 2])) == [[1, 2], [2, 4]]
// needed: 19
// crashes: yes
func.func private @same(%x: tensor<2xi32>) -> tensor<2xi32> {
  return %x : tensor<2xi32>
}
func.func @f(%x: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
  %same = call @same(%x) : (tensor<2xi32>) -> tensor<2xi32>
  %twice = arith.addi %same, %x : tensor<2xi32>
  return %same, %twice : tensor<2xi32>, tensor<2xi32>
}

// -----
// name: folded_operand
// call: f(np.float32([-1])) == [[nan], [nan]]
// needed: 19
!one = tensor<1xf32>
func.func @f(%x: !one) -> (!one, !one) {
  %logarithm = tosa.log %x : (!one) -> !one
  %back = tosa.exp %logarithm : (!one) -> !one
  return %logarithm, %back : !one, !one
}

// -----
// name: folded_operand/zero
// call: f(np.float32([inf])) == [nan]
// hosts: 22 torch
// needed: 22 torch
!one = tensor<1xf32>
func.func @f(%x: !one) -> !one {
  %zero = arith.constant dense<0.0> : !one
  %shift = arith.constant dense<0> : tensor<1xi8>
  %product = tosa.mul %x, %zero, %shift : (!one, !one, tensor<1xi8>) -> !one
  return %product : !one
}

// -----
// name: extremum_of_infinities
// call: f(np.full((1, 2, 1, 1), -inf, np.float32)) == np.full((2, 1, 1, 1, 1), -inf)
// needed: 19 22 torch
!one = tensor<1x1x1x1xf32>
func.func @f(%x: tensor<1x2x1x1xf32>) -> (!one, !one) {
  %reduced = tosa.reduce_max %x {axis = 1 : i32} : (tensor<1x2x1x1xf32>) -> !one
  %pooled = "tosa.max_pool2d"(%x) <{
    kernel = array<i64: 3, 1>, stride = array<i64: 1, 1>, pad = array<i64: 1, 0, 0, 0>
  }> : (tensor<1x2x1x1xf32>) -> !one
  return %reduced, %pooled : !one, !one
}

// -----
// name: widening_product
// call: f(np.uint8([200])) == 40000
// hosts: torch
// needed: torch
func.func @f(%x: tensor<1xui8>) -> tensor<i32> {
  %r = stablehlo.dot_general %x, %x, contracting_dims = [0] x [0]
    : (tensor<1xui8>, tensor<1xui8>) -> tensor<i32>
  return %r : tensor<i32>
}

// -----
// name: boolean_sum
// call: f(np.array([True])) == [True]
// hosts: torch
// needed: torch
func.func @f(%x: tensor<1xi1>) -> tensor<1xi1> {
  %r = stablehlo.add %x, %x : tensor<1xi1>
  return %r : tensor<1xi1>
}

// -----
// name: large_exponent
// call: f(np.int32([0, 2]), np.int32([64, 3])) == [0, 8]
// hosts: torch
// needed: torch
func.func @f(%x: tensor<2xi32>, %y: tensor<2xi32>) -> tensor<2xi32> {
  %r = stablehlo.power %x, %y : tensor<2xi32>
  return %r : tensor<2xi32>
}

// -----
// name: reversed_window
// call: f(np.float32([[[1, 10], [2, 20]]]), np.float32([[[1, 1]], [[0, 0]]])) == [[[2, 20]]]
// hosts: torch
// needed: torch
func.func @f(%x: tensor<1x2x2xf32>, %k: tensor<2x1x2xf32>) -> tensor<1x1x2xf32> {
  %r = stablehlo.convolution(%x, %k) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f],
    window = {reverse = [true]} {batch_group_count = 1 : i64, feature_group_count = 2 : i64}
    : (tensor<1x2x2xf32>, tensor<2x1x2xf32>) -> tensor<1x1x2xf32>
  return %r : tensor<1x1x2xf32>
}

// -----
// name: complex_extremum
// call: f(np.complex64([1 - 1j]), np.complex64([1 + 1j])) == [1 + 1j]
// hosts: torch
// needed: torch
!one = tensor<1xcomplex<f32>>
func.func @f(%x: !one, %y: !one) -> !one {
  %r = stablehlo.maximum %x, %y : !one
  return %r : !one
}

// -----
// name: large_unsigned_index
// call: f(np.int32([1, 2, 3]), np.array(2**64 - 1, np.uint64)) == [3]
// hosts: torch
// needed: torch
func.func @f(%x: tensor<3xi32>, %at: tensor<ui64>) -> tensor<1xi32> {
  %r = stablehlo.dynamic_slice %x, %at, sizes = [1] : (tensor<3xi32>, tensor<ui64>) -> tensor<1xi32>
  return %r : tensor<1xi32>
}

// -----
// name: angle_of_zeros
// call: f() == (0.0, -3.141592653589793)
// needed: 19 22 torch
func.func @f() -> (f64, f64) {
  %zero = arith.constant 0.0 : f64
  %negative = arith.constant -0.0 : f64
  %right = math.atan2 %zero, %zero : f64
  %left = math.atan2 %negative, %negative : f64
  return %right, %left : f64, f64
}

// -----
// name: power_of_a_bit
// call: f(False) == (True, True, True)
// needed: 22
// crashes: yes
func.func @f(%x: i1) -> (i1, i1, i1) {
  %false = arith.constant false
  %true = arith.constant true
  %0 = math.ipowi %false, %false : i1
  %1 = math.ipowi %true, %true : i1
  %2 = math.ipowi %x, %x : i1
  %3 = arith.uitofp %x : i1 to f16
  %4 = math.cos %3 : f16
  return %0, %1, %2 : i1, i1, i1
}

// -----
// name: integer_between_floats
// call: f(-4.5, 3e9) == (2.0**64, 3e9 - 2.0**32, 2.0**32 - 4)
// needed: torch
func.func @f(%x: f32, %y: f64) -> (f32, f64, f64) {
  %0 = arith.fptosi %x : f32 to i64
  %1 = arith.uitofp %0 : i64 to f32
  %2 = arith.fptoui %y : f64 to i32
  %3 = arith.sitofp %2 : i32 to f64
  %wide = arith.extf %x : f32 to f64
  %4 = arith.fptosi %wide : f64 to i32
  %5 = arith.extui %4 : i32 to i64
  %6 = arith.sitofp %5 : i64 to f64
  return %1, %3, %6 : f32, f64, f64
}
