shared_module('profile', 'driver.cpp', 'uncached.cpp', include_directories: root_include,
              cpp_args: ['-fno-builtin', '-U_FORTIFY_SOURCE'],
              dependencies: [vulkan_loader_dep.partial_dependency(compile_args: true),
                             cxx.find_library('dl', required: false)])
