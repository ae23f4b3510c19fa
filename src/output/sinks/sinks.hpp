// Where a document goes: standard output and the files of --report. Every command that writes a report, an
// overview, a history or a watch's state does it through this.
#pragma once

#include "output/formats.hpp"
#include "output/sinks/console.hpp"
#include "output/sinks/output_file.hpp"

namespace gpuvet::output {

struct SinkOptions {
  std::optional<std::string> format;
  bool verbose = false;
  std::vector<std::string> reports;
};

template <class Document>
class Sinks {
 public:
  // Throws a std::exception that gives the cause.
  using Write = std::function<void(const Document&)>;

  // None yet. The first of the formats is the default.
  explicit Sinks(Formats<Document> formats, std::vector<std::string> inputs = {})
      : formats_(formats), uses_(std::move(inputs)) {}

  // The files, and then standard output. `inputs` are the files that the command reads. Throws a UsageError
  // for a file that cannot or must not be written.
  Sinks(Formats<Document> formats, const SinkOptions& options, std::vector<std::string> inputs)
      : Sinks(formats, std::move(inputs)) {
    const FormatOf<Document>& format = format_for_output(options);
    for (const std::string& path : options.reports)
      parse_option("--report", path, [&](const auto&) { add_file(path, {.verbose = options.verbose}); });
    add(standard_output, [&format, verbose = options.verbose](const Document& document) {
      write_standard_output(format.render(document, output_style(verbose)));
    });
  }

  Sinks(const Sinks&) = delete;
  Sinks& operator=(const Sinks&) = delete;

  // Sinks are written in the order in which they were added. `place` names this one if it fails.
  void add(const std::string& place, Write write) { sinks_.push_back({place, std::move(write)}); }

  // Its extension names the format. Throws a UsageError, to which the caller adds the option.
  void add_file(const std::string& path, Style style, bool sync = true) {
    const auto render = format_for_file(path, formats_).render;
    uses_.add_output("--report", path);
    const auto file = std::make_shared<OutputFile>(path, std::is_same_v<Document, Report>);
    add(path, [=](const Document& document) { file->write_keeping_failure(render(document, style), sync); });
  }

  // Writes to every sink. One that fails is left out from then on, and `record` is given a sentence on it, to
  // put into the document and its verdict. The others are then written again, so that none claims a pass.
  void deliver(const Document& document, const std::function<void(const std::string&)>& record) {
    for (Sink& sink : sinks_) sink.failure.reset();  // of an earlier refresh()
    for (auto sink = sinks_.begin(); sink != sinks_.end();) {
      if (sink->failure || attempt(*sink, document)) {
        ++sink;
      } else {
        record(*sink->failure);
        sink = sinks_.begin();
      }
    }
  }

  // For a document that is kept current: tries every sink, even one that failed before. Returns whether all
  // were written.
  bool refresh(const Document& document) {
    bool written = true;
    for (Sink& sink : sinks_) written = attempt(sink, document) && written;
    return written;
  }

 protected:
  [[nodiscard]] FileUses& uses() { return uses_; }

  [[nodiscard]] const FormatOf<Document>& format_for_output(const SinkOptions& options) const {
    return options.format ? format_named(*options.format, formats_) : formats_.front();
  }

 private:
  struct Sink {
    std::string place;
    Write write;
    std::optional<std::string> failure;  // while it lasts, so that it is announced once
  };

  static bool attempt(Sink& sink, const Document& document) {
    try {
      sink.write(document);
      sink.failure.reset();
    } catch (const std::exception& error) {
      if (!sink.failure) sink.failure = announce_unwritten(sink.place, error.what());
    }
    return !sink.failure;
  }

  Formats<Document> formats_;
  FileUses uses_;
  std::vector<Sink> sinks_;
};

}  // namespace gpuvet::output
