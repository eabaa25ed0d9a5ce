element_tests += {
  'detect': files('detect_test.cpp', 'rooms_test.cpp'),
  'bypass': files('bypass_test.cpp'),
  'frame': files('frame_test.cpp'),
  'hiding': files('hiding_test.cpp'),
}
