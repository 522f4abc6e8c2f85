"""Turns each product in strips into loops that keep a tile of the result in vector registers."""

# This tile takes 16 of the 32 registers of AVX-512. For AVX2 or NEON, try 6 rows, half as wide.
TILE_ROWS = 8
TILE_COLUMNS = {"f32": 32, "f64": 16}

# A product's loops are over the batch, the strips of columns, the rows, the depth, and one strip.
SCHEDULE = f"""
!op = !transform.any_op
!loop = !transform.op<"scf.for">
module attributes {{transform.with_named_sequence}} {{
  transform.named_sequence @__transform_main(%root: !op {{transform.readonly}}) {{
    %products = transform.structured.match attributes {{in_strips}} in %root : (!op) -> !op
    transform.foreach %products : !op {{
    ^bb0(%product: !op):
      %strip, %nest, %strips = transform.structured.tile_using_for %product tile_sizes [1, 1]
          : (!op) -> (!op, !op, !op)

      // A strip is packed just before its use, unless it is a constant.
      %slice = transform.get_producer_of_operand %strip[1] : (!op) -> !op
      %source = transform.get_producer_of_operand %slice[0] : (!op) -> !op
      %pack = transform.select "linalg.generic" in %source : (!op) -> !op
      %fused, %around = transform.structured.fuse_into_containing_op %pack into %strips
          : (!op, !op) -> (!op, !op)

      %step, %rows, %depth = transform.structured.tile_using_for %strip
          tile_sizes [0, 0, {TILE_ROWS}, 1] : (!op) -> (!op, !loop, !op)

      // The rows that are left over get a smaller tile. Peeling fails if there are none.
      transform.sequence %rows : !loop failures(suppress) {{
      ^bb0(%loop: !loop):
        %whole, %rest = transform.loop.peel %loop : (!loop) -> (!op, !op)
      }}
      transform.apply_patterns to %nest {{
        transform.apply_patterns.canonicalization
        transform.apply_patterns.tensor.fold_tensor_empty
      }} : !op
      transform.apply_patterns to %nest {{
        transform.apply_patterns.linalg.fold_unit_extent_dims_via_slices
      }} : !op

      %times = transform.structured.match ops{{["arith.mulf"]}} in %nest : (!op) -> !op
      %steps = transform.get_parent_op %times : (!op) -> !op
      transform.structured.vectorize %steps : !op
      transform.apply_patterns to %nest {{
        transform.apply_patterns.vector.transfer_permutation_patterns
        transform.apply_patterns.canonicalization
      }} {{apply_cse}} : !op

      // A tile of the result is read before the loop over the depth, and written after it.
      %loops = transform.structured.match ops{{["scf.for"]}} in %nest : (!op) -> !op
      transform.apply_licm to %loops : !op
      transform.loop.hoist_loop_invariant_subsets %loops : !op
    }}
    transform.yield
  }}
}}
"""
