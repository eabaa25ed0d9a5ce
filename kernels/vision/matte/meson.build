vision_sources += files('masks.cpp', 'segmenter.cpp')
