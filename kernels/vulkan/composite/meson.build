vulkan_sources += files('blend.cpp', 'cells.cpp', 'convert.cpp', 'mattes.cpp')
foreach name : ['blend', 'blur', 'convert', 'enlarge', 'read_key', 'shrink', 'sort_tiles']
  vulkan_sources += custom_target(input: name + '.comp', kwargs: compile_shader)
endforeach
