element_tests += {'segment': files('segment_test.cpp')}
