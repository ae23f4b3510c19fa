// Launches that do nothing, do a part, never end, are slow, find no memory, or give a wrong result.
#include <algorithm>
#include <array>
#include <thread>

#include "layer.hpp"

namespace fault_layer {
namespace {

std::string name_of(cl_kernel kernel) {
  std::array<char, 256> name{};
  driver().clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr);
  return name.data();
}

std::vector<Rule*> firing(const std::string& kind, cl_kernel kernel) {
  std::vector<Rule*> found = active_rules(kind);
  std::erase_if(found,
                [&](Rule* rule) { return !rule->matches("kernel", name_of(kernel)) || !rule->fires(); });
  if (!found.empty() && kind != "slow" && kind != "wrong") log(kind + " " + name_of(kernel));
  return found;
}

// Whether the kernel has a buffer that ends beyond the rule's `bytes`.
bool reaches_beyond(const std::string& kind, cl_kernel kernel) {
  for (const Rule* rule : active_rules(kind)) {
    for (const auto& [index, buffer] : buffers_of(kernel)) {
      if (buffer.size_bytes >= large_bytes && buffer.start + buffer.size_bytes > rule->number("bytes", 0))
        return true;
    }
  }
  return false;
}

Buffer result_of(const Rule& rule, cl_kernel kernel) {
  return buffers_of(kernel).at(static_cast<cl_uint>(rule.number("argument", 0)));
}

// Nothing unless the rule is for a word that the launch changes.
std::vector<cl_uint> snapshot(const Rule& rule, cl_command_queue queue, cl_kernel kernel) {
  if (rule.number("changed", 0) == 0) return {};
  const Buffer buffer = result_of(rule, kernel);
  std::vector<cl_uint> words(buffer.size_bytes / 4);
  driver().clEnqueueReadBuffer(queue, buffer.handle, CL_TRUE, 0, 4 * words.size(), words.data(), 0, nullptr,
                               nullptr);
  return words;
}

void spoil_result(const Rule& rule, cl_command_queue queue, cl_kernel kernel,
                  const std::vector<cl_uint>& before) {
  const Buffer buffer = result_of(rule, kernel);
  std::uint64_t offset = rule.drawn("offset", rule.number("span", buffer.size_bytes)) / 4 * 4;
  if (!before.empty()) {
    const std::vector<cl_uint> after = snapshot(rule, queue, kernel);
    std::vector<std::uint64_t> changed;
    for (std::size_t index = 0; index < after.size(); ++index) {
      if (after[index] != before[index]) changed.push_back(4 * index);
    }
    if (changed.empty()) return log("unplanted wrong: the launch changed nothing");
    offset = changed[rule.drawn("choice", changed.size())];
  }
  std::vector<cl_uint> words(rule.number("words", 1));
  const std::size_t size = 4 * words.size();
  if (offset + size > buffer.size_bytes) return log("unplanted wrong: the buffer ends before that offset");
  log("wrong " + name_of(kernel) + " " + std::to_string(offset));
  driver().clEnqueueReadBuffer(queue, buffer.handle, CL_TRUE, rule.number("source", offset), size,
                               words.data(), 0, nullptr, nullptr);
  const cl_uint flipped = rule.has("source") ? 0 : 1U << rule.drawn("bit", 32);
  for (cl_uint& word : words) word = static_cast<cl_uint>(rule.number("word", word ^ flipped));
  driver().clEnqueueWriteBuffer(queue, buffer.handle, CL_TRUE, offset, size, words.data(), 0, nullptr,
                                nullptr);
}

cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
              const size_t* global, const size_t* local, cl_uint waits, const cl_event* wait_list,
              cl_event* event) {
  if (reaches_beyond("capacity", kernel)) return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  if (reaches_beyond("spill", kernel)) std::this_thread::sleep_for(std::chrono::milliseconds(400));
  std::vector<size_t> size(global, global + dimensions);
  if (active_rules("trace").size() == 1) log("launch " + name_of(kernel) + " " + std::to_string(size[0]));
  for (const Rule* rule : firing("slow", kernel)) {
    std::this_thread::sleep_for(std::chrono::nanoseconds(rule->number("ns", 1000) * size[0]));
  }
  if (!firing("stall", kernel).empty()) {
    cl_context context = nullptr;
    driver().clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(void*), &context, nullptr);
    cl_event never = driver().clCreateUserEvent(context, nullptr);
    return driver().clEnqueueBarrierWithWaitList(queue, 1, &never, event);
  }
  if (!firing("partial", kernel).empty()) size[0] -= local[0];
  if (size[0] == 0 || !firing("idle", kernel).empty()) {
    return driver().clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
  }
  std::vector<std::pair<const Rule*, std::vector<cl_uint>>> wrongs;
  for (const Rule* rule : firing("wrong", kernel)) wrongs.emplace_back(rule, snapshot(*rule, queue, kernel));
  before_command(queue, true);
  const cl_int result = driver().clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, size.data(), local,
                                                        waits, wait_list, event);
  after_command(queue);
  for (const auto& [rule, before] : wrongs) spoil_result(*rule, queue, kernel, before);
  return result;
}

}  // namespace

void install_launches(cl_icd_dispatch& table) { table.clEnqueueNDRangeKernel = launch; }

}  // namespace fault_layer
