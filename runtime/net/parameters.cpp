#include "scheduler/tuning.hpp"

namespace gmplab::core {

std::vector<Parameter> net_parameters() { return {}; }

}  // namespace gmplab::core
