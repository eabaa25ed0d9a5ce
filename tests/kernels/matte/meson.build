kernel_tests += {
  'matte': files('../backends/picture_case.cpp', 'commands_test.cpp', 'reference_test.cpp',
                 'vision_test.cpp'),
}
