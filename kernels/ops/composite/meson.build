ops_sources += files('commands.cpp', 'reference.cpp', 'resampling.cpp', 'self_test.cpp')
cpu_sources += files(
  'cpu/blend.cpp', 'cpu/blur.cpp', 'cpu/components.cpp', 'cpu/convert.cpp', 'cpu/mattes.cpp',
  'cpu/downsample.cpp', 'cpu/filter_matte.cpp', 'cpu/reduce.cpp',
)
vulkan_sources += files(
  'vulkan/blend.cpp', 'vulkan/low_res.cpp', 'vulkan/convert.cpp', 'vulkan/mattes.cpp',
)
foreach name : ['blend', 'blur', 'convert', 'upsample', 'read_key', 'downsample', 'sort_tiles',
                'filter_matte', 'reduce']
  vulkan_sources += custom_target(input: 'vulkan' / name + '.comp', kwargs: compile_shader)
endforeach
