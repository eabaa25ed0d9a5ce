vision_sources += files('framing.cpp', 'inference.cpp', 'masks.cpp', 'model.cpp',
                        'refiner.cpp', 'segmenter.cpp')
