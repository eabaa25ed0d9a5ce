element_test_deps += dependency('gstreamer-controller-1.0', include_type: 'system')
element_tests += {
  'composite': files('alpha_test.cpp', 'composite_test.cpp', 'formats_test.cpp', 'key_test.cpp',
                     'outline_test.cpp', 'picture_test.cpp', 'reuse_test.cpp',
                     'side_pads_test.cpp'),
  'restarts': files('restarts_test.cpp'),
}
