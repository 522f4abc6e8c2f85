# Generated; do not edit. `mlir-passes stubs` writes this file for any MLIR distribution.
# fmt: off
# ruff: noqa: E501

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any, Literal, Self, TypeAlias, TypeVar

from mlir_passes.engine.ids import PassID
from mlir_passes.model.items import Item
from mlir_passes.model.pipeline import Pipeline
from mlir_passes.model.targets import Target

_Op = TypeVar("_Op")
_Text: TypeAlias = str | PathLike[str] | Pipeline

def pipeline(
    op: _Op,
    passes: Item | Iterable[Item] | None = None,
    *,
    from_: Target | None = None,
    to: Target | None = None,
    after: Target | None = None,
    before: Target | None = None,
    instruments: Iterable[Any] = (),
    **keyword: Target | None,
) -> _Op: ...
def available() -> list[PassID]: ...
def __getattr__(name: str) -> PassID: ...

class _NoOptions(PassID):
    def __call__(self) -> Self: ...

ACC_IF_CLAUSE_LOWERING: _NoOptions
class _ACC_IMPLICIT_DATA(PassID):
    def __call__(
        self, /, *,
        enable_implicit_reduction_copy: bool | None = ...,
    ) -> Self: ...
ACC_IMPLICIT_DATA: _ACC_IMPLICIT_DATA
ACC_IMPLICIT_DECLARE: _NoOptions
class _ACC_IMPLICIT_ROUTINE(PassID):
    def __call__(
        self, /, *,
        device_type: Literal['none', 'host', 'multicore', 'nvidia', 'radeon'] | None = ...,
    ) -> Self: ...
ACC_IMPLICIT_ROUTINE: _ACC_IMPLICIT_ROUTINE
ACC_LEGALIZE_SERIAL: _NoOptions
class _ACC_LOOP_TILING(PassID):
    def __call__(
        self, /, *,
        default_tile_size: int | None = ...,
    ) -> Self: ...
ACC_LOOP_TILING: _ACC_LOOP_TILING
ACC_SPECIALIZE_FOR_DEVICE: _NoOptions
class _ACC_SPECIALIZE_FOR_HOST(PassID):
    def __call__(
        self, /, *,
        enable_host_fallback: bool | None = ...,
    ) -> Self: ...
ACC_SPECIALIZE_FOR_HOST: _ACC_SPECIALIZE_FOR_HOST
class _AFFINE_DATA_COPY_GENERATE(PassID):
    def __call__(
        self, /, *,
        fast_mem_capacity: int | None = ...,
        fast_mem_space: int | None = ...,
        generate_dma: bool | None = ...,
        min_dma_transfer: int | None = ...,
        skip_non_unit_stride_loops: bool | None = ...,
        slow_mem_space: int | None = ...,
        tag_mem_space: int | None = ...,
    ) -> Self: ...
AFFINE_DATA_COPY_GENERATE: _AFFINE_DATA_COPY_GENERATE
AFFINE_EXPAND_INDEX_OPS: _NoOptions
AFFINE_EXPAND_INDEX_OPS_AS_AFFINE: _NoOptions
AFFINE_FOLD_MEMREF_ALIAS_OPS: _NoOptions
AFFINE_LOOP_COALESCING: _NoOptions
class _AFFINE_LOOP_FUSION(PassID):
    def __call__(
        self, /, *,
        compute_tolerance: float | None = ...,
        fast_mem_space: int | None = ...,
        local_buf_threshold: int | None = ...,
        maximal: bool | None = ...,
        mode: Literal['greedy', 'producer', 'sibling'] | None = ...,
    ) -> Self: ...
AFFINE_LOOP_FUSION: _AFFINE_LOOP_FUSION
AFFINE_LOOP_INVARIANT_CODE_MOTION: _NoOptions
class _AFFINE_LOOP_NORMALIZE(PassID):
    def __call__(
        self, /, *,
        promote_single_iter: bool | None = ...,
    ) -> Self: ...
AFFINE_LOOP_NORMALIZE: _AFFINE_LOOP_NORMALIZE
class _AFFINE_LOOP_TILE(PassID):
    def __call__(
        self, /, *,
        cache_size: int | None = ...,
        separate: bool | None = ...,
        tile_size: int | None = ...,
        tile_sizes: Sequence[int] | int | None = ...,
    ) -> Self: ...
AFFINE_LOOP_TILE: _AFFINE_LOOP_TILE
class _AFFINE_LOOP_UNROLL(PassID):
    def __call__(
        self, /, *,
        cleanup_unroll: bool | None = ...,
        unroll_factor: int | None = ...,
        unroll_full_threshold: int | None = ...,
        unroll_num_reps: int | None = ...,
        unroll_up_to_factor: bool | None = ...,
    ) -> Self: ...
AFFINE_LOOP_UNROLL: _AFFINE_LOOP_UNROLL
class _AFFINE_LOOP_UNROLL_JAM(PassID):
    def __call__(
        self, /, *,
        unroll_jam_factor: int | None = ...,
    ) -> Self: ...
AFFINE_LOOP_UNROLL_JAM: _AFFINE_LOOP_UNROLL_JAM
class _AFFINE_PARALLELIZE(PassID):
    def __call__(
        self, /, *,
        max_nested: int | None = ...,
        parallel_reductions: bool | None = ...,
    ) -> Self: ...
AFFINE_PARALLELIZE: _AFFINE_PARALLELIZE
AFFINE_PIPELINE_DATA_TRANSFER: _NoOptions
AFFINE_RAISE_FROM_MEMREF: _NoOptions
AFFINE_SCALREP: _NoOptions
AFFINE_SIMPLIFY_MIN_MAX: _NoOptions
AFFINE_SIMPLIFY_STRUCTURES: _NoOptions
class _AFFINE_SUPER_VECTORIZE(PassID):
    def __call__(
        self, /, *,
        test_fastest_varying: Sequence[int] | int | None = ...,
        vectorize_reductions: bool | None = ...,
        virtual_vector_size: Sequence[int] | int | None = ...,
    ) -> Self: ...
AFFINE_SUPER_VECTORIZE: _AFFINE_SUPER_VECTORIZE
class _AMDGPU_EMULATE_ATOMICS(PassID):
    def __call__(
        self, /, *,
        chipset: _Text | None = ...,
    ) -> Self: ...
AMDGPU_EMULATE_ATOMICS: _AMDGPU_EMULATE_ATOMICS
AMDGPU_FOLD_MEMREFS_OPS: _NoOptions
AMDGPU_MASKEDLOAD_TO_LOAD: _NoOptions
AMDGPU_RESOLVE_STRIDED_METADATA: _NoOptions
class _ARITH_EMULATE_UNSUPPORTED_FLOATS(PassID):
    def __call__(
        self, /, *,
        source_types: Sequence[_Text] | _Text | None = ...,
        target_type: _Text | None = ...,
    ) -> Self: ...
ARITH_EMULATE_UNSUPPORTED_FLOATS: _ARITH_EMULATE_UNSUPPORTED_FLOATS
class _ARITH_EMULATE_WIDE_INT(PassID):
    def __call__(
        self, /, *,
        widest_int_supported: int | None = ...,
    ) -> Self: ...
ARITH_EMULATE_WIDE_INT: _ARITH_EMULATE_WIDE_INT
class _ARITH_EXPAND(PassID):
    def __call__(
        self, /, *,
        include_bf16: bool | None = ...,
        include_f4e2m1: bool | None = ...,
        include_f8e8m0: bool | None = ...,
    ) -> Self: ...
ARITH_EXPAND: _ARITH_EXPAND
class _ARITH_INT_RANGE_NARROWING(PassID):
    def __call__(
        self, /, *,
        int_bitwidths_supported: Sequence[int] | int | None = ...,
    ) -> Self: ...
ARITH_INT_RANGE_NARROWING: _ARITH_INT_RANGE_NARROWING
ARITH_UNSIGNED_WHEN_EQUIVALENT: _NoOptions
ARM_NEON_2D_TO_INTR: _NoOptions
ARM_SME_OUTER_PRODUCT_FUSION: _NoOptions
ARM_SME_VECTOR_LEGALIZATION: _NoOptions
ARM_SVE_LEGALIZE_VECTOR_STORAGE: _NoOptions
ASYNC_FUNC_TO_ASYNC_RUNTIME: _NoOptions
class _ASYNC_PARALLEL_FOR(PassID):
    def __call__(
        self, /, *,
        async_dispatch: bool | None = ...,
        memref_noalias: bool | None = ...,
        min_task_size: int | None = ...,
        num_workers: int | None = ...,
    ) -> Self: ...
ASYNC_PARALLEL_FOR: _ASYNC_PARALLEL_FOR
ASYNC_RUNTIME_POLICY_BASED_REF_COUNTING: _NoOptions
ASYNC_RUNTIME_REF_COUNTING: _NoOptions
ASYNC_RUNTIME_REF_COUNTING_OPT: _NoOptions
ASYNC_TO_ASYNC_RUNTIME: _NoOptions
BUBBLE_DOWN_MEMORY_SPACE_CASTS: _NoOptions
BUFFERIZATION_LOWER_DEALLOCATIONS: _NoOptions
class _BUFFER_DEALLOCATION_PIPELINE(PassID):
    def __call__(
        self, /, *,
        private_function_dynamic_ownership: bool | None = ...,
    ) -> Self: ...
BUFFER_DEALLOCATION_PIPELINE: _BUFFER_DEALLOCATION_PIPELINE
BUFFER_DEALLOCATION_SIMPLIFICATION: _NoOptions
BUFFER_HOISTING: _NoOptions
BUFFER_LOOP_HOISTING: _NoOptions
class _BUFFER_RESULTS_TO_OUT_PARAMS(PassID):
    def __call__(
        self, /, *,
        add_result_attr: bool | None = ...,
        hoist_dynamic_allocs: bool | None = ...,
        hoist_static_allocs: bool | None = ...,
        modify_public_functions: bool | None = ...,
    ) -> Self: ...
BUFFER_RESULTS_TO_OUT_PARAMS: _BUFFER_RESULTS_TO_OUT_PARAMS
class _CANONICALIZE(PassID):
    def __call__(
        self, /, *,
        disable_patterns: Sequence[_Text] | _Text | None = ...,
        enable_patterns: Sequence[_Text] | _Text | None = ...,
        max_iterations: int | None = ...,
        max_num_rewrites: int | None = ...,
        region_simplify: Literal['disabled', 'normal', 'aggressive'] | None = ...,
        test_convergence: bool | None = ...,
        top_down: bool | None = ...,
    ) -> Self: ...
CANONICALIZE: _CANONICALIZE
class _COMPOSITE_FIXED_POINT_PASS(PassID):
    def __call__(
        self, /, *,
        max_iterations: int | None = ...,
        name: _Text | None = ...,
        pipeline: _Text | None = ...,
    ) -> Self: ...
COMPOSITE_FIXED_POINT_PASS: _COMPOSITE_FIXED_POINT_PASS
CONTROL_FLOW_SINK: _NoOptions
class _CONVERT_AFFINE_FOR_TO_GPU(PassID):
    def __call__(
        self, /, *,
        gpu_block_dims: int | None = ...,
        gpu_thread_dims: int | None = ...,
    ) -> Self: ...
CONVERT_AFFINE_FOR_TO_GPU: _CONVERT_AFFINE_FOR_TO_GPU
class _CONVERT_AMDGPU_TO_ROCDL(PassID):
    def __call__(
        self, /, *,
        chipset: _Text | None = ...,
    ) -> Self: ...
CONVERT_AMDGPU_TO_ROCDL: _CONVERT_AMDGPU_TO_ROCDL
class _CONVERT_ARITH_TO_AMDGPU(PassID):
    def __call__(
        self, /, *,
        allow_packed_f16_round_to_zero: bool | None = ...,
        chipset: _Text | None = ...,
        saturate_fp8_truncf: bool | None = ...,
    ) -> Self: ...
CONVERT_ARITH_TO_AMDGPU: _CONVERT_ARITH_TO_AMDGPU
CONVERT_ARITH_TO_APFLOAT: _NoOptions
CONVERT_ARITH_TO_ARM_SME: _NoOptions
CONVERT_ARITH_TO_EMITC: _NoOptions
class _CONVERT_ARITH_TO_LLVM(PassID):
    def __call__(
        self, /, *,
        index_bitwidth: int | None = ...,
    ) -> Self: ...
CONVERT_ARITH_TO_LLVM: _CONVERT_ARITH_TO_LLVM
class _CONVERT_ARITH_TO_SPIRV(PassID):
    def __call__(
        self, /, *,
        emulate_lt_32_bit_scalar_types: bool | None = ...,
        emulate_unsupported_float_types: bool | None = ...,
    ) -> Self: ...
CONVERT_ARITH_TO_SPIRV: _CONVERT_ARITH_TO_SPIRV
class _CONVERT_ARM_SME_TO_LLVM(PassID):
    def __call__(
        self, /, *,
        dump_tile_live_ranges: bool | None = ...,
    ) -> Self: ...
CONVERT_ARM_SME_TO_LLVM: _CONVERT_ARM_SME_TO_LLVM
CONVERT_ARM_SME_TO_SCF: _NoOptions
CONVERT_ASYNC_TO_LLVM: _NoOptions
CONVERT_BUFFERIZATION_TO_MEMREF: _NoOptions
class _CONVERT_CF_TO_LLVM(PassID):
    def __call__(
        self, /, *,
        index_bitwidth: int | None = ...,
    ) -> Self: ...
CONVERT_CF_TO_LLVM: _CONVERT_CF_TO_LLVM
class _CONVERT_CF_TO_SPIRV(PassID):
    def __call__(
        self, /, *,
        emulate_lt_32_bit_scalar_types: bool | None = ...,
        emulate_unsupported_float_types: bool | None = ...,
    ) -> Self: ...
CONVERT_CF_TO_SPIRV: _CONVERT_CF_TO_SPIRV
CONVERT_COMPLEX_TO_LIBM: _NoOptions
class _CONVERT_COMPLEX_TO_LLVM(PassID):
    def __call__(
        self, /, *,
        complex_range: Literal['improved', 'basic', 'none'] | None = ...,
    ) -> Self: ...
CONVERT_COMPLEX_TO_LLVM: _CONVERT_COMPLEX_TO_LLVM
CONVERT_COMPLEX_TO_ROCDL_LIBRARY_CALLS: _NoOptions
CONVERT_COMPLEX_TO_SPIRV: _NoOptions
class _CONVERT_COMPLEX_TO_STANDARD(PassID):
    def __call__(
        self, /, *,
        complex_range: Literal['improved', 'basic', 'none'] | None = ...,
    ) -> Self: ...
CONVERT_COMPLEX_TO_STANDARD: _CONVERT_COMPLEX_TO_STANDARD
CONVERT_ELEMENTWISE_TO_LINALG: _NoOptions
CONVERT_FUNC_TO_EMITC: _NoOptions
class _CONVERT_FUNC_TO_LLVM(PassID):
    def __call__(
        self, /, *,
        index_bitwidth: int | None = ...,
        use_bare_ptr_memref_call_conv: bool | None = ...,
    ) -> Self: ...
CONVERT_FUNC_TO_LLVM: _CONVERT_FUNC_TO_LLVM
class _CONVERT_FUNC_TO_SPIRV(PassID):
    def __call__(
        self, /, *,
        emulate_lt_32_bit_scalar_types: bool | None = ...,
        emulate_unsupported_float_types: bool | None = ...,
    ) -> Self: ...
CONVERT_FUNC_TO_SPIRV: _CONVERT_FUNC_TO_SPIRV
class _CONVERT_GPU_TO_LLVM_SPV(PassID):
    def __call__(
        self, /, *,
        use_64bit_index: bool | None = ...,
    ) -> Self: ...
CONVERT_GPU_TO_LLVM_SPV: _CONVERT_GPU_TO_LLVM_SPV
class _CONVERT_GPU_TO_NVVM(PassID):
    def __call__(
        self, /, *,
        allow_pattern_rollback: bool | None = ...,
        allowed_dialects: Sequence[_Text] | _Text | None = ...,
        has_redux: bool | None = ...,
        index_bitwidth: int | None = ...,
        use_bare_ptr_memref_call_conv: bool | None = ...,
    ) -> Self: ...
CONVERT_GPU_TO_NVVM: _CONVERT_GPU_TO_NVVM
class _CONVERT_GPU_TO_ROCDL(PassID):
    def __call__(
        self, /, *,
        allowed_dialects: Sequence[_Text] | _Text | None = ...,
        chipset: _Text | None = ...,
        index_bitwidth: int | None = ...,
        runtime: Literal['unknown', 'HIP', 'OpenCL'] | None = ...,
        use_bare_ptr_memref_call_conv: bool | None = ...,
    ) -> Self: ...
CONVERT_GPU_TO_ROCDL: _CONVERT_GPU_TO_ROCDL
class _CONVERT_GPU_TO_SPIRV(PassID):
    def __call__(
        self, /, *,
        use_64bit_index: bool | None = ...,
    ) -> Self: ...
CONVERT_GPU_TO_SPIRV: _CONVERT_GPU_TO_SPIRV
class _CONVERT_INDEX_TO_LLVM(PassID):
    def __call__(
        self, /, *,
        index_bitwidth: int | None = ...,
    ) -> Self: ...
CONVERT_INDEX_TO_LLVM: _CONVERT_INDEX_TO_LLVM
class _CONVERT_INDEX_TO_SPIRV(PassID):
    def __call__(
        self, /, *,
        use_64bit_index: bool | None = ...,
    ) -> Self: ...
CONVERT_INDEX_TO_SPIRV: _CONVERT_INDEX_TO_SPIRV
CONVERT_LINALG_TO_AFFINE_LOOPS: _NoOptions
CONVERT_LINALG_TO_LOOPS: _NoOptions
CONVERT_LINALG_TO_PARALLEL_LOOPS: _NoOptions
CONVERT_LINALG_TO_STD: _NoOptions
CONVERT_MATH_TO_APFLOAT: _NoOptions
class _CONVERT_MATH_TO_EMITC(PassID):
    def __call__(
        self, /, *,
        language_target: Literal['c99', 'cpp11'] | None = ...,
    ) -> Self: ...
CONVERT_MATH_TO_EMITC: _CONVERT_MATH_TO_EMITC
class _CONVERT_MATH_TO_FUNCS(PassID):
    def __call__(
        self, /, *,
        convert_ctlz: bool | None = ...,
        min_width_of_fpowi_exponent: int | None = ...,
    ) -> Self: ...
CONVERT_MATH_TO_FUNCS: _CONVERT_MATH_TO_FUNCS
CONVERT_MATH_TO_LIBM: _NoOptions
class _CONVERT_MATH_TO_LLVM(PassID):
    def __call__(
        self, /, *,
        approximate_log1p: bool | None = ...,
    ) -> Self: ...
CONVERT_MATH_TO_LLVM: _CONVERT_MATH_TO_LLVM
class _CONVERT_MATH_TO_ROCDL(PassID):
    def __call__(
        self, /, *,
        chipset: _Text | None = ...,
    ) -> Self: ...
CONVERT_MATH_TO_ROCDL: _CONVERT_MATH_TO_ROCDL
CONVERT_MATH_TO_SPIRV: _NoOptions
class _CONVERT_MATH_TO_XEVM(PassID):
    def __call__(
        self, /, *,
        convert_arith: bool | None = ...,
    ) -> Self: ...
CONVERT_MATH_TO_XEVM: _CONVERT_MATH_TO_XEVM
class _CONVERT_MEMREF_TO_EMITC(PassID):
    def __call__(
        self, /, *,
        lower_to_cpp: bool | None = ...,
    ) -> Self: ...
CONVERT_MEMREF_TO_EMITC: _CONVERT_MEMREF_TO_EMITC
class _CONVERT_MEMREF_TO_SPIRV(PassID):
    def __call__(
        self, /, *,
        bool_num_bits: int | None = ...,
        use_64bit_index: bool | None = ...,
    ) -> Self: ...
CONVERT_MEMREF_TO_SPIRV: _CONVERT_MEMREF_TO_SPIRV
CONVERT_NVGPU_TO_NVVM: _NoOptions
CONVERT_NVVM_TO_LLVM: _NoOptions
CONVERT_OPENACC_TO_SCF: _NoOptions
CONVERT_OPENMP_TO_LLVM: _NoOptions
CONVERT_PARALLEL_LOOPS_TO_GPU: _NoOptions
CONVERT_PDL_TO_PDL_INTERP: _NoOptions
class _CONVERT_SCF_TO_CF(PassID):
    def __call__(
        self, /, *,
        allow_pattern_rollback: bool | None = ...,
    ) -> Self: ...
CONVERT_SCF_TO_CF: _CONVERT_SCF_TO_CF
CONVERT_SCF_TO_EMITC: _NoOptions
class _CONVERT_SCF_TO_OPENMP(PassID):
    def __call__(
        self, /, *,
        num_threads: int | None = ...,
    ) -> Self: ...
CONVERT_SCF_TO_OPENMP: _CONVERT_SCF_TO_OPENMP
CONVERT_SCF_TO_SPIRV: _NoOptions
CONVERT_SHAPE_CONSTRAINTS: _NoOptions
CONVERT_SHAPE_TO_STD: _NoOptions
CONVERT_SHARD_TO_MPI: _NoOptions
class _CONVERT_SPIRV_TO_LLVM(PassID):
    def __call__(
        self, /, *,
        client_api: Literal['Unknown', 'Metal', 'OpenCL', 'Vulkan', 'WebGPU'] | None = ...,
    ) -> Self: ...
CONVERT_SPIRV_TO_LLVM: _CONVERT_SPIRV_TO_LLVM
CONVERT_TENSOR_TO_LINALG: _NoOptions
class _CONVERT_TENSOR_TO_SPIRV(PassID):
    def __call__(
        self, /, *,
        emulate_lt_32_bit_scalar_types: bool | None = ...,
        emulate_unsupported_float_types: bool | None = ...,
    ) -> Self: ...
CONVERT_TENSOR_TO_SPIRV: _CONVERT_TENSOR_TO_SPIRV
class _CONVERT_TO_EMITC(PassID):
    def __call__(
        self, /, *,
        filter_dialects: Sequence[_Text] | _Text | None = ...,
    ) -> Self: ...
CONVERT_TO_EMITC: _CONVERT_TO_EMITC
class _CONVERT_TO_LLVM(PassID):
    def __call__(
        self, /, *,
        allow_pattern_rollback: bool | None = ...,
        dynamic: bool | None = ...,
        filter_dialects: Sequence[_Text] | _Text | None = ...,
    ) -> Self: ...
CONVERT_TO_LLVM: _CONVERT_TO_LLVM
class _CONVERT_UB_TO_LLVM(PassID):
    def __call__(
        self, /, *,
        index_bitwidth: int | None = ...,
    ) -> Self: ...
CONVERT_UB_TO_LLVM: _CONVERT_UB_TO_LLVM
CONVERT_UB_TO_SPIRV: _NoOptions
CONVERT_VECTOR_TO_AMX: _NoOptions
CONVERT_VECTOR_TO_ARM_SME: _NoOptions
class _CONVERT_VECTOR_TO_GPU(PassID):
    def __call__(
        self, /, *,
        use_nvgpu: bool | None = ...,
    ) -> Self: ...
CONVERT_VECTOR_TO_GPU: _CONVERT_VECTOR_TO_GPU
class _CONVERT_VECTOR_TO_LLVM(PassID):
    def __call__(
        self, /, *,
        enable_amx: bool | None = ...,
        enable_arm_bf16: bool | None = ...,
        enable_arm_i8mm: bool | None = ...,
        enable_arm_neon: bool | None = ...,
        enable_arm_sve: bool | None = ...,
        enable_x86vector: bool | None = ...,
        force_32bit_vector_indices: bool | None = ...,
        reassociate_fp_reductions: bool | None = ...,
        use_vector_alignment: bool | None = ...,
        vector_contract_lowering: Literal['dot', 'llvmintr', 'outerproduct', 'parallelarith'] | None = ...,
        vector_transpose_lowering: Literal['eltwise', 'llvmintr', 'shuffle1d', 'shuffle16x16'] | None = ...,
    ) -> Self: ...
CONVERT_VECTOR_TO_LLVM: _CONVERT_VECTOR_TO_LLVM
class _CONVERT_VECTOR_TO_SCF(PassID):
    def __call__(
        self, /, *,
        full_unroll: bool | None = ...,
        lower_scalable: bool | None = ...,
        lower_tensors: bool | None = ...,
        target_rank: int | None = ...,
    ) -> Self: ...
CONVERT_VECTOR_TO_SCF: _CONVERT_VECTOR_TO_SCF
CONVERT_VECTOR_TO_SPIRV: _NoOptions
CONVERT_VECTOR_TO_XEGPU: _NoOptions
CONVERT_XEGPU_TO_XEVM: _NoOptions
CONVERT_XEVM_TO_LLVM: _NoOptions
CSE: _NoOptions
DECORATE_SPIRV_COMPOSITE_TYPE_LAYOUT: _NoOptions
DROP_EQUIVALENT_BUFFER_RESULTS: _NoOptions
DUPLICATE_FUNCTION_ELIMINATION: _NoOptions
ELIMINATE_EMPTY_TENSORS: _NoOptions
EMPTY_TENSOR_TO_ALLOC_TENSOR: _NoOptions
class _ENABLE_ARM_STREAMING(PassID):
    def __call__(
        self, /, *,
        if_required_by_ops: bool | None = ...,
        if_scalable_and_supported: bool | None = ...,
        streaming_mode: Literal['disabled', 'streaming', 'streaming-locally', 'streaming-compatible'] | None = ...,
        za_mode: Literal['disabled', 'new-za', 'in-za', 'out-za', 'inout-za', 'preserves-za'] | None = ...,
    ) -> Self: ...
ENABLE_ARM_STREAMING: _ENABLE_ARM_STREAMING
class _ENSURE_DEBUG_INFO_SCOPE_ON_LLVM_FUNC(PassID):
    def __call__(
        self, /, *,
        emission_kind: Literal['None', 'Full', 'LineTablesOnly', 'DebugDirectivesOnly'] | None = ...,
    ) -> Self: ...
ENSURE_DEBUG_INFO_SCOPE_ON_LLVM_FUNC: _ENSURE_DEBUG_INFO_SCOPE_ON_LLVM_FUNC
class _EXPAND_REALLOC(PassID):
    def __call__(
        self, /, *,
        emit_deallocs: bool | None = ...,
    ) -> Self: ...
EXPAND_REALLOC: _EXPAND_REALLOC
EXPAND_STRIDED_METADATA: _NoOptions
class _FINALIZE_MEMREF_TO_LLVM(PassID):
    def __call__(
        self, /, *,
        index_bitwidth: int | None = ...,
        use_aligned_alloc: bool | None = ...,
        use_generic_functions: bool | None = ...,
    ) -> Self: ...
FINALIZE_MEMREF_TO_LLVM: _FINALIZE_MEMREF_TO_LLVM
FLATTEN_MEMREF: _NoOptions
FOLD_MEMREF_ALIAS_OPS: _NoOptions
FOLD_TENSOR_SUBSET_OPS: _NoOptions
FORM_EXPRESSIONS: _NoOptions
class _GENERATE_RUNTIME_VERIFICATION(PassID):
    def __call__(
        self, /, *,
        verbose_level: int | None = ...,
    ) -> Self: ...
GENERATE_RUNTIME_VERIFICATION: _GENERATE_RUNTIME_VERIFICATION
GPU_ASYNC_REGION: _NoOptions
GPU_DECOMPOSE_MEMREFS: _NoOptions
GPU_ELIMINATE_BARRIERS: _NoOptions
class _GPU_KERNEL_OUTLINING(PassID):
    def __call__(
        self, /, *,
        data_layout_str: _Text | None = ...,
    ) -> Self: ...
GPU_KERNEL_OUTLINING: _GPU_KERNEL_OUTLINING
GPU_LAUNCH_SINK_INDEX_COMPUTATIONS: _NoOptions
class _GPU_LOWER_TO_NVVM_PIPELINE(PassID):
    def __call__(
        self, /, *,
        allow_pattern_rollback: bool | None = ...,
        cubin_chip: _Text | None = ...,
        cubin_features: _Text | None = ...,
        cubin_format: _Text | None = ...,
        cubin_triple: _Text | None = ...,
        host_bare_ptr_calling_convention: bool | None = ...,
        index_bitwidth: int | None = ...,
        kernel_bare_ptr_calling_convention: bool | None = ...,
        opt_level: int | None = ...,
        ptxas_cmd_options: _Text | None = ...,
    ) -> Self: ...
GPU_LOWER_TO_NVVM_PIPELINE: _GPU_LOWER_TO_NVVM_PIPELINE
class _GPU_LOWER_TO_XEVM_PIPELINE(PassID):
    def __call__(
        self, /, *,
        binary_format: _Text | None = ...,
        host_bare_ptr_calling_convention: bool | None = ...,
        igc_cmd_options: _Text | None = ...,
        kernel_bare_ptr_calling_convention: bool | None = ...,
        opt_level: int | None = ...,
        use_64bit_index: bool | None = ...,
        xegpu_op_level: _Text | None = ...,
        xevm_module_matcher: _Text | None = ...,
        zebin_chip: _Text | None = ...,
        zebin_triple: _Text | None = ...,
    ) -> Self: ...
GPU_LOWER_TO_XEVM_PIPELINE: _GPU_LOWER_TO_XEVM_PIPELINE
class _GPU_MAP_PARALLEL_LOOPS(PassID):
    def __call__(
        self, /, *,
        mapping_policy: _Text | None = ...,
    ) -> Self: ...
GPU_MAP_PARALLEL_LOOPS: _GPU_MAP_PARALLEL_LOOPS
class _GPU_MODULE_TO_BINARY(PassID):
    def __call__(
        self, /, *,
        format: _Text | None = ...,
        l: Sequence[_Text] | _Text | None = ...,
        opts: _Text | None = ...,
        section: _Text | None = ...,
        toolkit: _Text | None = ...,
    ) -> Self: ...
GPU_MODULE_TO_BINARY: _GPU_MODULE_TO_BINARY
class _GPU_TO_LLVM(PassID):
    def __call__(
        self, /, *,
        intersperse_sizes_for_kernels: bool | None = ...,
        use_bare_pointers_for_host: bool | None = ...,
        use_bare_pointers_for_kernels: bool | None = ...,
    ) -> Self: ...
GPU_TO_LLVM: _GPU_TO_LLVM
class _INLINE(PassID):
    def __call__(
        self, /, *,
        default_pipeline: _Text | None = ...,
        inlining_threshold: int | None = ...,
        max_iterations: int | None = ...,
        op_pipelines: Sequence[_Text] | _Text | None = ...,
    ) -> Self: ...
INLINE: _INLINE
INT_RANGE_OPTIMIZATIONS: _NoOptions
LIFT_CF_TO_SCF: _NoOptions
class _LINALG_BLOCK_PACK_MATMUL(PassID):
    def __call__(
        self, /, *,
        allow_padding: bool | None = ...,
        block_factors: Sequence[int] | int | None = ...,
        lhs_transpose_inner_blocks: bool | None = ...,
        lhs_transpose_outer_blocks: bool | None = ...,
        mnk_order: Sequence[int] | int | None = ...,
        mnk_padded_multiples: Sequence[int] | int | None = ...,
        rhs_transpose_inner_blocks: bool | None = ...,
        rhs_transpose_outer_blocks: bool | None = ...,
    ) -> Self: ...
LINALG_BLOCK_PACK_MATMUL: _LINALG_BLOCK_PACK_MATMUL
class _LINALG_DETENSORIZE(PassID):
    def __call__(
        self, /, *,
        aggressive_mode: bool | None = ...,
    ) -> Self: ...
LINALG_DETENSORIZE: _LINALG_DETENSORIZE
LINALG_FOLD_INTO_ELEMENTWISE: _NoOptions
class _LINALG_FOLD_UNIT_EXTENT_DIMS(PassID):
    def __call__(
        self, /, *,
        use_rank_reducing_slices: bool | None = ...,
    ) -> Self: ...
LINALG_FOLD_UNIT_EXTENT_DIMS: _LINALG_FOLD_UNIT_EXTENT_DIMS
LINALG_FUSE_ELEMENTWISE_OPS: _NoOptions
LINALG_GENERALIZE_NAMED_OPS: _NoOptions
LINALG_INLINE_SCALAR_OPERANDS: _NoOptions
class _LINALG_MORPH_OPS(PassID):
    def __call__(
        self, /, *,
        category_to_generic: bool | None = ...,
        generic_to_named: bool | None = ...,
        named_to_category: bool | None = ...,
        named_to_generic: bool | None = ...,
    ) -> Self: ...
LINALG_MORPH_OPS: _LINALG_MORPH_OPS
LINALG_SPECIALIZE_GENERIC_OPS: _NoOptions
LLVM_ADD_COMDATS: _NoOptions
LLVM_LEGALIZE_FOR_EXPORT: _NoOptions
LLVM_OPTIMIZE_FOR_NVVM_TARGET: _NoOptions
LLVM_REQUEST_C_WRAPPERS: _NoOptions
class _LLVM_TARGET_TO_DATA_LAYOUT(PassID):
    def __call__(
        self, /, *,
        initialize_llvm_targets: bool | None = ...,
    ) -> Self: ...
LLVM_TARGET_TO_DATA_LAYOUT: _LLVM_TARGET_TO_DATA_LAYOUT
class _LLVM_TARGET_TO_TARGET_FEATURES(PassID):
    def __call__(
        self, /, *,
        initialize_llvm_targets: bool | None = ...,
    ) -> Self: ...
LLVM_TARGET_TO_TARGET_FEATURES: _LLVM_TARGET_TO_TARGET_FEATURES
class _LLVM_USE_DEFAULT_VISIBILITY(PassID):
    def __call__(
        self, /, *,
        visibility: Literal['hidden', 'protected'] | None = ...,
    ) -> Self: ...
LLVM_USE_DEFAULT_VISIBILITY: _LLVM_USE_DEFAULT_VISIBILITY
LOOP_INVARIANT_CODE_MOTION: _NoOptions
LOOP_INVARIANT_SUBSET_HOISTING: _NoOptions
LOWER_AFFINE: _NoOptions
LOWER_HOST_TO_LLVM: _NoOptions
LOWER_QUANT_OPS: _NoOptions
LOWER_SPARSE_FOREACH_TO_SCF: _NoOptions
LOWER_SPARSE_ITERATION_TO_SCF: _NoOptions
class _LOWER_SPARSE_OPS_TO_FOREACH(PassID):
    def __call__(
        self, /, *,
        enable_convert: bool | None = ...,
        enable_runtime_library: bool | None = ...,
    ) -> Self: ...
LOWER_SPARSE_OPS_TO_FOREACH: _LOWER_SPARSE_OPS_TO_FOREACH
LOWER_VECTOR_MASK: _NoOptions
class _LOWER_VECTOR_MULTI_REDUCTION(PassID):
    def __call__(
        self, /, *,
        lowering_strategy: Literal['inner-parallel', 'inner-reduction'] | None = ...,
    ) -> Self: ...
LOWER_VECTOR_MULTI_REDUCTION: _LOWER_VECTOR_MULTI_REDUCTION
LOWER_VECTOR_TO_FROM_ELEMENTS_TO_SHUFFLE_TREE: _NoOptions
class _MAP_MEMREF_SPIRV_STORAGE_CLASS(PassID):
    def __call__(
        self, /, *,
        client_api: _Text | None = ...,
    ) -> Self: ...
MAP_MEMREF_SPIRV_STORAGE_CLASS: _MAP_MEMREF_SPIRV_STORAGE_CLASS
class _MATH_EXPAND_OPS(PassID):
    def __call__(
        self, /, *,
        ops: Sequence[_Text] | _Text | None = ...,
    ) -> Self: ...
MATH_EXPAND_OPS: _MATH_EXPAND_OPS
class _MATH_EXTEND_TO_SUPPORTED_TYPES(PassID):
    def __call__(
        self, /, *,
        extra_types: Sequence[_Text] | _Text | None = ...,
        target_type: _Text | None = ...,
    ) -> Self: ...
MATH_EXTEND_TO_SUPPORTED_TYPES: _MATH_EXTEND_TO_SUPPORTED_TYPES
MATH_SINCOS_FUSION: _NoOptions
MATH_UPLIFT_TO_FMA: _NoOptions
class _MEM2REG(PassID):
    def __call__(
        self, /, *,
        region_simplify: bool | None = ...,
    ) -> Self: ...
MEM2REG: _MEM2REG
class _MEMREF_EMULATE_WIDE_INT(PassID):
    def __call__(
        self, /, *,
        widest_int_supported: int | None = ...,
    ) -> Self: ...
MEMREF_EMULATE_WIDE_INT: _MEMREF_EMULATE_WIDE_INT
MEMREF_EXPAND: _NoOptions
MLPROGRAM_PIPELINE_GLOBALS: _NoOptions
NORMALIZE_MEMREFS: _NoOptions
NORMALIZE_QUANT_TYPES: _NoOptions
NVGPU_OPTIMIZE_SHARED_MEMORY: _NoOptions
class _NVVM_ATTACH_TARGET(PassID):
    def __call__(
        self, /, *,
        O: int | None = ...,
        chip: _Text | None = ...,
        fast: bool | None = ...,
        features: _Text | None = ...,
        ftz: bool | None = ...,
        l: Sequence[_Text] | _Text | None = ...,
        module: _Text | None = ...,
        ptxas_cmd_options: _Text | None = ...,
        triple: _Text | None = ...,
    ) -> Self: ...
NVVM_ATTACH_TARGET: _NVVM_ATTACH_TARGET
OFFLOAD_LIVEIN_VALUE_CANONICALIZATION: _NoOptions
OMP_OFFLOAD_PRIVATIZATION_PREPARE: _NoOptions
class _ONE_SHOT_BUFFERIZE(PassID):
    def __call__(
        self, /, *,
        allow_return_allocs_from_loops: bool | None = ...,
        allow_unknown_ops: bool | None = ...,
        analysis_fuzzer_seed: int | None = ...,
        analysis_heuristic: _Text | None = ...,
        buffer_alignment: int | None = ...,
        bufferize_function_boundaries: bool | None = ...,
        check_parallel_regions: bool | None = ...,
        copy_before_write: bool | None = ...,
        dialect_filter: Sequence[_Text] | _Text | None = ...,
        dump_alias_sets: bool | None = ...,
        function_boundary_type_conversion: Literal['infer-layout-map', 'identity-layout-map', 'fully-dynamic-layout-map'] | None = ...,
        must_infer_memory_space: bool | None = ...,
        no_analysis_func_filter: Sequence[_Text] | _Text | None = ...,
        print_conflicts: bool | None = ...,
        test_analysis_only: bool | None = ...,
        unknown_type_conversion: Literal['infer-layout-map', 'identity-layout-map', 'fully-dynamic-layout-map'] | None = ...,
        use_encoding_for_memory_space: bool | None = ...,
    ) -> Self: ...
ONE_SHOT_BUFFERIZE: _ONE_SHOT_BUFFERIZE
class _OPENACC_LEGALIZE_DATA_VALUES(PassID):
    def __call__(
        self, /, *,
        apply_to_acc_data_construct: bool | None = ...,
        host_to_device: bool | None = ...,
    ) -> Self: ...
OPENACC_LEGALIZE_DATA_VALUES: _OPENACC_LEGALIZE_DATA_VALUES
OPTIMIZE_ALLOCATION_LIVENESS: _NoOptions
OUTLINE_SHAPE_COMPUTATION: _NoOptions
class _OWNERSHIP_BASED_BUFFER_DEALLOCATION(PassID):
    def __call__(
        self, /, *,
        private_function_dynamic_ownership: bool | None = ...,
    ) -> Self: ...
OWNERSHIP_BASED_BUFFER_DEALLOCATION: _OWNERSHIP_BASED_BUFFER_DEALLOCATION
PRE_SPARSIFICATION_REWRITE: _NoOptions
class _PRINT_IR(PassID):
    def __call__(
        self, /, *,
        label: _Text | None = ...,
    ) -> Self: ...
PRINT_IR: _PRINT_IR
class _PRINT_OP_STATS(PassID):
    def __call__(
        self, /, *,
        json: bool | None = ...,
    ) -> Self: ...
PRINT_OP_STATS: _PRINT_OP_STATS
class _PROMOTE_BUFFERS_TO_STACK(PassID):
    def __call__(
        self, /, *,
        max_alloc_size_in_bytes: int | None = ...,
        max_rank_of_allocated_memref: int | None = ...,
    ) -> Self: ...
PROMOTE_BUFFERS_TO_STACK: _PROMOTE_BUFFERS_TO_STACK
RECONCILE_UNREALIZED_CASTS: _NoOptions
REIFY_RESULT_SHAPES: _NoOptions
class _REMOVE_DEAD_VALUES(PassID):
    def __call__(
        self, /, *,
        canonicalize: bool | None = ...,
    ) -> Self: ...
REMOVE_DEAD_VALUES: _REMOVE_DEAD_VALUES
REMOVE_SHAPE_CONSTRAINTS: _NoOptions
class _RESOLVE_RANKED_SHAPED_TYPE_RESULT_DIMS(PassID):
    def __call__(
        self, /, *,
        error_on_pattern_iteration_limit: bool | None = ...,
    ) -> Self: ...
RESOLVE_RANKED_SHAPED_TYPE_RESULT_DIMS: _RESOLVE_RANKED_SHAPED_TYPE_RESULT_DIMS
class _RESOLVE_SHAPED_TYPE_RESULT_DIMS(PassID):
    def __call__(
        self, /, *,
        error_on_pattern_iteration_limit: bool | None = ...,
    ) -> Self: ...
RESOLVE_SHAPED_TYPE_RESULT_DIMS: _RESOLVE_SHAPED_TYPE_RESULT_DIMS
class _ROCDL_ATTACH_TARGET(PassID):
    def __call__(
        self, /, *,
        O: int | None = ...,
        abi: _Text | None = ...,
        chip: _Text | None = ...,
        correct_sqrt: bool | None = ...,
        daz: bool | None = ...,
        fast: bool | None = ...,
        features: _Text | None = ...,
        finite_only: bool | None = ...,
        l: Sequence[_Text] | _Text | None = ...,
        module: _Text | None = ...,
        triple: _Text | None = ...,
        unsafe_math: bool | None = ...,
        wave64: bool | None = ...,
    ) -> Self: ...
ROCDL_ATTACH_TARGET: _ROCDL_ATTACH_TARGET
SCCP: _NoOptions
SCF_FORALL_TO_FOR: _NoOptions
SCF_FORALL_TO_PARALLEL: _NoOptions
SCF_FOR_LOOP_CANONICALIZATION: _NoOptions
class _SCF_FOR_LOOP_PEELING(PassID):
    def __call__(
        self, /, *,
        peel_front: bool | None = ...,
        skip_partial: bool | None = ...,
    ) -> Self: ...
SCF_FOR_LOOP_PEELING: _SCF_FOR_LOOP_PEELING
SCF_FOR_LOOP_RANGE_FOLDING: _NoOptions
SCF_FOR_LOOP_SPECIALIZATION: _NoOptions
SCF_FOR_TO_WHILE: _NoOptions
SCF_PARALLEL_FOR_TO_NESTED_FORS: _NoOptions
SCF_PARALLEL_LOOP_FUSION: _NoOptions
SCF_PARALLEL_LOOP_SPECIALIZATION: _NoOptions
class _SCF_PARALLEL_LOOP_TILING(PassID):
    def __call__(
        self, /, *,
        no_min_max_bounds: bool | None = ...,
        parallel_loop_tile_sizes: Sequence[int] | int | None = ...,
    ) -> Self: ...
SCF_PARALLEL_LOOP_TILING: _SCF_PARALLEL_LOOP_TILING
class _SET_LLVM_MODULE_DATALAYOUT(PassID):
    def __call__(
        self, /, *,
        data_layout: _Text | None = ...,
    ) -> Self: ...
SET_LLVM_MODULE_DATALAYOUT: _SET_LLVM_MODULE_DATALAYOUT
SHAPE_TO_SHAPE_LOWERING: _NoOptions
class _SHARDING_PROPAGATION(PassID):
    def __call__(
        self, /, *,
        traversal: Literal['forward', 'backward', 'forward-backward', 'backward-forward'] | None = ...,
    ) -> Self: ...
SHARDING_PROPAGATION: _SHARDING_PROPAGATION
SHARD_PARTITION: _NoOptions
SIMPLIFY_DEPTHWISE_CONV: _NoOptions
class _SNAPSHOT_OP_LOCATIONS(PassID):
    def __call__(
        self, /, *,
        filename: _Text | None = ...,
        pretty_debuginfo: bool | None = ...,
        print_debuginfo: bool | None = ...,
        print_local_scope: bool | None = ...,
        print_op_generic: bool | None = ...,
        tag: _Text | None = ...,
    ) -> Self: ...
SNAPSHOT_OP_LOCATIONS: _SNAPSHOT_OP_LOCATIONS
class _SPARSE_ASSEMBLER(PassID):
    def __call__(
        self, /, *,
        direct_out: bool | None = ...,
    ) -> Self: ...
SPARSE_ASSEMBLER: _SPARSE_ASSEMBLER
class _SPARSE_BUFFER_REWRITE(PassID):
    def __call__(
        self, /, *,
        enable_buffer_initialization: bool | None = ...,
    ) -> Self: ...
SPARSE_BUFFER_REWRITE: _SPARSE_BUFFER_REWRITE
class _SPARSE_GPU_CODEGEN(PassID):
    def __call__(
        self, /, *,
        enable_runtime_library: bool | None = ...,
        num_threads: int | None = ...,
    ) -> Self: ...
SPARSE_GPU_CODEGEN: _SPARSE_GPU_CODEGEN
class _SPARSE_REINTERPRET_MAP(PassID):
    def __call__(
        self, /, *,
        loop_ordering_strategy: Literal['default', 'dense-outer'] | None = ...,
        scope: Literal['all', 'only-generic', 'except-generic'] | None = ...,
    ) -> Self: ...
SPARSE_REINTERPRET_MAP: _SPARSE_REINTERPRET_MAP
SPARSE_SPACE_COLLAPSE: _NoOptions
SPARSE_STORAGE_SPECIFIER_TO_LLVM: _NoOptions
class _SPARSE_TENSOR_CODEGEN(PassID):
    def __call__(
        self, /, *,
        create_sparse_deallocs: bool | None = ...,
        enable_buffer_initialization: bool | None = ...,
    ) -> Self: ...
SPARSE_TENSOR_CODEGEN: _SPARSE_TENSOR_CODEGEN
SPARSE_TENSOR_CONVERSION: _NoOptions
class _SPARSE_VECTORIZATION(PassID):
    def __call__(
        self, /, *,
        enable_simd_index32: bool | None = ...,
        enable_vla_vectorization: bool | None = ...,
        vl: int | None = ...,
    ) -> Self: ...
SPARSE_VECTORIZATION: _SPARSE_VECTORIZATION
class _SPARSIFICATION(PassID):
    def __call__(
        self, /, *,
        enable_runtime_library: bool | None = ...,
        parallelization_strategy: Literal['none', 'dense-outer-loop', 'any-storage-outer-loop', 'dense-any-loop', 'any-storage-any-loop'] | None = ...,
        sparse_emit_strategy: Literal['functional', 'sparse-iterator', 'debug-interface'] | None = ...,
    ) -> Self: ...
SPARSIFICATION: _SPARSIFICATION
class _SPARSIFICATION_AND_BUFFERIZATION(PassID):
    def __call__(
        self, /, *,
        enable_gpu_libgen: bool | None = ...,
        enable_simd_index32: bool | None = ...,
        enable_vla_vectorization: bool | None = ...,
        parallelization_strategy: Literal['none', 'dense-outer-loop', 'any-storage-outer-loop', 'dense-any-loop', 'any-storage-any-loop'] | None = ...,
        sparse_emit_strategy: Literal['functional', 'sparse-iterator', 'debug-interface'] | None = ...,
        vl: int | None = ...,
    ) -> Self: ...
SPARSIFICATION_AND_BUFFERIZATION: _SPARSIFICATION_AND_BUFFERIZATION
class _SPARSIFIER(PassID):
    def __call__(
        self, /, *,
        create_sparse_deallocs: bool | None = ...,
        enable_amx: bool | None = ...,
        enable_arm_neon: bool | None = ...,
        enable_arm_sve: bool | None = ...,
        enable_buffer_initialization: bool | None = ...,
        enable_gpu_libgen: bool | None = ...,
        enable_index_optimizations: bool | None = ...,
        enable_runtime_library: bool | None = ...,
        enable_x86vector: bool | None = ...,
        gpu_chip: _Text | None = ...,
        gpu_features: _Text | None = ...,
        gpu_format: _Text | None = ...,
        gpu_triple: _Text | None = ...,
        parallelization_strategy: Literal['none', 'dense-outer-loop', 'any-storage-outer-loop', 'dense-any-loop', 'any-storage-any-loop'] | None = ...,
        reassociate_fp_reductions: bool | None = ...,
        sparse_emit_strategy: Literal['functional', 'sparse-iterator', 'debug-interface'] | None = ...,
        test_bufferization_analysis_only: bool | None = ...,
        vl: int | None = ...,
    ) -> Self: ...
SPARSIFIER: _SPARSIFIER
class _SPIRV_ATTACH_TARGET(PassID):
    def __call__(
        self, /, *,
        caps: Sequence[_Text] | _Text | None = ...,
        client_api: _Text | None = ...,
        device_id: int | None = ...,
        device_type: _Text | None = ...,
        exts: Sequence[_Text] | _Text | None = ...,
        module: _Text | None = ...,
        vendor: _Text | None = ...,
        ver: _Text | None = ...,
    ) -> Self: ...
SPIRV_ATTACH_TARGET: _SPIRV_ATTACH_TARGET
SPIRV_CANONICALIZE_GL: _NoOptions
SPIRV_LOWER_ABI_ATTRS: _NoOptions
SPIRV_PROMOTE_TO_REPLICATED_CONSTANTS: _NoOptions
SPIRV_REWRITE_INSERTS: _NoOptions
SPIRV_UNIFY_ALIASED_RESOURCE: _NoOptions
SPIRV_UPDATE_VCE: _NoOptions
SPIRV_WEBGPU_PREPARE: _NoOptions
SROA: _NoOptions
STAGE_SPARSE_OPS: _NoOptions
STRIP_DEBUGINFO: _NoOptions
STRIP_FUNC_QUANT_TYPES: _NoOptions
SYMBOL_DCE: _NoOptions
class _SYMBOL_PRIVATIZE(PassID):
    def __call__(
        self, /, *,
        exclude: Sequence[_Text] | _Text | None = ...,
    ) -> Self: ...
SYMBOL_PRIVATIZE: _SYMBOL_PRIVATIZE
class _TEST_ARM_SME_TILE_ALLOCATION(PassID):
    def __call__(
        self, /, *,
        dump_tile_live_ranges: bool | None = ...,
        preprocess_only: bool | None = ...,
    ) -> Self: ...
TEST_ARM_SME_TILE_ALLOCATION: _TEST_ARM_SME_TILE_ALLOCATION
class _TEST_SCF_PARALLEL_LOOP_COLLAPSING(PassID):
    def __call__(
        self, /, *,
        collapsed_indices_0: Sequence[int] | int | None = ...,
        collapsed_indices_1: Sequence[int] | int | None = ...,
        collapsed_indices_2: Sequence[int] | int | None = ...,
    ) -> Self: ...
TEST_SCF_PARALLEL_LOOP_COLLAPSING: _TEST_SCF_PARALLEL_LOOP_COLLAPSING
TOPOLOGICAL_SORT: _NoOptions
TOSA_ARITH_CONST_TO_TOSA_CONST: _NoOptions
class _TOSA_ATTACH_TARGET(PassID):
    def __call__(
        self, /, *,
        extensions: Sequence[_Text] | _Text | None = ...,
        level: Literal['8k', 'none'] | None = ...,
        profiles: Sequence[_Text] | _Text | None = ...,
        specification_version: Literal['1.0', '1.1.draft'] | None = ...,
    ) -> Self: ...
TOSA_ATTACH_TARGET: _TOSA_ATTACH_TARGET
TOSA_CONVERT_INTEGER_TYPE_TO_SIGNLESS: _NoOptions
TOSA_INFER_SHAPES: _NoOptions
class _TOSA_LAYERWISE_CONSTANT_FOLD(PassID):
    def __call__(
        self, /, *,
        aggressive_reduce_constant: bool | None = ...,
    ) -> Self: ...
TOSA_LAYERWISE_CONSTANT_FOLD: _TOSA_LAYERWISE_CONSTANT_FOLD
TOSA_MAKE_BROADCASTABLE: _NoOptions
class _TOSA_NARROW_F64_TO_F32(PassID):
    def __call__(
        self, /, *,
        aggressive_rewrite: bool | None = ...,
        convert_function_boundaries: bool | None = ...,
    ) -> Self: ...
TOSA_NARROW_F64_TO_F32: _TOSA_NARROW_F64_TO_F32
class _TOSA_NARROW_I64_TO_I32(PassID):
    def __call__(
        self, /, *,
        aggressive_rewrite: bool | None = ...,
        convert_function_boundaries: bool | None = ...,
    ) -> Self: ...
TOSA_NARROW_I64_TO_I32: _TOSA_NARROW_I64_TO_I32
TOSA_OPTIONAL_DECOMPOSITIONS: _NoOptions
TOSA_REDUCE_TRANSPOSES: _NoOptions
class _TOSA_TO_ARITH(PassID):
    def __call__(
        self, /, *,
        include_apply_rescale: bool | None = ...,
        use_32_bit: bool | None = ...,
    ) -> Self: ...
TOSA_TO_ARITH: _TOSA_TO_ARITH
class _TOSA_TO_LINALG(PassID):
    def __call__(
        self, /, *,
        aggressive_reduce_constant: bool | None = ...,
        disable_tosa_decompositions: bool | None = ...,
    ) -> Self: ...
TOSA_TO_LINALG: _TOSA_TO_LINALG
class _TOSA_TO_LINALG_NAMED(PassID):
    def __call__(
        self, /, *,
        prefer_conv2d_kernel_layout_hwcf: bool | None = ...,
    ) -> Self: ...
TOSA_TO_LINALG_NAMED: _TOSA_TO_LINALG_NAMED
TOSA_TO_LINALG_PIPELINE: _NoOptions
TOSA_TO_MLPROGRAM: _NoOptions
TOSA_TO_SCF: _NoOptions
TOSA_TO_TENSOR: _NoOptions
class _TOSA_VALIDATE(PassID):
    def __call__(
        self, /, *,
        allow_invalid_op_datatype_combinations: bool | None = ...,
        strict_op_spec_alignment: bool | None = ...,
    ) -> Self: ...
TOSA_VALIDATE: _TOSA_VALIDATE
TRANSFORM_DIALECT_CHECK_USES: _NoOptions
TRANSFORM_INFER_EFFECTS: _NoOptions
class _TRANSFORM_INTERPRETER(PassID):
    def __call__(
        self, /, *,
        debug_bind_trailing_args: Sequence[_Text] | _Text | None = ...,
        debug_payload_root_tag: _Text | None = ...,
        disable_expensive_checks: bool | None = ...,
        entry_point: _Text | None = ...,
    ) -> Self: ...
TRANSFORM_INTERPRETER: _TRANSFORM_INTERPRETER
class _TRANSFORM_PRELOAD_LIBRARY(PassID):
    def __call__(
        self, /, *,
        transform_library_paths: Sequence[_Text] | _Text | None = ...,
    ) -> Self: ...
TRANSFORM_PRELOAD_LIBRARY: _TRANSFORM_PRELOAD_LIBRARY
class _VIEW_OP_GRAPH(PassID):
    def __call__(
        self, /, *,
        max_label_len: int | None = ...,
        print_attrs: bool | None = ...,
        print_control_flow_edges: bool | None = ...,
        print_data_flow_edges: bool | None = ...,
        print_result_types: bool | None = ...,
    ) -> Self: ...
VIEW_OP_GRAPH: _VIEW_OP_GRAPH
WRAP_EMITC_FUNC_IN_CLASS: _NoOptions
XEGPU_BLOCKING: _NoOptions
XEGPU_FOLD_ALIAS_OPS: _NoOptions
XEGPU_OPTIMIZE_BLOCK_LOADS: _NoOptions
class _XEGPU_PROPAGATE_LAYOUT(PassID):
    def __call__(
        self, /, *,
        layout_kind: _Text | None = ...,
        print_analysis_only: bool | None = ...,
    ) -> Self: ...
XEGPU_PROPAGATE_LAYOUT: _XEGPU_PROPAGATE_LAYOUT
XEGPU_SUBGROUP_DISTRIBUTE: _NoOptions
XEGPU_VECTOR_LINEARIZE: _NoOptions
XEGPU_WG_TO_SG_DISTRIBUTE: _NoOptions
class _XEVM_ATTACH_TARGET(PassID):
    def __call__(
        self, /, *,
        O: int | None = ...,
        chip: _Text | None = ...,
        cmd_options: _Text | None = ...,
        l: Sequence[_Text] | _Text | None = ...,
        module: _Text | None = ...,
        triple: _Text | None = ...,
    ) -> Self: ...
XEVM_ATTACH_TARGET: _XEVM_ATTACH_TARGET
