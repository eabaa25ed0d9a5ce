vulkan_dep = core_dep
