#include "search/launcher.hpp"

#include <algorithm>
#include <bitset>
#include <cstring>

#include "base/lists.hpp"

namespace gpuvet::search {

Launcher::Launcher(opencl::Device& device, opencl::LaunchTracker& tracker, const Target& target,
                   std::uint64_t swept_bytes, std::uint64_t seed)
    : device_(device),
      tracker_(tracker),
      target_(target),
      inputs_(device, tracker, swept_bytes, seed),
      keys_(seed) {
  const auto for_each_item = [&](std::uint64_t words) {
    return device.allocate(4 * words * target.teams * target.span());
  };
  digests_buffer_ = for_each_item(target.most_words);
  scratch_ = for_each_item(scratch_words);
}

void Launcher::reserve(std::size_t row_words) {
  if (row_words <= row_words_) return;
  for (cl::Buffer& row : rows_) row = device_.allocate(4 * row_words);
  row_words_ = row_words;
}

void Launcher::load(const OperandTable& table) {
  const std::size_t words = table.rows[0].size();
  reserve(words);
  for (std::size_t row = 0; row < rows_.size(); ++row)
    device_.write(rows_.at(row), 0, 4 * words, table.rows.at(row).data());
}

std::vector<std::uint32_t> Launcher::read_row(std::size_t row, std::size_t words) const {
  std::vector<std::uint32_t> held(words);
  device_.read(rows_.at(row), 0, 4 * words, held.data());
  return held;
}

void Launcher::open_clusters() {
  if (!clusters_) clusters_.emplace(device_);
}

bool Launcher::gets_clusters(const Built& built) {
  launch(built, {.parts = 0}, false);
  return !units().empty();
}

opencl::RecordedLaunch Launcher::prepare(const Built& built, const Window& window, bool all_teams) {
  window_ = window;
  teams_ = all_teams ? target_.teams : built.batch.runs_in_clusters() ? 2 : 1;
  if (teams_ * window.parts * window.words > target_.teams * target_.most_words) {
    throw std::logic_error("the digests of this launch do not fit");
  }
  opencl::RecordedLaunch launch{
      built.kernel, std::size_t{teams_} * target_.seats, target_.group_size,
      opencl::arguments_of(digests_buffer_, scratch_, rows_[0], rows_[1], rows_[2], window.first_step,
                           window.steps, window.parts, window.advance, window.first_word, window.words,
                           window.stream_mask)};
  std::ranges::move(inputs_.arguments_for(target_, built.batch, window, keys_.word()),
                    std::back_inserter(launch.arguments));
  return launch;
}

cl_uint Launcher::result_words() const {
  return GroupRecord::first_word + teams_ * target_.seats * static_cast<cl_uint>(sizeof(GroupRecord) / 4);
}

void Launcher::start(const Built& built, const Window& window, bool all_teams) {
  const opencl::RecordedLaunch launch = prepare(built, window, all_teams);
  started_ = tracker_.start(launch, result_words());
}

Seconds Launcher::finish() {
  const auto [results, time] = tracker_.finish(started_);
  keep_records(results);
  return time;
}

Seconds Launcher::launch(const Built& built, const Window& window, bool all_teams) {
  if (!built.batch.runs_in_clusters()) {
    start(built, window, all_teams);
    return finish();
  }
  const opencl::RecordedLaunch launch = prepare(built, window, all_teams);
  const Seconds began = monotonic_now();
  const std::size_t digests = std::size_t{teams_} * target_.span() * window.parts * window.words;
  keep_records(
      clusters_.value().launch(launch, {{digests_buffer_(), digests}, {scratch_(), 0}}, result_words()));
  if (window.parts > 0 && contains(groups_, 0U, &GroupRecord::unit_plus_one))
    throw opencl::DidNotRun("the kernel ran only in part, though CUDA reported success");
  return monotonic_now() - began;
}

void Launcher::keep_records(std::span<const cl_uint> results) {
  const std::span<const cl_uint> records = results.subspan(GroupRecord::first_word);
  groups_.resize(records.size_bytes() / sizeof(GroupRecord));
  std::memcpy(static_cast<void*>(groups_.data()), records.data(), records.size_bytes());
}

std::vector<std::uint32_t> Launcher::units() const {
  std::vector<std::uint32_t> units;
  std::bitset<1024> is_listed;  // the card waits for the sort, so it gets few repeats
  for (const GroupRecord& group : groups_) {
    const std::uint32_t unit = group.unit_plus_one - 1;
    const bool is_small = unit < is_listed.size();
    if (group.unit_plus_one == 0 || (is_small && is_listed[unit])) continue;
    if (is_small) is_listed.set(unit);
    units.push_back(unit);
  }
  std::ranges::sort(units);
  units.erase(std::unique(units.begin(), units.end()), units.end());
  return units;
}

bool Launcher::reached_all_lanes() const {
  if (!target_.device.has_ptx()) return true;
  std::map<cl_uint, std::array<std::uint32_t, 4>> warps;  // in each quarter, by unit
  std::uint32_t share = 0;
  for (std::uint32_t seat = 0; seat < target_.seats; ++seat) {
    if (window_.circumstances.role_of(seat) != Role::searches) continue;
    share += target_.group_size / target_.lanes;
    for (std::size_t index = seat; index < groups_.size(); index += target_.seats) {
      std::array<std::uint32_t, 4>& in_unit = warps[groups_[index].unit_plus_one];
      for (const cl_uchar slot : groups_[index].slots_plus_one) ++in_unit.at(slot % 4);
    }
  }
  const auto has_its_share = [&](const auto& unit) { return std::ranges::min(unit.second) >= share; };
  return std::ranges::count_if(warps, has_its_share) >= std::int64_t{target_.units};
}

double Launcher::warp_slots() const {
  std::map<cl_uint, std::bitset<256>> by_unit;
  for (const GroupRecord& group : groups_) {
    for (const cl_uchar slot : group.slots_plus_one) by_unit[group.unit_plus_one].set(slot, slot != 0);
  }
  const std::size_t slots = sum_of(by_unit, [](const auto& unit) { return unit.second.count(); });
  return static_cast<double>(slots) / static_cast<double>(by_unit.size());
}

bool Launcher::teams_agree() const {
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    if (groups_[group].summary != groups_[group % target_.seats].summary) return false;
    if (groups_[group].wrong_in_company != 0) return false;
  }
  return true;
}

std::set<std::uint32_t> Launcher::dissenting_units() const {
  std::set<std::uint32_t> units;
  for (std::uint32_t seat = 0; seat < target_.seats; ++seat) {
    if (window_.circumstances.role_of(seat) != Role::searches) continue;
    const auto summary_of = [&](std::size_t team) { return groups_[team * target_.seats + seat].summary; };
    const auto usual = summary_of(majority_among(teams_, summary_of));
    for (std::uint32_t team = 0; team < teams_; ++team) {
      const GroupRecord& group = groups_[team * target_.seats + seat];
      if (group.summary != usual) units.insert(group.unit_plus_one != 0 ? group.unit_plus_one - 1 : team);
    }
  }
  return units;
}

std::vector<CompanyError> Launcher::read_company_errors() const {
  if (!window_.circumstances.is_mixed()) return {};
  std::vector<std::uint32_t> words(scratch_words * teams_ * target_.span());
  device_.read(scratch_, 0, 4 * words.size(), words.data());
  const Digests places{target_, window_, teams_, groups_};
  std::vector<CompanyError> errors;
  for (std::uint32_t stream = 0; stream < target_.span(); ++stream) {
    const std::uint32_t seat = stream / target_.group_size;
    const Role role = window_.circumstances.role_of(seat);
    if (role == Role::searches) continue;
    // The first round's digest, and the bits that were wrong in any round.
    const auto answers_of = [&](std::size_t team) {
      const std::size_t group_start = scratch_words * target_.group_size * (team * target_.seats + seat);
      return std::span(words).subspan(group_start + std::size_t{2} * (stream % target_.group_size), 2);
    };
    const auto first_of = [&](std::size_t team) { return answers_of(team)[0]; };
    const std::uint32_t usual = first_of(majority_among(teams_, first_of));
    for (std::uint32_t team = 0; team < teams_; ++team) {
      const std::uint32_t actual = first_of(team) != usual ? first_of(team) : usual ^ answers_of(team)[1];
      if (actual != usual) errors.push_back({role, places.lane_of({team, 0, stream}), usual, actual});
    }
  }
  return errors;
}

Digests Launcher::read_digests() const {
  Digests digests{target_, window_, teams_, groups_};
  digests.values.resize(std::size_t{teams_} * window_.parts * window_.words * target_.span());
  device_.read(digests_buffer_, 0, 4 * digests.values.size(), digests.values.data());
  return digests;
}

}  // namespace gpuvet::search
