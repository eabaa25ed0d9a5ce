vulkan_sources += files('join_mask.cpp')
foreach name : ['join_mask']
  vulkan_sources += custom_target(input: name + '.comp', kwargs: compile_shader)
endforeach
