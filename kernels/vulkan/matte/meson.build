vulkan_sources += files('join_mask.cpp', 'refine.cpp', 'segment.cpp')
foreach name : ['average_cells', 'denoise', 'denoise_tiles', 'find_people', 'fit_cells',
                'join_mask', 'sample_area', 'shade_tiles', 'smooth', 'sort_tiles', 'watch',
                'weigh_cells']
  vulkan_sources += custom_target(input: name + '.comp', kwargs: compile_shader)
endforeach
