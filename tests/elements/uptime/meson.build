element_tests += {'uptime': files('live_test.cpp', 'recovery_test.cpp')}
