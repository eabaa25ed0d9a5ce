# It needs the guest's devices, so tests/guest/run runs it and `meson test` does not.
executable(
  'guest_test', 'guest_test.cpp', 'image_test.cpp',
  link_whole: element_test_support,
  dependencies: [element_test_deps, vulkan_dep,
                 dependency('gstreamer-allocators-1.0', include_type: 'system')],
)
