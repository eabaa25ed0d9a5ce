cpu_sources += files('blend.cpp', 'blur.cpp', 'components.cpp', 'convert.cpp', 'mattes.cpp',
                     'shrink.cpp')
