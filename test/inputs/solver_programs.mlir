// Functions on which the solver's terms are compared with the interpreter.
func.func @f(%a: i8, %b: i8, %c: i8) -> i8 {
  %r = scf.for %i = %a to %b step %c iter_args(%s = %c) -> i8 : i8 {
    %t = arith.muli %s, %i : i8
    %u = arith.addi %t, %a : i8
    scf.yield %u : i8
  }
  return %r : i8
}
// -----
func.func @f(%a: i8, %b: i8) -> (i8, i8) {
  %zero = arith.constant 0 : i8
  %r:2 = scf.while (%x = %a, %y = %b) : (i8, i8) -> (i8, i8) {
    %more = arith.cmpi ne, %y, %zero : i8
    scf.condition(%more) %x, %y : i8, i8
  } do {
  ^bb0(%x: i8, %y: i8):
    %rest = arith.remui %x, %y : i8
    scf.yield %y, %rest : i8, i8
  }
  return %r#0, %r#1 : i8, i8
}
// -----
func.func @f(%a: index, %b: i8, %c: i1) -> i8 {
  %r = scf.index_switch %a -> i8
  case 1 {
    %q = scf.if %c -> i8 {
      %d = arith.divsi %b, %b : i8
      scf.yield %d : i8
    } else {
      %p = ub.poison : i8
      scf.yield %p : i8
    }
    scf.yield %q : i8
  }
  case 3 {
    %k = arith.constant 9 : i8
    scf.yield %k : i8
  }
  default {
    scf.yield %b : i8
  }
  return %r : i8
}
// -----
func.func @f(%a: i8, %b: i8) -> i8 {
  %one = arith.constant 1 : i8
  cf.br ^head(%one, %b : i8, i8)
^head(%i: i8, %s: i8):
  %twice = arith.addi %s, %s : i8
  %more = arith.cmpi slt, %i, %a : i8
  cf.cond_br %more, ^body, ^exit
^body:
  %next = arith.addi %i, %one : i8
  cf.switch %s : i8, [default: ^head(%next, %twice : i8, i8), 2: ^early(%i : i8), 3: ^head(%next, %i : i8, i8)]
^early(%e: i8):
  return %e : i8
^exit:
  return %twice : i8
}
// -----
func.func @f(%n: i8) -> i8 {
  %one = arith.constant 1 : i8
  %more = arith.cmpi sgt, %n, %one : i8
  %r = scf.if %more -> i8 {
    %less = arith.subi %n, %one : i8
    %rest = func.call @f(%less) : (i8) -> i8
    %product = arith.muli %n, %rest : i8
    scf.yield %product : i8
  } else {
    scf.yield %one : i8
  }
  return %r : i8
}
// -----
func.func @f(%a: index, %b: index) -> (index, index, index, index) {
  %0 = affine.apply affine_map<(d0)[s0] -> (-(d0 floordiv 3) + (s0 - 2) mod 4 * 5 - 7)>(%a)[%b]
  %1 = affine.min affine_map<(d0)[s0] -> ((d0 - 3) ceildiv 2, -s0)>(%a)[%b]
  %2 = affine.max affine_map<(d0)[s0] -> (d0 * s0, d0 mod s0)>(%a)[%b]
  %3 = affine.if affine_set<(d0)[s0] : (d0 - s0 >= 0, d0 mod 2 == 0)>(%a)[%b] -> index {
    affine.yield %a : index
  } else {
    affine.yield %b : index
  }
  return %0, %1, %2, %3 : index, index, index, index
}
// -----
func.func @f(%a: index, %b: index) -> (index, index, index, index, index) {
  %0:3 = affine.delinearize_index %a into (%b, 2) : index, index, index
  %1 = affine.linearize_index [%a, %b, %a] by (4, 3) : index
  %2 = affine.linearize_index disjoint [%a, %b] by (4, 3) : index
  return %0#0, %0#1, %0#2, %1, %2 : index, index, index, index, index
}
// -----
func.func @f(%m: memref<2x4xi8>, %n: index) -> i8 {
  %zero = arith.constant 0 : i8
  affine.parallel (%i) = (0) to (2) {
    %x = affine.load %m[%i, 3] : memref<2x4xi8>
    affine.store %x, %m[%i, %i] : memref<2x4xi8>
  }
  %r = affine.for %i = 1 to min affine_map<()[s0] -> (s0 + 2, 9)>()[%n] step 2 iter_args(%s = %zero) -> i8 {
    %x = affine.load %m[1, %i - 1] : memref<2x4xi8>
    %t = arith.addi %s, %x : i8
    affine.yield %t : i8
  }
  return %r : i8
}
// -----
func.func @f(%m: memref<4xi8>, %a: i8) -> i8 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %r = scf.parallel (%i) = (%c0) to (%c4) step (%c1) init (%a) -> i8 {
    %x = memref.load %m[%i] : memref<4xi8>
    scf.reduce(%x : i8) {
    ^bb0(%l: i8, %k: i8):
      %s = arith.addi %l, %k : i8
      scf.reduce.return %s : i8
    }
  }
  return %r : i8
}
// -----
func.func @f(%t: tensor<4xi8>) -> tensor<4xi8> {
  %r = scf.forall (%i) = (0) to (4) step (2) shared_outs(%o = %t) -> tensor<4xi8> {
    %j = affine.apply affine_map<(d0) -> (3 - d0)>(%i)
    %s = tensor.extract_slice %t[%j] [1] [1] : tensor<4xi8> to tensor<1xi8>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [1] [1] : tensor<1xi8> into tensor<4xi8>
    }
  }
  return %r : tensor<4xi8>
}
// -----
func.func @f(%m: memref<4xi8>, %i: index, %j: index, %c: i1) -> i8 {
  %own = memref.alloc() : memref<4xi8>
  %x = memref.load %m[%j] : memref<4xi8>
  %either = arith.select %c, %m, %own : memref<4xi8>
  memref.store %x, %either[%i] : memref<4xi8>
  %r = memref.load %own[%j] : memref<4xi8>
  memref.dealloc %own : memref<4xi8>
  return %r : i8
}
// -----
func.func @f(%a: i8, %c: i1) -> i8 {
  %own = memref.alloc() : memref<i8>
  memref.store %a, %own[] : memref<i8>
  scf.if %c {
    memref.dealloc %own : memref<i8>
  }
  %r = memref.load %own[] : memref<i8>
  return %r : i8
}
// -----
memref.global "private" constant @table : memref<3xi8> = dense<[5, 6, 7]>
memref.global "private" @count : memref<i8> = dense<2>
func.func @f(%i: index) -> i8 {
  %table = memref.get_global @table : memref<3xi8>
  %count = memref.get_global @count : memref<i8>
  %x = memref.load %table[%i] : memref<3xi8>
  %y = memref.load %count[] : memref<i8>
  %r = arith.addi %x, %y : i8
  memref.store %r, %count[] : memref<i8>
  return %r : i8
}
// -----
func.func @f(%m: memref<3x4xi8>, %i: index) -> (memref<2xi8>, i8, i8, index, index, index) {
  %c1 = arith.constant 1 : index
  %row = memref.subview %m[%i, 1] [1, 2] [1, 2] : memref<3x4xi8> to memref<2xi8, strided<[2], offset: ?>>
  %copy = memref.alloc() : memref<2xi8>
  memref.copy %row, %copy : memref<2xi8, strided<[2], offset: ?>> to memref<2xi8>
  %flat = memref.collapse_shape %m [[0, 1]] : memref<3x4xi8> into memref<12xi8>
  %wide = memref.expand_shape %flat [[0, 1]] output_shape [2, 6] : memref<12xi8> into memref<2x6xi8>
  %tall = memref.transpose %wide (i, j) -> (j, i) : memref<2x6xi8> to memref<6x2xi8, strided<[1, 6]>>
  %x = memref.load %tall[%i, %c1] : memref<6x2xi8, strided<[1, 6]>>
  %base, %offset, %size, %stride = memref.extract_strided_metadata %row : memref<2xi8, strided<[2], offset: ?>> -> memref<i8>, index, index, index
  %view = memref.reinterpret_cast %base to offset: [%i], sizes: [2], strides: [3] : memref<i8> to memref<2xi8, strided<[3], offset: ?>>
  %y = memref.load %view[%c1] : memref<2xi8, strided<[3], offset: ?>>
  %any = memref.cast %m : memref<3x4xi8> to memref<?x?xi8>
  %length = memref.dim %any, %c1 : memref<?x?xi8>
  return %copy, %x, %y, %offset, %stride, %length : memref<2xi8>, i8, i8, index, index, index
}
// -----
func.func @f(%t: tensor<2x3xi8>, %i: index, %a: i8) -> (i8, tensor<2x3xi8>, tensor<3x5xi8>, tensor<3xindex>) {
  %c1 = arith.constant 1 : index
  %x = tensor.extract %t[%c1, %i] : tensor<2x3xi8>
  %empty = tensor.empty() : tensor<2x3xi8>
  %one = tensor.insert %a into %empty[%c1, %i] : tensor<2x3xi8>
  %padded = tensor.pad %t low[1, 0] high[0, 2] {
  ^bb0(%p: index, %q: index):
    tensor.yield %a : i8
  } : tensor<2x3xi8> to tensor<3x5xi8>
  %made = tensor.generate {
  ^bb0(%p: index):
    %s = arith.addi %p, %i : index
    tensor.yield %s : index
  } : tensor<3xindex>
  return %x, %one, %padded, %made : i8, tensor<2x3xi8>, tensor<3x5xi8>, tensor<3xindex>
}
// -----
func.func @f(%t: tensor<2x3xf32>, %a: f32) -> (tensor<6xf32>, tensor<5xf32>, tensor<2xf32>, tensor<2x3xf32>) {
  %flat = tensor.collapse_shape %t [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
  %row = tensor.extract_slice %t[1, 0] [1, 3] [1, 1] : tensor<2x3xf32> to tensor<3xf32>
  %k = arith.constant 2.5 : f32
  %pair = tensor.from_elements %k, %a : tensor<2xf32>
  %both = tensor.concat dim(0) %row, %pair : (tensor<3xf32>, tensor<2xf32>) -> tensor<5xf32>
  %splat = tensor.splat %a : tensor<2xf32>
  %put = tensor.insert_slice %pair into %flat[1] [2] [3] : tensor<2xf32> into tensor<6xf32>
  %back = tensor.expand_shape %put [[0, 1]] output_shape [2, 3] : tensor<6xf32> into tensor<2x3xf32>
  return %flat, %both, %splat, %back : tensor<6xf32>, tensor<5xf32>, tensor<2xf32>, tensor<2x3xf32>
}
// -----
func.func @f(%t: tensor<3xi8>, %a: i8) -> tensor<2x2xi8> {
  %empty = tensor.empty() : tensor<2x2xi8>
  %r = linalg.pack %t padding_value(%a : i8) inner_dims_pos = [0] inner_tiles = [2] into %empty : tensor<3xi8> -> tensor<2x2xi8>
  return %r : tensor<2x2xi8>
}
// -----
func.func @f(%a: tensor<2x3xi8>, %b: tensor<3x2xi8>, %k: i8) -> (tensor<2x2xi8>, tensor<3x2xi8>, tensor<2xi8>) {
  %empty = tensor.empty() : tensor<2x2xi8>
  %full = linalg.fill ins(%k : i8) outs(%empty : tensor<2x2xi8>) -> tensor<2x2xi8>
  %product = linalg.matmul ins(%a, %b : tensor<2x3xi8>, tensor<3x2xi8>) outs(%full : tensor<2x2xi8>) -> tensor<2x2xi8>
  %turned = linalg.transpose ins(%a : tensor<2x3xi8>) outs(%b : tensor<3x2xi8>) permutation = [1, 0]
  %start = arith.constant dense<[1, 2]> : tensor<2xi8>
  %sums = linalg.reduce { arith.addi } ins(%a : tensor<2x3xi8>) outs(%start : tensor<2xi8>) dimensions = [1]
  return %product, %turned, %sums : tensor<2x2xi8>, tensor<3x2xi8>, tensor<2xi8>
}
// -----
func.func @f(%a: memref<4xi8>, %w: memref<2xi8>, %o: memref<3xi8>) {
  linalg.conv_1d ins(%a, %w : memref<4xi8>, memref<2xi8>) outs(%o : memref<3xi8>)
  linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} outs(%a : memref<4xi8>) {
  ^bb0(%x: i8):
    %i = linalg.index 0 : index
    %n = arith.index_cast %i : index to i8
    %s = arith.subi %x, %n : i8
    linalg.yield %s : i8
  }
  return
}
// -----
func.func @f(%v: vector<2x3xi8>, %i: index, %a: i8) -> (vector<3xi8>, vector<2x3xi8>, vector<2x3xi1>, vector<3xi1>) {
  %row = vector.extract %v[%i] : vector<3xi8> from vector<2x3xi8>
  %put = vector.insert %a, %v[1, %i] : i8 into vector<2x3xi8>
  %c1 = arith.constant 1 : index
  %mask = vector.create_mask %c1, %i : vector<2x3xi1>
  %fixed = vector.constant_mask [2] : vector<3xi1>
  return %row, %put, %mask, %fixed : vector<3xi8>, vector<2x3xi8>, vector<2x3xi1>, vector<3xi1>
}
// -----
func.func @f(%v: vector<4xi8>, %a: i8) -> (vector<3xi8>, vector<2x2xi8>, vector<2xi16>, vector<8xi4>, vector<2x4xi8>) {
  %all = vector.broadcast %a : i8 to vector<4xi8>
  %mixed = vector.shuffle %v, %all [3, 5, 0] : vector<4xi8>, vector<4xi8>
  %square = vector.shape_cast %v : vector<4xi8> to vector<2x2xi8>
  %turned = vector.transpose %square, [1, 0] : vector<2x2xi8> to vector<2x2xi8>
  %wide = vector.bitcast %v : vector<4xi8> to vector<2xi16>
  %narrow = vector.bitcast %v : vector<4xi8> to vector<8xi4>
  %outer = vector.extract_strided_slice %v {offsets = [1], sizes = [2], strides = [1]} : vector<4xi8> to vector<2xi8>
  %product = vector.outerproduct %outer, %v : vector<2xi8>, vector<4xi8>
  return %mixed, %turned, %wide, %narrow, %product : vector<3xi8>, vector<2x2xi8>, vector<2xi16>, vector<8xi4>, vector<2x4xi8>
}
// -----
func.func @f(%m: vector<2x3xi8>, %v: vector<3xi8>, %s: vector<2xi8>, %a: i8) -> (i8, vector<2xi8>, vector<2xi8>) {
  %most = vector.reduction <maxui>, %v, %a : vector<3xi8> into i8
  %rows = vector.multi_reduction <mul>, %m, %s [1] : vector<2x3xi8> to vector<2xi8>
  %product = vector.contract {
    indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
    iterator_types = ["parallel", "reduction"]} %m, %v, %s : vector<2x3xi8>, vector<3xi8> into vector<2xi8>
  return %most, %rows, %product : i8, vector<2xi8>, vector<2xi8>
}
// -----
func.func @f(%v: vector<2xf32>, %m: vector<2x2xf32>, %a: f32) -> (f32, vector<2xf32>, vector<2x2xf32>) {
  %sum = vector.reduction <add>, %v, %a : vector<2xf32> into f32
  %fused = vector.fma %v, %v, %v : vector<2xf32>
  %outer = vector.outerproduct %v, %v, %m : vector<2xf32>, vector<2xf32>
  return %sum, %fused, %outer : f32, vector<2xf32>, vector<2x2xf32>
}
// -----
func.func @f(%m: memref<3x4xi8>, %i: index, %a: i8, %mask: vector<2x3xi1>) -> vector<3x2xi8> {
  %c1 = arith.constant 1 : index
  %v = vector.transfer_read %m[%c1, %i], %a, %mask {permutation_map = affine_map<(d0, d1) -> (d1, d0)>} : memref<3x4xi8>, vector<3x2xi8>
  vector.transfer_write %v, %m[%i, %c1] {in_bounds = [false, true]} : vector<3x2xi8>, memref<3x4xi8>
  return %v : vector<3x2xi8>
}
// -----
func.func @f(%t: tensor<4xi8>, %i: index, %a: i8) -> (vector<2x2xi8>, tensor<4xi8>) {
  %v = vector.transfer_read %t[%i], %a {in_bounds = [true, true], permutation_map = affine_map<(d0) -> (0, d0)>} : tensor<4xi8>, vector<2x2xi8>
  %w = vector.broadcast %a : i8 to vector<3xi8>
  %r = vector.transfer_write %w, %t[%i] : vector<3xi8>, tensor<4xi8>
  return %v, %r : vector<2x2xi8>, tensor<4xi8>
}
// -----
func.func @f(%m: memref<5xi8>, %i: index, %mask: vector<2xi1>) -> vector<2xi8> {
  %c1 = arith.constant 1 : index
  %v = vector.load %m[%c1] : memref<5xi8>, vector<2xi8>
  %w = vector.maskedload %m[%i], %mask, %v : memref<5xi8>, vector<2xi1>, vector<2xi8> into vector<2xi8>
  vector.maskedstore %m[%c1], %mask, %w : memref<5xi8>, vector<2xi1>, vector<2xi8>
  vector.store %v, %m[%i] : memref<5xi8>, vector<2xi8>
  return %w : vector<2xi8>
}
// -----
func.func @f(%m: memref<5xi8>, %at: vector<2xi32>, %mask: vector<2xi1>, %v: vector<2xi8>) -> vector<2xi8> {
  %c1 = arith.constant 1 : index
  %r = vector.gather %m[%c1] [%at], %mask, %v : memref<5xi8>, vector<2xi32>, vector<2xi1>, vector<2xi8> into vector<2xi8>
  return %r : vector<2xi8>
}
