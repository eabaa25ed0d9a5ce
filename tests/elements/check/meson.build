element_tests += {
  'check': files('pixels_test.cpp', 'reporting_test.cpp', 'results_test.cpp', 'rig.cpp',
                 'stamps_test.cpp', 'timing_test.cpp'),
}
