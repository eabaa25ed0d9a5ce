cpu_sources += files('blend.cpp', 'blur.cpp', 'shrink.cpp')
