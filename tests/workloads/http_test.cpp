#include <gtest/gtest.h>
#include <netinet/in.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <deque>
#include <filesystem>
#include <gmplab/random.hpp>
#include <memory>

#include "experiments/programs/runner_process.hpp"
#include "http/message.hpp"

namespace gmplab::test {
namespace {

using http::parse_request;
using http::Status;

/// A runner that serves on a free port until the test is over.
class Served {
 public:
  explicit Served(Overrides parameters = {}) {
    parameters.insert({{"serve", "250s"}, {"port", "0"}});
    const std::string command = "echo $$; exec '" GMPLAB_RUNNERS "/gmplab-native' 2>&1 <<'END'\n" +
                                Job{"http", parameters}.json() + "\nEND";
    output_.reset(popen(command.c_str(), "r"));  // NOLINT(bugprone-command-processor)
    process_ = std::stoi(next_line());
    const std::string greeting = next_line();
    if (!greeting.starts_with("serving ")) throw std::runtime_error(greeting);
    port = std::stoi(greeting.substr(greeting.rfind(':') + 1));
  }
  Served(const Served&) = delete;
  Served& operator=(const Served&) = delete;
  ~Served() { kill(process_, SIGKILL); }

  std::ptrdiff_t threads() const {
    const std::filesystem::directory_iterator tasks("/proc/" + std::to_string(process_) + "/task");
    return std::distance(begin(tasks), end(tasks));
  }

  std::uint16_t port = 0;

 private:
  std::string next_line() const {
    std::array<char, 200> line{};
    return std::fgets(line.data(), line.size(), output_.get()) != nullptr ? line.data() : "";
  }

  std::unique_ptr<FILE, int (*)(FILE*)> output_{nullptr, pclose};
  int process_ = 0;
};

/// It blocks, and shares no code with the server's sockets.
class Client {
 public:
  explicit Client(const Served& server) : descriptor_(socket(AF_INET, SOCK_STREAM, 0)) {
    const sockaddr_in address{AF_INET, htons(server.port), {htonl(INADDR_LOOPBACK)}, {}};
    if (connect(descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
      throw std::system_error(errno, std::generic_category(), "connect");
    }
  }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() { close(descriptor_); }

  void say(std::string_view text) const {
    ASSERT_EQ(send(descriptor_, text.data(), text.size(), MSG_NOSIGNAL), std::ssize(text));
  }
  /// Up to the first read that ends in `last`, or until the server closes.
  std::string hear(std::string_view last = "never") const {
    std::string text;
    std::array<char, 512> buffer{};
    for (ssize_t size = 0;
         !text.ends_with(last) && (size = read(descriptor_, buffer.data(), buffer.size())) > 0;) {
      text.append(buffer.data(), size);
    }
    return text;
  }

 private:
  int descriptor_;
};

TEST(HttpRequest, IsReadAsClientsWriteIt) {
  const auto outcome = [](const std::string& text) {
    const http::Head head = parse_request(text).value();
    return std::tuple(head.status, head.keep_alive);
  };
  const std::tuple stays(Status::ok, true);
  const std::tuple ends(Status::ok, false);
  EXPECT_EQ(outcome("GET / HTTP/1.1\r\nHost: a\r\nContent-Length: 0\r\n\r\n"), stays);
  EXPECT_EQ(outcome("\nHEAD / HTTP/1.1\nHost: a\n\n"), stays);
  EXPECT_EQ(outcome("GET / HTTP/1.0\r\n\r\n"), ends);
  EXPECT_EQ(outcome("GET / HTTP/1.1\r\nCONNECTION: TE,  Close \r\n\r\n"), ends);
  EXPECT_EQ(outcome("hello\n\n"), std::tuple(Status::bad_request, false));
  EXPECT_EQ(outcome("POST / HTTP/1.1\r\n\r\n"), std::tuple(Status::not_implemented, false));
  EXPECT_EQ(outcome("GET / HTTP/1.1\r\nContent-Length: 3\r\n\r\nabc"),
            std::tuple(Status::not_implemented, false));
  EXPECT_EQ(outcome(std::string(http::longest_head, 'a')),
            std::tuple(Status::head_too_large, false));
  EXPECT_EQ(parse_request("GET /12?a=b HTTP/1.1\n\n").value().path, "/12");
}

TEST(HttpRequest, EndsAtTheSameByteHoweverMuchOfItHasArrived) {
  constexpr std::array pieces{"GET ", "/", " HTTP/1.1", "\r\n", "\r\n", "\n", ":", "close", ","};
  Random random(1);
  int complete = 0;
  for (int round = 0; round < 500; ++round) {
    std::string text;
    for (int piece = 0; piece < 12; ++piece) text += pieces[random.below(pieces.size())];
    const auto whole = parse_request(text);
    complete += whole ? 1 : 0;
    for (std::size_t size = 0; size <= text.size(); ++size) {
      const auto part = parse_request(std::string_view(text).substr(0, size));
      ASSERT_EQ(part ? part->size : 0, whole && whole->size <= size ? whole->size : 0) << text;
    }
  }
  EXPECT_GT(complete, 100);
}

TEST(Http, AnswersPipelinedAndSplitRequestsInOrder) {
  const Served server({{"service", "fixed"}, {"mean", "7us"}});
  const Client client(server);
  client.say("GET / HTTP/1.1\r\n\r\nHEAD /5 HTTP/1.1\r\n\r\nGET /nothing HT");
  const std::string ok = "HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: 5\r\n\r\n";
  EXPECT_EQ(client.hear("7000\n" + ok), ok + "7000\n" + ok);
  client.say("TP/1.1\r\n\r\nPOST / HTTP/1.1\r\nContent-Length: 2\r\n\r\nab");
  const std::string rest = client.hear();
  EXPECT_TRUE(rest.starts_with("HTTP/1.1 404 ")) << rest;
  EXPECT_TRUE(rest.ends_with("Connection: close\r\n\r\nNot Implemented\n")) << rest;
}

TEST(Http, HoldsTenThousandConnectionsOnTwoPsWithAHandfulOfThreads) {
  constexpr int connections = GMPLAB_SANITIZED ? 500 : 10'000;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  if (limit.rlim_max < connections + 100) GTEST_SKIP() << "the limit on descriptors is too low";
  const Served server(Overrides{{"mean", "1us"}});  // It has to raise its own limit.
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);

  std::deque<Client> clients;
  while (clients.size() < connections) clients.emplace_back(server);
  for (int round = 0; round < 2; ++round) {
    for (const Client& client : clients) client.say("GET /ping HTTP/1.1\r\n\r\n");
    for (const Client& client : clients) ASSERT_TRUE(client.hear("0\n").ends_with("\r\n\r\n0\n"));
  }
  EXPECT_LE(server.threads(), 6);
}

TEST(Http, ServesForAsLongAsItIsTold) {
  const Answer record = run({"http", {{"serve", "20ms"}, {"port", "0"}}});
  EXPECT_GE(record.metric("wall_ns"), 20e6);
  EXPECT_TRUE(record.flagged("no_requests"));
}

TEST(Http, NamesWhatIsWrongWithItsSettings) {
  const auto error = [](const Overrides& parameters, const std::string& prefix = "") {
    const Answer answer = ask("native", Job{"http", parameters}.json(), prefix);
    EXPECT_NE(answer.exit_status, 0);
    return answer.text("/error");
  };
  const auto has = [](const std::string& text, const char* part) {
    EXPECT_NE(text.find(part), std::string::npos) << text;
  };
  has(error({{"port", "0"}}), "without workload.serve");
  has(error({{"serve", "1s"}, {"port", "0"}, {"rate", "5"}}), "workload.rate is for the generator");
  has(error({{"connections", "200"}}, "prlimit --nofile=256"), "use at most 120 connections");
  const Served other;
  has(error({{"serve", "1ms"}, {"port", std::to_string(other.port)}}), "already in use");
}

TEST(Http, MeetsTheTrafficOfRequestsAndAddsTheNetworksLatencyTwice) {
  SKIP_WITHOUT_SIMULATOR();
  const Overrides traffic{{"count", "1000"}, {"mean", "1ms"}};
  const Overrides settings{{"preempt", "none"}};
  const Answer direct = run({"requests", traffic, "global", "ideal", 1, 1, settings});
  Job job{"http", traffic, "global", "ideal", 1, 1, settings};
  job.settings["machine.net.latency"] = "400us";
  const Answer networked = run(job);
  EXPECT_EQ(networked.text("/result"), direct.text("/result"));
  EXPECT_NEAR(networked.metric("latency_mean_ns") - direct.metric("latency_mean_ns"), 800e3, 5e3);
  EXPECT_EQ(networked.metric("connection_waits"), 0);
}

TEST(Http, CountsTheWaitForAConnectionAndRequestsThatNeverGotOne) {
  SKIP_WITHOUT_SIMULATOR();
  // A request arrives every 1 ms, and the one connection ends one every 2 ms.
  const Answer record = run({"http",
                             {{"connections", "1"},
                              {"rate", "1000"},
                              {"spacing", "even"},
                              {"service", "fixed"},
                              {"mean", "2ms"},
                              {"count", "200"},
                              {"warmup", "0"},
                              {"drain", "102ms"}},
                             "gmp",
                             "ideal",
                             4});
  EXPECT_EQ(record.metric("connection_waits"), 199);
  EXPECT_EQ(record.metric("unfinished"), 50);
  EXPECT_NEAR(record.metric("latency_max_ns"), 151e6, 1e6);
  EXPECT_TRUE(record.flagged("saturated"));
  EXPECT_FALSE(record.flagged("generator_lagged"));
}

}  // namespace
}  // namespace gmplab::test
