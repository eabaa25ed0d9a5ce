element_sources += files('caps.cpp', 'composite.cpp')
