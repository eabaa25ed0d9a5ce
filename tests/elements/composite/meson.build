element_tests += {'composite': files('composite_test.cpp')}
