#include "replay/trace.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <gmplab/errors.hpp>
#include <gmplab/random.hpp>

#include "runtime/scratch_folder.hpp"

namespace gmplab::traffic {
namespace {

using namespace std::chrono_literals;
using Requests = std::vector<TracedRequest>;

Requests parsed(std::string_view text, std::optional<Duration> unit = {}) {
  return parse_trace(text, "t.csv", unit).requests;
}

template <class Read>
std::string refusal_of(Read read) {
  try {
    read();
  } catch (const BadInput& error) {
    return error.what();
  }
  return "accepted";
}

void expect_refusal(std::string_view text, int line, std::string_view cause,
                    std::optional<Duration> unit = {}) {
  const std::string message = refusal_of([&] { parsed(text, unit); });
  EXPECT_TRUE(message.starts_with(fmt::format("t.csv:{}: ", line))) << message;
  EXPECT_NE(message.find(cause), std::string::npos) << message;
}

TEST(TraceFile, ReadsTheSameHoweverItWasSaved) {
  const Requests expected{{0us, 1500ns}, {10us, 2us}};
  for (const char* text : {
           "arrival_us,service_us\n0,1.5\n10,2\n",
           "\ufeffarrival_us,service_us\r\n0,1.5\r\n10,2",
           "arrival_us,service_us\r0,1.5\r10,2\r",
           "arrival_us,service_us\n#5,1\n0,1.5\n#TODO\n# LATER,\n#a,b\n#,\n10,2\n",
           "sep=;\narrival_us;service_us\n0;1,5\n10;2\n",
           "arrival_us\tservice_us\n0\t1.5\n10\t2\n",
           "\"ARRIVAL (µs)\",\"Service Time [μs]\"\n\"0\",\"1,5\"\n \"10\" , 2\n",
           "arrival_\xb5s,serviceTimeInNanoseconds\n0,1500\n10,2e3\n",
           "Service,\"checkout\nof 5\" disks,,\n\n,\narrival_us,service_us,\n0,1.5,\n,,\n\n10,2\n",
           "# arrival_s,service_s\n1.0e-05,2.000000000000000042e-06\n# first\n0,1.4999999e-6\n",
           ",note,service,arrival\n#1,\"a, \"\"b\"\"\nc\",1.5 us,-1ms\n#2,,2000NS,-990µs\n",
           "arrival_ns,service_ns\n1767225600123456789,1500\n1767225600123466789,2000\n",
           "arrival_s,service_us\n1767225600.123456789,1.5\n1767225600.123466789,2\n",
       }) {
    EXPECT_EQ(parsed(text), expected) << text;
  }
  EXPECT_EQ(parsed("arrival,service_ns\n0,1500\n10,2000\n", 1us), expected);
}

TEST(TraceFile, ReadsTheOptionalColumnsWhereTheyAreFilledIn) {
  const Requests expected{{0us, 1us, 5us, 20us, -3}, {100us, 1us, 0us, forever, 0}};
  EXPECT_EQ(parsed("arrival,service,block,priority,deadline\n50,1,5,-3.0,20\n150,1,,,\n", 1us),
            expected);
  EXPECT_EQ(
      parsed("arrival,service,blocking,prio,Absolute Deadline\n50,1,5,-3,70\n150,1,0,0,", 1us),
      expected);
}

TEST(TraceFile, RequestsThatArriveTogetherKeepTheirOrder) {
  std::string text = "arrival_us,service_us\n";
  for (int row = 100; row > 0; --row) text += fmt::format("{},{}\n", row % 2, row);
  const Requests requests = parsed(text);
  EXPECT_TRUE(std::ranges::is_sorted(
      requests, {}, [](auto& request) { return std::pair(request.arrival, -request.service); }));
}

TEST(TraceFile, ABadHeaderIsRefusedWithItsLineAndCause) {
  expect_refusal("0,1\n2,3\n", 1, "no header");
  expect_refusal("Title\narrival_us,cost_us\n0,1\n", 2, "no 'service' column");
  expect_refusal("arrival_us,service_cycles\n0,1\n", 1, "'service_cycles'; did you mean 'service'");
  expect_refusal("arrival_us,service_us,pirority\n0,1,1\n", 1, "did you mean 'priority'");
  expect_refusal("arrival_us,service_us,deadlines\n0,1,1\n", 1, "did you mean 'deadline'");
  expect_refusal("arrival_us,service_us,Service_ms\n0,1,1\n", 1, "say the same");
  expect_refusal("arrival_us,service_us\n\n", 1, "no request");
  expect_refusal("arrival_us,service_us\n0,1\n", 1, "workload.unit names another", 1ms);
}

TEST(TraceFile, ABadRowIsRefusedWithItsLineAndCause) {
  const auto third_line = [](const std::string& row, std::string_view cause) {
    expect_refusal("arrival_us,service_us,priority\r\n0,1,0\r\n" + row, 3, cause);
  };
  third_line("Total,1,0", "'Total' under 'arrival_us' is not a number");
  third_line("1,nan,0", "is not a number");
  for (const std::string error : {"#DIV/0!", "#N/A", "#¡VALOR!", "########"}) {
    third_line(error + ",1,0", "'" + error + "' under 'arrival_us' is not a number");
  }
  third_line("1,,0", "under 'service_us' is empty");
  third_line("1,-1,0", "is negative");
  third_line("1,2", "has 3 cells, and this row has 2");
  third_line("1,2,5,0", "decimal commas need semicolons");
  third_line("1,\"2,0\n2,2,0", "quote is not closed");
  third_line("1,2 cycles,0", "unknown unit");
  third_line("1,2h,0", "limit of 30 minutes");
  third_line("1,1e999,0", "over a hundred years");
  third_line("2026-01-01 10:00,1,0", "dates");
  third_line("1.76723E+15,1,0", "lost its last digits");
  third_line("1767225600123456,1,0", "after that in line 2");
  third_line("1,1,0.5", "not a whole number");
  third_line("1,1,3e9", "32 bits");
  expect_refusal("arrival,service\n0,1\n", 2, "'1' under 'service' has no unit");
  expect_refusal("a,arrival_us,service_us\n\"x\ny\",0,1\n\nz,1,?\n", 5, "is not a number");
}

TEST(TraceFile, WhatCanBeReadInTwoWaysIsNotGuessedAt) {
  expect_refusal("arrival_us,service_us\n0,1\n\"12,500\",1\n", 3, "thousands or decimals");
  expect_refusal("arrival_us;service_us\n0;1\n12.500;1\n", 3, "thousands or decimals");
  expect_refusal("arrival_us;service_us\n0;1,5\n12.500;1\n", 3, "different decimal marks");
  EXPECT_EQ(parsed("arrival_us;service_us\n0;0.5\n12.500;1\n").back().arrival, 12'500ns);

  const std::string rows = "\n0,1,50\n1000,1,1070\n2000,1,2050\n";
  expect_refusal("arrival,service,deadline" + rows, 1, "'absolute_deadline'", 1us);
  EXPECT_EQ(parsed("arrival,service,absolute_deadline" + rows, 1us)[1].deadline, 70us);
  EXPECT_EQ(parsed("arrival,service,relative_deadline" + rows, 1us)[1].deadline, 1070us);
  expect_refusal("arrival,service,deadline\n5,1,0\n", 2, "leave the cell empty", 1us);
}

TEST(TraceFile, WhatIsNoTraceOrTooLargeIsRefusedByName) {
  const test::ScratchFolder folder;
  const auto expect = [](const std::string& path, std::string_view cause) {
    const std::string message = refusal_of([&] { read_trace(path, {}); });
    EXPECT_NE(message.find(path), std::string::npos) << message;
    EXPECT_NE(message.find(cause), std::string::npos) << message;
  };
  expect(folder.path() + "/absent.csv", "No such file");
  expect(folder.path(), "Is a directory");
  expect(folder.write("empty.csv", ""), "is empty");
  expect(folder.write("wide.csv", {'\xff', '\xfe', 'a', '\0'}), "UTF-16");
  const std::string large = folder.write("large.csv", "");
  std::filesystem::resize_file(large, most_trace_bytes + 1);
  expect(large, "256 MiB");
}

/// Writes random requests in a random one of the ways that people save them.
class Scribe {
 public:
  explicit Scribe(std::uint64_t seed) : random_(seed) {
    for (Duration arrival{0}; requests.size() < 12; arrival += 1ns + some_time()) {
      requests.push_back({arrival, some_time(), some_time(), maybe() ? forever : 1ns + some_time(),
                          random_.below(7) - 3});
    }
    delimiter_ = one_of({",", ";", "\t"});
    ending_ = one_of({"\n", "\r\n", "\r"});
    text = one_of({"", "\ufeff"}) + one_of({"", "My trace, of Monday" + ending_});
    write_row({name("Arrival"), name("SERVICE"), name("blocking"), name("relative_deadline"),
               "Priority"});

    const Duration epoch = maybe() ? 0ns : 1'767'225'600'123'456'789ns;
    Requests shuffled = requests;
    for (; !shuffled.empty(); shuffled.pop_back()) {
      std::swap(shuffled.back(), shuffled[random_.below(static_cast<int>(shuffled.size()))]);
      const TracedRequest& row = shuffled.back();
      write_row({time(epoch + row.arrival), time(row.service), time(row.blocking),
                 row.deadline == forever ? "" : time(row.deadline), std::to_string(row.priority)});
    }
  }

  Requests requests;
  std::string text;

 private:
  bool maybe() { return random_.below(2) == 0; }
  Duration some_time() { return Duration(random_.below(2'000'000'000) >> random_.below(31)); }
  std::string one_of(const std::vector<std::string>& choices) {
    return choices[random_.below(static_cast<int>(choices.size()))];
  }

  std::string name(const std::string& field) {
    const std::array units{std::string("ns"), one_of({"us", "µs"}), std::string("MS"),
                           std::string("s")};
    return maybe() ? field + "_" + units[decimals_ / 3] : field + " (" + units[decimals_ / 3] + ")";
  }

  std::string time(Duration value) const {
    std::string digits = fmt::format("{:0{}}", value.count(), decimals_ + 1);
    return decimals_ == 0 ? digits
                          : digits.insert(digits.size() - decimals_, delimiter_ == ";" ? "," : ".");
  }

  void write_row(const std::vector<std::string>& cells) {
    for (const std::string& cell : cells) {
      text += one_of({cell, cell, '"' + cell + '"', ' ' + cell + ' '});
      text += &cell == &cells.back() ? ending_ : delimiter_;
    }
    text += one_of({"", "", ending_, delimiter_ + ending_});
  }

  Random random_;
  std::size_t decimals_ = static_cast<std::size_t>(3 * random_.below(4));
  std::string delimiter_;
  std::string ending_;
};

TEST(TraceFile, AnyRequestsComeBackToTheNanosecond) {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    const Scribe scribe(seed);
    ASSERT_EQ(parsed(scribe.text), scribe.requests) << scribe.text;
  }
}

TEST(TraceFile, ADamagedFileGivesValidRequestsOrAMessage) {
  constexpr std::string_view damage = "\"\n\r,;.-e#9 \xc2";
  int refused = 0;
  for (std::uint64_t seed = 0; seed < 600; ++seed) {
    std::string text = Scribe(seed).text;
    Random random(seed, 1);
    text[random.below(static_cast<int>(text.size()))] = damage[random.below(damage.size())];
    if (seed % 4 == 0) text.resize(1 + random.below(static_cast<int>(text.size())));
    const std::string message = refusal_of([&] {
      const Requests requests = parsed(text);
      EXPECT_EQ(requests.at(0).arrival, 0ns) << text;
      EXPECT_TRUE(std::ranges::is_sorted(requests, {}, &TracedRequest::arrival)) << text;
      EXPECT_TRUE(std::ranges::all_of(requests, [](const TracedRequest& request) {
        return request.service >= 0ns && request.blocking >= 0ns && request.deadline > 0ns;
      })) << text;
    });
    if (message == "accepted") continue;
    ASSERT_TRUE(message.starts_with("t.csv:")) << message;
    ++refused;
  }
  EXPECT_GT(refused, 100);
  EXPECT_LT(refused, 590);
}

}  // namespace
}  // namespace gmplab::traffic
