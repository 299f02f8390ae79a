#pragma once

#include <gmplab/detail/selectable.hpp>
#include <gmplab/time.hpp>
#include <limits>
#include <optional>
#include <span>
#include <utility>

namespace gmplab::detail {

/// One thing that a select could do. The select calls it with the locks of all its sources held.
class Operation {
 public:
  /// The entrant of a candidate that is woken with nothing, for its select to start over.
  static constexpr int look_again = std::numeric_limits<int>::max();

  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;

  /// Does it if it needs no wait, and sets `partner` if that served a waiting G.
  virtual bool attempt(Candidate*& partner) = 0;
  /// Fills in a candidate, and returns the source's list for it. Null if there is no source.
  virtual WaitList* prepare(Candidate& /*candidate*/) { return nullptr; }
  /// When it will need no wait, though nobody acts.
  virtual Time due() const { return never; }
  /// Whether it is for when every other would have to wait.
  virtual bool is_default() const { return false; }

  /// Shared, since a woken select returns to each source, and its waker may have dropped that.
  const Shared<Selectable> source;
  bool enabled = true;

  // The select's own.
  int index = 0;
  WaitList* list = nullptr;
  std::optional<Candidate> candidate;

 protected:
  explicit Operation(Shared<Selectable> source = {}) : source(std::move(source)) {}
  ~Operation() = default;
};

/// Does exactly one of the operations, and returns the position that it had. It reorders them.
/// `room` is scratch space of the same length.
int choose(std::span<Operation*> operations, std::span<Selectable*> room, WaitReason reason);

}  // namespace gmplab::detail
