// Workloads that fail, one for each status that a record can have.

#include <gmplab/gmplab.hpp>
#include <gmplab/workload.hpp>
#include <stdexcept>
#include <thread>

namespace gmplab::workload {
namespace {

class Faulty : public Workload {
 public:
  explicit Faulty(const Setup& setup) : fault_(setup.settings.text("fault")) {}

  void run() override {
    if (fault_ == "deadlock") WaitGroup(1).wait();
    if (fault_ == "error") throw std::runtime_error("thrown on purpose");
    if (fault_ == "stall") stall();
  }

  void report(Report& report) const override { report.check("answer", 41, 42); }

 private:
  /// Holds the run's only P while another G waits for it.
  static void stall() {
    go([] {});
    std::this_thread::sleep_for(std::chrono::seconds(200));
  }

  std::string fault_;
};

const Register<Faulty> registered(
    "faulty", "Fails",
    {Parameter::choice("fault", {"wrong_answer", "deadlock", "error", "stall"}, "How")});

}  // namespace
}  // namespace gmplab::workload
