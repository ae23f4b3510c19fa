#include "layer.hpp"

#include <algorithm>
#include <cstring>

namespace fault_layer {

cl_icd_dispatch& driver() {
  static cl_icd_dispatch table{};
  return table;
}

}  // namespace fault_layer

extern "C" cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void* param_value,
                                 size_t* param_value_size_ret) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  if (param_value != nullptr && param_value_size < sizeof version) return CL_INVALID_VALUE;
  if (param_value != nullptr) std::memcpy(param_value, &version, sizeof version);
  if (param_value_size_ret != nullptr) *param_value_size_ret = sizeof version;
  return CL_SUCCESS;
}

extern "C" cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                              cl_uint* num_entries_ret, const cl_icd_dispatch** layer_dispatch_ret) {
  using namespace fault_layer;
  static cl_icd_dispatch table;
  const cl_uint entries = std::min<cl_uint>(num_entries, sizeof table / sizeof(void*));
  std::memcpy(&driver(), target_dispatch, entries * sizeof(void*));
  table = driver();
  for (const auto install : {install_buffers, install_cells, install_launches, install_builds,
                             install_identity, install_transfers, install_peers, install_calls}) {
    install(table);
  }
  *layer_dispatch_ret = &table;
  *num_entries_ret = entries;
  return CL_SUCCESS;
}
