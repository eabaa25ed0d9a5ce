# The plugin as builds with features turned off have it. These cost little more than a link, and
# test_features.py runs them.
common_objects = cameo_plugin.extract_objects(plugin_sources)
shared_library('without-vulkan', without_vulkan_sources, objects: common_objects,
               dependencies: [plugin_deps, no_vulkan_dep])
shared_library('without-gst-vulkan', without_gst_vulkan_sources,
               objects: [common_objects, cameo_plugin.extract_objects(transfer_sources)],
               dependencies: [plugin_deps, vulkan_dep])
