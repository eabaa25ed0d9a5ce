vulkan_sources += files('composite.cpp')
foreach name : ['blend', 'blur', 'shrink']
  vulkan_sources += custom_target(input: name + '.comp', kwargs: compile_shader)
endforeach
