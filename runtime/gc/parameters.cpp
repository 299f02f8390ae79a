#include "scheduler/tuning.hpp"

namespace gmplab::core {

std::vector<Parameter> gc_parameters() { return {}; }

}  // namespace gmplab::core
