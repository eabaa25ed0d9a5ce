# tests/vulkan/run uses these, and `meson test` does not.
shared_module('vulkan-interposer', 'interposer.cpp',
              dependencies: [vulkan_loader_dep.partial_dependency(compile_args: true),
                             dependency('dl')],
              override_options: quick_compile)
executable('shader-statistics', 'shader_statistics.cpp', include_directories: root_include,
           dependencies: vulkan_loader_dep, override_options: quick_compile)
