cpu_sources += files('join_mask.cpp')
