vision_sources += files('inference.cpp', 'masks.cpp', 'refiner.cpp', 'segmenter.cpp')
