highway_dep = dependency('libhwy', version: '>= 1.0.3', include_type: 'system')

# The kernels keep tiles in arrays of vectors, which rules out the sizeless vectors of SVE and RVV.
# They also need vectors of four floats at least, so the fallback is EMU128 rather than SCALAR.
# Highway distrusts it under GCC 12.2 for a fault that only processors without SIMD have.
highway_args = [
  '-DHWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)',
  '-DHWY_BROKEN_EMU128=0',
]

compile_shader = {
  'output': '@BASENAME@.spv.h',
  'depfile': '@BASENAME@.spv.d',
  'command': [shader_header, '@INPUT@', '@OUTPUT@', '@DEPFILE@', glslc, '--target-env=vulkan1.1',
              '-Werror', '-I', meson.current_source_dir() / 'common' / 'vulkan'],
}
# With a precompiled header, Meson would compile every source again when one shader changes.
without_pch = kernel_options + {'cpp_pch': []}

# Each family adds to these three.
ops_sources = files('backend.cpp', 'command.cpp', 'common/figure.cpp', 'reference_backend.cpp',
                    'trial.cpp')
cpu_sources = files('common/cpu/instruction_sets.cpp', 'common/cpu/samples.cpp', 'cpu_backend.cpp')
vulkan_sources = files('vulkan_backend.cpp')
foreach family : ['composite', 'frames', 'layers', 'matte', 'measure']
  subdir(family)
endforeach

ops_dep = declare_dependency(
  link_with: static_library('cameo-ops', ops_sources, dependencies: core_dep,
                            kwargs: kernel_options),
  dependencies: core_dep,
)
cpu_dep = declare_dependency(
  link_with: static_library('cameo-cpu', cpu_sources, cpp_args: highway_args,
                            dependencies: [ops_dep, highway_dep], kwargs: kernel_options),
  dependencies: ops_dep,
)
no_vulkan_dep = declare_dependency(
  link_with: static_library('cameo-no-vulkan', 'vulkan_absent.cpp', dependencies: ops_dep,
                            kwargs: without_pch),
  dependencies: ops_dep,
)
vulkan_dep = no_vulkan_dep
if has_vulkan
  vulkan_dep = declare_dependency(
    link_with: static_library('cameo-vulkan', vulkan_sources, dependencies: [ops_dep, gpu_dep],
                              kwargs: without_pch),
    dependencies: [ops_dep, gpu_dep],
  )
endif
