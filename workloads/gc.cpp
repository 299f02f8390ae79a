// The server of `requests`, with a cache on the managed heap.
//
// The cache is full before the traffic starts. Each request builds new entries and puts them in
// place of random ones, so the live bytes stay the same and every byte allocated makes one garbage.

#include <array>
#include <gmplab/gc.hpp>

#include "open_loop/requests.hpp"

namespace gmplab::workload {
namespace {

struct Node {
  Node(std::uint64_t key, Node* rest) : next(rest) { words.fill(key); }
  void trace(const gc::Tracer& visit) const { visit(next); }

  gc::Ptr<Node> next;
  std::array<std::uint64_t, 7> words;
};

/// An entry is a chain of nodes.
constexpr int entry_bytes = 1024;
constexpr int entry_nodes = entry_bytes / sizeof(Node);

struct Shelf {
  static constexpr int size = 64;

  void trace(const gc::Tracer& visit) const {
    for (const gc::Ptr<Node>& entry : entries) visit(entry);
  }

  std::array<gc::Ptr<Node>, size> entries;
};

int entries_in(const Settings& settings, const std::string& key) {
  const std::size_t bytes = settings.size(key);
  if (bytes % entry_bytes != 0) {
    throw BadInput("workload." + key + " must be a whole number of KiB, the size of an entry");
  }
  return static_cast<int>(bytes / entry_bytes);
}

class CollectedRequests : public Requests {
 public:
  static std::vector<Parameter> parameters() {
    // `load` leaves out allocating and collecting, which would saturate a P at the usual mean.
    std::vector<Parameter> all = Requests::parameters(/*mean=*/"100us");
    all.push_back(Parameter::size("live", "8MiB", "1KiB", "64GiB", "The size of the cache"));
    all.push_back(Parameter::size("allocate", "4KiB", "0B", "1GiB", "What a request allocates"));
    return all;
  }

  explicit CollectedRequests(const Setup& setup)
      : Requests(setup),
        seed_(setup.seed),
        entries_(entries_in(setup.settings, "live")),
        entries_per_request_(entries_in(setup.settings, "allocate")) {}

  void run() override {
    for (int index = 0; index < entries_; ++index) {
      if (index % Shelf::size == 0) shelves_.push_back(gc::make<Shelf>());
      renew(index);
    }
    gc::collect();  // So that the traffic always starts at the same point of a cycle.
    setup_cycles_ = gc::status().cycles;
    Requests::run();
    traffic_cycles_ = gc::status().cycles - setup_cycles_;
    for (int index = 0; index < entries_; ++index) {
      checkpoint();
      intact_ += is_intact(index) ? 1 : 0;
    }
  }

  void report(Report& report) const override {
    Requests::report(report);
    report.check("intact_entries", intact_, entries_);
    report.metrics["setup_cycles"] = setup_cycles_;
    report.metrics["traffic_cycles"] = traffic_cycles_;
    report.metrics["allocated_bytes_per_s"] =
        report.metrics.at("achieved_per_s") * entries_per_request_ * entry_bytes;
  }

 private:
  /// Far from the streams of the runtime and of the plan.
  static constexpr std::uint64_t first_stream = std::uint64_t{1} << 56U;

  static std::uint64_t key(int index, int node) {
    return static_cast<std::uint64_t>(index) * entry_nodes + node;
  }
  gc::Ptr<Node>& entry(int index) const {
    return shelves_[index / Shelf::size]->entries[index % Shelf::size];
  }

  /// Allocating counts for the request's latency, but not for the load.
  Duration handle(const Request& request) override {
    Random random(seed_, first_stream + request.index);
    for (int n = 0; n < entries_per_request_; ++n) renew(random.below(entries_));
    return Requests::handle(request);
  }

  void renew(int index) const {
    gc::Root<Node> chain;
    for (int node = entry_nodes - 1; node >= 0; --node) {
      chain = gc::make<Node>(key(index, node), chain.get());
    }
    entry(index) = chain;
  }

  /// A node that was freed too soon has been used again, and so has another key.
  bool is_intact(int index) const {
    const Node* at = entry(index).get();
    for (int node = 0; node < entry_nodes; ++node, at = at->next.get()) {
      if (at == nullptr || at->words.back() != key(index, node)) return false;
    }
    return at == nullptr;
  }

  std::uint64_t seed_;
  int entries_;
  int entries_per_request_;
  std::vector<gc::Root<Shelf>> shelves_;
  std::uint64_t setup_cycles_ = 0;
  std::uint64_t traffic_cycles_ = 0;
  int intact_ = 0;
};

const Register<CollectedRequests> registered(
    "gc", "An open-loop server that allocates: what the collector does to its latency",
    CollectedRequests::parameters());

}  // namespace
}  // namespace gmplab::workload
