element_sources += files('segment.cpp')
