// What a real browser makes of the page, opened as a file.
#include <gmock/gmock.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>

#include "base/text.hpp"
#include "os/files.hpp"
#include "output/html/markup.hpp"
#include "output/html/reports.hpp"
#include "support/program.hpp"

namespace gpuvet::test {
namespace {

class Browser : public testing::Test {
 protected:
  void SetUp() override {
    const char* path = std::getenv("PATH");
    for (const std::string& place : split(path != nullptr ? path : "", ':')) {
      if (::access((place + "/chromium").c_str(), X_OK) == 0) program = place + "/chromium";
      if (!program.empty()) return;
    }
    GTEST_SKIP() << "chromium is not on PATH";
  }

  std::string open(const std::string& page, Words options = {}) {
    folder.write("page.html", page);
    options.insert(
        options.begin(),
        {program, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
         "--disable-background-networking", "--disable-component-update", "--disable-sync",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir=" + folder / "profile", "--dump-dom"});
    if (::geteuid() == 0) options.emplace_back("--no-sandbox");
    options.push_back("file://" + folder / "page.html");
    const Outcome outcome = Child(options).wait();
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return outcome.out;
  }

  // Takes the page's policy away, so that the script can run and the escaping has to stand by itself.
  std::string evaluate(std::string page, const std::string& expression, const Words& options = {}) {
    const std::size_t policy = page.find("<meta http-equiv");
    page.erase(policy, page.find('\n', policy) - policy);
    const std::string dump =
        open(page +
                 "<script>onload = () => { const all = s => [...document.querySelectorAll(s)];"
                 "document.body.textContent = '@' + (" +
                 expression + ") + '@'; }</script>",
             options);
    const Words pieces = split(dump.substr(std::min(dump.find("<body>"), dump.size())), '@');
    return pieces.size() == 3 ? pieces[1] : dump;
  }

  Scratch folder;
  std::string program;
};

// A file beside the page that tells whether anything opened it.
class Bait {
 public:
  explicit Bait(const Scratch& folder) : watch_(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
    folder.write("bait.png", "bait");
    EXPECT_GE(::inotify_add_watch(watch_.get(), (folder / "bait.png").c_str(), IN_OPEN), 0);
  }

  [[nodiscard]] bool taken() const {
    std::array<char, 4096> events{};
    return ::read(watch_.get(), events.data(), events.size()) > 0;
  }

 private:
  os::Descriptor watch_;
};

TEST_F(Browser, HostileNamesAndLogsStayTextAndNothingIsFetched) {
  const std::string text =
      R"("' id=bad></title></pre></svg><img src=bait.png><script>document.title=1</script>&lt;{}<!--)";
  const Bait bait(folder);
  const std::string literal = "decodeURIComponent('" + [&] {
    std::string encoded;
    for (const char letter : text) encoded += {'%', "01234567"[letter / 16], "0123456789abcdef"[letter % 16]};
    return encoded;
  }() + "')";
  EXPECT_EQ(evaluate(page_of(report_full_of(text + "\xe2")),
                     "[all('img, #bad, [src], link, [href]:not([href^=\"#\"])').length, all('script').length,"
                     "/url\\(|import/.test(all('style')[0].textContent), ...['title', '.verdict', 'dd', "
                     "'.device > pre'].map("
                     "s => all(s)[0].textContent.includes(" +
                         literal + " + '\\ufffd'))]"),
            "0,1,false,true,true,true,true");
  EXPECT_FALSE(bait.taken());
}

TEST_F(Browser, ThePolicyAloneStopsScriptsAndFetches) {
  const Bait bait(folder);
  const std::string page =
      output::html_page("quiet", output::Html{"<img src=bait.png><script>document.title = 'ran'</script>"});
  EXPECT_THAT(open(page), testing::HasSubstr("<title>quiet</title>"));
  EXPECT_FALSE(bait.taken());
  EXPECT_EQ(evaluate(page, "document.title"), "ran");
  EXPECT_TRUE(bait.taken());
}

TEST_F(Browser, IsLightOrDarkAsAskedAndALongNameDoesNotWidenIt) {
  const std::string page = page_of(report_full_of(std::string(300, 'W')));
  const std::string look =
      "[...['backgroundColor', 'color'].map(p => getComputedStyle(document.body)[p].match(/\\d+/)[0] > 128),"
      "document.documentElement.scrollWidth <= innerWidth]";
  EXPECT_EQ(evaluate(page, look, {"--blink-settings=preferredColorScheme=1", "--window-size=1200,800"}),
            "true,false,true");
  EXPECT_EQ(evaluate(page, look, {"--blink-settings=preferredColorScheme=0", "--window-size=500,800"}),
            "false,true,true");
}

TEST_F(Browser, SeventyChecksPrintOnTwoPagesAtMost) {
  Report report = passing_report();
  for (const std::string family : {"memory", "burn", "logic", "transfer", "api", "blas", "bench"}) {
    for (int index = 0; index < 10; ++index) {
      report.devices[0].checks.push_back(
          passed_check(family + ".check_" + std::to_string(index), {.bytes_per_second = 4e12}));
    }
  }
  open(page_of(report), {"--print-to-pdf=" + folder / "page.pdf"});
  const std::string pdf = folder.read("page.pdf");
  const std::size_t count = pdf.find("/Count ", pdf.find("/Type /Pages"));
  ASSERT_NE(count, std::string::npos);
  EXPECT_LE(std::stoi(pdf.substr(count + 7, 8)), 2);
}

}  // namespace
}  // namespace gpuvet::test
