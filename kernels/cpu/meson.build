highway_dep = dependency('libhwy', version: '>= 1.0.3', include_type: 'system')

# The kernels keep tiles in arrays of vectors, which rules out the sizeless vectors of SVE and RVV.
# They also need vectors of four floats at least, so the fallback is EMU128 rather than SCALAR.
# Highway distrusts it under GCC 12.2 for a fault that only processors without SIMD have.
highway_args = [
  '-DHWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)',
  '-DHWY_BROKEN_EMU128=0',
]

cpu_sources = []
foreach family : kernel_families
  subdir(family)
endforeach

cpu_dep = declare_dependency(
  link_with: static_library(
    'cameo-cpu',
    'backend.cpp', 'conv.cpp', 'convert_colours.cpp', 'copy.cpp', 'depthwise.cpp', 'draw.cpp',
    'elementwise.cpp', 'functions.cpp', 'instruction_sets.cpp', 'pool.cpp', 'program.cpp',
    'row_group.cpp', 'sample_region.cpp', 'slots.cpp', 'sparse_conv.cpp',
    'thread_pool.cpp', 'weights.cpp', 'workers.cpp', cpu_sources,
    cpp_args: highway_args,
    dependencies: [core_dep, highway_dep],
    kwargs: kernel_options,
  ),
  dependencies: core_dep,
)
