element_test_deps = [test_support_dep, opencv_dep, cameo_lib_dep, gst_deps]
foreach name : ['gstreamer-app-1.0', 'vulkan']
  element_test_deps += dependency(name, include_type: 'system')
endforeach

element_test_support = static_library(
  'element-test-support',
  'support/backends.cpp',
  'support/main.cpp',
  'support/picture.cpp',
  'support/pipeline.cpp',
  dependencies: element_test_deps,
)

element_test_env = environment()
element_test_env.set('GST_PLUGIN_PATH', meson.project_build_root() / 'plugin')
element_test_env.set('GST_REGISTRY', meson.current_build_dir() / 'registry.bin')

element_tests = ['composite', 'errors', 'gpu', 'launch', 'mask_meta', 'segment', 'streaming']
element_tests += ['overlay', 'pose', 'pose_results']

foreach name : element_tests
  test(
    'elements-' + name,
    executable(name + '_test', name + '_test.cpp', link_whole: element_test_support,
               dependencies: [element_test_deps, json_dep]),
    depends: cameo_plugin,
    env: element_test_env,
    protocol: 'gtest',
    suite: 'elements',
    timeout: 1800,
  )
endforeach

subdir('transfer')
