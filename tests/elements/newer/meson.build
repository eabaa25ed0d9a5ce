# What Debian 12's GStreamer lacks. tests/conda/run reaches these.
element_helpers += executable('unixfd-sender', 'unixfd_sender.cpp', dependencies: gst_deps)
element_test_deps += analytics_dep
element_tests += {'newer': files('analytics_test.cpp', 'unixfd_test.cpp')}
