kernel_test_deps = [test_support_dep, reference_dep, cpu_dep, vulkan_dep, vision_dep]

kernel_test_support = static_library(
  'kernel-test-support',
  '../support/buffers.cpp', '../support/checks.cpp', '../support/variants.cpp', 'infer/graphs.cpp',
  dependencies: kernel_test_deps,
  override_options: quick_compile,
)

kernel_tests = {
  'core': ['core/colour_test.cpp', 'core/frame_test.cpp', 'core/geometry_test.cpp',
           'core/memory_test.cpp', 'core/recycler_test.cpp'],
  'reference': ['reference/layers_test.cpp', 'reference/pictures_test.cpp'],
  'cpu': ['cpu/cpu_test.cpp'],
  'vulkan': ['vulkan/devices_test.cpp', 'vulkan/networks_test.cpp'],
  'no-driver': ['vulkan/no_driver_test.cpp'],
  'layers': ['backends/large_layers_test.cpp', 'backends/layer_case.cpp',
             'backends/layers_test.cpp'],
  'pictures': ['backends/picture_case.cpp', 'backends/pictures_test.cpp'],
  'pose-commands': ['backends/picture_case.cpp', 'backends/pose_commands_test.cpp'],
  'streams': ['backends/streams_test.cpp'],
  'infer': ['infer/network_test.cpp', 'infer/operators_test.cpp', 'infer/passes_test.cpp',
            'infer/refusals_test.cpp'],
  'models': ['infer/models_test.cpp'],
}

foreach folder : ['composite', 'matte', 'measure']
  subdir(folder)
endforeach

foreach name, sources : kernel_tests
  test(
    'kernels-' + name,
    executable(
      name + '-test', sources,
      link_with: kernel_test_support,
      dependencies: [kernel_test_deps, model_file_dep, opencv_dep],
      override_options: quick_compile,
    ),
    protocol: 'gtest',
    suite: 'kernels',
    timeout: 1200,
  )
endforeach

test(
  'validation-canary',
  executable('validation-canary', 'vulkan/validation_canary.cpp', dependencies: vulkan_loader_dep),
  suite: 'kernels',
)
