vision_sources += files('compositor.cpp')
