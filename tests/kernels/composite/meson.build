kernel_tests += {
  'composite': files('../backends/picture_case.cpp', 'backends_test.cpp', 'compositor_test.cpp',
                     'planes.cpp', 'reference_test.cpp'),
}
