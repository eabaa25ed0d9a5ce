core_dep = declare_dependency(
  link_with: static_library(
    'cameo-core',
    'backend.cpp', 'buffer.cpp', 'colour.cpp', 'colour_space.cpp', 'commands.cpp',
    'commands/bounds.cpp', 'commands/composite.cpp', 'commands/frames.cpp', 'commands/matte.cpp',
    'commands/measure.cpp', 'descriptor.cpp', 'format.cpp', 'frame.cpp',
    'geometry.cpp', 'memory.cpp', 'plan.cpp', 'recycler.cpp', 'viewport.cpp',
    kwargs: kernel_options,
  ),
  include_directories: root_include,
  dependencies: dependency('threads'),
)
