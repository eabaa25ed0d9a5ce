kernel_test_deps = [test_support_dep, cpu_dep, vulkan_dep, vision_dep, model_file_dep, opencv_dep]

kernel_test_support = static_library(
  'kernel-test-support',
  '../support/buffers.cpp', '../support/checks.cpp', '../support/variants.cpp', 'nn/graphs.cpp',
  'ops/picture_case.cpp',
  dependencies: kernel_test_deps,
  override_options: quick_compile,
)

kernel_tests = {
  'core': ['core/colour_test.cpp', 'core/frame_test.cpp', 'core/geometry_test.cpp',
           'core/memory_test.cpp', 'core/buffer_pool_test.cpp'],
  'vulkan': ['gpu/devices_test.cpp', 'nn/vulkan_test.cpp'],
  'no-driver': ['gpu/no_driver_test.cpp'],
  'cpu': ['ops/cpu_test.cpp'],
  'streams': ['ops/streams_test.cpp'],
  'composite': ['ops/composite/backends_test.cpp', 'ops/composite/planes.cpp',
                'ops/composite/reference_test.cpp', 'vision/compositor_test.cpp'],
  'frames': ['ops/frames/pictures_test.cpp', 'ops/frames/pose_commands_test.cpp',
             'ops/frames/reference_test.cpp'],
  'layers': ['ops/layers/large_layers_test.cpp', 'ops/layers/layer_case.cpp',
             'ops/layers/layers_test.cpp', 'ops/layers/reference_test.cpp',
             'ops/layers/wide_conv_test.cpp'],
  'matte': ['ops/matte/commands_test.cpp', 'ops/matte/reference_test.cpp',
            'vision/segment_test.cpp'],
  'measure': ['ops/measure/measure_test.cpp'],
  'nn': ['nn/network_test.cpp', 'nn/operators_test.cpp', 'nn/passes_test.cpp',
         'nn/refusals_test.cpp'],
  'models': ['nn/models_test.cpp'],
}

# One target compiles the cases of all programs, so that they share one precompiled header.
sources = []
foreach name, own_sources : kernel_tests
  sources += own_sources
endforeach
kernel_cases = static_library('kernel-cases', sources, dependencies: kernel_test_deps,
                              cpp_pch: '../../pch/test_pch.h', override_options: quick_compile,
                              build_by_default: false)

foreach name, sources : kernel_tests
  program = executable(name + '-test', objects: kernel_cases.extract_objects(sources),
                       link_with: kernel_test_support, dependencies: kernel_test_deps)
  test('kernels-' + name, program, protocol: 'gtest', suite: 'kernels', timeout: 1200)
endforeach

test(
  'validation-canary',
  executable('validation-canary', 'gpu/validation_canary.cpp', dependencies: vulkan_loader_dep),
  suite: 'kernels',
)
