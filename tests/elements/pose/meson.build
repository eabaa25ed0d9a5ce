element_tests += {
  'pose': files('landmarks_test.cpp', 'tracking_test.cpp'),
  'pose_results': files('results_test.cpp'),
}
