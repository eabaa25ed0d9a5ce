vision_sources += files('compositor.cpp', 'converter.cpp', 'reduction.cpp', 'tint.cpp')
