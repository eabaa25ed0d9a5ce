ops_sources += files('commands.cpp', 'reference.cpp', 'resampling.cpp', 'self_test.cpp')
cpu_sources += files(
  'cpu/blend.cpp', 'cpu/blur.cpp', 'cpu/components.cpp', 'cpu/convert.cpp', 'cpu/mattes.cpp',
  'cpu/shrink.cpp',
)
if not has_vulkan
  subdir_done()
endif
vulkan_sources += files(
  'vulkan/blend.cpp', 'vulkan/cells.cpp', 'vulkan/convert.cpp', 'vulkan/mattes.cpp',
)
foreach name : ['blend', 'blur', 'convert', 'enlarge', 'read_key', 'shrink', 'sort_tiles']
  vulkan_sources += custom_target(input: 'vulkan' / name + '.comp', kwargs: compile_shader)
endforeach
