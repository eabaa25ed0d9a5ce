reference_dep = declare_dependency(
  link_with: static_library(
    'cameo-reference',
    'backend.cpp', 'composite.cpp', 'layers.cpp', 'matte.cpp', 'pictures.cpp',
    'measure.cpp',
    dependencies: core_dep,
    kwargs: kernel_options,
  ),
  dependencies: core_dep,
)
