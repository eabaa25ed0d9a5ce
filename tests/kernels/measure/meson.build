kernel_tests += {'measure': files('../backends/picture_case.cpp', 'measure_test.cpp')}
