element_tests += {'formats': files('frames_test.cpp', 'poses_test.cpp')}
