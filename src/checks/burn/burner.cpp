#include "checks/burn/burner.hpp"

#include <fmt/format.h>

#include "analysis/causes.hpp"
#include "base/seed.hpp"
#include "blas/tile_log.hpp"
#include "memory/allocation.hpp"

namespace gpuvet::burn {

Burner::Burner(CheckContext& context, const LoadKind& kind, const BurnSettings& settings)
    : context_(context), load_(make_load(context, kind)), settings_(settings) {
  DeviceContext& device_context = context.device_context();
  device_context.make_room();
  if (settings.spread) {
    region_ = std::make_unique<memory::Region>(device_context.region_source(),
                                               [&](std::uint64_t bytes) { return take_workspace(bytes); });
  } else {
    const memory::FreeMemory room = memory::survey(context.device(), device_context.sensors());
    take_workspace(memory::choose_size(context.device().info(), device_context.request(), room).target_bytes);
  }
  take_slots();
}

std::uint64_t Burner::take_workspace(std::uint64_t budget_bytes) {
  fit_ = fit_size(context_, *load_, settings_, budget_bytes);
  start_next_references();
  // Each is used once, since memory is only really taken then.
  for (int index = 0; index < 2; ++index) {
    VerifiedProduct& product = products_.emplace_back(context_, *load_, fit_.size);
    product.fill({load_->format, fit_.size});
    product.clear();
  }
  context_.tracker().confirm();
  return workspace_bytes(*load_, fit_.size);
}

void Burner::take_slots() {
  const std::uint64_t slot_bytes = products_[0].result().size_bytes;
  if (!region_) {
    for (std::uint32_t number = 0; number < 2; ++number) {
      slots_.push_back({context_.device().allocate(slot_bytes), number, 0, slot_bytes, number * slot_bytes});
      context_.device().queue().enqueueFillBuffer(slots_.back().buffer, VerifiedProduct::poison, 0,
                                                  slot_bytes);
    }
    return;
  }
  // The poison is read back, so that even the shortest burn has verified all the memory that it reports.
  const memory::Pattern poison = memory::Pattern::constant(VerifiedProduct::poison);
  region_->sweeper().run({memory::Operation::write, poison}, region_->spans());
  region_->flush_caches();
  region_->sweeper().run({memory::Operation::verify, poison}, region_->spans(), [&](memory::Batch& batch) {
    context_.found(batch.found.tally, batch.found.faults);
  });
  // Small results are spaced out, which bounds the list.
  const std::uint64_t step = slot_bytes * divide_up(region_->size_bytes() / slot_bytes + 1, 16384);
  for (const memory::Span& span : region_->spans()) {
    for (std::uint64_t offset = 0; offset + slot_bytes <= span.size_bytes; offset += step)
      slots_.push_back(span.part(offset, slot_bytes));
  }
  if (slots_.size() < 2) throw Failure(cause::not_allocated, "there is no room for two results");
}

void Burner::start_next_references() {
  const Inputs exact{load_->format, fit_.size, true, derive_seed(settings_.seed, 2 * epoch_)};
  const Inputs full{load_->format, fit_.size, is_integer(load_->format),
                    derive_seed(settings_.seed, 2 * epoch_ + 1), settings_.wide};
  ++epoch_;
  const std::optional<blas::Summation> summation =
      load_->rounds_otherwise ? std::nullopt : load_->summation(fit_.size);
  next_references_ = std::async(std::launch::async, [=] {
    return References{Reference(exact), Reference(full, summation)};
  });
}

// Returns whether there are verified products to compare with. Inputs are renewed when they are old and the
// host has the next references ready, so that the device never waits for it.
bool Burner::verify_inputs() {
  const bool first = epoch_end_ == Seconds(0);
  if (first) context_.on_host([&] { next_references_.wait(); });
  const Seconds start = monotonic_now();
  if (start >= epoch_end_ && next_references_.valid() &&
      next_references_.wait_for(Seconds(0)) == std::future_status::ready) {
    unverified_ = next_references_.get();
    const Seconds life = std::clamp(settings_.time / 3, Seconds(1), Seconds(10));
    epoch_end_ = start + life;
    if (settings_.time > life) start_next_references();
  }
  if (!unverified_) return true;
  bool right = true;
  for (std::size_t index = 0; index < 2; ++index) {
    products_[index].fill((*unverified_)[index].inputs);
    products_[index].compute(static_cast<std::uint32_t>(derive_seed(settings_.seed, ++rounds_)));
    right = products_[index].verify((*unverified_)[index]) && right;
  }
  if (right) unverified_.reset();
  if (right && !std::exchange(comparison_tested_, true)) test_comparison();
  time_ += monotonic_now() - start;
  verifying_time_ += monotonic_now() - start;
  return right;
}

void Burner::test_comparison() {
  const memory::Span& first = products_[0].result();
  const memory::Span& slot = slots_.front();
  const std::uint64_t offset = Rng(settings_.seed).below(slot.size_bytes / 4) * 4;
  opencl::Device& device = context_.device();
  cl_uint word = 0;
  device.read(first.buffer, offset, sizeof word, &word);
  word ^= 1;
  device.queue().enqueueCopyBuffer(first.buffer, slot.buffer, 0, slot.offset, slot.size_bytes);
  device.write(slot.buffer, slot.offset + offset, sizeof word, &word);
  products_[0].compare_now(slot, std::pair(offset, word));
}

// Each comparison comes as soon as other results have pushed its own out of the caches. Comparisons draw less
// power, and a card at its limit makes up for many short dips better than for one long one.
std::vector<Burner::Round> Burner::enqueue_rounds(std::size_t count) {
  const std::size_t lag = region_ ? divide_up(region_->flush_bytes(), slots_.front().size_bytes) : count;
  context_.device_context().tiles().clear();
  std::vector<Round> rounds;
  std::size_t compared = 0;
  const auto compare_next = [&] {
    Round& round = rounds[compared++];
    round.comparison = round.product->compare(round.slot, &round.comparing);
  };
  for (; rounds.size() < count; ++rounds_) {
    Round& round = rounds.emplace_back(Round{&products_[rounds_ % 2], slots_[rounds_ % slots_.size()]});
    load_->enqueue(fit_.size, round.product->operands(), round.slot,
                   static_cast<std::uint32_t>(derive_seed(settings_.seed, rounds_)));
    context_.device_context().offer_for_flip(round.slot, settings_.seed);
    if (rounds.size() > lag) compare_next();
  }
  if (region_ && compared == 0) region_->flush_caches();
  while (compared < count) compare_next();
  return rounds;
}

void Burner::burn(Seconds time) {
  if (!verify_inputs()) return;
  const Seconds start = monotonic_now();
  const double fitting = std::min(time, 4 * opencl::launch_aim) / fit_.product_time;
  const auto count =
      static_cast<std::size_t>(std::clamp(fitting, 2.0, std::min(64.0, static_cast<double>(slots_.size()))));
  const std::vector<Round> rounds = enqueue_rounds(count);
  context_.tracker().confirm();

  const std::uint64_t slot_bytes = slots_.front().size_bytes;
  memory::Mismatches found;
  for (const Round& round : rounds) {
    round.product->read_comparison(found, round.comparison, round.slot);
    verifying_time_ += opencl::device_time(round.comparing, round.comparing).value_or(Seconds(0));
  }
  context_.found(found.tally, std::move(found.faults));
  if (!context_.units().has_all()) context_.count_tiles();
  context_.verified(count * slot_bytes);
  const Seconds taken = monotonic_now() - start;
  fit_.product_time = taken / count;
  time_ += taken;
  context_.worked(static_cast<double>(count) * fit_.size.operations(), taken);
  products_done_ += count;

  Metrics& metrics = context_.metrics();
  metrics.products = static_cast<double>(products_done_);
  metrics.operations = static_cast<double>(products_done_) * fit_.size.operations();
  metrics.listed["spread_bytes"] =
      static_cast<double>(std::min<std::uint64_t>(rounds_, slots_.size()) * slot_bytes);
  if (!rate()) return;
  metrics.flops_per_second = rate();
  metrics.listed["verifying_share"] = verifying_time_ / time_;
}

void Burner::burn_for(Seconds time) {
  const Seconds end = monotonic_now() + time;
  context_.repeat_for(time, [&](std::uint64_t) { burn(end - monotonic_now()); });
}

void Burner::burn_with_note(Seconds time) {
  if (time >= Seconds(1)) {
    context_.note_detail(fmt::format("{} products of {} x {} x {} ran on the {} kernel.",
                                     traits_of(load_->format).name, fit_.size.rows, fit_.size.columns,
                                     fit_.size.depth, load_->kernel));
  }
  burn_for(time);
}

std::optional<double> Burner::rate() const {
  if (products_done_ == 0 || time_ <= Seconds(0.25)) return std::nullopt;
  return static_cast<double>(products_done_) * fit_.size.operations() / time_.count();
}

}  // namespace gpuvet::burn
