vision_sources += files('framing.cpp', 'inference.cpp', 'masks.cpp', 'refiner.cpp', 'segmenter.cpp')
