core_dep = declare_dependency(
  link_with: static_library(
    'cameo-core',
    'buffer.cpp', 'colour.cpp', 'colour_space.cpp', 'descriptor.cpp', 'format.cpp', 'frame.cpp',
    'geometry.cpp', 'memory.cpp', 'picture_header.cpp', 'buffer_pool.cpp', 'shared_bytes.cpp', 'thread_pool.cpp',
    'viewport.cpp', 'workers.cpp',
    kwargs: kernel_options,
  ),
  include_directories: root_include,
  dependencies: dependency('threads'),
)
