ops_sources += files('commands.cpp', 'reference.cpp', 'self_test.cpp')
cpu_sources += files('cpu/convert_colours.cpp', 'cpu/sample_region.cpp', 'cpu/scalar.cpp')
vulkan_sources += files('vulkan/draw.cpp', 'vulkan/images.cpp', 'vulkan/pictures.cpp')
foreach name : ['convert_colours', 'copy_plane', 'draw', 'paint', 'refine_points', 'sample_region']
  vulkan_sources += custom_target(input: 'vulkan' / name + '.comp', kwargs: compile_shader)
endforeach
