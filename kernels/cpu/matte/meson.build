cpu_sources += files('fit_terms.cpp', 'join_mask.cpp', 'refine.cpp', 'sample_area.cpp',
                     'sort_tiles.cpp', 'steady.cpp')
