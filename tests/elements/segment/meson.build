element_tests += {'segment': files('quality_test.cpp', 'segment_test.cpp', 'video_test.cpp',
                                   '../../../elements/common/results/needs_query.cpp')}
