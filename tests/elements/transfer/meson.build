transfer_test_deps = element_test_deps + [
  dependency('gstreamer-allocators-1.0', include_type: 'system'),
  cxx.find_library('dl', required: false),
]

transfer_test_support = static_library(
  'transfer-test-support',
  'camera.cpp', 'routes.cpp', 'views.cpp', 'vulkan_spy.cpp',
  dependencies: transfer_test_deps,
  override_options: quick_compile,
)

transfer_tests = ['dmabuf', 'failures', 'fallback', 'flow', 'paths', 'startup', 'views']
if gst_vulkan_dep.found()
  transfer_tests += 'stock'
endif

sources = []
foreach name : transfer_tests
  sources += name + '_test.cpp'
endforeach
transfer_cases = static_library('transfer-cases', sources,
                                dependencies: [transfer_test_deps, gst_vulkan_dep],
                                cpp_pch: '../../../pch/test_pch.h', override_options: unoptimised,
                                build_by_default: false)

foreach name : transfer_tests
  element_programs += {
    'transfer-' + name: executable(
      name + '_test',
      objects: transfer_cases.extract_objects(name + '_test.cpp'),
      link_whole: [element_test_support, transfer_test_support],
      dependencies: [transfer_test_deps, gst_vulkan_dep],
      export_dynamic: true,  # For vulkan_spy.cpp.
    ),
  }
endforeach
